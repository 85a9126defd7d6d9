//! What one worker's runs of a task have in common.

use super::jobs::Work;
use super::outbox::Outbox;
use super::run::Buffers;
use super::seeds::Seeds;
use super::setup::RunSetup;
use crate::plan::Plan;
use crate::problem::Task;
use crate::record::{RunId, Stage};
use crate::scenario::Unit;

/// Learned values are kept for this many runs, which is plenty for a figure.
pub const RUNS_WITH_VALUES: u64 = 100;
/// A sampling thread pays for its start only in a run of this many steps.
const LONG_RUN_STEPS: u64 = 1_000_000;
/// A guess, for telling whether a run is long.
const STEPS_IN_AN_EPISODE: u64 = 100;

pub(super) struct Context<'a> {
    pub plan: &'a Plan,
    pub task: &'a Task,
    pub outbox: Outbox<'a>,
    pub buffers: Buffers,
    pub setups: Setups<'a>,
}

/// Says what each of a stage's runs is to be.
#[derive(Clone, Copy)]
pub(super) struct Setups<'a> {
    plan: &'a Plan,
    task: &'a Task,
    stage: Stage,
    has_spare_thread: bool,
}

impl<'a> Context<'a> {
    pub fn new(
        work: &Work<'a>,
        task: &'a Task,
        outbox: Outbox<'a>,
        has_spare_thread: bool,
    ) -> Self {
        let length = work.plan.protocol.length;
        let steps = match length.unit {
            Unit::Steps => length.count,
            Unit::Episodes => length.count * STEPS_IN_AN_EPISODE,
        };
        let has_spare_thread = has_spare_thread && steps >= LONG_RUN_STEPS;
        let setups = Setups { plan: work.plan, task, stage: work.stage, has_spare_thread };
        Self { plan: work.plan, task, outbox, buffers: Buffers::default(), setups }
    }
}

impl<'a> Setups<'a> {
    /// A run on its own stream, measured as the scenario says.
    pub fn of(self, id: RunId) -> RunSetup<'a> {
        let plan = self.plan;
        let protocol = &plan.protocol;
        RunSetup {
            task: self.task,
            protocol,
            metrics: &protocol.metrics,
            objective: None,
            seeds: Seeds::of_run(protocol.seed, self.stage, id.run),
            has_spare_thread: self.has_spare_thread,
            progress: 1.0,
            keeps_weights: plan.keeps_weights(self.stage),
            keeps_values: plan.is_drawn(self.stage) && id.run < RUNS_WITH_VALUES,
        }
    }
}

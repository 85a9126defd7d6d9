//! What a metric is, and what measures it during a run.

use std::sync::Arc;

use anyhow::Result;
use itertools::Itertools;

use crate::error::refuse;
use crate::experience::{Experience, RunBank};
use crate::plugins::Plugin;
use crate::plugins::loader::Bank;
use crate::problem::{FeatureSet, Goal, StreamId, Task};
use crate::scenario::{Length, Unit};
use crate::truth::Truth;

#[derive(Clone, Copy, PartialEq)]
pub enum Better {
    Less,
    More,
}

impl Better {
    /// Turns a score into something to minimise, or an amount into a change for the worse.
    pub fn signed(self, amount: f64) -> f64 {
        if self == Self::More { -amount } else { amount }
    }
}

/// How measurements make a run's score.
#[derive(Clone, Copy, PartialEq)]
pub enum Pooling {
    /// Each judges the learner as it then is, and the score is their mean.
    Snapshots,
    /// Each is a sum over the steps since the last, and the score is the total over their number.
    Steps,
}

/// What a metric is measured on.
#[derive(Clone, Copy)]
pub struct Conditions<'a> {
    pub task: &'a Task,
    pub length: Length,
    /// The scenario's `measure.every` and `measure.horizon`.
    pub every: u64,
    pub horizon: Option<u64>,
}

/// What sets one run apart from the others.
pub struct RunStart {
    pub features: Arc<FeatureSet>,
    pub stream: StreamId,
    /// A stream that no learner sees.
    pub held_out: StreamId,
    /// Whether it is run 0 of a study, which replays a recording from its start.
    pub is_first: bool,
}

/// Steps that a metric reads and no learner learns from. Continuous observations need features
/// for those too.
#[derive(Clone, Copy, Default)]
pub struct Reach {
    /// Past the end of the run, unless its episode ends first.
    pub steps_ahead: usize,
    /// Of the held-out stream, if it is as long.
    pub held_out_steps: u64,
}

/// A metric: its name, what it needs, and how it is measured. Each `check` refuses what the metric
/// cannot be used with, before the first step.
pub trait Definition: Sync {
    fn name(&self) -> &'static str;

    /// The learners that it can judge; `None` for all.
    fn goal(&self) -> Option<Goal> {
        Some(Goal::Prediction)
    }

    /// Whether it is a learner's own curve, which other learners have no value for.
    fn is_own_curve(&self) -> bool {
        false
    }

    fn better(&self) -> Better {
        Better::Less
    }

    fn pooling(&self) -> Pooling {
        Pooling::Snapshots
    }

    /// Also solves whatever the metric needs of the model.
    fn check_problem(&self, conditions: Conditions<'_>) -> Result<()>;

    fn check_learner(&self, _learner: &Plugin) -> Result<()> {
        Ok(())
    }

    /// For what depends on a learner's settings. The bank has not been reset.
    fn check_bank(&self, _bank: &mut Bank, _task: &Task) -> Result<()> {
        Ok(())
    }

    /// Whether it can judge online segments of this length.
    fn check_segment(&self, _task: &Task, _unit: Unit, _segment: u64) -> Result<()> {
        Ok(())
    }

    /// The ABI's flags that tell learners to keep what it reads.
    fn problem_flags(&self) -> u32 {
        0
    }

    /// The experience that it reads, beside what the run learns from.
    fn reach(&self, _conditions: Conditions<'_>) -> Reach {
        Reach::default()
    }

    /// Whether it asks a learner's seat for its episodes or returns.
    fn reads_episodes(&self) -> bool {
        false
    }

    /// Whether a reading judges what was learned before its steps, and not during them.
    fn is_delayed(&self) -> bool {
        false
    }

    /// Whether a reading is infinite if the prediction for any state has diverged.
    fn sees_every_prediction(&self) -> bool {
        false
    }

    /// Whether it is measured in the features' own terms, so that poor features may score well.
    fn depends_on_features(&self) -> bool {
        false
    }

    /// What a reader should know of a ranking by it.
    fn caveat(&self) -> Option<&'static str> {
        None
    }

    /// Why this problem's experience cannot support a ranking by it, if it cannot.
    fn why_no_ranking(&self, _conditions: Conditions<'_>) -> Result<Option<String>> {
        Ok(None)
    }

    /// Why a whole run may have given it nothing to count.
    fn why_empty(&self) -> &'static str {
        "the run was too short"
    }

    /// Its state for one run.
    fn meter<'a>(&self, conditions: Conditions<'a>, run: &RunStart) -> Result<Box<dyn Meter + 'a>>;
}

/// One metric during one run, for all the run's banks.
pub trait Meter {
    /// A bank has been reset and takes part from now on. Its slot may have been another's.
    fn join(&mut self, _bank: &mut RunBank) -> Result<()> {
        Ok(())
    }

    /// Returns the most steps that the banks may learn from before this is called again.
    fn before_learning(
        &mut self,
        _experience: &mut dyn Experience,
        _banks: &mut [RunBank],
    ) -> Result<usize> {
        Ok(usize::MAX)
    }

    fn after_learning(&mut self, _steps: usize, _banks: &mut [RunBank]) {}

    /// Fills `reading`, which has an entry for each lane and counts of 1. Reading a metric that is
    /// pooled over steps starts its sums afresh.
    fn read(
        &mut self,
        bank: &mut RunBank,
        scratch: &mut Scratch,
        reading: &mut Reading,
    ) -> Result<()>;

    /// The steps of experience that it has drawn for itself.
    fn own_steps(&self) -> u64 {
        0
    }
}

/// A metric's value in each lane is its sum over its count.
#[derive(Clone, Default)]
pub struct Reading {
    pub sums: Vec<f64>,
    pub counts: Vec<f64>,
    /// On a recording, a row of sums for each of some resamplings of it. Usually empty.
    pub replicates: Vec<f64>,
}

impl Reading {
    pub fn zeros(lanes: usize) -> Self {
        Self { sums: vec![0.0; lanes], counts: vec![0.0; lanes], replicates: Vec::new() }
    }

    /// Makes it ready for [`Meter::read`].
    pub fn prepare(&mut self, lanes: usize) {
        self.sums.resize(lanes, 0.0);
        self.counts.clear();
        self.counts.resize(lanes, 1.0);
        self.replicates.clear();
    }

    /// Makes it the reading of one of its lanes.
    pub fn keep_lane(&mut self, lane: usize) {
        let lanes = self.sums.len();
        for numbers in [&mut self.sums, &mut self.counts, &mut self.replicates] {
            let mut lane_of_next = (0..lanes).cycle();
            numbers.retain(|_| lane_of_next.next() == Some(lane));
        }
    }

    pub fn add(&mut self, other: &Self) {
        add_to(&mut self.sums, &other.sums);
        add_to(&mut self.counts, &other.counts);
        if self.replicates.len() < other.replicates.len() {
            self.replicates.resize(other.replicates.len(), 0.0);
        }
        add_to(&mut self.replicates, &other.replicates);
    }
}

fn add_to(totals: &mut [f64], amounts: &[f64]) {
    for (total, amount) in totals.iter_mut().zip(amounts) {
        *total += amount;
    }
}

/// Buffers that outlive a run, so that short runs need not allocate them. They hold no state.
#[derive(Default)]
pub struct Scratch {
    /// A row of lanes for each of some states or features.
    pub(super) rows: Vec<f64>,
    /// One lane of `rows`.
    pub(super) column: Vec<f64>,
    /// A number for each lane.
    pub(super) offsets: Vec<f64>,
    pub(super) diverged: Vec<bool>,
}

impl Scratch {
    /// The numbers to fetch from a bank at once, which should stay in the cache.
    pub(super) const TILE: usize = 1 << 12;

    pub(super) fn take_column(&mut self, lane: usize, lanes: usize) {
        self.column.clear();
        self.column.extend(self.rows[lane..].iter().step_by(lanes));
    }
}

impl<'a> Conditions<'a> {
    /// The solved model, for a metric that cannot do without one.
    pub(super) fn truth_for(self, metric: &str) -> Result<&'a Truth> {
        let problem = &self.task.problem;
        let Some(truth) = &problem.truth else {
            let environment = problem.environment.plugin.name;
            refuse!("{metric} needs a model, and {environment} has none; use held-out-error");
        };
        truth.values()?;
        Ok(truth)
    }

    /// An absorbing state takes all the weight, and every learner would then score about 0.
    pub(super) fn check_state_weights(self, metric: &str, weights: &[f64]) -> Result<()> {
        let problem = &self.task.problem;
        let weighted = weights.iter().positions(|&weight| weight > 0.0);
        if let Ok(position) = weighted.exactly_one()
            && weights.len() > 1
            && !problem.is_episodic()
        {
            let state = problem.description().state_name(problem.truth()?.states[position]);
            refuse!(
                "state {state} is absorbing, so {metric} would measure nothing else; if episodes \
                 end there, mark the transitions into it as terminated"
            );
        }
        Ok(())
    }
}

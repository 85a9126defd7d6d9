//! Roughly the memory that a plan's runs take, in bytes.

use anyhow::Result;
use tdlab_plugin_api::abi;

use super::tasks::{FEW_TASKS, KEPT_BYTES};
use super::{Plan, arena_width};
use crate::memory;
use crate::plugins::{Execution, Plugin};
use crate::problem::Task;
use crate::protocol::Protocol;

const NUMBER: usize = size_of::<f64>();
/// A learner that takes more features than this is not likely to have a number for each pair.
const MOST_MATRIX_FEATURES: usize = 4096;

/// What a learner that predicts usually takes in a lane: weights, traces, and its measurements.
pub fn lane_bytes(learner: &Plugin, shape: &abi::Problem, protocol: &Protocol) -> usize {
    let weights_and_traces = 2 * NUMBER * shape.features as usize;
    weights_and_traces + matrix_bytes(learner, shape) + measurement_bytes(protocol)
}

/// The same for one that acts, which may keep actions in groups of four.
pub(super) fn acting_lane_bytes(task: &Task, protocol: &Protocol) -> usize {
    let actions = task.problem.description().actions.next_multiple_of(4) as usize;
    let weights_and_traces = 2 * NUMBER * task.shape.features as usize * actions;
    weights_and_traces + measurement_bytes(protocol)
}

/// A sum and a count for each.
fn measurement_bytes(protocol: &Protocol) -> usize {
    2 * NUMBER * protocol.points() * protocol.metrics.len()
}

/// The SDK declares a least-squares method as one with no step size and no errors of its own. It
/// gathers a number for each pair of features, and solves a copy of them.
pub(super) fn matrix_bytes(learner: &Plugin, shape: &abi::Problem) -> usize {
    let features = shape.features as usize;
    let has_step_size = learner.parameters.iter().any(|parameter| parameter.name.get() == "alpha");
    let is_least_squares = !has_step_size
        && !learner.has(abi::REPORTS_ERRORS)
        && learner.execution == Execution::Compiled;
    if is_least_squares && features <= MOST_MATRIX_FEATURES {
        2 * NUMBER * features.pow(2)
    } else {
        0
    }
}

#[derive(Default)]
pub struct Size {
    all_tasks: u64,
    largest_task: u64,
    /// The most that solving takes, for a while.
    solving: u64,
    /// The most that one thread's runs take.
    per_thread: u64,
}

impl Size {
    /// `task` has been checked, and `banks` are those of its configurations without a strategy.
    pub(super) fn add(&mut self, plan: &Plan, task: &Task, banks: &[Vec<usize>]) {
        self.all_tasks += task.bytes();
        self.largest_task = self.largest_task.max(task.bytes());
        let solving = task.problem.truth.as_ref().map_or(0, |truth| truth.solving_bytes());
        self.solving = self.solving.max(solving as u64);
        let bank_bytes = banks.iter().map(|lanes| plan.bank_bytes(task, lanes, banks.len()));
        let learning = bank_bytes.max().unwrap_or(0) as u64;
        let observations = task.observation_bytes(plan.protocol.length.count);
        self.per_thread = self.per_thread.max(learning + observations);
    }

    /// The most that tasks and runs take at once, on so many threads.
    pub fn peak(&self, threads: usize) -> u64 {
        let few = FEW_TASKS.max(threads) as u64 * self.largest_task;
        let tasks = self.all_tasks.min(few.max(KEPT_BYTES + self.largest_task));
        tasks + self.solving.max(threads as u64 * self.per_thread)
    }

    /// As many of these threads as there is memory for, and at least one.
    pub fn threads_that_fit(&self, threads: usize) -> usize {
        let fits = |&count: &usize| memory::is_granted(count as u64 * self.per_thread);
        (2..=threads).rev().find(fits).unwrap_or(threads.min(1))
    }
}

impl Plan {
    /// What a thread takes for one of a task's `bank_count` banks or, under control, for its arena.
    fn bank_bytes(&self, task: &Task, lanes: &[usize], bank_count: usize) -> usize {
        let learner = self.configurations[lanes[0]].learner.plugin;
        if self.is_control() {
            let runs = self.runs(lanes[0]) * bank_count as u64;
            let width = arena_width(learner, task, &self.protocol, runs);
            width * acting_lane_bytes(task, &self.protocol)
        } else {
            lanes.len() * lane_bytes(learner, &task.shape, &self.protocol)
        }
    }

    /// Refuses a task if not even one run of it fits. No learner can do without its weights.
    pub(super) fn check_memory(&self, task: &Task) -> Result<()> {
        let weights = (NUMBER * task.weight_count()) as u64;
        let observations = task.observation_bytes(self.protocol.length.count);
        let remedy = if observations > weights {
            "shorten it, or use fewer features"
        } else {
            "use fewer states or features"
        };
        memory::check(task.problem.unprepared_bytes() + weights + observations, "a run", remedy)
    }
}

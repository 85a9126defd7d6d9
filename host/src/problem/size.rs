//! Roughly the memory that a problem takes, in bytes.

use anyhow::Result;
use tdlab_plugin_api::abi::{Outcome, Transition};

use super::{Problem, Task};
use crate::limits::FEATURE_ENTRIES;
use crate::memory;
use crate::truth::Truth;

const NUMBER: u64 = size_of::<f64>() as u64;
/// An outcome's transition, and its bucket in an alias table.
const SAMPLED_OUTCOME: u64 = 64;
/// A feature's number, and its value.
const FEATURE_ENTRY: u64 = 12;
/// A continuous observation that is kept: its step, its place in the table, and its coordinates.
const OBSERVATION: u64 = 80;

/// Refuses a table of features that is over the limit, or that does not fit.
pub(super) fn check_feature_table(entries: f64) -> Result<()> {
    FEATURE_ENTRIES.check(entries)?;
    memory::check(FEATURE_ENTRY * entries as u64, "the table", "use fewer features")
}

impl Problem {
    fn outcome_count(&self) -> u64 {
        self.description().model.outcomes.get().len() as u64
    }

    /// What the environment holds.
    fn environment_bytes(&self) -> u64 {
        let description = self.description();
        let model = &description.model;
        let numbers = model.offsets.get().len()
            + model.start.get().len()
            + description.coordinates.get().len();
        NUMBER * numbers as u64
            + size_of::<Outcome>() as u64 * self.outcome_count()
            + size_of::<Transition>() as u64 * description.recorded_steps
    }

    /// What [`Problem::prepare_sampling`] has yet to take.
    pub fn unprepared_bytes(&self) -> u64 {
        let is_due = self.sampler.as_ref().is_some_and(|sampler| sampler.get().is_none());
        let moves = self.truth.as_ref().filter(|_| is_due).map_or(0, Truth::move_count);
        SAMPLED_OUTCOME * moves as u64
    }

    fn bytes(&self) -> u64 {
        let is_sampled = self.sampler.is_some() || self.action_model.is_some();
        let sampling = if is_sampled { SAMPLED_OUTCOME * self.outcome_count() } else { 0 };
        let policies = NUMBER * (self.target.len() + self.behaviour.len()) as u64;
        let truth = self.truth.as_ref().map_or(0, Truth::bytes);
        self.environment_bytes() + sampling + policies + truth as u64
    }
}

impl Task {
    /// With its problem, once that is solved and ready to sample.
    pub fn bytes(&self) -> u64 {
        let table = self.features.example().features.table();
        let entries = table.values.get().len() as u64;
        let rows = table.offsets.get().len() as u64;
        self.problem.bytes() + FEATURE_ENTRY * entries + NUMBER * rows
    }

    /// What a run of so many steps keeps of them. Only prediction from continuous observations does.
    pub fn observation_bytes(&self, steps: u64) -> u64 {
        let encoding = self.features.encoding().filter(|_| !self.problem.is_control());
        encoding.map_or(0, |encoding| {
            steps.saturating_mul(OBSERVATION + FEATURE_ENTRY * encoding.entries() as u64)
        })
    }
}

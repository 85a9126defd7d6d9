//! `rmspbe`: the root mean squared projected Bellman error.

use std::sync::Arc;

use anyhow::Result;

use super::definition::{Conditions, Definition, Meter, Reading, RunStart, Scratch};
use crate::experience::RunBank;
use crate::problem::FeatureSet;
use crate::truth::Truth;

pub(super) struct ProjectedBellmanError;

impl Definition for ProjectedBellmanError {
    fn name(&self) -> &'static str {
        "rmspbe"
    }

    fn depends_on_features(&self) -> bool {
        true
    }

    fn check_problem(&self, conditions: Conditions<'_>) -> Result<()> {
        check_projection(self.name(), conditions)
    }

    fn meter<'a>(&self, conditions: Conditions<'a>, run: &RunStart) -> Result<Box<dyn Meter + 'a>> {
        let truth = conditions.task.problem.truth()?;
        Ok(Box::new(BellmanMeter { truth, features: run.features.clone() }))
    }
}

/// Refuses a problem whose values cannot be projected onto its features.
pub(super) fn check_projection(metric: &str, conditions: Conditions<'_>) -> Result<()> {
    let truth = conditions.truth_for(metric)?;
    conditions.check_state_weights(metric, truth.visits()?)?;
    conditions.task.features.example().projection(truth)?;
    Ok(())
}

struct BellmanMeter<'a> {
    truth: &'a Truth,
    features: Arc<FeatureSet>,
}

impl Meter for BellmanMeter<'_> {
    fn read(
        &mut self,
        RunBank { learners, .. }: &mut RunBank,
        scratch: &mut Scratch,
        reading: &mut Reading,
    ) -> Result<()> {
        let bank = learners.bank()?;
        let projection = self.features.projection(self.truth)?;
        bank.predict(&self.truth.states, &mut scratch.rows)?;
        for (lane, error) in reading.sums.iter_mut().enumerate() {
            scratch.take_column(lane, bank.lanes());
            *error = projection.bellman_error(self.truth, &scratch.column)?;
        }
        Ok(())
    }
}

//! `rmse`, `rmsve` and `rmsve-tvr`: the distance from the true values, under three weightings.

use anyhow::Result;

use super::definition::{Conditions, Definition, Meter, Reading, RunStart, Scratch};
use super::distances;
use super::divergence::mark_diverged;
use crate::error::refuse;
use crate::experience::RunBank;
use crate::truth::Truth;

/// How the states are weighted.
#[derive(PartialEq)]
pub(super) enum ValueError {
    Uniform,
    /// By the behaviour policy's visits.
    ByVisits,
    /// By the target policy's stationary distribution, after the mean error is removed.
    Stationary,
}

impl ValueError {
    fn weights<'a>(&self, truth: &'a Truth) -> Result<&'a [f64]> {
        match self {
            Self::Uniform => Ok(&truth.uniform),
            Self::ByVisits => truth.visits(),
            Self::Stationary => truth.stationary(),
        }
    }
}

impl Definition for ValueError {
    fn name(&self) -> &'static str {
        match self {
            Self::Uniform => "rmse",
            Self::ByVisits => "rmsve",
            Self::Stationary => "rmsve-tvr",
        }
    }

    fn check_problem(&self, conditions: Conditions<'_>) -> Result<()> {
        let truth = conditions.truth_for(self.name())?;
        if *self == Self::Stationary && conditions.task.problem.is_episodic() {
            refuse!("{} is for continuing problems; use rmsve", self.name());
        }
        conditions.check_state_weights(self.name(), self.weights(truth)?)
    }

    fn sees_every_prediction(&self) -> bool {
        true
    }

    fn meter<'a>(
        &self,
        conditions: Conditions<'a>,
        _run: &RunStart,
    ) -> Result<Box<dyn Meter + 'a>> {
        let truth = conditions.task.problem.truth()?;
        Ok(Box::new(ValueDistance {
            states: &truth.states,
            values: truth.values()?,
            weights: self.weights(truth)?,
            // Differential values are defined only up to a constant.
            is_centred: *self == Self::Stationary || conditions.task.problem.gamma.is_none(),
        }))
    }
}

/// The weighted distance of predictions from some values.
pub(super) struct ValueDistance<'a> {
    pub states: &'a [u32],
    pub values: &'a [f64],
    /// They sum to 1.
    pub weights: &'a [f64],
    /// Whether the mean error is removed first.
    pub is_centred: bool,
}

impl Meter for ValueDistance<'_> {
    fn read(
        &mut self,
        RunBank { learners, .. }: &mut RunBank,
        scratch: &mut Scratch,
        reading: &mut Reading,
    ) -> Result<()> {
        let bank = learners.bank()?;
        let Scratch { rows, offsets, diverged, .. } = scratch;
        diverged.clear();
        diverged.resize(bank.lanes(), false);
        let count = self.states.len();
        let tile_size = Scratch::TILE / bank.lanes();
        distances::measure(self.is_centred, offsets, &mut reading.sums, |pass| {
            for first in (0..count).step_by(tile_size) {
                let tile = first..count.min(first + tile_size);
                // A second pass over a single tile finds it there still.
                if count > tile_size || pass.is_first() {
                    bank.predict(&self.states[tile.clone()], rows)?;
                }
                if pass.is_first() {
                    mark_diverged(rows, diverged);
                }
                pass.add(rows, &self.values[tile.clone()], &self.weights[tile]);
            }
            Ok(())
        })?;
        for (distance, &has_diverged) in reading.sums.iter_mut().zip(&*diverged) {
            if has_diverged {
                *distance = f64::INFINITY;
            }
        }
        Ok(())
    }
}

//! `fixed-point-error`: the distance from the TD(λ) fixed point that the learner aims at.

use std::sync::Arc;

use anyhow::{Result, ensure};
use tdlab_plugin_api::abi;

use super::definition::{Conditions, Definition, Meter, Reading, RunStart, Scratch};
use super::distances;
use super::projected_bellman_error::check_projection;
use crate::error::refuse;
use crate::experience::RunBank;
use crate::plugins::loader::Bank;
use crate::problem::{FeatureSet, Task};
use crate::truth::Truth;

pub(super) struct FixedPointError;

impl Definition for FixedPointError {
    fn name(&self) -> &'static str {
        "fixed-point-error"
    }

    fn depends_on_features(&self) -> bool {
        true
    }

    fn check_problem(&self, conditions: Conditions<'_>) -> Result<()> {
        let name = self.name();
        conditions.truth_for(name)?;
        if conditions.task.problem.max_episode_steps.is_some() {
            refuse!("{name} cannot be used with max_episode_steps, which cuts traces short");
        }
        check_projection(name, conditions)
    }

    fn check_bank(&self, bank: &mut Bank, task: &Task) -> Result<()> {
        let mut lambdas = Vec::new();
        bank.reset(&task.features.example().features)?;
        bank.statistic(abi::FIXED_POINT_LAMBDA, &mut lambdas)?;
        if !lambdas.into_iter().all(is_lambda) {
            refuse!(
                "{} declares no TD(λ) fixed point for these settings, and fixed-point-error needs \
                 one",
                bank.plugin().name
            );
        }
        Ok(())
    }

    fn meter<'a>(&self, conditions: Conditions<'a>, run: &RunStart) -> Result<Box<dyn Meter + 'a>> {
        let problem = &conditions.task.problem;
        Ok(Box::new(FixedPointMeter {
            truth: problem.truth()?,
            features: run.features.clone(),
            is_centred: problem.gamma.is_none(),
        }))
    }
}

fn is_lambda(number: f64) -> bool {
    (0.0..=1.0).contains(&number)
}

struct FixedPointMeter<'a> {
    truth: &'a Truth,
    features: Arc<FeatureSet>,
    is_centred: bool,
}

impl Meter for FixedPointMeter<'_> {
    fn read(
        &mut self,
        RunBank { learners, .. }: &mut RunBank,
        scratch: &mut Scratch,
        reading: &mut Reading,
    ) -> Result<()> {
        let bank = learners.bank()?;
        let projection = self.features.projection(self.truth)?;
        let visits = self.truth.visits()?;
        let mut lambdas = Vec::new();
        bank.predict(&self.truth.states, &mut scratch.rows)?;
        bank.statistic(abi::FIXED_POINT_LAMBDA, &mut lambdas)?;
        for (lane, lambda) in lambdas.into_iter().enumerate() {
            ensure!(is_lambda(lambda), "the learner's fixed point has λ = {lambda}");
            let fixed_point = projection.fixed_point(self.truth, lambda)?;
            scratch.take_column(lane, bank.lanes());
            let distance = &mut reading.sums[lane..=lane];
            distances::measure(self.is_centred, &mut scratch.offsets, distance, |pass| {
                pass.add(&scratch.column, &fixed_point, visits);
                Ok(())
            })?;
        }
        Ok(())
    }
}

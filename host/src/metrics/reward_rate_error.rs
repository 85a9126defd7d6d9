//! `reward-rate-error`: the squared error of the learner's estimate of the reward rate.

use anyhow::Result;
use tdlab_plugin_api::abi;

use super::definition::{Conditions, Definition, Meter, Reading, RunStart, Scratch};
use crate::error::refuse;
use crate::experience::RunBank;

pub(super) struct RewardRateError;

impl Definition for RewardRateError {
    fn name(&self) -> &'static str {
        "reward-rate-error"
    }

    fn check_problem(&self, conditions: Conditions<'_>) -> Result<()> {
        conditions.truth_for(self.name())?;
        if conditions.task.problem.gamma.is_some() {
            refuse!("{} is for average-reward problems", self.name());
        }
        Ok(())
    }

    fn meter<'a>(
        &self,
        conditions: Conditions<'a>,
        _run: &RunStart,
    ) -> Result<Box<dyn Meter + 'a>> {
        let true_rate = conditions.task.problem.truth()?.reward_rate()?;
        Ok(Box::new(RewardRateMeter { true_rate }))
    }
}

struct RewardRateMeter {
    true_rate: f64,
}

impl Meter for RewardRateMeter {
    fn read(&mut self, bank: &mut RunBank, _: &mut Scratch, reading: &mut Reading) -> Result<()> {
        bank.learners.bank()?.statistic(abi::REWARD_RATE, &mut reading.sums)?;
        for estimate in &mut reading.sums {
            *estimate = (*estimate - self.true_rate).powi(2);
        }
        Ok(())
    }
}

//! `reward`: the mean reward for a step, while the learner acts and learns.

use anyhow::Result;

use super::definition::{
    Better, Conditions, Definition, Meter, Pooling, Reading, RunStart, Scratch,
};
use crate::experience::RunBank;
use crate::problem::Goal;

pub(super) struct Reward;

impl Definition for Reward {
    fn name(&self) -> &'static str {
        "reward"
    }

    fn goal(&self) -> Option<Goal> {
        Some(Goal::Control)
    }

    fn better(&self) -> Better {
        Better::More
    }

    fn pooling(&self) -> Pooling {
        Pooling::Steps
    }

    fn check_problem(&self, _conditions: Conditions<'_>) -> Result<()> {
        Ok(())
    }

    fn meter<'a>(&self, _: Conditions<'a>, _: &RunStart) -> Result<Box<dyn Meter + 'a>> {
        Ok(Box::new(Self))
    }
}

impl Meter for Reward {
    fn read(&mut self, bank: &mut RunBank, _: &mut Scratch, reading: &mut Reading) -> Result<()> {
        (reading.sums[0], reading.counts[0]) = bank.learners.seat()?.take_rewards();
        Ok(())
    }
}

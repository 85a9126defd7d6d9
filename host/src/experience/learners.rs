//! The learners of a run, of either kind.

use anyhow::{Result, bail};
use tdlab_plugin_api::abi::Statistic;

use super::arena::Seat;
use crate::plugins::loader::Bank;
use crate::plugins::{Plugin, Setting};

pub enum Learners {
    /// A bank of configurations that predict from the same experience.
    Predicting(Bank),
    /// One configuration that acts, in a lane of an arena.
    Acting(Seat),
}

impl Learners {
    pub fn lanes(&self) -> usize {
        match self {
            Self::Predicting(bank) => bank.lanes(),
            Self::Acting(_) => 1,
        }
    }

    pub fn plugin(&self) -> &'static Plugin {
        match self {
            Self::Predicting(bank) => bank.plugin(),
            Self::Acting(seat) => seat.plugin(),
        }
    }

    pub fn need_probabilities(&self) -> bool {
        matches!(self, Self::Predicting(bank) if bank.needs_probabilities())
    }

    pub fn bank(&mut self) -> Result<&mut Bank> {
        match self {
            Self::Predicting(bank) => Ok(bank),
            Self::Acting(_) => bail!("a learner that acts was asked to predict"),
        }
    }

    pub fn seat(&mut self) -> Result<&mut Seat> {
        match self {
            Self::Predicting(_) => bail!("a learner that predicts was asked to act"),
            Self::Acting(seat) => Ok(seat),
        }
    }

    /// Gives every lane of the bank new settings, and its source's weights if there are any sources.
    pub fn steer(&mut self, settings: &[Setting], sources: &[u32]) -> Result<()> {
        match self {
            Self::Predicting(bank) => bank.steer(settings, sources),
            Self::Acting(seat) => seat.steer(settings, sources),
        }
    }

    /// Makes `out` a row of lanes for each weight.
    pub fn weights(&mut self, out: &mut Vec<f64>) -> Result<()> {
        match self {
            Self::Predicting(bank) => bank.weights(0..bank.problem().features, out),
            Self::Acting(seat) => seat.weights(out),
        }
    }

    /// A number for each lane.
    pub fn statistic(&mut self, which: Statistic) -> Result<Vec<f64>> {
        let mut numbers = Vec::new();
        match self {
            Self::Predicting(bank) => bank.statistic(which, &mut numbers)?,
            Self::Acting(seat) => numbers.push(seat.statistic(which)?),
        }
        Ok(numbers)
    }
}

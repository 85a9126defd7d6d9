//! `td-error`: the mean squared error of the learner's own target, which the learner reports.

use anyhow::{Result, ensure};
use tdlab_plugin_api::abi;

use super::definition::{Conditions, Definition, Meter, Pooling, Reading, RunStart, Scratch};
use crate::error::refuse;
use crate::experience::RunBank;
use crate::plugins::Plugin;

pub(super) struct TdError;

impl Definition for TdError {
    fn name(&self) -> &'static str {
        "td-error"
    }

    fn pooling(&self) -> Pooling {
        Pooling::Steps
    }

    fn depends_on_features(&self) -> bool {
        true
    }

    fn check_problem(&self, _conditions: Conditions<'_>) -> Result<()> {
        Ok(())
    }

    fn check_learner(&self, learner: &Plugin) -> Result<()> {
        if !learner.has(abi::REPORTS_ERRORS) {
            refuse!(
                "{} has no target of its own, so td-error does not apply; measure held-out-error or \
                 another metric",
                learner.name
            );
        }
        Ok(())
    }

    fn problem_flags(&self) -> u32 {
        abi::REPORTS_ERRORS
    }

    fn caveat(&self) -> Option<&'static str> {
        Some("td-error favours short targets, and does not rank by accuracy; held-out-error does.")
    }

    fn why_empty(&self) -> &'static str {
        "the learner recorded no error"
    }

    fn meter<'a>(&self, _: Conditions<'a>, _: &RunStart) -> Result<Box<dyn Meter + 'a>> {
        Ok(Box::new(Self))
    }
}

impl Meter for TdError {
    fn read(&mut self, bank: &mut RunBank, _: &mut Scratch, reading: &mut Reading) -> Result<()> {
        bank.learners.bank()?.statistic(abi::SQUARED_ERRORS, &mut reading.sums)?;
        bank.learners.bank()?.statistic(abi::ERROR_COUNT, &mut reading.counts)?;
        let is_valid = reading.counts.iter().all(|count| (0.0..f64::INFINITY).contains(count));
        ensure!(is_valid, "the learner's count of its errors is not a number from 0");
        Ok(())
    }
}

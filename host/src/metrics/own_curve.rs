//! A number that a learner gives of itself, such as its mean step size.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use anyhow::Result;
use tdlab_plugin_api::abi;

use super::definition::{Conditions, Definition, Meter, Reading, RunStart, Scratch};
use super::divergence::is_sound;
use crate::experience::RunBank;
use crate::problem::Goal;

#[derive(Clone, Copy)]
pub(super) struct OwnCurve {
    name: &'static str,
}

impl OwnCurve {
    /// Definitions last as long as the process, so each is made only once.
    pub fn named(name: &str) -> &'static Self {
        static KNOWN: Mutex<BTreeMap<String, &OwnCurve>> = Mutex::new(BTreeMap::new());
        let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
        let make = || &*Box::leak(Box::new(Self { name: name.to_owned().leak() }));
        known.entry(name.to_owned()).or_insert_with(make)
    }
}

impl Definition for OwnCurve {
    fn name(&self) -> &'static str {
        self.name
    }

    fn goal(&self) -> Option<Goal> {
        None
    }

    fn is_own_curve(&self) -> bool {
        true
    }

    fn check_problem(&self, _conditions: Conditions<'_>) -> Result<()> {
        Ok(())
    }

    fn meter<'a>(&self, _: Conditions<'a>, _: &RunStart) -> Result<Box<dyn Meter + 'a>> {
        Ok(Box::new(*self))
    }
}

impl Meter for OwnCurve {
    fn read(&mut self, bank: &mut RunBank, _: &mut Scratch, reading: &mut Reading) -> Result<()> {
        match bank.learners.plugin().curves().position(|name| name == self.name) {
            Some(position) => {
                reading.sums = bank.learners.statistic(abi::FIRST_CURVE + position as u32)?
            }
            None => reading.sums.fill(f64::NAN),
        }
        // Measuring it must not change whether a run diverged, so what is not sound is left out.
        for (sum, count) in reading.sums.iter_mut().zip(&mut reading.counts) {
            if !is_sound(*sum) {
                *sum = 0.0;
                *count = 0.0;
            }
        }
        Ok(())
    }
}

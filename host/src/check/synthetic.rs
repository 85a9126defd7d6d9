//! A made-up problem to check learners on.

use std::sync::Arc;

use anyhow::Result;
use rand::{RngExt, SeedableRng};
use tdlab_plugin_api::abi::{self, Layout, Problem, Transition};
use tdlab_plugin_api::{Features, Generator};

use super::subject::Subject;
use crate::error::refuse;
use crate::plugins::Setting;
use crate::plugins::loader::{Bank, CheckedFeatures};

/// There are as many features as states.
const STATES: u32 = 20;
const STEPS: usize = 600;
const GAMMA: f64 = 0.9;
/// The chance that a step ends its episode.
const ENDING_CHANCE: f64 = 0.04;

/// A random walk round a ring, of the kind of problem that the learner says it suits.
pub(super) struct SyntheticTask<'a> {
    pub subject: &'a Subject,
    pub problem: Problem,
    pub features: Arc<CheckedFeatures>,
}

impl<'a> SyntheticTask<'a> {
    pub fn new(subject: &'a Subject, layout: Layout) -> Self {
        let mut problem =
            Problem { gamma: 1.0, flags: 0, states: STATES, features: STATES, layout };
        for flag in [abi::AVERAGE_REWARD, abi::OFF_POLICY, abi::REPORTS_ERRORS] {
            if subject.plugin.has(flag) {
                problem.flags |= flag;
            }
        }
        if !subject.plugin.has(abi::AVERAGE_REWARD) {
            problem.gamma = GAMMA;
            problem.flags |= abi::EPISODIC;
        }
        if layout != abi::DENSE {
            problem.flags |= abi::BINARY_FEATURES;
        }
        let rows = (0..STATES).map(|state| feature_row(layout, state));
        let features =
            CheckedFeatures::new(Features::new(STATES, rows)).expect("its rows are sound");
        Self { subject, problem, features: Arc::new(features) }
    }

    pub fn bank(&self, lanes: &[Vec<Setting>]) -> Result<Bank> {
        let mut bank = Bank::new(self.subject.plugin, &self.problem, lanes.len(), &lanes.concat())?;
        bank.reset(&self.features)?;
        Ok(bank)
    }

    /// A bank of one lane, with the subject's settings.
    pub fn single_lane(&self) -> Result<Bank> {
        self.bank(std::slice::from_ref(&self.subject.settings))
    }

    pub fn experience(&self, seed: u64) -> Vec<Transition> {
        let mut generator = Generator::seed_from_u64(seed);
        let mut transitions = Vec::new();
        let mut state = 0;
        for _ in 0..STEPS {
            // Up to two states either way.
            let next = (state + generator.random_range(STATES - 2..STATES + 3)) % STATES;
            let ending = if self.problem.is_episodic() && generator.random_bool(ENDING_CHANCE) {
                generator.random_range(abi::TERMINATED..=abi::TRUNCATED)
            } else {
                abi::CONTINUING
            };
            let rho =
                if self.problem.is_off_policy() { generator.random_range(0.7..1.3) } else { 1.0 };
            let reward = generator.random();
            transitions.push(Transition { state, action: 0, next, ending, reward, rho });
            state = next;
        }
        transitions
    }

    /// The [`results`] of one lane that learns from `transitions` in one call.
    pub fn results_alone(
        &self,
        settings: &[Setting],
        transitions: &[Transition],
    ) -> Result<Vec<f64>> {
        let mut bank = self.bank(&[settings.to_vec()])?;
        bank.learn(transitions)?;
        results(&mut bank)
    }

    /// What the subject learns from the experience of seed 0.
    pub fn expected(&self) -> Result<Vec<f64>> {
        let results = self.results_alone(&self.subject.settings, &self.experience(0))?;
        let predictions = &results[..STATES as usize];
        // Results that are not numbers would agree with anything.
        if !predictions.iter().any(|prediction| prediction.is_finite()) {
            refuse!("it diverges");
        }
        Ok(results)
    }
}

fn feature_row(layout: Layout, state: u32) -> Vec<(u32, f64)> {
    match layout {
        abi::ONE_HOT => vec![(state, 1.0)],
        abi::SPARSE => vec![(state / 3, 1.0), (10 + state % 7, 1.0)],
        _ => (0..STATES).map(|feature| (feature, f64::from(state * feature).cos() / 5.0)).collect(),
    }
}

/// A row of lanes for each prediction, each weight and the reward rate.
pub(super) fn results(bank: &mut Bank) -> Result<Vec<f64>> {
    let mut predictions = Vec::new();
    bank.predict(&Vec::from_iter(0..STATES), &mut predictions)?;
    let mut weights = Vec::new();
    bank.weights(0..STATES, &mut weights)?;
    let mut reward_rates = Vec::new();
    bank.statistic(abi::REWARD_RATE, &mut reward_rates)?;
    Ok([predictions, weights, reward_rates].concat())
}

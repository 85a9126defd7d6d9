//! A made-up problem to check learners on.

use std::sync::Arc;

use anyhow::{Context, Result};
use rand::{RngExt, SeedableRng};
use tdlab_plugin_api::abi::{self, Layout, Problem, Transition};
use tdlab_plugin_api::{Features, Generator};

use super::subject::Subject;
use crate::error::{Refusal, refuse};
use crate::plugins::loader::{Bank, CheckedFeatures};
use crate::plugins::{Plugin, Setting};

/// There are as many features as states.
const STATES: u32 = 20;
const STEPS: usize = 600;
const GAMMA: f64 = 0.9;
/// The chance that a step ends its episode.
const ENDING_CHANCE: f64 = 0.04;

pub(super) const LAYOUTS: [Layout; 3] = [abi::ONE_HOT, abi::SPARSE, abi::DENSE];

/// A random walk round a ring, of the kind of problem that the learner says it suits.
pub(super) struct SyntheticTask<'a> {
    pub subject: &'a Subject,
    pub problem: Problem,
    pub features: Arc<CheckedFeatures>,
}

impl<'a> SyntheticTask<'a> {
    /// The first kind of problem that the learner accepts with these features, or else its first refusal.
    pub fn new(subject: &'a Subject, layout: Layout) -> Result<Self> {
        let rows = (0..STATES).map(|state| feature_row(layout, state));
        let features = Arc::new(CheckedFeatures::new(Features::new(STATES, rows))?);
        let attempt = |problem| {
            let task = Self { subject, problem, features: features.clone() };
            task.single_lane().map(|_| task)
        };
        first_accepted(problems(subject.plugin, layout).into_iter().map(attempt))
    }

    /// With whichever features it accepts.
    pub fn any(subject: &'a Subject) -> Result<Self> {
        first_accepted(LAYOUTS.into_iter().map(|layout| Self::new(subject, layout)))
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
        learn(&mut bank, transitions)?;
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

/// The problems that a learner says it suits, those that show the most first.
fn problems(plugin: &Plugin, layout: Layout) -> Vec<Problem> {
    let kinds: &[(f64, u32)] = if plugin.has(abi::AVERAGE_REWARD) {
        &[(1.0, abi::AVERAGE_REWARD)]
    } else {
        &[(GAMMA, abi::EPISODIC), (1.0, abi::EPISODIC), (GAMMA, 0)]
    };
    let if_it_has = |flag| if plugin.has(flag) { flag } else { 0 };
    let binary = if layout == abi::DENSE { 0 } else { abi::BINARY_FEATURES };
    let problem = |(&(gamma, kind), policies)| {
        let flags = kind | policies | binary | if_it_has(abi::REPORTS_ERRORS);
        Problem { gamma, flags, states: STATES, features: STATES, layout }
    };
    itertools::iproduct!(kinds, [if_it_has(abi::OFF_POLICY), 0]).map(problem).collect()
}

/// The first attempt that is not refused, or else the first refusal.
fn first_accepted<T>(attempts: impl Iterator<Item = Result<T>>) -> Result<T> {
    let mut first_refusal = None;
    for attempt in attempts {
        match attempt {
            Err(error) if error.is::<Refusal>() => first_refusal = first_refusal.or(Some(error)),
            outcome => return outcome,
        }
    }
    Err(first_refusal.context("there was nothing to try")?)
}

/// Gives each action a probability that depends on it alone, and that its ratio allows.
pub(super) fn learn(bank: &mut Bank, transitions: &[Transition]) -> Result<()> {
    let probability = |step: &Transition| 0.5 + 0.1 * f64::from(step.state % 3);
    bank.learn(transitions, &Vec::from_iter(transitions.iter().map(probability)))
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

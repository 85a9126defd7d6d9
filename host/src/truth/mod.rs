//! Exact values from a model. Nothing is solved until something asks for it.

mod chain;
mod projection;
mod solver;

use std::sync::OnceLock;

use anyhow::Result;
use chain::Chain;
pub use chain::Reach;
pub use projection::Projection;
use solver::System;
use tdlab_plugin_api::abi::Description;

use crate::error::{refusal, refuse};

/// A result that is computed once. Its error is a refusal, which can be given again.
type Lazy<T> = OnceLock<std::result::Result<T, String>>;

fn force<T>(cell: &Lazy<T>, compute: impl FnOnce() -> Result<T>) -> Result<&T> {
    cell.get_or_init(|| compute().map_err(|error| format!("{error:#}"))).as_ref().map_err(refusal)
}

/// Every vector here has an entry for each of `states`.
pub struct Truth {
    /// The states that the behaviour policy can reach, increasing.
    pub states: Vec<u32>,
    /// Equal weights for the states that come before an episode is truncated.
    pub uniform: Vec<f64>,
    /// `None` under average reward.
    gamma: Option<f64>,
    episodic: bool,
    max_episode_steps: Option<u64>,
    start: Vec<f64>,
    target: Chain,
    /// `None` on-policy.
    behaviour: Option<Chain>,
    values: Lazy<(Vec<f64>, f64)>,
    visits: Lazy<Vec<f64>>,
    stationary: Lazy<Vec<f64>>,
}

/// How a model is to be run.
pub struct Terms<'a> {
    pub gamma: Option<f64>,
    /// Whether the model has an outcome that ends an episode.
    pub episodic: bool,
    pub max_episode_steps: Option<u64>,
    pub target: &'a [f64],
    /// `None` on-policy.
    pub behaviour: Option<&'a [f64]>,
}

impl Truth {
    /// Refuses a problem whose runs would never end, or whose values have no meaning.
    pub fn new(description: &Description<'_>, reach: Reach, terms: &Terms<'_>) -> Result<Self> {
        let &Terms { gamma, episodic, max_episode_steps, .. } = terms;
        let target = Chain::new(description, &reach, terms.target);
        let behaviour = terms.behaviour.map(|policy| Chain::new(description, &reach, policy));
        let name = |index: usize| description.state_name(reach.states[index]);
        let sampled = behaviour.as_ref().unwrap_or(&target);
        if episodic
            && max_episode_steps.is_none()
            && let Some(state) = sampled.trapped_state()
        {
            refuse!(
                "under the policy, an episode that reaches state {} never ends; change the \
                     policy, or set max_episode_steps and a gamma below 1",
                name(state)
            );
        }
        if gamma == Some(1.0)
            && let Some(state) = target.trapped_state()
        {
            refuse!(
                "under the target policy, an episode that reaches state {} never ends, so \
                     with gamma 1 it has no value",
                name(state)
            );
        }
        if gamma.is_none() {
            target.recurrent_class()?;
        }
        let in_time = |depth: &u32| max_episode_steps.is_none_or(|most| u64::from(*depth) < most);
        let share = 1.0 / reach.depths.iter().filter(|depth| in_time(depth)).count() as f64;
        Ok(Self {
            uniform: reach
                .depths
                .iter()
                .map(|depth| if in_time(depth) { share } else { 0.0 })
                .collect(),
            start: reach
                .states
                .iter()
                .map(|&state| description.model.start.get()[state as usize])
                .collect(),
            states: reach.states,
            gamma,
            episodic,
            max_episode_steps,
            target,
            behaviour,
            values: Lazy::new(),
            visits: Lazy::new(),
            stationary: Lazy::new(),
        })
    }

    /// The target policy's values. Under average reward, their stationary mean is 0.
    pub fn values(&self) -> Result<&[f64]> {
        Ok(&self.solution()?.0)
    }

    /// The target policy's reward rate under average reward, and otherwise 0.
    pub fn reward_rate(&self) -> Result<f64> {
        Ok(self.solution()?.1)
    }

    /// Whether the values have been solved for.
    pub fn is_solved(&self) -> bool {
        self.values.get().is_some()
    }

    fn solution(&self) -> Result<&(Vec<f64>, f64)> {
        force(&self.values, || {
            let chain = &self.target;
            if let Some(gamma) = self.gamma {
                return Ok((System::discounted(chain, gamma).solve(&chain.rewards)?, 0.0));
            }
            let pivot = self.pivot();
            let mut values = System::bordered(chain, pivot).solve(&chain.rewards)?;
            let (rate, mean) = (values[pivot], solver::dot(self.stationary()?, &values));
            let rounding = 2.0 * f64::EPSILON * solver::largest(&values);
            for value in &mut values {
                *value = if (*value - mean).abs() <= rounding { 0.0 } else { *value - mean };
            }
            Ok((values, rate))
        })
    }

    /// The share of its steps that the behaviour policy spends in each state.
    pub fn visits(&self) -> Result<&[f64]> {
        let chain = self.behaviour.as_ref().unwrap_or(&self.target);
        let compute = || match self.max_episode_steps {
            Some(steps) if !is_never_reached(chain, steps) => {
                chain.visits_within(&self.start, steps).map(normalised)
            }
            _ if self.episodic => {
                System::discounted(chain, 1.0).solve_transposed(&self.start).map(normalised)
            }
            _ if self.behaviour.is_none() => self.stationary().map(<[f64]>::to_vec),
            _ => self.stationary_of(chain),
        };
        force(&self.visits, compute).map(Vec::as_slice)
    }

    /// The target policy's stationary distribution, in a continuing problem.
    pub fn stationary(&self) -> Result<&[f64]> {
        force(&self.stationary, || self.stationary_of(&self.target)).map(Vec::as_slice)
    }

    /// Solved and not iterated for, so a periodic chain is no harder than another.
    fn stationary_of(&self, chain: &Chain) -> Result<Vec<f64>> {
        let (recurrent, pivot) = (chain.recurrent_class()?, self.pivot());
        let unit: Vec<f64> = (0..chain.len()).map(|state| f64::from(state == pivot)).collect();
        let shares = System::bordered(chain, pivot).solve_transposed(&unit)?;
        Ok(shares
            .iter()
            .zip(recurrent)
            .map(|(share, is)| if is { share.max(0.0) } else { 0.0 })
            .collect())
    }

    /// Any state would do.
    fn pivot(&self) -> usize {
        self.start.iter().position(|&probability| probability > 0.0).unwrap_or(0)
    }
}

/// Whether an episode's chance of lasting `steps` is below rounding error. From any state, e times
/// the longest mean episode is outlasted with a chance of at most 1/e, and 110 times is 40 of those.
fn is_never_reached(chain: &Chain, steps: u64) -> bool {
    let lengths = || System::discounted(chain, 1.0).solve(&vec![1.0; chain.len()]);
    chain.trapped_state().is_none()
        && lengths().is_ok_and(|it| steps as f64 >= 110.0 * solver::largest(&it))
}

fn normalised(mut weights: Vec<f64>) -> Vec<f64> {
    let total = solver::dot(&weights, &vec![1.0; weights.len()]);
    weights.iter_mut().for_each(|weight| *weight = weight.max(0.0) / total);
    weights
}

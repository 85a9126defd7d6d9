//! Exact values from a model. Nothing is solved until something asks for it.

mod bicgstab;
mod chain;
mod counted;
mod dense;
mod factors;
mod multifrontal;
mod optimal;
mod ordering;
mod projection;
mod regret;
mod size;
mod solver;
mod sparse;

use std::sync::OnceLock;

use anyhow::Result;
use chain::Chain;
pub use chain::ReachableStates;
pub use counted::{CountedValues, EdgeCount, SeenStates};
pub use optimal::Optimum;
pub use projection::Projection;
pub use regret::Yardstick;
use solver::LinearSystem;
use tdlab_plugin_api::abi::Description;

use crate::error::{refusal, refuse};

/// From any state, an episode outlasts e times the longest mean with a chance of at most 1/e.
/// Forty such spans bring the chance below rounding error, and make this many mean lengths.
const NEVER_OUTLASTED: f64 = 110.0;

/// The title of a solver's progress.
const SOLVING: &str = "solving the model";

/// A result that is computed once. Its error is a refusal, which can be given again.
type Cache<T> = OnceLock<std::result::Result<T, String>>;

fn cached<T>(cache: &Cache<T>, compute: impl FnOnce() -> Result<T>) -> Result<&T> {
    let result = cache.get_or_init(|| compute().map_err(|error| format!("{error:#}")));
    result.as_ref().map_err(refusal)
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
    solution: Cache<Solution>,
    visits: Cache<Visits>,
    stationary: Cache<Vec<f64>>,
}

/// The solution of the target policy's Bellman equation.
struct Solution {
    values: Vec<f64>,
    reward_rate: f64,
}

/// Where the behaviour policy spends its steps.
struct Visits {
    shares: Vec<f64>,
    /// Before they were made shares. In an episode, it is the mean number of steps.
    total: f64,
}

/// How a model is to be run.
pub struct TruthSetup<'a> {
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
    pub fn new(
        description: &Description<'_>,
        reachable: ReachableStates,
        setup: &TruthSetup<'_>,
    ) -> Result<Self> {
        let &TruthSetup { gamma, episodic, max_episode_steps, .. } = setup;
        let chain = |policy| -> Result<Chain> {
            let moves = reachable.states.iter().flat_map(|&state| description.moves(state, policy));
            size::check_chain(reachable.states.len(), moves.count())?;
            Ok(Chain::new(description, &reachable, policy))
        };
        let target = chain(setup.target)?;
        let behaviour = setup.behaviour.map(chain).transpose()?;
        let name = |index: usize| description.state_name(reachable.states[index]);
        let sampled = behaviour.as_ref().unwrap_or(&target);
        if episodic
            && max_episode_steps.is_none()
            && let Some(state) = sampled.trapped_state()
        {
            refuse!(
                "under the policy, an episode that reaches state {} never ends; mark the \
                 transitions that end it as terminated, change the policy, or set \
                 max_episode_steps and a gamma below 1",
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
        let start = description.model.start.get();
        Ok(Self {
            uniform: uniform_weights(&reachable.depths, max_episode_steps),
            start: reachable.states.iter().map(|&state| start[state as usize]).collect(),
            states: reachable.states,
            gamma,
            episodic,
            max_episode_steps,
            target,
            behaviour,
            solution: Cache::new(),
            visits: Cache::new(),
            stationary: Cache::new(),
        })
    }

    /// The target policy's values. Under average reward, their stationary mean is 0.
    pub fn values(&self) -> Result<&[f64]> {
        Ok(&self.solution()?.values)
    }

    /// The target policy's reward rate under average reward, and otherwise 0.
    pub fn reward_rate(&self) -> Result<f64> {
        Ok(self.solution()?.reward_rate)
    }

    /// Whether the values have been solved for.
    pub fn is_solved(&self) -> bool {
        self.solution.get().is_some()
    }

    fn solution(&self) -> Result<&Solution> {
        cached(&self.solution, || match self.gamma {
            Some(gamma) => self.solve_discounted(gamma),
            None => self.solve_average_reward(),
        })
    }

    fn solve_discounted(&self, gamma: f64) -> Result<Solution> {
        let values = LinearSystem::discounted(&self.target, gamma).solve(&self.target.rewards)?;
        Ok(Solution { values, reward_rate: 0.0 })
    }

    fn solve_average_reward(&self) -> Result<Solution> {
        let pivot = self.pivot();
        let mut values = LinearSystem::bordered(&self.target, pivot).solve(&self.target.rewards)?;
        let reward_rate = values[pivot];
        let mean = solver::dot(self.stationary()?, &values);
        let rounding = 2.0 * f64::EPSILON * solver::max_norm(&values);
        for value in &mut values {
            let centred = *value - mean;
            *value = if centred.abs() <= rounding { 0.0 } else { centred };
        }
        Ok(Solution { values, reward_rate })
    }

    /// The share of its steps that the behaviour policy spends in each state.
    pub fn visits(&self) -> Result<&[f64]> {
        Ok(&cached(&self.visits, || self.solve_visits())?.shares)
    }

    /// The behaviour policy's. `None` if episodes are truncated, or never end.
    pub fn mean_episode_steps(&self) -> Result<Option<f64>> {
        if !self.episodic || self.max_episode_steps.is_some() {
            return Ok(None);
        }
        Ok(Some(cached(&self.visits, || self.solve_visits())?.total))
    }

    fn solve_visits(&self) -> Result<Visits> {
        let chain = self.behaviour.as_ref().unwrap_or(&self.target);
        if let Some(steps) = self.max_episode_steps
            && !always_ends_within(chain, steps)
        {
            chain.visits_within(&self.start, steps).map(normalised)
        } else if self.episodic {
            LinearSystem::discounted(chain, 1.0).solve_transposed(&self.start).map(normalised)
        } else if self.behaviour.is_none() {
            Ok(Visits { shares: self.stationary()?.to_vec(), total: 1.0 })
        } else {
            Ok(Visits { shares: self.stationary_of(chain)?, total: 1.0 })
        }
    }

    /// The target policy's stationary distribution, in a continuing problem.
    pub fn stationary(&self) -> Result<&[f64]> {
        cached(&self.stationary, || self.stationary_of(&self.target)).map(Vec::as_slice)
    }

    /// Solved and not iterated for, so a periodic chain is no harder than another.
    fn stationary_of(&self, chain: &Chain) -> Result<Vec<f64>> {
        let recurrent = chain.recurrent_class()?;
        let pivot = self.pivot();
        let unit = solver::unit(pivot, chain.len());
        let mut shares = LinearSystem::bordered(chain, pivot).solve_transposed(&unit)?;
        for (share, is_recurrent) in shares.iter_mut().zip(recurrent) {
            *share = if is_recurrent { share.max(0.0) } else { 0.0 };
        }
        Ok(shares)
    }

    /// The state whose column takes the border of the equations. Any would do.
    fn pivot(&self) -> usize {
        self.start.iter().position(|&probability| probability > 0.0).unwrap_or(0)
    }
}

/// Equal weights for the states whose depth an episode reaches before it is truncated.
fn uniform_weights(depths: &[u32], max_episode_steps: Option<u64>) -> Vec<f64> {
    let is_in_time = |depth: u32| max_episode_steps.is_none_or(|most| u64::from(depth) < most);
    let share = 1.0 / depths.iter().filter(|&&depth| is_in_time(depth)).count() as f64;
    depths.iter().map(|&depth| if is_in_time(depth) { share } else { 0.0 }).collect()
}

/// Whether an episode's chance of lasting `steps` is below rounding error.
fn always_ends_within(chain: &Chain, steps: u64) -> bool {
    if chain.trapped_state().is_some() {
        return false;
    }
    let mean_lengths = LinearSystem::discounted(chain, 1.0).solve(&vec![1.0; chain.len()]);
    mean_lengths.is_ok_and(|lengths| steps as f64 >= NEVER_OUTLASTED * solver::max_norm(&lengths))
}

fn normalised(mut weights: Vec<f64>) -> Visits {
    let total = solver::dot(&weights, &vec![1.0; weights.len()]);
    for weight in &mut weights {
        *weight = weight.max(0.0) / total;
    }
    Visits { shares: weights, total }
}

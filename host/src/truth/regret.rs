//! How much less any policy is worth than the optimal one, from the start.
//!
//! A learner's greedy policy can be anything. It may never end an episode or, under average reward,
//! fall into one of several recurrent classes. It gets a score all the same.

use anyhow::Result;
use tdlab_plugin_api::abi::Description;

use super::chain::{Chain, ReachableStates};
use super::optimal::Optimum;
use super::solver::{self, LinearSystem};

/// A regret under this share of the values is their rounding error.
const ROUNDING: f64 = 1e-13;

pub struct Regret {
    pub amount: f64,
    /// Whether it includes the charge for an episode that never ends.
    pub is_endless: bool,
}

pub struct Yardstick {
    /// `None` under average reward.
    gamma: Option<f64>,
    /// The optimal value from the start, or the optimal rate.
    best: f64,
    /// The steps that an episode which never ends is charged for.
    longest_episode: f64,
    /// The most that such an episode is worth, so that it never beats going on to the end.
    endless_at_most: f64,
}

impl Yardstick {
    pub fn new(optimum: &Optimum, least_reward: Option<f64>, longest_episode: u64) -> Result<Self> {
        let truth = &optimum.truth;
        let values = truth.values()?;
        Ok(Self {
            gamma: truth.gamma,
            best: match truth.gamma {
                Some(_) => solver::dot(&truth.start, values),
                None => truth.reward_rate()?,
            },
            longest_episode: longest_episode as f64,
            endless_at_most: least_or_zero(values.iter().copied())
                + least_or_zero(least_reward.into_iter()),
        })
    }

    /// `policy` has a row for each state, and reaches `reachable`.
    pub fn regret(
        &self,
        description: &Description<'_>,
        reachable: &ReachableStates,
        policy: &[f64],
    ) -> Regret {
        let chain = Chain::new(description, reachable, policy);
        let mut is_endless = false;
        let worths = match self.gamma {
            None => reward_rates(&chain),
            Some(1.0) => {
                let can_end = chain.can_end();
                is_endless = can_end.contains(&false);
                self.undiscounted_values(&chain, &can_end)
            }
            Some(gamma) => LinearSystem::discounted(&chain, gamma).solve(&chain.rewards),
        };
        let chances = description.model.start.get();
        let start: Vec<f64> =
            reachable.states.iter().map(|&state| chances[state as usize]).collect();
        let worth =
            worths.map_or_else(|_| self.worst(&chain), |worths| solver::dot(&start, &worths));
        let regret = self.best - worth;
        Regret {
            amount: if regret <= ROUNDING * self.best.abs() { 0.0 } else { regret },
            is_endless,
        }
    }

    fn undiscounted_values(&self, chain: &Chain, can_end: &[bool]) -> Result<Vec<f64>> {
        let trapped = || (0..chain.len()).filter(|&state| !can_end[state]);
        let endless = self.endless_value(trapped().map(|state| chain.rewards[state]));
        let mut rewards = chain.rewards.clone();
        trapped().for_each(|state| rewards[state] = endless);
        LinearSystem::discounted(&chain.keeping(|from, _| can_end[from]), 1.0).solve(&rewards)
    }

    fn endless_value(&self, rewards: impl Iterator<Item = f64>) -> f64 {
        (self.longest_episode * least_or_zero(rewards)).min(self.endless_at_most)
    }

    /// For a policy whose equations are beyond double precision, as when it all but never ends.
    fn worst(&self, chain: &Chain) -> f64 {
        let rewards = chain.rewards.iter().copied();
        match self.gamma {
            Some(_) => self.endless_value(rewards),
            None => rewards.fold(f64::INFINITY, f64::min),
        }
    }
}

fn least_or_zero(numbers: impl Iterator<Item = f64>) -> f64 {
    numbers.fold(0.0, f64::min)
}

/// The long-run reward for a step, from each state.
fn reward_rates(chain: &Chain) -> Result<Vec<f64>> {
    let roots = chain.recurrent_roots();
    if let [root] = roots[..] {
        let rate = LinearSystem::bordered(chain, root).solve(&chain.rewards)?[root];
        return Ok(vec![rate; chain.len()]);
    }
    // A class's rate is the reward between two visits to its root, over the steps between them.
    let until_a_root = chain.keeping(|_, to| roots.binary_search(&to).is_err());
    let system = LinearSystem::discounted(&until_a_root, 1.0);
    let rewards = system.solve(&chain.rewards)?;
    let steps = system.solve(&vec![1.0; chain.len()])?;
    let mut root_rates = vec![0.0; chain.len()];
    for &root in &roots {
        root_rates[root] = rewards[root] / steps[root];
    }
    let on_arrival = (0..chain.len()).map(|state| chain.forward.row_times(state, &root_rates));
    system.solve(&on_arrival.collect::<Vec<f64>>())
}

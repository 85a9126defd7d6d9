//! Environments whose observations are real numbers.

use crate::Generator;

/// An environment that is stepped, and observed as `N` numbers. Each run gets a clone, and the host
/// truncates episodes. Use [`math`](crate::math) for sines and cosines, so that a run is the same on
/// every machine.
pub trait ContinuousSimulator<const N: usize>: Clone + Send + Sync + 'static {
    /// Starts an episode and returns its first observation.
    fn reset(&mut self, generator: &mut Generator) -> [f64; N];

    /// Takes an action.
    fn step(&mut self, action: u32, generator: &mut Generator) -> Feedback<N>;

    /// Sets each action's chance under the policy that prediction follows by default. They are
    /// equal when this is called.
    fn policy(&self, _chances: &mut [f64]) {}
}

/// What came of an action.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Feedback<const N: usize> {
    /// What is observed afterwards.
    pub observation: [f64; N],
    /// The reward.
    pub reward: f64,
    /// Whether the episode is over. A time limit is not that: see
    /// [`World::time_limit`](crate::World::time_limit).
    pub is_terminal: bool,
}

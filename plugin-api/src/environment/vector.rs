//! Simulators whose observations have a length that is known only at run time.

use std::ops::Range;

use super::World;
use super::copies::{LaneMoves, LaneSimulator, Move};
use crate::Generator;
use crate::abi::Ending;

/// Like a [`ContinuousSimulator`](crate::ContinuousSimulator), but it may also truncate an episode.
pub trait VectorSimulator: Clone + Send + Sync + 'static {
    /// Starts an episode and returns its first observation.
    fn reset(&mut self, generator: &mut Generator) -> Vec<f64>;
    /// Takes an action, and returns the observation, the reward and how the episode stands.
    fn step(&mut self, action: u32) -> (Vec<f64>, f64, Ending);
    /// Sets each action's chance under the policy that prediction follows by default. They are
    /// equal when this is called.
    fn policy(&self, chances: &mut [f64]);
}

impl World {
    /// Like [`from_continuous`](Self::from_continuous). Each observation has a number for each range.
    pub fn from_vectors(
        ranges: &[Range<f64>],
        actions: u32,
        simulator: impl VectorSimulator,
    ) -> Self {
        Self::observed(ranges, actions, Vectors(simulator))
    }
}

#[derive(Clone)]
struct Vectors<T>(T);

impl<T: VectorSimulator> LaneSimulator for Vectors<T> {
    type Seen = Vec<f64>;
    const BLANK: Vec<f64> = Vec::new();

    fn reset(&mut self, generator: &mut Generator) -> Vec<f64> {
        self.0.reset(generator)
    }

    fn step(&mut self, action: u32, _: &mut Generator) -> Move<Vec<f64>> {
        let (seen, reward, phase) = self.0.step(action);
        Move { seen, reward, phase }
    }

    fn write(observations: &[Vec<f64>], first: usize, moves: &mut LaneMoves<'_>) {
        let dimensions = moves.observations.len() / moves.phases.len();
        moves.write_observations(observations, dimensions, first);
    }

    fn policy(&self, chances: &mut [f64]) {
        self.0.policy(chances);
    }
}

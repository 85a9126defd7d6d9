//! What a learner is told of its problem.

use crate::abi::{self, Problem};
use crate::lanes::{Lanes, Shape};

impl Problem {
    /// Whether episodes end.
    pub fn is_episodic(&self) -> bool {
        self.flags & abi::EPISODIC != 0
    }

    /// Whether the experience has ratios other than 1.
    pub fn is_off_policy(&self) -> bool {
        self.flags & abi::OFF_POLICY != 0
    }

    /// Whether values are relative to the reward rate.
    pub fn is_average_reward(&self) -> bool {
        self.flags & abi::AVERAGE_REWARD != 0
    }

    /// Whether every feature is 0 or 1.
    pub fn has_binary_features(&self) -> bool {
        self.flags & abi::BINARY_FEATURES != 0
    }
}

/// What a run starts from.
pub struct Setup<'a, S: Shape> {
    /// The problem.
    pub problem: Problem,
    pub(super) initial_weights: &'a [f64],
    pub(super) initial: Option<Lanes<S>>,
}

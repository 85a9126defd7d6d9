//! Intervals and tests for means, under light tails and heavy ones. The same scores always give
//! the same answer.

#[cfg(test)]
mod calibration;
mod difference;
mod estimate;
mod holm;
mod normalised;
mod roots;
mod sample;
mod sign_flip;

pub use difference::Difference;
pub use estimate::{Interval, LEVEL, MeanEstimate};
pub use holm::{holm, pairs_among};
pub use normalised::NormalisedScores;
pub use sample::{Noise, Sample, median};

//! Intervals and tests for means, under light tails and heavy ones. Nothing here is random.

#[cfg(test)]
mod calibration;
mod difference;
mod estimate;
mod holm;
mod roots;
mod sample;
mod sign_flip;

pub use difference::Difference;
pub use estimate::{Interval, LEVEL, MeanEstimate};
pub use holm::holm;
pub use sample::{Noise, Sample, median};

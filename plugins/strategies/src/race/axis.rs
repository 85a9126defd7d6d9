//! Where the candidates of one parameter lie.
//!
//! Unlike [`Scale`](crate::space::Scale), it keeps the true distances between values that are not all
//! positive: the race in trials fits a parabola through them.

use crate::sample::argmin;

/// A parameter that is always positive, such as n or α, acts by its ratios, so its axis is
/// logarithmic.
pub struct Axis {
    pub positions: Vec<f64>,
}

impl Axis {
    pub fn new(candidates: &[f64]) -> Self {
        let is_logarithmic = candidates[0] > 0.0;
        let position = |&value: &f64| if is_logarithmic { value.ln() } else { value };
        Self { positions: candidates.iter().map(position).collect() }
    }

    pub fn nearest(&self, position: f64) -> usize {
        argmin(self.positions.iter().map(|other| (other - position).abs()))
    }

    /// Up to `count` candidates at even distances, increasing, with both ends; or all, if so few.
    pub fn spread(&self, count: usize) -> Vec<usize> {
        if self.positions.len() <= count {
            return (0..self.positions.len()).collect();
        }
        let first = self.positions[0];
        let length = self.positions[self.positions.len() - 1] - first;
        let gaps = (count - 1).max(1) as f64;
        let mut candidates: Vec<usize> =
            (0..count).map(|step| self.nearest(first + length * step as f64 / gaps)).collect();
        candidates.dedup();
        candidates
    }
}

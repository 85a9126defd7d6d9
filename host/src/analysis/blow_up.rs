//! Runs that have plainly blown up, though they are short of what the engine calls divergence.

use super::statistics::median;
use crate::format::StoredProblem;
use crate::metrics::Metric;

/// A run has blown up if its score is this many times worse than the entry's runs begin.
pub const BLOW_UP_FACTOR: f64 = 1000.0;
/// A run begins with the first of this many parts of its curve.
const PARTS: usize = 10;
/// A beginning this many times the squared true values has blown up already.
const WILDEST_BEGINNING: f64 = 1e6;

/// The size of a run's early measurements: NaN if all its measurements are 0 or not finite.
pub(super) fn early_size(curve: &[f64]) -> f64 {
    let sizes = curve.iter().map(|value| value.abs());
    let telling = sizes.filter(|&size| size > 0.0 && size.is_finite());
    telling.take(curve.len().div_ceil(PARTS)).fold(f64::NAN, f64::max)
}

/// The loss beyond which a run has blown up. NaN if there is nothing to go by.
pub(super) fn blow_up_limit(early_sizes: &[f64], problem: &StoredProblem) -> f64 {
    let mut scale = median(early_sizes.iter().copied());
    if !problem.values.is_empty() {
        // An error as large as the values is ordinary, however well the runs began.
        let ordinary = problem.values.iter().map(|value| value.abs()).fold(1.0, f64::max);
        scale = scale.max(ordinary).min(WILDEST_BEGINNING * ordinary * ordinary);
    }
    BLOW_UP_FACTOR * scale
}

/// Those that diverged are not among them.
pub(super) fn count_blown_up(scores: &[f64], metric: Metric, limit: f64) -> u64 {
    scores.iter().filter(|&&score| score.is_finite() && metric.loss(score) > limit).count() as u64
}

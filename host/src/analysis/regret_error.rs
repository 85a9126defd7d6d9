//! The standard error of a strategy's regret.

use itertools::Itertools;

use super::reference::ReferenceSweep;
use super::statistics::{MeanEstimate, Sample};

/// Regret is a ratio of two means on the same streams. To first order it errs as the mean of
/// `score − ratio × best` does, over the size of the best.
pub(super) fn regret_stderr(sample: &Sample, sweep: &ReferenceSweep<'_>) -> f64 {
    let Some(best) = sweep.best else { return f64::NAN };
    let ratio = sample.estimate().mean / sweep.mean(best);
    let scaled_best = sweep.scores(best).iter().map(|score| ratio * score).collect_vec();
    let mut estimate = if sample.by_reference_run.is_empty() {
        sample.noise.estimate(&residuals(&sample.scores, &scaled_best))
    } else {
        let of_sweep = sample.noise.estimate(&residuals(&sample.by_reference_run, &scaled_best));
        sample.noise.estimate(&sample.scores).with_noise_of(of_sweep)
    };
    let pairs = sample.replicates.iter().zip(sweep.replicates(best));
    let replicates = pairs.map(|(score, best)| score - ratio * best).collect_vec();
    if !replicates.is_empty() {
        estimate = estimate.with_known_noise_of(MeanEstimate::of_replicates(&replicates));
    }
    100.0 * estimate.error / sweep.mean(best).abs()
}

/// What each stream adds to the error of the difference of two means. Either may have more runs.
fn residuals(ours: &[f64], theirs: &[f64]) -> Vec<f64> {
    let streams = ours.len().max(theirs.len());
    let mut residuals = vec![0.0; streams];
    for (scores, sign) in [(ours, 1.0), (theirs, -1.0)] {
        let mean = MeanEstimate::of(scores).mean;
        let runs = scores.iter().filter(|score| !score.is_nan()).count();
        for (residual, score) in residuals.iter_mut().zip(scores) {
            if !score.is_nan() {
                *residual += sign * (score - mean) * streams as f64 / runs as f64;
            }
        }
    }
    residuals
}

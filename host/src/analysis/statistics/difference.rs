//! The difference between two entries' means: its test, and the interval that agrees with it.

use super::estimate::{Interval, MeanEstimate};
use super::sample::{Noise, Sample};
use super::sign_flip::SignFlip;
use crate::analysis::ties::is_tie;
use crate::metrics::Metric;

/// Below this p-value no correction changes a verdict, so a sharper test is not worth its time.
const DECISIVE: f64 = 1e-12;

pub struct Difference {
    by_run: Sample,
    estimate: MeanEstimate,
}

impl Difference {
    /// Ours less theirs.
    pub fn between(ours: &Sample, theirs: &Sample) -> Self {
        let by_run = Sample {
            scores: subtract(&ours.scores, &theirs.scores),
            by_reference_run: subtract(&ours.by_reference_run, &theirs.by_reference_run),
            replicates: subtract(&ours.replicates, &theirs.replicates),
            noise: ours.noise,
            is_fresh: ours.is_fresh,
        };
        let estimate = unpaired(ours, theirs).unwrap_or_else(|| by_run.estimate());
        Self { by_run, estimate }
    }

    pub fn mean(&self) -> f64 {
        self.estimate.mean
    }

    /// Two-sided, against no difference. NaN if there is no measure of chance.
    pub fn p_value(&self) -> f64 {
        let student = self.estimate.p_value();
        if student < DECISIVE {
            return student;
        }
        // Each source of noise has to be ruled out.
        let sign_flip = self.sign_flips().iter().map(SignFlip::p_value).reduce(f64::max);
        sign_flip.map_or(student, |sign_flip| sign_flip.min(student))
    }

    /// It spans 0 exactly when the p-value is above `level`.
    pub fn interval(&self, level: f64) -> Interval {
        let mut interval = self.estimate.interval(level);
        let only_signs_tell = self.estimate.p_value() > level && self.p_value() <= level;
        if only_signs_tell {
            let bound = |test: &SignFlip| test.least_difference(self.mean().abs(), level);
            let least = self.sign_flips().iter().map(bound).fold(f64::INFINITY, f64::min);
            if self.mean() > 0.0 {
                interval.low = least;
            } else {
                interval.high = -least;
            }
        }
        interval
    }

    /// The share of the runs in which ours did better. A draw counts as half.
    pub fn share_won(&self, metric: Metric) -> f64 {
        let differences = &self.by_run.scores;
        let wins = differences.iter().filter(|&&difference| metric.loss(difference) < 0.0).count();
        let draws = differences.iter().filter(|&&difference| difference == 0.0).count();
        (wins as f64 + draws as f64 / 2.0) / self.by_run.runs() as f64
    }

    /// None where Student's test does as well: it is blinded only by outliers that are on the side
    /// of the difference.
    fn sign_flips(&self) -> Vec<SignFlip> {
        if self.by_run.noise != Noise::Independent || !self.estimate.tail_points_away_from_zero() {
            return Vec::new();
        }
        self.by_run.parts().map(|part| SignFlip::new(part, self.mean().signum())).collect()
    }
}

/// Over the runs that both have.
fn subtract(ours: &[f64], theirs: &[f64]) -> Vec<f64> {
    let difference = |(&a, &b): (&f64, &f64)| if is_tie(a, b) { 0.0 } else { a - b };
    ours.iter().zip(theirs).map(difference).collect()
}

/// Welch's difference, for runs on different streams. Skewed ones are matched by number instead,
/// which is as valid, and lets their signs be tested.
fn unpaired(ours: &Sample, theirs: &Sample) -> Option<MeanEstimate> {
    if ours.is_fresh == theirs.is_fresh || !ours.by_reference_run.is_empty() {
        return None;
    }
    let ours = ours.estimate();
    let theirs = theirs.estimate();
    if ours.is_skewed() || theirs.is_skewed() {
        return None;
    }
    let mut difference = ours.with_noise_of(theirs);
    difference.mean -= theirs.mean;
    Some(difference)
}

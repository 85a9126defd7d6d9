//! Student's interval and test for a mean, made wider on the side of a long tail.

use itertools::Itertools;
use statrs::distribution::{ContinuousCDF, StudentsT};

use super::roots::narrow;

/// One minus the confidence of every interval.
pub const LEVEL: f64 = 0.05;

/// A sample of less skewness than this is treated as symmetric.
const MARKED_SKEWNESS: f64 = 1.0;

/// Both ends are NaN if there is no measure of chance.
#[derive(Clone, Copy)]
pub struct Interval {
    pub low: f64,
    pub high: f64,
}

impl Interval {
    pub const UNKNOWN: Self = Self { low: f64::NAN, high: f64::NAN };
}

/// A mean, or a difference of means.
#[derive(Clone, Copy)]
pub struct MeanEstimate {
    pub mean: f64,
    /// The standard error. NaN with one run, or a diverged one.
    pub error: f64,
    freedom: f64,
    /// The skewness of the mean itself, or 0 if the sample's is not marked.
    skewness: f64,
}

impl MeanEstimate {
    /// From independent values. NaN marks one that is not there.
    pub fn of(values: &[f64]) -> Self {
        let present = || values.iter().copied().filter(|value| !value.is_nan());
        let count = present().count() as f64;
        // Equal values have no spread, whatever a sum of them would round to.
        let mean = present().all_equal_value().unwrap_or_else(|_| present().sum::<f64>() / count);
        let squares: f64 = present().map(|value| (value - mean).powi(2)).sum();
        let deviation = (squares / count).sqrt();
        let cubes: f64 = present().map(|value| ((value - mean) / deviation).powi(3)).sum();
        let sample_skewness = cubes / count;
        let is_skewed = sample_skewness.abs() > MARKED_SKEWNESS;
        Self {
            mean,
            error: deviation / (count - 1.0).sqrt(),
            freedom: count - 1.0,
            skewness: if is_skewed { sample_skewness / count.sqrt() } else { 0.0 },
        }
    }

    pub fn symmetric(mean: f64, error: f64, freedom: f64) -> Self {
        Self { mean, error, freedom, skewness: 0.0 }
    }

    /// From runs on overlapping stretches of a recording that has room for only so many apart. More
    /// runs cannot average away the recording's own luck (Nadeau and Bengio, 2003).
    pub fn of_overlapping(values: &[f64], disjoint_runs: f64) -> Self {
        let independent = Self::of(values);
        let runs = independent.freedom + 1.0;
        Self {
            error: independent.error * (1.0 + runs / disjoint_runs).sqrt(),
            freedom: runs.min(disjoint_runs) - 1.0,
            ..independent
        }
    }

    /// From bootstrap replicates, whose spread is itself the standard error.
    pub fn of_replicates(replicates: &[f64]) -> Self {
        let independent = Self::of(replicates);
        let deviation = independent.error * (replicates.len() as f64).sqrt();
        // Distances level off, so the replicates may crowd together while a few cross zero.
        let distances = replicates.iter().map(|replicate| (replicate - independent.mean).abs());
        let error = deviation.max(distances.fold(0.0, f64::max) / 2.0);
        Self { error, skewness: 0.0, ..independent }
    }

    /// The same mean with another estimate's noise too, or with that alone if it has no error.
    pub fn with_known_noise_of(self, other: Self) -> Self {
        if self.error.is_nan() {
            Self { mean: self.mean, ..other }
        } else {
            self.with_noise_of(other)
        }
    }

    pub fn without_error(self) -> Self {
        Self { error: f64::NAN, ..self }
    }

    /// The same mean, with the noise of an independent estimate added (Welch and Satterthwaite).
    pub fn with_noise_of(self, other: Self) -> Self {
        let error = self.error.hypot(other.error);
        if error == 0.0 {
            return self;
        }
        let ours = self.error / error;
        let theirs = other.error / error;
        Self {
            mean: self.mean,
            error,
            freedom: 1.0 / (ours.powi(4) / self.freedom + theirs.powi(4) / other.freedom),
            skewness: ours.powi(3) * self.skewness + theirs.powi(3) * other.skewness,
        }
    }

    pub fn is_skewed(self) -> bool {
        self.skewness != 0.0
    }

    /// Whether the outlying values lie on the far side of the mean, as seen from 0.
    pub fn tail_points_away_from_zero(self) -> bool {
        self.is_skewed() && self.skewness.signum() == self.mean.signum()
    }

    /// The interval that misses the truth with probability `level`.
    pub fn interval(self, level: f64) -> Interval {
        let Some(student) = self.student() else { return Interval::UNKNOWN };
        let short_reach = upper_quantile(&student, level / 2.0);
        let long_reach = self.stretched(short_reach).max(short_reach);
        let below = if self.skewness < 0.0 { long_reach } else { short_reach };
        let above = if self.skewness > 0.0 { long_reach } else { short_reach };
        Interval { low: self.mean - below * self.error, high: self.mean + above * self.error }
    }

    /// The two-sided p-value against a mean of 0: the level at which the interval reaches it.
    pub fn p_value(self) -> f64 {
        let Some(student) = self.student() else { return f64::NAN };
        if self.mean == 0.0 {
            return 1.0;
        }
        let mut distance = (self.mean / self.error).abs();
        if !self.tail_points_away_from_zero() {
            distance = self.shrunk(distance).min(distance).max(0.0);
        }
        2.0 * student.sf(distance)
    }

    fn student(self) -> Option<StudentsT> {
        StudentsT::new(0.0, 1.0, self.freedom).ok().filter(|_| self.error.is_finite())
    }

    /// What a distance along the long tail, in standard errors, is worth in a symmetric sample.
    /// This is Hall's transformation ("On the removal of skewness by transformation", 1992).
    fn shrunk(self, distance: f64) -> f64 {
        if !self.is_skewed() {
            return distance;
        }
        let skewness = self.skewness.abs();
        (1.0 - (1.0 - skewness * distance / 3.0).powi(3)) / skewness - skewness / 6.0
    }

    /// The inverse of [`shrunk`](Self::shrunk).
    fn stretched(self, distance: f64) -> f64 {
        if !self.is_skewed() {
            return distance;
        }
        let skewness = self.skewness.abs();
        3.0 * (1.0 - (1.0 - skewness * (distance + skewness / 6.0)).cbrt()) / skewness
    }
}

/// The point with this much above it. By bisection: the library's own inverse loses digits in the
/// far tail, and its time grows with the degrees of freedom.
fn upper_quantile(student: &StudentsT, tail: f64) -> f64 {
    const PLAUSIBLE: std::ops::Range<f64> = 1e-3..1e15;
    const HALVINGS: usize = 56;
    narrow(PLAUSIBLE, HALVINGS, |point| student.sf(point) > tail).end
}

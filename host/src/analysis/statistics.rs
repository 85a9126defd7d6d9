//! Student's intervals and tests, with Holm's correction.

use itertools::Itertools;
use statrs::distribution::{ContinuousCDF, StudentsT};
use statrs::statistics::Statistics;

/// One minus the confidence of every interval.
pub const LEVEL: f64 = 0.05;

/// A mean, or a difference of means. With one run, or a diverged one, its error is NaN.
#[derive(Clone, Copy)]
pub struct Estimate {
    pub mean: f64,
    pub error: f64,
    freedom: f64,
}

impl Estimate {
    /// NaN marks a run that is not there.
    pub fn of(values: impl Iterator<Item = f64> + Clone) -> Self {
        let values = values.filter(|value| !value.is_nan());
        let count = values.clone().count() as f64;
        let mean = values.clone().sum::<f64>() / count;
        Self { mean, error: (values.variance() / count).sqrt(), freedom: count - 1.0 }
    }

    pub fn paired(ours: &[f64], theirs: &[f64]) -> Self {
        Self::of(ours.iter().zip(theirs).map(|(ours, theirs)| ours - theirs))
    }

    /// Welch's difference, for runs on different streams.
    pub fn unpaired(ours: Self, theirs: Self) -> Self {
        let error = ours.error.hypot(theirs.error);
        let share = |it: Self| (it.error / error).powi(4) / it.freedom;
        let freedom = if error > 0.0 { 1.0 / (share(ours) + share(theirs)) } else { ours.freedom };
        Self { mean: ours.mean - theirs.mean, error, freedom }
    }

    fn distribution(self) -> Option<StudentsT> {
        StudentsT::new(0.0, 1.0, self.freedom).ok().filter(|_| self.error.is_finite())
    }

    /// The interval that misses the truth with probability `level`.
    pub fn interval(self, level: f64) -> (f64, f64) {
        let reach =
            self.distribution().map_or(f64::NAN, |it| quantile(&it, level / 2.0) * self.error);
        (self.mean - reach, self.mean + reach)
    }

    /// The two-sided p-value against a mean of 0.
    pub fn p_value(self) -> f64 {
        let size = if self.mean == 0.0 { 0.0 } else { (self.mean / self.error).abs() };
        self.distribution().map_or(f64::NAN, |it| 2.0 * it.sf(size))
    }
}

/// The point with this much above it. By bisection: the library's own inverse loses digits in the
/// far tail, and its time grows with the degrees of freedom.
fn quantile(distribution: &StudentsT, tail: f64) -> f64 {
    let bounds = (0..64).fold((1e-3_f64, 1e15_f64), |(low, high), _| {
        let middle = (low * high).sqrt();
        if distribution.sf(middle) > tail { (middle, high) } else { (low, middle) }
    });
    bounds.1
}

/// Holm's method. For each p-value: its adjusted value, and the level of an interval that spans 0
/// exactly when that is above [`LEVEL`].
pub fn holm(p_values: &[f64]) -> Vec<(f64, f64)> {
    let tested = (0..p_values.len()).filter(|&at| !p_values[at].is_nan());
    let order = tested.sorted_by(|&a, &b| p_values[a].total_cmp(&p_values[b])).collect_vec();
    let mut results = vec![(f64::NAN, LEVEL); p_values.len()];
    let (mut adjusted, mut level) = (0.0_f64, LEVEL);
    for (&at, left) in order.iter().zip((1..=order.len()).rev()) {
        // Testing stops at the first that is not rejected, and the rest keep its level.
        if adjusted <= LEVEL {
            level = LEVEL / left as f64;
        }
        adjusted = adjusted.max(p_values[at] * left as f64).min(1.0);
        results[at] = (adjusted, level);
    }
    results
}

/// Increasing order, with NaN of either sign after all else.
pub fn nan_last(a: f64, b: f64) -> std::cmp::Ordering {
    a.is_nan().cmp(&b.is_nan()).then(a.total_cmp(&b))
}

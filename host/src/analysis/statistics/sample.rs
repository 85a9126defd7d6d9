//! An entry's scores, and how to take a standard error from them.

use super::estimate::{Interval, MeanEstimate};
use crate::metrics::{Better, Metric};

/// What the spread of a sample says about the error of its mean.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Noise {
    /// Each score is from a stream of its own.
    #[default]
    Independent,
    /// The runs are stretches of one log, which has room for so many that do not overlap.
    Overlapping { disjoint_runs: f64 },
    /// Nothing: repeats of one log are no evidence about another.
    Unknown,
}

impl Noise {
    /// Every standard error is taken here, of scores and of paired differences alike.
    pub fn estimate(self, values: &[f64]) -> MeanEstimate {
        match self {
            Self::Independent => MeanEstimate::of(values),
            Self::Overlapping { disjoint_runs } => {
                MeanEstimate::of_overlapping(values, disjoint_runs)
            }
            Self::Unknown => MeanEstimate::of(values).without_error(),
        }
    }
}

#[derive(Clone, Default)]
pub struct Sample {
    /// By run: infinite where it diverged, and NaN where it is not there.
    pub scores: Vec<f64>,
    /// If the scores are themselves means over the reference sweep, what their mean would have been
    /// by each of its runs alone. That is a second source of noise, independent of the first.
    pub by_reference_run: Vec<f64>,
    /// On a log, a score under each of some resamplings of what it was judged by: a third source.
    pub replicates: Vec<f64>,
    pub noise: Noise,
    /// Whether the runs are on fresh streams, and not the study's own.
    pub is_fresh: bool,
}

impl Sample {
    pub fn estimate(&self) -> MeanEstimate {
        let mut estimate = self.noise.estimate(&self.scores);
        if !self.by_reference_run.is_empty() {
            estimate = estimate.with_noise_of(self.noise.estimate(&self.by_reference_run));
        }
        if !self.replicates.is_empty() {
            estimate = estimate.with_known_noise_of(MeanEstimate::of_replicates(&self.replicates));
        }
        estimate
    }

    /// The interval for its mean. That of an error stays at 0 or above.
    pub fn interval(&self, metric: Metric, level: f64) -> Interval {
        let mut interval = self.estimate().interval(level);
        let least = self.parts().flatten().copied().fold(f64::INFINITY, f64::min);
        let is_error = metric.better() == Better::Less && least >= 0.0;
        if is_error && interval.low < 0.0 {
            // By Markov's inequality, a mean below this would hardly let every run be so large.
            let runs = self.parts().map(count_present).min().unwrap_or(1);
            let bound = least * (level / 2.0).powf(1.0 / runs as f64);
            interval.low = if self.noise == Noise::Independent { bound } else { 0.0 };
        }
        interval
    }

    /// The runs that are there.
    pub fn runs(&self) -> usize {
        count_present(&self.scores)
    }

    /// A diverged run counts as the worst.
    pub fn median(&self, metric: Metric) -> f64 {
        let losses = self.scores.iter().map(|&score| metric.loss(score));
        // Taking a loss twice gives the score back.
        metric.loss(median(losses))
    }

    /// Adds a multiple of another sample, run by run.
    pub fn add_weighted(&mut self, other: &Self, weight: f64) {
        add_weighted(&mut self.scores, &other.scores, weight);
        add_weighted(&mut self.by_reference_run, &other.by_reference_run, weight);
        add_weighted(&mut self.replicates, &other.replicates, weight);
        self.is_fresh |= other.is_fresh;
        if other.noise != Noise::Independent {
            self.noise = other.noise;
        }
    }

    /// The values behind each source of noise.
    pub(super) fn parts(&self) -> impl Iterator<Item = &[f64]> {
        [&self.scores[..], &self.by_reference_run[..]].into_iter().filter(|part| !part.is_empty())
    }
}

fn count_present(values: &[f64]) -> usize {
    values.iter().filter(|value| !value.is_nan()).count()
}

fn add_weighted(sums: &mut Vec<f64>, values: &[f64], weight: f64) {
    if sums.is_empty() {
        sums.resize(values.len(), 0.0);
    }
    for (sum, value) in sums.iter_mut().zip(values) {
        *sum += weight * value;
    }
}

/// Of the values that are not NaN.
pub fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.filter(|value| !value.is_nan()).collect();
    if values.is_empty() {
        return f64::NAN;
    }
    values.sort_unstable_by(f64::total_cmp);
    values[(values.len() - 1) / 2].midpoint(values[values.len() / 2])
}

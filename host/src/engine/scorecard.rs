//! The measurements of one bank's lanes over one run.

use anyhow::{Result, ensure};
use itertools::Itertools;

use crate::metrics::{Metric, Reading, is_sound};
use crate::record::Scores;

/// The measurement that first found a lane diverged.
#[derive(Clone, Copy)]
struct Divergence {
    time: u64,
    point: usize,
}

/// A metric's mean over a run, and the number of measurements or steps behind it.
#[derive(Clone, Copy)]
pub(super) struct Mean {
    pub value: f64,
    pub count: f64,
}

pub(super) struct Scorecard<'a> {
    metrics: &'a [Metric],
    lanes: usize,
    /// The measurements that the run will have, and those that it has had.
    points: usize,
    points_done: usize,
    /// By metric, over the run so far.
    totals: Vec<Reading>,
    /// By measurement, then metric, then lane. NaN where a metric had nothing to count.
    values: Vec<f64>,
    /// The lanes found to have diverged, by now.
    diverged: Vec<bool>,
    divergences: Vec<Option<Divergence>>,
}

impl<'a> Scorecard<'a> {
    pub fn new(metrics: &'a [Metric], lanes: usize, points: usize) -> Self {
        Self {
            metrics,
            lanes,
            points,
            points_done: 0,
            totals: vec![Reading::zeros(lanes); metrics.len()],
            values: Vec::with_capacity(points * metrics.len() * lanes),
            diverged: vec![false; lanes],
            divergences: vec![None; lanes],
        }
    }

    /// Takes each metric's reading in turn, before [`close_measurement`](Self::close_measurement).
    pub fn add(&mut self, metric: usize, reading: &Reading) {
        let Reading { sums, counts, .. } = reading;
        self.totals[metric].add(reading);
        let first = self.values.len();
        self.values.extend(sums.iter().zip(counts).map(|(sum, count)| sum / count));
        let lanes = self.diverged.iter_mut().zip(&self.values[first..]).zip(counts);
        for ((diverged, &value), &count) in lanes {
            *diverged |= (count > 0.0) & !is_sound(value);
        }
    }

    pub fn mark_diverged(&mut self, lanes: &[bool]) {
        for (diverged, &has_now) in self.diverged.iter_mut().zip(lanes) {
            *diverged |= has_now;
        }
    }

    pub fn close_measurement(&mut self, time: u64) {
        let point = self.points_done;
        self.points_done += 1;
        // No early exit, so that the usual case is one pass over whole vectors.
        let any_diverged = self.diverged.iter().fold(false, |any, diverged| any | diverged);
        if any_diverged {
            for (divergence, &diverged) in self.divergences.iter_mut().zip(&self.diverged) {
                if diverged {
                    divergence.get_or_insert(Divergence { time, point });
                }
            }
        }
    }

    pub fn all_diverged(&self) -> bool {
        !self.diverged.contains(&false)
    }

    /// Each metric's latest value.
    pub fn latest(&self, lane: usize) -> Vec<f64> {
        let point = self.points_done - 1;
        (0..self.metrics.len()).map(|metric| self.value(point, metric, lane)).collect()
    }

    pub fn diverged_at(&self, lane: usize) -> Option<u64> {
        self.divergences[lane].map(|divergence| divergence.time)
    }

    /// The names of the metrics that were too large when the lane diverged, if any was.
    pub fn diverged_by(&self, lane: usize) -> Option<Box<str>> {
        let point = self.divergences[lane]?.point;
        let is_cause = |&metric: &usize| {
            let value = self.values[self.index(point, metric, lane)];
            !value.is_nan() && !is_sound(value)
        };
        let causes = (0..self.metrics.len()).filter(is_cause);
        let names = causes.map(|metric| self.metrics[metric].name()).join(" ");
        (!names.is_empty()).then(|| names.into())
    }

    pub fn mean(&self, metric: usize, lane: usize) -> Result<Mean> {
        let sum = self.totals[metric].sums[lane];
        let count = self.totals[metric].counts[lane];
        if self.diverged[lane] {
            return Ok(Mean { value: f64::INFINITY, count: count.max(1.0) });
        }
        let metric = self.metrics[metric];
        ensure!(
            count > 0.0 || metric.is_own_curve(),
            "{metric} had nothing to measure: {}",
            metric.why_empty()
        );
        Ok(Mean { value: sum / count, count })
    }

    pub fn scores(&self, lane: usize) -> Result<Scores> {
        let mut scores = Scores::with_capacity(self.metrics.len(), self.points);
        let sound_points = self.sound_points(lane);
        for metric in 0..self.metrics.len() {
            let sound = (0..sound_points).map(|point| self.values[self.index(point, metric, lane)]);
            let curve = sound.chain(std::iter::repeat_n(f64::INFINITY, self.points - sound_points));
            let last = curve.clone().rfind(|value| !value.is_nan()).unwrap_or(f64::NAN);
            let mean = self.mean(metric, lane)?;
            scores.push(mean.value, last, curve);
            let sums = self.totals[metric].replicates.iter().skip(lane).step_by(self.lanes);
            scores.set_replicates(metric, sums.map(|sum| sum / mean.count).collect());
        }
        Ok(scores)
    }

    /// The number of measurements before the lane diverged.
    fn sound_points(&self, lane: usize) -> usize {
        self.divergences[lane].map_or(self.points, |divergence| divergence.point)
    }

    fn value(&self, point: usize, metric: usize, lane: usize) -> f64 {
        if point < self.sound_points(lane) {
            self.values[self.index(point, metric, lane)]
        } else {
            f64::INFINITY
        }
    }

    fn index(&self, point: usize, metric: usize, lane: usize) -> usize {
        (point * self.metrics.len() + metric) * self.lanes + lane
    }
}

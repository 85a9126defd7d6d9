//! The measurements of one bank over one run.

use anyhow::{Result, ensure};

use super::meter::{Reading, is_sound};
use crate::metric::Metric;

pub(super) struct Scorecard<'a> {
    metrics: &'a [Metric],
    lanes: usize,
    /// By metric, over the run so far.
    totals: Vec<Reading>,
    /// By measurement, then metric, then lane. NaN where a pooled metric had nothing to count.
    values: Vec<f64>,
    /// The lanes found to have diverged, by now.
    pub diverged: Vec<bool>,
    /// The time and the number of the first measurement that found it.
    diverged_at: Vec<Option<(u64, usize)>>,
    measurements: usize,
}

impl<'a> Scorecard<'a> {
    pub fn new(metrics: &'a [Metric], lanes: usize, points: usize) -> Self {
        Self {
            metrics,
            lanes,
            totals: vec![
                Reading { sums: vec![0.0; lanes], counts: vec![0.0; lanes] };
                metrics.len()
            ],
            values: Vec::with_capacity(points * metrics.len() * lanes),
            diverged: vec![false; lanes],
            diverged_at: vec![None; lanes],
            measurements: 0,
        }
    }

    /// Takes each metric's reading in turn, and then [`close_measurement`](Self::close_measurement).
    pub fn add(&mut self, metric: usize, Reading { sums, counts }: &Reading) {
        let (total, first) = (&mut self.totals[metric], self.values.len());
        total.sums.iter_mut().zip(sums).for_each(|(total, sum)| *total += sum);
        total.counts.iter_mut().zip(counts).for_each(|(total, count)| *total += count);
        self.values.extend(sums.iter().zip(counts).map(|(sum, count)| sum / count));
        for ((diverged, &value), &count) in
            self.diverged.iter_mut().zip(&self.values[first..]).zip(counts)
        {
            *diverged |= (count > 0.0) & !is_sound(value);
        }
    }

    /// Returns whether every lane has now diverged.
    pub fn close_measurement(&mut self, time: u64) -> bool {
        self.measurements += 1;
        if !self.diverged.iter().fold(false, |any, diverged| any | diverged) {
            return false;
        }
        for (at, _) in
            self.diverged_at.iter_mut().zip(&self.diverged).filter(|(_, diverged)| **diverged)
        {
            at.get_or_insert((time, self.measurements - 1));
        }
        !self.diverged.contains(&false)
    }

    /// Each metric's latest value.
    pub fn latest(&self, lane: usize) -> Vec<f64> {
        let last = &self.values[self.values.len() - self.metrics.len() * self.lanes..];
        last[lane..]
            .iter()
            .step_by(self.lanes)
            .map(|&it| if self.diverged[lane] { f64::INFINITY } else { it })
            .collect()
    }

    pub fn diverged_at(&self, lane: usize) -> Option<u64> {
        self.diverged_at[lane].map(|(time, _)| time)
    }

    /// A metric's mean over the run, and the count behind it.
    pub fn mean(&self, metric: usize, lane: usize) -> Result<(f64, f64)> {
        let (sum, count) = (self.totals[metric].sums[lane], self.totals[metric].counts[lane]);
        if self.diverged[lane] {
            return Ok((f64::INFINITY, count.max(1.0)));
        }
        let cause = match self.metrics[metric] {
            Metric::ReturnError => {
                "no episode terminated, and none ran for `measure.horizon` steps"
            }
            _ => "the learner recorded no error",
        };
        ensure!(count > 0.0, "{} had nothing to measure: {cause}", self.metrics[metric]);
        Ok((sum / count, count))
    }

    /// One lane's scores, laid out as in a [`Record`](super::Record).
    pub fn scores(&self, lane: usize, points: usize) -> Result<Vec<f64>> {
        let (metrics, sound) =
            (self.metrics.len(), self.diverged_at[lane].map_or(points, |(_, point)| point));
        let mut scores = Vec::with_capacity(metrics * (points + 2));
        for metric in 0..metrics {
            scores.extend([self.mean(metric, lane)?.0, f64::NAN]);
            let first = scores.len();
            scores.extend(
                (0..sound).map(|point| self.values[(point * metrics + metric) * self.lanes + lane]),
            );
            scores.resize(first + points, f64::INFINITY);
            scores[first - 1] =
                scores[first..].iter().copied().rfind(|value| !value.is_nan()).unwrap_or(f64::NAN);
        }
        Ok(scores)
    }
}

//! Reading metrics off a bank, for all its lanes at once.

use anyhow::{Result, ensure};
use fearless_simd::{Level, dispatch};
use tdlab_plugin_api::abi;

use super::distances::Distances;
use super::lesson::Pupil;
use crate::metric::Metric;
use crate::plugins::loader::Bank;
use crate::problem::{FeatureSet, Task};
use crate::truth::Truth;

/// A weight or a metric larger than this has diverged.
pub(super) const DIVERGED: f64 = 1e100;
/// The numbers fetched from a bank at once, which should stay in the cache.
const FETCH: usize = 1 << 12;
/// The most states whose learned values are kept for the report.
const SAMPLED_STATES: usize = 200;

/// Evenly spread positions in [`Truth::states`], for plotting values.
pub fn sampled_positions(truth: &Truth) -> impl Iterator<Item = usize> {
    (0..truth.states.len()).step_by(truth.states.len().div_ceil(SAMPLED_STATES))
}

/// A metric's value in each lane is its sum over its count. Only pooled metrics have counts but 1.
#[derive(Clone, Default)]
pub(super) struct Reading {
    pub sums: Vec<f64>,
    pub counts: Vec<f64>,
}

/// Scratch space for measuring.
#[derive(Default)]
pub(super) struct Meter {
    rows: Vec<f64>,
    column: Vec<f64>,
    diverged: Vec<bool>,
    distances: Distances,
}

impl Meter {
    /// Reading a pooled metric starts its sums afresh.
    pub fn read(
        &mut self,
        metric: Metric,
        task: &Task,
        space: &FeatureSet,
        pupil: &mut Pupil,
        out: &mut Reading,
    ) -> Result<()> {
        let (bank, Reading { sums, counts }) = (&mut pupil.bank, out);
        let lanes = bank.lanes();
        counts.clear();
        counts.resize(lanes, 1.0);
        let truth = || task.problem.truth();
        match metric {
            Metric::TdError => {
                bank.statistic(abi::SQUARED_ERRORS, sums)?;
                bank.statistic(abi::ERROR_COUNT, counts)?;
                let valid = counts.iter().all(|count| (0.0..f64::INFINITY).contains(count));
                ensure!(valid, "the learner's count of its errors is not a number from 0");
            }
            Metric::ReturnError => {
                sums.clone_from(&pupil.return_squares);
                counts.fill(std::mem::take(&mut pupil.return_count));
                pupil.return_squares.fill(0.0);
            }
            Metric::RewardRateError => {
                let rate = truth()?.reward_rate()?;
                bank.statistic(abi::REWARD_RATE, sums)?;
                sums.iter_mut().for_each(|estimate| *estimate = (*estimate - rate).powi(2));
            }
            Metric::Rmse => self.value_errors(bank, truth()?, &truth()?.uniform, false, sums)?,
            Metric::Rmsve => self.value_errors(bank, truth()?, truth()?.visits()?, false, sums)?,
            Metric::RmsveTvr => {
                self.value_errors(bank, truth()?, truth()?.stationary()?, true, sums)?
            }
            Metric::Rmspbe => self.bellman_errors(bank, truth()?, space, sums)?,
            Metric::FixedPointError => self.fixed_point_errors(bank, task, space, sums)?,
        }
        Ok(())
    }

    /// Infinite in a lane that has a prediction that is too large or not finite.
    fn value_errors(
        &mut self,
        bank: &mut Bank,
        truth: &Truth,
        weights: &[f64],
        centred: bool,
        out: &mut Vec<f64>,
    ) -> Result<()> {
        let (values, tile) = (truth.values()?, FETCH / bank.lanes());
        out.resize(bank.lanes(), 0.0);
        self.diverged.clear();
        self.diverged.resize(bank.lanes(), false);
        self.distances.measure(centred, out, |add| {
            for first in (0..values.len()).step_by(tile) {
                let states = first..values.len().min(first + tile);
                // A second pass over a single tile finds it there still.
                if values.len() > tile || add.is_first() {
                    bank.predict(&truth.states[states.clone()], &mut self.rows)?;
                }
                if add.is_first() {
                    dispatch!(Level::new(), _ => mark_diverged(&self.rows, &mut self.diverged));
                }
                add.rows(&self.rows, &values[states.clone()], &weights[states]);
            }
            Ok(())
        })?;
        out.iter_mut().zip(&self.diverged).filter(|it| *it.1).for_each(|it| *it.0 = f64::INFINITY);
        Ok(())
    }

    fn bellman_errors(
        &mut self,
        bank: &mut Bank,
        truth: &Truth,
        space: &FeatureSet,
        out: &mut Vec<f64>,
    ) -> Result<()> {
        let (projection, lanes) = (space.projection(truth)?, bank.lanes());
        bank.predict(&truth.states, &mut self.rows)?;
        out.clear();
        for lane in 0..lanes {
            self.take_column(lane, lanes);
            out.push(projection.bellman_error(truth, &self.column)?);
        }
        Ok(())
    }

    fn fixed_point_errors(
        &mut self,
        bank: &mut Bank,
        task: &Task,
        space: &FeatureSet,
        out: &mut Vec<f64>,
    ) -> Result<()> {
        let (truth, centred) = (task.problem.truth()?, task.problem.gamma.is_none());
        let projection = space.projection(truth)?;
        bank.predict(&truth.states, &mut self.rows)?;
        bank.statistic(abi::FIXED_POINT_LAMBDA, out)?;
        for (lane, out) in out.chunks_mut(1).enumerate() {
            let lambda = out[0];
            ensure!((0.0..=1.0).contains(&lambda), "the learner's fixed point has λ = {lambda}");
            self.take_column(lane, bank.lanes());
            let aim = projection.fixed_point(truth, lambda)?;
            let visits = truth.visits()?;
            self.distances.measure(centred, out, |add| {
                add.rows(&self.column, &aim, visits);
                Ok(())
            })?;
        }
        Ok(())
    }

    fn take_column(&mut self, lane: usize, lanes: usize) {
        self.column.clear();
        self.column.extend(self.rows[lane..].iter().step_by(lanes));
    }

    /// Marks the lanes that have a weight that is too large or not finite, once `metrics` are read.
    pub fn check_weights(
        &mut self,
        task: &Task,
        metrics: &[Metric],
        pupil: &mut Pupil,
        diverged: &mut [bool],
    ) -> Result<()> {
        // A table's weights are its predictions, and a value error has just looked at those.
        let is_value_error =
            |it: &Metric| matches!(it, Metric::Rmse | Metric::Rmsve | Metric::RmsveTvr);
        if task.shape.layout == abi::ONE_HOT && metrics.iter().any(is_value_error) {
            return Ok(());
        }
        let (features, lanes) = (task.shape.features, diverged.len());
        for first in (0..features).step_by(FETCH / lanes) {
            pupil
                .bank
                .weights(first..features.min(first + (FETCH / lanes) as u32), &mut self.rows)?;
            dispatch!(Level::new(), _ => mark_diverged(&self.rows, diverged));
        }
        Ok(())
    }
}

pub(super) fn is_sound(number: f64) -> bool {
    number.abs() <= DIVERGED
}

#[inline(always)]
fn mark_diverged(rows: &[f64], diverged: &mut [bool]) {
    if rows.iter().fold(true, |sound, &weight| sound & is_sound(weight)) {
        return;
    }
    for row in rows.chunks_exact(diverged.len()) {
        diverged.iter_mut().zip(row).for_each(|(diverged, &weight)| *diverged |= !is_sound(weight));
    }
}

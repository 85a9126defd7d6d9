//! What linear features make of the truth: the projected Bellman error, and TD's fixed points.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Result, anyhow};
use faer::linalg::solvers::Svd;
use faer::prelude::*;
use tdlab_plugin_api::abi::FeatureTable;

use super::solver::System;
use super::{Truth, solver};
use crate::limits::{PROJECTION_ENTRIES, PROJECTION_FEATURES};

/// A singular value under this share of the largest marks features that depend on one another.
const RANK_TOLERANCE: f64 = 1e-11;

/// Π, the projection onto the features' span in the norm of the behaviour policy's visits, D.
pub struct Projection {
    /// U, whose columns span the features, with UᵀDU = I. `None` for a table, where Π = I.
    basis: Option<Mat<f64>>,
    fixed_points: Mutex<HashMap<u64, Arc<[f64]>>>,
}

impl Projection {
    pub fn new(truth: &Truth, table: &FeatureTable<'_>) -> Result<Self> {
        let (states, count) = (truth.states.len(), table.count());
        if is_tabular(truth, table) {
            return Ok(Self { basis: None, fixed_points: Mutex::default() });
        }
        PROJECTION_FEATURES.check(count as f64)?;
        PROJECTION_ENTRIES.check(states as f64 * count as f64)?;
        let mut features = Mat::<f64>::zeros(states, count);
        for (row, &state) in truth.states.iter().enumerate() {
            table
                .row(state as usize)
                .for_each(|(index, value)| features[(row, index as usize)] = value);
        }
        let visits = truth.visits()?;
        let mut weighted =
            Mat::from_fn(states, count, |row, at| visits[row].sqrt() * features[(row, at)]);
        // The span does not depend on a feature's units, so the rank must not either.
        for at in 0..count {
            let norm = weighted.col(at).norm_l2();
            if norm > 0.0 {
                let columns = [weighted.col_as_slice_mut(at), features.col_as_slice_mut(at)];
                columns.into_iter().flatten().for_each(|entry| *entry /= norm);
            }
        }
        let (_, scaled) = decompose(&weighted)?;
        Ok(Self { basis: Some(features * scaled), fixed_points: Mutex::default() })
    }

    /// ‖Π(Tv − v)‖
    pub fn bellman_error(&self, truth: &Truth, values: &[f64]) -> Result<f64> {
        let (visits, rate, chain) = (truth.visits()?, truth.reward_rate()?, &truth.target);
        let gamma = truth.gamma.unwrap_or(1.0);
        let error = |state: usize| {
            chain.rewards[state] - rate + gamma * chain.forward.times(state, values) - values[state]
        };
        Ok(match &self.basis {
            None => (0..values.len())
                .map(|state| visits[state] * error(state).powi(2))
                .sum::<f64>()
                .sqrt(),
            Some(basis) => (basis.transpose()
                * Col::from_fn(values.len(), |state| visits[state] * error(state)))
            .norm_l2(),
        })
    }

    /// The values Xw that solve ΠT^λ(Xw) = Xw.
    pub fn fixed_point(&self, truth: &Truth, lambda: f64) -> Result<Arc<[f64]>> {
        let mut known = self.fixed_points.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(values) = known.get(&lambda.to_bits()) {
            return Ok(values.clone());
        }
        let values: Arc<[f64]> = match &self.basis {
            None => truth.values()?.into(),
            Some(basis) => solve_fixed_point(truth, basis, lambda)?.iter().copied().collect(),
        };
        Ok(known.entry(lambda.to_bits()).or_insert(values).clone())
    }
}

fn is_tabular(truth: &Truth, table: &FeatureTable<'_>) -> bool {
    let mut taken = vec![false; table.count()];
    truth.states.iter().all(|&state| {
        let mut entries = table.row(state as usize).filter(|&(_, value)| value != 0.0);
        let first = entries
            .next()
            .is_some_and(|(index, _)| !std::mem::replace(&mut taken[index as usize], true));
        first && entries.next().is_none()
    })
}

/// T^λy − y = M(v − y) with M = (I − γλP)⁻¹(I − γP), so the fixed point Uθ has UᵀDM(Uθ − v) = 0.
fn solve_fixed_point(truth: &Truth, basis: &Mat<f64>, lambda: f64) -> Result<Col<f64>> {
    let (chain, visits, gamma) = (&truth.target, truth.visits()?, truth.gamma.unwrap_or(1.0));
    let system = System::discounted(chain, gamma * lambda);
    let apply = |vector: &[f64]| -> Result<Col<f64>> {
        let image = if truth.gamma.is_none() && lambda == 1.0 {
            // The limit of M as λ approaches 1.
            let mean = solver::dot(truth.stationary()?, vector);
            vector.iter().map(|entry| entry - mean).collect()
        } else {
            let change = |state: usize| vector[state] - gamma * chain.forward.times(state, vector);
            system.solve(&(0..vector.len()).map(change).collect::<Vec<_>>())?
        };
        Ok(basis.transpose() * Col::from_fn(image.len(), |state| visits[state] * image[state]))
    };
    let mut matrix = Mat::zeros(basis.ncols(), basis.ncols());
    for column in 0..basis.ncols() {
        matrix.col_mut(column).copy_from(apply(basis.col_as_slice(column))?);
    }
    // Under average reward the matrix is singular if the features can make a constant.
    let (left, scaled) = decompose(&matrix)?;
    Ok(basis * (scaled * (left.transpose() * apply(truth.values()?)?)))
}

/// U and VΣ⁻¹ of the singular value decomposition, cut to the matrix's rank.
fn decompose(matrix: &Mat<f64>) -> Result<(Mat<f64>, Mat<f64>)> {
    let svd: Svd<f64> = matrix
        .thin_svd()
        .map_err(|error| anyhow!("the features cannot be decomposed: {error:?}"))?;
    let sizes = svd.S().column_vector();
    let rank = sizes.iter().take_while(|&&size| size > RANK_TOLERANCE * sizes[0]).count();
    let scaled =
        Mat::from_fn(matrix.ncols(), rank, |row, column| svd.V()[(row, column)] / sizes[column]);
    Ok((svd.U().subcols(0, rank).to_owned(), scaled))
}

//! What linear features make of the truth: the projected Bellman error, and TD's fixed points.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Result, anyhow};
use faer::linalg::solvers::Svd;
use faer::prelude::*;
use itertools::Itertools;
use tdlab_plugin_api::abi::FeatureTable;

use super::solver::LinearSystem;
use super::{Truth, solver};
use crate::limits::{PROJECTION_ENTRIES, PROJECTION_FEATURES};

/// A singular value under this share of the largest marks features that depend on one another.
const RANK_TOLERANCE: f64 = 1e-11;

/// Π, the projection onto the features' span in the norm of the behaviour policy's visits, D.
pub struct Projection {
    /// U, whose columns span the features, with UᵀDU = I. `None` for a table, where Π = I.
    basis: Option<Mat<f64>>,
    /// By the bits of λ.
    fixed_points: Mutex<HashMap<u64, Arc<[f64]>>>,
}

impl Projection {
    pub fn new(truth: &Truth, table: &FeatureTable<'_>) -> Result<Self> {
        let basis =
            if is_tabular(truth, table) { None } else { Some(orthonormal_basis(truth, table)?) };
        Ok(Self { basis, fixed_points: Mutex::default() })
    }

    /// ‖Π(Tv − v)‖
    pub fn bellman_error(&self, truth: &Truth, values: &[f64]) -> Result<f64> {
        let visits = truth.visits()?;
        let rate = truth.reward_rate()?;
        let chain = &truth.target;
        let gamma = truth.gamma.unwrap_or(1.0);
        let error = |state: usize| {
            chain.rewards[state] - rate + gamma * chain.forward.row_times(state, values)
                - values[state]
        };
        let Some(basis) = &self.basis else {
            let squares = (0..values.len()).map(|state| visits[state] * error(state).powi(2));
            return Ok(squares.sum::<f64>().sqrt());
        };
        let weighted_errors = Col::from_fn(values.len(), |state| visits[state] * error(state));
        Ok((basis.transpose() * weighted_errors).norm_l2())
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

/// Whether each state has one feature, which no other state has.
fn is_tabular(truth: &Truth, table: &FeatureTable<'_>) -> bool {
    let mut taken = vec![false; table.count()];
    for &state in &truth.states {
        let entries = table.row(state as usize).filter(|&(_, value)| value != 0.0);
        let Ok((feature, _)) = entries.exactly_one() else { return false };
        if taken[feature as usize] {
            return false;
        }
        taken[feature as usize] = true;
    }
    true
}

fn orthonormal_basis(truth: &Truth, table: &FeatureTable<'_>) -> Result<Mat<f64>> {
    let states = truth.states.len();
    let count = table.count();
    PROJECTION_FEATURES.check(count as f64)?;
    PROJECTION_ENTRIES.check(states as f64 * count as f64)?;
    let mut features = Mat::<f64>::zeros(states, count);
    for (row, &state) in truth.states.iter().enumerate() {
        for (column, value) in table.row(state as usize) {
            features[(row, column as usize)] = value;
        }
    }
    let visits = truth.visits()?;
    let mut weighted =
        Mat::from_fn(states, count, |row, column| visits[row].sqrt() * features[(row, column)]);
    // The span does not depend on a feature's units, so the rank must not either.
    for column in 0..count {
        let norm = weighted.col(column).norm_l2();
        if norm > 0.0 {
            for matrix in [&mut weighted, &mut features] {
                for entry in matrix.col_as_slice_mut(column) {
                    *entry /= norm;
                }
            }
        }
    }
    Ok(features * PseudoInverse::new(&weighted)?.scaled_right)
}

/// T^λy − y = M(v − y) with M = (I − γλP)⁻¹(I − γP), so the fixed point Uθ has UᵀDM(Uθ − v) = 0.
fn solve_fixed_point(truth: &Truth, basis: &Mat<f64>, lambda: f64) -> Result<Col<f64>> {
    let chain = &truth.target;
    let visits = truth.visits()?;
    let gamma = truth.gamma.unwrap_or(1.0);
    let system = LinearSystem::discounted(chain, gamma * lambda);
    // UᵀDM times a vector.
    let apply = |vector: &[f64]| -> Result<Col<f64>> {
        let image = if truth.gamma.is_none() && lambda == 1.0 {
            // The limit of M as λ approaches 1.
            let mean = solver::dot(truth.stationary()?, vector);
            vector.iter().map(|entry| entry - mean).collect()
        } else {
            let change =
                |state: usize| vector[state] - gamma * chain.forward.row_times(state, vector);
            system.solve(&(0..vector.len()).map(change).collect::<Vec<_>>())?
        };
        Ok(basis.transpose() * Col::from_fn(image.len(), |state| visits[state] * image[state]))
    };
    let mut matrix = Mat::zeros(basis.ncols(), basis.ncols());
    for column in 0..basis.ncols() {
        matrix.col_mut(column).copy_from(apply(basis.col_as_slice(column))?);
    }
    // Under average reward the matrix is singular if the features can make a constant.
    let PseudoInverse { left, scaled_right } = PseudoInverse::new(&matrix)?;
    let theta = scaled_right * (left.transpose() * apply(truth.values()?)?);
    Ok(basis * theta)
}

/// The factors of VΣ⁻¹Uᵀ, from a singular value decomposition cut to the matrix's rank.
struct PseudoInverse {
    /// U
    left: Mat<f64>,
    /// VΣ⁻¹
    scaled_right: Mat<f64>,
}

impl PseudoInverse {
    fn new(matrix: &Mat<f64>) -> Result<Self> {
        let svd: Svd<f64> = matrix
            .thin_svd()
            .map_err(|error| anyhow!("the features cannot be decomposed: {error:?}"))?;
        let singular = svd.S().column_vector();
        let rank =
            singular.iter().take_while(|&&value| value > RANK_TOLERANCE * singular[0]).count();
        let scaled = |row: usize, column: usize| svd.V()[(row, column)] / singular[column];
        Ok(Self {
            left: svd.U().subcols(0, rank).to_owned(),
            scaled_right: Mat::from_fn(matrix.ncols(), rank, scaled),
        })
    }
}

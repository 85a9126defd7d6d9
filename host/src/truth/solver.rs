//! A chain's linear equations, solved to the last digit.

use std::cell::OnceCell;

use anyhow::{Result, anyhow};
use faer::prelude::*;
use faer::sparse::linalg::solvers::Lu;
use faer::sparse::{SparseColMat, Triplet};
use rand::{RngExt, SeedableRng};
use tdlab_plugin_api::Generator;

use super::chain::{Chain, Rows};
use crate::error::refuse;

const REFINEMENTS: usize = 8;
const ITERATIONS: usize = 1000;

/// The matrix I − cP, with 1 added to all of the column `border` if there is one.
pub(super) struct System<'a> {
    chain: &'a Chain,
    discount: f64,
    border: Option<usize>,
    factors: OnceCell<Option<Lu<usize, f64>>>,
}

impl<'a> System<'a> {
    pub fn discounted(chain: &'a Chain, discount: f64) -> Self {
        Self { chain, discount, border: None, factors: OnceCell::new() }
    }

    /// I − P is singular in a continuing chain. With the border, the solution for the rewards is
    /// values that have the reward rate at `pivot`, and the transposed one for that unit vector is
    /// the stationary distribution.
    pub fn bordered(chain: &'a Chain, pivot: usize) -> Self {
        Self { border: Some(pivot), ..Self::discounted(chain, 1.0) }
    }

    pub fn solve(&self, right: &[f64]) -> Result<Vec<f64>> {
        self.refine(right, false)
    }

    pub fn solve_transposed(&self, right: &[f64]) -> Result<Vec<f64>> {
        self.refine(right, true)
    }

    /// Residuals in twice the precision make up for a solver that is only roughly right.
    fn refine(&self, right: &[f64], transposed: bool) -> Result<Vec<f64>> {
        let (mut solution, mut residual) = (vec![0.0; right.len()], right.to_vec());
        for _ in 0..REFINEMENTS {
            let correction = self.solve_roughly(&residual, transposed)?;
            solution.iter_mut().zip(&correction).for_each(|(entry, change)| *entry += change);
            if !solution.iter().all(|entry| entry.is_finite()) {
                break;
            }
            if largest(&correction) <= f64::EPSILON * largest(&solution) {
                return Ok(self.without_noise(solution, transposed));
            }
            residual = self.residual(right, &solution, transposed);
        }
        refuse!(
            "the exact values are beyond double precision: episodes are astronomically long, or rewards too large"
        )
    }

    fn rows(&self, transposed: bool) -> &Rows {
        if transposed { &self.chain.backward } else { &self.chain.forward }
    }

    fn residual(&self, right: &[f64], solution: &[f64], transposed: bool) -> Vec<f64> {
        let entry = |row: usize| {
            let (mut expected, mut sum) = (Precise::default(), Precise::default());
            for &(column, probability) in self.rows(transposed).row(row) {
                expected.add(probability, solution[column as usize]);
            }
            sum.add(1.0, right[row]);
            sum.add(-1.0, solution[row]);
            sum.add(self.discount, expected.high);
            sum.add(self.discount, expected.low);
            self.bordering(row, solution, transposed).iter().for_each(|&it| sum.add(-1.0, it));
            sum.high + sum.low
        };
        (0..right.len()).map(entry).collect()
    }

    /// The entries of `vector` that the border adds to one row of a product.
    fn bordering<'v>(&self, row: usize, vector: &'v [f64], transposed: bool) -> &'v [f64] {
        match self.border {
            Some(pivot) if !transposed => &vector[pivot..=pivot],
            Some(pivot) if pivot == row => vector,
            _ => &[],
        }
    }

    /// An entry far below the rounding of the neighbours that it is a mean of is really 0.
    fn without_noise(&self, solution: Vec<f64>, transposed: bool) -> Vec<f64> {
        let sizes: Vec<f64> = solution.iter().map(|entry| entry.abs()).collect();
        let is_noise = |row: usize| {
            sizes[row] <= 1e-20 * self.discount * self.rows(transposed).times(row, &sizes)
        };
        (0..sizes.len()).map(|row| if is_noise(row) { 0.0 } else { solution[row] }).collect()
    }

    /// A chain that mixes fast fills its factors in, but yields to a few iterations. A narrow one
    /// is the other way round.
    fn solve_roughly(&self, right: &[f64], transposed: bool) -> Result<Vec<f64>> {
        if !self.chain.is_narrow
            && self.factors.get().is_none()
            && let Some(solution) = self.iterate(right, transposed)
        {
            return Ok(solution);
        }
        let factors = self.factors.get_or_init(|| self.factorise());
        let factors = factors
            .as_ref()
            .ok_or_else(|| anyhow!("the model's equations cannot be factorised"))?;
        let mut solution = right.to_vec();
        let column = MatMut::from_column_major_slice_mut(&mut solution, right.len(), 1);
        if transposed {
            factors.solve_transpose_in_place(column)
        } else {
            factors.solve_in_place(column)
        }
        Ok(solution)
    }

    fn factorise(&self) -> Option<Lu<usize, f64>> {
        let (size, mut entries) = (self.chain.len(), Vec::new());
        for row in 0..size {
            entries.push(Triplet::new(row, row, 1.0));
            entries.extend(self.border.map(|pivot| Triplet::new(row, pivot, 1.0)));
            let scaled = |&(column, value): &(u32, f64)| {
                Triplet::new(row, column as usize, -self.discount * value)
            };
            entries.extend(self.chain.forward.row(row).iter().map(scaled));
        }
        SparseColMat::try_new_from_triplets(size, size, &entries).ok()?.sp_lu().ok()
    }

    /// BiCGSTAB (van der Vorst, 1992). `None` if it does not converge.
    fn iterate(&self, right: &[f64], transposed: bool) -> Option<Vec<f64>> {
        let apply = |vector: &Col<f64>| {
            let vector = vector.try_as_col_major().expect("a column is contiguous").as_slice();
            Col::from_fn(vector.len(), |row| {
                let border: f64 = self.bordering(row, vector, transposed).iter().sum();
                vector[row] - self.discount * self.rows(transposed).times(row, vector) + border
            })
        };
        let inner =
            |a: &Col<f64>, b: &Col<f64>| a.iter().zip(b.iter()).map(|(a, b)| a * b).sum::<f64>();
        // The usual shadow, the first residual, breaks down when that is a unit vector.
        let mut generator = Generator::seed_from_u64(0);
        let shadow = Col::from_fn(right.len(), |_| generator.random::<f64>() - 0.5);
        let mut residual = Col::from_fn(right.len(), |row| right[row]);
        let (mut solution, mut direction) = (Col::<f64>::zeros(right.len()), residual.clone());
        let (mut rho, enough) = (inner(&shadow, &residual), 1e-20 * inner(&residual, &residual));
        for _ in 0..ITERATIONS {
            match inner(&residual, &residual) {
                size if size <= enough => return Some(solution.iter().copied().collect()),
                size if !size.is_finite() => return None,
                _ => {}
            }
            let image = apply(&direction);
            let alpha = rho / inner(&shadow, &image);
            residual -= alpha * &image;
            let smoothed = apply(&residual);
            let omega =
                inner(&smoothed, &residual) / inner(&smoothed, &smoothed).max(f64::MIN_POSITIVE);
            solution += alpha * &direction + omega * &residual;
            residual -= omega * &smoothed;
            let previous = std::mem::replace(&mut rho, inner(&shadow, &residual));
            direction = &residual + (rho / previous * alpha / omega) * (direction - omega * &image);
        }
        None
    }
}

/// A sum of products in twice the precision (Ogita, Rump and Oishi, 2005).
#[derive(Default)]
struct Precise {
    high: f64,
    low: f64,
}

impl Precise {
    fn add(&mut self, a: f64, b: f64) {
        let product = a * b;
        let sum = self.high + product;
        let taken = sum - self.high;
        self.low += (self.high - (sum - taken)) + (product - taken) + a.mul_add(b, -product);
        self.high = sum;
    }
}

pub(super) fn dot(a: &[f64], b: &[f64]) -> f64 {
    let mut sum = Precise::default();
    a.iter().zip(b).for_each(|(&a, &b)| sum.add(a, b));
    sum.high + sum.low
}

pub(super) fn largest(vector: &[f64]) -> f64 {
    vector.iter().fold(0.0, |largest, entry| entry.abs().max(largest))
}

//! A chain's linear equations, solved to the last digit.

use std::cell::OnceCell;

use anyhow::Result;

use super::chain::Chain;
use super::factors::{Factors, Pivoted};
use super::sparse::SparseMatrix;
use super::{SOLVING, bicgstab, size};
use crate::error::refuse;
use crate::progress;

/// The least that any way of solving holds at once, each with an entry for every state.
const VECTORS: usize = 6;
const MOST_REFINEMENTS: usize = 8;
/// A chain that mixes fast needs a few dozen. Patience only pays with the preconditioner.
const MOST_PLAIN_ITERATIONS: usize = 200;
const MOST_ITERATIONS: usize = 1000;
/// An entry under this share of its neighbours is far below their rounding error.
const NOISE_SHARE: f64 = 1e-20;

/// The matrix I − cP, with 1 added to all of the column `border` if there is one.
pub(super) struct LinearSystem<'a> {
    chain: &'a Chain,
    discount: f64,
    border: Option<usize>,
    /// Each is made once the quicker ways have failed.
    tree_factors: OnceCell<Option<Pivoted>>,
    factors: OnceCell<Factors<'a>>,
}

impl<'a> LinearSystem<'a> {
    pub fn discounted(chain: &'a Chain, discount: f64) -> Self {
        Self {
            chain,
            discount,
            border: None,
            tree_factors: OnceCell::new(),
            factors: OnceCell::new(),
        }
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
        size::check_solving(VECTORS * size_of_val(right))?;
        progress::report(SOLVING, 0.0);
        let mut solution = vec![0.0; right.len()];
        let mut residual = right.to_vec();
        for _ in 0..MOST_REFINEMENTS {
            let correction = self.solve_roughly(&residual, transposed)?;
            for (entry, change) in solution.iter_mut().zip(&correction) {
                *entry += change;
            }
            if !solution.iter().all(|entry| entry.is_finite()) {
                break;
            }
            if max_norm(&correction) <= f64::EPSILON * max_norm(&solution) {
                return Ok(self.without_noise(solution, transposed));
            }
            residual = self.residual(right, &solution, transposed);
        }
        refuse!(
            "the exact values are beyond double precision: episodes are astronomically long, or rewards too large"
        )
    }

    /// P or Pᵀ.
    fn transitions(&self, transposed: bool) -> &SparseMatrix {
        if transposed { &self.chain.backward } else { &self.chain.forward }
    }

    fn residual(&self, right: &[f64], solution: &[f64], transposed: bool) -> Vec<f64> {
        let entry = |row: usize| {
            let mut expected = CompensatedSum::default();
            for &(column, probability) in self.transitions(transposed).row(row) {
                expected.add_product(probability, solution[column as usize]);
            }
            let mut sum = CompensatedSum::default();
            sum.add_product(1.0, right[row]);
            sum.add_product(-1.0, solution[row]);
            sum.add_product(self.discount, expected.high);
            sum.add_product(self.discount, expected.low);
            for &entry in self.border_entries(row, solution, transposed) {
                sum.add_product(-1.0, entry);
            }
            sum.value()
        };
        (0..right.len()).map(entry).collect()
    }

    /// The entries of `vector` that the border adds to one row of a product.
    fn border_entries<'v>(&self, row: usize, vector: &'v [f64], transposed: bool) -> &'v [f64] {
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
            sizes[row]
                <= NOISE_SHARE * self.discount * self.transitions(transposed).row_times(row, &sizes)
        };
        (0..sizes.len()).map(|row| if is_noise(row) { 0.0 } else { solution[row] }).collect()
    }

    /// A chain that mixes fast fills its factors in, but yields to a few iterations. A narrow one
    /// is the other way round.
    fn solve_roughly(&self, right: &[f64], transposed: bool) -> Result<Vec<f64>> {
        if let Some(factors) = self.factors.get() {
            return Ok(factors.solve(right, transposed));
        }
        if !self.chain.is_narrow
            && let Some(solution) = self.iterate(right, transposed)
        {
            return Ok(solution);
        }
        let factors = Factors::new(self.chain, self.discount, self.border)?;
        Ok(self.factors.get_or_init(|| factors).solve(right, transposed))
    }

    /// Iterations cross a corridor one state at a time. A spanning tree holds every corridor, and its
    /// factors do not fill in, so they make the preconditioner for a chain that has one.
    fn iterate(&self, right: &[f64], transposed: bool) -> Option<Vec<f64>> {
        let multiply = |vector: &[f64]| self.multiply(vector, transposed);
        if self.tree_factors.get().is_none()
            && let Some(solution) = bicgstab::solve(multiply, right, MOST_PLAIN_ITERATIONS)
        {
            return Some(solution);
        }
        let tree = self.tree_factors.get_or_init(|| self.factorise_tree()).as_ref()?;
        let preconditioned = |vector: &[f64]| multiply(&tree.solve(vector, transposed));
        let solution = bicgstab::solve(preconditioned, right, MOST_ITERATIONS)?;
        Some(tree.solve(&solution, transposed))
    }

    /// One entry of the border keeps it from being singular, and the rest would fill it in.
    fn factorise_tree(&self) -> Option<Pivoted> {
        let parents = self.chain.likeliest_tree();
        let is_in_tree =
            |from: usize, to: usize| from == to || parents[from] == to || parents[to] == from;
        let border = self.border.map(|pivot| (pivot, pivot));
        Pivoted::new(self.chain, self.discount, is_in_tree, border).ok()
    }

    fn multiply(&self, vector: &[f64], transposed: bool) -> Vec<f64> {
        let entry = |row: usize| {
            let border: f64 = self.border_entries(row, vector, transposed).iter().sum();
            let expected = self.transitions(transposed).row_times(row, vector);
            vector[row] - self.discount * expected + border
        };
        (0..vector.len()).map(entry).collect()
    }
}

/// A sum of products in twice the precision (Ogita, Rump and Oishi, 2005).
#[derive(Default)]
struct CompensatedSum {
    high: f64,
    low: f64,
}

impl CompensatedSum {
    fn add_product(&mut self, a: f64, b: f64) {
        let product = a * b;
        let sum = self.high + product;
        let taken = sum - self.high;
        let sum_error = (self.high - (sum - taken)) + (product - taken);
        let product_error = a.mul_add(b, -product);
        self.low += sum_error + product_error;
        self.high = sum;
    }

    fn value(&self) -> f64 {
        self.high + self.low
    }
}

pub(super) fn dot(a: &[f64], b: &[f64]) -> f64 {
    let mut sum = CompensatedSum::default();
    for (&a, &b) in a.iter().zip(b) {
        sum.add_product(a, b);
    }
    sum.value()
}

pub(super) fn max_norm(vector: &[f64]) -> f64 {
    vector.iter().fold(0.0, |largest, entry| entry.abs().max(largest))
}

pub(super) fn unit(position: usize, length: usize) -> Vec<f64> {
    (0..length).map(|at| f64::from(at == position)).collect()
}

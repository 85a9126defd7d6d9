//! BiCGSTAB (van der Vorst, 1992): a rough solution of linear equations, from products with their matrix alone.

use faer::prelude::*;
use rand::{RngExt, SeedableRng};
use tdlab_plugin_api::Generator;

use super::SOLVING;
use crate::progress;

/// Refinement makes up the rest, so it stops at this share of the first squared residual.
const TOLERANCE: f64 = 1e-20;

/// The vector that `multiply` turns into `right`. `None` if it does not converge.
pub(super) fn solve(
    multiply: impl Fn(&[f64]) -> Vec<f64>,
    right: &[f64],
    most_iterations: usize,
) -> Option<Vec<f64>> {
    let right = ColRef::from_slice(right);
    // Squares must neither overflow nor vanish. Scaling by a power of two rounds nothing.
    let exponent = right.norm_max().max(f64::MIN_POSITIVE).log2().floor();
    let scale = exponent.exp2();
    let multiply = |vector: &Col<f64>| {
        let entries = vector.try_as_col_major().expect("a column is contiguous").as_slice();
        Col::from_iter(multiply(entries))
    };
    let scaled =
        iterate(multiply, right.iter().map(|entry| entry / scale).collect(), most_iterations)?;
    Some(scaled.iter().map(|entry| entry * scale).collect())
}

fn iterate(
    multiply: impl Fn(&Col<f64>) -> Col<f64>,
    mut residual: Col<f64>,
    most_iterations: usize,
) -> Option<Col<f64>> {
    let size = residual.nrows();
    // The usual shadow, the first residual, breaks down when that is a unit vector.
    let mut generator = Generator::seed_from_u64(0);
    let shadow = Col::from_fn(size, |_| generator.random::<f64>() - 0.5);
    let mut solution = Col::<f64>::zeros(size);
    let mut direction = residual.clone();
    let mut rho = inner(&shadow, &residual);
    let at_first = inner(&residual, &residual);
    for _ in 0..most_iterations {
        let squared_residual = inner(&residual, &residual);
        if !squared_residual.is_finite() {
            return None;
        }
        if squared_residual <= TOLERANCE * at_first {
            return Some(solution);
        }
        let share_of_digits = (squared_residual / at_first).log(TOLERANCE);
        progress::report(SOLVING, share_of_digits.max(0.0));
        let image = multiply(&direction);
        let alpha = rho / inner(&shadow, &image);
        residual -= alpha * &image;
        let smoothed = multiply(&residual);
        let omega =
            inner(&smoothed, &residual) / inner(&smoothed, &smoothed).max(f64::MIN_POSITIVE);
        solution += alpha * &direction + omega * &residual;
        residual -= omega * &smoothed;
        let next_rho = inner(&shadow, &residual);
        let beta = next_rho / rho * alpha / omega;
        direction = &residual + beta * (direction - omega * &image);
        rho = next_rho;
    }
    None
}

fn inner(a: &Col<f64>, b: &Col<f64>) -> f64 {
    a.iter().zip(b.iter()).map(|(a, b)| a * b).sum()
}

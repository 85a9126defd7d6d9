//! The LU factors of a chain's equations.

use anyhow::{Error, Result, anyhow};
use faer::prelude::*;
use faer::sparse::linalg::{LuError, solvers::Lu};
use faer::sparse::{CreationError, FaerError, SparseColMat, Triplet};

use super::chain::{Chain, SMALL_CHAIN};
use super::multifrontal::Multifrontal;
use super::ordering::Ordering;
use crate::error::refusal;

pub(super) enum Factors<'a> {
    Multifrontal(Multifrontal<'a>),
    /// A border needs pivoting, and a small chain is not worth ordering.
    Pivoted(Box<Pivoted>),
}

/// With partial pivoting, which suits any matrix.
pub(super) struct Pivoted(Lu<usize, f64>);

impl<'a> Factors<'a> {
    /// Of I − cP, with 1 added to all of the column `border` if there is one.
    pub fn new(chain: &'a Chain, discount: f64, border: Option<usize>) -> Result<Self> {
        if border.is_none() && chain.len() > SMALL_CHAIN {
            return Multifrontal::new(chain, discount, ordering(chain)?).map(Self::Multifrontal);
        }
        let whole_column = |column| (0..chain.len()).map(move |row| (row, column));
        let ones = border.into_iter().flat_map(whole_column);
        Ok(Self::Pivoted(Box::new(Pivoted::new(chain, discount, |_, _| true, ones)?)))
    }

    pub fn solve(&self, right: &[f64], transposed: bool) -> Vec<f64> {
        match self {
            Self::Multifrontal(factors) => factors.solve(right, transposed),
            Self::Pivoted(factors) => factors.solve(right, transposed),
        }
    }
}

fn ordering(chain: &Chain) -> Result<&Ordering> {
    if let Some(ordering) = chain.ordering.get() {
        return Ok(ordering);
    }
    let ordering = Ordering::new(&chain.forward, &chain.backward).map_err(too_large)?;
    Ok(chain.ordering.get_or_init(|| ordering))
}

impl Pivoted {
    /// Of I − cP with only the edges that it `has`, and with 1 added at each row and column of `ones`.
    pub fn new(
        chain: &Chain,
        discount: f64,
        has: impl Fn(usize, usize) -> bool,
        ones: impl IntoIterator<Item = (usize, usize)>,
    ) -> Result<Self> {
        let size = chain.len();
        let all_ones = (0..size).map(|row| (row, row)).chain(ones);
        let mut entries: Vec<_> =
            all_ones.map(|(row, column)| Triplet::new(row, column, 1.0)).collect();
        for row in 0..size {
            for &(column, probability) in chain.forward.row(row) {
                if has(row, column as usize) {
                    entries.push(Triplet::new(row, column as usize, -discount * probability));
                }
            }
        }
        let matrix = match SparseColMat::try_new_from_triplets(size, size, &entries) {
            Ok(matrix) => matrix,
            Err(CreationError::Generic(error)) => return Err(too_large(error)),
            Err(error) => return Err(error.into()),
        };
        drop(entries);
        match matrix.sp_lu() {
            Ok(factors) => Ok(Self(factors)),
            Err(LuError::Generic(error)) => Err(too_large(error)),
            Err(_) => Err(anyhow!("the model's equations cannot be factorised")),
        }
    }

    pub fn solve(&self, right: &[f64], transposed: bool) -> Vec<f64> {
        let mut solution = right.to_vec();
        let column = MatMut::from_column_major_slice_mut(&mut solution, right.len(), 1);
        if transposed {
            self.0.solve_transpose_in_place(column)
        } else {
            self.0.solve_in_place(column)
        }
        solution
    }
}

/// Either an allocation has failed, or the factors have more entries than can be numbered.
fn too_large(_: FaerError) -> Error {
    refusal(
        "not enough memory to factorise the model's equations; use fewer states, or a metric that \
         needs no exact values",
    )
}

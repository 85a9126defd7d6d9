//! The order in which to eliminate a chain's states, so that its factors stay sparse.

use std::ops::Range;

use faer::Side;
use faer::sparse::linalg::cholesky::supernodal::SymbolicSupernodalCholesky;
use faer::sparse::linalg::cholesky::{
    CholeskySymbolicParams, SymbolicCholesky, SymbolicCholeskyRaw, SymmetricOrdering,
    factorize_symbolic_cholesky,
};
use faer::sparse::linalg::{SupernodalThreshold, SymbolicSupernodalParams};
use faer::sparse::{FaerError, SymbolicSparseColMat};
use itertools::{Itertools, chain};

use super::sparse::SparseMatrix;

/// Up to so many states are eliminated together, if at most this share of their entries are then 0.
const MERGING: &[(usize, f64)] = &[(4, 1.0), (16, 0.3), (usize::MAX, 0.05)];

/// Approximate minimum degree, on the edges in both directions. A state's rank is its place in it.
pub(super) struct Ordering(SymbolicCholesky<u32>);

/// States that are eliminated together, as a dense matrix. All are given by their ranks.
pub(super) struct Front<'a> {
    pub pivots: Range<usize>,
    /// The later states that they are joined to by then, increasing.
    pub neighbours: &'a [u32],
}

impl Ordering {
    /// `backward` is the transpose of `forward`.
    pub fn new(forward: &SparseMatrix, backward: &SparseMatrix) -> Result<Self, FaerError> {
        let size = forward.row_count();
        let mut offsets = vec![0];
        let mut earlier = Vec::new();
        for state in 0..size {
            let joined = chain!(forward.row(state), backward.row(state)).map(|&(other, _)| other);
            earlier.extend(joined.filter(|&other| other < state as u32).sorted_unstable().dedup());
            offsets.push(earlier.len() as u32);
        }
        let upper = SymbolicSparseColMat::new_checked(size, size, offsets, None, earlier);
        let parameters = CholeskySymbolicParams {
            // Every matrix is above it, and so is cut into fronts.
            supernodal_flop_ratio_threshold: SupernodalThreshold(f64::NEG_INFINITY),
            supernodal_params: SymbolicSupernodalParams { relax: Some(MERGING) },
            ..CholeskySymbolicParams::default()
        };
        factorize_symbolic_cholesky(upper.as_ref(), Side::Upper, SymmetricOrdering::Amd, parameters)
            .map(Self)
    }

    /// The state of each rank, and the rank of each state.
    pub fn states_and_ranks(&self) -> (&[u32], &[u32]) {
        self.0.perm().expect("an ordering was asked for").arrays()
    }

    /// In order.
    pub fn fronts(&self) -> impl DoubleEndedIterator<Item = Front<'_>> {
        let supernodes = self.supernodes();
        (0..supernodes.n_supernodes()).map(|index| {
            let start = supernodes.supernode_begin()[index] as usize;
            let end = supernodes.supernode_end()[index] as usize;
            Front { pivots: start..end, neighbours: supernodes.supernode(index).pattern() }
        })
    }

    pub fn factor_entries(&self) -> usize {
        self.fronts().map(|front| front.factor_entries()).sum()
    }

    fn supernodes(&self) -> &SymbolicSupernodalCholesky<u32> {
        match self.0.raw() {
            SymbolicCholeskyRaw::Supernodal(supernodes) => supernodes,
            SymbolicCholeskyRaw::Simplicial(_) => unreachable!("supernodes were asked for"),
        }
    }
}

impl Front<'_> {
    pub fn size(&self) -> usize {
        self.pivots.len() + self.neighbours.len()
    }

    /// The pivots, and then the neighbours.
    pub fn ranks(&self) -> impl Iterator<Item = usize> {
        self.pivots.clone().chain(self.neighbours.iter().map(|&rank| rank as usize))
    }

    /// The entries that it leaves in the factors: the pivots' rows and columns.
    pub fn factor_entries(&self) -> usize {
        self.size().pow(2) - self.neighbours.len().pow(2)
    }

    /// In proportion to the operations that eliminating its pivots takes.
    pub fn work(&self) -> f64 {
        (self.size() as f64).powi(3) - (self.neighbours.len() as f64).powi(3)
    }
}

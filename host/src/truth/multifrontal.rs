//! The LU factors of I − cP, by the multifrontal method (Duff and Reid, 1983).
//!
//! The matrix is diagonally dominant, so elimination is stable in any order. The order can then be
//! chosen for sparsity alone, and the factors are far smaller than those that allow for pivoting.

use std::collections::BTreeMap;

use anyhow::Result;

use super::chain::Chain;
use super::dense::{self, inner, subtract};
use super::ordering::{Front, Ordering};
use super::{SOLVING, size};
use crate::progress;

/// The largest front is held with what it is made from and what it leaves.
const COPIES_OF_A_FRONT: usize = 3;

pub(super) struct Multifrontal<'a> {
    ordering: &'a Ordering,
    /// For each front: its pivots' whole rows, and then each neighbour's entries in their columns.
    entries: Vec<f64>,
}

/// What eliminating a front's pivots adds to the equations of its neighbours.
struct Update<'a> {
    ranks: &'a [u32],
    matrix: Vec<f64>,
}

/// The dense matrix of one front after another.
struct Assembly {
    matrix: Vec<f64>,
    size: usize,
    /// By rank. Only those of the present front mean anything.
    positions: Vec<u32>,
}

impl<'a> Multifrontal<'a> {
    /// A singular matrix gives solutions that are not finite.
    pub fn new(chain: &Chain, discount: f64, ordering: &'a Ordering) -> Result<Self> {
        let entry_count = ordering.factor_entries();
        let largest = ordering.fronts().map(|front| front.size()).max().unwrap_or(0);
        size::check_solving(size_of::<f64>() * (entry_count + COPIES_OF_A_FRONT * largest.pow(2)))?;

        let all_work: f64 = ordering.fronts().map(|front| front.work()).sum();
        let mut work = 0.0;
        let mut entries = Vec::with_capacity(entry_count);
        let mut assembly = Assembly::new(chain.len(), largest);
        // By the first rank that each is for, whose front takes it in, and then by where it is from.
        let mut updates = BTreeMap::<(usize, usize), Update<'_>>::new();
        for front in ordering.fronts() {
            assembly.begin(&front);
            assembly.add_equations(&front, chain, discount, ordering);
            while let Some(update) = updates.first_entry()
                && front.pivots.contains(&update.key().0)
            {
                assembly.add_update(&update.remove());
            }
            let update = assembly.eliminate(&front, &mut entries);
            if let Some(&first) = front.neighbours.first() {
                updates.insert((first as usize, front.pivots.start), update);
            }
            work += front.work();
            progress::report(SOLVING, work / all_work);
        }
        Ok(Self { ordering, entries })
    }

    pub fn solve(&self, right: &[f64], transposed: bool) -> Vec<f64> {
        let (states, ranks) = self.ordering.states_and_ranks();
        let mut by_rank: Vec<f64> = states.iter().map(|&state| right[state as usize]).collect();
        let mut local = Vec::new();
        let mut substitute = |front: &Front<'_>, step: &dyn Fn(&mut [f64])| {
            local.clear();
            local.extend(front.ranks().map(|rank| by_rank[rank]));
            step(&mut local);
            for (rank, &entry) in front.ranks().zip(&local) {
                by_rank[rank] = entry;
            }
        };
        let mut offset = 0;
        for front in self.ordering.fronts() {
            let factors = FrontFactors::new(&front, &self.entries[offset..]);
            substitute(&front, &|local| factors.forward(local, transposed));
            offset += front.factor_entries();
        }
        for front in self.ordering.fronts().rev() {
            offset -= front.factor_entries();
            let factors = FrontFactors::new(&front, &self.entries[offset..]);
            substitute(&front, &|local| factors.backward(local, transposed));
        }
        ranks.iter().map(|&rank| by_rank[rank as usize]).collect()
    }
}

impl Assembly {
    fn new(states: usize, largest_front: usize) -> Self {
        Self {
            matrix: Vec::with_capacity(largest_front.pow(2)),
            size: 0,
            positions: vec![0; states],
        }
    }

    fn begin(&mut self, front: &Front<'_>) {
        self.size = front.size();
        self.matrix.clear();
        self.matrix.resize(self.size.pow(2), 0.0);
        for (position, rank) in (0..).zip(front.ranks()) {
            self.positions[rank] = position;
        }
    }

    fn add(&mut self, row_rank: usize, column_rank: usize, amount: f64) {
        let row = self.positions[row_rank] as usize;
        let column = self.positions[column_rank] as usize;
        self.matrix[row * self.size + column] += amount;
    }

    /// The entries in the pivots' rows and columns that no earlier front has taken.
    fn add_equations(
        &mut self,
        front: &Front<'_>,
        chain: &Chain,
        discount: f64,
        ordering: &Ordering,
    ) {
        let (states, ranks) = ordering.states_and_ranks();
        let ranked = |&(state, chance): &(u32, f64)| (ranks[state as usize] as usize, chance);
        for pivot in front.pivots.clone() {
            let state = states[pivot] as usize;
            self.add(pivot, pivot, 1.0);
            for (to, chance) in chain.forward.row(state).iter().map(ranked) {
                if to >= pivot {
                    self.add(pivot, to, -discount * chance);
                }
            }
            for (from, chance) in chain.backward.row(state).iter().map(ranked) {
                if from > pivot {
                    self.add(from, pivot, -discount * chance);
                }
            }
        }
    }

    fn add_update(&mut self, Update { ranks, matrix }: &Update<'_>) {
        let positions: Vec<usize> =
            ranks.iter().map(|&rank| self.positions[rank as usize] as usize).collect();
        for (&row, amounts) in positions.iter().zip(matrix.chunks_exact(ranks.len())) {
            let entries = &mut self.matrix[row * self.size..];
            for (&column, amount) in positions.iter().zip(amounts) {
                entries[column] += amount;
            }
        }
    }

    /// Appends the front's part of the factors to `entries`.
    fn eliminate<'a>(&mut self, front: &Front<'a>, entries: &mut Vec<f64>) -> Update<'a> {
        let pivots = front.pivots.len();
        dense::eliminate(&mut self.matrix, self.size, pivots);
        let (pivot_rows, other_rows) = self.matrix.split_at(pivots * self.size);
        entries.extend_from_slice(pivot_rows);
        let mut matrix = Vec::with_capacity(front.neighbours.len().pow(2));
        for row in other_rows.chunks_exact(self.size) {
            entries.extend_from_slice(&row[..pivots]);
            matrix.extend_from_slice(&row[pivots..]);
        }
        Update { ranks: front.neighbours, matrix }
    }
}

/// One front's part of L and U. Its methods take a vector with an entry for each of the front's ranks.
struct FrontFactors<'a> {
    entries: &'a [f64],
    pivots: usize,
    size: usize,
}

impl<'a> FrontFactors<'a> {
    fn new(front: &Front<'_>, entries: &'a [f64]) -> Self {
        Self { entries, pivots: front.pivots.len(), size: front.size() }
    }

    /// A row of L, up to the diagonal or the last pivot.
    fn lower(&self, row: usize) -> &[f64] {
        match row.checked_sub(self.pivots) {
            None => &self.entries[row * self.size..][..row],
            Some(neighbour) => {
                &self.entries[(self.size + neighbour) * self.pivots..][..self.pivots]
            }
        }
    }

    /// A pivot's row of U: the diagonal, and what follows it.
    fn upper(&self, row: usize) -> (f64, &[f64]) {
        let entries = &self.entries[row * self.size..][..self.size];
        (entries[row], &entries[row + 1..])
    }

    /// Solves with L, or with Uᵀ.
    fn forward(&self, vector: &mut [f64], transposed: bool) {
        if transposed {
            for row in 0..self.pivots {
                let (diagonal, later) = self.upper(row);
                let solved = vector[row] / diagonal;
                vector[row] = solved;
                subtract(&mut vector[row + 1..], solved, later);
            }
        } else {
            for row in 0..self.size {
                vector[row] -= inner(self.lower(row), vector);
            }
        }
    }

    /// Solves with U, or with Lᵀ.
    fn backward(&self, vector: &mut [f64], transposed: bool) {
        if transposed {
            for row in (0..self.size).rev() {
                let solved = vector[row];
                subtract(vector, solved, self.lower(row));
            }
        } else {
            for row in (0..self.pivots).rev() {
                let (diagonal, later) = self.upper(row);
                vector[row] = (vector[row] - inner(later, &vector[row + 1..])) / diagonal;
            }
        }
    }
}

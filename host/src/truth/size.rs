//! Roughly the memory that exact values take, in bytes.

use anyhow::Result;

use super::chain::Chain;
use super::{SOLVING, Truth};
use crate::memory;

/// In P and in its transpose.
const EDGE: usize = 2 * size_of::<(u32, f64)>();
/// A state's reward and its place in both matrices, and its start, value and weights.
const STATE: usize = 7 * size_of::<f64>();
/// While equations are solved: the vectors, and what ordering or pivoting needs for the edges.
const SOLVED_STATE: usize = 10 * size_of::<f64>();
const SOLVED_EDGE: usize = 50;

/// Refuses a chain of this size if it does not fit.
pub(super) fn check_chain(states: usize, edges: usize) -> Result<()> {
    memory::check((STATE * states + EDGE * edges) as u64, "the model", "use fewer states")
}

/// Refuses to solve with more memory than there is.
pub(super) fn check_solving(bytes: usize) -> Result<()> {
    let remedy = "use fewer states, or a metric that needs no exact values";
    memory::check(bytes as u64, SOLVING, remedy)
}

impl Truth {
    fn chains(&self) -> impl Iterator<Item = &Chain> {
        std::iter::once(&self.target).chain(&self.behaviour)
    }

    /// The pairs of an action and an outcome that the behaviour policy can meet.
    pub fn move_count(&self) -> usize {
        let chain = self.behaviour.as_ref().unwrap_or(&self.target);
        chain.forward.entry_count() + chain.exits.len()
    }

    /// What it holds.
    pub fn bytes(&self) -> usize {
        self.chains().map(|chain| STATE * chain.len() + EDGE * chain.forward.entry_count()).sum()
    }

    /// What it took beside that, while it solved what has been asked of it so far.
    pub fn solving_bytes(&self) -> usize {
        if !self.is_solved() && self.visits.get().is_none() {
            return 0;
        }
        let bytes = |chain: &Chain| {
            let factors = chain.ordering.get().map_or(0, |ordering| ordering.factor_entries());
            let of_edges = SOLVED_EDGE * chain.forward.entry_count();
            SOLVED_STATE * chain.len() + of_edges.max(size_of::<f64>() * factors)
        };
        self.chains().map(bytes).max().unwrap_or(0)
    }
}

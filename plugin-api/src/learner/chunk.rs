//! The piece of a stream that the blocks of a bank take in turn.

use super::history::History;
use super::rows::Row;
use crate::abi::{FeatureTable, Problem, Transition};
use crate::lanes::Shape;

/// The most steps that blocks take in turn: few enough to stay in the cache meanwhile.
pub(super) const CHUNK_STEPS: usize = 1024;

/// The next steps, with all that a bank's blocks share about them.
pub struct Chunk<'a> {
    pub(super) problem: &'a Problem,
    pub(super) table: &'a FeatureTable<'a>,
    pub(super) transitions: &'a [Transition],
    /// The Robbins-Monro factor at each step, if there is one.
    pub(super) factors: &'a [f64],
    /// The behaviour policy's probability at each step, for a learner that needs it.
    pub(super) probabilities: &'a [f64],
    /// Up to date only for a learner that needs it.
    pub(super) history: &'a History,
}

impl<'a> Chunk<'a> {
    #[inline(always)]
    pub(super) fn rows<S: Shape>(&self) -> Row<'a, S> {
        Row::first(self.table)
    }
}

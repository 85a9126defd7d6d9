//! An owned feature table.

use crate::abi::{FeatureTable, Slice};

/// The features of each state.
#[derive(Clone, Default)]
pub struct Features {
    offsets: Vec<usize>,
    indices: Vec<u32>,
    values: Vec<f64>,
    initial_weights: Vec<f64>,
}

impl Features {
    /// A table of `count` features, from each state's (feature, value) pairs in increasing order.
    pub fn new<R>(count: u32, rows: impl IntoIterator<Item = R>) -> Self
    where
        R: IntoIterator<Item = (u32, f64)>,
    {
        let mut table = Self::with_capacity(count, 0, 0);
        rows.into_iter().for_each(|row| table.push_row(row));
        table
    }

    /// A table of `count` features and no states yet, with room for so many states and pairs.
    pub fn with_capacity(count: u32, states: usize, pairs: usize) -> Self {
        let mut offsets = Vec::with_capacity(states + 1);
        offsets.push(0);
        Self {
            offsets,
            indices: Vec::with_capacity(pairs),
            values: Vec::with_capacity(pairs),
            initial_weights: vec![0.0; count as usize],
        }
    }

    /// Adds the next state's (feature, value) pairs, in increasing order.
    pub fn push_row(&mut self, row: impl IntoIterator<Item = (u32, f64)>) {
        for (index, value) in row {
            self.indices.push(index);
            self.values.push(value);
        }
        self.offsets.push(self.indices.len());
    }

    /// Has learners start from these weights, one for each feature, and not from 0.
    pub fn starting_from(mut self, weights: &[f64]) -> Self {
        self.initial_weights.copy_from_slice(weights);
        self
    }

    /// The ABI's view of the table.
    #[inline]
    pub fn table(&self) -> FeatureTable<'_> {
        FeatureTable {
            offsets: Slice::new(&self.offsets),
            indices: Slice::new(&self.indices),
            values: Slice::new(&self.values),
            initial_weights: Slice::new(&self.initial_weights),
        }
    }
}

impl<'a> FeatureTable<'a> {
    /// The number of features.
    pub fn count(&self) -> usize {
        self.initial_weights.get().len()
    }

    /// A state's (feature, value) pairs.
    #[inline]
    pub fn row(&self, state: usize) -> impl Iterator<Item = (u32, f64)> + use<'a> {
        let entries = self.offsets.get()[state]..self.offsets.get()[state + 1];
        let values = self.values.get()[entries.clone()].iter().copied();
        self.indices.get()[entries].iter().copied().zip(values)
    }
}

//! Which of a bank's lanes a block holds, and where.

use std::ops::Range;

use crate::abi::Value;
use crate::lanes::vector::VECTOR_LANES;
use crate::lanes::{Lanes, Shape};

/// The bank's `lanes`, in groups of `group_size`, each of which starts `pitch` after the last in
/// the block. The gaps repeat a group's last lane.
pub(super) struct Placement {
    pub lanes: Range<usize>,
    pub group_size: usize,
    pub pitch: usize,
}

impl Placement {
    pub fn packed(lanes: Range<usize>) -> Self {
        Self { group_size: lanes.len(), pitch: lanes.len(), lanes }
    }

    /// The block's lanes in use, gaps included.
    pub fn width(&self) -> usize {
        self.lanes.len() / self.group_size * self.pitch
    }

    /// The values of those lanes, from the bank's, which has `stride` for each lane.
    pub fn block_values<'a>(&self, values: &[Value<'a>], stride: usize) -> Vec<Value<'a>> {
        let lane = |at: usize| {
            at / self.pitch * self.group_size + (at % self.pitch).min(self.group_size - 1)
        };
        let of_lane = |at| &values[(self.lanes.start + lane(at)) * stride..][..stride];
        (0..self.width()).flat_map(of_lane).copied().collect()
    }

    /// Writes the block's part of one of the bank's rows.
    #[inline(always)]
    pub fn store<S: Shape>(&self, numbers: &Lanes<S>, row: &mut [f64]) {
        let numbers = numbers.as_slice();
        let row = &mut row[self.lanes.clone()];
        if self.group_size == self.pitch {
            return copy::<S>(row, numbers);
        }
        for (group, numbers) in row.chunks_mut(self.group_size).zip(numbers.chunks(self.pitch)) {
            copy::<S>(group, numbers);
        }
    }
}

/// Fills `to`, in pieces of known lengths: they need no call, which would cost more than the copy.
#[inline(always)]
fn copy<S: Shape>(to: &mut [f64], from: &[f64]) {
    let from = &from[..to.len()];
    let (vectors, rest) = to.as_chunks_mut::<VECTOR_LANES>();
    let (from, from_rest) = from.as_chunks::<VECTOR_LANES>();
    for at in (0..S::LANES / VECTOR_LANES).filter(|&at| at < from.len()) {
        vectors[at] = from[at];
    }
    for at in (0..S::LANES.min(VECTOR_LANES - 1)).filter(|&at| at < from_rest.len()) {
        rest[at] = from_rest[at];
    }
}

//! A learner's own errors, for the metric `td-error`.

use std::mem::{replace, take};

use crate::lanes::{Lanes, Shape};

/// The sum of a learner's squared errors, and their number.
pub(super) struct Errors<S: Shape> {
    pub are_wanted: bool,
    squares: Lanes<S>,
    /// Errors that every lane had are counted apart, which is cheaper.
    shared_count: u64,
    lane_counts: Lanes<S>,
}

impl<S: Shape> Errors<S> {
    pub fn new(are_wanted: bool) -> Self {
        Self { are_wanted, squares: Lanes::zero(), shared_count: 0, lane_counts: Lanes::zero() }
    }

    pub fn take_squares(&mut self) -> Lanes<S> {
        replace(&mut self.squares, Lanes::zero())
    }

    pub fn take_count(&mut self) -> Lanes<S> {
        take(&mut self.shared_count) as f64 + replace(&mut self.lane_counts, Lanes::zero())
    }

    /// Counts an error in every lane, or in those where `mask` is 1.
    #[inline(always)]
    pub fn add(&mut self, error: Lanes<S>, mask: Option<Lanes<S>>) {
        match mask {
            _ if !self.are_wanted => {}
            Some(mask) => {
                self.squares += mask * error * error;
                self.lane_counts += mask;
            }
            None => {
                self.squares += error * error;
                self.shared_count += 1;
            }
        }
    }
}

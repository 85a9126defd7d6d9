//! n-step returns for lanes that agree on n.

use super::{Stretch, is_quiet};
use crate::{Shape, Step};

/// A step costs the same for any n, with no subtraction or division to lose digits: older entries
/// hold their stretch up to a split point, and `since_split` is the stretch from there to now.
pub(super) struct Queue {
    /// A ring, whose length is a power of two. The positions below only count up.
    entries: Vec<(u32, Stretch)>,
    oldest: usize,
    split: usize,
    end: usize,
    /// Every step from here on is quiet.
    quiet_from: usize,
    since_split: Stretch,
    /// A number of steps, and γ to that power.
    power: (usize, f64),
}

impl Queue {
    pub fn new() -> Self {
        let entries = vec![(0, Stretch::EMPTY); 64];
        Self {
            entries,
            oldest: 0,
            split: 0,
            end: 0,
            quiet_from: 0,
            since_split: Stretch::EMPTY,
            power: (0, 1.0),
        }
    }

    #[inline(always)]
    pub fn push<S: Shape>(&mut self, step: &Step<'_, S>) {
        if self.end - self.oldest == self.entries.len() {
            std::hint::cold_path();
            self.entries = doubled(std::mem::take(&mut self.entries));
        }
        let stretch = Stretch { rewards: step.reward, discount: step.discount, rho: step.rho };
        *self.entry(self.end) = (step.x.state(), stretch);
        self.end += 1;
        if !is_quiet(step) {
            self.quiet_from = self.end;
        }
        if self.oldest < self.split {
            self.since_split = self.since_split.then(stretch);
        }
    }

    /// The oldest state, with the number and the stretch of the steps since, if its return is due.
    #[inline(always)]
    pub fn pop<S: Shape>(&mut self, n: u32, step: &Step<'_, S>) -> Option<(u32, usize, Stretch)> {
        let (oldest, steps) = (self.oldest, self.end - self.oldest);
        if steps < if step.is_last { 1 } else { n as usize } {
            return None;
        }
        self.oldest += 1;
        if oldest >= self.quiet_from {
            if self.power.0 != steps {
                std::hint::cold_path();
                self.power = (steps, step.gamma.powf(steps as f64));
            }
            return Some((
                self.entry(oldest).0,
                steps,
                Stretch { discount: self.power.1, ..Stretch::EMPTY },
            ));
        }
        if oldest >= self.split {
            let mut later = Stretch::EMPTY;
            for position in (oldest..self.end).rev() {
                later = self.entry(position).1.then(later);
                self.entry(position).1 = later;
            }
            (self.split, self.since_split) = (self.end, Stretch::EMPTY);
        }
        let (state, stretch) = *self.entry(oldest);
        Some((state, steps, stretch.then(self.since_split)))
    }

    #[inline(always)]
    fn entry(&mut self, position: usize) -> &mut (u32, Stretch) {
        let mask = self.entries.len() - 1;
        &mut self.entries[position & mask]
    }
}

/// Two copies of a full ring have every entry where a ring of twice the length looks for it.
#[cold]
fn doubled<T: Copy>(ring: Vec<T>) -> Vec<T> {
    ring.repeat(2)
}

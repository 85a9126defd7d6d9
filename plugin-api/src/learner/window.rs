//! The recent steps whose n-step returns are still growing.

use super::{Row, Shape, Step};

/// The rewards that followed one visit to a state.
#[derive(Clone, Copy)]
pub struct Return<'a, S: Shape> {
    /// The features of the state visited.
    pub x: Row<'a, S>,
    /// The discounted sum of the rewards.
    pub rewards: f64,
    /// The discount on the value of the newest state; 0 if the episode terminated.
    pub discount: f64,
    /// The product of the importance ratios.
    pub rho: f64,
    /// The number of rewards.
    pub steps: usize,
}

/// A stretch of consecutive steps, taken together.
#[derive(Clone, Copy)]
struct Stretch {
    rewards: f64,
    discount: f64,
    rho: f64,
}

impl Stretch {
    const EMPTY: Self = Self { rewards: 0.0, discount: 1.0, rho: 1.0 };

    #[inline(always)]
    fn then(self, later: Self) -> Self {
        Self {
            rewards: self.rewards + self.discount * later.rewards,
            discount: self.discount * later.discount,
            rho: self.rho * later.rho,
        }
    }
}

/// A queue of the states that wait for their return.
///
/// A step costs the same for any n, with no subtraction or division to lose digits: older entries
/// hold their stretch up to a split point, and `since_split` is the stretch from there to now.
pub struct Window {
    /// A ring, whose length is a power of two. The three positions below only count up.
    entries: Vec<(u32, Stretch)>,
    oldest: usize,
    split: usize,
    end: usize,
    since_split: Stretch,
}

impl Default for Window {
    fn default() -> Self {
        let entries = vec![(0, Stretch::EMPTY); 64];
        Self { entries, oldest: 0, split: 0, end: 0, since_split: Stretch::EMPTY }
    }
}

impl Window {
    /// Adds a step.
    #[inline(always)]
    pub fn push<S: Shape>(&mut self, step: &Step<'_, S>) {
        if self.end - self.oldest == self.entries.len() {
            self.entries = doubled(&self.entries);
        }
        let stretch = Stretch { rewards: step.reward, discount: step.discount, rho: step.rho };
        *self.entry(self.end) = (step.x.state(), stretch);
        self.end += 1;
        self.since_split = self.since_split.then(stretch);
    }

    /// Takes out the oldest return, if it has `n` rewards or the episode is over. Call it until
    /// there is none: then no update is lost or repeated, even when `n` changes.
    #[inline(always)]
    pub fn pop<'a, S: Shape>(&mut self, n: u32, step: &Step<'a, S>) -> Option<Return<'a, S>> {
        let steps = self.end - self.oldest;
        if steps < if step.is_last { 1 } else { n.max(1) as usize } {
            return None;
        }
        if self.oldest == self.split {
            let mut later = self.entry(self.end - 1).1;
            for position in (self.oldest..self.end - 1).rev() {
                later = self.entry(position).1.then(later);
                self.entry(position).1 = later;
            }
            (self.split, self.since_split) = (self.end, Stretch::EMPTY);
        }
        let (state, stretch) = *self.entry(self.oldest);
        self.oldest += 1;
        let Stretch { rewards, discount, rho } = stretch.then(self.since_split);
        Some(Return { x: step.x.of(state), rewards, discount, rho, steps })
    }

    #[inline(always)]
    fn entry(&mut self, position: usize) -> &mut (u32, Stretch) {
        let mask = self.entries.len() - 1;
        &mut self.entries[position & mask]
    }
}

/// Two copies of a full ring have every entry where a ring of twice the length looks for it.
#[cold]
fn doubled<T: Copy>(ring: &[T]) -> Vec<T> {
    ring.repeat(2)
}

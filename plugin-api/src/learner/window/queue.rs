//! n-step returns for lanes that agree on n.

use std::collections::VecDeque;
use std::hint::cold_path;

use super::is_quiet;
use crate::{Shape, Step};

/// The states that wait. Positions count steps, and only go up.
pub(super) struct Queue {
    /// A ring, whose length is a power of two.
    states: Vec<u32>,
    oldest: usize,
    end: usize,
    /// Every step from here on is quiet.
    quiet_from: usize,
    /// Boxed, so that the fields above stay in registers across calls that are not inlined.
    events: Box<Events>,
}

/// The waiting steps that are not quiet.
///
/// A return costs the same for any n, with no subtraction or division to lose digits: the first
/// `folded` events hold their sums up to `split`, and `since_split` is the sums from there to now.
struct Events {
    list: VecDeque<(usize, Sums)>,
    folded: usize,
    split: usize,
    since_split: Sums,
    /// γ to the power of each position, as far as it has been needed.
    powers: Vec<f64>,
}

#[derive(Clone, Copy)]
pub(super) struct Sums {
    pub rewards: f64,
    pub rho: f64,
}

/// A state whose return is due.
pub(super) struct Due {
    pub state: u32,
    pub steps: usize,
    pub sums: Sums,
    /// The discount over all of its steps but the last.
    pub fade: f64,
}

impl Sums {
    const EMPTY: Self = Self { rewards: 0.0, rho: 1.0 };

    #[inline(always)]
    fn then(self, discount: f64, later: Self) -> Self {
        Self { rewards: self.rewards + discount * later.rewards, rho: self.rho * later.rho }
    }
}

impl Queue {
    pub fn new() -> Self {
        let events = Events {
            list: VecDeque::new(),
            folded: 0,
            split: 0,
            since_split: Sums::EMPTY,
            powers: vec![1.0],
        };
        Self { states: vec![0; 64], oldest: 0, end: 0, quiet_from: 0, events: Box::new(events) }
    }

    #[inline(always)]
    pub fn push<S: Shape>(&mut self, step: &Step<'_, S>) {
        let waiting = self.end - self.oldest + 1;
        if waiting >= self.events.powers.len() {
            cold_path();
            self.states = self.events.grow(std::mem::take(&mut self.states), step.gamma);
        }
        *self.state(self.end) = step.x.state();
        if !is_quiet(step) {
            self.events.push(self.end, Sums { rewards: step.reward, rho: step.rho });
            self.quiet_from = self.end + 1;
        }
        self.end += 1;
    }

    /// Takes out the oldest state if it has waited `n` steps.
    #[inline(always)]
    pub fn pop(&mut self, n: u32) -> Option<Due> {
        let (oldest, steps) = (self.oldest, self.end - self.oldest);
        if steps < n as usize {
            return None;
        }
        self.oldest += 1;
        let sums =
            if oldest < self.quiet_from { self.events.take(oldest, self.end) } else { Sums::EMPTY };
        Some(Due { state: *self.state(oldest), steps, sums, fade: self.events.powers[steps - 1] })
    }

    /// Takes out every state, oldest first, at an episode's end.
    #[inline(always)]
    pub fn drain(&mut self, mut visit: impl FnMut(Due)) {
        let (end, mut position) = (self.end, std::mem::replace(&mut self.oldest, self.end));
        let (states, events) = (&self.states[..], &mut *self.events);
        while position < end {
            // Up to the next event, returns differ only by their discount.
            let until = events.list.front().map_or(end - 1, |event| event.0);
            let sums = if events.list.is_empty() { Sums::EMPTY } else { events.take(until, end) };
            let powers = &events.powers[..];
            while position <= until {
                let (state, steps) = (states[position & (states.len() - 1)], end - position);
                let sums = Sums { rewards: powers[until - position] * sums.rewards, ..sums };
                visit(Due { state, steps, sums, fade: powers[steps - 1] });
                position += 1;
            }
        }
    }

    #[inline(always)]
    fn state(&mut self, position: usize) -> &mut u32 {
        let mask = self.states.len() - 1;
        &mut self.states[position & mask]
    }
}

impl Events {
    /// Makes room for more waiting states. Two copies of a ring have every entry where a ring of
    /// twice the length looks for it.
    #[inline(never)]
    fn grow(&mut self, states: Vec<u32>, gamma: f64) -> Vec<u32> {
        let states = if self.powers.len() < states.len() { states } else { states.repeat(2) };
        while self.powers.len() < states.len() {
            self.powers.push(super::next_power(&self.powers, gamma));
        }
        states
    }

    #[inline(always)]
    fn push(&mut self, position: usize, sums: Sums) {
        self.list.push_back((position, sums));
        if self.folded > 0 {
            self.since_split = self.since_split.then(self.powers[position - self.split], sums);
        }
    }

    /// The sums from `oldest` to `end`. An event at `oldest` is then done with.
    #[inline(always)]
    fn take(&mut self, oldest: usize, end: usize) -> Sums {
        if self.folded == 0 {
            let mut later = (end, Sums::EMPTY);
            for event in self.list.iter_mut().rev() {
                event.1 = event.1.then(self.powers[later.0 - event.0], later.1);
                later = *event;
            }
            (self.folded, self.split, self.since_split) = (self.list.len(), end, Sums::EMPTY);
        }
        let (position, sums) = self.list[0];
        if position == oldest {
            self.list.pop_front();
            self.folded -= 1;
        }
        let to_split = Sums { rewards: self.powers[position - oldest] * sums.rewards, ..sums };
        to_split.then(self.powers[self.split - oldest], self.since_split)
    }
}

//! The recent steps that n-step methods wait on.

use std::collections::VecDeque;

use super::direction::Pair;
use super::state::{Action, KeptState, Sizes};
use super::step::ControlStep;
use super::traits::Memory;
use crate::Depth;
use crate::lanes::{Lanes, Shape, flushed};

/// The visits that are still gathering their n rewards.
pub struct Window<S: Shape> {
    /// The newest first.
    frames: VecDeque<Box<Frame<S>>>,
    /// Each frame's discounted rewards so far, in the same order.
    rewards: VecDeque<Lanes<S>>,
    /// Frames to use again. They are boxed as they move to and fro at every step.
    spare: Vec<Box<Frame<S>>>,
    /// How many of the newest frames each lane has yet to update.
    waiting: Lanes<S>,
    /// How many of those may go on waiting after the latest step.
    may_wait: Lanes<S>,
    /// γ to the power of each position.
    gamma_powers: Vec<f64>,
    /// The power of γ that the next visit has, by its time in its episode.
    episode_discount: Lanes<S>,
}

/// A copy of one step of every lane.
struct Frame<S: Shape> {
    state: KeptState,
    action: Action<S>,
    reward: Lanes<S>,
    episode_discount: Lanes<S>,
}

/// An earlier state and action, whose return is complete in some lanes.
pub struct Visit<'a, S: Shape> {
    /// Its features.
    pub x: Pair<'a, S>,
    /// The discounted sum of the rewards since.
    pub rewards: Lanes<S>,
    /// The discount on the value of the step's next state: γⁿ, or 0 if the episode terminated.
    pub discount: Lanes<S>,
    /// γᵗ, where t is the visit's time in its episode.
    pub episode_discount: Lanes<S>,
    /// The step size, and what it was multiplied by. Both are 0 in the other lanes.
    pub alpha: Lanes<S>,
    /// See `alpha`.
    pub pace: Lanes<S>,
    frames: &'a VecDeque<Box<Frame<S>>>,
    position: usize,
}

/// A step after a visit's own.
pub struct LaterStep<'a, S: Shape> {
    /// The reward that came with reaching its state.
    pub reward: Lanes<S>,
    /// That state, and the action taken there.
    pub x: Pair<'a, S>,
}

impl<S: Shape> Default for Window<S> {
    fn default() -> Self {
        Self {
            frames: VecDeque::new(),
            rewards: VecDeque::new(),
            spare: Vec::new(),
            waiting: Lanes::zero(),
            may_wait: Lanes::zero(),
            gamma_powers: vec![1.0],
            episode_discount: Lanes::splat(1.0),
        }
    }
}

impl<S: Shape> Window<S> {
    /// Adds a step. [`next_visit`](Self::next_visit) then gives the visits that it completes.
    #[inline(always)]
    pub fn push(&mut self, n: &Depth<S>, step: &ControlStep<'_, S>) {
        let needed = self.waiting.greatest() as usize;
        while self.frames.len() > needed {
            self.spare.extend(self.frames.pop_back());
        }
        self.rewards.truncate(needed);
        self.may_wait = step.is_last.select(Lanes::zero(), n.value - 1.0);
        self.remember(step);
    }

    /// The oldest visit whose return is complete: one that has n rewards or, at the end of an
    /// episode, any that is left.
    #[inline(always)]
    pub fn next_visit<'a>(&'a mut self, step: &ControlStep<'a, S>) -> Option<Visit<'a, S>> {
        if self.waiting.lanes_at_most(self.may_wait).count_ones() as usize == S::LANES {
            return None;
        }
        let overdue = self.waiting.if_at_most(self.may_wait, Lanes::zero(), self.waiting);
        let oldest = overdue.greatest();
        let is_due = Lanes::splat(oldest).is_at_most(overdue);
        self.waiting -= is_due;
        Some(self.visit(oldest as usize - 1, is_due, step))
    }

    #[inline(always)]
    fn remember(&mut self, step: &ControlStep<'_, S>) {
        let mut frame = self.spare.pop().unwrap_or_else(Frame::empty);
        frame.state.set(step.x.state);
        frame.action = step.x.action;
        frame.reward = step.reward;
        frame.episode_discount = self.episode_discount;
        self.frames.push_front(frame);
        self.rewards.push_front(Lanes::zero());
        if self.gamma_powers.len() < self.frames.len() {
            let power = self.gamma_powers[self.gamma_powers.len() - 1] * step.gamma.get(0);
            self.gamma_powers.push(flushed::<S, f64>(power));
        }
        let (newer, older) = self.rewards.as_mut_slices();
        let (newer_powers, older_powers) = self.gamma_powers.split_at(newer.len());
        for (sums, powers) in [(newer, newer_powers), (older, older_powers)] {
            for (sum, &power) in sums.iter_mut().zip(powers) {
                *sum += power * step.reward;
            }
        }
        self.waiting += 1.0 - step.is_starting;
        self.episode_discount = self.episode_discount.faded(step.gamma);
    }

    #[inline(always)]
    fn visit<'a>(
        &'a self,
        position: usize,
        is_due: Lanes<S>,
        step: &ControlStep<'a, S>,
    ) -> Visit<'a, S> {
        let frame = &self.frames[position];
        Visit {
            x: frame.pair(step.next.sizes),
            rewards: self.rewards[position],
            discount: self.gamma_powers[position] * step.discount,
            episode_discount: frame.episode_discount,
            alpha: is_due * step.alpha,
            pace: is_due * step.pace,
            frames: &self.frames,
            position,
        }
    }
}

impl<'a, S: Shape> Visit<'a, S> {
    /// The steps after its own, from the newest back.
    #[inline(always)]
    pub fn later_steps(&self) -> impl Iterator<Item = LaterStep<'a, S>> {
        (0..self.position).map(
            #[inline(always)]
            |position| {
                let x = self.frames[position].pair(self.x.state.sizes);
                LaterStep { reward: self.frames[position + 1].reward, x }
            },
        )
    }
}

impl<S: Shape> Memory<S> for Window<S> {
    fn start_run(&mut self, lane: usize, _initial: &[f64]) {
        self.waiting.as_mut_slice()[lane] = 0.0;
    }

    fn save(&self, _lane: usize, _out: &mut Vec<f64>) {}

    fn load(&mut self, lane: usize, _saved: &mut &[f64]) {
        self.start_run(lane, &[]);
    }

    #[inline(always)]
    fn start_episode(&mut self, is_starting: Lanes<S>) {
        self.episode_discount = is_starting.select(Lanes::splat(1.0), self.episode_discount);
    }
}

impl<S: Shape> Frame<S> {
    fn empty() -> Box<Self> {
        let zero = Lanes::zero();
        let state = KeptState::default();
        Box::new(Self { state, action: Action(zero), reward: zero, episode_discount: zero })
    }

    #[inline(always)]
    fn pair<'a>(&'a self, sizes: &'a Sizes<S>) -> Pair<'a, S> {
        Pair::new(self.state.get(sizes), self.action)
    }
}

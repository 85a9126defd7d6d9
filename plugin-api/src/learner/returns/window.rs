//! A block's way through the history: each visit's return, once it is due.

use std::ops::Range;

use super::history::{Episode, Totals};
use super::staggered::Staggered;
use super::{Next, Return, Returns};
use crate::abi;
use crate::learner::block::{Chunk, Run};
use crate::learner::grouping::Grouping;
use crate::learner::schedule::Schedule;
use crate::learner::{Lanes, Learner, Row, Shape};

/// The visits whose returns a block has yet to learn from.
pub struct Window<S: Shape> {
    /// How many of the steps before the chunk wait for their returns, in the lane of least n.
    waiting: usize,
    /// The least n.
    n: usize,
    /// The step size at each of the chunk's steps, if it changes.
    alphas: Vec<Lanes<S>>,
    totals: Totals,
    /// Serves lanes that differ in n.
    staggered: Option<Box<Staggered<S>>>,
}

impl<S: Shape> Default for Window<S> {
    fn default() -> Self {
        let (waiting, n, alphas, totals, staggered) = Default::default();
        Self { waiting, n, alphas, totals, staggered }
    }
}

impl<S: Shape> Window<S> {
    /// Lanes that differ in n are mixed only with one-hot features.
    const IS_STAGGERED: bool = S::Grouping::IS_MIXED && S::LAYOUT == abi::ONE_HOT;

    /// Starts a run.
    pub fn clear(&mut self) {
        self.waiting = 0;
    }

    #[inline(always)]
    pub(super) fn prepare(
        &mut self,
        depths: Option<&[u32]>,
        chunk: &Chunk<'_>,
        schedule: &mut Schedule<S>,
    ) {
        let (history, depths) = (chunk.history, depths.unwrap_or(&[u32::MAX]));
        self.alphas.clear();
        if schedule.constant().is_none() {
            for index in 0..chunk.transitions.len() {
                self.alphas.push(schedule.next(chunk.factors, index));
            }
        }
        if Self::IS_STAGGERED {
            let new = || Box::new(Staggered::new(depths, chunk.problem.gamma));
            let staggered = self.staggered.get_or_insert_with(new);
            staggered.load(chunk);
            self.n = staggered.least;
        } else {
            self.n = depths[0] as usize;
            history.totals(&[self.n], &mut self.totals);
        }
    }

    #[inline(always)]
    pub(super) fn teach<L: Learner<S, Returns>, const HAS_RATIOS: bool>(
        &mut self,
        run: &mut Run<S, L>,
        settings: &L::Settings,
        chunk: &Chunk<'_>,
    ) {
        let (history, n) = (chunk.history, self.n);
        let constant = run.schedule.constant();
        let alphas = Alphas { constant: constant.unwrap_or(Lanes::zero()), each: &self.alphas };
        let mut pupil = Pupil::<S, L, HAS_RATIOS> { run, settings, chunk, alphas };
        let mut oldest = history.fresh - self.waiting;
        for episode in &history.episodes {
            // Returns of n steps come first, and then those that stop at the last step.
            let open_end = episode.end - usize::from(episode.is_closed);
            let whole = if open_end > history.fresh { (open_end + 1).saturating_sub(n) } else { 0 };
            let whole = oldest..whole.max(oldest);
            if let Some(staggered) = self.staggered.as_mut().filter(|_| Self::IS_STAGGERED) {
                staggered.teach(&mut pupil, episode, whole.end);
            } else if !Self::IS_STAGGERED && !whole.is_empty() {
                pupil.learn_whole(whole.clone(), n, &self.totals);
            }
            oldest = match episode.ending {
                abi::CONTINUING => (episode.end + 1).saturating_sub(n).max(oldest),
                _ => episode.end,
            };
            if episode.is_closed {
                pupil.learn_tails(whole.end..oldest, episode);
            }
        }
        self.waiting = history.steps.len() - oldest;
    }
}

/// The step size at each of a chunk's steps.
pub(super) struct Alphas<'a, S: Shape> {
    pub constant: Lanes<S>,
    /// Empty if it is constant.
    pub each: &'a [Lanes<S>],
}

/// A learner, with all that its returns are made from.
pub(super) struct Pupil<'a, S: Shape, L: Learner<S, Returns>, const HAS_RATIOS: bool> {
    pub run: &'a mut Run<S, L>,
    pub settings: &'a L::Settings,
    pub chunk: &'a Chunk<'a>,
    pub alphas: Alphas<'a, S>,
}

impl<S: Shape, L: Learner<S, Returns>, const HAS_RATIOS: bool> Pupil<'_, S, L, HAS_RATIOS> {
    /// Returns of `n` steps.
    #[inline(always)]
    fn learn_whole(&mut self, visits: Range<usize>, n: usize, totals: &Totals) {
        let (history, rows, count) = (self.chunk.history, self.chunk.rows(), visits.len());
        let first_end = visits.start + n - 1;
        let (visits, lasts) = (&history.steps[visits], &history.steps[first_end..][..count]);
        let offset = first_end - history.fresh;
        let rewards = totals.rewards.get(offset..).unwrap_or_default();
        let rhos = totals.rhos.get(offset..).filter(|_| HAS_RATIOS).unwrap_or_default();
        let alphas = self.alphas.each.get(offset..).unwrap_or_default();
        let (steps, discount) = (Lanes::splat(n as f64), Lanes::splat(history.powers[n]));
        for at in 0..count {
            let due = &mut Return {
                x: rows.of(visits[at].state),
                steps,
                rewards: Lanes::splat(*rewards.get(at).unwrap_or(&0.0)),
                rho: Lanes::splat(*rhos.get(at).unwrap_or(&1.0)),
                alpha: *alphas.get(at).unwrap_or(&self.alphas.constant),
                discount,
                next: Next::Row(rows.of(lasts[at].next)),
                is_due: None,
                errors: &mut self.run.errors,
            };
            self.run.learner.update(self.settings, due);
        }
    }

    /// Returns that stop at the episode's last step.
    #[inline(always)]
    fn learn_tails(&mut self, visits: Range<usize>, episode: &Episode) {
        let (history, rows) = (self.chunk.history, self.chunk.rows::<S>());
        let last = episode.end - 1;
        let alpha = *self.alphas.each.get(last - history.fresh).unwrap_or(&self.alphas.constant);
        let next_x: Row<'_, S> = rows.of(history.steps[last].next);
        let (states, tails) = (&history.steps[visits.clone()], &history.tails[visits.clone()]);
        for ((visit, step), tail) in visits.zip(states).zip(tails) {
            let (steps, is_terminal) = (episode.end - visit, episode.ending == abi::TERMINATED);
            let due = &mut Return {
                x: rows.of(step.state),
                steps: Lanes::splat(steps as i64 as f64),
                rewards: Lanes::splat(tail.rewards),
                rho: Lanes::splat(if HAS_RATIOS { tail.rho } else { 1.0 }),
                alpha,
                discount: Lanes::splat(episode.discount(history, steps)),
                next: if is_terminal { Next::Terminal } else { Next::Row(next_x) },
                is_due: None,
                errors: &mut self.run.errors,
            };
            self.run.learner.update(self.settings, due);
        }
    }
}

//! Returns for lanes that differ in n, with one-hot features.
//!
//! The lanes go through the visits together, each looking ahead by its own n. So they all change
//! the same weight at once, and each still makes its own updates in their true order. A visit near
//! either end of a chunk is due in only some lanes, and comes up again for the others.

use std::ops::Range;

use super::gather::Gather;
use super::item::{Bootstrap, DueLanes, Return, Returns};
use super::updater::Updater;
use crate::lanes::{Lanes, Shape};
use crate::learner::chunk::Chunk;
use crate::learner::history::{Episode, Totals};
use crate::learner::traits::Learner;

pub(super) struct Staggered<S: Shape> {
    /// Each lane's n.
    n: Lanes<S>,
    /// γⁿ
    discount: Lanes<S>,
    /// The different values of n, greatest first.
    descending: Vec<usize>,
    /// Aligned groups of this many lanes agree on n.
    pitch: usize,
    /// The n of each of those groups, and their sums.
    groups: Vec<usize>,
    totals: Totals,
    gather: Gather,
}

impl<S: Shape> Staggered<S> {
    pub fn new(depths: &[u32], gamma: f64) -> Self {
        // Lanes that are not in use repeat the first.
        let n = Lanes::<S>::from_fn(|lane| f64::from(*depths.get(lane).unwrap_or(&depths[0])));
        let mut descending: Vec<usize> = depths.iter().map(|&n| n as usize).collect();
        descending.sort_by(|a, b| b.cmp(a));
        descending.dedup();
        let agree = |group: &[f64]| group.iter().all(|&n| n == group[0]);
        let is_pitch = |&pitch: &usize| n.as_slice().chunks(pitch).all(agree);
        let pitch = [8, 4, 2].into_iter().find(is_pitch).unwrap_or(1);
        Self {
            n,
            discount: n.map(|n| gamma.powf(n)),
            descending,
            pitch,
            groups: n.as_slice().iter().step_by(pitch).map(|&n| n as usize).collect(),
            totals: Totals::default(),
            gather: Gather::new(n.as_slice().iter().map(|&n| n as usize)),
        }
    }

    pub fn is_for(&self, depths: &[u32]) -> bool {
        depths.iter().zip(self.n.as_slice()).all(|(&depth, &n)| f64::from(depth) == n)
    }

    pub fn least(&self) -> usize {
        self.descending[self.descending.len() - 1]
    }

    #[inline(always)]
    pub fn load(&mut self, chunk: &Chunk<'_>) {
        self.gather.load::<S>(chunk);
        chunk.history.totals(&self.groups, &mut self.totals);
    }

    /// Learns from the episode's returns that fall due in the chunk, but for the tails of the
    /// visits from `until` on, which every lane has.
    #[inline(always)]
    pub fn learn<L: Learner<S, Returns>, const HAS_RATIOS: bool>(
        &self,
        updater: &mut Updater<'_, S, L, HAS_RATIOS>,
        episode: &Episode,
        until: usize,
    ) {
        let last_steps = episode.start.max(updater.chunk.history.chunk_start)..episode.open_end();
        let first_visit =
            |last_step: usize, n| (last_step + 1).saturating_sub(n).max(episode.start);
        // After a short chunk, values of n that are far apart are due for separate visits.
        for near in self.descending.chunk_by(|a, b| a - b <= last_steps.len()) {
            let first = first_visit(last_steps.start, near[0]);
            let end = first_visit(last_steps.end, near[near.len() - 1]);
            // A constant pitch lets the compiler fetch each group in one piece.
            match self.pitch {
                8 => self.learn_full(updater, first..end, &last_steps, 8),
                4 => self.learn_full(updater, first..end, &last_steps, 4),
                2 => self.learn_full(updater, first..end, &last_steps, 2),
                _ => self.learn_full(updater, first..end, &last_steps, 1),
            }
        }
        if episode.is_closed {
            let first = first_visit(last_steps.end, self.descending[0]);
            updater.learn_tails(first..until.max(first), episode, Some(self.n));
        }
    }

    /// Learns from the visits' returns of n steps, in the lanes where they end in `last_steps`.
    #[inline(always)]
    fn learn_full<L: Learner<S, Returns>, const HAS_RATIOS: bool>(
        &self,
        updater: &mut Updater<'_, S, L, HAS_RATIOS>,
        visits: Range<usize>,
        last_steps: &Range<usize>,
        pitch: usize,
    ) {
        let Updater { state, settings, chunk, alphas } = updater;
        let history = chunk.history;
        let rows = chunk.rows();
        let Self { n, discount, totals, .. } = self;
        let (rewards, rhos) = (totals.rewards.as_slice(), totals.rhos.as_slice());
        let mut lookahead = self.gather.at(visits.start.wrapping_sub(history.chunk_start), pitch);
        // Measured from the middle of `last_steps`, one comparison tests both its ends.
        let half_width = (last_steps.len() as f64 - 1.0) / 2.0;
        let middle = last_steps.start as f64 + half_width;
        let mut past_middle = *n + (visits.start as f64 - 1.0 - middle);
        for visit in &history.steps[visits] {
            let mut due = Return {
                x: rows.of(visit.state),
                steps: *n,
                rewards: Lanes::zero(),
                rho: Lanes::splat(1.0),
                alpha: alphas.at(lookahead),
                discount: *discount,
                bootstrap: Bootstrap::PerLane(lookahead),
                due_lanes: None,
                errors: &mut state.errors,
            };
            if !rewards.is_empty() {
                due.rewards = lookahead.of_groups(rewards, totals.stride);
            }
            if HAS_RATIOS && !rhos.is_empty() {
                due.rho = lookahead.of_groups(rhos, totals.stride);
            }
            let due_lanes = DueLanes { numbers: past_middle.abs(), limit: half_width.into() };
            due.restrict_to(due_lanes, HAS_RATIOS);
            state.learner.update(settings, &mut due);
            lookahead.advance();
            past_middle += 1.0;
        }
    }
}

//! Returns for lanes that differ in n, with one-hot features.
//!
//! The lanes go through the visits together, each looking ahead by its own n. So they all change
//! the same weight at once, and each still makes its own updates in their true order. A visit near
//! either end of a chunk is due in only some lanes, and comes up again for the others.

use std::ops::Range;

use super::gather::{Gather, Lookahead};
use super::item::{Bootstrap, Return, Returns};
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
    pub least: usize,
    greatest: usize,
    /// Aligned groups of this many lanes agree on n.
    pitch: usize,
    gather: Gather,
    /// The n of each of those groups, and their sums.
    groups: Vec<usize>,
    totals: Totals,
}

impl<S: Shape> Staggered<S> {
    pub fn new(depths: &[u32], gamma: f64) -> Self {
        // Lanes that are not in use repeat the first.
        let n = Lanes::<S>::from_fn(|lane| f64::from(*depths.get(lane).unwrap_or(&depths[0])));
        let mut descending: Vec<usize> = depths.iter().map(|&n| n as usize).collect();
        descending.sort_by(|a, b| b.cmp(a));
        descending.dedup();
        let greatest = descending[0];
        let least = descending[descending.len() - 1];
        let agree = |group: &[f64]| group.iter().all(|&n| n == group[0]);
        let pitch =
            [8, 4, 2].into_iter().find(|&pitch| n.as_slice().chunks(pitch).all(agree)).unwrap_or(1);
        Self {
            n,
            discount: n.map(|n| gamma.powf(n)),
            descending,
            least,
            greatest,
            pitch,
            gather: Gather::new(n.as_slice().iter().map(|&n| n as u32 - least as u32).collect()),
            groups: n.as_slice().iter().step_by(pitch).map(|&n| n as usize).collect(),
            totals: Totals::default(),
        }
    }

    pub fn is_for(&self, depths: &[u32]) -> bool {
        depths.iter().zip(self.n.as_slice()).all(|(&depth, &n)| f64::from(depth) == n)
    }

    #[inline(always)]
    pub fn load(&mut self, chunk: &Chunk<'_>) {
        self.gather.load::<S>(chunk);
        chunk.history.totals(&self.groups, &mut self.totals);
    }

    /// Learns from the episode's visits before `until` that are due in any lane.
    #[inline(always)]
    pub fn learn<L: Learner<S, Returns>, const HAS_RATIOS: bool>(
        &mut self,
        updater: &mut Updater<'_, S, L, HAS_RATIOS>,
        episode: &Episode,
        until: usize,
    ) {
        let history = updater.chunk.history;
        let descending = std::mem::take(&mut self.descending);
        // After a short chunk, values of n that are far apart are due for separate visits.
        let gap = if episode.is_closed { usize::MAX } else { updater.chunk.transitions.len() };
        for near in descending.chunk_by(|a, b| a - b <= gap) {
            let first = (history.chunk_start + 1).saturating_sub(near[0]).max(episode.start);
            let end = (episode.end + 1).saturating_sub(near[near.len() - 1]).min(until);
            // A constant pitch lets the compiler fetch each group in one piece.
            match self.pitch {
                8 => self.learn_visits(updater, episode, first..end, 8),
                4 => self.learn_visits(updater, episode, first..end, 4),
                2 => self.learn_visits(updater, episode, first..end, 2),
                _ => self.learn_visits(updater, episode, first..end, 1),
            }
        }
        self.descending = descending;
    }

    #[inline(always)]
    fn learn_visits<L: Learner<S, Returns>, const HAS_RATIOS: bool>(
        &mut self,
        updater: &mut Updater<'_, S, L, HAS_RATIOS>,
        episode: &Episode,
        Range { mut start, end }: Range<usize>,
        pitch: usize,
    ) {
        // For these visits, every lane is due and has all its n steps.
        let inside_start = (updater.chunk.history.chunk_start + 1).saturating_sub(self.least);
        let inside_end =
            (episode.end + usize::from(!episode.is_closed)).saturating_sub(self.greatest);
        let inside = inside_start..inside_end;
        while start < end {
            let border = [inside.start, inside.end].into_iter().filter(|&it| it > start).min();
            let visits = start..end.min(border.unwrap_or(end));
            start = visits.end;
            if inside.contains(&visits.start) {
                self.learn_inside(updater, visits, pitch);
            } else {
                self.learn_edge(updater, episode, visits, pitch);
            }
        }
    }

    #[inline(always)]
    fn learn_inside<L: Learner<S, Returns>, const HAS_RATIOS: bool>(
        &self,
        updater: &mut Updater<'_, S, L, HAS_RATIOS>,
        visits: Range<usize>,
        pitch: usize,
    ) {
        let Updater { state, settings, chunk, alphas } = updater;
        let rows = chunk.rows();
        let first = visits.start + self.least - 1 - chunk.history.chunk_start;
        let totals = Some(&self.totals).filter(|it| !it.rewards.is_empty());
        let gather = &self.gather;
        let steps = self.n;
        let discount = self.discount;
        for (at, visit) in chunk.history.steps[visits].iter().enumerate() {
            let lookahead = gather.ahead(first + at, pitch);
            let LaneSums { rewards, rho } = sums(totals, lookahead, HAS_RATIOS);
            let due = &mut Return {
                x: rows.of(visit.state),
                steps,
                rewards,
                rho,
                alpha: alphas.at(lookahead),
                discount,
                bootstrap: Bootstrap::PerLane(lookahead),
                is_due: None,
                errors: &mut state.errors,
            };
            state.learner.update(settings, due);
        }
    }

    /// Visits for which some lanes are not due, or meet the episode's end.
    #[inline(always)]
    fn learn_edge<L: Learner<S, Returns>, const HAS_RATIOS: bool>(
        &mut self,
        updater: &mut Updater<'_, S, L, HAS_RATIOS>,
        episode: &Episode,
        visits: Range<usize>,
        pitch: usize,
    ) {
        let Updater { state, settings, chunk, alphas } = updater;
        let history = chunk.history;
        let rows = chunk.rows();
        let n = self.n;
        let zero = Lanes::zero();
        let one = Lanes::splat(1.0);
        let last = episode.end - 1 - history.chunk_start;
        let totals = Some(&self.totals).filter(|it| !it.rewards.is_empty());
        for visit in visits {
            let steps_before_chunk = history.chunk_start as i32 - visit as i32;
            let steps_left = episode.end - visit;
            let first = self.least as i32 - 1 - steps_before_chunk;
            let lookahead = self.gather.clamped::<S>(first, last as u16, pitch);
            let LaneSums { mut rewards, mut rho } = sums(totals, lookahead, HAS_RATIOS);
            let mut steps = n;
            let mut discount = self.discount;
            let longest = f64::from(steps_left as i32);
            // A return that ended before the chunk has been learned from already.
            let mut is_due = n.if_at_most(f64::from(steps_before_chunk), zero, one);
            if !episode.is_closed {
                is_due = n.if_at_most(longest, is_due, zero);
            } else if steps_left <= self.greatest {
                let tail = history.tails[visit];
                let longest_full = longest - 1.0;
                steps = n.if_at_most(longest_full, n, longest.into());
                rewards = n.if_at_most(longest_full, rewards, tail.rewards.into());
                rho = n.if_at_most(longest_full, rho, tail.rho.into());
                let tail_discount = episode.discount(history, steps_left);
                discount = n.if_at_most(longest_full, discount, tail_discount.into());
            }
            let alpha = alphas.at(lookahead);
            let due = &mut Return {
                x: rows.of(history.steps[visit].state),
                steps,
                rewards,
                // What a lane that is not due has summed may be anything, even infinite.
                rho: if HAS_RATIOS { is_due.if_at_most(0.0, zero, rho) } else { one },
                alpha: alpha * is_due,
                discount,
                bootstrap: Bootstrap::PerLane(lookahead),
                is_due: Some(is_due),
                errors: &mut state.errors,
            };
            state.learner.update(settings, due);
        }
    }
}

struct LaneSums<S: Shape> {
    rewards: Lanes<S>,
    rho: Lanes<S>,
}

/// The rewards and the ratios of the n steps up to the one that each lane looks at.
#[inline(always)]
fn sums<S: Shape>(
    totals: Option<&Totals>,
    lookahead: Lookahead<'_>,
    has_ratios: bool,
) -> LaneSums<S> {
    let one = Lanes::splat(1.0);
    let Some(Totals { rewards, rhos, stride }) = totals else {
        return LaneSums { rewards: Lanes::zero(), rho: one };
    };
    LaneSums {
        rewards: lookahead.of_groups(rewards, *stride),
        rho: if has_ratios { lookahead.of_groups(rhos, *stride) } else { one },
    }
}

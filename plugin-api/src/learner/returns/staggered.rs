//! Returns for lanes that differ in n, with one-hot features.
//!
//! The lanes go through the visits together, each looking ahead by its own n. So they all change
//! the same weight at once, and each still makes its own updates in their true order. A visit near
//! either end of a chunk is due in only some lanes, and comes up again for the others.

use std::ops::Range;

use super::gather::{Aim, Gather};
use super::history::{Episode, Totals};
use super::window::{Alphas, Pupil};
use super::{Next, Return, Returns};
use crate::learner::block::Chunk;
use crate::learner::{Lanes, Learner, Shape};

pub(super) struct Staggered<S: Shape> {
    /// Each lane's n, which never changes.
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
        let n = Lanes::<S>::from_fn(|lane| depths[lane % depths.len()].into());
        let mut descending: Vec<usize> = depths.iter().map(|&n| n as usize).collect();
        descending.sort_by(|a, b| b.cmp(a));
        descending.dedup();
        let (greatest, least) = (descending[0], descending[descending.len() - 1]);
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

    #[inline(always)]
    pub fn load(&mut self, chunk: &Chunk<'_>) {
        self.gather.load::<S>(chunk);
        chunk.history.totals(&self.groups, &mut self.totals);
    }

    /// Teaches the episode's visits before `until` that are due in any lane.
    #[inline(always)]
    pub fn teach<L: Learner<S, Returns>, const HAS_RATIOS: bool>(
        &mut self,
        pupil: &mut Pupil<'_, S, L, HAS_RATIOS>,
        episode: &Episode,
        until: usize,
    ) {
        let (history, descending) = (pupil.chunk.history, std::mem::take(&mut self.descending));
        // After a short chunk, values of n that are far apart are due for separate visits.
        let gap = if episode.is_closed { usize::MAX } else { pupil.chunk.transitions.len() };
        for near in descending.chunk_by(|a, b| a - b <= gap) {
            let first = (history.fresh + 1).saturating_sub(near[0]).max(episode.start);
            let end = (episode.end + 1).saturating_sub(near[near.len() - 1]).min(until);
            // A constant pitch lets the compiler fetch each group in one piece.
            match self.pitch {
                8 => self.teach_visits(pupil, episode, first..end, 8),
                4 => self.teach_visits(pupil, episode, first..end, 4),
                2 => self.teach_visits(pupil, episode, first..end, 2),
                _ => self.teach_visits(pupil, episode, first..end, 1),
            }
        }
        self.descending = descending;
    }

    #[inline(always)]
    fn teach_visits<L: Learner<S, Returns>, const HAS_RATIOS: bool>(
        &mut self,
        pupil: &mut Pupil<'_, S, L, HAS_RATIOS>,
        episode: &Episode,
        Range { mut start, end }: Range<usize>,
        pitch: usize,
    ) {
        // For these visits, every lane is due and has all its n steps.
        let inside = (pupil.chunk.history.fresh + 1).saturating_sub(self.least)
            ..(episode.end + usize::from(!episode.is_closed)).saturating_sub(self.greatest);
        while start < end {
            let border = [inside.start, inside.end].into_iter().filter(|&it| it > start).min();
            let visits = start..end.min(border.unwrap_or(end));
            start = visits.end;
            if inside.contains(&visits.start) {
                self.teach_inside(pupil, visits, pitch);
            } else {
                self.teach_edge(pupil, episode, visits, pitch);
            }
        }
    }

    #[inline(always)]
    fn teach_inside<L: Learner<S, Returns>, const HAS_RATIOS: bool>(
        &self,
        pupil: &mut Pupil<'_, S, L, HAS_RATIOS>,
        visits: Range<usize>,
        pitch: usize,
    ) {
        let Pupil { run, settings, chunk, alphas } = pupil;
        let (rows, first) = (chunk.rows(), visits.start + self.least - 1 - chunk.history.fresh);
        let totals = Some(&self.totals).filter(|it| !it.rewards.is_empty());
        let (gather, steps, discount) = (&self.gather, self.n, self.discount);
        for (at, visit) in chunk.history.steps[visits].iter().enumerate() {
            let aim = gather.ahead(first + at, pitch);
            let [rewards, rho] = sums(totals, aim, HAS_RATIOS);
            let due = &mut Return {
                x: rows.of(visit.state),
                steps,
                rewards,
                rho,
                alpha: alphas.at(aim),
                discount,
                next: Next::Each(aim),
                is_due: None,
                errors: &mut run.errors,
            };
            run.learner.update(settings, due);
        }
    }

    /// Visits for which some lanes are not due, or meet the episode's end.
    #[inline(always)]
    fn teach_edge<L: Learner<S, Returns>, const HAS_RATIOS: bool>(
        &mut self,
        pupil: &mut Pupil<'_, S, L, HAS_RATIOS>,
        episode: &Episode,
        visits: Range<usize>,
        pitch: usize,
    ) {
        let Pupil { run, settings, chunk, alphas } = pupil;
        let (history, rows, n) = (chunk.history, chunk.rows(), self.n);
        let (zero, one, last) = (Lanes::zero(), Lanes::splat(1.0), episode.end - 1 - history.fresh);
        let totals = Some(&self.totals).filter(|it| !it.rewards.is_empty());
        for visit in visits {
            let (before, left) = (history.fresh as i32 - visit as i32, episode.end - visit);
            let aim = self.gather.clamped::<S>(self.least as i32 - 1 - before, last as u16, pitch);
            let [mut rewards, mut rho] = sums(totals, aim, HAS_RATIOS);
            let (mut steps, mut discount, room) = (n, self.discount, f64::from(left as i32));
            let mut is_due = n.if_at_most(f64::from(before), zero, one);
            if !episode.is_closed {
                is_due = n.if_at_most(room, is_due, zero);
            } else if left <= self.greatest {
                let (tail, short) = (history.tails[visit], room - 1.0);
                steps = n.if_at_most(short, n, room.into());
                rewards = n.if_at_most(short, rewards, tail.rewards.into());
                rho = n.if_at_most(short, rho, tail.rho.into());
                discount = n.if_at_most(short, discount, episode.discount(history, left).into());
            }
            let alpha = alphas.at(aim);
            let due = &mut Return {
                x: rows.of(history.steps[visit].state),
                steps,
                rewards,
                // What a lane that is not due has summed may be anything, even infinite.
                rho: if HAS_RATIOS { is_due.if_at_most(0.0, zero, rho) } else { one },
                alpha: alpha * is_due,
                discount,
                next: Next::Each(aim),
                is_due: Some(is_due),
                errors: &mut run.errors,
            };
            run.learner.update(settings, due);
        }
    }
}

/// The rewards and the ratios of the n steps up to where each lane is aimed.
#[inline(always)]
fn sums<S: Shape>(totals: Option<&Totals>, aim: Aim<'_>, has_ratios: bool) -> [Lanes<S>; 2] {
    let (zero, one) = (Lanes::zero(), Lanes::splat(1.0));
    let Some(Totals { rewards, rhos, stride }) = totals else { return [zero, one] };
    [aim.of_groups(rewards, *stride), if has_ratios { aim.of_groups(rhos, *stride) } else { one }]
}

impl<S: Shape> Alphas<'_, S> {
    #[inline(always)]
    fn at(&self, aim: Aim<'_>) -> Lanes<S> {
        if self.each.is_empty() { self.constant } else { aim.of_steps(self.each) }
    }
}

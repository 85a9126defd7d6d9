//! Making returns, and giving them to the learner.

use std::hint::cold_path;
use std::ops::Range;

use super::gather::Lookahead;
use super::item::{Bootstrap, DueLanes, Return, Returns};
use crate::abi;
use crate::lanes::{Lanes, Shape};
use crate::learner::chunk::Chunk;
use crate::learner::history::{Episode, Totals};
use crate::learner::rows::Row;
use crate::learner::traits::{Learner, RunState};

/// The step size at each of a chunk's steps.
pub(super) struct StepSizes<'a, S: Shape> {
    pub constant: Lanes<S>,
    /// Empty if it is constant.
    pub per_step: &'a [Lanes<S>],
}

impl<S: Shape> StepSizes<'_, S> {
    #[inline(always)]
    pub fn at(&self, lookahead: Lookahead<'_>) -> Lanes<S> {
        if self.per_step.is_empty() { self.constant } else { lookahead.of_steps(self.per_step) }
    }
}

/// A learner, with all that its returns are made from.
pub(super) struct Updater<'a, S: Shape, L: Learner<S, Returns>, const HAS_RATIOS: bool> {
    pub state: &'a mut RunState<S, L>,
    pub settings: &'a L::Settings,
    pub chunk: &'a Chunk<'a>,
    pub alphas: StepSizes<'a, S>,
}

impl<S: Shape, L: Learner<S, Returns>, const HAS_RATIOS: bool> Updater<'_, S, L, HAS_RATIOS> {
    /// Returns of `n` steps.
    #[inline(always)]
    pub fn learn_full(&mut self, visits: Range<usize>, n: usize, totals: &Totals) {
        let history = self.chunk.history;
        let rows = self.chunk.rows();
        let count = visits.len();
        let first_end = visits.start + n - 1;
        let visits = &history.steps[visits];
        let lasts = &history.steps[first_end..][..count];
        let offset = first_end - history.chunk_start;
        let rewards = totals.rewards.get(offset..).unwrap_or_default();
        let rhos = totals.rhos.get(offset..).filter(|_| HAS_RATIOS).unwrap_or_default();
        let alphas = self.alphas.per_step.get(offset..).unwrap_or_default();
        let steps = Lanes::splat(n as f64);
        let discount = Lanes::splat(history.gamma_powers[n]);
        let mut alpha = self.alphas.constant;
        for at in 0..count {
            if let Some(&current) = alphas.get(at) {
                // Not rare, but a constant step size should stay in its registers.
                cold_path();
                alpha = current;
            }
            let due = &mut Return {
                x: rows.of(visits[at].state),
                steps,
                rewards: Lanes::splat(*rewards.get(at).unwrap_or(&0.0)),
                rho: Lanes::splat(*rhos.get(at).unwrap_or(&1.0)),
                alpha,
                discount,
                bootstrap: Bootstrap::Row(rows.of(lasts[at].next)),
                due_lanes: None,
                errors: &mut self.state.errors,
            };
            self.state.learner.update(self.settings, due);
        }
    }

    /// Returns that stop at the episode's last step. Given each lane's `n`, it leaves out the lanes
    /// whose returns are shorter.
    #[inline(always)]
    pub fn learn_tails(&mut self, visits: Range<usize>, episode: &Episode, n: Option<Lanes<S>>) {
        let history = self.chunk.history;
        let rows = self.chunk.rows::<S>();
        let last = episode.end - 1;
        let alpha =
            *self.alphas.per_step.get(last - history.chunk_start).unwrap_or(&self.alphas.constant);
        let next_x: Row<'_, S> = rows.of(history.steps[last].next);
        let states = &history.steps[visits.clone()];
        let tails = &history.tails[visits.clone()];
        for ((visit, step), tail) in visits.zip(states).zip(tails) {
            let steps = episode.end - visit;
            let is_terminal = episode.ending == abi::TERMINATED;
            let due = &mut Return {
                x: rows.of(step.state),
                // Most CPUs convert a signed number faster.
                steps: Lanes::splat(steps as i64 as f64),
                rewards: Lanes::splat(tail.rewards),
                rho: Lanes::splat(if HAS_RATIOS { tail.rho } else { 1.0 }),
                alpha,
                discount: Lanes::splat(episode.discount(history, steps)),
                bootstrap: if is_terminal { Bootstrap::Terminal } else { Bootstrap::Row(next_x) },
                due_lanes: None,
                errors: &mut self.state.errors,
            };
            if let Some(n) = n {
                due.restrict_to(DueLanes { numbers: due.steps, limit: n }, HAS_RATIOS);
            }
            self.state.learner.update(self.settings, due);
        }
    }
}

//! A block's way through the history: each visit's return, once it is due.

use super::item::{Return, Returns};
use super::staggered::Staggered;
use super::updater::{StepSizes, Updater};
use crate::abi;
use crate::lanes::{Grouping, Lanes, Shape};
use crate::learner::chunk::Chunk;
use crate::learner::grouped::GroupedValues;
use crate::learner::history::Totals;
use crate::learner::schedule::Schedule;
use crate::learner::traits::{Experience, Learner, RunState};

/// The depth of a learner that has none: no episode is as long.
const WHOLE_RETURNS: &[u32] = &[u32::MAX];

impl Experience for Returns {
    type Item<'a, S: Shape> = Return<'a, S>;
    type Cursor<S: Shape> = Window<S>;
    const NEEDS_HISTORY: bool = true;

    fn rewind<S: Shape>(window: &mut Window<S>) {
        window.waiting = 0;
    }

    #[inline(always)]
    fn feed<S: Shape, L: Learner<S, Self>>(
        state: &mut RunState<S, L>,
        window: &mut Window<S>,
        settings: &L::Settings,
        grouped: &GroupedValues,
        chunk: &Chunk<'_>,
    ) {
        let depths = if grouped.depths.is_empty() { WHOLE_RETURNS } else { &grouped.depths };
        window.prepare(depths, chunk, &mut state.schedule);
        // Compiled apart, so that the commonest case does not multiply by ratios of 1.
        if S::LAYOUT == abi::ONE_HOT && !chunk.problem.is_off_policy() {
            window.learn::<L, false>(state, settings, chunk);
        } else {
            window.learn::<L, true>(state, settings, chunk);
        }
    }
}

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
        Self { waiting: 0, n: 0, alphas: Vec::new(), totals: Totals::default(), staggered: None }
    }
}

impl<S: Shape> Window<S> {
    /// Lanes that differ in n are mixed only with one-hot features.
    const IS_STAGGERED: bool = S::Grouping::IS_MIXED && S::LAYOUT == abi::ONE_HOT;

    #[inline(always)]
    fn prepare(&mut self, depths: &[u32], chunk: &Chunk<'_>, schedule: &mut Schedule<S>) {
        self.alphas.clear();
        if schedule.constant().is_none() {
            for index in 0..chunk.transitions.len() {
                self.alphas.push(schedule.next(chunk.factors, index));
            }
        }
        if Self::IS_STAGGERED {
            self.staggered.take_if(|staggered| !staggered.is_for(depths));
            let new = || Box::new(Staggered::new(depths, chunk.problem.gamma));
            let staggered = self.staggered.get_or_insert_with(new);
            staggered.load(chunk);
            self.n = staggered.least();
        } else {
            self.n = depths[0] as usize;
            chunk.history.totals(&[self.n], &mut self.totals);
        }
    }

    #[inline(always)]
    fn learn<L: Learner<S, Returns>, const HAS_RATIOS: bool>(
        &mut self,
        state: &mut RunState<S, L>,
        settings: &L::Settings,
        chunk: &Chunk<'_>,
    ) {
        let history = chunk.history;
        let n = self.n;
        let constant = state.schedule.constant();
        let alphas =
            StepSizes { constant: constant.unwrap_or(Lanes::zero()), per_step: &self.alphas };
        let mut updater = Updater::<S, L, HAS_RATIOS> { state, settings, chunk, alphas };
        let mut oldest = history.chunk_start - self.waiting;
        for episode in &history.episodes {
            // Full returns come first, and then the tails.
            let open_end = episode.open_end();
            let full_end =
                if open_end > history.chunk_start { (open_end + 1).saturating_sub(n) } else { 0 };
            let full = oldest..full_end.max(oldest);
            if let Some(staggered) = self.staggered.as_ref().filter(|_| Self::IS_STAGGERED) {
                staggered.learn(&mut updater, episode, full.end);
            } else if !Self::IS_STAGGERED && !full.is_empty() {
                updater.learn_full(full.clone(), n, &self.totals);
            }
            oldest = match episode.ending {
                abi::CONTINUING => (episode.end + 1).saturating_sub(n).max(oldest),
                _ => episode.end,
            };
            if episode.is_closed {
                updater.learn_tails(full.end..oldest, episode, None);
            }
        }
        self.waiting = history.steps.len() - oldest;
    }
}

//! The recent steps that returns are made of. All the blocks of a bank share them.

mod spans;

use spans::{Discounted, Product, Spans};

use crate::abi::{self, Problem, Transition};
use crate::lanes::{AnyShape, flushed};

/// Rows a power of two apart would crowd into one set of the cache, so they are padded by a line.
const ROW_PADDING: usize = 8;

/// The latest chunk of steps, after the earlier ones whose returns may still be growing.
pub struct History {
    pub(super) steps: Vec<Transition>,
    /// The position of the chunk's first step.
    pub(super) chunk_start: usize,
    /// The chunk's episodes, of which the first may have begun before it.
    pub(super) episodes: Vec<Episode>,
    /// For the last `max_wait` steps of a closed episode, the sums from there to its end.
    pub(super) tails: Vec<Sums>,
    /// γ to the power of each position.
    pub(super) gamma_powers: Vec<f64>,
    /// The greatest n in the bank, or none for whole returns.
    depth: Option<usize>,
    /// The most steps that a return can have waited for.
    max_wait: usize,
    /// From here on, no step in mid-episode has a reward or a ratio. Where rewards are rare, that
    /// saves summing them.
    neutral_from: usize,
    rewards: Spans,
    rhos: Spans,
    gamma: f64,
    is_off_policy: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Episode {
    pub start: usize,
    pub end: usize,
    /// `CONTINUING` if the chunk ends first.
    pub ending: abi::Ending,
    /// Whether returns of different lengths stop at its last step, and so need `tails`.
    pub is_closed: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Sums {
    pub rewards: f64,
    pub rho: f64,
}

/// For some values of n, the [`Sums`] over the n steps up to each of a chunk's steps. Those that
/// cross an episode's end, or start before the run, have no meaning. Empty if all steps are neutral.
#[derive(Default)]
pub(super) struct Totals {
    /// A row of `stride` numbers for each n.
    pub rewards: Vec<f64>,
    /// Likewise, but empty on-policy.
    pub rhos: Vec<f64>,
    pub stride: usize,
}

impl Sums {
    const EMPTY: Self = Self { rewards: 0.0, rho: 1.0 };
}

impl History {
    pub fn new(problem: &Problem, depth: Option<usize>) -> Self {
        Self {
            steps: Vec::new(),
            chunk_start: 0,
            episodes: Vec::new(),
            tails: Vec::new(),
            gamma_powers: vec![1.0],
            depth,
            max_wait: 0,
            neutral_from: 0,
            rewards: Spans::default(),
            rhos: Spans::default(),
            gamma: problem.gamma,
            is_off_policy: problem.is_off_policy(),
        }
    }

    /// Starts a run.
    pub fn clear(&mut self) {
        self.forget(self.steps.len());
        self.episodes.clear();
        self.max_wait = 0;
    }

    pub fn set_depth(&mut self, depth: Option<usize>) {
        self.depth = depth;
    }

    /// Takes the next chunk from the front of `steps`, and returns it. When n has shrunk, that is
    /// one step, at which all the overdue returns stop.
    pub fn take<'a>(&mut self, steps: &'a [Transition]) -> &'a [Transition] {
        let depth = self.depth.unwrap_or(usize::MAX);
        let has_shrunk = depth < self.max_wait;
        let chunk = if has_shrunk { &steps[..1] } else { steps };
        self.max_wait = self.max_wait.max(depth);
        self.append(chunk, has_shrunk);
        for at in 0..self.episodes.len() {
            self.sum_tails(self.episodes[at]);
        }
        if let Some(depth) = self.depth.filter(|_| self.neutral_from > 0) {
            self.rewards.extend(
                &self.steps,
                |step| step.reward,
                depth,
                Discounted(&self.gamma_powers),
            );
            if self.is_off_policy {
                self.rhos.extend(&self.steps, |step| step.rho, depth, Product);
            }
        }
        self.max_wait = depth;
        chunk
    }

    fn append(&mut self, chunk: &[Transition], closes_episode: bool) {
        let unfinished = self.episodes.last().filter(|it| it.ending == abi::CONTINUING);
        let mut start = unfinished.map_or(self.steps.len(), |it| it.start);
        let obsolete = start.max(self.steps.len().saturating_sub(self.max_wait));
        if 2 * obsolete >= self.steps.len() {
            self.forget(obsolete);
            start = 0;
        }
        self.chunk_start = self.steps.len();
        self.steps.extend_from_slice(chunk);
        self.find_episodes(start, closes_episode);

        while self.gamma_powers.len() <= self.max_wait.min(self.steps.len()) {
            let power = self.gamma_powers[self.gamma_powers.len() - 1] * self.gamma;
            self.gamma_powers.push(flushed::<AnyShape, f64>(power));
        }
    }

    /// Whether all the chunk's returns of `n` steps in mid-episode have only neutral steps.
    fn are_returns_neutral(&self, n: usize) -> bool {
        self.neutral_from <= (self.chunk_start + 1).saturating_sub(n)
    }

    #[inline(always)]
    pub(super) fn totals(&self, depths: &[usize], out: &mut Totals) {
        if depths.iter().all(|&n| self.are_returns_neutral(n)) {
            out.rewards.clear();
            out.rhos.clear();
            return;
        }
        let count = self.steps.len() - self.chunk_start;
        out.stride = count.next_power_of_two() + ROW_PADDING;
        out.rewards.resize(depths.len() * out.stride, 0.0);
        out.rhos.resize(if self.is_off_policy { out.rewards.len() } else { 0 }, 1.0);
        for (row, &n) in depths.iter().enumerate() {
            let too_early = n.saturating_sub(self.chunk_start + 1).min(count);
            let cells = row * out.stride + too_early..row * out.stride + count;
            let first = (self.chunk_start + 1).saturating_sub(n);
            let rhos = out.rhos.get_mut(cells.clone());
            if cells.is_empty() || self.are_returns_neutral(n) {
                out.rewards[cells].fill(0.0);
                rhos.unwrap_or_default().fill(1.0);
            } else {
                self.rewards.totals(
                    first,
                    n,
                    Discounted(&self.gamma_powers),
                    &mut out.rewards[cells],
                );
                if let Some(rhos) = rhos {
                    self.rhos.totals(first, n, Product, rhos);
                }
            }
        }
    }

    fn forget(&mut self, count: usize) {
        self.steps.drain(..count);
        self.rewards.forget(count);
        self.rhos.forget(count);
        self.neutral_from = self.neutral_from.saturating_sub(count);
    }

    fn find_episodes(&mut self, mut start: usize, closes_episode: bool) {
        self.episodes.clear();
        let mut neutral_from = self.neutral_from;
        for (end, step) in (self.chunk_start + 1..).zip(&self.steps[self.chunk_start..]) {
            if step.ending != abi::CONTINUING {
                self.episodes.push(Episode { start, end, ending: step.ending, is_closed: true });
                start = end;
            } else if !is_neutral(step) {
                neutral_from = end;
            }
        }
        let end = self.steps.len();
        if start < end {
            self.episodes.push(Episode {
                start,
                end,
                ending: abi::CONTINUING,
                is_closed: closes_episode,
            });
        }
        self.neutral_from = neutral_from;
    }

    fn sum_tails(&mut self, Episode { start, end, is_closed, .. }: Episode) {
        if !is_closed {
            return;
        }
        self.tails.resize(self.tails.len().max(end), Sums::EMPTY);
        let visits = start.max(end.saturating_sub(self.max_wait))..end;
        // Only a step that is not neutral lengthens the chain of sums.
        let mut later = Sums::EMPTY;
        let mut distance = 0;
        for (tail, step) in self.tails[visits.clone()].iter_mut().zip(&self.steps[visits]).rev() {
            distance += 1;
            *tail = Sums { rewards: self.gamma_powers[distance] * later.rewards, ..later };
            if !is_neutral(step) {
                *tail = Sums { rewards: step.reward + tail.rewards, rho: step.rho * later.rho };
                later = *tail;
                distance = 0;
            }
        }
    }
}

/// Whether a step adds nothing to a return but its discount: its reward is 0 and its ratio 1.
#[inline(always)]
fn is_neutral(step: &Transition) -> bool {
    step.reward.to_bits() | (step.rho.to_bits() ^ 1_f64.to_bits()) == 0
}

impl Episode {
    /// The end of the steps at which a full return can stop.
    #[inline(always)]
    pub fn open_end(&self) -> usize {
        self.end - usize::from(self.is_closed)
    }

    /// The discount on the state after a return of `steps` that stops at the episode's last step.
    #[inline(always)]
    pub fn discount(&self, history: &History, steps: usize) -> f64 {
        if self.ending == abi::TERMINATED { 0.0 } else { history.gamma_powers[steps] }
    }
}

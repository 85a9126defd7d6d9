//! The Markov chain that a policy makes of a model, and what its shape alone tells.

use std::collections::BinaryHeap;
use std::sync::OnceLock;

use anyhow::{Context, Result};
use tdlab_plugin_api::abi::{self, Description};

use super::ordering::Ordering;
use super::sparse::SparseMatrix;
use crate::error::refuse;
use crate::{limits, progress};

/// Whatever its shape, a chain is cheap to factorise up to this many states.
pub(super) const SMALL_CHAIN: usize = 500;
/// A grid's breadth squared is about its size. A chain is narrow up to this many times that.
const NARROW_RATIO: usize = 8;
/// Two distributions are the same, but for rounding, if they differ by less than this in all.
const SAME_DISTRIBUTION: f64 = 1e-15;
/// A chance that is lost in the rounding of 1.
const NEGLIGIBLE_CHANCE: f64 = 1e-16;

/// The states that a policy can reach from the start.
#[derive(Clone)]
pub struct ReachableStates {
    /// Increasing.
    pub states: Vec<u32>,
    /// The fewest steps to each of them.
    pub(super) depths: Vec<u32>,
    /// The most states that share a depth.
    breadth: usize,
}

impl ReachableStates {
    /// A breadth-first search.
    pub fn new(description: &Description<'_>, policy: &[f64]) -> Self {
        let start = description.model.start.get();
        let mut depths: Vec<Option<u32>> =
            start.iter().map(|&chance| (chance > 0.0).then_some(0)).collect();
        let mut level: Vec<u32> =
            (0..description.states).filter(|&state| depths[state as usize].is_some()).collect();
        let mut next_level = Vec::new();
        let mut breadth = 0;
        for depth in 1.. {
            if level.is_empty() {
                break;
            }
            breadth = breadth.max(level.len());
            for (_, outcome) in level.drain(..).flat_map(|state| description.moves(state, policy)) {
                if outcome.ending == abi::CONTINUING && depths[outcome.next as usize].is_none() {
                    depths[outcome.next as usize] = Some(depth);
                    next_level.push(outcome.next);
                }
            }
            std::mem::swap(&mut level, &mut next_level);
        }
        let (states, depths) =
            (0..).zip(depths).filter_map(|(state, depth)| Some((state, depth?))).unzip();
        Self { states, depths, breadth }
    }

    /// Each reachable state's position in `states`, by the state's own number.
    pub(super) fn positions(&self, description: &Description<'_>) -> Vec<u32> {
        let mut positions = vec![0; description.states as usize];
        for (position, &state) in (0..).zip(&self.states) {
            positions[state as usize] = position;
        }
        positions
    }
}

/// States here are positions in a [`ReachableStates`].
pub(super) struct Chain {
    /// P, without the transitions that end an episode.
    pub forward: SparseMatrix,
    /// Pᵀ.
    pub backward: SparseMatrix,
    /// The expected reward of a step from each state.
    pub rewards: Vec<f64>,
    /// Whether it is shaped like a line or a grid: slow to mix, but cheap to factorise.
    pub is_narrow: bool,
    /// The states where an episode can end.
    pub exits: Vec<usize>,
    /// The same for every discount. It is found when the chain is first factorised.
    pub ordering: OnceLock<Ordering>,
}

impl Chain {
    pub fn new(description: &Description<'_>, reachable: &ReachableStates, policy: &[f64]) -> Self {
        let positions = reachable.positions(description);
        let size = reachable.states.len();
        let mut forward = SparseMatrix::empty();
        let mut rewards = vec![0.0; size];
        let mut exits = Vec::new();
        for (position, &state) in reachable.states.iter().enumerate() {
            for (_, outcome) in description.moves(state, policy) {
                rewards[position] += outcome.probability * outcome.reward;
                if outcome.ending == abi::CONTINUING {
                    forward.push(positions[outcome.next as usize], outcome.probability);
                } else {
                    exits.push(position);
                }
            }
            forward.end_row();
        }
        Self::from_rows(forward, rewards, exits, reachable.breadth)
    }

    /// `breadth` is the most states that are the same number of steps from the start.
    pub fn from_rows(
        forward: SparseMatrix,
        rewards: Vec<f64>,
        exits: Vec<usize>,
        breadth: usize,
    ) -> Self {
        let size = rewards.len();
        let is_narrow = size <= SMALL_CHAIN || breadth.pow(2) <= NARROW_RATIO * size;
        Self::of_shape(forward, rewards, exits, is_narrow)
    }

    fn of_shape(
        mut forward: SparseMatrix,
        rewards: Vec<f64>,
        exits: Vec<usize>,
        is_narrow: bool,
    ) -> Self {
        forward.shrink_to_fit();
        let backward = forward.transposed();
        Self { forward, backward, rewards, is_narrow, exits, ordering: OnceLock::new() }
    }

    pub fn len(&self) -> usize {
        self.forward.row_count()
    }

    /// The same with only the edges that `keeps(from, to)`. The others end the episode.
    pub fn keeping(&self, keeps: impl Fn(usize, usize) -> bool) -> Self {
        let mut forward = SparseMatrix::empty();
        let mut exits = self.exits.clone();
        for from in 0..self.len() {
            for &(to, chance) in self.forward.row(from) {
                if keeps(from, to as usize) { forward.push(to, chance) } else { exits.push(from) }
            }
            forward.end_row();
        }
        Self::of_shape(forward, self.rewards.clone(), exits, self.is_narrow)
    }

    /// Each state's parent in a spanning forest of the likeliest edges, in either direction. A root is
    /// its own parent. This is Prim's algorithm.
    pub fn likeliest_tree(&self) -> Vec<usize> {
        let mut parents = vec![None; self.len()];
        let mut edges = BinaryHeap::new();
        for root in 0..self.len() {
            edges.push((0, root, root));
            while let Some((_, parent, state)) = edges.pop() {
                if parents[state].is_some() {
                    continue;
                }
                parents[state] = Some(parent);
                let neighbours = self.forward.row(state).iter().chain(self.backward.row(state));
                // Positive floats have the order of their bits.
                edges.extend(
                    neighbours.map(|&(other, chance)| (chance.to_bits(), state, other as usize)),
                );
            }
        }
        parents.into_iter().flatten().collect()
    }

    /// One state of each recurrent class of a continuing chain, increasing.
    pub fn recurrent_roots(&self) -> Vec<usize> {
        let mut leads_to_a_root = vec![false; self.len()];
        let mut roots = Vec::new();
        while let Some(root) = self.recurrent_state_outside(leads_to_a_root.clone()) {
            self.backward.mark_from(&[root], &mut leads_to_a_root);
            roots.push(root);
        }
        roots.sort_unstable();
        roots
    }

    /// Whether an episode can end from each state.
    pub fn can_end(&self) -> Vec<bool> {
        self.backward.reachable_from(&self.exits)
    }

    /// A state from which no episode can end.
    pub fn trapped_state(&self) -> Option<usize> {
        self.can_end().iter().position(|&can| !can)
    }

    /// Which states are in the one recurrent class of a continuing chain.
    pub fn recurrent_class(&self) -> Result<Vec<bool>> {
        let recurrent = self.recurrent_state_outside(vec![false; self.len()]).unwrap_or(0);
        let leads_to_it = self.backward.reachable_from(&[recurrent]);
        if leads_to_it.contains(&false) {
            refuse!(
                "under the policy the chain has two or more recurrent classes, so a run's fate depends on chance: there is no one reward rate or stationary distribution"
            );
        }
        Ok(self.forward.reachable_from(&[recurrent]))
    }

    /// A recurrent state that is not marked, if any is not. What leads to a marked state is marked.
    pub fn recurrent_state_outside(&self, mut marked: Vec<bool>) -> Option<usize> {
        // The last state that leads to none of the earlier roots can leave for nowhere: it recurs.
        let mut recurrent = None;
        for state in 0..self.len() {
            if !marked[state] {
                self.backward.mark_from(&[state], &mut marked);
                recurrent = Some(state);
            }
        }
        recurrent
    }

    /// The expected visits to each state in an episode of at most `steps` steps.
    pub fn visits_within(&self, start: &[f64], steps: u64) -> Result<Vec<f64>> {
        let can_end = self.can_end();
        let mut now = Occupancy { step: 0, chances: start.to_vec(), visits: vec![0.0; self.len()] };
        // Brent's way of finding a cycle: look for a return to where the last power of two was.
        let mut checkpoint = now.clone();
        let mut work = 0.0;
        while now.step < steps {
            work += self.forward.entry_count() as f64;
            limits::TRUNCATION_WORK
                .check(work)
                .context("max_episode_steps is too large to solve for")?;
            progress::report("following an episode", now.step as f64 / steps as f64);
            now.advance(self);
            // Episodes that end rarely change little from step to step, but never repeat.
            let repeats = now.distance_to(&checkpoint) < SAME_DISTRIBUTION
                && now.chance_of(&can_end) < NEGLIGIBLE_CHANCE;
            if repeats {
                now.skip_cycles(&checkpoint, steps);
            } else if now.step.is_power_of_two() {
                checkpoint = now.clone();
            }
        }
        Ok(now.visits)
    }
}

/// Where an episode is after some steps, and where it has been.
#[derive(Clone)]
struct Occupancy {
    step: u64,
    /// The chance of being in each state.
    chances: Vec<f64>,
    /// The expected visits to each state before this step.
    visits: Vec<f64>,
}

impl Occupancy {
    fn advance(&mut self, chain: &Chain) {
        for (visits, chance) in self.visits.iter_mut().zip(&self.chances) {
            *visits += chance;
        }
        let next_chance = |state| chain.backward.row_times(state, &self.chances);
        self.chances = (0..chain.len()).map(next_chance).collect();
        self.step += 1;
    }

    fn distance_to(&self, other: &Self) -> f64 {
        self.chances.iter().zip(&other.chances).map(|(ours, theirs)| (ours - theirs).abs()).sum()
    }

    fn chance_of(&self, states: &[bool]) -> f64 {
        let chances = self.chances.iter().zip(states);
        chances.filter_map(|(chance, is_included)| is_included.then_some(chance)).sum()
    }

    /// Repeats the steps since `cycle_start` as often as they fit before `last_step`.
    fn skip_cycles(&mut self, cycle_start: &Self, last_step: u64) {
        let period = self.step - cycle_start.step;
        let cycles = (last_step - self.step) / period;
        for (visits, before) in self.visits.iter_mut().zip(&cycle_start.visits) {
            *visits += cycles as f64 * (*visits - before);
        }
        self.step += cycles * period;
    }
}

//! The Markov chain that a policy makes of a model, and what its shape alone tells.

use anyhow::{Context, Result};
use tdlab_plugin_api::abi::{self, Description};

use crate::error::refuse;
use crate::limits;

/// The states that a policy can reach from the start.
pub struct Reach {
    /// Increasing.
    pub states: Vec<u32>,
    /// The fewest steps to each of them.
    pub(super) depths: Vec<u32>,
    /// The most states that share a depth.
    breadth: usize,
}

impl Reach {
    pub fn new(description: &Description<'_>, policy: &[f64]) -> Self {
        let start = description.model.start.get();
        let mut depths: Vec<Option<u32>> =
            start.iter().map(|&chance| (chance > 0.0).then_some(0)).collect();
        let mut level: Vec<u32> =
            (0..description.states).filter(|&it| depths[it as usize].is_some()).collect();
        let (mut breadth, mut next_level) = (0, Vec::new());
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
}

/// Sparse rows of (column, value).
pub(super) struct Rows {
    offsets: Vec<usize>,
    entries: Vec<(u32, f64)>,
}

impl Rows {
    pub fn row(&self, row: usize) -> &[(u32, f64)] {
        &self.entries[self.offsets[row]..self.offsets[row + 1]]
    }

    pub fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    /// The product of one row and a vector.
    pub fn times(&self, row: usize, vector: &[f64]) -> f64 {
        self.row(row).iter().map(|&(column, value)| value * vector[column as usize]).sum()
    }

    fn transposed(&self) -> Self {
        let mut offsets = vec![0; self.offsets.len()];
        self.entries.iter().for_each(|&(column, _)| offsets[column as usize + 1] += 1);
        (1..offsets.len()).for_each(|row| offsets[row] += offsets[row - 1]);
        let (mut free, mut entries) = (offsets.clone(), vec![(0, 0.0); self.entries.len()]);
        for row in 0..self.len() {
            for &(column, value) in self.row(row) {
                entries[free[column as usize]] = (row as u32, value);
                free[column as usize] += 1;
            }
        }
        Self { offsets, entries }
    }

    /// Marks all that `roots` lead to, without going through what is marked already.
    fn mark_from(&self, roots: impl IntoIterator<Item = usize>, marked: &mut [bool]) {
        let mut pending = Vec::from_iter(roots);
        while let Some(row) = pending.pop() {
            if !std::mem::replace(&mut marked[row], true) {
                pending.extend(self.row(row).iter().map(|&(column, _)| column as usize));
            }
        }
    }
}

/// States here are positions in a [`Reach`].
pub(super) struct Chain {
    /// P, without the transitions that end an episode.
    pub forward: Rows,
    /// Pᵀ.
    pub backward: Rows,
    /// The expected reward of a step from each state.
    pub rewards: Vec<f64>,
    /// Whether it is shaped like a line or a grid: slow to mix, but cheap to factorise.
    pub is_narrow: bool,
    /// The states where an episode can end.
    exits: Vec<usize>,
}

impl Chain {
    pub fn new(description: &Description<'_>, reach: &Reach, policy: &[f64]) -> Self {
        let mut positions = vec![0; description.states as usize];
        (0..)
            .zip(&reach.states)
            .for_each(|(position, &state)| positions[state as usize] = position);
        let mut forward = Rows { offsets: vec![0], entries: Vec::new() };
        let (mut rewards, mut exits) = (vec![0.0; reach.states.len()], Vec::new());
        for (position, &state) in reach.states.iter().enumerate() {
            for (_, outcome) in description.moves(state, policy) {
                rewards[position] += outcome.probability * outcome.reward;
                match outcome.ending {
                    abi::CONTINUING => forward
                        .entries
                        .push((positions[outcome.next as usize], outcome.probability)),
                    _ => exits.push(position),
                }
            }
            forward.offsets.push(forward.entries.len());
        }
        let is_narrow = forward.len() <= 500 || reach.breadth.pow(2) <= 8 * forward.len();
        Self { backward: forward.transposed(), forward, rewards, is_narrow, exits }
    }

    pub fn len(&self) -> usize {
        self.forward.len()
    }

    /// Whether an episode can end from each state.
    fn can_end(&self) -> Vec<bool> {
        let mut can_end = vec![false; self.len()];
        self.backward.mark_from(self.exits.iter().copied(), &mut can_end);
        can_end
    }

    /// A state from which no episode can end.
    pub fn trapped_state(&self) -> Option<usize> {
        self.can_end().iter().position(|&can| !can)
    }

    /// Which states are in the one recurrent class of a continuing chain.
    pub fn recurrent_class(&self) -> Result<Vec<bool>> {
        // The last state that leads to none of the earlier roots can leave for nowhere: it recurs.
        let (mut marked, mut recurrent) = (vec![false; self.len()], 0);
        for state in 0..self.len() {
            if !marked[state] {
                self.backward.mark_from([state], &mut marked);
                recurrent = state;
            }
        }
        marked.fill(false);
        self.backward.mark_from([recurrent], &mut marked);
        if marked.contains(&false) {
            refuse!(
                "under the policy the chain has two or more recurrent classes, so a run's fate depends on chance: there is no one reward rate or stationary distribution"
            );
        }
        marked.fill(false);
        self.forward.mark_from([recurrent], &mut marked);
        Ok(marked)
    }

    /// The expected visits to each state in an episode of at most `steps` steps.
    pub fn visits_within(&self, start: &[f64], steps: u64) -> Result<Vec<f64>> {
        let (mut visits, mut now) = (vec![0.0; self.len()], start.to_vec());
        // Brent's way of finding a cycle: look for a return to where the last power of two was.
        let (mut marked, mut marked_step, mut marked_visits) = (now.clone(), 0, visits.clone());
        let (can_end, mut step, mut work) = (self.can_end(), 0_u64, 0.0);
        while step < steps {
            work += self.forward.entries.len() as f64;
            limits::TRUNCATION_WORK
                .check(work)
                .context("max_episode_steps is too large to solve for")?;
            visits.iter_mut().zip(&now).for_each(|(visits, now)| *visits += now);
            now = (0..self.len()).map(|state| self.backward.times(state, &now)).collect();
            step += 1;
            let change: f64 = now.iter().zip(&marked).map(|(now, then)| (now - then).abs()).sum();
            // Episodes that end rarely change little from step to step, but never repeat.
            let ending: f64 = now.iter().zip(&can_end).filter(|it| *it.1).map(|it| it.0).sum();
            if change < 1e-15 && ending < 1e-16 {
                let (period, cycles) = (step - marked_step, (steps - step) / (step - marked_step));
                for (visits, before) in visits.iter_mut().zip(&marked_visits) {
                    *visits += cycles as f64 * (*visits - before);
                }
                step += cycles * period;
            } else if step.is_power_of_two() {
                (marked, marked_step, marked_visits) = (now.clone(), step, visits.clone());
            }
        }
        Ok(visits)
    }
}

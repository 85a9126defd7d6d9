//! Many copies of an environment, which take the actions that they are given.

use std::hint::select_unpredictable;
use std::sync::Arc;

use anyhow::Result;
use fearless_simd::prelude::*;
use fearless_simd::{Level, Simd, dispatch, f64x8, u32x16, u64x2, u64x4};
use itertools::izip;
use tdlab_plugin_api::abi::{self, Description, Phase};
use tdlab_plugin_api::math;

use super::alias::{Bucket, BucketRange, push_buckets};
use crate::plugins::loader::{Moves, PluginCopies};
use crate::vectors::Row;

pub enum Copies {
    Model(ModelCopies),
    Plugin(PluginCopies),
}

#[derive(Clone, Copy)]
pub enum Bookmark {
    /// To avoid a branch, a model steps its idle copies too.
    Model { state: u32, generator: u64 },
    /// A plugin leaves them as they are.
    Kept,
}

impl Copies {
    /// Makes one copy as new. Its next step starts an episode.
    pub fn start(&mut self, lane: usize, seed: u64, moves: &mut Moves) -> Result<()> {
        moves.phases[lane] = abi::TRUNCATED;
        match self {
            Self::Model(copies) => copies.generators[lane] = seed,
            Self::Plugin(copies) => copies.start(lane, seed)?,
        }
        Ok(())
    }

    /// Where a copy has got to, before it is made idle for a while.
    pub fn bookmark(&self, lane: usize, moves: &Moves) -> Bookmark {
        match self {
            Self::Model(copies) => {
                Bookmark::Model { state: moves.states[lane], generator: copies.generators[lane] }
            }
            Self::Plugin(_) => Bookmark::Kept,
        }
    }

    /// Undoes what a step did to an idle copy.
    pub fn go_back(&mut self, lane: usize, bookmark: Bookmark, moves: &mut Moves) {
        if let (Self::Model(copies), Bookmark::Model { state, generator }) = (self, bookmark) {
            moves.states[lane] = state;
            copies.generators[lane] = generator;
        }
    }

    /// Moves every copy on, as [`abi::Moves`] says.
    pub fn step(&mut self, actions: &Row<u32>, moves: &mut Moves) -> Result<()> {
        match self {
            Self::Model(copies) => copies.step(actions, moves),
            Self::Plugin(copies) => copies.step(actions, moves)?,
        }
        Ok(())
    }
}

/// Where a move leads: its state and phase, and the bits of its reward. One load fetches them all.
#[derive(Clone, Copy)]
#[repr(align(16))]
struct Landing([u64; 2]);

impl Landing {
    fn new(state: u32, phase: Phase, reward: f64) -> Self {
        Self([u64::from(phase) << u32::BITS | u64::from(state), reward.to_bits()])
    }
}

/// A model, laid out to be sampled with no branch. It has a row for each state and action, then
/// one that starts an episode, and then one that stays idle.
pub struct ActionModel {
    actions: u32,
    start_row: u32,
    rows: Vec<BucketRange>,
    buckets: Vec<Bucket>,
    /// Each row has at least one. If each has only one, nothing is left to chance.
    landings: Vec<Landing>,
}

impl ActionModel {
    pub(super) fn new(description: &Description<'_>) -> Self {
        let &Description { states, actions, .. } = description;
        let mut model = Self {
            actions,
            start_row: states * actions,
            rows: Vec::new(),
            buckets: Vec::new(),
            landings: Vec::new(),
        };
        let starts = (0..).zip(description.model.start.get()).filter(|&(_, &chance)| chance > 0.0);
        let first_start = starts.clone().next().map_or(0, |(state, _)| state);
        let idle = Landing::new(first_start, abi::IDLE, 0.0);
        for (state, action) in itertools::iproduct!(0..states, 0..actions) {
            let outcomes = description.outcomes(state, action);
            let landings =
                outcomes.iter().filter(|outcome| outcome.probability > 0.0).map(|outcome| {
                    let next = if outcome.ending == abi::TERMINATED { state } else { outcome.next };
                    (outcome.probability, Landing::new(next, outcome.ending, outcome.reward))
                });
            // An action that is not offered is never taken, so its row may hold anything.
            model.push_row(landings.chain(outcomes.is_empty().then_some((1.0, idle))));
        }
        model.push_row(
            starts.map(|(state, &chance)| (chance, Landing::new(state, abi::STARTING, 0.0))),
        );
        model.push_row([(1.0, idle)]);
        model
    }

    fn push_row(&mut self, landings: impl IntoIterator<Item = (f64, Landing)>) {
        let first = self.landings.len() as u32;
        let mut chances = Vec::new();
        for (chance, landing) in landings {
            chances.push(chance);
            self.landings.push(landing);
        }
        self.rows.push(push_buckets(&mut chances, first, &mut self.buckets));
    }
}

pub struct ModelCopies {
    model: Arc<ActionModel>,
    generators: Row<u64>,
    /// Each lane's row of the model, and its random number, in the step at hand.
    rows: Row<u32>,
    draws: Row<u64>,
    level: Level,
}

impl ModelCopies {
    pub(super) fn new(model: Arc<ActionModel>, lanes: usize) -> Self {
        let draws = Row::new(0, lanes);
        Self {
            model,
            generators: draws.clone(),
            rows: Row::new(0, lanes),
            draws,
            level: Level::new(),
        }
    }

    /// In passes over all the lanes, so that one vector need not wait for the last.
    fn step(&mut self, actions: &Row<u32>, moves: &mut Moves) {
        dispatch!(self.level, simd => {
            self.find_rows(actions, moves);
            if self.model.landings.len() > self.model.rows.len() {
                self.draw_landings();
            }
            self.land(simd, moves);
        });
    }

    #[inline(always)]
    fn find_rows(&mut self, actions: &Row<u32>, moves: &Moves) {
        let ActionModel { actions: width, start_row, .. } = *self.model;
        let rows = self.rows.vectors_mut().as_flattened_mut();
        let count = rows.len();
        let phases = &moves.phases.vectors().as_flattened()[..count];
        let states = &moves.states.vectors().as_flattened()[..count];
        let actions = &actions.vectors().as_flattened()[..count];
        for lane in 0..count {
            let takes_action = abi::takes_action(phases[lane]);
            let own_row = states[lane] * width + actions[lane];
            let other_row = start_row + u32::from(phases[lane] == abi::IDLE);
            rows[lane] = select_unpredictable(takes_action, own_row, other_row);
        }
    }

    /// Replaces each lane's row with one of that row's landings.
    #[inline(always)]
    fn draw_landings(&mut self) {
        for (draw, generator) in self.draws.iter_mut().zip(self.generators.iter_mut()) {
            *draw = math::split_mix(generator);
        }
        let ranges = self.model.rows.as_slice();
        let buckets = self.model.buckets.as_slice();
        for (rows, draws) in self.rows.vectors_mut().iter_mut().zip(self.draws.vectors()) {
            for (row, &draw) in rows.iter_mut().zip(draws) {
                let bucket = &buckets[ranges[*row as usize].pick(draw)];
                *row = bucket.things[usize::from(draw >= bucket.threshold)];
            }
        }
    }

    /// Whole vectors are written, as the next passes could not read numbers just written one by one.
    #[inline(always)]
    fn land<S: Simd>(&self, simd: S, moves: &mut Moves) {
        let landings = self.model.landings.as_slice();
        let moves = izip!(
            moves.states.vectors_mut(),
            moves.phases.vectors_mut(),
            moves.rewards.vectors_mut()
        );
        for (rows, (states, phases, rewards)) in self.rows.vectors().iter().zip(moves) {
            let low = two_landings(simd, landings, &rows[0..]).combine(two_landings(
                simd,
                landings,
                &rows[2..],
            ));
            let high = two_landings(simd, landings, &rows[4..]).combine(two_landings(
                simd,
                landings,
                &rows[6..],
            ));
            let (places, reward_bits) = low.deinterleave(high);
            let halves: u32x16<S> = places.narrow(places >> u32::BITS);
            let (new_states, new_phases) = halves.split();
            *states = *new_states;
            *phases = *new_phases;
            *rewards = *reward_bits.bitcast::<f64x8<S>>();
        }
    }
}

#[inline(always)]
fn two_landings<S: Simd>(simd: S, landings: &[Landing], positions: &[u32]) -> u64x4<S> {
    let first = u64x2::simd_from(simd, landings[positions[0] as usize].0);
    first.combine(u64x2::simd_from(simd, landings[positions[1] as usize].0))
}

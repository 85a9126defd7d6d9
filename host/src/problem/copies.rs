//! Many copies of an environment, which take the actions that they are given.

use std::sync::Arc;

use anyhow::Result;
use fearless_simd::{Level, dispatch};
use itertools::izip;
use tdlab_plugin_api::abi::{self, Description, Phase};
use tdlab_plugin_api::math;

use super::alias::{Bucket, BucketRange, push_buckets};
use crate::plugins::loader::{Moves, PluginCopies};

pub enum Copies {
    Model(ModelCopies),
    Plugin(PluginCopies),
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

    /// Moves every copy on, as [`abi::Moves`] says.
    pub fn step(&mut self, moves: &mut Moves) -> Result<()> {
        match self {
            Self::Model(copies) => copies.step(moves),
            Self::Plugin(copies) => copies.step(moves)?,
        }
        Ok(())
    }
}

/// Where a move leads.
#[derive(Clone, Copy)]
struct Landing {
    state: u32,
    phase: Phase,
    reward: f64,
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
        let starts = starts.map(|(state, &chance)| (chance, Landing::unpaid(state, abi::STARTING)));
        let first_start = starts.clone().next().map_or(0, |(_, landing)| landing.state);
        let idle = Landing::unpaid(first_start, abi::IDLE);
        for (state, action) in itertools::iproduct!(0..states, 0..actions) {
            let outcomes = description.outcomes(state, action);
            let landings =
                outcomes.iter().filter(|outcome| outcome.probability > 0.0).map(|outcome| {
                    let next = if outcome.ending == abi::TERMINATED { state } else { outcome.next };
                    let landing =
                        Landing { state: next, phase: outcome.ending, reward: outcome.reward };
                    (outcome.probability, landing)
                });
            // An action that is not offered is never taken, so its row may hold anything.
            model.push_row(landings.chain(outcomes.is_empty().then_some((1.0, idle))));
        }
        model.push_row(starts);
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

impl Landing {
    fn unpaid(state: u32, phase: Phase) -> Self {
        Self { state, phase, reward: 0.0 }
    }
}

pub struct ModelCopies {
    model: Arc<ActionModel>,
    generators: Vec<u64>,
    /// Each lane's row of the model, and its random number, in the step at hand.
    rows: Vec<u32>,
    draws: Vec<u64>,
}

impl ModelCopies {
    pub(super) fn new(model: Arc<ActionModel>, lanes: usize) -> Self {
        Self { model, generators: vec![0; lanes], rows: vec![0; lanes], draws: vec![0; lanes] }
    }

    /// Arithmetic is done on whole vectors, and then the lookups one by one.
    fn step(&mut self, moves: &mut Moves) {
        let Self { model, generators, rows, draws } = self;
        let ActionModel { buckets, landings, .. } = &**model;
        let is_certain = landings.len() == model.rows.len();
        dispatch!(Level::new(), _ => {
            model.find_rows(&moves.phases, &moves.states, &moves.actions, rows);
            if !is_certain {
                for (draw, generator) in draws.iter_mut().zip(generators.iter_mut()) {
                    *draw = math::split_mix(generator);
                }
            }
        });
        if !is_certain {
            for (row, &draw) in rows.iter_mut().zip(&*draws) {
                let bucket = &buckets[model.rows[*row as usize].pick(draw)];
                *row = bucket.things[usize::from(draw >= bucket.threshold)];
            }
        }
        let landings = landings.as_slice();
        let lanes = izip!(&*rows, &mut moves.states, &mut moves.phases, &mut moves.rewards);
        for (&landing, state, phase, reward) in lanes {
            Landing { state: *state, phase: *phase, reward: *reward } = landings[landing as usize];
        }
    }
}

impl ActionModel {
    #[inline(always)]
    fn find_rows(&self, phases: &[Phase], states: &[u32], actions: &[u32], rows: &mut [u32]) {
        for (row, &phase, &state, &action) in izip!(rows, phases, states, actions) {
            let takes_action = (phase == abi::STARTING) | (phase == abi::CONTINUING);
            let other_row = self.start_row + u32::from(phase == abi::IDLE);
            *row = if takes_action { state * self.actions + action } else { other_row };
        }
    }
}

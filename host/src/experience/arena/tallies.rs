//! What each lane of an arena has done in its run.

use std::hint::cold_path;

use fearless_simd::prelude::*;
use fearless_simd::{Level, Simd, dispatch, f64x8, mask64x8};
use tdlab_plugin_api::abi::{self, Phase};

use crate::plugins::loader::Moves;
use crate::scenario::Unit;
use crate::vectors::VECTOR_LANES;

/// A number that is kept for each lane. Counts are floats too, to share vectors with the rewards.
#[derive(Clone, Copy, strum::EnumCount)]
pub(super) enum Tally {
    Steps,
    Episodes,
    /// Since they were last taken: all the rewards, and those of the episodes that have ended.
    Rewards,
    Returns,
    /// Of the episode under way.
    EpisodeSteps,
    EpisodeReturn,
    Truncations,
    /// The time at which the lane's run is to be woken.
    DueAt,
}

/// What runs need to have counted.
#[derive(Clone, Copy)]
pub struct Counting {
    /// That of the times that they wait for.
    pub unit: Unit,
    /// Whether they ask for their episodes or returns.
    pub reads_episodes: bool,
}

/// The tallies of one vector of lanes.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Block([[f64; VECTOR_LANES]; <Tally as strum::EnumCount>::COUNT]);

pub(super) struct Tallies {
    blocks: Vec<Block>,
    /// `Steps` or `Episodes`: whichever a run's length is counted in.
    pub clock: Tally,
    max_episode_steps: f64,
    /// It is most of the work, and some runs have no use for it.
    counts_episodes: bool,
    level: Level,
}

impl Tallies {
    pub fn new(lanes: usize, counting: Counting, max_episode_steps: Option<u64>) -> Self {
        let Counting { unit, reads_episodes } = counting;
        let mut idle = Block::default();
        idle.0[Tally::DueAt as usize] = [f64::INFINITY; VECTOR_LANES];
        Self {
            blocks: vec![idle; lanes.div_ceil(VECTOR_LANES)],
            clock: if unit == Unit::Steps { Tally::Steps } else { Tally::Episodes },
            max_episode_steps: max_episode_steps.map_or(f64::INFINITY, |steps| steps as f64),
            counts_episodes: reads_episodes
                || unit == Unit::Episodes
                || max_episode_steps.is_some(),
            level: Level::new(),
        }
    }

    pub fn of(&mut self, lane: usize, tally: Tally) -> &mut f64 {
        &mut self.blocks[lane / VECTOR_LANES].0[tally as usize][lane % VECTOR_LANES]
    }

    pub fn start(&mut self, lane: usize) {
        for numbers in &mut self.blocks[lane / VECTOR_LANES].0 {
            numbers[lane % VECTOR_LANES] = 0.0;
        }
    }

    /// Adds each lane's move, and truncates the episodes that are too long. Adds the lanes that
    /// are due to `woken`.
    pub fn count(&mut self, moves: &mut Moves, woken: &mut Vec<usize>) {
        dispatch!(self.level, simd => self.count_with(simd, moves, woken));
    }

    #[inline(always)]
    fn count_with<S: Simd>(&mut self, simd: S, moves: &mut Moves, woken: &mut Vec<usize>) {
        let Self { clock, max_episode_steps, counts_episodes, .. } = *self;
        let count = self.blocks.len();
        let all_phases = &mut moves.phases.vectors_mut()[..count];
        let all_rewards = &moves.rewards.vectors()[..count];
        for (position, block) in self.blocks.iter_mut().enumerate() {
            let phases = &mut all_phases[position];
            let phase = f64x8::from_fn(simd, |lane| phases[lane].into());
            let reward = f64x8::simd_from(simd, all_rewards[position]);
            block.add_where(has_stepped(phase), Tally::Steps, f64x8::splat(simd, 1.0));
            block.set(Tally::Rewards, block.get(simd, Tally::Rewards) + reward);
            if counts_episodes {
                block.count_episodes(phase, reward, max_episode_steps, phases);
            }
            let is_due = block.get(simd, clock).simd_ge(block.get(simd, Tally::DueAt));
            if is_due.any_true() {
                cold_path();
                for lane in set_bits(is_due.to_bitmask()) {
                    woken.push(position * VECTOR_LANES + lane);
                }
            }
        }
    }
}

#[inline(always)]
fn has_stepped<S: Simd>(phase: f64x8<S>) -> mask64x8<S> {
    phase.simd_le(f64::from(abi::TRUNCATED))
}

impl Block {
    #[inline(always)]
    fn get<S: Simd>(&self, simd: S, tally: Tally) -> f64x8<S> {
        f64x8::simd_from(simd, self.0[tally as usize])
    }

    #[inline(always)]
    fn set<S: Simd>(&mut self, tally: Tally, numbers: f64x8<S>) {
        self.0[tally as usize] = *numbers;
    }

    #[inline(always)]
    fn add_where<S: Simd>(&mut self, applies: mask64x8<S>, tally: Tally, amounts: f64x8<S>) {
        // Adding 0 keeps the store whole, and only a whole store can be read back at once.
        let amounts = applies.select(amounts, f64x8::splat(amounts.simd, 0.0));
        self.set(tally, self.get(amounts.simd, tally) + amounts);
    }

    /// Also truncates, in `phases`, the episodes that have reached `most_steps`.
    #[inline(always)]
    fn count_episodes<S: Simd>(
        &mut self,
        phase: f64x8<S>,
        reward: f64x8<S>,
        most_steps: f64,
        phases: &mut [Phase],
    ) {
        let simd = phase.simd;
        let zero = f64x8::splat(simd, 0.0);
        let steps = has_stepped(phase).select(self.get(simd, Tally::EpisodeSteps) + 1.0, zero);
        let so_far = self.get(simd, Tally::EpisodeReturn) + reward;
        let goes_on = phase.simd_eq(f64::from(abi::CONTINUING));
        let is_too_long = steps.simd_ge(most_steps);
        let has_ended = (has_stepped(phase) & !goes_on) | is_too_long;
        self.set(Tally::EpisodeSteps, has_ended.select(zero, steps));
        self.set(Tally::EpisodeReturn, has_ended.select(zero, so_far));
        self.add_where(has_ended, Tally::Episodes, f64x8::splat(simd, 1.0));
        self.add_where(has_ended, Tally::Returns, so_far);
        if is_too_long.any_true() {
            cold_path();
            for lane in set_bits((is_too_long & goes_on).to_bitmask()) {
                phases[lane] = abi::TRUNCATED;
                self.0[Tally::Truncations as usize][lane] += 1.0;
            }
        }
    }
}

fn set_bits(bits: u64) -> impl Iterator<Item = usize> {
    let without_lowest = |&bits: &u64| Some(bits & bits.wrapping_sub(1));
    let remainders = std::iter::successors(Some(bits), without_lowest);
    remainders.take_while(|&bits| bits != 0).map(|bits| bits.trailing_zeros() as usize)
}

//! Many copies of a simulator, which take the host's actions.

use rand::SeedableRng;

use super::continuous::ContinuousSimulator;
use super::stream::Simulator;
use crate::Generator;
use crate::abi::{self, Phase};

pub(super) trait CopiesFactory: Send + Sync {
    fn open(&self, lanes: usize) -> Box<dyn Copies + '_>;
}

pub(super) trait Copies: Send {
    fn start(&mut self, lane: usize, seed: u64);
    fn step(&mut self, moves: LaneMoves<'_>);
}

/// [`abi::Moves`] as slices. One that does not apply is empty.
pub(super) struct LaneMoves<'a> {
    pub phases: &'a mut [Phase],
    pub actions: &'a [u32],
    pub rewards: &'a mut [f64],
    pub states: &'a mut [u32],
    pub observations: &'a mut [f64],
    pub policy: &'a mut [f64],
}

/// A simulator of either kind, which writes what it observes into its lane.
trait LaneSimulator: Clone + Send + Sync {
    fn reset(&mut self, generator: &mut Generator, lane: usize, moves: &mut LaneMoves<'_>);
    fn step(&mut self, generator: &mut Generator, lane: usize, moves: &mut LaneMoves<'_>);
    fn policy(&self, _chances: &mut [f64]) {}
}

#[derive(Clone)]
pub(super) struct Numbered<T>(pub T);

impl<T: Simulator> LaneSimulator for Numbered<T> {
    fn reset(&mut self, generator: &mut Generator, lane: usize, moves: &mut LaneMoves<'_>) {
        moves.states[lane] = self.0.reset(generator);
    }

    #[inline(always)]
    fn step(&mut self, generator: &mut Generator, lane: usize, moves: &mut LaneMoves<'_>) {
        let outcome = self.0.step(moves.actions[lane], generator);
        moves.rewards[lane] = outcome.reward;
        moves.phases[lane] = outcome.ending;
        if outcome.ending != abi::TERMINATED {
            moves.states[lane] = outcome.next;
        }
    }
}

#[derive(Clone)]
pub(super) struct Observed<T, const N: usize>(pub T);

impl<T: ContinuousSimulator<N>, const N: usize> LaneSimulator for Observed<T, N> {
    fn reset(&mut self, generator: &mut Generator, lane: usize, moves: &mut LaneMoves<'_>) {
        write_column(moves.observations, lane, &self.0.reset(generator));
    }

    #[inline(always)]
    fn step(&mut self, generator: &mut Generator, lane: usize, moves: &mut LaneMoves<'_>) {
        let feedback = self.0.step(moves.actions[lane], generator);
        moves.rewards[lane] = feedback.reward;
        moves.phases[lane] = if feedback.is_terminal { abi::TERMINATED } else { abi::CONTINUING };
        write_column(moves.observations, lane, &feedback.observation);
    }

    fn policy(&self, chances: &mut [f64]) {
        self.0.policy(chances);
    }
}

#[inline(always)]
fn write_column(rows: &mut [f64], lane: usize, column: &[f64]) {
    let lanes = rows.len() / column.len();
    for (row, &number) in column.iter().enumerate() {
        rows[row * lanes + lane] = number;
    }
}

impl<T: LaneSimulator> CopiesFactory for T {
    fn open(&self, lanes: usize) -> Box<dyn Copies + '_> {
        let idle = (self.clone(), Generator::seed_from_u64(0));
        Box::new(Clones { original: self, lanes: vec![idle; lanes], chances: Vec::new() })
    }
}

struct Clones<'a, T> {
    original: &'a T,
    lanes: Vec<(T, Generator)>,
    /// One lane's policy.
    chances: Vec<f64>,
}

impl<T: LaneSimulator> Copies for Clones<'_, T> {
    fn start(&mut self, lane: usize, seed: u64) {
        self.lanes[lane] = (self.original.clone(), Generator::seed_from_u64(seed));
    }

    fn step(&mut self, mut moves: LaneMoves<'_>) {
        for (lane, (simulator, generator)) in self.lanes.iter_mut().enumerate() {
            match moves.phases[lane] {
                abi::STARTING | abi::CONTINUING => simulator.step(generator, lane, &mut moves),
                abi::IDLE => {}
                _ => {
                    simulator.reset(generator, lane, &mut moves);
                    moves.phases[lane] = abi::STARTING;
                    moves.rewards[lane] = 0.0;
                }
            }
        }
        if !moves.policy.is_empty() {
            self.write_policy(moves.policy);
        }
    }
}

impl<T: LaneSimulator> Clones<'_, T> {
    fn write_policy(&mut self, policy: &mut [f64]) {
        let actions = policy.len() / self.lanes.len();
        for (lane, (simulator, _)) in self.lanes.iter().enumerate() {
            self.chances.clear();
            self.chances.resize(actions, 1.0 / actions as f64);
            simulator.policy(&mut self.chances);
            write_column(policy, lane, &self.chances);
        }
    }
}

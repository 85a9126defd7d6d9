//! Many copies of a simulator, which take the host's actions.

use fearless_simd::{Level, dispatch};
use rand::SeedableRng;

use super::continuous::{ContinuousSimulator, Feedback};
use super::stream::Simulator;
use crate::Generator;
use crate::abi::{self, Outcome, Phase};
use crate::lanes::vector::VECTOR_LANES;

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

/// A simulator of either kind.
trait LaneSimulator: Clone + Send + Sync {
    /// A state's number, or an observation.
    type Seen: Copy;

    fn reset(&mut self, generator: &mut Generator) -> Self::Seen;
    fn step(&mut self, action: u32, generator: &mut Generator) -> Move<Self::Seen>;
    fn write(seen: Self::Seen, lane: usize, moves: &mut LaneMoves<'_>);
    fn policy(&self, _chances: &mut [f64]) {}
}

#[derive(Clone, Copy)]
struct Move<Seen> {
    seen: Seen,
    reward: f64,
    phase: Phase,
}

#[derive(Clone)]
pub(super) struct Numbered<T>(pub T);

impl<T: Simulator> LaneSimulator for Numbered<T> {
    /// `None` once the episode has terminated.
    type Seen = Option<u32>;

    fn reset(&mut self, generator: &mut Generator) -> Option<u32> {
        Some(self.0.reset(generator))
    }

    #[inline(always)]
    fn step(&mut self, action: u32, generator: &mut Generator) -> Move<Option<u32>> {
        let Outcome { next, reward, ending, .. } = self.0.step(action, generator);
        Move { seen: (ending != abi::TERMINATED).then_some(next), reward, phase: ending }
    }

    #[inline(always)]
    fn write(state: Option<u32>, lane: usize, moves: &mut LaneMoves<'_>) {
        moves.states[lane] = state.unwrap_or(moves.states[lane]);
    }
}

#[derive(Clone)]
pub(super) struct Observed<T, const N: usize>(pub T);

impl<T: ContinuousSimulator<N>, const N: usize> LaneSimulator for Observed<T, N> {
    type Seen = [f64; N];

    fn reset(&mut self, generator: &mut Generator) -> [f64; N] {
        self.0.reset(generator)
    }

    #[inline(always)]
    fn step(&mut self, action: u32, generator: &mut Generator) -> Move<[f64; N]> {
        let Feedback { observation, reward, is_terminal } = self.0.step(action, generator);
        let phase = if is_terminal { abi::TERMINATED } else { abi::CONTINUING };
        Move { seen: observation, reward, phase }
    }

    #[inline(always)]
    fn write(observation: [f64; N], lane: usize, moves: &mut LaneMoves<'_>) {
        write_column(moves.observations, lane, &observation);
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
        Box::new(Clones {
            original: self,
            simulators: vec![self.clone(); lanes],
            generators: vec![Generator::seed_from_u64(0); lanes],
            chances: Vec::new(),
            level: Level::new(),
        })
    }
}

struct Clones<'a, T> {
    original: &'a T,
    simulators: Vec<T>,
    generators: Vec<Generator>,
    /// One lane's policy.
    chances: Vec<f64>,
    level: Level,
}

impl<T: LaneSimulator> Copies for Clones<'_, T> {
    fn start(&mut self, lane: usize, seed: u64) {
        self.simulators[lane] = self.original.clone();
        self.generators[lane] = Generator::seed_from_u64(seed);
    }

    fn step(&mut self, mut moves: LaneMoves<'_>) {
        let lanes = self.simulators.len();
        for first in (0..lanes).step_by(VECTOR_LANES) {
            let phases = moves.phases[first..].first_chunk::<VECTOR_LANES>();
            if phases
                .is_some_and(|phases| phases.iter().fold(true, |all, &it| all & takes_action(it)))
            {
                dispatch!(self.level, _ => self.step_together(first, &mut moves));
            } else {
                (first..lanes.min(first + VECTOR_LANES))
                    .for_each(|lane| self.step_alone(lane, &mut moves));
            }
        }
        if !moves.policy.is_empty() {
            self.write_policy(moves.policy);
        }
    }
}

#[inline]
fn takes_action(phase: Phase) -> bool {
    (phase == abi::STARTING) | (phase == abi::CONTINUING)
}

impl<T: LaneSimulator> Clones<'_, T> {
    /// Steps one vector of lanes with no branch of its own, so that the compiler can turn a simple
    /// `step` into vector instructions. That changes no rounding.
    #[inline(always)]
    fn step_together(&mut self, first: usize, moves: &mut LaneMoves<'_>) {
        let lanes = first..first + VECTOR_LANES;
        let simulators = &mut self.simulators[lanes.clone()];
        let generators = &mut self.generators[lanes.clone()];
        let actions: [u32; VECTOR_LANES] =
            *moves.actions[first..].first_chunk().expect("it is whole");
        let mut made = [None; VECTOR_LANES];
        for lane in 0..VECTOR_LANES {
            made[lane] = Some(simulators[lane].step(actions[lane], &mut generators[lane]));
        }
        for (lane, made) in lanes.zip(made) {
            made.into_iter().for_each(|made| Self::write(made, lane, moves));
        }
    }

    fn step_alone(&mut self, lane: usize, moves: &mut LaneMoves<'_>) {
        let simulator = &mut self.simulators[lane];
        let generator = &mut self.generators[lane];
        let made = match moves.phases[lane] {
            abi::IDLE => return,
            phase if takes_action(phase) => simulator.step(moves.actions[lane], generator),
            _ => Move { seen: simulator.reset(generator), reward: 0.0, phase: abi::STARTING },
        };
        Self::write(made, lane, moves);
    }

    #[inline(always)]
    fn write(Move { seen, reward, phase }: Move<T::Seen>, lane: usize, moves: &mut LaneMoves<'_>) {
        T::write(seen, lane, moves);
        moves.rewards[lane] = reward;
        moves.phases[lane] = phase;
    }

    fn write_policy(&mut self, policy: &mut [f64]) {
        let actions = policy.len() / self.simulators.len();
        for (lane, simulator) in self.simulators.iter().enumerate() {
            self.chances.clear();
            self.chances.resize(actions, 1.0 / actions as f64);
            simulator.policy(&mut self.chances);
            write_column(policy, lane, &self.chances);
        }
    }
}

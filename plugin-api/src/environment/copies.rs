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

impl LaneMoves<'_> {
    /// Writes the observations of the lanes from `first` on.
    #[inline(always)]
    pub fn write_observations(
        &mut self,
        seen: &[impl AsRef<[f64]>],
        dimensions: usize,
        first: usize,
    ) {
        let lanes = self.phases.len();
        for row in 0..dimensions {
            let out = &mut self.observations[row * lanes + first..][..seen.len()];
            for (out, observation) in out.iter_mut().zip(seen) {
                *out = observation.as_ref()[row];
            }
        }
    }
}

/// A simulator of any kind.
pub(super) trait LaneSimulator: Clone + Send + Sync {
    /// A state's number, or an observation.
    type Seen;
    const BLANK: Self::Seen;

    fn reset(&mut self, generator: &mut Generator) -> Self::Seen;
    fn step(&mut self, action: u32, generator: &mut Generator) -> Move<Self::Seen>;
    /// Writes what the lanes from `first` on have seen.
    fn write(seen: &[Self::Seen], first: usize, moves: &mut LaneMoves<'_>);
    fn policy(&self, _chances: &mut [f64]) {}
}

pub(super) struct Move<Seen> {
    pub seen: Seen,
    pub reward: f64,
    pub phase: Phase,
}

#[derive(Clone)]
pub(super) struct Numbered<T>(pub T);

impl<T: Simulator> LaneSimulator for Numbered<T> {
    /// `None` once the episode has terminated.
    type Seen = Option<u32>;
    const BLANK: Option<u32> = None;

    fn reset(&mut self, generator: &mut Generator) -> Option<u32> {
        Some(self.0.reset(generator))
    }

    #[inline(always)]
    fn step(&mut self, action: u32, generator: &mut Generator) -> Move<Option<u32>> {
        let Outcome { next, reward, ending, .. } = self.0.step(action, generator);
        Move { seen: (ending != abi::TERMINATED).then_some(next), reward, phase: ending }
    }

    #[inline(always)]
    fn write(states: &[Option<u32>], first: usize, moves: &mut LaneMoves<'_>) {
        for (out, state) in moves.states[first..].iter_mut().zip(states) {
            *out = state.unwrap_or(*out);
        }
    }
}

#[derive(Clone)]
pub(super) struct Observed<T, const N: usize>(pub T);

impl<T: ContinuousSimulator<N>, const N: usize> LaneSimulator for Observed<T, N> {
    type Seen = [f64; N];
    const BLANK: [f64; N] = [0.0; N];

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
    fn write(observations: &[[f64; N]], first: usize, moves: &mut LaneMoves<'_>) {
        moves.write_observations(observations, N, first);
    }

    fn policy(&self, chances: &mut [f64]) {
        self.0.policy(chances);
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
        dispatch!(self.level, _ => self.step_all(&mut moves));
        if !moves.policy.is_empty() {
            self.write_policy(moves.policy);
        }
    }
}

impl<T: LaneSimulator> Clones<'_, T> {
    #[inline(always)]
    fn step_all(&mut self, moves: &mut LaneMoves<'_>) {
        let lanes = self.simulators.len();
        for first in (0..lanes).step_by(VECTOR_LANES) {
            let phases = moves.phases[first..].first_chunk::<VECTOR_LANES>();
            if phases.is_some_and(|phases| {
                phases.iter().fold(true, |all, &it| all & abi::takes_action(it))
            }) {
                self.step_together(first, moves);
            } else {
                for lane in first..lanes.min(first + VECTOR_LANES) {
                    self.step_alone(lane, moves);
                }
            }
        }
    }

    /// Steps one vector of lanes with no branch of its own, so that the compiler can turn a simple
    /// `step` into vector instructions. That changes no rounding.
    #[inline(always)]
    fn step_together(&mut self, first: usize, moves: &mut LaneMoves<'_>) {
        let lanes = first..first + VECTOR_LANES;
        let simulators = &mut self.simulators[lanes.clone()];
        let generators = &mut self.generators[lanes.clone()];
        let actions: [u32; VECTOR_LANES] =
            *moves.actions[first..].first_chunk().expect("it is whole");
        let mut seen = [T::BLANK; VECTOR_LANES];
        let mut rewards = [0.0; VECTOR_LANES];
        let mut phases = [0; VECTOR_LANES];
        for lane in 0..VECTOR_LANES {
            Move { seen: seen[lane], reward: rewards[lane], phase: phases[lane] } =
                simulators[lane].step(actions[lane], &mut generators[lane]);
        }
        T::write(&seen, first, moves);
        moves.rewards[lanes.clone()].copy_from_slice(&rewards);
        moves.phases[lanes].copy_from_slice(&phases);
    }

    fn step_alone(&mut self, lane: usize, moves: &mut LaneMoves<'_>) {
        let simulator = &mut self.simulators[lane];
        let generator = &mut self.generators[lane];
        let made = match moves.phases[lane] {
            abi::IDLE => return,
            phase if abi::takes_action(phase) => simulator.step(moves.actions[lane], generator),
            _ => Move { seen: simulator.reset(generator), reward: 0.0, phase: abi::STARTING },
        };
        T::write(&[made.seen], lane, moves);
        moves.rewards[lane] = made.reward;
        moves.phases[lane] = made.phase;
    }

    fn write_policy(&mut self, policy: &mut [f64]) {
        let actions = policy.len() / self.simulators.len();
        for (lane, simulator) in self.simulators.iter().enumerate() {
            self.chances.clear();
            self.chances.resize(actions, 1.0 / actions as f64);
            simulator.policy(&mut self.chances);
            for (row, &chance) in policy.chunks_mut(self.simulators.len()).zip(&self.chances) {
                row[lane] = chance;
            }
        }
    }
}

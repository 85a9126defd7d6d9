//! A made-up problem to check control learners on, stepped by hand.

use anyhow::Result;
use rand::{RngExt, SeedableRng};
use tdlab_plugin_api::Generator;
use tdlab_plugin_api::abi::{self, ControlProblem, Phase, Problem, Slice};

use super::subject::Subject;
use crate::error::refuse;
use crate::plugins::Setting;
use crate::plugins::loader::{ControlBank, Moves, States};
use crate::vectors::Row;

/// There are as many features as states.
pub(super) const STATES: u32 = 20;
const GAMMA: f64 = 0.9;
/// The chance that a step ends its episode.
const ENDING_CHANCE: f64 = 0.04;

/// The kinds of problem that a learner may be compiled apart for.
#[derive(Clone, Copy, PartialEq, strum::VariantArray)]
pub(super) enum Variant {
    Table,
    Tiles,
    /// Features of any value, and many actions, of which each state offers only some.
    General,
}

/// A bank whose lanes each walk round a ring, as far as their actions say.
pub(super) struct Rig {
    variant: Variant,
    is_episodic: bool,
    bank: ControlBank,
    moves: Moves,
    generators: Vec<Generator>,
}

/// What a run has come to.
#[derive(PartialEq)]
pub(super) struct Learned {
    /// For each feature, one for each action.
    pub weights: Vec<f64>,
    reward_rate_bits: u64,
}

impl Variant {
    pub fn actions(self) -> u32 {
        if self == Self::General { 6 } else { 3 }
    }

    fn entries(self) -> u32 {
        if self == Self::Table { 1 } else { 2 }
    }

    fn observe(self, states: &[u32], out: &mut States) {
        *out = States::default();
        if self == Self::Table {
            out.indices.extend(states);
            return;
        }
        out.indices.extend(states.iter().map(|state| state / 3));
        out.indices.extend(states.iter().map(|state| 10 + state % 7));
        if self == Self::General {
            out.values.extend(out.indices.iter().map(|&index| f64::from(index) / 20.0 - 0.25));
            for action in 0..self.actions() {
                out.offered.extend(states.iter().map(|state| u8::from((state + action) % 3 != 0)));
            }
        }
    }
}

impl Rig {
    pub fn new(
        subject: &Subject,
        settings: &[Setting],
        variant: Variant,
        lanes: usize,
    ) -> Result<Self> {
        let is_episodic = !subject.plugin.has(abi::AVERAGE_REWARD);
        let kind = if is_episodic { abi::EPISODIC } else { abi::AVERAGE_REWARD };
        let traits = match variant {
            Variant::General => abi::LIMITS_ACTIONS | abi::HAS_VALUES,
            Variant::Table | Variant::Tiles => abi::BINARY_FEATURES,
        };
        let problem = ControlProblem {
            problem: Problem {
                gamma: if is_episodic { GAMMA } else { 1.0 },
                flags: kind | traits,
                states: STATES,
                features: STATES,
                layout: if variant == Variant::Table { abi::ONE_HOT } else { abi::SPARSE },
            },
            actions: variant.actions(),
            entries: variant.entries(),
            initial_weights: Slice::new(&[0.0; STATES as usize]),
        };
        let moves = Moves {
            phases: Row::new(abi::IDLE, lanes),
            rewards: Row::new(0.0, lanes),
            states: Row::new(0, lanes),
            observations: Vec::new(),
            policy: Vec::new(),
        };
        let mut states = States::default();
        variant.observe(&moves.states, &mut states);
        let bank = ControlBank::new(subject.plugin, &problem, states, settings)?;
        Ok(Self {
            variant,
            is_episodic,
            bank,
            moves,
            generators: vec![Generator::seed_from_u64(0); lanes],
        })
    }

    pub fn start(&mut self, lane: usize, seed: u64, settings: &[Setting]) -> Result<()> {
        self.generators[lane] = Generator::seed_from_u64(seed);
        self.moves.phases[lane] = abi::TRUNCATED;
        self.bank.start(lane, seed, settings)
    }

    /// Moves every lane on so many times.
    pub fn play(&mut self, moves: usize) -> Result<()> {
        for _ in 0..moves {
            (0..self.generators.len()).for_each(|lane| self.walk(lane));
            self.act()?;
        }
        Ok(())
    }

    fn walk(&mut self, lane: usize) {
        let generator = &mut self.generators[lane];
        let Moves { phases, rewards, states, .. } = &mut self.moves;
        if matches!(phases[lane], abi::TERMINATED | abi::TRUNCATED) {
            phases[lane] = abi::STARTING;
            rewards[lane] = 0.0;
            states[lane] = 0;
        } else if phases[lane] != abi::IDLE {
            let action = self.bank.actions()[lane];
            states[lane] = (states[lane] + action + generator.random_range(0..3)) % STATES;
            rewards[lane] = generator.random::<f64>() - f64::from(states[lane] % 4) / 3.0;
            let has_ended = self.is_episodic && generator.random_bool(ENDING_CHANCE);
            let ending = generator.random_range(abi::TERMINATED..=abi::TRUNCATED);
            phases[lane] = if has_ended { ending } else { abi::CONTINUING };
        }
    }

    /// Gives the first lane this move, whatever it chose.
    pub fn dictate(&mut self, phase: Phase, reward: f64, state: u32) -> Result<()> {
        self.moves.phases[0] = phase;
        self.moves.rewards[0] = reward;
        self.moves.states[0] = state;
        self.act()
    }

    /// Has the bank learn from the latest moves.
    fn act(&mut self) -> Result<()> {
        let mut diverged = Vec::new();
        self.bank.act(
            &self.moves,
            |next| self.variant.observe(&self.moves.states, next),
            &mut diverged,
        )?;
        if !diverged.is_empty() {
            refuse!("it diverges");
        }
        Ok(())
    }

    pub fn learned(&mut self, lane: usize) -> Result<Learned> {
        let mut weights = Vec::new();
        self.bank.weights(lane, &mut weights)?;
        if !weights.iter().all(|weight| weight.is_finite()) {
            refuse!("it diverges");
        }
        Ok(Learned {
            weights,
            reward_rate_bits: self.bank.statistic(lane, abi::REWARD_RATE)?.to_bits(),
        })
    }
}

//! Continuous observations, for prediction. Each observation of a stream is a state of its own, so
//! that learners and metrics see them as they see any other states.

use anyhow::{Result, ensure};
use fearless_simd::{Level, dispatch};
use itertools::izip;
use rand::{RngExt, SeedableRng};
use tdlab_plugin_api::abi::{self, Space, Transition};
use tdlab_plugin_api::{Generator, math};

use super::copies::Copies;
use super::{Problem, StreamId};
use crate::plugins::loader::Moves;
use crate::vectors::Row;

/// How far rounding may take the sum of a policy's chances from 1.
const ROUNDING: f64 = 1e-9;

/// Adds to `out` a row of lanes for each number in an observation, scaled by its range to 0 to 1.
pub fn to_unit_cube(space: &Space<'_>, rows: &[f64], out: &mut Vec<f64>) {
    let lanes = rows.len() / space.low.get().len();
    dispatch!(Level::new(), _ => {
        for (row, &low, &high) in izip!(rows.chunks(lanes), space.low.get(), space.high.get()) {
            let scale = 1.0 / (high - low);
            out.extend(row.iter().map(|number| ((number - low) * scale).clamp(0.0, 1.0)));
        }
    });
}

/// The steps from which a run's table of observations was made, kept to be learned from.
#[derive(Default)]
pub struct Tape {
    pub(super) transitions: Vec<Transition>,
    /// Each action's probability under the behaviour policy.
    pub(super) behaviour: Vec<f64>,
}

pub struct ObservedStream<'a> {
    problem: &'a Problem,
    copy: Copies,
    action: Row<u32>,
    moves: Moves,
    generator: Generator,
    /// The number of the present observation, and of the next that is new.
    state: u32,
    next_state: u32,
    episode_steps: u64,
    /// Of the latest action.
    pub(super) behaviour_probability: f64,
    /// If it is asked for, every observation so far in the unit cube, one after another.
    pub(super) points: Option<Vec<f64>>,
}

impl<'a> ObservedStream<'a> {
    pub(super) fn new(problem: &'a Problem, id: &StreamId) -> Result<Self> {
        let mut generator = Generator::seed_from_u64(id.seed);
        let mut copy = problem.copies(1)?;
        let mut moves = Moves::new(&problem.environment, 1);
        if problem.target.is_empty() {
            moves.policy.resize(problem.description().actions as usize, 0.0);
        }
        copy.start(0, generator.random(), &mut moves)?;
        let state = id.first_step as u32;
        Ok(Self {
            problem,
            copy,
            action: Row::new(0, 1),
            moves,
            generator,
            state,
            next_state: state,
            episode_steps: 0,
            behaviour_probability: 1.0,
            points: None,
        })
    }

    pub(super) fn fill(&mut self, out: &mut [Transition], mut episodes: u64) -> Result<usize> {
        let mut written = 0;
        while written < out.len() && episodes > 0 {
            out[written] = self.next()?;
            episodes -= u64::from(out[written].ending != abi::CONTINUING);
            written += 1;
        }
        Ok(written)
    }

    pub(super) fn next(&mut self) -> Result<Transition> {
        if self.episode_steps == 0 {
            self.copy.step(&self.action, &mut self.moves)?;
            self.number_observation();
        }
        let state = self.state;
        let (action, rho) = self.choose()?;
        self.action[0] = action;
        self.copy.step(&self.action, &mut self.moves)?;
        self.episode_steps += 1;

        let phase = &mut self.moves.phases[0];
        if *phase == abi::CONTINUING && Some(self.episode_steps) == self.problem.max_episode_steps {
            *phase = abi::TRUNCATED;
        }
        let ending = *phase;
        if ending != abi::TERMINATED {
            self.number_observation();
        }
        if ending != abi::CONTINUING {
            self.episode_steps = 0;
        }
        Ok(Transition {
            state,
            action,
            next: self.state,
            ending,
            reward: self.moves.rewards[0],
            rho,
        })
    }

    fn number_observation(&mut self) {
        self.state = self.next_state;
        self.next_state += 1;
        if let (Some(points), Some(space)) = (&mut self.points, self.problem.environment.space()) {
            to_unit_cube(space, &self.moves.observations, points);
        }
    }

    /// An action of the behaviour policy, and its importance ratio.
    fn choose(&mut self) -> Result<(u32, f64)> {
        let Problem { target, behaviour, environment, .. } = self.problem;
        let target = if target.is_empty() { &self.moves.policy } else { target };
        let behaviour = if behaviour.is_empty() { target } else { behaviour };
        let sum: f64 = target.iter().sum();
        let name = environment.plugin.name;
        ensure!(
            (sum - 1.0).abs() <= ROUNDING,
            "{name}: the chances of its policy sum to {sum}, not 1"
        );
        let action = math::sample_index(behaviour, self.generator.random());
        self.behaviour_probability = behaviour[action];
        Ok((action as u32, target[action] / behaviour[action]))
    }
}

//! The checks of an environment's copies, which take random actions.

use std::sync::Arc;

use anyhow::{Result, ensure};
use itertools::izip;
use rand::SeedableRng;
use rand::seq::IteratorRandom;
use tdlab_plugin_api::Generator;
use tdlab_plugin_api::abi::{self, Phase};

use super::definition::{Check, Finding};
use super::subject::Subject;
use crate::plugins::loader::{Environment, Moves, PluginCopies};
use crate::vectors::Row;

const MOVES: usize = 2000;
/// Episodes are truncated here, so that even an endless environment is reset.
const EPISODE_MOVES: usize = 200;
const LANES: usize = 11;

pub(super) const COPIES: Check = Check {
    name: "copies",
    rule: "a copy depends on its seed and its actions alone, whichever lane it is in",
    likely_cause: "state in a global variable, or randomness that is not from the given generator",
    run: copies,
};

pub(super) const RANGES: Check = Check {
    name: "ranges",
    rule: "most observations lie within their ranges, as features tell nothing outside them apart",
    likely_cause: "the ranges are in other units or another order than the observation",
    run: ranges,
};

/// What a copy reported after one move.
#[derive(PartialEq)]
struct Report {
    phase: Phase,
    reward: f64,
    state: Option<u32>,
    observation: Vec<f64>,
}

struct Player {
    environment: Arc<Environment>,
    copies: PluginCopies,
    moves: Moves,
}

impl Player {
    fn new(environment: &Arc<Environment>, lanes: usize) -> Result<Self> {
        let copies = PluginCopies::new(environment.clone(), lanes)?;
        Ok(Self { environment: environment.clone(), copies, moves: Moves::new(environment, lanes) })
    }

    /// Each lane's reports. The lanes' seeds count up from `first_seed`.
    fn play(&mut self, first_seed: u64) -> Result<Vec<Vec<Report>>> {
        let lanes = self.moves.phases.len();
        let mut generators = Vec::new();
        let mut reports = Vec::new();
        for (lane, seed) in (0..lanes).zip(first_seed..) {
            self.copies.start(lane, seed)?;
            generators.push(Generator::seed_from_u64(!seed));
            reports.push(Vec::new());
        }
        let mut actions = Row::new(0, lanes);
        for time in 0..MOVES {
            if time % EPISODE_MOVES == 0 {
                self.moves.phases.fill(abi::TRUNCATED);
            }
            self.copies.step(&actions, &mut self.moves)?;
            for lane in 0..lanes {
                let report = self.report(lane);
                actions[lane] = self.any_action(report.state, &mut generators[lane]);
                reports[lane].push(report);
            }
        }
        Ok(reports)
    }

    fn report(&self, lane: usize) -> Report {
        let Moves { phases, rewards, states, observations, .. } = &self.moves;
        Report {
            phase: phases[lane],
            reward: rewards[lane],
            state: states.get(lane).copied(),
            observation: observations.iter().skip(lane).step_by(phases.len()).copied().collect(),
        }
    }

    fn any_action(&self, state: Option<u32>, generator: &mut Generator) -> u32 {
        let description = self.environment.description();
        let state = state.filter(|_| description.has_model());
        let is_offered = |&action: &u32| {
            state.is_none_or(|state| !description.outcomes(state, action).is_empty())
        };
        (0..description.actions).filter(is_offered).choose(generator).unwrap_or(0)
    }
}

fn copies(subject: &Subject) -> Result<Finding> {
    let environment = Arc::new(Environment::new(subject.plugin, &subject.settings)?);
    if environment.space().is_none() {
        return Ok(Finding::Skipped("it has no simulator".to_owned()));
    }
    let mut together = Player::new(&environment, LANES)?;
    // So that each lane has had another run before.
    together.play(LANES as u64)?;
    for (lane, reports) in (0..).zip(together.play(0)?) {
        let is_same = Player::new(&environment, 1)?.play(lane)? == [reports];
        ensure!(is_same, "in lane {lane} of {LANES}, a copy differs from what it is alone");
    }
    Ok(Finding::Passed)
}

fn ranges(subject: &Subject) -> Result<Finding> {
    let environment = Arc::new(Environment::new(subject.plugin, &subject.settings)?);
    let Some(space) = environment.space().filter(|_| environment.is_continuous()) else {
        return Ok(Finding::Skipped("its states are numbered".to_owned()));
    };
    let reports = Player::new(&environment, LANES)?.play(0)?;
    for (number, low, high) in izip!(0.., space.low.get(), space.high.get()) {
        let observed = reports.iter().flatten().map(|report| report.observation[number]);
        let outside = observed.filter(|value| value < low || value > high).count();
        let percent = 100 * outside / (LANES * MOVES);
        ensure!(
            percent < 50,
            "number {number} of the observation is outside {low} to {high} at {percent}% of the steps"
        );
    }
    Ok(Finding::Passed)
}

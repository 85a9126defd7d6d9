//! The default form online: two living learners, one for each sign, as in two-simulation SPSA. Their
//! difference moves the position, and the loser takes over the winner's weights.

use tdlab_plugin_api::Round;
use tdlab_plugin_api::prelude::*;

use super::iterate::Iterate;
use super::probe::Probe;
use super::slope::Slopes;
use crate::rounds::Rounds;

/// The twins are at least this share of each range to either side. Closer ones differ too little.
const LEAST_DELTA: f64 = 0.12;
/// The share of the range that a usual difference moves the position by, at a step size of 1.
const RANGE_PER_STEP: f64 = 0.1;
/// The most that one difference counts for, in multiples of the usual one.
const CLIP: f64 = 1.5;
/// The best value drifts as learning goes on, so the step size falls only slowly.
const DEFAULT_A_POWER: f64 = 0.2;

pub struct Twins {
    probe: Probe,
    rounds: Rounds,
    slopes: Slopes,
    winner: usize,
    comparisons: f64,
    /// The mean loss of the latest heat.
    pub y: f64,
}

impl Twins {
    pub fn new(iterate: &mut Iterate) -> Self {
        Self {
            probe: Probe::new(iterate, LEAST_DELTA),
            rounds: Rounds::new(2, 0, &iterate.search),
            slopes: Slopes::new(CLIP),
            winner: 0,
            comparisons: 0.0,
            y: 0.0,
        }
    }

    pub fn ask(&mut self, iterate: &Iterate) -> Vec<Request> {
        self.rounds.ask(&self.probe.candidates(iterate), self.probe.nearest())
    }

    pub fn round(&mut self) -> Round {
        self.rounds.round()
    }

    pub fn tell(&mut self, iterate: &mut Iterate, observations: &[Observation]) {
        let Some(losses) = self.rounds.compare(observations) else { return };
        let difference = losses[1] - losses[0];
        self.y = (losses[0] + losses[1]) / 2.0;
        self.comparisons += 1.0;
        if let Some(slope) = self.slopes.of(difference) {
            self.winner = usize::from(difference < 0.0);
            self.rounds.hand_over_from(self.winner);
            let a_power = iterate.settings.a_power.unwrap_or(DEFAULT_A_POWER);
            let a_m = iterate.settings.a / self.comparisons.powf(a_power);
            self.probe.step(iterate, -a_m * RANGE_PER_STEP * slope);
        }
        // Twins that keep their own weights show a difference only if they keep their sides.
        if iterate.search.can_hand_over {
            self.probe.signs = iterate.draw_signs();
        }
    }

    pub fn recommend(&self) -> Request {
        Request::new(self.probe.nearest(), self.winner)
    }
}

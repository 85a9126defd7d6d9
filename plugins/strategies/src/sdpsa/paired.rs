//! The default form in trials, for one parameter: both signs at the same position and on the same
//! stream, with their two terms applied together.

use tdlab_plugin_api::prelude::*;

use super::iterate::{Iterate, Settings};
use super::slope::Slopes;

/// The most that one difference counts for, in multiples of the usual one.
pub const CLIP: f64 = 8.0;
const DEFAULT_A_POWER: f64 = 0.7;
/// Added to m in the step size, so that the first steps are not far longer than the next.
const STABILITY_OFFSET: f64 = 10.0;
/// The part of the range that a usual difference moves the position by, at a step size of 1.
const RANGE_PER_STEP: f64 = 0.25;
/// Cycle m counts in the average position about as m to this power.
const AVERAGING_POWER: f64 = 3.0;

/// The share of the range that a usual difference moves the position by, in this cycle.
pub fn step_size(settings: &Settings, cycle: f64) -> f64 {
    let a_power = settings.a_power.unwrap_or(DEFAULT_A_POWER);
    RANGE_PER_STEP * settings.a / (cycle + STABILITY_OFFSET).powf(a_power)
}

/// The share of the way to the position that its average moves, in this cycle.
pub fn averaging_share(cycle: f64) -> f64 {
    (AVERAGING_POWER + 1.0) / (cycle + AVERAGING_POWER + 1.0)
}

pub struct Paired {
    /// The mean loss of the latest cycle.
    pub y: f64,
    /// The position, averaged with more weight on later cycles.
    average: f64,
    /// For each candidate, the sum of the differences seen between the next one's loss and its own.
    differences: Vec<f64>,
    slopes: Slopes,
}

impl Paired {
    pub fn new(iterate: &Iterate) -> Self {
        Self {
            y: 0.0,
            average: iterate.positions[0],
            differences: vec![0.0; iterate.search.candidates.len()],
            slopes: Slopes::new(CLIP),
        }
    }

    pub fn ask(iterate: &mut Iterate) -> Vec<Request> {
        let stream = iterate.asked / 2;
        let draws = iterate.draw_uniforms();
        [-1.0, 1.0].map(|sign| Request::new(iterate.perturbed(&[sign], &draws), stream)).into()
    }

    pub fn tell(&mut self, iterate: &mut Iterate, observations: &[Observation]) {
        let [below, above] = observations else { return };
        let cycle = f64::from(below.request.place);
        let difference = above.loss - below.loss;
        self.y = (below.loss + above.loss) / 2.0;
        if difference.is_nan() {
            // Both diverged, which shows no way down: try somewhere else.
            iterate.positions[0] = iterate.draw_uniforms()[0] * iterate.last(0);
            return;
        }
        if below.request.candidate + 1 == above.request.candidate {
            self.differences[below.request.candidate as usize] += difference;
        }
        if let Some(slope) = self.slopes.of(difference) {
            iterate.step(0, -step_size(&iterate.settings, cycle) * iterate.last(0) * slope);
        }
        self.average += (iterate.positions[0] - self.average) * averaging_share(cycle);
    }

    /// Beside a lopsided minimum the position rests nearly halfway to the gentler neighbour, so the
    /// differences seen decide which way it is rounded.
    pub fn recommend(&self) -> usize {
        let below = self.average as usize;
        match self.differences[below] {
            difference if difference > 0.0 => below,
            difference if difference < 0.0 => below + 1,
            _ => self.average.round() as usize,
        }
    }
}

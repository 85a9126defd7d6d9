//! The default form: both signs at the same position, their two terms applied together, and steps
//! scaled by the usual size of that difference.

use tdlab_plugin_api::prelude::*;

use super::iterate::Iterate;

/// Online, a sign is held for enough segments that a run has no more cycles than this.
const ONLINE_CYCLES: usize = 1000;
/// How fast the scale follows the size of the differences.
const SCALE_RATE: f64 = 0.1;
/// The most that one difference counts for, in multiples of the scale.
const CLIP: f64 = 8.0;
/// A difference this far below the scale shows that the scale came from a trial that blew up.
const FALSE_SCALE: f64 = 1e-6;
const DEFAULT_A_POWER: f64 = 0.7;
/// Added to m in the step size, so that the first steps are not far longer than the next.
const STABILITY_OFFSET: f64 = 10.0;
/// The part of the range that a usual difference moves the position by, at a step size of 1.
const RANGE_PER_STEP: f64 = 0.25;
/// Cycle m counts in the average position about as m to this power.
const AVERAGING_POWER: f64 = 3.0;

/// Losses gathered under one sign.
#[derive(Clone, Copy, Default)]
struct Side {
    total: f64,
    weight: f64,
}

pub struct Paired {
    /// The mean loss of the latest cycle.
    pub y: f64,
    /// The position, averaged with more weight on later cycles.
    average: f64,
    /// For each candidate, the sum of the differences seen between the next one's loss and its own.
    differences: Vec<f64>,
    /// The trials or segments that a sign is held for.
    hold: usize,
    /// The cycle's candidates, below and above the position.
    pair: [usize; 2],
    sides: [Side; 2],
    /// The cycle that `sides` belong to.
    cycle: u64,
    /// A running geometric mean, which one huge loss cannot swamp.
    scale: f64,
}

impl Paired {
    pub fn new(iterate: &Iterate) -> Self {
        let hold = if iterate.search.online {
            iterate.search.budget.div_ceil(2 * ONLINE_CYCLES)
        } else {
            1
        };
        Self {
            y: 0.0,
            average: iterate.position,
            differences: vec![0.0; iterate.search.candidates.len()],
            hold,
            pair: [0; 2],
            sides: Default::default(),
            cycle: 0,
            scale: 0.0,
        }
    }

    pub fn ask(&mut self, iterate: &mut Iterate) -> Vec<Request> {
        let cycle = iterate.asked / (2 * self.hold);
        if iterate.asked.is_multiple_of(2 * self.hold) {
            // A living learner cannot show both signs the same experience, and only a wider
            // perturbation stands out from the noise that is left.
            let least_delta =
                if iterate.search.online { (iterate.position + 1.0) / 2.0 } else { 0.0 };
            let delta = iterate.settings.delta.max(least_delta);
            let draw = iterate.search.generator.random();
            self.pair =
                [-delta, delta].map(|shift| iterate.project(iterate.position + shift, draw));
        }
        let request = |side: usize, place| {
            Request::new(self.pair[side], place).tagged((2 * cycle + side) as u64)
        };
        if iterate.search.online {
            // The order flips with each cycle, so that a falling loss favours neither sign.
            vec![request((iterate.asked / self.hold + cycle) % 2, 0)]
        } else {
            vec![request(0, cycle), request(1, cycle)]
        }
    }

    pub fn tell(&mut self, iterate: &mut Iterate, observation: &Observation) {
        let cycle = observation.request.tag / 2;
        let side = (observation.request.tag % 2) as usize;
        if cycle != self.cycle {
            self.finish_cycle(iterate);
            self.cycle = cycle;
        }
        self.sides[side].total += observation.loss * observation.weight;
        self.sides[side].weight += observation.weight;
        if !iterate.search.online && side == 1 {
            self.finish_cycle(iterate);
        }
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

    fn finish_cycle(&mut self, iterate: &mut Iterate) {
        let sides = std::mem::take(&mut self.sides);
        if sides.iter().any(|side| side.weight == 0.0) {
            return;
        }
        let [below, above] = sides.map(|side| side.total / side.weight);
        self.y = (below + above) / 2.0;
        let difference = above - below;
        if difference.is_nan() {
            // Both diverged, which shows no way down: try somewhere else.
            iterate.position = iterate.search.generator.random::<f64>() * iterate.last;
            return;
        }
        if !iterate.search.online && self.pair[0] + 1 == self.pair[1] {
            self.differences[self.pair[0]] += difference;
        }
        let size = difference.abs();
        let needs_scale = self.scale == 0.0 || size < FALSE_SCALE * self.scale;
        if needs_scale && size.is_finite() && size > 0.0 {
            self.scale = size;
        }
        let m = self.cycle as f64;
        if size > 0.0 {
            let slope = (difference / self.scale).clamp(-CLIP, CLIP);
            self.scale *= slope.abs().powf(SCALE_RATE);
            let a_power = iterate.settings.a_power.unwrap_or(DEFAULT_A_POWER);
            let a_m = iterate.settings.a / (m + STABILITY_OFFSET).powf(a_power);
            iterate.position =
                iterate.clamp(iterate.position - a_m * iterate.last * RANGE_PER_STEP * slope);
        }
        let weight = AVERAGING_POWER + 1.0;
        self.average += (iterate.position - self.average) * weight / (m + weight);
    }
}

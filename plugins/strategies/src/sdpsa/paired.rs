//! The default form: both signs at the same position, their two terms applied together, and steps
//! scaled by the usual size of that difference.

use tdlab_plugin_api::prelude::*;

use super::Walk;

/// Online, a sign is held for enough segments that a run has no more cycles than this.
const ONLINE_CYCLES: usize = 1000;
/// How fast the scale follows the size of the differences.
const SCALE_RATE: f64 = 0.1;
/// The most that one difference counts for, in multiples of the scale.
const CLIP: f64 = 8.0;
/// A difference this far below the scale shows that the scale came from a trial that blew up.
const FALSE_SCALE: f64 = 1e-6;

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
    rises: Vec<f64>,
    /// The trials or segments that a sign is held for.
    hold: usize,
    /// The cycle's candidates, below and above the position.
    pair: [usize; 2],
    sides: [Side; 2],
    /// The cycle that `sides` belong to.
    gathering: u64,
    /// A running geometric mean, which one huge loss cannot swamp.
    scale: f64,
}

impl Paired {
    pub fn new(walk: &Walk) -> Self {
        let hold =
            if walk.search.online { walk.search.budget.div_ceil(2 * ONLINE_CYCLES) } else { 1 };
        let sides = Default::default();
        Self {
            y: 0.0,
            average: walk.position,
            rises: vec![0.0; walk.search.candidates.len()],
            hold,
            pair: [0; 2],
            sides,
            gathering: 0,
            scale: 0.0,
        }
    }

    pub fn ask(&mut self, walk: &mut Walk) -> Vec<Request> {
        let cycle = walk.asked / (2 * self.hold);
        if walk.asked.is_multiple_of(2 * self.hold) {
            // A living learner cannot show both signs the same experience, and only a wider
            // perturbation stands out from the noise that is left.
            let reach = if walk.search.online { (walk.position + 1.0) / 2.0 } else { 0.0 };
            let (delta, draw) = (walk.settings.delta.max(reach), walk.search.generator.random());
            self.pair = [-delta, delta].map(|shift| walk.project(walk.position + shift, draw));
        }
        let request = |side: usize, place| {
            Request::new(self.pair[side], place).tagged((2 * cycle + side) as u64)
        };
        if walk.search.online {
            // The order flips with each cycle, so that a falling loss favours neither sign.
            vec![request((walk.asked / self.hold + cycle) % 2, 0)]
        } else {
            vec![request(0, cycle), request(1, cycle)]
        }
    }

    pub fn tell(&mut self, walk: &mut Walk, seen: &Observation) {
        let (cycle, side) = (seen.request.tag / 2, (seen.request.tag % 2) as usize);
        if cycle != self.gathering {
            self.finish_cycle(walk);
            self.gathering = cycle;
        }
        self.sides[side].total += seen.loss * seen.weight;
        self.sides[side].weight += seen.weight;
        if !walk.search.online && side == 1 {
            self.finish_cycle(walk);
        }
    }

    /// Beside a lopsided minimum the position rests nearly halfway to the gentler neighbour, so the
    /// differences seen decide which way it is rounded.
    pub fn recommend(&self) -> usize {
        let below = self.average as usize;
        match self.rises[below] {
            rise if rise > 0.0 => below,
            rise if rise < 0.0 => below + 1,
            _ => self.average.round() as usize,
        }
    }

    fn finish_cycle(&mut self, walk: &mut Walk) {
        let sides = std::mem::take(&mut self.sides);
        if sides.iter().any(|side| side.weight == 0.0) {
            return;
        }
        let [below, above] = sides.map(|side| side.total / side.weight);
        self.y = (below + above) / 2.0;
        let difference = above - below;
        if difference.is_nan() {
            // Both diverged, which shows no way down: try somewhere else.
            walk.position = walk.search.generator.random::<f64>() * walk.last;
            return;
        }
        if !walk.search.online && self.pair[0] + 1 == self.pair[1] {
            self.rises[self.pair[0]] += difference;
        }
        let size = difference.abs();
        if size.is_finite() && size > 0.0 && (self.scale == 0.0 || size < FALSE_SCALE * self.scale)
        {
            self.scale = size;
        }
        let m = self.gathering as f64;
        if size > 0.0 {
            let slope = (difference / self.scale).clamp(-CLIP, CLIP);
            self.scale *= slope.abs().powf(SCALE_RATE);
            let a_m = walk.settings.a / (m + 10.0).powf(walk.settings.a_power.unwrap_or(0.7));
            walk.position = walk.clamp(walk.position - a_m * walk.last / 4.0 * slope);
        }
        self.average += (walk.position - self.average) * 4.0 / (m + 4.0);
    }
}

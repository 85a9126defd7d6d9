//! The default form in trials, for several parameters. It works on the scale of each one's ratios, as
//! the coarsest would otherwise drown the others' slopes.

use tdlab_plugin_api::prelude::*;

use super::iterate::Iterate;
use super::paired::{CLIP, averaging_share, step_size};
use super::probe::Probe;
use super::slope::Slopes;

/// The least perturbation, as a share of each range.
const LEAST_DELTA: f64 = 0.06;

pub struct Several {
    probe: Probe,
    slopes: Slopes,
    /// The point, averaged with more weight on later cycles.
    average: Vec<f64>,
    /// The mean loss of the latest cycle.
    pub y: f64,
}

impl Several {
    pub fn new(iterate: &mut Iterate) -> Self {
        let probe = Probe::new(iterate, LEAST_DELTA);
        Self { average: probe.point.clone(), probe, slopes: Slopes::new(CLIP), y: 0.0 }
    }

    pub fn ask(&self, iterate: &Iterate) -> Vec<Request> {
        let stream = iterate.asked / 2;
        self.probe.candidates(iterate).map(|candidate| Request::new(candidate, stream)).into()
    }

    pub fn tell(&mut self, iterate: &mut Iterate, observations: &[Observation]) {
        let [first, second] = observations else { return };
        let cycle = f64::from(first.request.place);
        let difference = second.loss - first.loss;
        self.y = (first.loss + second.loss) / 2.0;
        if difference.is_nan() {
            // Both diverged, which shows no way down: try somewhere else.
            self.probe.point = iterate.draw_uniforms();
        } else if let Some(slope) = self.slopes.of(difference) {
            let step = -step_size(&iterate.settings, cycle) * slope;
            self.probe.step(iterate, step);
        }
        for (average, position) in self.average.iter_mut().zip(&self.probe.point) {
            *average += (position - *average) * averaging_share(cycle);
        }
        self.probe.signs = iterate.draw_signs();
    }

    pub fn recommend(&self) -> usize {
        self.probe.space.nearest(&self.average)
    }
}

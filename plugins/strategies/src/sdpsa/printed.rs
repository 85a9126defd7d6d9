//! The recursion exactly as published. Its equation 6 is the learner's own update.

use tdlab_plugin_api::prelude::*;

use super::iterate::{Iterate, Settings};

#[derive(Default)]
pub struct Printed {
    pub y: f64,
}

/// Δ_m: +1 on even iterations and −1 on odd ones. The paper has one parameter; each further one
/// changes sign half as often, so that no two move together.
fn perturbation(m: u64, axis: usize) -> f64 {
    if (m >> axis).is_multiple_of(2) { 1.0 } else { -1.0 }
}

impl Printed {
    pub fn ask(iterate: &mut Iterate) -> Request {
        let m = iterate.asked as u64;
        let signs = Vec::from_iter((0..iterate.positions.len()).map(|axis| perturbation(m, axis)));
        let draws = iterate.draw_uniforms();
        let candidate = iterate.perturbed(&signs, &draws);
        Request::new(candidate, if iterate.search.online { 0 } else { iterate.asked }).tagged(m)
    }

    pub fn tell(&mut self, iterate: &mut Iterate, observation: &Observation) {
        // The recursion has no way to take in a diverged trial: Y would be infinite for ever.
        if observation.loss.is_infinite() {
            return;
        }
        let Settings { delta, a, a_power, b, b_power, .. } = iterate.settings;
        let m = observation.request.tag;
        let a_m = a / (m as f64 + 1.0).powf(a_power.unwrap_or(1.0));
        let b_m = b / (m as f64 + 1.0).powf(b_power);
        self.y += b_m * (observation.loss - self.y); // equation 5
        for axis in 0..iterate.positions.len() {
            iterate.step(axis, -a_m * self.y / (delta * perturbation(m, axis))); // equation 4
        }
    }
}

//! The recursion exactly as published. Its equation 6 is the learner's own update.

use tdlab_plugin_api::prelude::*;

use super::{Settings, Walk};

#[derive(Default)]
pub struct Printed {
    pub y: f64,
}

/// Δ_m: +1 on even iterations and −1 on odd ones.
fn perturbation(m: u64) -> f64 {
    if m.is_multiple_of(2) { 1.0 } else { -1.0 }
}

impl Printed {
    pub fn ask(walk: &mut Walk) -> Request {
        let (m, draw) = (walk.asked as u64, walk.search.generator.random());
        let candidate = walk.project(walk.position + walk.settings.delta * perturbation(m), draw);
        Request::new(candidate, if walk.search.online { 0 } else { walk.asked }).tagged(m)
    }

    pub fn tell(&mut self, walk: &mut Walk, seen: &Observation) {
        // The recursion has no way to take in a diverged trial: Y would be infinite for ever.
        if seen.loss.is_infinite() {
            return;
        }
        let Settings { delta, a, a_power, b, b_power, .. } = walk.settings;
        let m = seen.request.tag;
        let a_m = a / (m as f64 + 1.0).powf(a_power.unwrap_or(1.0));
        let b_m = b / (m as f64 + 1.0).powf(b_power);
        self.y += b_m * (seen.loss - self.y); // equation 5
        walk.position = walk.clamp(walk.position - a_m * self.y / (delta * perturbation(m))); // equation 4
    }
}

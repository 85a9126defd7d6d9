//! The settings and the iterate, which both forms of the update share.

use tdlab_plugin_api::prelude::*;

parameters! {
    pub struct Settings {
        /// The value to start from. Default: the middle candidate.
        start: Option<f64>,
        /// `paired` needs no tuning. `printed` is the recursion exactly as published.
        update: Choice = one_of(["paired", "printed"]),
        /// δ, the size of the perturbation, in candidates.
        delta: f64 = default(0.5).above(0),
        /// The slow step sizes are a / (m + 1)^a_power. When paired, a is relative to the range.
        a: f64 = default(1).above(0),
        /// See a. Default: 0.7 when paired, and 1 as printed.
        a_power: Option<f64> = between(0, 1),
        /// As printed, the step sizes of Y are b / (m + 1)^b_power.
        b: f64 = default(1).above(0).at_most(1),
        /// See b.
        b_power: f64 = default(0.6).between(0, 1),
    }
}

/// A position among the candidates, from 0 to `last`.
pub struct Iterate {
    pub settings: Settings,
    pub search: Search,
    pub position: f64,
    pub last: f64,
    /// Trials or segments asked for so far.
    pub asked: usize,
}

impl Iterate {
    /// Γ̄, the projection onto the candidates' range.
    pub fn clamp(&self, position: f64) -> f64 {
        position.clamp(0.0, self.last)
    }

    /// Γ, the random projection onto a neighbouring candidate, given a uniform draw.
    pub fn project(&self, position: f64, draw: f64) -> usize {
        self.clamp((self.clamp(position) + draw).floor()) as usize
    }

    /// The position in the parameter's own units.
    pub fn value(&self) -> f64 {
        let candidates = &self.search.candidates;
        let below = self.position.floor() as usize;
        let above = self.position.ceil() as usize;
        candidates[below] + self.position.fract() * (candidates[above] - candidates[below])
    }
}

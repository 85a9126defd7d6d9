//! Semi-gradient TIDBD(λ), algorithm 3 of its paper.
//!
//! Feature i's step size is α × its gain, and changes only while i is active. So the trace can hold
//! gain × z, and w moves along it as in TD(λ). h moves just as w does, so only h − w is kept.

use tdlab_plugin_api::prelude::*;

pub const CITATION: Citation = Citation::new(
    "Kearney and others, Learning feature relevance through step size adaptation in \
     temporal-difference learning (2019)",
);

parameters! {
    pub struct Settings<S> {
        lambda: Lambda<S>,
        /// θ, the step size of the step sizes' logarithms.
        theta: Lanes<S> = default(0.01).at_least(0).adjustable(),
    }
}

pub struct Tidbd<S: Shape> {
    w: Traced<S, Lanes<S>>,
    gains: Weights<S>,
    h_less_w: Weights<S>,
}

impl<S: Shape> Learner<S> for Tidbd<S> {
    const NAME: &str = "tidbd";
    const SUMMARY: &str = "TD(λ) that learns a step size for each weight";
    const ABILITIES: Abilities = Abilities::DISCOUNTED;
    const CURVES: &[&str] = &["mean-step-size"];
    const SHAPES: Shapes = Shapes::Main;
    type Settings = Settings<S>;

    fn new(setup: &Setup<S>) -> Self {
        let mut h_less_w = Weights::new(setup);
        for weight in h_less_w.iter_mut() {
            *weight = -*weight;
        }
        Self { w: Traced::new(setup), gains: Weights::filled(setup, 1.0), h_less_w }
    }

    #[inline(always)]
    fn update(&mut self, Settings { lambda, theta }: &Settings<S>, step: &mut Step<S>) {
        let Step { x, reward, gamma, alpha, .. } = *step;
        let delta = step.record(self.w.td_error(reward, step));
        self.w.fade(gamma * lambda);
        for (i, x) in x.entries() {
            let weight = self.w.weight(i);
            let h = self.h_less_w[i] + weight;
            let growth = (*theta * delta * x * h).exp(); // β += θδxh
            self.gains[i] *= growth;
            let trace = growth * self.w.trace(i) + self.gains[i] * x; // z ← γλz + x
            self.w.set_trace(i, trace);
            self.h_less_w[i] = h * (1.0 - alpha * trace * x).max(0.0) - weight; // h ← h[1 − αxz]⁺
        }
        self.w.add_along_trace(alpha * delta); // w += αδz, and h += αδz
    }

    fn weights(&mut self) -> &mut impl Linear<S> {
        &mut self.w
    }

    fn curve(&self, _name: &str, alpha: Lanes<S>) -> Lanes<S> {
        alpha * self.gains.mean()
    }

    fn fixed_point(settings: &Self::Settings) -> Option<Lanes<S>> {
        Some(settings.lambda.value)
    }
}

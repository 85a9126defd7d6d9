//! ABTD, the form of ABQ for state values in Ghiassian and Sutton's Collision study (2021).

use tdlab_plugin_api::prelude::*;

pub const CITATION: Citation = Citation::new(
    "Mahmood, Yu and Sutton, Multi-step off-policy learning without importance sampling ratios \
     (2017)",
);

parameters! {
    pub struct Settings<S> {
        /// ξ, the cap on ν. At 0 it is one-step TD.
        xi: Lanes<S> = default(0).at_least(0).adjustable(),
    }
}

pub struct Abtd<S: Shape> {
    w: LaneTraced<S>,
    /// νπ of the previous step.
    kept: Lanes<S>,
}

impl<S: Shape> Learner<S> for Abtd<S> {
    const NAME: &str = "abtd";
    const SUMMARY: &str = "TD whose trace fades by an amount that depends on the action";
    const ABILITIES: Abilities = Abilities::DISCOUNTED.off_policy().with_probabilities();
    const SHAPES: Shapes = Shapes::Main;
    type Settings = Settings<S>;

    fn new(setup: &Setup<S>) -> Self {
        Self { w: LaneTraced::new(setup), kept: Lanes::zero() }
    }

    #[inline(always)]
    fn update(&mut self, Settings { xi }: &Settings<S>, step: &mut Step<S>) {
        let Step { x, reward, rho, gamma, alpha, .. } = *step;
        let delta = step.record(self.w.td_error(reward, step));
        self.w.accumulate(gamma * self.kept, Lanes::splat(1.0), x);
        self.w.add_along_trace(alpha * rho * delta);
        let pi = step.target_probability();
        let nu = xi.min(1.0 / pi.max(step.behaviour_probability()));
        self.kept = nu * pi;
    }

    fn weights(&mut self) -> &mut impl Linear<S> {
        &mut self.w
    }
}

//! V-trace(λ) with only the trace's ratios capped, as in Ghiassian and Sutton's Collision study (2021).

use tdlab_plugin_api::prelude::*;

pub const CITATION: Citation = Citation::new(
    "Espeholt and others, IMPALA: scalable distributed deep-RL with importance weighted \
     actor-learner architectures (2018)",
);

parameters! {
    pub struct Settings<S> {
        lambda: Lambda<S>,
    }
}

pub struct VTrace<S: Shape> {
    w: Traced<S>,
    last_rho: f64,
}

impl<S: Shape> Learner<S> for VTrace<S> {
    const NAME: &str = "v-trace";
    const SUMMARY: &str = "TD(λ) whose trace fades by importance ratios that are capped at 1";
    const ABILITIES: Abilities = Abilities::DISCOUNTED.off_policy();
    const SHAPES: Shapes = Shapes::Main;
    type Settings = Settings<S>;

    fn new(setup: &Setup<S>) -> Self {
        Self { w: Traced::new(setup), last_rho: 0.0 }
    }

    #[inline(always)]
    fn update(&mut self, Settings { lambda }: &Settings<S>, step: &mut Step<S>) {
        let Step { x, reward, rho, gamma, alpha, .. } = *step;
        let delta = step.record(self.w.td_error(reward, step));
        self.w.accumulate(gamma * self.last_rho.min(1.0) * lambda, 1.0, x);
        self.w.add_along_trace(alpha * rho * delta);
        self.last_rho = rho;
    }

    fn weights(&mut self) -> &mut impl Linear<S> {
        &mut self.w
    }
}

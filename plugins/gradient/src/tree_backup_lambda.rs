//! Tree Backup(λ) for state values, as in Ghiassian and Sutton's Collision study (2021).

use tdlab_plugin_api::prelude::*;

pub const CITATION: Citation = Citation::new(
    "Precup, Sutton and Singh, Eligibility traces for off-policy policy evaluation (2000)",
);

parameters! {
    pub struct Settings<S> {
        lambda: Lambda<S>,
    }
}

pub struct TreeBackupLambda<S: Shape> {
    w: Traced<S>,
    /// The target policy's probability of the previous action.
    last_pi: f64,
}

impl<S: Shape> Learner<S> for TreeBackupLambda<S> {
    const NAME: &str = "tree-backup-lambda";
    const SUMMARY: &str = "TD(λ) whose trace fades by the target policy's probabilities";
    const ABILITIES: Abilities = Abilities::DISCOUNTED.off_policy().with_probabilities();
    const SHAPES: Shapes = Shapes::Main;
    type Settings = Settings<S>;

    fn new(setup: &Setup<S>) -> Self {
        Self { w: Traced::new(setup), last_pi: 0.0 }
    }

    #[inline(always)]
    fn update(&mut self, Settings { lambda }: &Settings<S>, step: &mut Step<S>) {
        let Step { x, reward, rho, gamma, alpha, .. } = *step;
        let delta = step.record(self.w.td_error(reward, step));
        self.w.accumulate(gamma * self.last_pi * lambda, 1.0, x);
        self.w.add_along_trace(alpha * rho * delta);
        self.last_pi = step.target_probability();
    }

    fn weights(&mut self) -> &mut impl Linear<S> {
        &mut self.w
    }
}

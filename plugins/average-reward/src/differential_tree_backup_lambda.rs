//! Tree Backup(λ) with γ = 1, on rewards less their rate. It is derived here.

use tdlab_plugin_api::prelude::*;

parameters! {
    pub struct Settings<S> {
        eta: Eta<S>,
        lambda: Lambda<S>,
        /// Update the reward rate along a trace of its own.
        rate_trace: bool = default(true),
    }
}

pub struct DifferentialTreeBackup<S: Shape> {
    w: Traced<S>,
    rate: Lanes<S>,
    /// The rate's trace.
    y: Lanes<S>,
    /// The target policy's probability of the previous action.
    last_pi: f64,
}

impl<S: Shape> Learner<S> for DifferentialTreeBackup<S> {
    const NAME: &str = "differential-tree-backup-lambda";
    const SUMMARY: &str =
        "Average-reward TD whose trace fades by the target policy's probabilities";
    const ABILITIES: Abilities = Abilities::AVERAGE_REWARD.off_policy().with_probabilities();
    const SHAPES: Shapes = Shapes::Main;
    type Settings = Settings<S>;

    fn new(setup: &Setup<S>) -> Self {
        Self { w: Traced::new(setup), rate: Lanes::zero(), y: Lanes::zero(), last_pi: 0.0 }
    }

    #[inline(always)]
    fn update(&mut self, Settings { eta, lambda, rate_trace }: &Settings<S>, step: &mut Step<S>) {
        let Step { x, reward, rho, alpha, .. } = *step;
        let delta = step.record(self.w.td_error(reward - self.rate, step));
        self.w.accumulate(self.last_pi * lambda, 1.0, x);
        self.w.add_along_trace(alpha * rho * delta);
        let kept = if *rate_trace { self.last_pi } else { 0.0 };
        self.y = kept * lambda.value * self.y + 1.0;
        self.rate += eta.value * alpha * rho * self.y * delta;
        self.last_pi = if step.is_last { 0.0 } else { step.target_probability() };
    }

    fn weights(&mut self) -> &mut impl Linear<S> {
        &mut self.w
    }

    fn reward_rate(&self) -> Lanes<S> {
        self.rate
    }

    fn set_reward_rate(&mut self, rate: Lanes<S>) {
        self.rate = rate;
    }
}

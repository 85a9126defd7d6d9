//! Diff-GQ1 for state values. With u = (1, x), the auxiliary weights predict the TD error as u · h.

use tdlab_plugin_api::prelude::*;

pub const CITATION: Citation = Citation::new(
    "Zhang, Wan, Sutton and Whiteson, Average-reward off-policy policy evaluation with function \
     approximation (2021)",
);

pub struct DifferentialGq<S: Shape> {
    w: Weights<S>,
    rate: Lanes<S>,
    h: Weights<S>,
    /// The entry of h that goes with the 1 in u.
    h_constant: Lanes<S>,
}

impl<S: Shape> Learner<S> for DifferentialGq<S> {
    const NAME: &str = "differential-gq";
    const SUMMARY: &str = "Average-reward gradient TD, which is stable off-policy with features";
    const ABILITIES: Abilities = Abilities::AVERAGE_REWARD.off_policy();
    const SHAPES: Shapes = Shapes::Main;
    type Settings = ();

    fn new(setup: &Setup<S>) -> Self {
        Self {
            w: Weights::new(setup),
            rate: Lanes::zero(),
            h: Weights::zeros(setup),
            h_constant: Lanes::zero(),
        }
    }

    #[inline(always)]
    fn update(&mut self, (): &(), step: &mut Step<S>) {
        let Step { x, reward, rho, alpha, .. } = *step;
        let delta = step.record(self.w.td_error(reward - self.rate, step));
        let predicted = self.h_constant + self.h.value(x);
        let surprise = rho * delta - predicted;
        self.h.add(alpha * surprise, x);
        self.h_constant += alpha * surprise;
        self.w.add_difference(-alpha * rho * predicted, step);
        self.rate += alpha * predicted;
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

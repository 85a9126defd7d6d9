//! Differential TD(λ). The equations' numbers are the paper's.

use tdlab_plugin_api::prelude::*;

pub const CITATION: Citation = Citation::new(
    "Naik and Sutton, Multi-step average-reward prediction via Differential TD(λ) (2022)",
);

parameters! {
    pub struct Settings<S> {
        eta: Eta<S>,
        lambda: Lambda<S>,
        /// Update the reward rate along a trace of its own. Default: only off-policy.
        rate_trace: Option<bool>,
    }
}

pub struct DifferentialTdLambda<S: Shape> {
    w: Traced<S>,
    rate: Lanes<S>,
    /// The rate's trace. Off-policy, equation 6 weighted by ρ alone can diverge even with a table.
    y: Lanes<S>,
    off_policy: bool,
}

impl<S: Shape> Learner<S> for DifferentialTdLambda<S> {
    const NAME: &str = "differential-td-lambda";
    const SUMMARY: &str =
        "Average-reward TD with eligibility traces; the rate follows the TD error";
    const ABILITIES: Abilities = Abilities::AVERAGE_REWARD.off_policy();
    type Settings = Settings<S>;

    fn new(setup: &Setup<S>) -> Self {
        let off_policy = setup.problem.is_off_policy();
        Self { w: Traced::new(setup), rate: Lanes::zero(), y: Lanes::zero(), off_policy }
    }

    #[inline(always)]
    fn update(&mut self, Settings { eta, lambda, rate_trace }: &Settings<S>, step: &mut Step<S>) {
        let Step { x, reward, rho, alpha, .. } = *step;
        let delta = step.record(self.w.td_error(reward - self.rate, step));
        let y = if rate_trace.unwrap_or(self.off_policy) {
            self.y = rho * (lambda.value * self.y + 1.0);
            self.y
        } else {
            Lanes::splat(rho)
        };
        self.w.accumulate(rho * lambda, rho, x); // equation 4
        self.w.add_along_trace(alpha * delta); // equation 5
        self.rate += eta.value * alpha * y * delta; // equation 6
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

    fn fixed_point(settings: &Settings<S>) -> Option<Lanes<S>> {
        Some(settings.lambda.value)
    }
}

//! Average-cost TD(λ).

use tdlab_plugin_api::prelude::*;

pub const CITATION: Citation =
    Citation::new("Tsitsiklis and Van Roy, Average cost temporal-difference learning (1999)");

parameters! {
    pub struct Settings<S> {
        eta: Eta<S>,
        lambda: Lambda<S>,
    }
}

pub struct AverageCostTdLambda<S: Shape> {
    w: Traced<S>,
    rate: Lanes<S>,
}

impl<S: Shape> Learner<S> for AverageCostTdLambda<S> {
    const NAME: &str = "average-cost-td-lambda";
    const SUMMARY: &str =
        "Average-reward TD with eligibility traces; the rate averages the rewards";
    const ABILITIES: Abilities = Abilities::AVERAGE_REWARD;
    const SHAPES: Shapes = Shapes::Main;
    type Settings = Settings<S>;

    fn new(setup: &Setup<S>) -> Self {
        Self { w: Traced::new(setup), rate: Lanes::zero() }
    }

    #[inline(always)]
    fn update(&mut self, Settings { eta, lambda }: &Settings<S>, step: &mut Step<S>) {
        let Step { x, reward, alpha, .. } = *step;
        let delta = step.record(self.w.td_error(reward - self.rate, step));
        self.w.accumulate(1.0 * lambda, 1.0, x);
        self.w.add_along_trace(alpha * delta);
        self.rate += eta.value * alpha * (reward - self.rate);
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

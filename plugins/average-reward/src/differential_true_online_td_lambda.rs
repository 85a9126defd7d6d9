//! True online TD(λ) with γ = 1, on rewards less the rate of their own step. It is derived here.

use tdlab_plugin_api::prelude::*;

parameters! {
    pub struct Settings<S> {
        eta: Eta<S>,
        lambda: Lambda<S>,
    }
}

pub struct DifferentialTrueOnline<S: Shape> {
    w: Traced<S, Lanes<S>>,
    rate: Lanes<S>,
    /// This state's value before the last update. It cancels on the first step.
    old_value: Lanes<S>,
}

impl<S: Shape> Learner<S> for DifferentialTrueOnline<S> {
    const NAME: &str = "differential-true-online-td-lambda";
    const SUMMARY: &str = "Average-reward TD with Dutch traces";
    const ABILITIES: Abilities = Abilities::AVERAGE_REWARD;
    const SHAPES: Shapes = Shapes::Main;
    type Settings = Settings<S>;

    fn new(setup: &Setup<S>) -> Self {
        Self { w: Traced::new(setup), rate: Lanes::zero(), old_value: Lanes::zero() }
    }

    #[inline(always)]
    fn update(&mut self, Settings { eta, lambda }: &Settings<S>, step: &mut Step<S>) {
        let Step { x, next_x, reward, alpha, .. } = *step;
        let value = self.w.value(x);
        let next_value = self.w.value(next_x);
        let delta = step.record(reward - self.rate + next_value - value);
        let dutch = 1.0 - alpha * lambda.value * self.w.trace_dot(x);
        self.w.accumulate(1.0 * lambda, dutch, x);
        self.w.add_along_trace(alpha * (delta + value - self.old_value));
        self.w.add(alpha * (self.old_value - value), x);
        self.rate += eta.value * alpha * delta;
        self.old_value = next_value;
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

    fn fixed_point(settings: &Self::Settings) -> Option<Lanes<S>> {
        Some(settings.lambda.value)
    }
}

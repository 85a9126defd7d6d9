//! True online TD(λ).

use tdlab_plugin_api::prelude::*;

pub const CITATION: Citation =
    Citation::new("Sutton and Barto, Reinforcement Learning, 2nd edition (2018), section 12.5");

parameters! {
    pub struct Settings<S> {
        lambda: Lambda<S>,
    }
}

pub struct TrueOnlineTdLambda<S: Shape> {
    w: Traced<S, Lanes<S>>,
    /// This state's value before the last update. It cancels on an episode's first step.
    old_value: Lanes<S>,
}

impl<S: Shape> Learner<S> for TrueOnlineTdLambda<S> {
    const NAME: &str = "true-online-td-lambda";
    const SUMMARY: &str = "TD with Dutch traces, equal to the online λ-return algorithm";
    const ABILITIES: Abilities = Abilities::DISCOUNTED;
    type Settings = Settings<S>;

    fn new(setup: &Setup<S>) -> Self {
        Self { w: Traced::new(setup), old_value: Lanes::zero() }
    }

    #[inline(always)]
    fn update(&mut self, Settings { lambda }: &Settings<S>, step: &mut Step<S>) {
        let Step { x, next_x, reward, gamma, discount, alpha, .. } = *step;
        let value = self.w.value(x);
        let next_value = self.w.value(next_x);
        let delta = step.record(reward + discount * next_value - value);
        let dutch = 1.0 - alpha * gamma * lambda.value * self.w.trace_dot(x);
        self.w.accumulate(gamma * lambda, dutch, x);
        self.w.add_along_trace(alpha * (delta + value - self.old_value));
        self.w.add(alpha * (self.old_value - value), x);
        self.old_value = next_value;
    }

    fn weights(&mut self) -> &mut impl Linear<S> {
        &mut self.w
    }

    fn fixed_point(settings: &Settings<S>) -> Option<Lanes<S>> {
        Some(settings.lambda.value)
    }
}

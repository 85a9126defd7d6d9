//! The n-step form of Differential TD, on the n-step differential return of Naik and Sutton (2022).

use tdlab_plugin_api::prelude::*;

parameters! {
    pub struct Settings<S> {
        n: Depth<S>,
        eta: Eta<S>,
    }
}

pub struct DifferentialNStepTd<S: Shape> {
    w: Weights<S>,
    rate: Lanes<S>,
}

impl<S: Shape> Learner<S, Returns> for DifferentialNStepTd<S> {
    const NAME: &str = "differential-n-step-td";
    const SUMMARY: &str = "Average-reward TD on n-step returns";
    const ABILITIES: Abilities = Abilities::AVERAGE_REWARD.off_policy();
    type Settings = Settings<S>;

    fn new(setup: &Setup<S>) -> Self {
        Self { w: Weights::new(setup), rate: Lanes::zero() }
    }

    #[inline(always)]
    fn update(&mut self, Settings { eta, .. }: &Settings<S>, due: &mut Return<S>) {
        let delta = due.record(due.td_error(&self.w) - due.steps * self.rate);
        self.w.add(due.alpha * due.rho * delta, due.x);
        self.rate += eta.value * due.alpha * due.rho * (1.0 / due.steps) * delta;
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
        Some(settings.n.value.map(|n| if n == 1.0 { 0.0 } else { f64::NAN }))
    }
}

//! n-step TD.

use tdlab_plugin_api::prelude::*;

pub const CITATION: Citation = Citation::new(
    "Sutton and Barto, Reinforcement Learning, 2nd edition (2018), sections 7.1 and 7.3",
);

parameters! {
    pub struct Settings<S> {
        n: Depth<S>,
    }
}

pub struct NStepTd<S: Shape> {
    w: Weights<S>,
}

impl<S: Shape> Learner<S, Returns> for NStepTd<S> {
    const NAME: &str = "n-step-td";
    const SUMMARY: &str = "TD on n-step returns, with importance sampling off-policy";
    const ABILITIES: Abilities = Abilities::DISCOUNTED.off_policy();
    type Settings = Settings<S>;

    fn new(setup: &Setup<S>) -> Self {
        Self { w: Weights::new(setup) }
    }

    #[inline(always)]
    fn update(&mut self, _: &Settings<S>, due: &mut Return<S>) {
        let delta = due.record(due.td_error(&self.w)); // G − w·x
        self.w.add(due.alpha * due.rho * delta, due.x);
    }

    fn weights(&mut self) -> &mut impl Linear<S> {
        &mut self.w
    }

    fn fixed_point(settings: &Settings<S>) -> Option<Lanes<S>> {
        Some(settings.n.value.map(|n| if n == 1.0 { 0.0 } else { f64::NAN }))
    }
}

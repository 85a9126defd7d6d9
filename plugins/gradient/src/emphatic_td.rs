//! Emphatic TD(λ), with an interest of 1 in every state. β is that of Hallak and others (2016).

use tdlab_plugin_api::prelude::*;

pub const CITATION: Citation = Citation::new(
    "Sutton, Mahmood and White, An emphatic approach to the problem of off-policy \
     temporal-difference learning (2016)",
);

parameters! {
    pub struct Settings<S> {
        lambda: Lambda<S>,
        /// How much of the follow-on trace is kept at each step. Default: γ.
        beta: Option<Lanes<S>> = between(0, 1).adjustable(),
    }
}

pub struct EmphaticTd<S: Shape> {
    w: Traced<S, Lanes<S>>,
    /// βρF of the previous step, where F is the follow-on trace.
    carried: Lanes<S>,
}

impl<S: Shape> Learner<S> for EmphaticTd<S> {
    const NAME: &str = "emphatic-td";
    const SUMMARY: &str = "TD(λ) with updates weighted by the follow-on trace";
    const ABILITIES: Abilities = Abilities::DISCOUNTED.off_policy();
    type Settings = Settings<S>;

    fn new(setup: &Setup<S>) -> Self {
        Self { w: Traced::new(setup), carried: Lanes::zero() }
    }

    #[inline(always)]
    fn update(&mut self, Settings { lambda, beta }: &Settings<S>, step: &mut Step<S>) {
        let Step { x, reward, rho, gamma, alpha, .. } = *step;
        let delta = step.record(self.w.td_error(reward, step));
        let follow_on = 1.0 + self.carried;
        let emphasis = lambda.value + (1.0 - lambda.value) * follow_on;
        self.w.accumulate(rho * gamma * lambda, rho * emphasis, x);
        self.w.add_along_trace(alpha * delta);
        let beta = beta.unwrap_or(Lanes::splat(gamma));
        self.carried = if step.is_last { Lanes::zero() } else { beta * rho * follow_on };
    }

    fn weights(&mut self) -> &mut impl Linear<S> {
        &mut self.w
    }
}

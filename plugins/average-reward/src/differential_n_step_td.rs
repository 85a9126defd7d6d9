//! The n-step form of Differential TD, on the n-step differential return of Naik and Sutton (2022).

use tdlab_plugin_api::prelude::*;

parameters! {
    pub struct Settings<S> {
        /// Rewards to gather before bootstrapping.
        n: u32 = default(1).between(1, 1_000_000).adjustable(),
        /// Step size of the reward rate, as a multiple of alpha.
        eta: Lanes<S> = default(0.1).at_least(0).adjustable(),
    }
}

pub struct DifferentialNStepTd<S: Shape> {
    w: Weights<S>,
    rate: Lanes<S>,
    window: Window,
}

impl<S: Shape> Learner<S> for DifferentialNStepTd<S> {
    const NAME: &str = "differential-n-step-td";
    const SUMMARY: &str = "Average-reward TD on n-step returns";
    const ABILITIES: Abilities = Abilities::AVERAGE_REWARD.off_policy();
    type Settings = Settings<S>;

    fn new(setup: &Setup<S>) -> Self {
        Self { w: Weights::new(setup), rate: Lanes::zero(), window: Window::default() }
    }

    #[inline(always)]
    fn update(&mut self, Settings { n, eta }: &Settings<S>, step: &mut Step<S>) {
        self.window.push(step);
        while let Some(due) = self.window.pop(*n, step) {
            let n = due.steps as f64;
            let change = due.rewards + self.w.value(step.next_x) - self.w.value(due.x);
            let delta = step.record(change - n * self.rate);
            self.w.add(step.alpha * due.rho * delta, due.x);
            self.rate += *eta * step.alpha * (due.rho / n) * delta;
        }
    }

    fn weights(&mut self) -> &mut impl Linear<S> {
        &mut self.w
    }

    fn reward_rate(&self) -> Lanes<S> {
        self.rate
    }

    fn fixed_point(settings: &Settings<S>) -> Option<Lanes<S>> {
        (settings.n == 1).then(Lanes::zero)
    }
}

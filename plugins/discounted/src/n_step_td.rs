//! Sutton and Barto, *Reinforcement Learning*, sections 7.1 and 7.3.

use tdlab_plugin_api::prelude::*;

parameters! {
    pub struct Settings {
        /// Rewards to gather before bootstrapping.
        n: u32 = default(1).between(1, 1_000_000).adjustable(),
    }
}

pub struct NStepTd<S: Shape> {
    w: Weights<S>,
    window: Window,
}

impl<S: Shape> Learner<S> for NStepTd<S> {
    const NAME: &str = "n-step-td";
    const SUMMARY: &str = "TD on n-step returns, with importance sampling off-policy";
    const ABILITIES: Abilities = Abilities::DISCOUNTED.off_policy();
    type Settings = Settings;

    fn new(setup: &Setup<S>) -> Self {
        Self { w: Weights::new(setup), window: Window::default() }
    }

    #[inline(always)]
    fn update(&mut self, &Settings { n }: &Settings, step: &mut Step<S>) {
        self.window.push(step);
        while let Some(due) = self.window.pop(n, step) {
            let target = due.rewards + due.discount * self.w.value(step.next_x);
            let delta = step.record(target - self.w.value(due.x));
            self.w.add(step.alpha * due.rho * delta, due.x);
        }
    }

    fn weights(&mut self) -> &mut impl Linear<S> {
        &mut self.w
    }

    fn fixed_point(settings: &Settings) -> Option<Lanes<S>> {
        (settings.n == 1).then(Lanes::zero)
    }
}

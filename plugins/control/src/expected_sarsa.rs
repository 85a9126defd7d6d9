//! Expected Sarsa, under its own ε-greedy policy.

use tdlab_plugin_api::prelude::*;

pub const CITATION: Citation =
    Citation::new("Sutton and Barto, Reinforcement Learning, 2nd edition (2018), section 6.6");

parameters! {
    pub struct Settings<S> {
        epsilon: Epsilon<S>,
    }
}

pub struct ExpectedSarsa<S: Shape> {
    w: ActionWeights<S>,
}

impl<S: Shape> ControlLearner<S> for ExpectedSarsa<S> {
    const NAME: &str = "expected-sarsa";
    const SUMMARY: &str =
        "One-step control that bootstraps from the mean value under its own policy";
    const ABILITIES: Abilities = Abilities::DISCOUNTED;
    type Settings = Settings<S>;

    fn new(setup: &ControlSetup) -> Self {
        Self { w: ActionWeights::new(setup) }
    }

    #[inline(always)]
    fn update(&mut self, settings: &Settings<S>, step: &mut ControlStep<S>) -> Action<S> {
        let Settings { epsilon } = settings;
        let ControlStep { x, reward, next, discount, alpha, .. } = *step;
        let mut next_q = self.w.values(next);
        let delta = reward + discount * next_q.expected(epsilon) - self.w.value(x);
        self.w.add_and_refresh(alpha * delta, x, &mut next_q); // equation 6.9
        next_q.epsilon_greedy(epsilon, step)
    }

    fn memory(&mut self) -> impl Memory<S> {
        &mut self.w
    }

    fn weights(&self) -> &impl ActionLinear<S> {
        &self.w
    }
}

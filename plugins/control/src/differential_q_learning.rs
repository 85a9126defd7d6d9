//! Differential Q-learning.

use tdlab_plugin_api::prelude::*;

pub const CITATION: Citation = Citation::new(
    "Wan, Naik and Sutton, Learning and planning in average-reward Markov decision processes (2021)",
);

parameters! {
    pub struct Settings<S> {
        eta: Eta<S>,
        epsilon: Epsilon<S>,
    }
}

pub struct DifferentialQLearning<S: Shape> {
    w: ActionWeights<S>,
    rate: Lanes<S>,
}

impl<S: Shape> ControlLearner<S> for DifferentialQLearning<S> {
    const NAME: &str = "differential-q-learning";
    const SUMMARY: &str = "Average-reward Q-learning; the rate follows the TD error";
    const ABILITIES: Abilities = Abilities::AVERAGE_REWARD;
    type Settings = Settings<S>;

    fn new(setup: &ControlSetup) -> Self {
        Self { w: ActionWeights::new(setup), rate: Lanes::zero() }
    }

    #[inline(always)]
    fn update(&mut self, settings: &Settings<S>, step: &mut ControlStep<S>) -> Action<S> {
        let Settings { eta, epsilon } = settings;
        let ControlStep { x, reward, next, alpha, .. } = *step;
        let mut next_q = self.w.values(next);
        let delta = reward - self.rate + next_q.max() - self.w.value(x);
        self.w.add_and_refresh(alpha * delta, x, &mut next_q);
        self.rate += eta.value * alpha * delta;
        next_q.epsilon_greedy(epsilon, step)
    }

    fn memory(&mut self) -> impl Memory<S> {
        (&mut self.w, &mut self.rate)
    }

    fn weights(&self) -> &impl ActionLinear<S> {
        &self.w
    }

    fn reward_rate(&self) -> Lanes<S> {
        self.rate
    }
}

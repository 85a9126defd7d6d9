//! True online Sarsa(λ).

use tdlab_plugin_api::prelude::*;

pub const CITATION: Citation =
    Citation::new("Sutton and Barto, Reinforcement Learning, 2nd edition (2018), section 12.7");

parameters! {
    pub struct Settings<S> {
        lambda: Lambda<S>,
        epsilon: Epsilon<S>,
    }
}

pub struct TrueOnlineSarsaLambda<S: Shape> {
    w: ActionTraced<S>,
    /// The value of x as it was before the last update.
    old_q: Lanes<S>,
}

impl<S: Shape> ControlLearner<S> for TrueOnlineSarsaLambda<S> {
    const NAME: &str = "true-online-sarsa-lambda";
    const SUMMARY: &str = "Sarsa with Dutch traces, which matches the online lambda-return exactly";
    const ABILITIES: Abilities = Abilities::DISCOUNTED;
    type Settings = Settings<S>;

    fn new(setup: &ControlSetup) -> Self {
        Self { w: ActionTraced::new(setup), old_q: Lanes::zero() }
    }

    #[inline(always)]
    fn update(&mut self, settings: &Settings<S>, step: &mut ControlStep<S>) -> Action<S> {
        let Settings { lambda, epsilon } = settings;
        let ControlStep { x, reward, next, gamma, discount, alpha, .. } = *step;
        let next_values = self.w.values(next);
        let next_action = next_values.epsilon_greedy(epsilon, step);
        let q = self.w.value(x);
        let next_q = next_values.of(next_action);
        let delta = reward + discount * next_q - q;
        // With λ = 0 its two terms cancel, and without them it rounds as Sarsa does.
        let drift = lambda.value.if_at_most(0.0, Lanes::zero(), q - self.old_q);
        let dutch = 1.0 - alpha * gamma * lambda.value * self.w.trace_dot(x);
        let z = self.w.accumulate(gamma * lambda, dutch * x);
        z.add_to_weights(alpha * (delta + drift));
        self.w.add(-alpha * drift, x);
        self.old_q = next_q;
        next_action
    }

    fn memory(&mut self) -> impl Memory<S> {
        (&mut self.w, &mut self.old_q)
    }

    fn weights(&self) -> &impl ActionLinear<S> {
        &self.w
    }
}

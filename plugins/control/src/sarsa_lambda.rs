//! Sarsa(λ). With λ = 0 it is one-step Sarsa.

use tdlab_plugin_api::prelude::*;

use crate::traces;

pub const CITATION: Citation = Citation::new(
    "Sutton and Barto, Reinforcement Learning, 2nd edition (2018), sections 6.4 and 12.7",
);

parameters! {
    pub struct Settings<S> {
        lambda: Lambda<S>,
        epsilon: Epsilon<S>,
        trace: TraceKind,
    }
}

pub struct SarsaLambda<S: Shape> {
    w: ActionTraced<S>,
}

impl<S: Shape> ControlLearner<S> for SarsaLambda<S> {
    const NAME: &str = "sarsa-lambda";
    const SUMMARY: &str = "On-policy control with accumulating or replacing eligibility traces";
    const ABILITIES: Abilities = Abilities::DISCOUNTED;
    type Settings = Settings<S>;

    fn check(settings: &Settings<S>, problem: &Problem) -> Result<()> {
        settings.trace.check(problem)
    }

    fn new(setup: &ControlSetup) -> Self {
        Self { w: ActionTraced::new(setup) }
    }

    #[inline(always)]
    fn update(&mut self, settings: &Settings<S>, step: &mut ControlStep<S>) -> Action<S> {
        let Settings { lambda, epsilon, trace } = settings;
        let ControlStep { x, reward, next, gamma, discount, alpha, .. } = *step;
        let next_q = self.w.values(next);
        let next_action = next_q.epsilon_greedy(epsilon, step);
        let delta = reward + discount * next_q.of(next_action) - self.w.value(x);
        let z = traces::visit(*trace, &mut self.w, gamma * lambda, x);
        z.add_to_weights(alpha * delta);
        next_action
    }

    fn memory(&mut self) -> impl Memory<S> {
        &mut self.w
    }

    fn weights(&self) -> &impl ActionLinear<S> {
        &self.w
    }
}

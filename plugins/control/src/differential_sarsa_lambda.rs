//! Differential Sarsa, with the traces of Sarsa(λ). We know of no source for λ above 0.

use tdlab_plugin_api::prelude::*;

use crate::traces;

pub const CITATION: Citation = Citation::new(
    "Sutton and Barto, Reinforcement Learning, 2nd edition (2018), section 10.3, for λ = 0",
);

parameters! {
    pub struct Settings<S> {
        eta: Eta<S>,
        lambda: Lambda<S>,
        epsilon: Epsilon<S>,
        trace: TraceKind,
    }
}

pub struct DifferentialSarsaLambda<S: Shape> {
    w: ActionTraced<S>,
    rate: Lanes<S>,
}

impl<S: Shape> ControlLearner<S> for DifferentialSarsaLambda<S> {
    const NAME: &str = "differential-sarsa-lambda";
    const SUMMARY: &str = "Average-reward Sarsa with eligibility traces";
    const ABILITIES: Abilities = Abilities::AVERAGE_REWARD;
    type Settings = Settings<S>;

    fn check(settings: &Settings<S>, problem: &Problem) -> Result<()> {
        settings.trace.check(problem)
    }

    fn new(setup: &ControlSetup) -> Self {
        Self { w: ActionTraced::new(setup), rate: Lanes::zero() }
    }

    #[inline(always)]
    fn update(&mut self, settings: &Settings<S>, step: &mut ControlStep<S>) -> Action<S> {
        let Settings { eta, lambda, epsilon, trace } = settings;
        let ControlStep { x, reward, next, gamma, alpha, .. } = *step;
        let next_q = self.w.values(next);
        let next_action = next_q.epsilon_greedy(epsilon, step);
        let delta = reward - self.rate + next_q.of(next_action) - self.w.value(x);
        let z = traces::visit(*trace, &mut self.w, gamma * lambda, x);
        z.add_to_weights(alpha * delta);
        self.rate += eta.value * alpha * delta;
        next_action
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

//! Watkins's Q(λ).

use tdlab_plugin_api::prelude::*;

use crate::traces;

pub const CITATION: Citation =
    Citation::new("Sutton and Barto, Reinforcement Learning, 2nd edition (2018), section 12.10");

parameters! {
    pub struct Settings<S> {
        lambda: Lambda<S>,
        epsilon: Epsilon<S>,
        trace: TraceKind,
    }
}

pub struct QLambda<S: Shape> {
    w: ActionTraced<S>,
    /// Whether the action in x was greedy, by the weights that chose it.
    was_greedy: Lanes<S>,
}

impl<S: Shape> ControlLearner<S> for QLambda<S> {
    const NAME: &str = "q-lambda";
    const SUMMARY: &str =
        "Q-learning with an eligibility trace that is cut at each exploring action";
    const ABILITIES: Abilities = Abilities::DISCOUNTED;
    type Settings = Settings<S>;

    fn check(settings: &Settings<S>, problem: &Problem) -> Result<()> {
        settings.trace.check(problem)
    }

    fn new(setup: &ControlSetup) -> Self {
        Self { w: ActionTraced::new(setup), was_greedy: Lanes::zero() }
    }

    #[inline(always)]
    fn update(&mut self, settings: &Settings<S>, step: &mut ControlStep<S>) -> Action<S> {
        let Settings { lambda, epsilon, trace } = settings;
        let ControlStep { x, reward, next, gamma, discount, alpha, .. } = *step;
        let delta = reward + discount * self.w.values(next).max() - self.w.value(x);
        let z = traces::visit(*trace, &mut self.w, self.was_greedy * gamma * lambda, x);
        z.add_to_weights(alpha * delta);

        let next_q = self.w.values(next);
        let next_action = next_q.epsilon_greedy(epsilon, step);
        self.was_greedy = next_q.is_greedy(next_action);
        next_action
    }

    fn memory(&mut self) -> impl Memory<S> {
        (&mut self.w, &mut self.was_greedy)
    }

    fn weights(&self) -> &impl ActionLinear<S> {
        &self.w
    }
}

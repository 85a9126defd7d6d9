//! Differential Q-learning, with the traces of Watkins's Q(λ). We know of no source for λ above 0.

use tdlab_plugin_api::prelude::*;

use crate::traces;

pub const CITATION: Citation = Citation::new(
    "Wan, Naik and Sutton, Learning and planning in average-reward Markov decision processes (2021), for λ = 0",
);

parameters! {
    pub struct Settings<S> {
        eta: Eta<S>,
        lambda: Lambda<S>,
        epsilon: Epsilon<S>,
        trace: TraceKind,
        /// Update the reward rate along a trace of its own.
        rate_trace: bool = default(false),
    }
}

pub struct DifferentialQLambda<S: Shape> {
    w: ActionTraced<S>,
    rate: Lanes<S>,
    /// The rate's trace.
    y: Lanes<S>,
    /// Whether the action in x was greedy, by the weights that chose it.
    was_greedy: Lanes<S>,
}

impl<S: Shape> ControlLearner<S> for DifferentialQLambda<S> {
    const NAME: &str = "differential-q-lambda";
    const SUMMARY: &str =
        "Average-reward Q-learning with a trace that is cut at each exploring action";
    const ABILITIES: Abilities = Abilities::AVERAGE_REWARD;
    type Settings = Settings<S>;

    fn check(settings: &Settings<S>, problem: &Problem) -> Result<()> {
        settings.trace.check(problem)
    }

    fn new(setup: &ControlSetup) -> Self {
        let zero = Lanes::zero();
        Self { w: ActionTraced::new(setup), rate: zero, y: zero, was_greedy: zero }
    }

    #[inline(always)]
    fn update(&mut self, settings: &Settings<S>, step: &mut ControlStep<S>) -> Action<S> {
        let Settings { eta, lambda, epsilon, trace, rate_trace } = settings;
        let ControlStep { x, reward, next, alpha, is_starting, .. } = *step;
        let delta = reward - self.rate + self.w.values(next).max() - self.w.value(x);
        let z = traces::visit(*trace, &mut self.w, self.was_greedy * lambda, x);
        z.add_to_weights(alpha * delta);
        let kept = if *rate_trace { self.was_greedy * lambda.value } else { Lanes::zero() };
        self.y = is_starting.select(Lanes::zero(), kept * self.y + 1.0);
        self.rate += eta.value * alpha * delta * self.y;

        let next_q = self.w.values(next);
        let next_action = next_q.epsilon_greedy(epsilon, step);
        self.was_greedy = next_q.is_greedy(next_action);
        next_action
    }

    fn memory(&mut self) -> impl Memory<S> {
        (&mut self.w, &mut self.rate, &mut self.y, &mut self.was_greedy)
    }

    fn weights(&self) -> &impl ActionLinear<S> {
        &self.w
    }

    fn reward_rate(&self) -> Lanes<S> {
        self.rate
    }
}

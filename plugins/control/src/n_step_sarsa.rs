//! n-step Sarsa. Each update bootstraps from the newest weights.

use tdlab_plugin_api::prelude::*;

pub const CITATION: Citation =
    Citation::new("Sutton and Barto, Reinforcement Learning, 2nd edition (2018), section 10.2");

parameters! {
    pub struct Settings<S> {
        n: Depth<S>,
        epsilon: Epsilon<S>,
    }
}

pub struct NStepSarsa<S: Shape> {
    w: ActionWeights<S>,
    window: Window<S>,
}

impl<S: Shape> ControlLearner<S> for NStepSarsa<S> {
    const NAME: &str = "n-step-sarsa";
    const SUMMARY: &str = "On-policy control that gathers n rewards before it bootstraps";
    const ABILITIES: Abilities = Abilities::DISCOUNTED;
    type Settings = Settings<S>;

    fn new(setup: &ControlSetup) -> Self {
        Self { w: ActionWeights::new(setup), window: Window::default() }
    }

    #[inline(always)]
    fn update(&mut self, settings: &Settings<S>, step: &mut ControlStep<S>) -> Action<S> {
        let Settings { n, epsilon } = settings;
        let next_action = self.w.values(step.next).epsilon_greedy(epsilon, step);
        let next_x = step.next.with(next_action);
        self.window.push(n, step);
        while let Some(visit) = self.window.next_visit(step) {
            let target = visit.rewards + visit.discount * self.w.value(next_x); // equation 10.4
            self.w.add(visit.alpha * (target - self.w.value(visit.x)), visit.x); // equation 10.5
        }
        next_action
    }

    fn memory(&mut self) -> impl Memory<S> {
        (&mut self.w, &mut self.window)
    }

    fn weights(&self) -> &impl ActionLinear<S> {
        &self.w
    }
}

//! Actor-critic with n-step returns, and a softmax policy.
//!
//! The score ψ is taken under the newest θ, when the return is complete, and not under the θ that
//! chose the action. So the update is along the gradient where θ now is.

use tdlab_plugin_api::prelude::*;

use crate::actor::ActorAlpha;

pub const CITATION: Citation =
    Citation::new("Sutton and Barto, Reinforcement Learning, 2nd edition (2018), section 13.5");

parameters! {
    pub struct Settings<S> {
        actor_alpha: ActorAlpha<S>,
        n: Depth<S>,
    }
}

pub struct NStepActorCritic<S: Shape> {
    /// The critic's weights.
    w: ActionWeights<S>,
    /// The actor's.
    theta: ActionWeights<S>,
    window: Window<S>,
}

impl<S: Shape> ControlLearner<S> for NStepActorCritic<S> {
    const NAME: &str = "n-step-actor-critic";
    const SUMMARY: &str = "A softmax policy that follows its critic's n-step error";
    const ABILITIES: Abilities = Abilities::DISCOUNTED;
    type Settings = Settings<S>;

    fn new(setup: &ControlSetup) -> Self {
        let w = ActionWeights::new(&setup.for_states());
        Self { w, theta: ActionWeights::new(setup), window: Window::default() }
    }

    #[inline(always)]
    fn update(&mut self, settings: &Settings<S>, step: &mut ControlStep<S>) -> Action<S> {
        let Settings { actor_alpha, n } = settings;
        self.window.push(n, step);
        while let Some(visit) = self.window.next_visit(step) {
            let state = visit.x.state;
            let delta =
                visit.rewards + visit.discount * self.w.value(step.next) - self.w.value(state);
            let psi = self.theta.values(state).softmax().score(visit.x.action());
            self.w.add(visit.alpha * delta, state);
            self.theta.add(visit.pace * actor_alpha.value * delta, visit.episode_discount * psi);
        }
        self.theta.values(step.next).softmax().sample(step)
    }

    fn memory(&mut self) -> impl Memory<S> {
        (&mut self.w, &mut self.theta, &mut self.window)
    }

    fn weights(&self) -> &impl ActionLinear<S> {
        &self.theta
    }
}

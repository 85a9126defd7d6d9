//! Actor-critic with eligibility traces, and a softmax policy.

use tdlab_plugin_api::prelude::*;

use crate::actor::ActorAlpha;

pub const CITATION: Citation =
    Citation::new("Sutton and Barto, Reinforcement Learning, 2nd edition (2018), section 13.5");

parameters! {
    pub struct Settings<S> {
        actor_alpha: ActorAlpha<S>,
        lambda: Lambda<S>,
        /// Trace decay of the policy.
        actor_lambda: Lambda<S>,
    }
}

pub struct ActorCritic<S: Shape> {
    /// The critic's weights.
    w: ActionTraced<S>,
    /// The actor's.
    theta: ActionTraced<S>,
    /// γᵗ, where t is the time in the episode.
    episode_discount: Lanes<S>,
}

impl<S: Shape> ControlLearner<S> for ActorCritic<S> {
    const NAME: &str = "actor-critic";
    const SUMMARY: &str =
        "A softmax policy that follows its critic's TD error, with traces for both";
    const ABILITIES: Abilities = Abilities::DISCOUNTED;
    type Settings = Settings<S>;

    fn new(setup: &ControlSetup) -> Self {
        let w = ActionTraced::new(&setup.for_states());
        Self { w, theta: ActionTraced::new(setup), episode_discount: Lanes::zero() }
    }

    #[inline(always)]
    fn update(&mut self, settings: &Settings<S>, step: &mut ControlStep<S>) -> Action<S> {
        let Settings { actor_alpha, lambda, actor_lambda } = settings;
        let ControlStep { x, reward, next, gamma, discount, alpha, pace, is_starting, .. } = *step;
        let delta = reward + discount * self.w.value(next) - self.w.value(x.state);
        let psi = self.theta.values(x.state).softmax().score(x.action());
        let z = self.w.accumulate(gamma * lambda, x.state);
        z.add_to_weights(alpha * delta);
        let y = self.theta.accumulate(gamma * actor_lambda, self.episode_discount * psi);
        y.add_to_weights(pace * actor_alpha.value * delta);
        self.episode_discount = is_starting.select(1.0.into(), self.episode_discount.faded(gamma));
        self.theta.values(next).softmax().sample(step)
    }

    fn memory(&mut self) -> impl Memory<S> {
        (&mut self.w, &mut self.theta, &mut self.episode_discount)
    }

    fn weights(&self) -> &impl ActionLinear<S> {
        &self.theta
    }
}

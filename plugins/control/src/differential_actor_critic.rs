//! Actor-critic with eligibility traces and a softmax policy, for average reward.

use tdlab_plugin_api::prelude::*;

use crate::actor::ActorAlpha;

pub const CITATION: Citation =
    Citation::new("Sutton and Barto, Reinforcement Learning, 2nd edition (2018), section 13.6");

parameters! {
    pub struct Settings<S> {
        actor_alpha: ActorAlpha<S>,
        eta: Eta<S>,
        lambda: Lambda<S>,
        /// Trace decay of the policy.
        actor_lambda: Lambda<S>,
    }
}

pub struct DifferentialActorCritic<S: Shape> {
    /// The critic's weights.
    w: ActionTraced<S>,
    /// The actor's.
    theta: ActionTraced<S>,
    rate: Lanes<S>,
}

impl<S: Shape> ControlLearner<S> for DifferentialActorCritic<S> {
    const NAME: &str = "differential-actor-critic";
    const SUMMARY: &str = "The average-reward form of actor-critic";
    const ABILITIES: Abilities = Abilities::AVERAGE_REWARD;
    type Settings = Settings<S>;

    fn new(setup: &ControlSetup) -> Self {
        let w = ActionTraced::new(&setup.for_states());
        Self { w, theta: ActionTraced::new(setup), rate: Lanes::zero() }
    }

    #[inline(always)]
    fn update(&mut self, settings: &Settings<S>, step: &mut ControlStep<S>) -> Action<S> {
        let Settings { actor_alpha, eta, lambda, actor_lambda } = settings;
        let ControlStep { x, reward, next, gamma, alpha, pace, .. } = *step;
        let delta = reward - self.rate + self.w.value(next) - self.w.value(x.state);
        let psi = self.theta.values(x.state).softmax().score(x.action());
        let z = self.w.accumulate(gamma * lambda, x.state);
        z.add_to_weights(alpha * delta);
        let y = self.theta.accumulate(gamma * actor_lambda, psi);
        y.add_to_weights(pace * actor_alpha.value * delta);
        self.rate += eta.value * alpha * delta;
        self.theta.values(next).softmax().sample(step)
    }

    fn memory(&mut self) -> impl Memory<S> {
        (&mut self.w, &mut self.theta, &mut self.rate)
    }

    fn weights(&self) -> &impl ActionLinear<S> {
        &self.theta
    }

    fn reward_rate(&self) -> Lanes<S> {
        self.rate
    }
}

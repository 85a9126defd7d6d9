//! Sarsa(λ), to turn into a method of your own. Write the update for one run: the SDK does it for
//! whole vectors of runs.

use tdlab_plugin_api::prelude::*;

parameters! {
    pub struct Settings<S> {
        lambda: Lambda<S>,
        epsilon: Epsilon<S>,
        /// Every reward is multiplied by this.
        reward_scale: Lanes<S> = default(1).at_least(0),
    }
}

pub struct MyPlugin<S: Shape> {
    w: ActionTraced<S>,
}

impl<S: Shape> ControlLearner<S> for MyPlugin<S> {
    const NAME: &str = "my-plugin";
    const SUMMARY: &str = "Sarsa(λ) on scaled rewards";
    const ABILITIES: Abilities = Abilities::DISCOUNTED;
    type Settings = Settings<S>;

    fn new(setup: &ControlSetup) -> Self {
        Self { w: ActionTraced::new(setup) }
    }

    #[inline(always)]
    fn update(&mut self, settings: &Settings<S>, step: &mut ControlStep<S>) -> Action<S> {
        let ControlStep { x, reward, next, gamma, discount, alpha, .. } = *step;
        let next_q = self.w.values(next);
        let next_action = next_q.epsilon_greedy(&settings.epsilon, step);
        let target = settings.reward_scale * reward + discount * next_q.of(next_action);
        let delta = target - self.w.value(x);
        let z = self.w.accumulate(gamma * &settings.lambda, x); // z ← γλz + x
        z.add_to_weights(alpha * delta); // w += αδz
        next_action
    }

    /// List every field that changes, as in `(&mut self.w, &mut self.rate)`.
    fn memory(&mut self) -> impl Memory<S> {
        &mut self.w
    }

    fn weights(&self) -> &impl ActionLinear<S> {
        &self.w
    }
}

export!(control MyPlugin);

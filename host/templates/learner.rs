//! TD(λ), to turn into a method of your own. Write the update for one configuration: the SDK runs
//! it on whole vectors of them.

use tdlab_plugin_api::prelude::*;

parameters! {
    pub struct Settings<S> {
        lambda: Lambda<S>,
        /// Every reward is multiplied by this.
        reward_scale: Lanes<S> = default(1).at_least(0),
    }
}

pub struct MyPlugin<S: Shape> {
    w: Traced<S>,
}

impl<S: Shape> Learner<S> for MyPlugin<S> {
    const NAME: &str = "my-plugin";
    const SUMMARY: &str = "TD(λ) on scaled rewards";
    const ABILITIES: Abilities = Abilities::DISCOUNTED.off_policy();
    type Settings = Settings<S>;

    fn new(setup: &Setup<S>) -> Self {
        Self { w: Traced::new(setup) }
    }

    #[inline(always)]
    fn update(&mut self, settings: &Settings<S>, step: &mut Step<S>) {
        let Step { x, reward, rho, gamma, alpha, .. } = *step;
        let delta = step.record(self.w.td_error(settings.reward_scale * reward, step));
        self.w.accumulate(rho * gamma * &settings.lambda, rho, x); // z ← ργλz + ρx
        self.w.add_along_trace(alpha * delta); // w += αδz
    }

    fn weights(&mut self) -> &mut impl Linear<S> {
        &mut self.w
    }
}

export!(learner MyPlugin);

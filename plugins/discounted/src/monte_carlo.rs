//! Every-visit Monte Carlo with a step size: Sutton and Barto, equation 6.1 and section 9.3.

use tdlab_plugin_api::prelude::*;

use crate::n_step_td::{self, NStepTd};

/// n-step TD with an n that no episode reaches.
pub struct MonteCarlo<S: Shape>(NStepTd<S>);

impl<S: Shape> Learner<S> for MonteCarlo<S> {
    const NAME: &str = "monte-carlo";
    const SUMMARY: &str = "Moves each visit's value towards its whole return";
    const ABILITIES: Abilities = Abilities::DISCOUNTED.off_policy();
    type Settings = ();

    fn check(_: &(), problem: &Problem) -> Result<()> {
        let reason = "it learns when an episode ends, and here none does; set max_episode_steps";
        if problem.is_episodic() { Ok(()) } else { Err(reason.into()) }
    }

    fn new(setup: &Setup<S>) -> Self {
        Self(NStepTd::new(setup))
    }

    #[inline(always)]
    fn update(&mut self, _: &(), step: &mut Step<S>) {
        self.0.update(&n_step_td::Settings { n: Depth::unlimited() }, step);
    }

    fn weights(&mut self) -> &mut impl Linear<S> {
        self.0.weights()
    }

    fn fixed_point(_: &()) -> Option<Lanes<S>> {
        Some(Lanes::splat(1.0))
    }
}

//! Every-visit Monte Carlo with a step size.

use tdlab_plugin_api::prelude::*;

pub const CITATION: Citation = Citation::new(
    "Sutton and Barto, Reinforcement Learning, 2nd edition (2018), equation 6.1 and section 9.3",
);

/// With no `Depth` among its settings, it is given whole returns.
pub struct MonteCarlo<S: Shape> {
    w: Weights<S>,
}

impl<S: Shape> Learner<S, Returns> for MonteCarlo<S> {
    const NAME: &str = "monte-carlo";
    const SUMMARY: &str = "Moves each visit's value towards its whole return";
    const ABILITIES: Abilities = Abilities::DISCOUNTED.off_policy();
    type Settings = ();

    fn check(_: &(), problem: &Problem) -> Result<()> {
        let reason = "it learns when an episode ends, and here none does; set max_episode_steps";
        if problem.is_episodic() { Ok(()) } else { Err(reason.into()) }
    }

    fn new(setup: &Setup<S>) -> Self {
        Self { w: Weights::new(setup) }
    }

    #[inline(always)]
    fn update(&mut self, _: &(), due: &mut Return<S>) {
        let error = due.record(due.td_error(&self.w));
        self.w.add(due.alpha * due.rho * error, due.x);
    }

    fn weights(&mut self) -> &mut impl Linear<S> {
        &mut self.w
    }

    fn fixed_point(_: &()) -> Option<Lanes<S>> {
        Some(Lanes::splat(1.0))
    }
}

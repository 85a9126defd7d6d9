//! n-step Tree Backup. The target policy is greedy by the newest weights, and uniform over ties.
//! As in the book, the next action is drawn before the update.

use tdlab_plugin_api::prelude::*;

pub const CITATION: Citation =
    Citation::new("Sutton and Barto, Reinforcement Learning, 2nd edition (2018), section 7.5");

parameters! {
    pub struct Settings<S> {
        n: Depth<S>,
        epsilon: Epsilon<S>,
    }
}

pub struct NStepTreeBackup<S: Shape> {
    w: ActionWeights<S>,
    window: Window<S>,
}

impl<S: Shape> ControlLearner<S> for NStepTreeBackup<S> {
    const NAME: &str = "n-step-tree-backup";
    const SUMMARY: &str =
        "n-step control that learns the greedy policy's values, with no importance ratios";
    const ABILITIES: Abilities = Abilities::DISCOUNTED;
    type Settings = Settings<S>;

    fn new(setup: &ControlSetup) -> Self {
        Self { w: ActionWeights::new(setup), window: Window::default() }
    }

    #[inline(always)]
    fn update(&mut self, settings: &Settings<S>, step: &mut ControlStep<S>) -> Action<S> {
        let Settings { n, epsilon } = settings;
        let ControlStep { reward, next, gamma, discount, .. } = *step;
        let next_action = self.w.values(next).epsilon_greedy(epsilon, step);
        self.window.push(n, step);
        while let Some(visit) = self.window.next_visit(step) {
            let mut target = reward + discount * self.w.values(next).max(); // equation 7.15
            for later in visit.later_steps() {
                let q = self.w.values(later.x.state);
                let chance = q.greedy_chance(later.x.action());
                target = later.reward + gamma * (q.max() + chance * (target - q.max())); // equation 7.16
            }
            self.w.add(visit.alpha * (target - self.w.value(visit.x)), visit.x);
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

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use tdlab_plugin_api::prelude::*;

parameters! {
    pub struct Settings<S> {
        /// What is wrong with it.
        fault: Option<String>,
        /// Where some faults strike: when it is above 4.
        level: Lanes<S> = default(1).between(0, 9),
        epsilon: Epsilon<S>,
    }
}

static SHARED: AtomicU64 = AtomicU64::new(0);

pub struct Faulty<S: Shape> {
    w: ActionWeights<S>,
    steps: Lanes<S>,
    /// It is not in `memory`.
    forgotten: Lanes<S>,
    last_reward: Lanes<S>,
}

impl<S: Shape> ControlLearner<S> for Faulty<S> {
    const NAME: &str = "faulty-control";
    const SUMMARY: &str = "Q-learning with a fault";
    const ABILITIES: Abilities = Abilities::DISCOUNTED;
    type Settings = Settings<S>;

    fn new(setup: &ControlSetup) -> Self {
        SHARED.store(0, Relaxed);
        let zero = Lanes::zero();
        Self { w: ActionWeights::new(setup), steps: zero, forgotten: zero, last_reward: zero }
    }

    fn update(&mut self, settings: &Settings<S>, step: &mut ControlStep<S>) -> Action<S> {
        let ControlStep { x, mut reward, next, mut discount, mut alpha, .. } = *step;
        self.steps += 1.0;
        self.forgotten += 1e-3;
        match settings.fault.as_deref().unwrap_or_default() {
            "panic" => assert!(settings.level.as_slice().iter().all(|&level| level <= 4.0)),
            "late" => assert!(self.steps.get(0) < 5000.0, "too late"),
            "any-action" => return Action::new(Lanes::zero()),
            "forgets-a-field" => reward += self.forgotten,
            "global" => reward += 1e-3 * SHARED.fetch_add(1, Relaxed) as f64,
            "first-lane" => alpha = alpha.get(0) * step.pace,
            "bootstraps-at-termination" => discount = step.gamma,
            "stops-at-truncation" => discount = (1.0 - step.is_last) * step.gamma,
            "learns-at-starts" => alpha = Lanes::splat(0.1),
            "trace-outlives-episode" => reward += self.last_reward,
            _ => {}
        }
        self.last_reward = step.is_starting.select(self.last_reward, step.reward);
        let delta = reward + discount * self.w.values(next).max() - self.w.value(x);
        self.w.add(alpha * delta, x);
        self.w.values(next).epsilon_greedy(&settings.epsilon, step)
    }

    fn memory(&mut self) -> impl Memory<S> {
        (&mut self.w, &mut self.steps, &mut self.last_reward)
    }

    fn weights(&self) -> &impl ActionLinear<S> {
        &self.w
    }
}

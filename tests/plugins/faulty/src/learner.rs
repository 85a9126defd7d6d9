use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use tdlab_plugin_api::prelude::*;
use tdlab_plugin_api::{abi, log};

parameters! {
    pub struct Settings<S> {
        /// What is wrong with it.
        fault: Option<String>,
        /// Where some faults strike: when it is above 4.
        level: Lanes<S> = default(1).between(0, 9),
    }
}

static SHARED: AtomicU64 = AtomicU64::new(0);

pub struct Faulty<S: Shape> {
    w: Weights<S>,
    birth: u64,
    steps: u64,
    previous: Option<u32>,
    panics_on_drop: bool,
}

impl<S: Shape> Learner<S> for Faulty<S> {
    const NAME: &str = "faulty-learner";
    const SUMMARY: &str = "TD(0) with a fault";
    const ABILITIES: Abilities = Abilities::DISCOUNTED;
    type Settings = Settings<S>;

    fn check(settings: &Settings<S>, problem: &Problem) -> Result<()> {
        if settings.fault.as_deref() == Some("only-continuing") && problem.is_episodic() {
            return Err("it is for continuing problems".into());
        }
        assert!(!settings.strikes("panic-in-constructor"), "no constructor today");
        Ok(())
    }

    fn new(setup: &Setup<S>) -> Self {
        SHARED.store(0, Relaxed);
        Self {
            w: Weights::new(setup),
            birth: crate::calls(),
            steps: 0,
            previous: None,
            panics_on_drop: false,
        }
    }

    fn update(&mut self, settings: &Settings<S>, step: &mut Step<S>) {
        let Step { x, next_x, mut reward, mut discount, mut alpha, .. } = *step;
        self.steps += 1;
        assert!(!settings.strikes("panic"), "the level is too high");
        if settings.strikes("crash") {
            std::process::abort();
        }
        match settings.fault.as_deref().unwrap_or("") {
            "chatty" if self.steps == 1 => log(abi::WARNING, "hello from the plugin"),
            "hang" if self.steps == 1000 => std::thread::sleep(std::time::Duration::MAX),
            "exit" => std::process::exit(0),
            "panic-in-drop" => self.panics_on_drop = true,
            "unrepeatable" => reward += self.birth as f64,
            "global" => reward += SHARED.fetch_add(1, Relaxed) as f64,
            "first-lane" => alpha = Lanes::splat(alpha.get(0)),
            "bootstraps-at-termination" => discount = step.gamma,
            "stops-at-truncation" if step.is_last => discount = 0.0,
            "trace-outlives-episode" => {
                self.previous
                    .replace(x.state())
                    .into_iter()
                    .for_each(|state| self.w.add(alpha * reward, x.of(state)));
            }
            _ => {}
        }
        let delta = step.record(reward + discount * self.w.value(next_x) - self.w.value(x));
        self.w.add(alpha * delta, x);
    }

    fn solve(&mut self, settings: &Settings<S>) {
        if settings.fault.as_deref() == Some("changed-by-reading") {
            self.w[0] += 1.0;
        }
    }

    fn weights(&mut self) -> &mut impl Linear<S> {
        &mut self.w
    }
}

impl<S: Shape> Settings<S> {
    fn strikes(&self, fault: &str) -> bool {
        self.fault.as_deref() == Some(fault)
            && self.level.as_slice().iter().any(|&level| level > 4.0)
    }
}

impl<S: Shape> Drop for Faulty<S> {
    fn drop(&mut self) {
        assert!(!self.panics_on_drop, "no drop today");
    }
}

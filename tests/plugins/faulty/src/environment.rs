use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use tdlab_plugin_api::prelude::*;

parameters! {
    pub struct Settings {
        /// What is wrong with it.
        fault: Option<String>,
        /// The chance of an episode's end at each step.
        exit: f64 = default(0.25).between(0.1, 1),
    }
}

static SHARED: AtomicU64 = AtomicU64::new(0);

/// Swaps between two states until it ends.
#[derive(Clone)]
pub struct Faulty {
    fault: String,
    exit: f64,
    state: u32,
    steps: u64,
}

impl Environment for Faulty {
    const NAME: &str = "faulty-environment";
    const SUMMARY: &str = "A simulator and its model, with a fault";
    type Settings = Settings;

    fn build(Settings { fault, exit }: Settings) -> Result<World> {
        let simulator = Self { fault: fault.unwrap_or_default(), exit, state: 0, steps: 0 };
        let (beyond, lost) = (
            2 * u32::from(simulator.is("model-state")),
            0.1 * f64::from(simulator.is("model-sum")),
        );
        assert!(!simulator.is("bound") || exit < 1.0, "an exit of 1 is too much");
        if simulator.is("not-continuing") {
            return Ok(World::from_simulator(2, 1, simulator).continuing());
        }
        let outcomes = |state: u32, _| {
            [
                Outcome::end().with_chance(exit - lost),
                Outcome::to(1 - state + beyond).with_chance(1.0 - exit),
            ]
        };
        Ok(World::from_model(2, 1, outcomes).simulated_by(simulator))
    }
}

impl Faulty {
    fn is(&self, fault: &str) -> bool {
        self.fault == fault
    }
}

impl Simulator for Faulty {
    fn reset(&mut self, _: &mut Generator) -> u32 {
        if self.steps == 0 {
            SHARED.store(0, Relaxed);
        }
        self.state = 0;
        self.state
    }

    fn step(&mut self, _: u32, generator: &mut Generator) -> Outcome {
        (self.state, self.steps) = (1 - self.state, self.steps + 1);
        let reward = match self.fault.as_str() {
            "unrepeatable" => crate::calls() as f64,
            "global" => SHARED.fetch_add(1, Relaxed) as f64,
            "sampled-state" => return Outcome::to(9),
            "sampled-reward" => f64::NAN,
            _ => 0.0,
        };
        let exit = self.exit * if self.is("off-model") { 0.9 } else { 1.0 };
        if generator.random_bool(exit) { Outcome::end() } else { Outcome::to(self.state) }
            .paying(reward)
    }
}

//! The sizes past which tdlab refuses. `docs/scenarios.md` lists them.

use anyhow::{Context, Result};

use crate::error::refuse;

pub struct Limit {
    what: &'static str,
    pub most: u64,
}

pub const SCENARIO_BYTES: Limit = Limit { what: "bytes in a scenario", most: 1 << 20 };
pub const SCENARIO_NODES: Limit = Limit { what: "values in a scenario", most: 1_000_000 };
pub const NESTING: Limit = Limit { what: "levels of nesting", most: 32 };
pub const TABLE_BYTES: Limit = Limit { what: "bytes in a table", most: 1 << 31 };
pub const CONFIGURATIONS: Limit = Limit { what: "configurations", most: 1_000_000 };
pub const PROBLEMS: Limit =
    Limit { what: "combinations of environment and features", most: 10_000 };
pub const CANDIDATES: Limit = Limit { what: "candidates", most: 10_000 };
pub const RUNS: Limit = Limit { what: "runs in all configurations", most: 1_000_000_000 };
pub const MEASUREMENTS: Limit = Limit { what: "measurements in a run", most: 1_000_000 };
pub const FEATURES: Limit = Limit { what: "features", most: 100_000_000 };
pub const FEATURE_ENTRIES: Limit = Limit { what: "entries in a feature table", most: 250_000_000 };
pub const PROJECTION_FEATURES: Limit = Limit { what: "features to project onto", most: 4096 };
pub const PROJECTION_ENTRIES: Limit =
    Limit { what: "states × features to project", most: 100_000_000 };
pub const TRUNCATION_WORK: Limit =
    Limit { what: "outcomes × steps before visits settle", most: 4_000_000_000 };
const EPISODE_STEPS: Limit = Limit { what: "steps in a simulated episode", most: 100_000_000 };
pub const MEAN_EPISODE_STEPS: Limit =
    Limit { what: "steps in a model's mean episode", most: 10_000_000_000 };
const OBSERVED_ENTRIES: Limit =
    Limit { what: "steps × active features in a run of prediction", most: 100_000_000 };
pub const WEIGHTS: Limit = Limit { what: "features × actions", most: 100_000_000 };
pub const HELD_STEPS: Limit =
    Limit { what: "steps in an episode, for return-error", most: 100_000_000 };

impl Limit {
    /// Takes a float so that a product of sizes cannot overflow.
    pub fn check(&self, amount: f64) -> Result<()> {
        if amount > self.most as f64 {
            refuse!("too many {}: the limit is {}", self.what, self.most);
        }
        Ok(())
    }
}

/// `steps` is how long a simulated episode has gone on.
pub fn check_episode(steps: u64) -> Result<()> {
    EPISODE_STEPS.check(steps as f64).context("an episode never ends; set max_episode_steps")
}

/// Prediction holds the features of all a run's continuous observations.
pub fn check_observations(steps: u64, entries: usize) -> Result<()> {
    let advice =
        "the run is too long for continuous observations; shorten it, or number the states";
    OBSERVED_ENTRIES.check(steps as f64 * entries as f64).context(advice)
}

//! The things that can be measured. `docs/metrics.md` defines them.
//!
//! All that tdlab knows of a metric is in its [`Definition`]. A new one is a file here, and a line
//! in [`Metric::ALL`].

mod corrections;
mod definition;
mod distances;
mod divergence;
mod episode_return;
mod fixed_point_error;
mod held_out_error;
mod own_curve;
mod policy_regret;
mod projected_bellman_error;
mod return_error;
mod returns;
mod reward;
mod reward_rate_error;
mod td_error;
mod value_error;

use std::fmt;

pub use definition::{Better, Conditions, Definition, Meter, Pooling, Reading, RunStart, Scratch};
pub use divergence::{is_sound, mark_diverged_weights};

use crate::problem::Goal;
use crate::text;

/// In stored results this marks a learner's own curve, whose name could be any.
const CURVE_MARK: &str = "curve:";

/// A handle on a metric's definition. Two are equal if their names are.
#[derive(Clone, Copy)]
pub struct Metric(pub &'static dyn Definition);

impl Metric {
    pub const RMSVE: Self = Self(&value_error::ValueError::ByVisits);
    pub const RMSVE_TVR: Self = Self(&value_error::ValueError::Stationary);
    pub const HELD_OUT_ERROR: Self = Self(&held_out_error::HeldOutError);
    pub const SMOOTHED_RETURN_ERROR: Self = Self(&return_error::ReturnError::Smoothed);
    pub const RETURN: Self = Self(&episode_return::EpisodeReturn);
    pub const REWARD: Self = Self(&reward::Reward);

    pub const ALL: [Self; 13] = [
        Self(&value_error::ValueError::Uniform),
        Self::RMSVE,
        Self::RMSVE_TVR,
        Self(&reward_rate_error::RewardRateError),
        Self(&projected_bellman_error::ProjectedBellmanError),
        Self(&fixed_point_error::FixedPointError),
        Self::HELD_OUT_ERROR,
        Self(&return_error::ReturnError::Observed),
        Self::SMOOTHED_RETURN_ERROR,
        Self(&td_error::TdError),
        Self::RETURN,
        Self::REWARD,
        Self(&policy_regret::PolicyRegret),
    ];

    /// Finds a metric by any spelling of its name.
    pub fn named(name: &str) -> Option<Self> {
        let name = text::hyphenated(name);
        Self::ALL.into_iter().find(|metric| metric.name() == name)
    }

    pub fn own_curve(name: &str) -> Self {
        Self(own_curve::OwnCurve::named(name))
    }

    pub fn stored_name(self) -> String {
        format!("{}{self}", if self.is_own_curve() { CURVE_MARK } else { "" })
    }

    pub fn from_stored_name(name: &str) -> Option<Self> {
        name.strip_prefix(CURVE_MARK).map(Self::own_curve).or_else(|| Self::named(name))
    }

    pub fn suits(self, goal: Goal) -> bool {
        self.goal().is_none_or(|own| own == goal)
    }

    pub fn names() -> Vec<&'static str> {
        Self::ALL.iter().map(|metric| metric.name()).collect()
    }

    /// A name that needs no quotes in SQL or Python.
    pub fn column_name(self) -> String {
        self.name().replace('-', "_")
    }

    /// A score as something to minimise. Infinity marks divergence, so it stays the worst.
    pub fn loss(self, score: f64) -> f64 {
        if score.is_finite() { self.better().signed(score) } else { score }
    }

    /// A score for a table that people sort, where divergence must not look like the best.
    pub fn for_table(self, score: f64) -> f64 {
        match self.better() {
            Better::More if score == f64::INFINITY => f64::NEG_INFINITY,
            _ => score,
        }
    }
}

impl std::ops::Deref for Metric {
    type Target = dyn Definition;

    fn deref(&self) -> &Self::Target {
        self.0
    }
}

impl PartialEq for Metric {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name()
    }
}

impl fmt::Display for Metric {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

//! A parameter as a column of the result tables.

use serde::{Deserialize, Serialize};

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Column {
    /// The parameter's name, qualified by its role where that would be ambiguous.
    pub name: String,
    pub role: Role,
    pub parameter: String,
    pub kind: ColumnKind,
    /// Whether the scenario gave it a list or a range.
    pub swept: bool,
    /// The least and the greatest value that the parameter allows.
    pub bounds: [Option<f64>; 2],
    /// Whether it holds the parameter's ratio to another, and not its value.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_ratio: bool,
}

impl Column {
    /// The parameters that hold the label of a problem, and that of a set of features.
    pub const PROBLEM: &str = "problem";
    pub const FEATURES: &str = "features";

    /// Names that result tables use for something else.
    #[rustfmt::skip]
    pub const RESERVED: &[&str] = &[
        "label", "learner", "strategy", "metric", "mean", "stderr", "final", "runs", "diverged", "run",
        "selected", "trials", "steps", "index", "value", "time", "configuration", "status", "diverged_at",
        "reward_rate", "weights", "values", "seconds", "path", "allocation", "choice", "regret", "error",
        "best", "chose_best", "regret_stderr", "diverged_by", "choice_median", "choice_low", "choice_high",
        "trials_to_1_percent", "action", "state", "action_name",
    ];

    pub fn names_problems(&self) -> bool {
        self.role == Role::Scenario && self.parameter == Self::PROBLEM
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ColumnKind {
    Integer,
    Real,
    Flag,
    Text,
}

/// Whose parameter it is.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Role {
    Scenario,
    Environment,
    Features,
    Learner,
    Strategy,
}

impl Role {
    pub const ALL: [Self; 5] =
        [Self::Scenario, Self::Environment, Self::Features, Self::Learner, Self::Strategy];

    /// Those whose parameters make a problem. A strategy has to cope with whatever learner it is
    /// given, so under one the learner's settings are conditions, and are not tuned.
    pub fn of_problem(has_strategy: bool) -> &'static [Self] {
        if has_strategy {
            &[Self::Scenario, Self::Environment, Self::Features, Self::Learner]
        } else {
            &[Self::Scenario, Self::Environment, Self::Features]
        }
    }

    /// The one whose parameters a winner is picked over.
    pub fn tuned(has_strategy: bool) -> Self {
        if has_strategy { Self::Strategy } else { Self::Learner }
    }
}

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
    /// Those whose parameters make a problem.
    pub const OF_PROBLEM: [Self; 2] = [Self::Scenario, Self::Environment];
    /// Those that a winner is picked over.
    pub const OF_METHOD: [Self; 3] = [Self::Features, Self::Learner, Self::Strategy];
    /// Those that strategies must agree on to be set side by side.
    pub const OF_SETTING: [Self; 4] =
        [Self::Scenario, Self::Environment, Self::Features, Self::Learner];
}

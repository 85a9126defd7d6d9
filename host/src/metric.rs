//! The things that can be measured. `docs/metrics.md` defines them.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Metric {
    Rmse,
    Rmsve,
    RmsveTvr,
    RewardRateError,
    Rmspbe,
    FixedPointError,
    TdError,
    ReturnError,
}

impl Metric {
    pub const ALL: [(&str, Self); 8] = [
        ("rmse", Self::Rmse),
        ("rmsve", Self::Rmsve),
        ("rmsve-tvr", Self::RmsveTvr),
        ("reward-rate-error", Self::RewardRateError),
        ("rmspbe", Self::Rmspbe),
        ("fixed-point-error", Self::FixedPointError),
        ("td-error", Self::TdError),
        ("return-error", Self::ReturnError),
    ];

    pub fn name(self) -> &'static str {
        Self::ALL[self as usize].0
    }

    /// Whether it is a sum of squares over steps. The others judge the weights against a model.
    pub fn is_pooled(self) -> bool {
        matches!(self, Self::TdError | Self::ReturnError)
    }
}

impl std::fmt::Display for Metric {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(self.name())
    }
}

//! What results are ranked by: one metric, over the whole run or its last part.

use std::fmt;

use crate::metrics::Metric;

#[derive(Clone, Copy, PartialEq)]
pub struct Ranking {
    pub metric: Metric,
    /// The share of the run that counts, from its end.
    pub last: f64,
}

impl Ranking {
    pub fn whole(metric: Metric) -> Self {
        Self { metric, last: 1.0 }
    }

    pub fn is_whole(self) -> bool {
        self.last == 1.0
    }
}

/// Such as `rmsve`, or `rmsve over the last 10%`.
impl fmt::Display for Ranking {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}", self.metric)?;
        if !self.is_whole() {
            // In single precision 7% is not 7.000000000000001%.
            let percent = (100.0 * self.last) as f32;
            write!(formatter, " over the last {percent}%")?;
        }
        Ok(())
    }
}

//! What a check is, and the ones that several kinds of plugin share.

use std::time::{Duration, Instant};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::subject::{Subject, unless_refused};

/// The least time over which speed is measured.
const TIMING_SPAN: Duration = Duration::from_millis(50);

pub(super) struct Check {
    pub name: &'static str,
    pub rule: &'static str,
    pub likely_cause: &'static str,
    pub run: fn(&Subject) -> Result<Finding>,
}

/// The result of a check that did not fail.
#[derive(Serialize, Deserialize)]
pub(super) enum Finding {
    Passed,
    Timed(String),
    Skipped(String),
}

impl Check {
    pub const fn parameters(run: fn(&Subject) -> Result<Finding>) -> Self {
        Self {
            name: "parameters",
            rule: "every value that a parameter's declaration allows is used or refused",
            likely_cause: "a bound is wider than the code can take",
            run,
        }
    }

    pub const fn repeatability(run: fn(&Subject) -> Result<Finding>) -> Self {
        Self {
            name: "repeatability",
            rule: "the same inputs give the same results",
            likely_cause: "randomness that is not from the given seed, or state that outlives a run",
            run,
        }
    }

    pub const fn instances(run: fn(&Subject) -> Result<Finding>) -> Self {
        Self {
            name: "instances",
            rule: "instances do not affect one another",
            likely_cause: "state in a global or static variable",
            run,
        }
    }

    pub const fn chunks(run: fn(&Subject) -> Result<Finding>) -> Self {
        Self {
            name: "chunks",
            rule: "results do not depend on where the host cuts the stream",
            likely_cause: "state that is lost between calls, or changed by being read",
            run,
        }
    }

    pub const fn speed(run: fn(&Subject) -> Result<Finding>) -> Self {
        Self {
            name: "speed",
            rule: "it keeps working for a long run",
            likely_cause: "a fault that takes many steps to show",
            run,
        }
    }
}

/// Passes if no attempt fails and some attempt is not refused.
pub(super) fn pass_unless_all_refused(
    attempts: impl Iterator<Item = Result<()>>,
) -> Result<Finding> {
    let mut finding = Finding::Skipped("it refuses the test problem, or diverges on it".to_owned());
    for attempt in attempts {
        if unless_refused(attempt)?.is_some() {
            finding = Finding::Passed;
        }
    }
    Ok(finding)
}

/// Times `work`, which returns the number of units that it did.
pub(super) fn nanoseconds_per_unit(mut work: impl FnMut() -> Result<usize>) -> Result<f64> {
    // The first call may compile or import something.
    work()?;
    let began = Instant::now();
    let mut units = 0;
    while began.elapsed() < TIMING_SPAN {
        units += work()?;
    }
    Ok(1e9 * began.elapsed().as_secs_f64() / units.max(1) as f64)
}

//! What `tdlab run --dry-run` prints.

use std::path::Path;
use std::time::Duration;

use indicatif::{HumanBytes, HumanDuration};

use crate::study::Estimate;
use crate::text;

/// A `Duration` can hold this.
const MOST_SECONDS: f64 = 1e15;

pub(super) fn describe(estimate: &Estimate, threads: usize, folder: &Path) -> String {
    let &Estimate { configurations, runs_each, reference_runs, seconds, .. } = estimate;
    let mut runs = format!("{} ({runs_each} each)", configurations as u64 * runs_each);
    if reference_runs > 0 {
        runs += &format!(", and {reference_runs} for the reference sweep");
    }
    let time = if seconds < 60.0 {
        format!("{:.1} seconds", seconds.max(0.1))
    } else {
        HumanDuration(Duration::from_secs_f64(seconds.min(MOST_SECONDS))).to_string()
    };
    let bound = if estimate.is_lower_bound { "more than" } else { "about" };
    let lines = [
        ("configurations", configurations.to_string()),
        ("runs", runs),
        ("already done", estimate.runs_done.to_string()),
        ("to do", estimate.runs_to_do.to_string()),
        ("time", format!("{bound} {time} on {}", text::count(threads as u64, "thread"))),
        ("memory", format!("about {}", HumanBytes(estimate.memory_bytes))),
        ("disk", format!("about {} more in {}", HumanBytes(estimate.disk_bytes), folder.display())),
    ];
    let table = lines.map(|(name, value)| format!("{name:16}{value}\n")).concat();
    match estimate.sampled_problems {
        Some(sampled) => format!(
            "{table}\nThese figures are scaled from a sample of {}. A run checks the rest too, before \
             it starts.\n",
            text::count(sampled as u64, "problem")
        ),
        None => table,
    }
}

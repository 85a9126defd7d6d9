//! `tdlab run --dry-run`

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use indicatif::{HumanBytes, HumanDuration};

use super::print;
use crate::engine::{self, Shard};
use crate::plan::Plan;
use crate::results::{self, Ledger, Manifest, Results};
use crate::study::{self, Means};
use crate::text;

pub(super) fn dry_run(
    plan: &Plan,
    folder: &Path,
    overwrite: bool,
    shard: Shard,
    means: Means<'_>,
) -> Result<()> {
    let manifest = Manifest::of(plan)?;
    let ledger = if overwrite {
        Ledger::empty(&manifest)
    } else {
        results::check_claim(folder, &manifest)?;
        Results::with_manifest(folder, manifest)?.ledger
    };
    let (mut remaining, mut seconds) = (0, 0.0);
    study::for_each_stage(plan, &ledger.done, shard, means, |work| {
        let runs = work.remaining();
        remaining += runs;
        seconds += if runs > 0 { engine::seconds_for(work) } else { 0.0 };
        Ok(())
    })?;
    let runs = |range: std::ops::Range<usize>| range.map(|index| plan.runs(index)).sum::<u64>();
    let (size, reference) = (plan.size(), runs(plan.references()));
    let reference = if reference > 0 {
        format!(", and {reference} for the reference sweep")
    } else {
        String::new()
    };
    let seconds = (seconds / means.threads as f64).min(1e15);
    let time = if seconds < 60.0 {
        format!("{:.1} seconds", seconds.max(0.1))
    } else {
        HumanDuration(Duration::from_secs_f64(seconds)).to_string()
    };
    let lines = [
        ("configurations", plan.studied.to_string()),
        ("runs", format!("{} ({} each){reference}", runs(0..plan.studied), plan.protocol.runs)),
        ("already done", ledger.tallies.iter().map(|tally| tally.runs).sum::<u64>().to_string()),
        ("to do", remaining.to_string()),
        ("time", format!("about {time} on {}", text::count(means.threads as u64, "thread"))),
        (
            "memory",
            format!("about {}", HumanBytes(size.shared + means.threads as u64 * size.per_thread)),
        ),
        (
            "disk",
            format!(
                "about {} more in {}",
                HumanBytes(remaining.saturating_mul(size.per_run)),
                folder.display()
            ),
        ),
    ];
    print(lines.map(|(name, value)| format!("{name:16}{value}\n")).concat())
}

//! Whether the runs of two folders can be compared and, if not, why.

use std::collections::HashSet;

use anyhow::Result;

use crate::error::refuse;
use crate::format::Manifest;
use crate::results::Results;
use crate::text;

/// The keys of a scenario that do not change its problems.
const IGNORED_KEYS: [&str; 7] =
    ["rank", "learner", "strategy", "select", "runs", "features", "sinks"];

pub(super) fn check_pairable(first: &Results, other: &Results) -> Result<()> {
    let ours = &first.manifest;
    let theirs = &other.manifest;
    let have_same_problems = problem_keys(ours) == problem_keys(theirs);
    if have_same_problems && ours.protocol.ranking == theirs.protocol.ranking {
        return Ok(());
    }
    let reason = if ours.revision != theirs.revision {
        let older = if ours.revision < theirs.revision { first } else { other };
        let older = text::quoted(&older.folder);
        format!("an earlier tdlab made {older}; bring it up to date with: tdlab run {older}")
    } else if have_same_problems {
        format!(
            "one is ranked by {} and the other by {}; choose with --metric and --last, among the \
             `measure.metrics` of both",
            ours.protocol.ranking, theirs.protocol.ranking
        )
    } else {
        let differences = ours.differences(theirs, &IGNORED_KEYS);
        let cause = differences.as_deref().unwrap_or("an input file or the environment's plugin");
        format!("their problems differ in {cause}")
    };
    refuse!("{} and {} cannot be paired: {reason}", first.folder.display(), other.folder.display())
}

fn problem_keys(manifest: &Manifest) -> HashSet<&str> {
    manifest.problems.iter().map(|problem| problem.key.as_str()).collect()
}

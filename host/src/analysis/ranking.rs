//! The table of a study's configurations, from best to worst on each problem.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use itertools::Itertools;

use super::blow_up::count_blown_up;
use super::comparison::Comparison;
use super::leaderboard::Leaderboard;
use super::scoring::visit_study_runs;
use super::table::Table;
use super::tuning::{RankedConfiguration, rank_configurations};
use super::wording::{self, ROUGH_DIGITS, SCORE_DIGITS};
use crate::results::Results;
use crate::text::{self, rounded};

/// About the best `most` configurations by the study's own runs: an equal share for each problem.
/// The comparison is that of this folder alone.
pub fn ranking(results: &Results, comparison: &Comparison, most: usize) -> Result<Table> {
    let share = (most / comparison.problems.len()).max(1);
    let mut shown = Vec::new();
    for board in comparison.problems.iter().take(most) {
        let tunings = board.contenders().map(|contender| &contender.tuning);
        let configurations =
            tunings.flat_map(|tuning| &tuning.configurations).copied().collect_vec();
        shown.extend(rank_configurations(results, &configurations, false).into_iter().take(share));
    }
    let blown_up = blown_up_runs(results, comparison, &shown)?;

    let protocol = &results.manifest.protocol;
    let metrics = &protocol.metrics;
    let ranked = protocol.ranked_position();
    let others = (0..metrics.len()).filter(|&metric| metric != ranked);
    let mut header = results.heading(&["rank", "label"]);
    header.extend([metrics[ranked].name(), "stderr", "final"].map(str::to_owned));
    header.extend(others.clone().map(|metric| metrics[metric].to_string()));
    header.push("runs".to_owned());

    let mut rows = Vec::new();
    for &RankedConfiguration { configuration, rank, .. } in &shown {
        let tally = &results.ledger.tallies[configuration];
        let blown_up = blown_up.get(&configuration).copied().unwrap_or(0);
        let mut cells = vec![wording::rank(rank)];
        cells.extend(results.identify(configuration, &["label"]));
        cells.push(rounded(tally.score(), SCORE_DIGITS));
        cells.push(rounded(tally.score_error(), ROUGH_DIGITS));
        cells.push(rounded(tally.last(ranked), SCORE_DIGITS));
        cells.extend(others.clone().map(|metric| rounded(tally.mean(metric), SCORE_DIGITS)));
        cells.push(wording::run_counts(results.counts([configuration]), blown_up));
        rows.push(cells);
    }
    Ok(Table { title: title(results, comparison, rows.len()), header, rows })
}

fn title(results: &Results, comparison: &Comparison, shown: usize) -> String {
    let studied = results.manifest.studied;
    let mut subject = text::count(studied as u64, "configuration");
    if shown < studied {
        subject = format!("The best {shown} of {subject}");
    }
    let scope = if comparison.problems.len() > 1 { " of each problem" } else { "" };
    format!("{subject}, by mean {} on the study's runs{scope}", comparison.ranking)
}

/// By configuration. Each is held to the limit of its entry's winner.
fn blown_up_runs(
    results: &Results,
    comparison: &Comparison,
    shown: &[RankedConfiguration],
) -> Result<BTreeMap<usize, u64>> {
    let metric = comparison.ranking.metric;
    let mut limits = vec![f64::NAN; results.manifest.studied];
    for contender in comparison.problems.iter().flat_map(Leaderboard::contenders) {
        for &configuration in &contender.tuning.configurations {
            limits[configuration] = contender.blow_up_limit;
        }
    }
    let may_have_any = |&configuration: &usize| {
        let tally = &results.ledger.tallies[configuration];
        // No run is further from the mean than this. With one run the error is NaN, and this is 0.
        let reach = (tally.score_error() * tally.runs as f64).max(0.0);
        metric.loss(tally.score()) + reach > limits[configuration]
    };
    let suspects: BTreeSet<usize> =
        shown.iter().map(|row| row.configuration).filter(may_have_any).collect();
    let mut counts = BTreeMap::new();
    visit_study_runs(results, &suspects, |configuration, runs| {
        counts.insert(configuration, count_blown_up(&runs.scores, metric, limits[configuration]));
    })?;
    Ok(counts)
}

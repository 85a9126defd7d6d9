//! One answer for strategies that were compared at several settings.

use std::collections::BTreeMap;

use anyhow::Result;
use itertools::Itertools;

use super::contender::Contender;
use super::leaderboard::Leaderboard;
use super::statistics::Sample;
use crate::metrics::Metric;
use crate::text;

const NAME: &str = "overall";

/// There is one, unless learners with different grids leave different entries at each setting.
pub(super) fn overall_leaderboards(
    boards: &[Leaderboard],
    metric: Metric,
    baseline: Option<&str>,
) -> Result<Vec<Leaderboard>> {
    let mut by_labels = BTreeMap::<Vec<&str>, Vec<&Leaderboard>>::new();
    // A setting at which nothing wins says nothing about any of them.
    for board in boards.iter().filter(|board| board.has_winner()) {
        let labels = board.contenders().map(|contender| contender.label.as_str());
        by_labels.entry(labels.sorted().collect()).or_default().push(board);
    }
    by_labels.retain(|labels, boards| labels.len() > 1 && boards.len() > 1);

    let mut overall = Vec::new();
    for (boards, name) in by_labels.into_values().zip(text::numbered(NAME, " #")) {
        let mut board = Leaderboard::new(name, pool(&boards), metric, baseline)?;
        board.pooled_problems = Some(boards.len());
        overall.push(board);
    }
    Ok(overall)
}

/// Each entry's weighted mean over the settings, run by run, so that the pairing is kept.
fn pool(boards: &[&Leaderboard]) -> Vec<Contender> {
    let weights = weights(boards);
    let all = boards.iter().flat_map(|board| board.contenders());
    let by_label = all.into_group_map_by(|contender| &contender.label);
    by_label.into_values().map(|parts| pool_entry(&parts, &weights)).collect()
}

/// They sum to 1, and make a loss of 1% count the same at each setting. Otherwise the one with the
/// largest errors would decide alone.
fn weights(boards: &[&Leaderboard]) -> Vec<f64> {
    let mut weights = boards.iter().map(|board| 1.0 / board.standings[0].mean.abs()).collect_vec();
    if weights.iter().any(|weight| weight.is_infinite()) {
        weights.fill(1.0);
    }
    let total: f64 = weights.iter().sum();
    weights.iter().map(|weight| weight / total).collect()
}

fn pool_entry(parts: &[&Contender], weights: &[f64]) -> Contender {
    let mut pooled = Contender { label: parts[0].label.clone(), ..Contender::default() };
    for (part, &weight) in parts.iter().zip(weights) {
        pooled.sample.add_weighted(&part.sample, weight);
        pooled.tuning.configurations.extend(&part.tuning.configurations);
        pooled.counts.done += part.counts.done;
        pooled.counts.diverged += part.counts.diverged;
        pooled.counts.failed += part.counts.failed;
        pooled.counts.missing += part.counts.missing;
        pooled.blown_up += part.blown_up;
    }
    if parts.iter().all(|part| part.can_be_ranked()) {
        pooled.tuning.winner = parts[0].tuning.winner;
    } else if pooled.sample.estimate().mean.is_finite() {
        // A mean over only some of the settings would flatter it.
        pooled.sample = Sample::default();
    }
    if let Ok(settings) = parts.iter().map(|part| &part.settings).all_equal_value() {
        pooled.settings = settings.clone();
    }
    let trials = parts.iter().filter_map(|part| part.trials_to_near_best);
    pooled.trials_to_near_best = trials.reduce(f64::max);
    pooled
}

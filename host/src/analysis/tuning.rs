//! Picking the winner of each entry's sweep.

use std::collections::HashMap;

use itertools::Itertools;

use super::blow_up::blow_up_limit;
use super::problems::compare_values;
use super::reference::judging_runs;
use super::ties::sort_and_rank;
use crate::format::{Manifest, Role};
use crate::results::Results;

/// A grid of fewer values has nothing but edges.
const FEWEST_VALUES_WITH_A_MIDDLE: usize = 3;

/// One entry's configurations on one problem.
#[derive(Default)]
pub struct Tuning {
    /// In the scenario's order.
    pub configurations: Vec<usize>,
    /// `None` if each of them diverged, failed or has not run, or if the data cannot tell.
    pub winner: Option<usize>,
    /// With several problems, the entry's best setting for all of them, such as `alpha=0.1`.
    pub shared_settings: String,
    /// Its configuration on this problem. `None` if that cannot win here.
    pub shared: Option<usize>,
}

/// In the scenario's order.
pub(super) fn tunings(results: &Results) -> Vec<Tuning> {
    let manifest = &results.manifest;
    let is_by_reference = judging_runs(results) > 0;
    let mut by_entry = HashMap::<&str, Vec<RankedSweep>>::new();
    for ((_, label, _), configurations) in manifest.contests() {
        let ranked = rank_configurations(results, &configurations, is_by_reference);
        let best = &ranked[0];
        let winner = best.rank.is_some().then_some(best.configuration);
        let tuning = Tuning { configurations, winner, ..Tuning::default() };
        by_entry.entry(label).or_default().push(RankedSweep { tuning, ranked });
    }
    // Strategies have an overall answer of their own.
    let has_strategies = manifest.protocol.selection.is_some();
    let mut tunings = Vec::new();
    for mut sweeps in by_entry.into_values() {
        let are_alike = sweeps.iter().map(|sweep| sweep.tuning.configurations.len()).all_equal();
        if sweeps.len() > 1 && are_alike && !has_strategies {
            share_one_setting(manifest, &mut sweeps);
        }
        tunings.extend(sweeps.into_iter().map(|sweep| sweep.tuning));
    }
    tunings.sort_by_key(|tuning| tuning.configurations[0]);
    tunings
}

struct RankedSweep {
    tuning: Tuning,
    /// From best to worst.
    ranked: Vec<RankedConfiguration>,
}

/// How a setting did over all the problems. Less is better, and the first field counts first.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
struct SettingTotals {
    failures: usize,
    rank_sum: usize,
}

/// Picks the setting that diverges or blows up on the fewest problems and, of those, has the best
/// mean rank. An entry has the same settings, in the same order, on every problem.
fn share_one_setting(manifest: &Manifest, sweeps: &mut [RankedSweep]) {
    let first = &sweeps[0].tuning.configurations;
    let mut totals = vec![SettingTotals::default(); first.len()];
    for RankedSweep { tuning, ranked } in sweeps.iter() {
        let best = &ranked[0];
        let usual_size = best.loss.abs().max(1.0);
        let limit = blow_up_limit(&[usual_size], manifest.problem_of(best.configuration));
        for row in ranked {
            let total = &mut totals[tuning.position(row.configuration)];
            total.failures += usize::from(row.rank.is_none() || row.loss > limit);
            total.rank_sum += row.rank.unwrap_or(ranked.len());
        }
    }
    let values = |setting: usize| &manifest.configurations[first[setting]].values;
    let order = |&a: &usize, &b: &usize| {
        totals[a].cmp(&totals[b]).then_with(|| compare_values(values(a), values(b)))
    };
    let best = (0..first.len()).min_by(order).unwrap_or(0);
    for RankedSweep { tuning, ranked } in sweeps {
        let configuration = tuning.configurations[best];
        let can_win =
            ranked.iter().any(|row| row.configuration == configuration && row.rank.is_some());
        tuning.shared = can_win.then_some(configuration);
        if tuning.is_sweep() {
            tuning.shared_settings = tuned_settings(manifest, configuration);
        }
    }
}

/// The winners and shared settings that are to be reported on fresh runs. If any entry has a sweep,
/// all are, so that they stay paired.
pub fn due_fresh_runs(results: &Results) -> Vec<usize> {
    let manifest = &results.manifest;
    let tunings = tunings(results);
    if !tunings.iter().any(Tuning::is_sweep) {
        return Vec::new();
    }
    let is_recorded = |winner: usize| manifest.problem_of(winner).recorded;
    let winners =
        tunings.iter().flat_map(|tuning| [tuning.winner, tuning.shared]).flatten().dedup();
    winners.filter(|&winner| !is_recorded(winner)).collect()
}

pub(super) struct RankedConfiguration {
    pub configuration: usize,
    /// `None` if it cannot win.
    pub rank: Option<usize>,
    loss: f64,
}

/// From best to worst on the study's runs. Of those that tie, the least values come first.
pub(super) fn rank_configurations(
    results: &Results,
    configurations: &[usize],
    is_by_reference: bool,
) -> Vec<RankedConfiguration> {
    let stored = &results.manifest.configurations;
    let unranked = |&configuration: &usize| {
        let loss = loss(results, configuration, is_by_reference);
        RankedConfiguration { configuration, rank: None, loss }
    };
    let mut ranked = configurations.iter().map(unranked).collect_vec();
    let tie_break = |a: &RankedConfiguration, b: &RankedConfiguration| {
        let ours = &stored[a.configuration];
        let theirs = &stored[b.configuration];
        ours.label.cmp(&theirs.label).then_with(|| compare_values(&ours.values, &theirs.values))
    };
    let ranks = sort_and_rank(&mut ranked, |row| row.loss, tie_break);
    for (row, rank) in ranked.iter_mut().zip(ranks) {
        row.rank = rank;
    }
    ranked
}

/// What a winner has least of. It is not finite if the configuration cannot win.
fn loss(results: &Results, configuration: usize, is_by_reference: bool) -> f64 {
    let tallies = &results.ledger.tallies;
    let tally = &tallies[configuration];
    let mut score = tally.score();
    if !score.is_finite()
        || results.counts([configuration]).failed > 0
        || results.manifest.why_no_ranking(configuration).is_some()
    {
        return f64::INFINITY;
    }
    if let Some(first) = results.manifest.configurations[configuration].reference
        && is_by_reference
    {
        let chosen = tally.chosen.iter().zip(&tallies[first..]).filter(|&(&votes, _)| votes > 0);
        let total: f64 = chosen.map(|(&votes, candidate)| votes as f64 * candidate.score()).sum();
        score = total / tally.runs as f64;
    }
    results.manifest.protocol.ranking.metric.loss(score)
}

/// The swept parameters that a winner is picked over, such as `alpha=0.1 lambda=0.9`.
pub(super) fn tuned_settings(manifest: &Manifest, configuration: usize) -> String {
    manifest.describe(configuration, &[Role::tuned(manifest.protocol.selection.is_some())])
}

impl Tuning {
    pub fn is_sweep(&self) -> bool {
        self.configurations.len() > 1
    }

    fn position(&self, configuration: usize) -> usize {
        self.configurations.partition_point(|&other| other < configuration)
    }

    /// The swept columns in which its configurations differ.
    pub fn varied_columns(&self, manifest: &Manifest) -> Vec<usize> {
        let varies = |&column: &usize| {
            let value =
                |&configuration: &usize| &manifest.configurations[configuration].values[column];
            !self.configurations.iter().map(value).all_equal()
        };
        manifest.free_columns(self.configurations[0]).filter(varies).collect()
    }

    /// The winner's settings that are the least or the greatest tried, where more could be.
    pub(super) fn edges(&self, manifest: &Manifest) -> Vec<String> {
        let Some(winner) = self.winner else { return Vec::new() };
        let columns = self.varied_columns(manifest).into_iter();
        let on_edge = columns.filter(|&column| self.is_on_edge(manifest, winner, column));
        on_edge.map(|column| manifest.assignment(winner, column)).collect()
    }

    fn is_on_edge(&self, manifest: &Manifest, winner: usize, column: usize) -> bool {
        let value =
            |configuration: usize| manifest.configurations[configuration].values[column].as_f64();
        let Some(winning) = value(winner) else { return false };
        let mut tried = self.configurations.iter().copied().filter_map(value).collect_vec();
        tried.sort_by(f64::total_cmp);
        tried.dedup();
        let is_outermost = winning == tried[0] || winning == tried[tried.len() - 1];
        // Beyond a bound of the parameter itself there is nothing to try.
        let is_at_bound = manifest.columns[column].bounds.contains(&Some(winning));
        tried.len() >= FEWEST_VALUES_WITH_A_MIDDLE && is_outermost && !is_at_bound
    }
}

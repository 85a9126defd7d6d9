//! Picking the winner of each entry's sweep.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::Table;
use super::statistics::nan_last;
use crate::results::{Results, RunCounts};
use crate::text::{self, rounded};

/// One entry's configurations on one problem.
pub struct Contest {
    pub problem: usize,
    pub configurations: Vec<usize>,
    /// `None` if each of them diverged, failed or has not run.
    pub winner: Option<usize>,
}

/// In the scenario's order.
pub(super) fn contests(results: &Results) -> Vec<Contest> {
    let mut groups = BTreeMap::<_, Vec<usize>>::new();
    for (index, row) in
        results.manifest.configurations[..results.manifest.studied].iter().enumerate()
    {
        groups.entry((row.problem, &row.label)).or_default().push(index);
    }
    let contest = |((problem, _), configurations): ((usize, _), Vec<usize>)| {
        let winner = best_first(results, configurations.iter().copied())
            .next()
            .filter(|&it| can_win(results, it));
        Contest { problem, configurations, winner }
    };
    groups.into_iter().map(contest).sorted_by_key(|contest| contest.configurations[0]).collect()
}

/// The winners that are to be reported on fresh runs.
pub fn due_fresh_runs(results: &Results) -> Vec<usize> {
    let manifest = &results.manifest;
    let is_due = |it: &Contest| manifest.has_contest && !manifest.problems[it.problem].recorded;
    contests(results).into_iter().filter(is_due).filter_map(|it| it.winner).collect()
}

fn can_win(results: &Results, configuration: usize) -> bool {
    results.ledger.tallies[configuration].mean(0).is_finite()
        && results.counts([configuration]).failed == 0
}

fn best_first(
    results: &Results,
    configurations: impl Iterator<Item = usize>,
) -> impl Iterator<Item = usize> {
    let keyed = configurations.map(|it| {
        (
            !can_win(results, it),
            results.manifest.protocol.metrics[0].loss(results.ledger.tallies[it].mean(0)),
            it,
        )
    });
    keyed.sorted_by(|a, b| a.0.cmp(&b.0).then(nan_last(a.1, b.1))).map(|it| it.2)
}

impl Contest {
    /// The swept columns in which its configurations differ.
    pub fn varied(&self, results: &Results) -> Vec<usize> {
        let rows =
            || self.configurations.iter().map(|&index| &results.manifest.configurations[index]);
        results
            .manifest
            .swept()
            .filter(|&at| !rows().map(|row| &row.values[at]).all_equal())
            .collect()
    }

    /// The parameters whose winning value is the least or greatest of three or more.
    pub(super) fn edges(&self, results: &Results) -> Vec<String> {
        let (manifest, Some(winner)) = (&results.manifest, self.winner) else { return Vec::new() };
        let on_edge = |&at: &usize| {
            let value = |index: usize| manifest.configurations[index].values[at].as_f64();
            let all = self
                .configurations
                .iter()
                .filter_map(|&it| value(it))
                .sorted_by(f64::total_cmp)
                .dedup()
                .collect_vec();
            // Beyond a bound of the parameter itself there is nothing to try.
            let is_open = |value: &f64| !manifest.columns[at].bounds.contains(&Some(*value));
            all.len() >= 3
                && value(winner)
                    .filter(is_open)
                    .is_some_and(|it| it == all[0] || it == all[all.len() - 1])
        };
        let named = |at: usize| {
            format!("{}={}", manifest.columns[at].name, manifest.configurations[winner].show(at))
        };
        self.varied(results).into_iter().filter(on_edge).map(named).collect()
    }
}

/// About the best `most` configurations by the study's own runs: an equal share for each problem.
pub fn ranking(results: &Results, most: usize) -> Table {
    let (manifest, studied) = (&results.manifest, results.manifest.studied);
    let metrics = &manifest.protocol.metrics;
    let mut header = results.heading(&["rank", "label"]);
    header.extend([metrics[0].name(), "stderr", "final"].map(str::to_owned));
    header.extend(metrics[1..].iter().map(ToString::to_string).chain(["runs".to_owned()]));
    let row = |(rank, index): (usize, usize)| {
        let tally = &results.ledger.tallies[index];
        let RunCounts { failed, missing, .. } = results.counts([index]);
        let mut cells =
            vec![if can_win(results, index) { (rank + 1).to_string() } else { "-".to_owned() }];
        cells.extend(results.identify(index, &["label"]));
        cells.extend([
            rounded(tally.mean(0), 4),
            rounded(tally.standard_error(0), 2),
            rounded(tally.last(0), 4),
        ]);
        cells.extend((1..metrics.len()).map(|metric| rounded(tally.mean(metric), 4)));
        cells.push(run_counts(tally.runs, tally.diverged, failed, missing));
        cells
    };
    let by_problem =
        (0..studied).into_group_map_by(|&index| manifest.configurations[index].problem);
    let share = (most / by_problem.len()).max(1);
    let best = by_problem
        .into_iter()
        .sorted()
        .flat_map(|(_, all)| best_first(results, all.into_iter()).take(share).enumerate());
    let rows = best.take(most).map(row).collect_vec();
    let shown =
        if studied > rows.len() { format!("The best {} of ", rows.len()) } else { String::new() };
    let title = format!(
        "{shown}{}, by mean {} on the study's runs{}",
        text::count(studied as u64, "configuration"),
        metrics[0],
        if manifest.problems.len() > 1 { " of each problem" } else { "" }
    );
    Table { title, header, rows }
}

/// "30", or "28, 1 diverged, 2 missing".
pub(super) fn run_counts(runs: u64, diverged: u64, failed: u64, missing: u64) -> String {
    let others = [(diverged, "diverged"), (failed, "failed"), (missing, "missing")];
    let others =
        others.into_iter().filter(|it| it.0 > 0).map(|(count, what)| format!("{count} {what}"));
    [runs.to_string()].into_iter().chain(others).join(", ")
}

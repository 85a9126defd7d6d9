//! How well each strategy chose, against the sweep of all its candidates.

use std::collections::BTreeMap;

use anyhow::Result;
use itertools::Itertools;

use super::Table;
use super::statistics::nan_last;
use crate::format::Role;
use crate::protocol::{Mode, Selection};
use crate::results::exports::write_csv;
use crate::results::{Results, Tally};
use crate::text::{exact, rounded};

/// The exhaustive sweep for one setting of the learner.
pub struct Reference<'a> {
    /// For each candidate.
    pub tallies: &'a [Tally],
    /// The least mean of the first metric; NaN if the sweep has not run.
    pub least: f64,
}

impl<'a> Reference<'a> {
    pub fn new(results: &'a Results, first: usize, selection: &Selection) -> Self {
        let tallies = &results.ledger.tallies[first..first + selection.candidates.len()];
        Self { tallies, least: tallies.iter().map(|tally| tally.mean(0)).fold(f64::NAN, f64::min) }
    }

    /// An error's excess over the best candidate's, in percent.
    pub fn regret(&self, error: f64) -> f64 {
        if error == self.least && error.is_finite() {
            0.0
        } else {
            100.0 * (error / self.least - 1.0)
        }
    }
}

/// The configurations with a strategy, by the first configuration of their reference sweep.
pub fn search_groups(results: &Results) -> BTreeMap<usize, Vec<usize>> {
    let rows = results.manifest.configurations.iter().enumerate();
    rows.filter_map(|(index, row)| Some((row.reference?, index)))
        .into_group_map()
        .into_iter()
        .collect()
}

/// The figures of one configuration, as means over its runs.
struct Figures {
    /// The most frequent choice, and the reference sweep's best.
    choice: f64,
    best: f64,
    error: f64,
    regret: f64,
    regret_stderr: f64,
    chose_best: f64,
    trials: f64,
    steps: f64,
    seconds: f64,
}

fn figures(results: &Results, selection: &Selection) -> Vec<(usize, Figures)> {
    let of = |reference: &Reference<'_>, tally: &Tally| {
        let runs = tally.runs as f64;
        let errors = reference.tallies.iter().map(|it| it.mean(0));
        let chosen = errors
            .clone()
            .zip(&tally.chosen)
            .filter(|it| *it.1 > 0)
            .map(|(error, &count)| (error, count as f64));
        let (error, stderr) = if selection.mode != Mode::Trials || reference.least.is_nan() {
            (tally.mean(0), tally.standard_error(0))
        } else {
            let mean = chosen.clone().map(|(error, count)| error * count).sum::<f64>() / runs;
            let mean = if let [(only, _)] = chosen.clone().collect_vec()[..] { only } else { mean };
            let squares: f64 =
                chosen.clone().map(|(error, count)| count * (error - mean).powi(2)).sum();
            (mean, (squares / (runs - 1.0) / runs).sqrt())
        };
        let candidate =
            |position: Option<usize>| position.map_or(f64::NAN, |at| selection.candidates[at]);
        let hits = chosen.filter(|it| it.0 == reference.least).fold(0.0, |hits, it| hits + it.1);
        Figures {
            choice: candidate(
                tally.chosen.iter().position_min_by_key(|&&count| std::cmp::Reverse(count)),
            ),
            best: candidate(
                errors.clone().position(|error| error == reference.least && error.is_finite()),
            ),
            error,
            regret: reference.regret(error),
            regret_stderr: 100.0 * stderr / reference.least,
            chose_best: if reference.least.is_finite() { hits / runs } else { f64::NAN },
            trials: tally.trials as f64 / runs,
            steps: tally.steps as f64 / runs,
            seconds: tally.seconds / runs,
        }
    };
    let group = |(first, configurations): (usize, Vec<usize>)| {
        let reference = Reference::new(results, first, selection);
        let all = configurations
            .into_iter()
            .map(|index| (index, of(&reference, &results.ledger.tallies[index])));
        all.sorted_by(|a, b| nan_last(a.1.error, b.1.error))
    };
    search_groups(results).into_iter().flat_map(group).collect()
}

pub(super) fn table(results: &Results, selection: &Selection) -> Table {
    let (metric, name) = (results.manifest.protocol.metrics[0], &selection.parameter);
    let percent = |value: f64, decimals: usize| match value.abs() {
        ..1e4 => format!("{value:.decimals$}%"),
        _ => rounded(value, 2) + if value.is_finite() { "%" } else { "" },
    };
    let row = |(index, it): (usize, Figures)| {
        let manifest = &results.manifest;
        let setting = manifest.describe(index, &Role::OF_SETTING);
        let strategy = format!(
            "{} {}",
            manifest.configurations[index].label,
            manifest.describe(index, &[Role::Strategy])
        );
        let costs = [format!("{:.0}", it.trials), rounded(it.steps, 3), rounded(it.seconds, 2)];
        let scores =
            [rounded(it.error, 4), percent(it.regret, 2), percent(100.0 * it.chose_best, 0)];
        let names = [setting, strategy.trim_end().to_owned(), exact(it.choice), exact(it.best)];
        itertools::chain!(names, scores, costs).collect_vec()
    };
    let header = [
        "setting",
        "strategy",
        "chose",
        "best",
        metric.name(),
        "regret",
        "hit",
        "trials",
        "steps",
        "seconds",
    ];
    let (header, rows) = (
        header.map(str::to_owned).to_vec(),
        figures(results, selection).into_iter().map(row).collect(),
    );
    let mode = if selection.mode != Mode::Trials { "online" } else { "by trials" };
    let title = format!(
        "Choosing {name} {mode} with {}: the usual choice, its regret against a sweep of every {name}, how often it hit the best, and the cost of one search",
        selection.objective
    );
    Table { title, header, rows }.without_constant(0)
}

pub(super) fn export(results: &Results, selection: &Selection) -> Result<()> {
    let names = ["label", "strategy"];
    write_csv(&results.folder.join("strategies.csv"), |csv| {
        let header = [
            "choice",
            "best",
            "error",
            "regret",
            "regret_stderr",
            "chose_best",
            "trials",
            "steps",
            "seconds",
        ];
        csv.row(&results.heading(&names), &header)?;
        figures(results, selection).into_iter().try_for_each(|(index, it)| {
            let cells = [
                it.choice,
                it.best,
                it.error,
                it.regret,
                it.regret_stderr,
                it.chose_best,
                it.trials,
                it.steps,
                it.seconds,
            ];
            csv.row(&results.identify(index, &names), &cells.map(exact))
        })
    })
}

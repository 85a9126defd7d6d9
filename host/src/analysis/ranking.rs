//! The table of a study's configurations, from best to worst on each problem.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use itertools::Itertools;
use serde::Serialize;

use super::blow_up::count_blown_up;
use super::comparison::Comparison;
use super::leaderboard::Leaderboard;
use super::number::Number;
use super::scoring::visit_study_runs;
use super::table::Table;
use super::tuning::{RankedConfiguration, rank_configurations};
use super::wording::{self, ROUGH_DIGITS, SCORE_DIGITS};
use crate::protocol::Protocol;
use crate::results::Results;
use crate::text::{self, rounded};

/// The configurations' numbers in full, so that a page can sort and filter by them.
#[derive(Serialize)]
pub struct RankedRows {
    pub title: String,
    columns: Vec<Column>,
    rows: Vec<Vec<Cell>>,
}

#[derive(Serialize)]
struct Column {
    name: String,
    /// Those to which its numbers are rounded for reading, if they are.
    digits: Option<usize>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Cell {
    Text(String),
    Number(Number),
}

impl Column {
    fn new(name: &str, digits: Option<usize>) -> Self {
        Self { name: name.to_owned(), digits }
    }

    fn show(&self, cell: Cell) -> String {
        match (cell, self.digits) {
            (Cell::Text(text), _) => text,
            (Cell::Number(Number(number)), Some(digits)) => rounded(number, digits),
            (Cell::Number(Number(number)), None) => text::exact(number),
        }
    }
}

impl Cell {
    fn number(number: f64) -> Self {
        Self::Number(Number(number))
    }
}

impl RankedRows {
    pub fn into_table(self) -> Table {
        let mut rows = Vec::new();
        for cells in self.rows {
            let texts = self.columns.iter().zip(cells).map(|(column, cell)| column.show(cell));
            rows.push(texts.collect());
        }
        let header = self.columns.into_iter().map(|column| column.name).collect();
        Table { title: self.title, header, rows }
    }
}

/// About the best `most` configurations by the study's own runs: an equal share for each problem.
/// The comparison is that of this folder alone.
pub fn ranking(results: &Results, comparison: &Comparison, most: usize) -> Result<RankedRows> {
    let share = (most / comparison.problems.len()).max(1);
    let mut shown = Vec::new();
    for board in comparison.problems.iter().take(most) {
        let tunings = board.contenders().map(|contender| &contender.tuning);
        let configurations =
            tunings.flat_map(|tuning| &tuning.configurations).copied().collect_vec();
        shown.extend(rank_configurations(results, &configurations, false).into_iter().take(share));
    }
    let blown_up = blown_up_runs(results, comparison, &shown)?;

    let mut rows = Vec::new();
    for ranked in &shown {
        let blown_up = blown_up.get(&ranked.configuration).copied().unwrap_or(0);
        rows.push(row(results, ranked, blown_up));
    }
    let title = title(results, comparison, rows.len());
    Ok(RankedRows { title, columns: columns(results), rows })
}

fn columns(results: &Results) -> Vec<Column> {
    let protocol = &results.manifest.protocol;
    let heading = results.heading(&["rank", "label"]);
    let mut columns = heading.iter().map(|name| Column::new(name, None)).collect_vec();
    columns.push(Column::new(protocol.ranking.metric.name(), Some(SCORE_DIGITS)));
    columns.push(Column::new("stderr", Some(ROUGH_DIGITS)));
    columns.push(Column::new("final", Some(SCORE_DIGITS)));
    for position in unranked_metrics(protocol) {
        columns.push(Column::new(protocol.metrics[position].name(), Some(SCORE_DIGITS)));
    }
    columns.push(Column::new("runs", None));
    columns
}

/// A cell for each of the [`columns`].
fn row(results: &Results, ranked: &RankedConfiguration, blown_up: u64) -> Vec<Cell> {
    let protocol = &results.manifest.protocol;
    let tally = &results.ledger.tallies[ranked.configuration];
    let stored = &results.manifest.configurations[ranked.configuration];
    let rank = match ranked.rank {
        Some(rank) => Cell::number(rank as f64),
        None => Cell::Text(wording::rank(None)),
    };
    let mut cells = vec![rank, Cell::Text(stored.label.clone())];
    for column in results.manifest.swept() {
        cells.push(match stored.values[column].as_f64() {
            Some(number) => Cell::number(number),
            None => Cell::Text(stored.show(column)),
        });
    }
    let metric = protocol.ranking.metric;
    cells.push(Cell::number(metric.for_table(tally.score())));
    cells.push(Cell::number(tally.score_error()));
    cells.push(Cell::number(metric.for_table(tally.last(protocol.ranked_position()))));
    for position in unranked_metrics(protocol) {
        cells.push(Cell::number(protocol.metrics[position].for_table(tally.mean(position))));
    }
    let counts = results.counts([ranked.configuration]);
    cells.push(Cell::Text(wording::run_counts(counts, blown_up)));
    cells
}

/// Their positions.
fn unranked_metrics(protocol: &Protocol) -> impl Iterator<Item = usize> {
    let ranked = protocol.ranked_position();
    (0..protocol.metrics.len()).filter(move |&position| position != ranked)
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

//! The table of a study's configurations, from best to worst on each problem.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use itertools::Itertools;
use serde::{Serialize, Serializer};

use super::blow_up::count_blown_up;
use super::comparison::Comparison;
use super::leaderboard::Leaderboard;
use super::scoring::visit_study_runs;
use super::table::Table;
use super::tuning::{RankedConfiguration, rank_configurations};
use super::wording::{self, ROUGH_DIGITS, SCORE_DIGITS};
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

/// A number for JSON, which has no infinity. That is written as the text that JavaScript reads it from.
#[derive(Clone, Copy)]
pub struct Number(pub f64);

impl Serialize for Number {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            f64::INFINITY => serializer.serialize_str("Infinity"),
            f64::NEG_INFINITY => serializer.serialize_str("-Infinity"),
            whole if whole as i32 as f64 == whole => serializer.serialize_i32(whole as i32),
            number => serializer.serialize_f64(number),
        }
    }
}

impl RankedRows {
    pub fn into_table(self) -> Table {
        let show = |(cell, column): (Cell, &Column)| match (cell, column.digits) {
            (Cell::Text(text), _) => text,
            (Cell::Number(Number(number)), Some(digits)) => rounded(number, digits),
            (Cell::Number(Number(number)), None) => text::exact(number),
        };
        let rows =
            self.rows.into_iter().map(|row| row.into_iter().zip(&self.columns).map(show).collect());
        let rows = rows.collect();
        Table {
            title: self.title,
            header: self.columns.into_iter().map(|it| it.name).collect(),
            rows,
        }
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

    let protocol = &results.manifest.protocol;
    let metrics = &protocol.metrics;
    let ranked = protocol.ranked_position();
    let others = (0..metrics.len()).filter(|&metric| metric != ranked);
    let column = |name: &str, digits| Column { name: name.to_owned(), digits };
    let mut columns =
        results.heading(&["rank", "label"]).iter().map(|name| column(name, None)).collect_vec();
    columns.push(column(metrics[ranked].name(), Some(SCORE_DIGITS)));
    columns.extend([column("stderr", Some(ROUGH_DIGITS)), column("final", Some(SCORE_DIGITS))]);
    columns.extend(others.clone().map(|metric| column(metrics[metric].name(), Some(SCORE_DIGITS))));
    columns.push(column("runs", None));

    let number = |number| Cell::Number(Number(number));
    let score = |metric: usize, value| number(metrics[metric].for_table(value));
    let mut rows = Vec::new();
    for &RankedConfiguration { configuration, rank, .. } in &shown {
        let tally = &results.ledger.tallies[configuration];
        let stored = &results.manifest.configurations[configuration];
        let setting = |at: usize| {
            stored.values[at].as_f64().map_or_else(|| Cell::Text(stored.show(at)), number)
        };
        let blown_up = blown_up.get(&configuration).copied().unwrap_or(0);
        let mut cells =
            vec![rank.map_or_else(|| Cell::Text(wording::rank(None)), |rank| number(rank as f64))];
        cells.push(Cell::Text(stored.label.clone()));
        cells.extend(results.manifest.swept().map(setting));
        cells.push(score(ranked, tally.score()));
        cells.push(number(tally.score_error()));
        cells.push(score(ranked, tally.last(ranked)));
        cells.extend(others.clone().map(|metric| score(metric, tally.mean(metric))));
        cells.push(Cell::Text(wording::run_counts(results.counts([configuration]), blown_up)));
        rows.push(cells);
    }
    Ok(RankedRows { title: title(results, comparison, rows.len()), columns, rows })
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

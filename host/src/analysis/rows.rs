//! The rows of `comparison.csv`, which are also the entries of its JSON form.

use anyhow::Result;
use itertools::Itertools;
use serde_json::{Value as Json, json};

use super::comparison::Comparison;
use super::leaderboard::{Leaderboard, Standing};
use crate::ranking::Ranking;
use crate::results::Csv;
use crate::text;

enum Field<'a> {
    Text(String),
    /// NaN if there is none.
    Number(f64),
    Count(Option<u64>),
    List(&'a [String]),
}

/// Each field with the name of its column.
type Row<'a> = Vec<(&'static str, Field<'a>)>;

impl Field<'_> {
    fn to_csv(&self) -> String {
        match self {
            Self::Text(text) => text.clone(),
            Self::Number(number) => text::exact(*number),
            Self::Count(count) => count.map_or_default(|count| count.to_string()),
            Self::List(items) => items.join("; "),
        }
    }

    /// JSON has no infinity, so that is null too.
    fn to_json(&self) -> Json {
        match self {
            Self::Text(text) => json!(text),
            Self::Number(number) => json!(number),
            Self::Count(count) => json!(count),
            Self::List(items) => json!(items),
        }
    }
}

fn row<'a>(board: &Leaderboard, standing: &'a Standing, ranking: Ranking) -> Row<'a> {
    let metric = ranking.metric;
    use Field::{Count, List, Number, Text};
    let Standing { contender, contrast, .. } = standing;
    let streams = if contender.sample.is_fresh { "fresh" } else { "study" };
    vec![
        ("problem", Text(board.problem.clone())),
        ("rank", Count(standing.rank.map(|rank| rank as u64))),
        ("label", Text(contender.label.clone())),
        ("settings", Text(contender.settings.clone())),
        ("metric", Text(metric.to_string())),
        ("mean", Number(metric.for_table(standing.mean))),
        ("stderr", Number(standing.standard_error)),
        ("low", Number(standing.interval.low)),
        ("high", Number(standing.interval.high)),
        ("baseline", Text(board.baseline().contender.label.clone())),
        ("difference", Number(contrast.difference)),
        ("difference_low", Number(contrast.interval.low)),
        ("difference_high", Number(contrast.interval.high)),
        ("p_holm", Number(contrast.p_holm)),
        ("verdict", Text(standing.verdict.to_string())),
        ("streams", Text(streams.to_owned())),
        ("runs", Count(Some(contender.counts.done))),
        ("diverged", Count(Some(contender.counts.diverged))),
        ("failed", Count(Some(contender.counts.failed))),
        ("missing", Count(Some(contender.counts.missing))),
        ("configurations", Count(Some(contender.tuning.configurations.len() as u64))),
        ("median", Number(metric.for_table(standing.median))),
        ("share_won", Number(contrast.share_won)),
        ("blown_up", Count(Some(contender.blown_up))),
        ("trials_to_1_percent", Number(contender.trials_to_near_best.unwrap_or(f64::NAN))),
        ("runners_up", List(&contender.runners_up)),
        ("last", Number(ranking.last)),
    ]
}

fn rows(comparison: &Comparison) -> impl Iterator<Item = Row<'_>> {
    let ranking = comparison.ranking;
    comparison.leaderboards().flat_map(move |board| {
        board.standings.iter().map(move |standing| row(board, standing, ranking))
    })
}

pub(super) fn to_csv(comparison: &Comparison) -> Result<String> {
    Csv::to_text(|csv| {
        for (position, row) in rows(comparison).enumerate() {
            if position == 0 {
                csv.text_row(&row.iter().map(|(name, _)| name).collect_vec())?;
            }
            csv.text_row(&row.iter().map(|(_, field)| field.to_csv()).collect_vec())?;
        }
        Ok(())
    })
}

pub(super) fn to_json(comparison: &Comparison) -> String {
    let entry = |row: Row<'_>| -> Json {
        row.iter().map(|(name, field)| (*name, field.to_json())).collect()
    };
    let document = json!({
        "metric": comparison.ranking.metric.name(),
        "last": comparison.ranking.last,
        "entries": rows(comparison).map(entry).collect_vec(),
        "notes": comparison.remarks.notes,
        "warnings": comparison.remarks.warnings,
    });
    format!("{document:#}\n")
}

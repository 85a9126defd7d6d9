//! Figures of all the problems together.

use std::collections::HashMap;

use itertools::Itertools;

use super::axis::Axis;
use super::chart::{Chart, MOST_SHOWN, Point, Series};
use super::entries::titled;
use super::figure::{Content, Figure, Section};
use super::focus::Focus;
use super::style::Styles;
use super::swept::{Score, Swept};
use crate::analysis::{Comparison, Mean};
use crate::results::Results;
use crate::text;

const WAYS: [&str; 2] = ["tuned for each problem", "one setting for all"];
/// The share of a category's width over which its entries stand side by side.
const SPREAD: f64 = 0.7;

/// `None` unless there is an overall answer.
pub fn scores(comparison: &Comparison, styles: &Styles) -> Option<Figure> {
    let entries = comparison.overall_scores();
    let ways = entries.first()?.scores.len();
    let shown = entries.len().min(MOST_SHOWN);
    let mut series = Vec::new();
    for (position, entry) in entries.iter().enumerate() {
        let offset = SPREAD * (((position % shown) as f64 + 0.5) / shown as f64 - 0.5);
        let mut points = Vec::new();
        for (way, &[mean, low, high]) in entry.scores.iter().enumerate() {
            points.push(Point { x: way as f64 + offset, y: mean, low, high });
        }
        let dots = Series::new(entry.label, styles.of(entry.label), points).scattered();
        series.push(Series { is_bold: position == 0, ..dots });
    }
    let categories = if ways == 1 { &["all problems"] } else { &WAYS[..] };
    let axis =
        Axis::of_categories("settings", categories.iter().map(ToString::to_string).collect());
    let problems = text::count(comparison.problems.len() as u64, "problem");
    Some(Figure::new(
        Section::Overall,
        "overall".to_owned(),
        format!("Over {problems}, by {}", comparison.ranking),
        "Higher is better: the share of all runs on a problem that an entry's runs beat. Bars are 95% intervals.".to_owned(),
        Content::Chart(Chart::new(axis, "overall score", Focus::Everything, series)),
    ))
}

/// One for each parameter that makes the problems differ.
pub fn across_problems(results: &Results, comparison: &Comparison, styles: &Styles) -> Vec<Figure> {
    let manifest = &results.manifest;
    // The scores of unrelated problems make no line.
    let columns = manifest
        .problem_columns()
        .into_iter()
        .filter(|&column| !manifest.columns[column].names_problems());
    columns.filter_map(|column| against(results, comparison, styles, column)).collect()
}

/// `None` if no line would have two points.
fn against(
    results: &Results,
    comparison: &Comparison,
    styles: &Styles,
    column: usize,
) -> Option<Figure> {
    let manifest = &results.manifest;
    let swept = Swept::new(results, column, &(0..manifest.studied).collect_vec());
    let mut by_label = lines_by_label(results, comparison, &swept);

    let mut numbered = Vec::new();
    for (rank, label) in comparison.labels_best_first().into_iter().enumerate() {
        let lines = by_label.remove(label).unwrap_or_default();
        for (variant, Line { settings, mut points }) in lines.into_iter().enumerate() {
            points.sort_by(|a, b| a.x.total_cmp(&b.x));
            let line = Series::new(label, styles.of_variant(label, variant), points).dotted();
            let legend = titled(label, &settings);
            numbered.push((variant, Series { legend, settings, is_bold: rank == 0, ..line }));
        }
    }
    // Every entry gets a line before any gets a second.
    numbered.sort_by_key(|(variant, _)| *variant);
    let series = numbered.into_iter().map(|(_, line)| line).collect_vec();
    if series.iter().all(|line| line.points.len() < 2) {
        return None;
    }
    let metric = comparison.ranking.metric;
    let label = Score::new(results, metric).label();
    let chart = Chart::new(swept.axis.clone(), label, Focus::Scores(metric.better()), series);
    let name = swept.name();
    let figure = Figure::new(
        Section::AcrossProblems,
        format!("sensitivity-{name}"),
        format!("Each entry at its best, for each value of {name}"),
        "The means that each problem's ranking has.".to_owned(),
        Content::Chart(chart),
    );
    Some(figure.with_standard_errors().chosen_by("parameter", name))
}

/// An entry's means on the problems that differ only in the swept parameter. Its scores on other
/// problems are not to be compared with these.
struct Line {
    /// The problems' other parameters.
    settings: String,
    points: Vec<Point>,
}

/// Each entry's lines are in the order of the problems.
fn lines_by_label<'a>(
    results: &'a Results,
    comparison: &Comparison,
    swept: &Swept<'_>,
) -> HashMap<&'a str, Vec<Line>> {
    let manifest = &results.manifest;
    let mut held = manifest.problem_columns();
    held.retain(|&column| column != swept.column);

    let mut by_label = HashMap::<&str, Vec<Line>>::new();
    let mut positions = HashMap::new();
    for standing in comparison.problems.iter().flat_map(|board| &board.standings) {
        let configuration = standing.contender.tuning.configurations[0];
        let Some(x) = swept.x(configuration) else { continue };
        let stored = &manifest.configurations[configuration];
        let applying = held.iter().filter(|&&column| !stored.values[column].is_null());
        let settings = applying.map(|&column| manifest.assignment(configuration, column)).join(" ");

        let lines = by_label.entry(&stored.label).or_default();
        let position = *positions.entry((&stored.label, settings.clone())).or_insert(lines.len());
        if position == lines.len() {
            lines.push(Line { settings, points: Vec::new() });
        }
        let mean = Mean { value: standing.mean, error: standing.standard_error };
        lines[position].points.push(Point::with_error(x, mean));
    }
    by_label
}

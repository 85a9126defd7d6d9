//! Figures of all the problems together.

use itertools::Itertools;

use super::axis::Axis;
use super::chart::{Chart, MOST_SHOWN, Point, Series};
use super::entries::titled;
use super::figure::{Content, Figure, Section};
use super::focus::Focus;
use super::style::Styles;
use super::swept::{Score, Swept};
use crate::analysis::{Comparison, Mean, OverallScores, Standing};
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
    let series = |(position, entry): (usize, &OverallScores<'_>)| {
        let offset = SPREAD * (((position % shown) as f64 + 0.5) / shown as f64 - 0.5);
        let point = |(way, &[y, low, high]): (usize, &[f64; 3])| Point {
            x: way as f64 + offset,
            y,
            low,
            high,
        };
        let points = entry.scores.iter().enumerate().map(point);
        Series {
            is_bold: position == 0,
            ..Series::new(entry.label, styles.of(entry.label), points).scattered()
        }
    };
    let categories = if ways == 1 { &["all problems"] } else { &WAYS[..] };
    let axis =
        Axis::of_categories("settings", categories.iter().map(ToString::to_string).collect());
    let series = entries.iter().enumerate().map(series).collect();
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
    let columns =
        manifest.problem_columns().into_iter().filter(|&it| !manifest.columns[it].names_problems());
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
    // A line holds the problem's other parameters still: their scores are not to be compared.
    let mut held = manifest.problem_columns();
    held.retain(|&other| other != column);
    let place = |standing: &Standing| {
        let configuration = standing.contender.tuning.configurations[0];
        let stored = &manifest.configurations[configuration];
        let mean = Mean { value: standing.mean, error: standing.standard_error };
        let point = Point::with_error(swept.x(configuration)?, mean);
        let applying = held.iter().filter(|&&other| !stored.values[other].is_null());
        let settings = applying.map(|&other| manifest.assignment(configuration, other)).join(" ");
        Some((stored.label.as_str(), (settings, point)))
    };
    let standings = comparison.problems.iter().flat_map(|board| &board.standings);
    let mut by_label = standings.filter_map(place).into_group_map();

    let mut lines = Vec::new();
    for (rank, label) in comparison.labels_best_first().into_iter().enumerate() {
        let placed = by_label.remove(label).unwrap_or_default();
        let in_order = placed.iter().map(|(settings, _)| settings.clone()).unique().collect_vec();
        let mut by_settings = placed.into_iter().into_group_map();
        for (variant, settings) in in_order.into_iter().enumerate() {
            let mut points = by_settings.remove(&settings).unwrap_or_default();
            points.sort_by(|a, b| a.x.total_cmp(&b.x));
            let line = Series::new(label, styles.of_variant(label, variant), points).dotted();
            let legend = titled(label, &settings);
            lines.push((variant, Series { legend, settings, is_bold: rank == 0, ..line }));
        }
    }
    if lines.iter().all(|(_, line)| line.points.len() < 2) {
        return None;
    }
    // Every entry gets a line before any gets a second.
    lines.sort_by_key(|(variant, _)| *variant);
    let series = lines.into_iter().map(|(_, line)| line).collect();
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

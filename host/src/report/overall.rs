//! Figures of all the problems together.

use itertools::Itertools;

use super::axis::Axis;
use super::chart::{Chart, MOST_SHOWN, Point, Series};
use super::entries::titled;
use super::figure::{Content, Figure, Section};
use super::focus::Focus;
use super::style::Styles;
use super::sweeps::BARS;
use super::swept::{Score, Swept};
use crate::analysis::{Comparison, OverallScores};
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
    columns.map(|column| against(results, comparison, styles, column)).collect()
}

fn against(results: &Results, comparison: &Comparison, styles: &Styles, column: usize) -> Figure {
    let manifest = &results.manifest;
    let all = (0..manifest.studied).collect_vec();
    let swept = Swept::new(results, column, &all);
    let score = Score::new(results, comparison.ranking.metric);
    // A line holds the problem's other parameters still: their scores are not to be compared.
    let mut held = manifest.problem_columns();
    held.retain(|&other| other != column);
    let line_of = |&configuration: &usize| {
        let settings =
            held.iter().map(|&other| manifest.assignment(configuration, other)).join(" ");
        (manifest.configurations[configuration].label.as_str(), settings)
    };
    let lines = all
        .into_iter()
        .into_group_map_by(line_of)
        .into_iter()
        .sorted_by_key(|(_, members)| members[0]);
    let mut by_label = lines.into_group_map_by(|((label, _), _)| *label);

    let mut series = Vec::new();
    for (rank, label) in comparison.labels_best_first().into_iter().enumerate() {
        for (variant, ((_, settings), members)) in
            by_label.remove(label).into_iter().flatten().enumerate()
        {
            let line = Series::new(
                label,
                styles.of_variant(label, variant),
                swept.best_points(score, &members),
            );
            let legend = titled(label, &settings);
            series
                .push((variant, Series { legend, settings, is_bold: rank == 0, ..line.dotted() }));
        }
    }
    // Every entry gets a line before any gets a second.
    let series = series
        .into_iter()
        .sorted_by_key(|(variant, _)| *variant)
        .map(|(_, series)| series)
        .collect();
    let name = swept.name();
    let figure = Figure::new(
        Section::AcrossProblems,
        format!("sensitivity-{name}"),
        format!("Each entry at its best, for each value of {name}"),
        format!("The mean over the study's runs. {BARS}"),
        Content::Chart(Chart::new(swept.axis.clone(), score.label(), Focus::Whole, series)),
    );
    figure.chosen_by("parameter", name)
}

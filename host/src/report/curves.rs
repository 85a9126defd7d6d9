//! Figures of the winners: how they learned, and what.

use itertools::Itertools;

use super::figure::{Axis, Figure, Kind, Point, Series};
use crate::analysis::Outcome;
use crate::metrics::Metric;
use crate::results::Results;

const MOST_POINTS: usize = 400;
const BLACK: usize = 6;

/// The entries that have runs to show, each with its colour.
fn shown<'a>(outcomes: &[&'a Outcome]) -> impl Iterator<Item = (usize, &'a Outcome)> {
    outcomes.iter().copied().enumerate().filter(|(_, outcome)| !outcome.curves.is_empty())
}

pub fn learning(results: &Results, outcomes: &[&Outcome]) -> Vec<Figure> {
    let protocol = &results.manifest.protocol;
    let runs = if outcomes.iter().any(|it| it.is_fresh) {
        "fresh runs of each entry's winner"
    } else {
        "runs"
    };
    let figure = |(at, metric): (usize, &Metric)| {
        let series = |(colour, outcome): (usize, &Outcome)| {
            let points =
                outcome.curves.get(at).into_iter().flat_map(|curve| curve.points()).enumerate();
            let points = points
                .map(|(point, value)| Point::with_error(protocol.time_of(point) as f64, value));
            Series::new(
                outcome.title(),
                colour,
                points.step_by(protocol.points().div_ceil(MOST_POINTS)),
            )
        };
        Figure {
            name: format!("curves-{metric}"),
            caption: format!(
                "{metric} on {}: the mean over {runs}, with a band of one standard error.",
                outcomes[0].problem
            ),
            x: Axis::linear(protocol.length.unit.to_string()),
            y: metric.to_string(),
            kind: Kind::Curves,
            family: None,
            series: shown(outcomes).map(series).collect(),
        }
    };
    protocol
        .metrics
        .iter()
        .enumerate()
        .map(figure)
        .filter(|it| it.points().next().is_some())
        .collect()
}

pub fn values(results: &Results, outcomes: &[&Outcome]) -> Option<Figure> {
    let problem = &results.manifest.problems[outcomes[0].contest.problem];
    let states = || problem.states.iter().map(|&state| f64::from(state));
    let series = |(colour, outcome): (usize, &Outcome)| {
        let learned = outcome.values.points().collect_vec();
        let excess = learned
            .iter()
            .zip(&problem.values)
            .map(|(learned, truth)| learned.0 - truth)
            .sum::<f64>();
        let offset = if problem.average_reward && excess.is_finite() {
            excess / learned.len() as f64
        } else {
            0.0
        };
        let points = states()
            .zip(learned)
            .map(|(state, (value, error))| Point::with_error(state, (value - offset, error)));
        Series::new(outcome.title(), colour, points)
    };
    let mut series =
        shown(outcomes).map(series).filter(|series| !series.points.is_empty()).collect_vec();
    series.first()?;
    series.push(
        Series::new(
            "true values",
            BLACK,
            states().zip(&problem.values).map(|(x, &y)| Point::bare(x, y)),
        )
        .dashed(),
    );
    let shifted = if problem.average_reward {
        " Differential values have no fixed level, so each is shifted onto the truth."
    } else {
        ""
    };
    Some(Figure {
        name: "values".to_owned(),
        caption: format!(
            "Values on {} at the end of a run, averaged over up to 100 runs.{shifted}",
            outcomes[0].problem
        ),
        x: Axis::linear("state"),
        y: "value".to_owned(),
        kind: Kind::Curves,
        family: None,
        series,
    })
}

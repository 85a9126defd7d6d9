//! Figures of the winners: how they learned, and what.

use itertools::Itertools;

use super::drawn::DrawnProblem;
use super::figure::{Figure, Plot, Point, Series, XAxis};
use crate::analysis::{Contender, Mean};
use crate::format::StoredProblem;
use crate::metrics::Metric;
use crate::protocol::Protocol;
use crate::results::Results;

const MOST_POINTS: usize = 400;
/// Its place in the palette.
const BLACK: usize = 6;

/// A series for each entry that has points to show.
fn series_of_each(
    problem: &DrawnProblem<'_>,
    points: impl Fn(&Contender) -> Vec<Point>,
) -> Vec<Series> {
    let mut all = Vec::new();
    for (colour, contender) in problem.contenders.iter().enumerate() {
        let series = Series::new(contender.title(), colour, points(contender));
        if !series.points.is_empty() {
            all.push(series);
        }
    }
    all
}

/// One for each metric of the first folder.
pub fn learning(folders: &[&Results], problem: &DrawnProblem<'_>) -> Vec<Figure> {
    let protocol = &folders[0].manifest.protocol;
    let is_fresh = problem.contenders.iter().any(|contender| contender.sample.is_fresh);
    let runs = if is_fresh { "fresh runs of each entry's winner" } else { "runs" };
    let mut figures = Vec::new();
    for &metric in &protocol.metrics {
        figures.push(Figure {
            name: format!("curves-{metric}"),
            caption: format!(
                "{metric} on {}: the mean over {runs}, with a band of one standard error.",
                problem.name
            ),
            x: XAxis::linear(protocol.length.unit.to_string()),
            y: metric.to_string(),
            kind: Plot::Curves,
            family: None,
            series: series_of_each(problem, |contender| {
                learning_curve(&folders[contender.folder].manifest.protocol, contender, metric)
            }),
        });
    }
    figures
}

fn learning_curve(protocol: &Protocol, contender: &Contender, metric: Metric) -> Vec<Point> {
    let position = protocol.metrics.iter().position(|&measured| measured == metric);
    let Some(curve) = position.and_then(|position| contender.curves.get(position)) else {
        return Vec::new();
    };
    let point = |(time, mean): (u64, Mean)| Point::with_error(time as f64, mean);
    let stride = protocol.points().div_ceil(MOST_POINTS);
    protocol.times().zip(curve.means()).step_by(stride).map(point).collect()
}

/// `None` if no predictions were kept.
pub fn values(folders: &[&Results], problem: &DrawnProblem<'_>) -> Option<Figure> {
    let stored_problem = |contender: &&Contender| {
        folders[contender.folder].manifest.problem_of(contender.tuning.configurations[0])
    };
    let stored =
        problem.contenders.iter().map(stored_problem).find(|stored| !stored.values.is_empty())?;
    let mut series = series_of_each(problem, |contender| learned_values(stored, contender));
    if series.is_empty() {
        return None;
    }
    let truth = stored.states.iter().zip(&stored.values);
    let truth = truth.map(|(&state, &value)| Point::bare(state.into(), value));
    series.push(Series::new("true values", BLACK, truth).dashed());

    let mut caption =
        format!("Values on {} at the end of a run, averaged over up to 100 runs.", problem.name);
    if stored.average_reward {
        caption += " Differential values have no fixed level, so each is shifted onto the truth.";
    }
    Some(Figure {
        name: "values".to_owned(),
        caption,
        x: XAxis::linear("state"),
        y: "value".to_owned(),
        kind: Plot::Curves,
        family: None,
        series,
    })
}

fn learned_values(problem: &StoredProblem, contender: &Contender) -> Vec<Point> {
    let learned = contender.values.means().collect_vec();
    let excesses = learned.iter().zip(&problem.values).map(|(mean, truth)| mean.value - truth);
    let mean_excess = excesses.sum::<f64>() / learned.len() as f64;
    let offset = if problem.average_reward && mean_excess.is_finite() { mean_excess } else { 0.0 };
    let point = |(&state, mean): (&u32, Mean)| {
        Point::with_error(state.into(), Mean { value: mean.value - offset, ..mean })
    };
    problem.states.iter().zip(learned).map(point).collect()
}

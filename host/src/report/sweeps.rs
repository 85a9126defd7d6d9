//! Figures of how the first metric depends on the swept parameters.

use itertools::Itertools;

use super::figure::{Axis, Figure, Kind, MOST_SERIES, Point, Series};
use crate::analysis::{Contest, Outcome};
use crate::format::Role;
use crate::results::Results;

/// The entries, and the parameters of each, that get a figure for every pair of parameters.
const PAIRED_ENTRIES: usize = 4;
const PAIRED_PARAMETERS: usize = 3;
const MOST_CELLS: usize = 2500;

/// A swept column, as an axis.
struct Sweep<'a> {
    results: &'a Results,
    column: usize,
    axis: Axis,
    /// Increasing.
    values: Vec<f64>,
}

impl<'a> Sweep<'a> {
    fn new(results: &'a Results, column: usize, configurations: &[usize]) -> Self {
        let rows = configurations.iter().map(|&index| &results.manifest.configurations[index]);
        let (rows, name) = (
            rows.filter(|row| !row.values[column].is_null()),
            &results.manifest.columns[column].name,
        );
        let numbers: Option<Vec<f64>> =
            rows.clone().map(|row| row.values[column].as_f64()).collect();
        let (values, axis) = match numbers
            .map(|it| it.into_iter().sorted_by(f64::total_cmp).dedup().collect_vec())
        {
            Some(values) => (values.clone(), Axis::for_values(name, &values)),
            None => {
                let categories = rows.map(|row| row.show(column)).unique().collect_vec();
                (
                    (0..categories.len()).map(|it| it as f64).collect(),
                    Axis { categories, ..Axis::linear(name) },
                )
            }
        };
        Self { results, column, axis, values }
    }

    fn x(&self, configuration: usize) -> Option<f64> {
        let row = &self.results.manifest.configurations[configuration];
        match &self.axis.categories[..] {
            [] => row.values[self.column].as_f64(),
            names => {
                names.iter().position(|name| *name == row.show(self.column)).map(|it| it as f64)
            }
        }
    }

    /// The best of these configurations at each value.
    fn points(&self, configurations: impl IntoIterator<Item = usize>) -> Vec<Point> {
        let point = |index: usize| {
            let tally = &self.results.ledger.tallies[index];
            Some(Point::with_error(self.x(index)?, (tally.mean(0), tally.standard_error(0))))
                .filter(|it| !it.y.is_nan())
        };
        let points = configurations.into_iter().filter_map(point);
        points
            .sorted_by(|a, b| a.x.total_cmp(&b.x).then(a.y.total_cmp(&b.y)))
            .dedup_by(|a, b| a.x == b.x)
            .collect()
    }

    fn figure(&self, name: String, caption: String, series: Vec<Series>) -> Figure {
        let y = format!("mean {}", self.results.manifest.protocol.metrics[0]);
        Figure { name, caption, x: self.axis.clone(), y, kind: Kind::Sweep, family: None, series }
    }
}

/// The configurations that differ from the winner only in the columns `free`.
fn through_winner(results: &Results, contest: &Contest, free: &[usize]) -> Vec<usize> {
    let values = |index: usize| &results.manifest.configurations[index].values;
    let held = results.manifest.swept().filter(|column| !free.contains(column)).collect_vec();
    let winner = values(contest.winner.unwrap_or(contest.configurations[0]));
    contest
        .configurations
        .iter()
        .copied()
        .filter(|&it| held.iter().all(|&at| values(it)[at] == winner[at]))
        .collect()
}

/// The swept columns that make different problems.
fn of_problems(results: &Results) -> impl Iterator<Item = usize> {
    results
        .manifest
        .swept()
        .filter(|&at| Role::OF_PROBLEM.contains(&results.manifest.columns[at].role))
}

pub fn figures(results: &Results, problems: &[Vec<&Outcome>]) -> Vec<Figure> {
    let mut figures =
        of_problems(results).map(|column| across_problems(results, column)).collect_vec();
    for outcomes in problems {
        let varied = outcomes.iter().map(|outcome| outcome.contest.varied(results)).collect_vec();
        figures.extend(
            varied
                .iter()
                .flatten()
                .unique()
                .map(|&column| sensitivity(results, outcomes, &varied, column)),
        );
        for (outcome, varied) in
            outcomes.iter().zip(&varied).filter(|it| it.1.len() > 1).take(PAIRED_ENTRIES)
        {
            for (&a, &b) in varied.iter().take(PAIRED_PARAMETERS).tuple_combinations() {
                figures.extend(pair(results, outcome, [a, b], outcomes.len() > 1));
            }
        }
    }
    figures.retain(|figure| figure.points().next().is_some());
    figures
}

fn across_problems(results: &Results, column: usize) -> Figure {
    let (manifest, all) = (&results.manifest, (0..results.manifest.studied).collect_vec());
    let sweep = Sweep::new(results, column, &all);
    // A line holds the problem's other parameters still: their errors are not to be compared.
    let held = of_problems(results).filter(|&at| at != column).collect_vec();
    let line = |&index: &usize| {
        let row = &manifest.configurations[index];
        let settings =
            held.iter().map(|&at| format!(" {}={}", manifest.columns[at].name, row.show(at)));
        format!("{}{}", row.label, settings.format(""))
    };
    let lines = all
        .iter()
        .copied()
        .into_group_map_by(line)
        .into_iter()
        .sorted_by_key(|(_, members)| members[0]);
    let series = lines
        .take(MOST_SERIES)
        .enumerate()
        .map(|(colour, (name, members))| Series::new(name, colour, sweep.points(members)));
    let name = &sweep.axis.label;
    sweep.figure(
        format!("sensitivity-{name}"),
        format!("Each entry at its best for each value of {name}. Bars are one standard error."),
        series.collect(),
    )
}

fn sensitivity(
    results: &Results,
    outcomes: &[&Outcome],
    varied: &[Vec<usize>],
    column: usize,
) -> Figure {
    let entries =
        outcomes.iter().zip(varied).enumerate().filter(|(_, (_, varied))| varied.contains(&column));
    let all = entries
        .clone()
        .flat_map(|(_, (outcome, _))| outcome.contest.configurations.iter().copied())
        .collect_vec();
    let (sweep, mut series) = (Sweep::new(results, column, &all), Vec::new());
    for (colour, (Outcome { contest, label, .. }, varied)) in entries {
        series.push(Series::new(
            label,
            colour,
            sweep.points(through_winner(results, contest, &[column])),
        ));
        if varied.len() > 1 {
            let best = sweep
                .points(contest.configurations.iter().copied())
                .into_iter()
                .map(|it| Point::bare(it.x, it.y));
            series.push(Series::new(format!("{label}, best over the rest"), colour, best).dashed());
        }
    }
    series.truncate(MOST_SERIES);
    let (name, problem) = (&sweep.axis.label, &outcomes[0].problem);
    let rest = if series.iter().any(|it| it.is_dashed) {
        ", with the other parameters as in the winner (solid) or at their best (dashed)"
    } else {
        ""
    };
    sweep.figure(
        format!("sensitivity-{name}"),
        format!("Sensitivity to {name} on {problem}{rest}. Bars are one standard error."),
        series,
    )
}

/// A family of curves and a heat map, in the plane through the winner.
fn pair(
    results: &Results,
    outcome: &Outcome,
    columns: [usize; 2],
    names_entry: bool,
) -> Vec<Figure> {
    let plane = through_winner(results, &outcome.contest, &columns);
    let [mut along, mut family] = columns.map(|column| Sweep::new(results, column, &plane));
    if family.values.len() > along.values.len() {
        std::mem::swap(&mut along, &mut family);
    }
    let held =
        outcome.contest.varied(results).into_iter().filter(|column| !columns.contains(column));
    let held = held.map(|at| {
        format!(
            ", {}={}",
            results.manifest.columns[at].name,
            results.manifest.configurations[plane[0]].show(at)
        )
    });
    let subject = format!("{} on {}{}", outcome.label, outcome.problem, held.format(""));
    let (x, other) = (&along.axis.label, &family.axis.label);
    let entry = if names_entry { format!("-{}", outcome.label) } else { String::new() };
    let figure = |prefix: &str, kind: Kind, caption: String, stride: usize| {
        let member = |&value: &f64| {
            Series::new(
                family.axis.show(value),
                0,
                along.points(plane.iter().copied().filter(|&it| family.x(it) == Some(value))),
            )
        };
        let series = family.values.iter().step_by(stride).map(member).collect();
        Figure {
            kind,
            family: Some(other.clone()),
            ..along.figure(format!("{prefix}-{x}-{other}{entry}"), caption, series)
        }
    };
    let caption =
        format!("{subject}: a curve over {x} for each {other}. Bars are one standard error.");
    let mut figures = vec![figure(
        "family",
        Kind::Sweep,
        caption,
        family.values.len().div_ceil(MOST_SERIES).max(1),
    )];
    if plane.len() <= MOST_CELLS {
        figures.push(figure(
            "heat-map",
            Kind::HeatMap,
            format!("{subject}. Errors above the scale share its darkest colour."),
            1,
        ));
    }
    figures
}

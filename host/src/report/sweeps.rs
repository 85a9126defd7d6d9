//! Figures of how the first metric depends on the swept parameters.

use itertools::Itertools;

use super::drawn::DrawnProblem;
use super::figure::{Figure, MOST_SERIES, Plot, Point, Series, XAxis};
use crate::analysis::{Contender, Mean, Tuning, problem_columns};
use crate::format::Manifest;
use crate::metrics::Metric;
use crate::results::Results;

/// The entries, and the parameters of each, that get a figure for every pair of parameters.
const PAIRED_ENTRIES: usize = 4;
const PAIRED_PARAMETERS: usize = 3;
const MOST_CELLS: usize = 2500;

const BARS: &str = "Bars are one standard error.";

/// A swept column, as an axis.
struct SweptAxis<'a> {
    results: &'a Results,
    column: usize,
    axis: XAxis,
    /// Increasing.
    values: Vec<f64>,
}

impl<'a> SweptAxis<'a> {
    fn new(results: &'a Results, column: usize, configurations: &[usize]) -> Self {
        let manifest = &results.manifest;
        let name = &manifest.columns[column].name;
        let stored = configurations.iter().map(|&index| &manifest.configurations[index]);
        let stored = stored.filter(|stored| !stored.values[column].is_null());
        let numbers: Option<Vec<f64>> =
            stored.clone().map(|stored| stored.values[column].as_f64()).collect();
        if let Some(mut values) = numbers {
            values.sort_by(f64::total_cmp);
            values.dedup();
            return Self { results, column, axis: XAxis::for_values(name, &values), values };
        }
        let categories = stored.map(|stored| stored.show(column)).unique().collect_vec();
        let values = (0..categories.len()).map(|position| position as f64).collect();
        Self { results, column, axis: XAxis { categories, ..XAxis::linear(name) }, values }
    }

    fn name(&self) -> &str {
        &self.axis.label
    }

    fn metric(&self) -> Metric {
        self.results.manifest.protocol.metrics[0]
    }

    /// `None` if the parameter does not apply to it.
    fn x(&self, configuration: usize) -> Option<f64> {
        let stored = &self.results.manifest.configurations[configuration];
        if self.axis.categories.is_empty() {
            return stored.values[self.column].as_f64();
        }
        let shown = stored.show(self.column);
        let position = self.axis.categories.iter().position(|name| *name == shown)?;
        Some(position as f64)
    }

    /// The best of these configurations at each value.
    fn best_points(&self, configurations: &[usize]) -> Vec<Point> {
        let mut points = Vec::new();
        for &configuration in configurations {
            let tally = &self.results.ledger.tallies[configuration];
            let mean = Mean { value: tally.mean(0), error: tally.standard_error(0) };
            if let Some(x) = self.x(configuration)
                && !mean.value.is_nan()
            {
                points.push(Point::with_error(x, mean));
            }
        }
        let loss = |point: &Point| self.metric().loss(point.y);
        points.sort_by(|a, b| a.x.total_cmp(&b.x).then(loss(a).total_cmp(&loss(b))));
        points.dedup_by_key(|point| point.x);
        points
    }

    fn figure(&self, name: String, caption: String, series: Vec<Series>) -> Figure {
        Figure {
            name,
            caption,
            x: self.axis.clone(),
            y: format!("mean {}", self.metric()),
            kind: Plot::Sweep(self.metric().better()),
            family: None,
            series,
        }
    }
}

pub fn figures(results: &Results, problems: &[DrawnProblem<'_>]) -> Vec<Figure> {
    let manifest = &results.manifest;
    let mut figures = Vec::new();
    for column in problem_columns(manifest) {
        figures.push(across_problems(results, column));
    }
    for problem in problems {
        let varied = |contender: &&Contender| contender.tuning.varied_columns(manifest);
        for column in problem.contenders.iter().flat_map(varied).unique() {
            figures.push(sensitivity(results, problem, column));
        }
        let with_pairs = problem.contenders.iter().filter(|contender| varied(contender).len() > 1);
        for contender in with_pairs.take(PAIRED_ENTRIES) {
            let columns = varied(contender).into_iter().take(PAIRED_PARAMETERS);
            for (first, second) in columns.tuple_combinations() {
                figures.extend(plane_figures(results, problem, contender, [first, second]));
            }
        }
    }
    figures
}

/// The configurations that differ from the winner only in the columns `free`.
fn through_winner(manifest: &Manifest, tuning: &Tuning, free: &[usize]) -> Vec<usize> {
    let values = |configuration: usize| &manifest.configurations[configuration].values;
    let held = manifest.swept().filter(|column| !free.contains(column)).collect_vec();
    let winning = values(tuning.winner.unwrap_or(tuning.configurations[0]));
    let agrees = |&configuration: &usize| {
        held.iter().all(|&column| values(configuration)[column] == winning[column])
    };
    tuning.configurations.iter().copied().filter(agrees).collect()
}

fn across_problems(results: &Results, column: usize) -> Figure {
    let manifest = &results.manifest;
    let all = (0..manifest.studied).collect_vec();
    let swept = SweptAxis::new(results, column, &all);
    // A line holds the problem's other parameters still: their scores are not to be compared.
    let mut held = problem_columns(manifest);
    held.retain(|&other| other != column);
    let line_name = |&configuration: &usize| {
        let label = manifest.configurations[configuration].label.clone();
        let settings = held.iter().map(|&other| manifest.assignment(configuration, other));
        std::iter::once(label).chain(settings).join(" ")
    };
    let mut lines = all.into_iter().into_group_map_by(line_name).into_iter().collect_vec();
    lines.sort_by_key(|(_, members)| members[0]);

    let mut series = Vec::new();
    for (colour, (name, members)) in lines.into_iter().take(MOST_SERIES).enumerate() {
        series.push(Series::new(name, colour, swept.best_points(&members)));
    }
    let name = swept.name();
    let caption = format!("Each entry at its best for each value of {name}. {BARS}");
    swept.figure(format!("sensitivity-{name}"), caption, series)
}

fn sensitivity(results: &Results, problem: &DrawnProblem<'_>, column: usize) -> Figure {
    let manifest = &results.manifest;
    let varies =
        |contender: &Contender| contender.tuning.varied_columns(manifest).contains(&column);
    let shown = problem.contenders.iter().enumerate().filter(|(_, contender)| varies(contender));
    let shown = shown.collect_vec();
    let all = shown.iter().flat_map(|(_, contender)| &contender.tuning.configurations);
    let swept = SweptAxis::new(results, column, &all.copied().collect_vec());

    let mut series = Vec::new();
    for (colour, Contender { label, tuning, .. }) in shown {
        let line = through_winner(manifest, tuning, &[column]);
        series.push(Series::new(label, colour, swept.best_points(&line)));
        if line.len() < tuning.configurations.len() {
            let best = swept.best_points(&tuning.configurations);
            let bare = best.iter().map(|point| Point::bare(point.x, point.y));
            series.push(Series::new(format!("{label}, best over the rest"), colour, bare).dashed());
        }
    }
    series.truncate(MOST_SERIES);

    let name = swept.name();
    let mut subject = format!("Sensitivity to {name} on {}", problem.name);
    if series.iter().any(|series| series.is_dashed) {
        subject += ", with the other parameters as in the winner (solid) or at their best (dashed)";
    }
    swept.figure(format!("sensitivity-{name}"), format!("{subject}. {BARS}"), series)
}

/// A family of curves and a heat map, in the plane through the winner.
fn plane_figures(
    results: &Results,
    problem: &DrawnProblem<'_>,
    contender: &Contender,
    columns: [usize; 2],
) -> Vec<Figure> {
    let manifest = &results.manifest;
    let plane = through_winner(manifest, &contender.tuning, &columns);
    let [mut along, mut family] = columns.map(|column| SweptAxis::new(results, column, &plane));
    if family.values.len() > along.values.len() {
        std::mem::swap(&mut along, &mut family);
    }

    let mut subject = format!("{} on {}", contender.label, problem.name);
    for column in contender.tuning.varied_columns(manifest) {
        if !columns.contains(&column) {
            subject += &format!(", {}", manifest.assignment(plane[0], column));
        }
    }
    let mut stem = format!("{}-{}", along.name(), family.name());
    if problem.contenders.len() > 1 {
        stem += &format!("-{}", contender.label);
    }
    let member = |&value: &f64| {
        let line =
            plane.iter().copied().filter(|&configuration| family.x(configuration) == Some(value));
        Series::new(family.axis.show(value), 0, along.best_points(&line.collect_vec()))
    };

    let stride = family.values.len().div_ceil(MOST_SERIES).max(1);
    let series = family.values.iter().step_by(stride).map(member).collect();
    let caption =
        format!("{subject}: a curve over {} for each {}. {BARS}", along.name(), family.name());
    let mut figures = vec![along.figure(format!("family-{stem}"), caption, series)];
    if plane.len() <= MOST_CELLS {
        let series = family.values.iter().map(member).collect();
        let caption = format!("{subject}. Scores worse than the scale share its darkest colour.");
        let heat_map = along.figure(format!("heat-map-{stem}"), caption, series);
        figures.push(Figure { kind: Plot::HeatMap(along.metric().better()), ..heat_map });
    }
    for figure in &mut figures {
        figure.family = Some(family.name().to_owned());
    }
    figures
}

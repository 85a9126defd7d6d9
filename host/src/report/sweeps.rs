//! Figures of how the ranked score depends on the swept parameters.

use itertools::Itertools;

use super::drawn::DrawnProblem;
use super::figure::{Figure, MOST_SERIES, Plot, Point, Series, XAxis};
use crate::analysis::{Contender, Mean, Tuning};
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
        self.results.manifest.protocol.ranking.metric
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
            let mean = Mean { value: tally.score(), error: tally.score_error() };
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
            y: format!("mean {}", self.results.manifest.protocol.ranking),
            kind: Plot::Sweep(self.metric().better()),
            family: None,
            series,
        }
    }
}

pub fn figures(folders: &[&Results], problems: &[DrawnProblem<'_>]) -> Vec<Figure> {
    let mut figures = Vec::new();
    if let [results] = folders {
        for column in results.manifest.problem_columns() {
            // The scores of unrelated problems make no line.
            if !results.manifest.columns[column].names_problems() {
                figures.push(across_problems(results, column));
            }
        }
    }
    let manifest = |contender: &Contender| &folders[contender.folder].manifest;
    let varied = |contender: &Contender| contender.tuning.varied_columns(manifest(contender));
    for problem in problems {
        let mut parameters = Vec::new();
        for contender in &problem.contenders {
            let columns = &manifest(contender).columns;
            parameters.extend(varied(contender).into_iter().map(|column| &columns[column].name));
        }
        for name in parameters.into_iter().unique() {
            figures.extend(sensitivity(folders, problem, name));
        }
        let with_pairs = problem.contenders.iter().filter(|contender| varied(contender).len() > 1);
        for contender in with_pairs.take(PAIRED_ENTRIES) {
            let columns = varied(contender).into_iter().take(PAIRED_PARAMETERS);
            for (first, second) in columns.tuple_combinations() {
                let results = folders[contender.folder];
                figures.extend(plane_figures(results, problem, contender, [first, second]));
            }
        }
    }
    figures
}

/// The configurations that differ from the winner only in the columns `free`.
fn through_winner(manifest: &Manifest, tuning: &Tuning, free: &[usize]) -> Vec<usize> {
    let values = |configuration: usize| &manifest.configurations[configuration].values;
    let winner = tuning.winner.unwrap_or(tuning.configurations[0]);
    let held = manifest.free_columns(winner).filter(|column| !free.contains(column)).collect_vec();
    let winning = values(winner);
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
    let mut held = manifest.problem_columns();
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

/// The entries that sweep the parameter `name`, whichever folder they are in.
fn sensitivity(folders: &[&Results], problem: &DrawnProblem<'_>, name: &str) -> Option<Figure> {
    let mut shown = Vec::new();
    for (colour, &contender) in problem.contenders.iter().enumerate() {
        let results = folders[contender.folder];
        let mut varied = contender.tuning.varied_columns(&results.manifest).into_iter();
        if let Some(column) = varied.find(|&column| results.manifest.columns[column].name == name) {
            shown.push((
                colour,
                contender,
                SweptAxis::new(results, column, &contender.tuning.configurations),
            ));
        }
    }
    let axis = common_axis(name, shown.iter().map(|(_, _, swept)| swept));

    let mut series = Vec::new();
    for (colour, Contender { label, tuning, .. }, swept) in &mut shown {
        swept.axis = axis.clone();
        let line = through_winner(&swept.results.manifest, tuning, &[swept.column]);
        series.push(Series::new(label, *colour, swept.best_points(&line)));
        if line.len() < tuning.configurations.len() {
            let best = swept.best_points(&tuning.configurations);
            let bare = best.iter().map(|point| Point::bare(point.x, point.y));
            series
                .push(Series::new(format!("{label}, best over the rest"), *colour, bare).dashed());
        }
    }
    series.truncate(MOST_SERIES);

    let mut subject = format!("Sensitivity to {name} on {}", problem.name);
    if series.iter().any(|series| series.is_dashed) {
        subject += ", with the other parameters as in the winner (solid) or at their best (dashed)";
    }
    let (_, _, swept) = shown.first()?;
    Some(swept.figure(format!("sensitivity-{name}"), format!("{subject}. {BARS}"), series))
}

/// An axis that has room for all of theirs.
fn common_axis<'a>(name: &str, all: impl Iterator<Item = &'a SweptAxis<'a>> + Clone) -> XAxis {
    if all.clone().all(|swept| swept.axis.categories.is_empty()) {
        let values = all.flat_map(|swept| &swept.values).copied().sorted_by(f64::total_cmp);
        return XAxis::for_values(name, &values.dedup().collect_vec());
    }
    let names = all.flat_map(|swept| swept.values.iter().map(|&value| swept.axis.show(value)));
    XAxis { categories: names.unique().collect(), ..XAxis::linear(name) }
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

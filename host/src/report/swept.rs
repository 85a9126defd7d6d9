//! Reading a sweep: its parameters as axes, its scores, and the slices of it through its winner.

use itertools::Itertools;

use super::axis::Axis;
use super::chart::Point;
use super::entries::Entry;
use crate::analysis::Mean;
use crate::metrics::Metric;
use crate::results::Results;

/// What a figure shows of each configuration.
#[derive(Clone, Copy)]
pub struct Score<'a> {
    results: &'a Results,
    pub metric: Metric,
}

impl<'a> Score<'a> {
    pub fn new(results: &'a Results, metric: Metric) -> Self {
        Self { results, metric }
    }

    pub fn is_ranked(self) -> bool {
        self.metric == self.results.manifest.protocol.ranking.metric
    }

    pub fn label(self) -> String {
        let ranking = self.results.manifest.protocol.ranking;
        if self.is_ranked() { format!("mean {ranking}") } else { format!("mean {}", self.metric) }
    }

    /// NaN if it has none.
    pub fn of(self, configuration: usize) -> Mean {
        let tally = &self.results.ledger.tallies[configuration];
        let metrics = &self.results.manifest.protocol.metrics;
        if self.is_ranked() {
            return Mean { value: tally.score(), error: tally.score_error() };
        }
        match metrics.iter().position(|&metric| metric == self.metric) {
            Some(position) => {
                Mean { value: tally.mean(position), error: tally.standard_error(position) }
            }
            None => Mean { value: f64::NAN, error: f64::NAN },
        }
    }

    pub fn loss(self, mean: f64) -> f64 {
        if mean.is_finite() { self.metric.loss(mean) } else { f64::INFINITY }
    }
}

/// A swept column, as an axis.
pub struct Swept<'a> {
    results: &'a Results,
    pub column: usize,
    pub axis: Axis,
    /// Increasing.
    pub values: Vec<f64>,
}

impl<'a> Swept<'a> {
    pub fn new(results: &'a Results, column: usize, configurations: &[usize]) -> Self {
        let manifest = &results.manifest;
        let name = &manifest.columns[column].name;
        let stored = configurations.iter().map(|&index| &manifest.configurations[index]);
        let stored = stored.filter(|stored| !stored.values[column].is_null());
        let numbers: Option<Vec<f64>> =
            stored.clone().map(|stored| stored.values[column].as_f64()).collect();
        if let Some(mut values) = numbers {
            values.sort_by(f64::total_cmp);
            values.dedup();
            return Self { results, column, axis: Axis::for_values(name, &values), values };
        }
        let categories = stored.map(|stored| stored.show(column)).unique().collect_vec();
        let values = (0..categories.len()).map(|position| position as f64).collect();
        Self { results, column, axis: Axis::of_categories(name, categories), values }
    }

    pub fn name(&self) -> &str {
        &self.axis.label
    }

    /// `None` if the parameter does not apply to it.
    pub fn x(&self, configuration: usize) -> Option<f64> {
        let stored = &self.results.manifest.configurations[configuration];
        if self.axis.categories.is_empty() {
            return stored.values[self.column].as_f64();
        }
        let shown = stored.show(self.column);
        let position = self.axis.categories.iter().position(|name| *name == shown)?;
        Some(position as f64)
    }

    /// Which of its values a configuration has.
    pub fn position(&self, configuration: usize) -> Option<usize> {
        let x = self.x(configuration)?;
        Some(self.values.partition_point(|&value| value < x))
    }

    /// The best of these configurations at each value.
    pub fn best_points(&self, score: Score<'_>, configurations: &[usize]) -> Vec<Point> {
        let point = |&configuration: &usize| {
            let point = Point::with_error(self.x(configuration)?, score.of(configuration));
            Some(point).filter(|point| !point.y.is_nan())
        };
        let mut points = configurations.iter().filter_map(point).collect_vec();
        points
            .sort_by(|a, b| a.x.total_cmp(&b.x).then(score.loss(a.y).total_cmp(&score.loss(b.y))));
        points.dedup_by_key(|point| point.x);
        points
    }
}

/// The configurations of an entry that differ from its winner only in some columns.
pub struct Slice {
    pub configurations: Vec<usize>,
    /// The columns that they agree on, of those that the entry sweeps.
    pub held: Vec<usize>,
    /// The winner, or the first configuration if there is none.
    pub centre: usize,
}

impl Slice {
    pub fn through_winner(entry: &Entry<'_>, varied: &[usize], free: &[usize]) -> Self {
        let tuning = &entry.contender.tuning;
        let values = |configuration: usize| &entry.manifest().configurations[configuration].values;
        let centre = tuning.winner.unwrap_or(tuning.configurations[0]);
        let held = varied.iter().copied().filter(|column| !free.contains(column)).collect_vec();
        let agrees = |&configuration: &usize| {
            held.iter().all(|&column| values(configuration)[column] == values(centre)[column])
        };
        let configurations = tuning.configurations.iter().copied().filter(agrees).collect();
        Self { configurations, held, centre }
    }

    /// Such as `eta=0.1 lambda=0.9`.
    pub fn settings(&self, entry: &Entry<'_>) -> String {
        self.held.iter().map(|&column| entry.manifest().assignment(self.centre, column)).join(" ")
    }

    /// As in a random search, where no two configurations share their other values.
    pub fn is_only_its_centre(&self) -> bool {
        self.configurations.len() == 1
    }
}

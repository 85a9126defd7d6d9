//! Figures of strategies: what they recommended, how good it was, and where the budget went.

use std::collections::HashMap;

use anyhow::Result;
use itertools::Itertools;
use tdlab_plugin_api::{GridAxis, SearchGrid};

use super::figure::{Figure, MOST_SERIES, Plot, Point, Series, XAxis};
use crate::analysis::{
    Average, Mean, Quartiles, ReferenceSweep, searches_by_reference, setting_name, strategy_name,
};
use crate::protocol::{Mode, Protocol, Selection};
use crate::record::{SearchRecord, Stage};
use crate::results::{Detail, Order, Results};

const MOST_SETTINGS: usize = 6;
const MOST_MARKS: usize = 200;

/// The strategies at one setting of the learner.
struct Panel<'a> {
    setting: String,
    sweep: ReferenceSweep<'a>,
    strategies: Vec<Paths>,
}

/// One configuration's searches, over its runs.
#[derive(Default)]
struct Paths {
    name: String,
    /// At each mark, how many runs recommended each candidate.
    votes: Vec<Vec<u64>>,
    /// At each mark, of the recommendation.
    scores: Average,
    regrets: Average,
    /// For each parameter, each value's share of the budget, in per cent.
    allocations: Vec<Average>,
}

/// The budgets at which recommendations are drawn: every `stride`th of those that are stored.
struct Marks {
    budgets: Vec<f64>,
    stride: usize,
    axis: XAxis,
}

impl Marks {
    fn new(protocol: &Protocol, selection: &Selection) -> Self {
        let all = selection.marks(protocol);
        let stride = all.len().div_ceil(MOST_MARKS);
        let budgets = all.iter().step_by(stride).map(|&mark| mark as f64).collect();
        let unit = match selection.mode {
            Mode::Trials => "trials".to_owned(),
            Mode::Online { .. } => protocol.length.unit.to_string(),
        };
        Self { budgets, stride, axis: XAxis::linear(unit) }
    }
}

impl Paths {
    fn add(
        &mut self,
        search: &SearchRecord,
        selection: &Selection,
        sweep: &ReferenceSweep<'_>,
        marks: &Marks,
    ) {
        let grid = &selection.grid;
        let path = search.path.iter().copied().step_by(marks.stride).collect_vec();
        self.votes.resize(path.len(), vec![0; grid.count()]);
        for (votes, &candidate) in self.votes.iter_mut().zip(&path) {
            votes[candidate] += 1;
        }
        let scores = path.iter().map(|&candidate| sweep.mean(candidate));
        self.regrets.add(scores.clone().map(|score| sweep.regret(score)));
        self.scores.add(scores);
        self.allocations.resize_with(grid.axes.len(), Average::default);
        for (axis, allocation) in self.allocations.iter_mut().enumerate() {
            let mut shares = vec![0.0; grid.axes[axis].values.len()];
            for (candidate, trials) in search.allocation.iter().enumerate() {
                shares[grid.index(candidate, axis)] += 100.0 * trials / search.trials as f64;
            }
            allocation.add(shares.into_iter());
        }
    }

    fn median_recommendations(&self, grid: &SearchGrid, axis: usize, marks: &Marks) -> Vec<Point> {
        let point = |(&x, votes): (&f64, &Vec<u64>)| {
            let Quartiles { lower, median, upper } = Quartiles::of_votes(grid, axis, votes);
            Point { x, y: median, low: lower, high: upper }
        };
        marks.budgets.iter().zip(&self.votes).map(point).collect()
    }
}

pub fn figures(results: &Results) -> Result<Vec<Figure>> {
    let protocol = &results.manifest.protocol;
    let Some(selection) = &protocol.selection else { return Ok(Vec::new()) };
    let marks = Marks::new(protocol, selection);
    let panels = read_panels(results, selection, &marks)?;
    let axes = 0..selection.grid.axes.len();
    let mut figures =
        axes.map(|axis| reference_figure(protocol, &selection.grid, axis, &panels)).collect_vec();
    for panel in &panels {
        figures.extend(panel.figures(protocol, selection, &marks));
    }
    Ok(figures)
}

fn read_panels<'a>(
    results: &'a Results,
    selection: &Selection,
    marks: &Marks,
) -> Result<Vec<Panel<'a>>> {
    let manifest = &results.manifest;
    let mut panels = Vec::new();
    let mut places = HashMap::new();
    for (first, configurations) in searches_by_reference(results).into_iter().take(MOST_SETTINGS) {
        let mut strategies = Vec::new();
        for &configuration in configurations.iter().take(MOST_SERIES) {
            places.insert(configuration, (panels.len(), strategies.len()));
            strategies
                .push(Paths { name: strategy_name(manifest, configuration), ..Paths::default() });
        }
        let setting = setting_name(manifest, configurations[0]);
        panels.push(Panel { setting, sweep: ReferenceSweep::new(results, first), strategies });
    }
    results.store(Stage::Study).for_each(Order::ByRun, Detail::Whole, |record| {
        if let Some(&(panel, strategy)) = places.get(&record.id.configuration)
            && let Some(search) = &record.search
        {
            let Panel { sweep, strategies, .. } = &mut panels[panel];
            strategies[strategy].add(search, selection, sweep, marks);
        }
        Ok(())
    })?;
    Ok(panels)
}

fn reference_figure(
    protocol: &Protocol,
    grid: &SearchGrid,
    axis: usize,
    panels: &[Panel<'_>],
) -> Figure {
    let metric = protocol.ranking.metric;
    let GridAxis { name: parameter, values } = &grid.axes[axis];
    let mut series = Vec::new();
    for (colour, panel) in panels.iter().enumerate() {
        let mut best = vec![Mean { value: f64::NAN, error: f64::NAN }; values.len()];
        for (candidate, estimate) in panel.sweep.means.iter().enumerate() {
            let so_far = &mut best[grid.index(candidate, axis)];
            if so_far.value.is_nan() || metric.loss(estimate.mean) < metric.loss(so_far.value) {
                *so_far = Mean { value: estimate.mean, error: estimate.error };
            }
        }
        series.push(Series::new(&panel.setting, colour, points(values, best.into_iter())));
    }
    let others =
        if grid.axes.len() > 1 { ", with the other parameters at their best for it" } else { "" };
    Figure {
        name: format!("error-against-{parameter}"),
        caption: format!(
            "Every {parameter} held fixed{others}: the sweep that regret is measured against. Bars are one standard error."
        ),
        x: XAxis::for_values(parameter, values),
        y: format!("mean {}", protocol.ranking),
        kind: Plot::Sweep(metric.better()),
        family: None,
        series,
    }
}

impl Panel<'_> {
    fn figures(&self, protocol: &Protocol, selection: &Selection, marks: &Marks) -> Vec<Figure> {
        let grid = &selection.grid;
        let mut figures = Vec::new();
        for (axis, stem) in selection.columns("path").iter().enumerate() {
            figures.push(self.figure(
                stem,
                "the median recommendation, with a band between the quartiles.",
                &marks.axis,
                format!("recommended {}", grid.axes[axis].name),
                |paths| paths.median_recommendations(grid, axis, marks),
            ));
        }
        // Online, the learning curves already show what following the recommendation gives.
        if selection.mode == Mode::Trials {
            figures.push(self.figure(
                "error",
                "the score of the recommendation, with a band of one standard error.",
                &marks.axis,
                format!("mean {}", protocol.ranking),
                |paths| points(&marks.budgets, paths.scores.means()),
            ));
            figures.push(self.figure(
                "regret",
                "how far it falls short of the best candidate's, with a band of one standard error.",
                &marks.axis,
                "regret, %".to_owned(),
                |paths| points(&marks.budgets, paths.regrets.means()),
            ));
        }
        for (axis, stem) in selection.columns("allocation").iter().enumerate() {
            let GridAxis { name, values } = &grid.axes[axis];
            figures.push(self.figure(
                stem,
                "where the budget went.",
                &XAxis::for_values(name, values),
                "share of the budget, %".to_owned(),
                |paths| {
                    paths.allocations.get(axis).map_or(Vec::new(), |it| points(values, it.means()))
                },
            ));
        }
        figures
    }

    /// A line for each strategy.
    fn figure(
        &self,
        stem: &str,
        caption: &str,
        x: &XAxis,
        y: String,
        line: impl Fn(&Paths) -> Vec<Point>,
    ) -> Figure {
        let mut series = Vec::new();
        for (colour, paths) in self.strategies.iter().enumerate() {
            series.push(Series::new(&paths.name, colour, line(paths)));
        }
        series.retain(|series| !series.points.is_empty());
        Figure {
            name: format!("{stem}-{}", self.setting),
            caption: format!("With {}: {caption}", self.setting),
            x: x.clone(),
            y,
            kind: Plot::Curves,
            family: None,
            series,
        }
    }
}

fn points(xs: &[f64], means: impl Iterator<Item = Mean>) -> Vec<Point> {
    xs.iter().zip(means).map(|(&x, mean)| Point::with_error(x, mean)).collect()
}

//! Figures of strategies: what they recommended, how good it was, and where the budget went.

use std::collections::HashMap;

use anyhow::Result;
use itertools::Itertools;
use tdlab_plugin_api::GridAxis;

use super::axis::Axis;
use super::chart::{Chart, Point, Series};
use super::entries::DrawnProblem;
use super::figure::{Content, Figure, Section};
use super::focus::Focus;
use super::paths::Paths;
use super::style::{Style, Styles};
use crate::analysis::{Average, Mean, ReferenceSweep, setting_name};
use crate::protocol::{Mode, Protocol, Selection};
use crate::record::Stage;
use crate::results::{Detail, Order, Results};

/// The strategies on one problem, which is one setting of the learner.
struct Panel<'a> {
    problem: &'a DrawnProblem<'a>,
    protocol: &'a Protocol,
    selection: &'a Selection,
    /// The budgets at which recommendations were stored.
    marks: Vec<f64>,
    setting: String,
    sweep: ReferenceSweep<'a>,
    /// Each entry's winner, from best to worst, and then their other configurations.
    strategies: Vec<Paths<'a>>,
}

pub fn figures(
    results: &Results,
    problems: &[DrawnProblem<'_>],
    styles: &Styles,
) -> Result<Vec<Figure>> {
    let mut panels =
        problems.iter().filter_map(|problem| Panel::new(results, problem, styles)).collect_vec();
    let mut places = HashMap::new();
    for (panel, Panel { strategies, .. }) in panels.iter().enumerate() {
        for (strategy, paths) in strategies.iter().enumerate() {
            places.insert(paths.configuration, (panel, strategy));
        }
    }
    if places.is_empty() {
        return Ok(Vec::new());
    }
    results.store(Stage::Study).for_each(Order::ByRun, Detail::Whole, |record| {
        if let Some(&(panel, strategy)) = places.get(&record.id.configuration)
            && let Some(search) = &record.search
        {
            let Panel { selection, sweep, strategies, .. } = &mut panels[panel];
            strategies[strategy].add(search, &selection.grid, sweep);
        }
        Ok(())
    })?;
    let mut figures = panels.iter().flat_map(Panel::figures).collect_vec();
    let axes = 0..panels[0].selection.grid.axes.len();
    figures.extend(axes.map(|axis| reference_figure(&panels, axis)));
    Ok(figures)
}

fn reference_figure(panels: &[Panel<'_>], axis: usize) -> Figure {
    let Panel { protocol, selection: Selection { grid, .. }, .. } = &panels[0];
    let metric = protocol.ranking.metric;
    let GridAxis { name: parameter, values } = &grid.axes[axis];
    let mut series = Vec::new();
    for (position, panel) in panels.iter().enumerate() {
        let mut best = vec![Mean { value: f64::NAN, error: f64::NAN }; values.len()];
        for (candidate, estimate) in panel.sweep.means.iter().enumerate() {
            let so_far = &mut best[grid.index(candidate, axis)];
            if so_far.value.is_nan() || metric.loss(estimate.mean) < metric.loss(so_far.value) {
                *so_far = Mean { value: estimate.mean, error: estimate.error };
            }
        }
        let style = Style::in_order(position, panels.len());
        let points = Point::all_with_errors(values, best);
        series.push(Series::new(&panel.setting, style, points).dotted());
    }
    let others =
        if grid.axes.len() > 1 { ", with the other parameters at their best for it" } else { "" };
    let label = format!("mean {}", protocol.ranking);
    let chart = Chart::new(
        Axis::for_values(parameter, values),
        label,
        Focus::Best(metric.better()),
        series,
    );
    let figure = Figure::new(
        Section::Reference,
        format!("error-against-{parameter}"),
        format!("Every {parameter} held fixed{others}"),
        "The sweep that regret is measured against.".to_owned(),
        Content::Chart(chart),
    );
    figure.with_standard_errors().chosen_by("parameter", parameter)
}

impl<'a> Panel<'a> {
    /// `None` without strategies.
    fn new(results: &'a Results, problem: &'a DrawnProblem<'a>, styles: &Styles) -> Option<Self> {
        let manifest = &results.manifest;
        let protocol = &manifest.protocol;
        let selection = protocol.selection.as_ref()?;
        let strategies = problem.entries.iter().flat_map(|entry| Paths::of_entry(entry, styles));
        let strategies = strategies.sorted_by_key(|paths| paths.variant).collect_vec();
        let first = strategies[0].configuration;
        Some(Self {
            problem,
            protocol,
            selection,
            marks: selection.marks(protocol).into_iter().map(|mark| mark as f64).collect(),
            setting: setting_name(manifest, first),
            sweep: ReferenceSweep::new(results, manifest.configurations[first].reference?),
            strategies,
        })
    }

    fn figures(&self) -> Vec<Figure> {
        let mut figures = Vec::new();
        // Online, the learning curves already show what following the recommendation gives.
        if self.selection.mode == Mode::Trials {
            figures.push(self.regret_figure());
            figures.push(self.score_figure());
        }
        for (axis, stem) in self.selection.columns("path").iter().enumerate() {
            figures.push(self.recommendation_figure(axis, stem));
        }
        for (axis, stem) in self.selection.columns("allocation").iter().enumerate() {
            figures.push(self.allocation_figure(axis, stem));
        }
        figures
    }

    fn regret_figure(&self) -> Figure {
        let line = |paths: &Paths<'_>| Point::all_with_errors(&self.marks, paths.regrets.means());
        let chart = self.against_budget("regret, %", Focus::Regret, line);
        let caption = "How far the recommendation's score falls short of the best candidate's.";
        self.figure(Section::Regret, "regret", "regret", caption, chart).with_standard_errors()
    }

    fn score_figure(&self) -> Figure {
        let ranking = self.protocol.ranking;
        let line = |paths: &Paths<'_>| Point::all_with_errors(&self.marks, paths.scores.means());
        let focus = Focus::Settled(ranking.metric.better());
        let chart = self.against_budget(&format!("mean {ranking}"), focus, line);
        let caption = "The score of the recommendation.";
        self.figure(Section::Regret, "error", "score", caption, chart).with_standard_errors()
    }

    fn recommendation_figure(&self, axis: usize, stem: &str) -> Figure {
        let grid = &self.selection.grid;
        let view = format!("recommended {}", grid.axes[axis].name);
        let line = |paths: &Paths<'_>| paths.median_recommendations(grid, axis, &self.marks);
        let chart = self.against_budget(&view, Focus::Everything, line);
        let caption = "The median recommendation, with a band between the quartiles.";
        self.figure(Section::Searches, stem, &view, caption, chart)
    }

    fn allocation_figure(&self, axis: usize, stem: &str) -> Figure {
        let GridAxis { name, values } = &self.selection.grid.axes[axis];
        let mut series = Vec::new();
        for paths in &self.strategies {
            let shares = paths.allocations.get(axis).into_iter().flat_map(Average::means);
            series.push(paths.series(Point::all_with_errors(values, shares)));
        }
        let x = Axis::for_values(name, values);
        let chart = Chart::new(x, "share of the budget, %", Focus::Everything, series);
        let view = format!("budget for each {name}");
        let caption = "Where the budget went.";
        self.figure(Section::Searches, stem, &view, caption, chart).with_standard_errors()
    }

    /// Searches by trials differ most in the first few, so those get a logarithmic axis.
    fn against_budget(
        &self,
        y: &str,
        focus: Focus,
        line: impl Fn(&Paths<'_>) -> Vec<Point>,
    ) -> Chart {
        let positive = self.marks.iter().copied().filter(|&mark| mark > 0.0).collect_vec();
        let axis = match (self.selection.mode, &positive[..]) {
            (Mode::Trials, &[first, .., last]) => {
                Axis { is_log: true, ..Axis::linear("trials", &positive) }.spanning([first, last])
            }
            (Mode::Trials, _) => Axis::linear("trials", &self.marks),
            (Mode::Online { .. }, _) => Axis::linear(self.protocol.length.unit, &self.marks),
        };
        let series = self.strategies.iter().map(|paths| paths.series(line(paths))).collect();
        Chart::new(axis, y, focus, series)
    }

    fn figure(
        &self,
        section: Section,
        stem: &str,
        view: &str,
        caption: &str,
        chart: Chart,
    ) -> Figure {
        let note = (chart.x.is_log && chart.x.label == "trials")
            .then(|| "The guess before any trial is off the logarithmic axis.".to_owned());
        let name = format!("{stem}-{}", self.setting);
        let title = format!("{} on {}", capitalised(view), self.problem.name);
        let figure = Figure::new(section, name, title, caption.to_owned(), Content::Chart(chart));
        self.problem.claim(figure.chosen_by("view", view).noting(note))
    }
}

fn capitalised(words: &str) -> String {
    words[..1].to_uppercase() + &words[1..]
}

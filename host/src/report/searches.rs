//! Figures of strategies: what they recommended, how good it was, and where the budget went.

use std::collections::HashMap;

use anyhow::Result;
use itertools::Itertools;
use tdlab_plugin_api::{GridAxis, SearchGrid};

use super::axis::Axis;
use super::chart::{Chart, Point, Series};
use super::entries::{DrawnProblem, Entry};
use super::figure::{Content, Figure, Section};
use super::focus::Focus;
use super::style::{Style, Styles};
use crate::analysis::{Average, Mean, Quartiles, ReferenceSweep, setting_name};
use crate::format::Role;
use crate::protocol::{Mode, Protocol, Selection};
use crate::record::{SearchRecord, Stage};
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

/// One configuration's searches, over its runs.
struct Paths<'a> {
    entry: &'a Entry<'a>,
    configuration: usize,
    /// Its place among its entry's configurations, where the winner is 0.
    variant: usize,
    style: Style,
    /// At each mark, how many runs recommended each candidate that any did.
    votes: Vec<HashMap<usize, u64>>,
    /// At each mark, of the recommendation.
    scores: Average,
    regrets: Average,
    /// For each parameter, each value's share of the budget, in per cent.
    allocations: Vec<Average>,
}

impl<'a> Paths<'a> {
    fn of_entry(entry: &'a Entry<'a>, styles: &Styles) -> Vec<Self> {
        let tuning = &entry.contender.tuning;
        let configurations = tuning.winner.iter().chain(&tuning.configurations).unique();
        let paths = |(variant, &configuration)| Self {
            entry,
            configuration,
            variant,
            style: styles.of_variant(entry.label(), variant),
            votes: Vec::new(),
            scores: Average::default(),
            regrets: Average::default(),
            allocations: Vec::new(),
        };
        configurations.enumerate().map(paths).collect()
    }

    fn add(&mut self, search: &SearchRecord, grid: &SearchGrid, sweep: &ReferenceSweep<'_>) {
        self.votes.resize_with(search.path.len(), HashMap::default);
        for (votes, &candidate) in self.votes.iter_mut().zip(&search.path) {
            *votes.entry(candidate).or_default() += 1;
        }
        let scores = search.path.iter().map(|&candidate| sweep.mean(candidate));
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

    fn median_recommendations(&self, grid: &SearchGrid, axis: usize, marks: &[f64]) -> Vec<Point> {
        let point = |(&x, votes): (&f64, &HashMap<usize, u64>)| {
            let votes = votes.iter().map(|(&candidate, &count)| (candidate, count));
            let Quartiles { lower, median, upper } = Quartiles::of_votes(grid, axis, votes);
            Point { x, y: median, low: lower, high: upper }
        };
        marks.iter().zip(&self.votes).map(point).collect()
    }

    fn series(&self, points: Vec<Point>) -> Series {
        let settings = self.entry.manifest().describe(self.configuration, &[Role::Strategy]);
        let line = self.entry.line(&settings, points);
        Series { style: self.style.clone(), is_bold: line.is_bold && self.variant == 0, ..line }
    }
}

pub fn figures(
    results: &Results,
    problems: &[DrawnProblem<'_>],
    styles: &Styles,
) -> Result<Vec<Figure>> {
    let mut panels = problems.iter().filter_map(|it| Panel::new(results, it, styles)).collect_vec();
    let mut places = HashMap::new();
    for (panel, Panel { strategies, .. }) in panels.iter().enumerate() {
        places.extend(
            strategies.iter().enumerate().map(|(at, paths)| (paths.configuration, (panel, at))),
        );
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
        series.push(Series::new(&panel.setting, style, points(values, best.into_iter())).dotted());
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
        let Self { protocol, selection, marks, .. } = self;
        let grid = &selection.grid;
        let mut figures = Vec::new();
        // Online, the learning curves already show what following the recommendation gives.
        if selection.mode == Mode::Trials {
            let regret = self.against_budget("regret, %", Focus::Regret, |paths| {
                points(marks, paths.regrets.means())
            });
            let caption = "How far the recommendation's score falls short of the best candidate's.";
            figures.push(
                self.figure(Section::Regret, "regret", "regret", caption, regret)
                    .with_standard_errors(),
            );
            let focus = Focus::Settled(protocol.ranking.metric.better());
            let score =
                self.against_budget(&format!("mean {}", protocol.ranking), focus, |paths| {
                    points(marks, paths.scores.means())
                });
            let caption = "The score of the recommendation.";
            figures.push(
                self.figure(Section::Regret, "error", "score", caption, score)
                    .with_standard_errors(),
            );
        }
        for (axis, stem) in selection.columns("path").iter().enumerate() {
            let view = format!("recommended {}", grid.axes[axis].name);
            let chart = self.against_budget(&view, Focus::Everything, |paths| {
                paths.median_recommendations(grid, axis, marks)
            });
            let caption = "The median recommendation, with a band between the quartiles.";
            figures.push(self.figure(Section::Searches, stem, &view, caption, chart));
        }
        for (axis, stem) in selection.columns("allocation").iter().enumerate() {
            let GridAxis { name, values } = &grid.axes[axis];
            let line = |paths: &Paths<'_>| {
                let shares =
                    paths.allocations.get(axis).map(|shares| points(values, shares.means()));
                paths.series(shares.unwrap_or_default())
            };
            let series = self.strategies.iter().map(line).collect();
            let chart = Chart::new(
                Axis::for_values(name, values),
                "share of the budget, %",
                Focus::Everything,
                series,
            );
            let caption = "Where the budget went.";
            let view = format!("budget for each {name}");
            let figure = self.figure(Section::Searches, stem, &view, caption, chart);
            figures.push(figure.with_standard_errors());
        }
        figures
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
        Chart::new(
            axis,
            y,
            focus,
            self.strategies.iter().map(|paths| paths.series(line(paths))).collect(),
        )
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

fn points(xs: &[f64], means: impl Iterator<Item = Mean>) -> Vec<Point> {
    xs.iter().zip(means).map(|(&x, mean)| Point::with_error(x, mean)).collect()
}

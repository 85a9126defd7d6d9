//! Figures of how one entry's score depends on two parameters: a family of curves, and a heat map.

use itertools::Itertools;

use super::axis::{Axis, shortened};
use super::chart::{Chart, MOST_SHOWN, Series};
use super::entries::{DrawnProblem, Entry, titled};
use super::figure::{Content, Figure, Section};
use super::focus::{Focus, around_the_best};
use super::heat_map::{Cell, HeatMap};
use super::style::Style;
use super::swept::{Score, Slice, Swept};
use crate::metrics::Metric;

/// The best so many entries get files. The page has `MOST_SHOWN` of them.
const MOST_SAVED_ENTRIES: usize = 4;
const MOST_PARAMETERS: usize = 4;

/// The configurations of an entry that differ from its winner in two parameters.
struct Plane<'a> {
    entry: &'a Entry<'a>,
    slice: Slice,
    /// The one with more values, and the other.
    along: Swept<'a>,
    across: Swept<'a>,
    /// Whether most pairs of their values were tried. In a random search they are not.
    is_grid: bool,
    is_saved: bool,
}

/// A way of showing a plane.
struct View {
    file_stem: &'static str,
    name: &'static str,
}

impl View {
    const FAMILY: Self = Self { file_stem: "family", name: "curves" };
    const HEAT_MAP: Self = Self { file_stem: "heat-map", name: "heat map" };
}

pub fn figures(problem: &DrawnProblem<'_>) -> Vec<Figure> {
    let (planes, notes) = planes(problem);
    if planes.is_empty() {
        return Vec::new();
    }
    let mut figures = Vec::new();
    for metric in problem.scored_metrics() {
        let colours = colour_axis(&planes, metric);
        for plane in &planes {
            let score = Score::new(plane.entry.results, metric);
            if plane.is_grid {
                figures.push(plane.family(problem, score).noting(notes.clone()));
            }
            figures.push(plane.heat_map(problem, score, &colours).noting(notes.clone()));
        }
    }
    figures
}

/// One scale for all the planes, so that a colour means the same in each.
fn colour_axis(planes: &[Plane<'_>], metric: Metric) -> Axis {
    let mut scores = Vec::new();
    for plane in planes {
        let score = Score::new(plane.entry.results, metric);
        for &configuration in &plane.slice.configurations {
            scores.push(score.of(configuration).value);
        }
    }
    scores.retain(|score| score.is_finite());
    scores.sort_by(f64::total_cmp);
    let label = Score::new(planes[0].entry.results, metric).label();
    let axis = around_the_best(Axis::named(label), metric.better(), &scores, &[]);
    let ends = axis.range;
    axis.spanning(ends)
}

/// Also returns notes on the planes that it leaves out.
fn planes<'a>(problem: &'a DrawnProblem<'a>) -> (Vec<Plane<'a>>, Vec<String>) {
    let varied = problem.entries.iter().map(|entry| (entry, entry.varied_columns()));
    let with_pairs = varied.filter(|(_, varied)| varied.len() > 1).collect_vec();
    let mut planes = Vec::new();
    for (position, (entry, varied)) in with_pairs.iter().take(MOST_SHOWN).enumerate() {
        for [&first, &second] in varied.iter().take(MOST_PARAMETERS).array_combinations() {
            planes.push(Plane::new(entry, varied, [first, second], position < MOST_SAVED_ENTRIES));
        }
    }
    let mut notes = Vec::new();
    if with_pairs.len() > MOST_SHOWN {
        notes.push(format!(
            "Only the best {MOST_SHOWN} of {} entries have such figures.",
            with_pairs.len()
        ));
    }
    if with_pairs.iter().any(|(_, varied)| varied.len() > MOST_PARAMETERS) {
        notes.push(format!("Only an entry's first {MOST_PARAMETERS} parameters are paired."));
    }
    (planes, notes)
}

impl<'a> Plane<'a> {
    fn new(entry: &'a Entry<'a>, varied: &[usize], columns: [usize; 2], is_saved: bool) -> Self {
        let mut slice = Slice::through_winner(entry, varied, &columns);
        if slice.is_only_its_centre() {
            slice = Slice::through_winner(entry, varied, varied);
        }
        let [mut along, mut across] =
            columns.map(|column| Swept::new(entry.results, column, &slice.configurations));
        if across.values.len() > along.values.len() {
            std::mem::swap(&mut along, &mut across);
        }
        let pairs = along.values.len() * across.values.len();
        let is_grid = (pairs.div_ceil(2)..=pairs).contains(&slice.configurations.len());
        Self { entry, slice, along, across, is_grid, is_saved }
    }

    fn family(&self, problem: &DrawnProblem<'_>, score: Score<'_>) -> Figure {
        let count = self.across.values.len();
        let mut lines = vec![Vec::new(); count];
        for &configuration in &self.slice.configurations {
            if let Some(position) = self.across.position(configuration) {
                lines[position].push(configuration);
            }
        }
        let winner = self.across.position(self.slice.centre).unwrap_or(0);
        let stride = count.div_ceil(MOST_SHOWN);
        let member = |(position, line): (usize, &Vec<usize>)| {
            let label = self.across.axis.show(self.across.values[position]);
            let points = self.along.best_points(score, line);
            Series {
                legend: shortened(&label),
                settings: self.slice.settings(self.entry),
                is_bold: position == winner && self.entry.contender.tuning.winner.is_some(),
                is_hidden: position % stride != winner % stride,
                ..Series::new(&label, Style::in_order(position, count), points).dotted()
            }
        };
        let series = lines.iter().enumerate().map(member).collect();
        let mut chart = Chart::new(
            self.along.axis.clone(),
            score.label(),
            Focus::Best(score.metric.better()),
            series,
        );
        chart.family = Some(self.across.name().to_owned());
        let caption = format!(
            "A curve over {} for each {}, with the winner's thickest.",
            self.along.name(),
            self.across.name()
        );
        self.figure(problem, score, View::FAMILY, caption, Content::Chart(chart))
            .with_standard_errors()
    }

    fn heat_map(&self, problem: &DrawnProblem<'_>, score: Score<'_>, colours: &Axis) -> Figure {
        let place = |swept: &Swept<'_>, configuration| {
            if self.is_grid {
                Some(swept.position(configuration)? as f64)
            } else {
                swept.x(configuration)
            }
        };
        let cell = |&configuration: &usize| {
            let score = Some(score.of(configuration)).filter(|mean| !mean.value.is_nan())?;
            Some(Cell {
                x: place(&self.along, configuration)?,
                y: place(&self.across, configuration)?,
                score,
            })
        };
        let axis = |swept: &Swept<'_>| {
            let names = swept.values.iter().map(|&value| swept.axis.show(value));
            if self.is_grid {
                Axis::of_categories(swept.name(), names.collect())
            } else {
                swept.axis.clone()
            }
        };
        let map = HeatMap {
            x: axis(&self.along),
            y: axis(&self.across),
            colours: colours.clone(),
            better: score.metric.better(),
            is_grid: self.is_grid,
            cells: self.slice.configurations.iter().filter_map(cell).collect(),
        };
        let caption = "Paler is better, on one scale for all of this problem's maps.";
        let figure =
            self.figure(problem, score, View::HEAT_MAP, caption.to_owned(), Content::HeatMap(map));
        figure.holding("settings", self.slice.settings(self.entry))
    }

    fn figure(
        &self,
        problem: &DrawnProblem<'_>,
        score: Score<'_>,
        view: View,
        caption: String,
        content: Content,
    ) -> Figure {
        let label = self.entry.label();
        let along = self.along.name();
        let across = self.across.name();
        let owner = problem.file_suffix(self.entry);
        let title =
            format!("{} on {}", titled(label, &self.slice.settings(self.entry)), problem.name);
        let figure = Figure::new(
            Section::Planes,
            format!("{}-{along}-{across}{owner}", view.file_stem),
            title,
            caption,
            content,
        )
        .chosen_by("metric", score.metric)
        .chosen_by("entry", label)
        .chosen_by("parameters", format!("{along} and {across}"))
        .chosen_by("view", view.name)
        .holding("label", label);
        problem.claim(figure.main_if(self.is_saved && score.is_ranked()))
    }
}

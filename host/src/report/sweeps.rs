//! Figures of how a score depends on one swept parameter, for all the entries of a problem.

use itertools::Itertools;

use super::axis::Axis;
use super::chart::{Chart, Point, Series};
use super::entries::{DrawnProblem, Entry};
use super::figure::{Content, Figure, Section};
use super::focus::Focus;
use super::swept::{Score, Slice, Swept};
use crate::analysis;
use crate::metrics::Metric;

/// The most entries that a note names.
const MOST_NAMES: usize = 6;

/// What becomes of the parameters that a figure does not show.
#[derive(Clone, Copy, PartialEq, strum::Display)]
enum Others {
    #[strum(serialize = "as in the winner")]
    Held,
    #[strum(serialize = "at their best")]
    Tuned,
    #[strum(serialize = "as they were drawn")]
    Drawn,
}

/// One entry's sweep of a parameter.
struct Sweep<'a> {
    swept: Swept<'a>,
    line: Slice,
}

/// A parameter, and each entry's sweep of it, if it has one.
struct Sensitivity<'a> {
    problem: &'a DrawnProblem<'a>,
    axis: Axis,
    /// The least and the greatest value.
    ends: Vec<f64>,
    sweeps: Vec<Option<Sweep<'a>>>,
}

pub fn figures(problem: &DrawnProblem<'_>) -> Vec<Figure> {
    let varied = problem.entries.iter().map(Entry::varied_columns).collect_vec();
    let names = problem.entries.iter().zip(&varied).flat_map(|(entry, columns)| {
        columns.iter().map(|&column| &entry.manifest().columns[column].name)
    });
    let mut figures = Vec::new();
    for name in names.unique() {
        let sensitivity = Sensitivity::new(problem, &varied, name);
        for metric in problem.scored_metrics() {
            for &others in sensitivity.ways() {
                figures.push(sensitivity.figure(metric, others));
            }
        }
    }
    figures
}

impl<'a> Sensitivity<'a> {
    fn new(problem: &'a DrawnProblem<'a>, varied: &[Vec<usize>], name: &str) -> Self {
        let sweep = |(entry, varied): (&Entry<'a>, &Vec<usize>)| {
            let &column =
                varied.iter().find(|&&column| entry.manifest().columns[column].name == name)?;
            let swept = Swept::new(entry.results, column, &entry.contender.tuning.configurations);
            Some(Sweep { swept, line: Slice::through_winner(entry, varied, &[column]) })
        };
        let mut sweeps = problem.entries.iter().zip(varied).map(sweep).collect_vec();
        let (axis, values) = common_axis(name, sweeps.iter().flatten().map(|sweep| &sweep.swept));
        for sweep in sweeps.iter_mut().flatten() {
            sweep.swept.axis = axis.clone();
        }
        let ends = values.first().into_iter().chain(values.last()).copied().collect();
        Self { problem, axis, ends, sweeps }
    }

    fn ways(&self) -> &'static [Others] {
        let has_others = self.sweeps.iter().flatten().any(|sweep| !sweep.line.held.is_empty());
        let is_random = self.sweeps.iter().flatten().all(|sweep| sweep.line.is_only_its_centre());
        if is_random {
            &[Others::Drawn]
        } else if has_others {
            &[Others::Held, Others::Tuned]
        } else {
            &[Others::Held]
        }
    }

    fn figure(&self, metric: Metric, others: Others) -> Figure {
        let name = &self.axis.label;
        let mut series = Vec::new();
        let mut left_out = Vec::new();
        for (position, (entry, sweep)) in self.problem.entries.iter().zip(&self.sweeps).enumerate()
        {
            let score = Score::new(entry.results, metric);
            match sweep {
                Some(sweep) => series.push(sweep.series(entry, score, others)),
                None if position == 0 => series.push(self.level(entry, score)),
                None => left_out.push(entry.label().to_owned()),
            }
        }
        let score = Score::new(self.problem.entries[0].results, metric);
        let chart =
            Chart::new(self.axis.clone(), score.label(), Focus::Best(metric.better()), series);
        let is_first_way = self.ways()[0] == others;
        let has_others = self.ways() != [Others::Held];
        let has_winner = self.problem.entries[0].contender.tuning.winner.is_some();
        let manner = if has_others && has_winner {
            format!(", with the other parameters {others}")
        } else {
            String::new()
        };
        let note = (!left_out.is_empty()).then(|| {
            format!(
                "Left out, having no sweep of {name}: {}.",
                analysis::list(&left_out, MOST_NAMES)
            )
        });
        let figure = Figure::new(
            Section::Sensitivity,
            format!("sensitivity-{name}{}", if is_first_way { "" } else { "-tuned" }),
            format!("Sensitivity to {name} on {}{manner}", self.problem.name),
            "The mean over the study's runs.".to_owned(),
            Content::Chart(chart),
        );
        let figure = figure
            .with_standard_errors()
            .chosen_by("metric", metric)
            .chosen_by("parameter", name)
            .chosen_by("others", others);
        self.problem.claim(figure.noting(note).main_if(score.is_ranked()))
    }

    /// The best entry does not sweep the parameter, but it is what the others are to beat.
    fn level(&self, entry: &Entry<'_>, score: Score<'_>) -> Series {
        let mean = entry.contender.tuning.winner.map(|winner| score.of(winner));
        let points = self.ends.iter().filter_map(|&x| Some(Point::with_error(x, mean?)));
        let mut series = entry.winners_line(points);
        series.legend += &format!(" (no sweep of {})", self.axis.label);
        series
    }
}

impl Sweep<'_> {
    fn series(&self, entry: &Entry<'_>, score: Score<'_>, others: Others) -> Series {
        let is_random = self.line.is_only_its_centre();
        if others == Others::Held && !is_random {
            let points = self.swept.best_points(score, &self.line.configurations);
            return entry.line(&self.line.settings(entry), points).dotted();
        }
        let series =
            entry.line("", self.swept.best_points(score, &entry.contender.tuning.configurations));
        if is_random { series.scattered() } else { series.dotted() }
    }
}

/// An axis that has room for all of theirs, and the values on it.
fn common_axis<'a>(
    name: &str,
    all: impl Iterator<Item = &'a Swept<'a>> + Clone,
) -> (Axis, Vec<f64>) {
    if all.clone().all(|swept| swept.axis.categories.is_empty()) {
        let values = all.flat_map(|swept| &swept.values).copied().sorted_by(f64::total_cmp);
        let values = values.dedup().collect_vec();
        return (Axis::for_values(name, &values), values);
    }
    let names = all.flat_map(|swept| swept.values.iter().map(|&value| swept.axis.show(value)));
    let names = names.unique().collect_vec();
    let positions = (0..names.len()).map(|position| position as f64).collect();
    (Axis::of_categories(name, names), positions)
}

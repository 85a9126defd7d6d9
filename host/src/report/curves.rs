//! Figures of the winners: how they learned, and what.

use itertools::Itertools;

use super::axis::Axis;
use super::chart::{Chart, Point, Series};
use super::entries::{DrawnProblem, Entry};
use super::figure::{Content, Figure, Section};
use super::focus::Focus;
use super::style::Style;
use crate::analysis::{Average, Mean};
use crate::format::StoredProblem;
use crate::metrics::Metric;
use crate::protocol::Mode;

/// One for each metric.
pub fn learning(problem: &DrawnProblem<'_>) -> Vec<Figure> {
    let protocol = &problem.entries[0].manifest().protocol;
    let times = protocol.times().map(|time| time as f64).collect_vec();
    let is_fresh = problem.entries.iter().any(|entry| entry.contender.sample.is_fresh);
    let runs = if is_fresh { "fresh runs of each entry's best setting" } else { "runs" };
    let figure = |metric: Metric| {
        let line = |entry: &Entry<'_>| entry.winners_line(learning_curve(entry, metric, &times));
        let series = problem.entries.iter().map(line).collect();
        let focus =
            if metric.is_own_curve() { Focus::Whole } else { Focus::Settled(metric.better()) };
        let chart = Chart::new(Axis::linear(protocol.length.unit, &times), metric, focus, series);
        let figure = Figure::new(
            Section::Curves,
            format!("curves-{metric}"),
            format!("{metric} on {}", problem.name),
            format!("The mean over {runs}."),
            Content::Chart(chart),
        );
        let figure = figure.with_standard_errors().noting(notes_on_curves(problem, metric));
        problem.claim(figure.chosen_by("metric", metric))
    };
    problem.metrics().into_iter().map(figure).collect()
}

/// Why a curve may not look as its entry's score does.
fn notes_on_curves(problem: &DrawnProblem<'_>, metric: Metric) -> Vec<String> {
    let protocol = &problem.entries[0].manifest().protocol;
    let mut notes = Vec::new();
    if metric == protocol.ranking.metric && !protocol.ranking.is_whole() {
        notes.push(format!("Entries are ranked by {}.", protocol.ranking));
    }
    if protocol.selection.as_ref().is_some_and(|selection| selection.mode == Mode::Trials) {
        notes.push(
            "Each search gives one run of its choice here. The ranking has all the reference sweep's runs of it."
                .to_owned(),
        );
    }
    if problem.entries.iter().filter_map(|entry| curve_of(entry, metric)).any(Average::is_uneven) {
        notes.push(
            "A point has only the runs with something new to measure, such as an episode that ended. \
             Where that is one run there is no band, and where it is none, no point."
                .to_owned(),
        );
    }
    notes
}

fn curve_of<'a>(entry: &Entry<'a>, metric: Metric) -> Option<&'a Average> {
    let position = entry.manifest().protocol.metrics.iter().position(|&other| other == metric)?;
    entry.contender.curves.get(position)
}

fn learning_curve(entry: &Entry<'_>, metric: Metric, times: &[f64]) -> Vec<Point> {
    let means = curve_of(entry, metric).into_iter().flat_map(Average::means);
    Point::all_with_errors(times, means)
}

/// `None` if no predictions were kept.
pub fn values(problem: &DrawnProblem<'_>) -> Option<Figure> {
    let mut stored = problem.entries.iter().map(Entry::stored_problem);
    let stored = stored.find(|stored| !stored.values.is_empty())?;
    if problem.entries.iter().all(|entry| entry.contender.values.is_empty()) {
        return None;
    }
    let (axis, places) = state_axis(stored);
    let truth = places.iter().zip(&stored.values).map(|(&x, &value)| Point::bare(x, value));
    let truth = Series { is_bold: true, ..Series::new("true values", Style::of_truth(), truth) };
    let line = |entry: &Entry<'_>| entry.winners_line(learned_values(stored, entry, &places));
    let series = std::iter::once(truth).chain(problem.entries.iter().map(line)).collect();

    let mut caption = "The mean over up to 100 runs at their end.".to_owned();
    if stored.average_reward {
        caption +=
            " Differential values have no fixed level, so each line is shifted onto the truth.";
    }
    let figure = Figure::new(
        Section::Values,
        "values".to_owned(),
        format!("Learned values on {}", problem.name),
        caption,
        Content::Chart(Chart::new(axis, "value", Focus::Whole, series)),
    );
    let sampled = stored
        .sampled_from
        .map(|all| format!("An even sample of {} of the {all} states.", places.len()));
    Some(problem.claim(figure.with_standard_errors().noting(sampled)))
}

/// And where each state of the sample is on it.
fn state_axis(problem: &StoredProblem) -> (Axis, Vec<f64>) {
    if problem.sampled_names.is_empty() {
        let numbers = problem.states.iter().map(|&state| f64::from(state)).collect_vec();
        return (Axis::linear("state", &numbers), numbers);
    }
    let positions = (0..problem.states.len()).map(|position| position as f64).collect();
    (Axis::of_categories("state", problem.sampled_names.clone()), positions)
}

fn learned_values(problem: &StoredProblem, entry: &Entry<'_>, places: &[f64]) -> Vec<Point> {
    let learned = entry.contender.values.means().collect_vec();
    let excesses = learned.iter().zip(&problem.values).map(|(mean, truth)| mean.value - truth);
    let mean_excess = excesses.sum::<f64>() / learned.len() as f64;
    let offset = if problem.average_reward && mean_excess.is_finite() { mean_excess } else { 0.0 };
    let shifted = learned.into_iter().map(|mean| Mean { value: mean.value - offset, ..mean });
    Point::all_with_errors(places, shifted)
}

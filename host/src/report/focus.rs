//! The scale of y. It follows the lines that matter, and the part of them that tells them apart.
//! Whatever draws a figure marks what lies beyond.

use itertools::Itertools;

use super::axis::Axis;
use super::chart::{Point, Series};
use crate::metrics::Better;

/// Errors that span more than this ratio get a logarithmic axis: over all of a figure's lines, and
/// from the best of a sweep to its median.
const LOG_RATIO: f64 = 50.0;
const LOG_SWEEP_RATIO: f64 = 12.0;
/// Curves often start far from where they settle, and have done most of their falling by this share of x.
const EARLY_SHARE: f64 = 0.1;
/// That start is cut off if the rest would get less than this share of the height.
const LEAST_SETTLED_SHARE: f64 = 0.4;
/// The room that is then left for it, as a share of the rest.
const EARLY_ROOM: f64 = 0.5;
/// A line is left off the scale if it is so many times further from the first than most lines are,
/// or than the first line is large.
const FURTHER_THAN_MOST: f64 = 8.0;
const FURTHER_THAN_THE_FIRST: f64 = 100.0;
/// A sweep's scale reaches this many times as far from the best score as the median is.
const SWEEP_REACH: f64 = 3.0;
/// A sweep may be mostly blown up, and so many decades show the rest.
const MOST_SWEEP_DECADES: f64 = 3.0;
/// It reaches up to this many times further for the best of each line.
const LINE_REACH: f64 = 3.0;
/// In a sweep of so few scores, it does that for each of them.
const FEW_SCORES: usize = 8;
/// A cut that saves little room is not worth it, so the worst must be this many times further.
const CUT_RATIO: f64 = 1.3;
/// A scale of regret reaches at least so far, as less is as good as none.
const LEAST_REGRET: f64 = 1.0;

/// What a figure's y is.
#[derive(Clone, Copy)]
pub enum Focus {
    /// Scores in the course of a run.
    Settled(Better),
    /// Scores of a sweep, which can span a hundred decades. Only the good ones matter.
    Best(Better),
    /// Regret in per cent, where what matters is which lines get near 0, and when.
    Regret,
    /// Numbers that all matter alike, unless a line is far from the others.
    Whole,
    /// As `Whole`, but a run that diverged is shown on the worse side, which may be the bottom.
    Scores(Better),
    /// As `Whole`, but no line is left out.
    Everything,
}

impl Focus {
    /// Where a run that diverged is shown.
    pub fn worst(self) -> f64 {
        match self {
            Self::Settled(better) | Self::Best(better) | Self::Scores(better) => {
                better.signed(f64::INFINITY)
            }
            Self::Regret | Self::Whole | Self::Everything => f64::INFINITY,
        }
    }
}

/// Also notes which lines it leaves off the scale.
pub fn y_axis(label: impl ToString, x: &Axis, focus: Focus, series: &mut [Series]) -> Axis {
    let can_matter =
        |series: &Series| !series.is_hidden && !values(series.points.iter()).is_empty();
    let has_sound_line = series.iter().any(|series| series.matters && can_matter(series));
    for series in series.iter_mut() {
        series.matters = can_matter(series) && (series.matters || !has_sound_line);
    }
    let axis = Axis::named(label);
    match focus {
        Focus::Best(better) => {
            let lines = series.iter().filter(|series| series.matters);
            let bests = lines.filter_map(|series| series.best(better)).map(|point| point.y);
            let axis = around_the_best(axis, better, &values(points(series)), &bests.collect_vec());
            let ends =
                ends_with_errors(&axis, points(series).filter(|point| is_in(&axis, point.y)));
            axis.spanning(ends)
        }
        Focus::Settled(_) => settled(axis, series, |point| x.share(point.x) >= EARLY_SHARE),
        Focus::Regret => near_zero(axis, series),
        Focus::Whole | Focus::Scores(_) => {
            leave_out_strays(series, |_| true);
            whole(axis, series)
        }
        Focus::Everything => whole(axis, series),
    }
}

fn points(series: &[Series]) -> impl Iterator<Item = &Point> + Clone {
    series.iter().filter(|series| series.matters).flat_map(|series| &series.points)
}

/// The finite ones, increasing.
fn values<'a>(points: impl Iterator<Item = &'a Point>) -> Vec<f64> {
    points.map(|point| point.y).filter(|y| y.is_finite()).sorted_by(f64::total_cmp).collect()
}

fn is_in(axis: &Axis, value: f64) -> bool {
    (axis.range[0]..=axis.range[1]).contains(&value)
}

fn whole(mut axis: Axis, series: &[Series]) -> Axis {
    if let &[least, .., greatest] = &values(points(series))[..] {
        axis.is_log = least > 0.0 && greatest > LOG_RATIO * least;
    }
    let ends = ends_with_errors(&axis, points(series));
    axis.spanning(ends)
}

fn settled(axis: Axis, series: &mut [Series], is_late: impl Fn(&Point) -> bool) -> Axis {
    leave_out_strays(series, &is_late);
    let axis = whole(axis, series);
    let late = points(series).filter(|point| is_late(point) && point.y.is_finite());
    // One line has nothing to be told apart from.
    if series.iter().filter(|series| series.matters).count() < 2 || late.clone().next().is_none() {
        return axis;
    }
    let [low, high] = ends_with_errors(&axis, late).map(|end| axis.straighten(end));
    let [lowest, highest] = ends_with_errors(&axis, points(series)).map(|end| axis.straighten(end));
    let span = high - low;
    if span == 0.0 || span >= LEAST_SETTLED_SHARE * (highest - lowest) {
        return axis;
    }
    let room = EARLY_ROOM * span;
    let ends = [lowest.max(low - room), highest.min(high + room)].map(|end| axis.bend(end));
    axis.spanning(ends)
}

/// From 0 to as high as half of the lines go, of those that change at all.
fn near_zero(axis: Axis, series: &[Series]) -> Axis {
    let lines =
        series.iter().filter(|series| series.matters).map(|line| values(line.points.iter()));
    let (level, changing): (Vec<_>, Vec<_>) = lines.partition(|line| line.first() == line.last());
    let followed = if changing.is_empty() { level } else { changing };
    let peaks =
        followed.iter().map(|line| line[line.len() - 1]).sorted_by(f64::total_cmp).collect_vec();
    let height = peaks.get(peaks.len() / 2).map_or(0.0, |peak| CUT_RATIO * peak);
    let highest = peaks.last().map_or(0.0, |peak| peak + LEAST_REGRET);
    axis.spanning([0.0, height.min(highest).max(LEAST_REGRET)])
}

/// Has the scale not follow a line that would flatten the others. The first line is the measure.
fn leave_out_strays(series: &mut [Series], counts: impl Fn(&Point) -> bool) {
    let mut lines = series.iter_mut().filter(|series| series.matters).collect_vec();
    let Some(first) = lines.first().map(|first| values(first.points.iter())) else { return };
    let centre = first[first.len() / 2];
    let reach = |series: &Series| {
        let counted = values(series.points.iter().filter(|point| counts(point)));
        counted.iter().map(|value| (value - centre).abs()).fold(0.0, f64::max)
    };
    let reaches = lines.iter().map(|series| reach(series)).sorted_by(f64::total_cmp).collect_vec();
    let size = centre.abs().max(first[first.len() - 1] - first[0]);
    let limits = [FURTHER_THAN_MOST * reaches[reaches.len() / 2], FURTHER_THAN_THE_FIRST * size];
    let limit = limits.into_iter().filter(|&limit| limit > 0.0).fold(f64::INFINITY, f64::min);
    // Two lines that agree must not push a third that is only somewhat worse out of view.
    let limit = limit.max(size);
    for line in &mut lines[1..] {
        line.matters = reach(line) <= limit;
    }
}

/// An axis for a sweep's finite scores, which are increasing. Its range has no margins.
pub fn around_the_best(
    mut axis: Axis,
    better: Better,
    scores: &[f64],
    bests_of_lines: &[f64],
) -> Axis {
    let (Some(&least), Some(&greatest)) = (scores.first(), scores.last()) else {
        return Axis { range: [0.0, 1.0], ..axis };
    };
    let median = scores[scores.len() / 2];
    let (best, worst) = match better {
        Better::Less => (least, greatest),
        Better::More => (greatest, least),
    };
    axis.is_log = better == Better::Less && least > 0.0 && median > LOG_SWEEP_RATIO * least;
    let distance = |score: f64| (axis.straighten(score) - axis.straighten(best)).abs();
    let mut reach = if axis.is_log {
        distance(scores[3 * scores.len() / 4]).min(MOST_SWEEP_DECADES)
    } else {
        (SWEEP_REACH * distance(median)).min(distance(median) + best.abs()).max(best.abs())
    };
    let wanted = if scores.len() <= FEW_SCORES { scores } else { bests_of_lines };
    let distances = wanted.iter().map(|&score| distance(score));
    let near = distances.filter(|&distance| distance <= LINE_REACH * reach);
    reach = near.map(|distance| CUT_RATIO * distance).fold(reach, f64::max);
    let is_cut = reach > 0.0 && distance(worst) > CUT_RATIO * reach;
    let end = if is_cut { axis.bend(axis.straighten(best) + better.signed(reach)) } else { worst };
    Axis { range: [best.min(end), best.max(end)], ..axis }
}

/// Errors widen the range, but not below 0 for numbers that never are, nor by more than the
/// values' own spread or size.
fn ends_with_errors<'a>(axis: &Axis, points: impl Iterator<Item = &'a Point> + Clone) -> [f64; 2] {
    let values = values(points.clone());
    let (Some(&least), Some(&greatest)) = (values.first(), values.last()) else {
        return [0.0, 1.0];
    };
    let room = (greatest - least).max(0.1 * greatest.abs());
    let floor = if axis.is_log {
        least / 2.0
    } else if least >= 0.0 {
        (least - room).max(0.0)
    } else {
        least - room
    };
    let ends = points.flat_map(|point| [point.low, point.high]).filter(|end| end.is_finite());
    let ends = ends.map(|end| end.clamp(floor, greatest + room));
    ends.fold([least, greatest], |[low, high], end| [low.min(end), high.max(end)])
}

//! Drawing a chart of lines or dots.

use itertools::Itertools;

use super::canvas::Canvas;
use super::frame::Frame;
use super::legend::{Legend, SAMPLE_WIDTH};
use super::mark::Mark;
use crate::report::chart::{Chart, Point, Series};

const LINE_WIDTH: f64 = 1.2;
const BOLD_WIDTH: f64 = 2.0;
const DOT_RADIUS: f64 = 1.9;
const LONE_DOT_RADIUS: f64 = 3.0;
const BAND_OPACITY: f64 = 0.16;
/// A line's marks along an edge are at least this far apart.
const MARK_PITCH: f64 = 12.0;

pub fn draw(canvas: &mut Canvas, chart: &Chart) {
    let frame = Frame::draw(canvas, &chart.x, &chart.y, true);
    let shown = chart.series.iter().filter(|series| !series.is_hidden).collect_vec();
    // The best is drawn last, but a solid line would hide an equal one that it lay on.
    let mut layers = shown.iter().rev().collect_vec();
    layers.sort_by_key(|series| (!series.style.dash.is_empty(), series.is_bold));
    let in_view = |series: &Series| {
        let on_axis = |point: &&Point| (0.0..=1.0).contains(&chart.x.share(point.x));
        series.points.iter().filter(on_axis).copied().collect_vec()
    };
    // An inner SVG clips what is in it.
    let Frame { left, top, .. } = frame;
    let wide = frame.right - left;
    let high = frame.bottom - top;
    canvas.add(format_args!(
        r#"<svg x="{left:.1}" y="{top:.1}" width="{wide:.1}" height="{high:.1}" viewBox="{left:.1} {top:.1} {wide:.1} {high:.1}">"#
    ));
    for series in &layers {
        draw_errors(canvas, &frame, series, &in_view(series));
    }
    for series in &layers {
        draw_series(canvas, &frame, series, &in_view(series));
    }
    canvas.add(format_args!("</svg>"));
    let mut marks = Vec::new();
    for series in &layers {
        marks.extend(draw_marks(canvas, &frame, series, &in_view(series)));
    }

    let mut legend = Legend::new(canvas);
    if let Some(family) = &chart.family {
        legend.heading(family);
    }
    for series in shown {
        legend.item(&series.legend, |canvas, at| draw_sample(canvas, series, at));
    }
    for mark in [Mark::Above, Mark::Below, Mark::Diverged] {
        if marks.contains(&mark) {
            legend.mark(mark);
        }
    }
}

fn path(places: impl IntoIterator<Item = [f64; 2]>) -> String {
    places.into_iter().map(|[x, y]| format!("{x:.1} {y:.1}")).join("L")
}

fn draw_errors(canvas: &mut Canvas, frame: &Frame<'_>, series: &Series, points: &[Point]) {
    let colour = &series.style.colours[0];
    let has_none = |point: &Point| !(point.low.is_finite() && point.high.is_finite());
    for stretch in points.split(has_none).filter(|stretch| !stretch.is_empty()) {
        if series.has_dots {
            let mut bars = String::new();
            for point in stretch {
                if frame.is_within_height(frame.place(point.x, point.y)) {
                    let ends = [point.low, point.high].map(|end| frame.place(point.x, end));
                    bars += &format!("M{}", path(ends));
                }
            }
            canvas.add(format_args!(r#"<path d="{bars}" stroke="{colour}" stroke-width="0.8"/>"#));
        } else if series.matters {
            let lows = stretch.iter().map(|point| frame.place(point.x, point.low));
            let highs = stretch.iter().map(|point| frame.place(point.x, point.high));
            let outline = path(lows.chain(highs.rev()));
            canvas.add(format_args!(
                r#"<path d="M{outline}Z" fill="{colour}" opacity="{BAND_OPACITY}"/>"#
            ));
        }
    }
}

fn draw_series(canvas: &mut Canvas, frame: &Frame<'_>, series: &Series, points: &[Point]) {
    for stretch in points.split(|point| point.y.is_infinite()).filter(|stretch| !stretch.is_empty())
    {
        let places = stretch.iter().map(|point| frame.place(point.x, point.y));
        if series.has_line {
            draw_line(canvas, series, &path(places.clone()));
        }
        if series.has_dots {
            for place in places.filter(|&place| frame.is_within_height(place)) {
                draw_dot(canvas, series, place);
            }
        }
    }
}

fn draw_line(canvas: &mut Canvas, series: &Series, path: &str) {
    let colour = &series.style.colours[0];
    let dash = if series.style.dash.is_empty() { "none" } else { series.style.dash };
    let thickness = if series.is_bold { BOLD_WIDTH } else { LINE_WIDTH };
    canvas.add(format_args!(
        r#"<path d="M{path}" fill="none" stroke="{colour}" stroke-width="{thickness}" stroke-dasharray="{dash}" stroke-linejoin="round"/>"#
    ));
}

fn draw_dot(canvas: &mut Canvas, series: &Series, [x, y]: [f64; 2]) {
    let colour = &series.style.colours[0];
    let radius = if series.points.len() <= 2 { LONE_DOT_RADIUS } else { DOT_RADIUS };
    canvas.add(format_args!(r#"<circle cx="{x:.1}" cy="{y:.1}" r="{radius}" fill="{colour}"/>"#));
}

fn draw_sample(canvas: &mut Canvas, series: &Series, at: [f64; 2]) {
    if series.has_line {
        let [x, y] = at;
        let ends = [[x - SAMPLE_WIDTH / 2.0, y], [x + SAMPLE_WIDTH / 2.0, y]];
        draw_line(canvas, series, &path(ends));
    }
    if series.has_dots {
        draw_dot(canvas, series, at);
    }
}

/// Marks each end of each stretch that is out of view, and returns the marks.
fn draw_marks(
    canvas: &mut Canvas,
    frame: &Frame<'_>,
    series: &Series,
    points: &[Point],
) -> Vec<Mark> {
    let mark_of = |point: &Point| match frame.place(point.x, point.y) {
        _ if point.y.is_infinite() => Some(Mark::Diverged),
        [_, y] if y < frame.top => Some(Mark::Above),
        [_, y] if y > frame.bottom => Some(Mark::Below),
        _ => None,
    };
    let mut drawn = Vec::new();
    let mut free_from = f64::NEG_INFINITY;
    for stretch in points.chunk_by(|a, b| mark_of(a) == mark_of(b)) {
        let Some(mark) = mark_of(&stretch[0]) else { continue };
        for point in [stretch[0], stretch[stretch.len() - 1]] {
            let [x, y] = frame.place(point.x, point.y);
            if x >= free_from || !drawn.contains(&mark) {
                mark.draw(canvas, [x, y.clamp(frame.top, frame.bottom)], &series.style.colours[0]);
                free_from = x + MARK_PITCH;
                drawn.push(mark);
            }
        }
    }
    drawn
}

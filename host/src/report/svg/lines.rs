//! Drawing a chart: its lines, the marks for what is beyond its scale, and its legend.

use itertools::Itertools;

use super::canvas::{Anchor, Canvas, LINE_HEIGHT, MARGIN, WIDTH, width, wrap};
use super::frame::Frame;
use crate::report::chart::{Chart, Point, Series};

const LINE_WIDTH: f64 = 1.2;
const BOLD_WIDTH: f64 = 2.0;
const DOT_RADIUS: f64 = 1.9;
const LONE_DOT_RADIUS: f64 = 3.0;
const BAND_OPACITY: f64 = 0.16;
/// A line's marks along an edge are at least this far apart.
const MARK_PITCH: f64 = 12.0;
const SAMPLE_WIDTH: f64 = 24.0;
const SAMPLE_GAP: f64 = 4.0;
const ITEM_GAP: f64 = 12.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Mark {
    Above,
    Below,
    Diverged,
}

impl Mark {
    pub fn draw(self, canvas: &mut Canvas, [x, y]: [f64; 2], colour: &str) {
        let (shape, fill) = match self {
            Self::Above => ("m0 -3l3.2 5.5h-6.4z", colour),
            Self::Below => ("m0 3l3.2 -5.5h-6.4z", colour),
            Self::Diverged => ("m-2.6 -2.6l5.2 5.2m0 -5.2l-5.2 5.2", "none"),
        };
        canvas.add(format_args!(r#"<path d="M{x:.1} {y:.1}{shape}" fill="{fill}" stroke="{colour}" stroke-width="1.1"/>"#));
    }

    pub fn meaning(self) -> &'static str {
        match self {
            Self::Above => "above the scale",
            Self::Below => "below the scale",
            Self::Diverged => "diverged",
        }
    }
}

pub fn draw(canvas: &mut Canvas, chart: &Chart) {
    let frame = Frame::draw(canvas, &chart.x, &chart.y, true);
    let shown = chart.series.iter().filter(|series| !series.is_hidden).collect_vec();
    // The best is drawn last, but a solid line would hide an equal one that it lay on.
    let layers = shown
        .iter()
        .rev()
        .sorted_by_key(|it| (!it.style.dash.is_empty(), it.is_bold))
        .collect_vec();
    let in_view = |series: &Series| {
        let on_axis = |point: &&Point| (0.0..=1.0).contains(&chart.x.share(point.x));
        series.points.iter().filter(on_axis).copied().collect_vec()
    };
    // An inner SVG clips what is in it.
    let Frame { left, top, .. } = frame;
    let (wide, high) = (frame.right - left, frame.bottom - top);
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
    let marks =
        layers.iter().flat_map(|series| draw_marks(canvas, &frame, series, &in_view(series)));
    let marks = marks.collect_vec();

    let mut legend = Legend::new(canvas);
    if let Some(family) = &chart.family {
        legend.heading(family);
    }
    for series in shown {
        legend.item(&series.legend, |canvas, at| draw_sample(canvas, series, at));
    }
    for mark in
        [Mark::Above, Mark::Below, Mark::Diverged].into_iter().filter(|it| marks.contains(it))
    {
        legend.item(mark.meaning(), |canvas, at| mark.draw(canvas, at, "currentColor"));
    }
}

fn path(places: impl Iterator<Item = [f64; 2]>) -> String {
    places.format_with("L", |[x, y], write| write(&format_args!("{x:.1} {y:.1}"))).to_string()
}

fn draw_errors(canvas: &mut Canvas, frame: &Frame<'_>, series: &Series, points: &[Point]) {
    let colour = &series.style.colours[0];
    let has_none = |point: &Point| !(point.low.is_finite() && point.high.is_finite());
    for stretch in points.split(has_none).filter(|stretch| !stretch.is_empty()) {
        let lows = stretch.iter().map(|point| frame.place(point.x, point.low));
        let highs = stretch.iter().map(|point| frame.place(point.x, point.high));
        if series.has_dots {
            let is_in_view = |(point, _): &(&Point, _)| {
                (frame.top..=frame.bottom).contains(&frame.place(point.x, point.y)[1])
            };
            let bars = stretch.iter().zip(lows.zip(highs)).filter(is_in_view);
            let bars =
                bars.map(|(_, (low, high))| format!("M{}", path([low, high].into_iter()))).join("");
            canvas.add(format_args!(r#"<path d="{bars}" stroke="{colour}" stroke-width="0.8"/>"#));
        } else if series.matters {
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
            places
                .filter(|[_, y]| (frame.top..=frame.bottom).contains(y))
                .for_each(|at| draw_dot(canvas, series, at));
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

fn draw_sample(canvas: &mut Canvas, series: &Series, at @ [x, y]: [f64; 2]) {
    if series.has_line {
        draw_line(
            canvas,
            series,
            &path([[x - SAMPLE_WIDTH / 2.0, y], [x + SAMPLE_WIDTH / 2.0, y]].into_iter()),
        );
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

/// Items flow like words, in rows at the bottom of the canvas.
pub struct Legend<'a> {
    canvas: &'a mut Canvas,
    /// Where the next item of the last row would start.
    next: f64,
}

impl<'a> Legend<'a> {
    pub fn new(canvas: &'a mut Canvas) -> Self {
        Self { canvas, next: WIDTH }
    }

    fn heading(&mut self, heading: &str) {
        self.write(&format!("{heading}:"), 0.0);
    }

    /// `sample` draws round the place that it is given.
    pub fn item(&mut self, label: &str, sample: impl FnOnce(&mut Canvas, [f64; 2])) {
        let [x, y] = self.write(label, SAMPLE_WIDTH + SAMPLE_GAP);
        sample(self.canvas, [x + SAMPLE_WIDTH / 2.0, y]);
    }

    /// Returns the start of the room that is left before it.
    fn write(&mut self, label: &str, indent: f64) -> [f64; 2] {
        let fits = self.next + indent + width(label) <= WIDTH - MARGIN;
        let x = if fits { self.next } else { MARGIN };
        if fits {
            self.canvas.bottom -= LINE_HEIGHT;
        }
        let y = self.canvas.bottom + LINE_HEIGHT / 2.0;
        let lines = wrap(label, WIDTH - MARGIN - x - indent);
        self.canvas.lines(x + indent, Anchor::Start, &lines);
        self.canvas.bottom = self.canvas.bottom.max(y + LINE_HEIGHT / 2.0);
        self.next = x + indent + width(label) + ITEM_GAP;
        [x, y]
    }
}

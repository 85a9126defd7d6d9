//! A plot's two axes, with their ticks and titles.

use super::canvas::{Anchor, Canvas, LINE_HEIGHT, MARGIN, WIDTH, cut_short, width, wrap};
use super::ticks::{Tick, ticks};
use crate::report::axis::Axis;

const HEIGHT: f64 = 170.0;
const TICK_LENGTH: f64 = 3.0;
const GAP: f64 = 5.0;
/// The least space between two labels that stand side by side, and from one above to the next.
const LABEL_GAP: f64 = 8.0;
const LABEL_PITCH: f64 = 1.2 * LINE_HEIGHT;
/// It clears the lowest label of y, which may be level with the axis.
const X_LABEL_DROP: f64 = LINE_HEIGHT - 1.0;
const WIDEST_Y_LABEL: f64 = 90.0;
/// What lies far out of view is drawn as if it were this many plots away.
const FAR: f64 = 100.0;

pub struct Frame<'a> {
    x: &'a Axis,
    y: &'a Axis,
    pub left: f64,
    pub right: f64,
    pub top: f64,
    pub bottom: f64,
}

impl<'a> Frame<'a> {
    /// Adds it at the bottom of the canvas.
    pub fn draw(canvas: &mut Canvas, x: &'a Axis, y: &'a Axis, has_grid: bool) -> Self {
        let mut y_ticks = ticks(y, HEIGHT, |_| LABEL_PITCH);
        y_ticks.iter_mut().for_each(|tick| tick.label = cut_short(&tick.label, WIDEST_Y_LABEL));
        let y_title = wrap(&title(y), HEIGHT + 2.0 * LINE_HEIGHT);
        let widest = y_ticks.iter().map(|tick| width(&tick.label)).fold(0.0, f64::max);
        let left = MARGIN + y_title.len() as f64 * LINE_HEIGHT + widest + 2.0 * GAP;
        let top = canvas.bottom + LINE_HEIGHT;
        let frame = Self { x, y, left, right: WIDTH - 2.0 * MARGIN, top, bottom: top + HEIGHT };

        for Tick { share, label } in y_ticks {
            let level = frame.bottom - share * HEIGHT;
            let grid_end = has_grid.then_some([frame.right, level]);
            draw_tick(canvas, [left - TICK_LENGTH, level], [left, level], grid_end);
            canvas.text([left - GAP, level], Anchor::End, &label);
        }
        canvas.add(format_args!(r#"<g transform="rotate(-90)">"#));
        for (line, text) in y_title.iter().enumerate() {
            let place = [-(top + HEIGHT / 2.0), MARGIN + (line as f64 + 0.5) * LINE_HEIGHT];
            canvas.text(place, Anchor::Middle, text);
        }
        canvas.add(format_args!("</g>"));
        canvas.bottom = frame.bottom;
        draw_horizontal(canvas, x, [left, frame.right], has_grid.then_some(top));
        let Self { right, bottom, .. } = frame;
        canvas.add(format_args!(
            r#"<path d="M{left:.1} {top:.1}V{bottom:.1}H{right:.1}" fill="none" stroke="currentColor" stroke-width="0.7"/>"#
        ));
        frame
    }

    pub fn place(&self, x: f64, y: f64) -> [f64; 2] {
        let [across, up] = [self.x.share(x), self.y.share(y)].map(|share| share.clamp(-FAR, FAR));
        [self.left + across * (self.right - self.left), self.bottom - up * HEIGHT]
    }

    /// Whether a place is neither above the plot nor below it.
    pub fn is_within_height(&self, [_, y]: [f64; 2]) -> bool {
        (self.top..=self.bottom).contains(&y)
    }
}

/// Adds ticks and a title at the bottom of the canvas. A grid goes up to `grid_top`.
pub fn draw_horizontal(
    canvas: &mut Canvas,
    axis: &Axis,
    [left, right]: [f64; 2],
    grid_top: Option<f64>,
) {
    let level = canvas.bottom;
    let length = right - left;
    // The label at an end may be moved inwards to stay on the sheet.
    let centre = |Tick { share, label }: &Tick| {
        let half = width(label) / 2.0;
        (left + share * length).clamp(half + 1.0, WIDTH - half - 1.0)
    };
    let mut free_from = f64::NEG_INFINITY;
    for tick in ticks(axis, length, |label| width(label) + LABEL_GAP) {
        let x = left + tick.share * length;
        draw_tick(canvas, [x, level + TICK_LENGTH], [x, level], grid_top.map(|top| [x, top]));
        let half = width(&tick.label) / 2.0;
        if centre(&tick) - half >= free_from {
            canvas.text([centre(&tick), level + X_LABEL_DROP], Anchor::Middle, &tick.label);
            free_from = centre(&tick) + half + 1.0;
        }
    }
    canvas.bottom += X_LABEL_DROP + LINE_HEIGHT / 2.0 + 1.0;
    canvas.lines((left + right) / 2.0, Anchor::Middle, &wrap(&title(axis), length));
    canvas.bottom += GAP;
}

fn title(axis: &Axis) -> String {
    if axis.is_log { format!("{} (log scale)", axis.label) } else { axis.label.clone() }
}

fn draw_tick(
    canvas: &mut Canvas,
    outside: [f64; 2],
    on_axis: [f64; 2],
    grid_end: Option<[f64; 2]>,
) {
    let mut stroke = |[x1, y1]: [f64; 2], [x2, y2]: [f64; 2], opacity: f64| {
        canvas.add(format_args!(
            r#"<path d="M{x1:.1} {y1:.1}L{x2:.1} {y2:.1}" stroke="currentColor" stroke-width="0.7" opacity="{opacity}"/>"#
        ));
    };
    stroke(outside, on_axis, 1.0);
    if let Some(end) = grid_end {
        stroke(on_axis, end, 0.12);
    }
}

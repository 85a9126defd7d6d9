//! Drawing a heat map, and a policy on a grid. Each cell has a title, which a pointer shows.

use itertools::Itertools;

use super::canvas::{Canvas, MARGIN, WIDTH, escaped};
use super::frame::{Frame, draw_horizontal};
use super::legend::Legend;
use super::mark::Mark;
use crate::metrics::Better;
use crate::report::axis::shortened;
use crate::report::heat_map::{Cell, HeatMap};
use crate::report::policies::PolicyMap;
use crate::report::style::viridis;
use crate::text::rounded;

const DIVERGED_COLOUR: &str = "#ddd";
const CROSS_COLOUR: &str = "#555";
const DOT_RADIUS: f64 = 3.0;
const BAR_HEIGHT: f64 = 8.0;
const BAR_STRIPES: u32 = 40;

const TALLEST_POLICY: f64 = 260.0;
const CELL_COLOUR: &str = "#f7f7f7";
const START_COLOUR: &str = "#ffe8aa";
const BLANK_COLOUR: &str = "#bebebe";
const ARROW_COLOUR: &str = "#004682";
/// In a cell whose side is 1, from its centre and to the right.
const ARROW: &str = "0,0.04 0.26,0.04 0.26,0.12 0.46,0 0.26,-0.12 0.26,-0.04 0,-0.04";
/// A smaller share of the runs gets no arrow.
const LEAST_SHARE: f64 = 0.05;

pub fn draw_scores(canvas: &mut Canvas, map: &HeatMap) {
    let frame = Frame::draw(canvas, &map.x, &map.y, !map.is_grid);
    for cell in &map.cells {
        draw_cell(canvas, &frame, map, cell);
    }
    let best = map.best().map(|position| map.cells[position]);
    if let Some(Cell { x, y, .. }) = best {
        draw_ring(canvas, frame.place(x, y));
    }

    draw_colour_bar(canvas, &frame, map);
    let mut legend = Legend::new(canvas);
    if best.is_some() {
        legend.item("best", draw_ring);
    }
    let scores = map.cells.iter().map(|cell| cell.score.value).filter(|score| score.is_finite());
    if scores.map(|score| map.colours.share(score)).any(|share| !(0.0..=1.0).contains(&share)) {
        legend.item("beyond the scale", |canvas, [x, y]| {
            let fill = viridis(0.0);
            canvas.add(format_args!(r#"<path d="M{x:.1} {y:.1}m-4 -4h8v8h-8z" fill="{fill}"/>"#));
        });
    }
    if map.cells.iter().any(|cell| cell.score.value.is_infinite()) {
        legend.mark(Mark::Diverged);
    }
}

fn draw_colour_bar(canvas: &mut Canvas, frame: &Frame<'_>, map: &HeatMap) {
    let stripe = (frame.right - frame.left) / f64::from(BAR_STRIPES);
    for position in (0..BAR_STRIPES).map(f64::from) {
        let fill = colour(map, (position + 0.5) / f64::from(BAR_STRIPES));
        let x = frame.left + position * stripe;
        let y = canvas.bottom;
        canvas.add(format_args!(
            r#"<rect x="{x:.2}" y="{y:.1}" width="{stripe:.2}" height="{BAR_HEIGHT}" fill="{fill}" shape-rendering="crispEdges"/>"#
        ));
    }
    canvas.bottom += BAR_HEIGHT;
    draw_horizontal(canvas, &map.colours, [frame.left, frame.right], None);
}

fn draw_cell(canvas: &mut Canvas, frame: &Frame<'_>, map: &HeatMap, &Cell { x, y, score }: &Cell) {
    let (fill, value) = if score.value.is_finite() {
        (colour(map, map.colours.share(score.value)), rounded(score.value, 4))
    } else {
        (DIVERGED_COLOUR.to_owned(), Mark::Diverged.meaning().to_owned())
    };
    let places = [(&map.x, x), (&map.y, y)]
        .map(|(axis, at)| format!("{}={}", axis.label, shortened(&axis.show(at))));
    let title = escaped(&format!("{}: {value}", places.join(" ")));
    let centre = frame.place(x, y);
    let [across, down] = centre;
    if map.is_grid {
        let [left, top] = frame.place(x - 0.5, y + 0.5);
        let wide = 2.0 * (across - left);
        let high = 2.0 * (down - top);
        canvas.add(format_args!(
            r#"<rect x="{left:.2}" y="{top:.2}" width="{wide:.2}" height="{high:.2}" fill="{fill}" shape-rendering="crispEdges"><title>{title}</title></rect>"#
        ));
    } else {
        canvas.add(format_args!(
            r#"<circle cx="{across:.1}" cy="{down:.1}" r="{DOT_RADIUS}" fill="{fill}"><title>{title}</title></circle>"#
        ));
    }
    if score.value.is_infinite() {
        Mark::Diverged.draw(canvas, centre, CROSS_COLOUR);
    }
}

/// Pale for the better end of the scale, and dark for the worse.
fn colour(map: &HeatMap, share: f64) -> String {
    viridis(if map.better == Better::More { share } else { 1.0 - share })
}

/// It must show on any colour.
fn draw_ring(canvas: &mut Canvas, [x, y]: [f64; 2]) {
    for (colour, thickness) in [("#fff", 2.6), ("#000", 1.2)] {
        canvas.add(format_args!(
            r#"<circle cx="{x:.1}" cy="{y:.1}" r="4" fill="none" stroke="{colour}" stroke-width="{thickness}"/>"#
        ));
    }
}

pub fn draw_policy(canvas: &mut Canvas, map: &PolicyMap) {
    let [rows, columns] =
        [0, 1].map(|axis| map.states().map(|(_, cell, _)| cell[axis] + 1).fold(1, i32::max));
    let side = ((WIDTH - 2.0 * MARGIN) / f64::from(columns)).min(TALLEST_POLICY / f64::from(rows));
    let left = (WIDTH - side * f64::from(columns)) / 2.0;
    let top = canvas.bottom + MARGIN;
    canvas.add(format_args!(
        r#"<g transform="translate({left:.1} {top:.1}) scale({side:.3})"><rect width="{columns}" height="{rows}" fill="{BLANK_COLOUR}"/>"#
    ));
    for (state, [row, column], shares) in map.states() {
        let fill = if map.grid.starts.contains(&state) { START_COLOUR } else { CELL_COLOUR };
        let percents = shares.iter().map(|share| format!("{:.0}%", 100.0 * share)).join(", ");
        canvas.add(format_args!(
            r#"<g transform="translate({column}.5 {row}.5)"><title>state {state}, by action: {percents}</title><rect x="-0.48" y="-0.48" width="0.96" height="0.96" fill="{fill}"/>"#
        ));
        for (&[down, right], &share) in map.grid.moves.iter().zip(shares) {
            if share.is_nan() || share < LEAST_SHARE {
                continue;
            }
            let degrees = f64::from(down).atan2(right.into()).to_degrees();
            canvas.add(format_args!(
                r#"<polygon points="{ARROW}" transform="rotate({degrees:.0})" fill="{ARROW_COLOUR}" opacity="{share:.2}"/>"#
            ));
        }
        canvas.add(format_args!("</g>"));
    }
    canvas.add(format_args!("</g>"));
    canvas.bottom = top + side * f64::from(rows) + MARGIN;
}

//! Drawing a figure with plotters.

use anyhow::Result;
use itertools::Itertools;
use plotters::coord::Shift;
use plotters::coord::ranged1d::Ranged;
use plotters::element::DashedPathElement;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use serde::Serialize;

use super::figure::{Figure, Point, Series};
use super::scale::Scale;
use crate::metrics::Better;
use crate::text::{self, printable, rounded};

/// Twice the size that it is shown at, because plotters rounds to whole units.
pub const SIZE: (u32, u32) = (1400, 840);
const LINE_WIDTH: u32 = 4;
const THIN_LINE_WIDTH: u32 = 2;
const DASH_LENGTH: u32 = 12;
const DASH_GAP: u32 = 9;
const DOT_RADIUS: i32 = 6;
/// The size of the cross for divergence, and of the triangle for a point off the scale.
const MARK_SIZE: i32 = 9;
/// The ring round the best cell of a heat map.
const RING_RADIUS: i32 = 10;
/// A sweep of more points than this has a band, and no markers or error bars.
const MOST_MARKERS: usize = 50;
const BAND_OPACITY: f64 = 0.2;
/// The most points of a series that show their value on hover.
const MOST_HINTS: usize = 100;
const HINT_RADIUS: i32 = 12;
/// A heat map rounds a label that is a longer number than this.
const CELL_LABEL_CHARACTERS: usize = 6;

const TITLE_FONT: u32 = 36;
const TICK_FONT: u32 = 31;
const LEGEND_FONT: u32 = 29;

/// The legend stands to the right of the plot. Each entry is a sample and a label.
const LEGEND_GAP: i32 = 30;
const SAMPLE_WIDTH: i32 = 44;
const LABEL_INDENT: i32 = 58;
const LEGEND_CHARACTERS: usize = 23;
/// A heading starts where the samples do, so it has room for more.
const HEADING_CHARACTERS: usize = 27;
/// The lines that the labels share, and the most for one.
const LEGEND_LINES: usize = 20;
const LABEL_LINES: usize = 4;
const LINE_HEIGHT: i32 = 30;
const ENTRY_GAP: i32 = 12;
const COLOUR_BAR_HEIGHT: i32 = 480;
const COLOUR_BAR_STRIPE: i32 = 8;

const TEXT_COLOUR: RGBColor = RGBColor(34, 34, 34);
const MARK_COLOUR: RGBColor = RGBColor(90, 90, 90);
const GRID_COLOUR: RGBColor = RGBColor(232, 232, 232);
const DIVERGED_CELL_COLOUR: RGBColor = RGBColor(225, 225, 225);
/// The end of viridis is too pale for a line, so ordered series use this share of it.
const VIRIDIS_SHARE: f64 = 0.88;

/// Okabe and Ito's colours, which stay apart for colour-blind readers, then four of Paul Tol's.
const PALETTE: [u32; 11] = [
    0x0072b2, 0xd55e00, 0x009e73, 0xcc79a7, 0xe69f00, 0x56b4e9, 0x000000, 0x332288, 0x999933,
    0x882255, 0x888888,
];

pub type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
pub type Pixel = (i32, i32);

pub struct Drawing {
    pub svg: String,
    pub hints: Vec<Hint>,
}

/// A spot that shows a value when the pointer rests on it.
#[derive(Serialize)]
pub struct Hint {
    pub at: Pixel,
    pub radius: i32,
    pub text: String,
}

struct Canvas<'a, 'b> {
    figure: &'a Figure,
    area: &'a Area<'b>,
    x: Scale,
    y: Scale,
    plot: Edges,
    hints: Vec<Hint>,
}

/// In pixels, which count from the top left.
struct Edges {
    left: i32,
    right: i32,
    top: i32,
    bottom: i32,
}

/// What it takes to draw an axis.
struct LabelledScale<'a> {
    scale: Scale,
    title: &'a str,
    tick_label: &'a dyn Fn(f64) -> String,
}

pub fn draw(figure: &Figure) -> Result<Drawing> {
    draw_with(
        |area| if figure.kind.is_heat_map() { heat_map(figure, area) } else { lines(figure, area) },
    )
}

/// A white page with whatever `fill` draws on it.
pub fn draw_with(fill: impl FnOnce(&Area<'_>) -> Result<Vec<Hint>>) -> Result<Drawing> {
    let mut svg = String::new();
    let hints = {
        let area = SVGBackend::with_string(&mut svg, SIZE).into_drawing_area();
        area.fill(&WHITE)?;
        let hints = fill(&area)?;
        area.present()?;
        hints
    };
    Ok(Drawing { svg, hints })
}

pub fn title_font() -> TextStyle<'static> {
    font(TITLE_FONT)
}

fn font(size: u32) -> TextStyle<'static> {
    ("sans-serif", size).into_font().color(&TEXT_COLOUR)
}

fn number_label(value: f64) -> String {
    if value == 0.0 || (1e-4..1e6).contains(&value.abs()) {
        text::exact(value)
    } else {
        format!("{value:e}")
    }
}

fn legend_width(figure: &Figure) -> u32 {
    const BESIDE_LABELS: u32 = 100;
    const CHARACTER_WIDTH: u32 = 13;
    const FEWEST_CHARACTERS: usize = 12;
    let labels = figure.series.iter().map(|series| &series.label).chain([&figure.y]);
    let longest = labels.map(|label| label.chars().count()).max().unwrap_or(0);
    BESIDE_LABELS + CHARACTER_WIDTH * longest.clamp(FEWEST_CHARACTERS, LEGEND_CHARACTERS) as u32
}

impl<'a, 'b> Canvas<'a, 'b> {
    /// Draws the axes.
    fn new(
        figure: &'a Figure,
        area: &'a Area<'b>,
        x: LabelledScale<'_>,
        y: LabelledScale<'_>,
    ) -> Result<Self> {
        let mut chart = ChartBuilder::on(area)
            .margin(30)
            .margin_right(legend_width(figure))
            .x_label_area_size(100)
            .y_label_area_size(150)
            .build_cartesian_2d(x.scale.clone(), y.scale.clone())?;
        chart
            .configure_mesh()
            .light_line_style(TRANSPARENT)
            .bold_line_style(GRID_COLOUR.stroke_width(THIN_LINE_WIDTH))
            .axis_style(BLACK.stroke_width(THIN_LINE_WIDTH))
            .set_all_tick_mark_size(10)
            .label_style(font(TICK_FONT))
            .axis_desc_style(font(TITLE_FONT))
            .x_desc(printable(x.title))
            .y_desc(printable(y.title))
            .x_label_formatter(&|&value| printable(&(x.tick_label)(value)))
            .y_label_formatter(&|&value| printable(&(y.tick_label)(value)))
            .draw()?;
        let (columns, rows) = chart.plotting_area().get_pixel_range();
        let plot = Edges {
            left: columns.start,
            right: columns.end - 1,
            top: rows.start,
            bottom: rows.end - 1,
        };
        Ok(Self { figure, area, x: x.scale, y: y.scale, plot, hints: Vec::new() })
    }

    fn pixel(&self, x: f64, y: f64) -> Pixel {
        let Edges { left, right, top, bottom } = self.plot;
        (self.x.map(&x, (left, right)), self.y.map(&y, (bottom, top)))
    }

    fn is_below_top(&self, point: &Point) -> bool {
        self.y.share(point.y) <= 1.0
    }

    fn is_above_top(&self, point: &Point) -> bool {
        self.y.share(point.y) > 1.0
    }

    fn add_hint(&mut self, at: Pixel, radius: i32, series: &Series, point: &Point) {
        let Figure { x, y, family, .. } = self.figure;
        let value = if point.y.is_finite() { rounded(point.y, 4) } else { "diverged".to_owned() };
        let name = match family {
            Some(family) => format!("{family} = {}", series.label),
            None => series.label.clone(),
        };
        let text = format!("{name}\n{} = {}\n{y}: {value}", x.label, x.show(point.x));
        self.hints.push(Hint { at, radius, text });
    }

    fn draw_line(&self, pixels: Vec<Pixel>, colour: RGBColor, is_dashed: bool) -> Result<()> {
        let style = colour.stroke_width(LINE_WIDTH);
        if is_dashed {
            self.area.draw(&DashedPathElement::new(pixels, DASH_LENGTH, DASH_GAP, style))?;
        } else {
            self.area.draw(&PathElement::new(pixels, style))?;
        }
        Ok(())
    }

    fn draw_cross(&self, at: Pixel, colour: RGBColor) -> Result<()> {
        Ok(self.area.draw(&Cross::new(at, MARK_SIZE, colour.stroke_width(LINE_WIDTH)))?)
    }

    fn draw_triangle(&self, at: Pixel, colour: RGBColor) -> Result<()> {
        Ok(self.area.draw(&TriangleMarker::new(at, MARK_SIZE, colour.filled()))?)
    }

    fn draw_ring(&self, at: Pixel) -> Result<()> {
        Ok(self.area.draw(&Circle::new(at, RING_RADIUS, BLACK.stroke_width(LINE_WIDTH)))?)
    }

    /// The pieces of a line, cut where it leaves by the top.
    fn clipped(&self, points: &[Point]) -> Vec<Vec<Pixel>> {
        let mut pieces = Vec::new();
        let mut piece = Vec::new();
        for (position, point) in points.iter().enumerate() {
            if position > 0 {
                piece.extend(self.top_crossing(&points[position - 1], point));
            }
            if self.is_below_top(point) {
                piece.push(self.pixel(point.x, point.y));
            } else {
                pieces.push(std::mem::take(&mut piece));
            }
        }
        pieces.push(piece);
        pieces.retain(|piece| piece.len() > 1);
        pieces
    }

    /// Where the line between two points crosses the top edge, if it does.
    fn top_crossing(&self, from: &Point, to: &Point) -> Option<Pixel> {
        let are_finite = from.y.is_finite() && to.y.is_finite();
        if !are_finite || self.is_above_top(from) == self.is_above_top(to) {
            return None;
        }
        let from_height = self.y.share(from.y);
        let to_height = self.y.share(to.y);
        let share = (1.0 - from_height) / (to_height - from_height);
        let (from_x, _) = self.pixel(from.x, from.y);
        let (to_x, _) = self.pixel(to.x, to.y);
        Some((from_x + (f64::from(to_x - from_x) * share) as i32, self.plot.top))
    }

    fn draw_series(&mut self, series: &Series, colour: RGBColor) -> Result<()> {
        let count = series.points.len();
        let has_markers = count == 1 || (self.figure.kind.is_sweep() && count <= MOST_MARKERS);
        self.draw_errors(series, colour, has_markers)?;
        for piece in self.clipped(&series.points) {
            self.draw_line(piece, colour, series.is_dashed)?;
        }
        if has_markers {
            self.draw_markers(series, colour)?;
        } else if let Some(diverged) = series.points.iter().find(|point| point.y.is_infinite()) {
            self.draw_cross(self.pixel(diverged.x, diverged.y), colour)?;
        }
        for point in series.points.iter().step_by(count.div_ceil(MOST_HINTS).max(1)) {
            self.add_hint(self.pixel(point.x, point.y), HINT_RADIUS, series, point);
        }
        Ok(())
    }

    /// As a bar for each point, or else as a band.
    fn draw_errors(&self, series: &Series, colour: RGBColor, as_bars: bool) -> Result<()> {
        let mut lows = Vec::new();
        let mut highs = Vec::new();
        for point in &series.points {
            if point.low.is_finite() && point.high.is_finite() && self.is_below_top(point) {
                lows.push(self.pixel(point.x, point.low));
                highs.push(self.pixel(point.x, point.high));
            }
        }
        if as_bars {
            for (low, high) in lows.into_iter().zip(highs) {
                self.area
                    .draw(&PathElement::new([low, high], colour.stroke_width(THIN_LINE_WIDTH)))?;
            }
        } else if !lows.is_empty() {
            let outline = lows.into_iter().chain(highs.into_iter().rev()).collect_vec();
            self.area.draw(&Polygon::new(outline, colour.mix(BAND_OPACITY)))?;
        }
        Ok(())
    }

    fn draw_markers(&self, series: &Series, colour: RGBColor) -> Result<()> {
        let points = &series.points;
        for (position, point) in points.iter().enumerate() {
            let at = self.pixel(point.x, point.y);
            if point.y.is_infinite() {
                self.draw_cross(at, colour)?;
            } else if self.is_above_top(point) {
                // Only where the line leaves, so that the top edge does not fill up.
                let neighbours =
                    &points[position.saturating_sub(1)..points.len().min(position + 2)];
                if position == 0 || neighbours.iter().any(|point| self.is_below_top(point)) {
                    self.draw_triangle(at, colour)?;
                }
            } else if !series.is_dashed {
                self.area.draw(&Circle::new(at, DOT_RADIUS, colour.filled()))?;
            }
        }
        Ok(())
    }

    fn legend_left(&self) -> i32 {
        self.plot.right + LEGEND_GAP
    }

    /// The height of the legend's first line, whose letters then reach the top of the plot.
    fn legend_top(&self) -> i32 {
        self.plot.top + LEGEND_FONT as i32 / 2
    }

    fn sample_centre(&self, y: i32) -> Pixel {
        (self.legend_left() + SAMPLE_WIDTH / 2, y)
    }

    /// Returns the height of the legend's first entry.
    fn write_heading(&self, heading: &str) -> Result<i32> {
        let wrapped = text::wrap(heading, HEADING_CHARACTERS);
        self.write_lines(self.legend_left(), self.legend_top(), wrapped.lines().take(1))
    }

    /// Labels the legend's entry at the height `y`, and returns the next one's height.
    fn write_label(&self, y: i32, label: &str, most_lines: usize) -> Result<i32> {
        let wrapped = text::wrap(label, LEGEND_CHARACTERS);
        self.write_lines(self.legend_left() + LABEL_INDENT, y, wrapped.lines().take(most_lines))
    }

    fn write_lines<'t>(
        &self,
        x: i32,
        mut y: i32,
        lines: impl Iterator<Item = &'t str>,
    ) -> Result<i32> {
        let style = font(LEGEND_FONT).pos(Pos::new(HPos::Left, VPos::Center));
        for line in lines {
            self.area.draw_text(line, &style, (x, y))?;
            y += LINE_HEIGHT;
        }
        Ok(y + ENTRY_GAP)
    }

    /// Explains the marks along the top edge, if there are any.
    fn explain_marks(&self, mut y: i32, is_cut: bool) -> Result<()> {
        if is_cut {
            self.draw_triangle(self.sample_centre(y), MARK_COLOUR)?;
            y = self.write_label(y, "off the scale", 1)?;
        }
        if self.figure.points().any(|point| point.y.is_infinite()) {
            self.draw_cross(self.sample_centre(y), MARK_COLOUR)?;
            self.write_label(y, "diverged", 1)?;
        }
        Ok(())
    }
}

fn lines(figure: &Figure, area: &Area<'_>) -> Result<Vec<Hint>> {
    let x_label =
        |x: f64| if figure.x.categories.is_empty() { number_label(x) } else { figure.x.show(x) };
    let x_axis = LabelledScale {
        scale: Scale::horizontal(&figure.x, figure.points().map(|point| point.x)),
        title: &figure.x.label,
        tick_label: &x_label,
    };
    let y_axis = LabelledScale {
        scale: Scale::vertical(figure),
        title: &figure.y,
        tick_label: &number_label,
    };
    let mut canvas = Canvas::new(figure, area, x_axis, y_axis)?;

    let left = canvas.legend_left();
    let mut y = match &figure.family {
        Some(family) => canvas.write_heading(family)?,
        None => canvas.legend_top(),
    };
    for (position, series) in figure.series.iter().enumerate() {
        let colour = series_colour(figure, position);
        canvas.draw_series(series, colour)?;
        canvas.draw_line(vec![(left, y), (left + SAMPLE_WIDTH, y)], colour, series.is_dashed)?;
        let most_lines = (LEGEND_LINES / figure.series.len()).clamp(1, LABEL_LINES);
        y = canvas.write_label(y, &series.label, most_lines)?;
    }
    let is_off_scale = |point: &Point| point.y.is_finite() && canvas.is_above_top(point);
    let is_cut = figure.kind.is_sweep() && figure.points().any(is_off_scale);
    canvas.explain_marks(y + 10, is_cut)?;
    Ok(canvas.hints)
}

fn series_colour(figure: &Figure, position: usize) -> RGBColor {
    if figure.family.is_some() {
        let last = (figure.series.len() - 1).max(1);
        return ViridisRGB::get_color(VIRIDIS_SHARE * position as f64 / last as f64);
    }
    let colour = PALETTE[figure.series[position].colour % PALETTE.len()];
    let [_, red, green, blue] = colour.to_be_bytes();
    RGBColor(red, green, blue)
}

fn heat_map(figure: &Figure, area: &Area<'_>) -> Result<Vec<Hint>> {
    let columns =
        figure.points().map(|point| point.x).sorted_by(f64::total_cmp).dedup().collect_vec();
    let x_axis = LabelledScale {
        scale: Scale::cells(columns.len()),
        title: &figure.x.label,
        tick_label: &|column| cell_label(&figure.x.show(columns[column as usize])),
    };
    let y_axis = LabelledScale {
        scale: Scale::cells(figure.series.len()),
        title: figure.family.as_deref().unwrap_or(""),
        tick_label: &|row| cell_label(&figure.series[row as usize].label),
    };
    let mut canvas = Canvas::new(figure, area, x_axis, y_axis)?;

    let colour_scale = Scale::vertical(figure);
    let best = figure.best_score();
    for (row, series) in figure.series.iter().enumerate() {
        let row = row as f64;
        for point in &series.points {
            let column = columns.partition_point(|&x| x < point.x) as f64;
            let centre @ (x, y) = canvas.pixel(column, row);
            let (left, bottom) = canvas.pixel(column - 0.5, row - 0.5);
            let (right, top) = canvas.pixel(column + 0.5, row + 0.5);
            let fill = if point.y.is_finite() {
                heat_colour(figure, colour_scale.share(point.y))
            } else {
                DIVERGED_CELL_COLOUR
            };
            area.draw(&Rectangle::new([(left, bottom), (right, top)], fill.filled()))?;
            if point.y.is_infinite() {
                canvas.draw_cross(centre, MARK_COLOUR)?;
            } else if Some(point.y) == best {
                canvas.draw_ring(centre)?;
            }
            let radius = (x - left).min(bottom - y);
            canvas.add_hint(centre, radius, series, point);
        }
    }
    heat_map_legend(&canvas, &colour_scale)?;
    Ok(canvas.hints)
}

fn heat_map_legend(canvas: &Canvas<'_, '_>, colour_scale: &Scale) -> Result<()> {
    let left = canvas.legend_left();
    let top = canvas.write_heading(&canvas.figure.y)?;
    let bottom = top + COLOUR_BAR_HEIGHT;
    for y in (top..bottom).step_by(COLOUR_BAR_STRIPE as usize) {
        let middle = y + COLOUR_BAR_STRIPE / 2;
        let fill =
            heat_colour(canvas.figure, f64::from(bottom - middle) / f64::from(COLOUR_BAR_HEIGHT));
        // Stripes overlap by a pixel, so that no seam shows.
        let corners = [(left, y), (left + SAMPLE_WIDTH, y + COLOUR_BAR_STRIPE + 1)];
        canvas.area.draw(&Rectangle::new(corners, fill.filled()))?;
    }
    for tick in &colour_scale.ticks {
        canvas.write_label(colour_scale.map(tick, (bottom, top)), &number_label(*tick), 1)?;
    }
    let below_bar = bottom + 50;
    canvas.draw_ring(canvas.sample_centre(below_bar))?;
    let next = canvas.write_label(below_bar, "best", 1)?;
    canvas.explain_marks(next, false)
}

/// Pale for the better end of the scale, and dark for the worse.
fn heat_colour(figure: &Figure, share: f64) -> RGBColor {
    let paleness = if figure.kind.better() == Some(Better::More) { share } else { 1.0 - share };
    ViridisRGB::get_color(paleness.clamp(0.0, 1.0))
}

fn cell_label(label: &str) -> String {
    match label.parse() {
        Ok(number) if label.len() > CELL_LABEL_CHARACTERS => rounded(number, 2),
        _ => label.to_owned(),
    }
}

//! Drawing a figure with plotters.

use anyhow::Result;
use itertools::Itertools;
use plotters::coord::Shift;
use plotters::coord::ranged1d::Ranged;
use plotters::element::DashedPathElement;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use serde::Serialize;

use super::figure::{Figure, Kind, Point, Series};
use super::scale::Scale;
use crate::text::{self, printable, rounded};

/// Twice the size that it is shown at, because plotters rounds to whole units.
pub const SIZE: (u32, u32) = (1400, 840);
const LEGEND_CHARACTERS: usize = 23;
const LINE: u32 = 4;
/// The most points of a series that show their value on hover.
const HINTS: usize = 100;

/// Okabe and Ito's colours, which stay apart for colour-blind readers, then four of Paul Tol's.
const PALETTE: [u32; 11] = [
    0x0072b2, 0xd55e00, 0x009e73, 0xcc79a7, 0xe69f00, 0x56b4e9, 0x000000, 0x332288, 0x999933,
    0x882255, 0x888888,
];

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Pixel = (i32, i32);

pub struct Drawing {
    pub svg: String,
    pub hints: Vec<Hint>,
}

/// A spot that shows a value when the pointer rests on it.
#[derive(Serialize)]
pub struct Hint {
    at: Pixel,
    radius: i32,
    text: String,
}

struct Canvas<'a, 'b> {
    figure: &'a Figure,
    area: &'a Area<'b>,
    x: Scale,
    y: Scale,
    /// The plot's left and right, and its bottom and top.
    across: (i32, i32),
    up: (i32, i32),
    hints: Vec<Hint>,
}

pub fn draw(figure: &Figure) -> Result<Drawing> {
    let mut svg = String::new();
    let hints = {
        let area = SVGBackend::with_string(&mut svg, SIZE).into_drawing_area();
        area.fill(&WHITE)?;
        let hints = if figure.kind == Kind::HeatMap {
            heat_map(figure, &area)
        } else {
            lines(figure, &area)
        }?;
        area.present()?;
        hints
    };
    Ok(Drawing { svg, hints })
}

fn font(size: u32) -> TextStyle<'static> {
    ("sans-serif", size).into_font().color(&RGBColor(34, 34, 34))
}

fn tick_label(value: f64) -> String {
    if value == 0.0 || (1e-4..1e6).contains(&value.abs()) {
        text::exact(value)
    } else {
        format!("{value:e}")
    }
}

impl<'a, 'b> Canvas<'a, 'b> {
    /// Draws the axes. `names` label the ticks of x and y.
    fn new(
        figure: &'a Figure,
        area: &'a Area<'b>,
        [x, y]: [Scale; 2],
        y_label: &str,
        names: [&dyn Fn(f64) -> String; 2],
    ) -> Result<Self> {
        let mut builder = ChartBuilder::on(area);
        let labels = figure
            .series
            .iter()
            .map(|it| &it.label)
            .chain([&figure.y])
            .map(|it| it.chars().count());
        let legend_width = 100 + 13 * labels.max().unwrap_or(0).clamp(12, LEGEND_CHARACTERS) as u32;
        builder.margin(30).margin_right(legend_width).x_label_area_size(100).y_label_area_size(150);
        let mut chart = builder.build_cartesian_2d(x.clone(), y.clone())?;
        chart
            .configure_mesh()
            .light_line_style(TRANSPARENT)
            .bold_line_style(RGBColor(232, 232, 232).stroke_width(2))
            .axis_style(BLACK.stroke_width(2))
            .set_all_tick_mark_size(10)
            .label_style(font(31))
            .axis_desc_style(font(36))
            .x_desc(printable(&figure.x.label))
            .y_desc(printable(y_label))
            .x_label_formatter(&|&value| printable(&names[0](value)))
            .y_label_formatter(&|&value| printable(&names[1](value)))
            .draw()?;
        let (across, up) = chart.plotting_area().get_pixel_range();
        Ok(Self {
            figure,
            area,
            x,
            y,
            across: (across.start, across.end - 1),
            up: (up.end - 1, up.start),
            hints: Vec::new(),
        })
    }

    fn pixel(&self, x: f64, y: f64) -> Pixel {
        (self.x.map(&x, self.across), self.y.map(&y, self.up))
    }

    fn hint(&mut self, at: Pixel, radius: i32, series: &Series, point: &Point) {
        let Figure { x, y, family, .. } = self.figure;
        let value = if point.y.is_finite() { rounded(point.y, 4) } else { "diverged".to_owned() };
        let name = family
            .as_ref()
            .map_or(series.label.clone(), |family| format!("{family} = {}", series.label));
        self.hints.push(Hint {
            at,
            radius,
            text: format!("{name}\n{} = {}\n{y}: {value}", x.label, x.show(point.x)),
        });
    }

    fn line(&self, pixels: Vec<Pixel>, colour: RGBColor, is_dashed: bool) -> Result<()> {
        let style = colour.stroke_width(LINE);
        match is_dashed {
            true => self.area.draw(&DashedPathElement::new(pixels, 12, 9, style)),
            false => self.area.draw(&PathElement::new(pixels, style)),
        }?;
        Ok(())
    }

    /// The series' line, cut where it leaves by the top.
    fn clipped(&self, points: &[Point]) -> Vec<Vec<Pixel>> {
        let mut pieces = vec![Vec::new()];
        for (at, point) in points.iter().enumerate() {
            let (here, height) = (self.pixel(point.x, point.y), self.y.share(point.y));
            if let Some(last) = at
                .checked_sub(1)
                .map(|last| &points[last])
                .filter(|it| it.y.is_finite() && point.y.is_finite())
            {
                let (before, from) = (self.y.share(last.y), self.pixel(last.x, last.y).0);
                if let Some(piece) = pieces.last_mut().filter(|_| (before > 1.0) != (height > 1.0))
                {
                    let share = (1.0 - before) / (height - before);
                    piece.push((from + (f64::from(here.0 - from) * share) as i32, self.up.1));
                }
            }
            match pieces.last_mut() {
                Some(piece) if height <= 1.0 => piece.push(here),
                _ => pieces.push(Vec::new()),
            }
        }
        pieces.into_iter().filter(|piece| piece.len() > 1).collect()
    }

    fn series(&mut self, series: &Series, colour: RGBColor) -> Result<()> {
        let spread = series
            .points
            .iter()
            .filter(|it| it.low.is_finite() && it.high.is_finite() && self.y.share(it.y) <= 1.0);
        let bars =
            spread.map(|it| (self.pixel(it.x, it.low), self.pixel(it.x, it.high))).collect_vec();
        let has_markers = self.figure.kind == Kind::Sweep && series.points.len() <= 50
            || series.points.len() == 1;
        if has_markers {
            bars.iter().try_for_each(|bar| {
                self.area.draw(&PathElement::new([bar.0, bar.1], colour.stroke_width(2)))
            })?;
        } else if !bars.is_empty() {
            let outline = bars.iter().map(|bar| bar.0).chain(bars.iter().rev().map(|bar| bar.1));
            self.area.draw(&Polygon::new(outline.collect_vec(), colour.mix(0.2)))?;
        }
        self.clipped(&series.points)
            .into_iter()
            .try_for_each(|piece| self.line(piece, colour, series.is_dashed))?;
        let first_diverged = series.points.iter().position(|point| point.y.is_infinite());
        for (position, point) in series.points.iter().enumerate() {
            let at = self.pixel(point.x, point.y);
            if point.y.is_infinite() && (has_markers || first_diverged == Some(position)) {
                self.area.draw(&Cross::new(at, 9, colour.stroke_width(LINE)))?;
            } else if has_markers && self.y.share(point.y) > 1.0 {
                // Only where the line leaves, so that the top edge does not fill up.
                let near = &series.points
                    [position.saturating_sub(1)..series.points.len().min(position + 2)];
                if position == 0 || near.iter().any(|it| self.y.share(it.y) <= 1.0) {
                    self.area.draw(&TriangleMarker::new(at, 9, colour.filled()))?;
                }
            } else if has_markers && !series.is_dashed {
                self.area.draw(&Circle::new(at, 6, colour.filled()))?;
            }
            if position % series.points.len().div_ceil(HINTS) == 0 {
                self.hint(at, 12, series, point);
            }
        }
        Ok(())
    }

    /// Writes a line of the legend at the height `y`, wrapped, and returns the next one's height.
    fn legend(&self, indent: i32, mut y: i32, label: &str, most_lines: usize) -> Result<i32> {
        let style = font(29).pos(Pos::new(HPos::Left, VPos::Center));
        for line in text::wrap(label, LEGEND_CHARACTERS + if indent == 0 { 4 } else { 0 })
            .lines()
            .take(most_lines)
        {
            self.area.draw_text(line, &style, (self.across.1 + 30 + indent, y))?;
            y += 30;
        }
        Ok(y + 12)
    }

    /// Explains the marks along the top edge, if there are any.
    fn explain_marks(&self, mut y: i32, is_cut: bool) -> Result<()> {
        let grey = RGBColor(90, 90, 90);
        if is_cut {
            self.area.draw(&TriangleMarker::new((self.across.1 + 52, y), 9, grey.filled()))?;
            y = self.legend(58, y, "off the scale", 1)?;
        }
        if self.figure.points().any(|point| point.y.is_infinite()) {
            self.area.draw(&Cross::new((self.across.1 + 52, y), 9, grey.stroke_width(LINE)))?;
            self.legend(58, y, "diverged", 1)?;
        }
        Ok(())
    }
}

fn lines(figure: &Figure, area: &Area<'_>) -> Result<Vec<Hint>> {
    let scales =
        [Scale::across(&figure.x, figure.points().map(|point| point.x)), Scale::upwards(figure)];
    let x_name =
        |x: f64| if figure.x.categories.is_empty() { tick_label(x) } else { figure.x.show(x) };
    let mut canvas = Canvas::new(figure, area, scales, &figure.y, [&x_name, &tick_label])?;
    let (left, mut y) = (canvas.across.1 + 30, canvas.up.1 + 14);
    if let Some(family) = &figure.family {
        y = canvas.legend(0, y, family, 1)?;
    }
    for (position, series) in figure.series.iter().enumerate() {
        let [_, red, green, blue] = PALETTE[series.colour % PALETTE.len()].to_be_bytes();
        // Viridis, short of its pale end.
        let ordered = || {
            ViridisRGB::get_color(0.88 * position as f64 / (figure.series.len() - 1).max(1) as f64)
        };
        let colour = if figure.family.is_some() { ordered() } else { RGBColor(red, green, blue) };
        canvas.series(series, colour)?;
        canvas.line(vec![(left, y), (left + 44, y)], colour, series.is_dashed)?;
        y = canvas.legend(58, y, &series.label, (20 / figure.series.len()).clamp(1, 4))?;
    }
    let is_cut = figure.kind == Kind::Sweep
        && figure.points().any(|it| it.y.is_finite() && canvas.y.share(it.y) > 1.0);
    canvas.explain_marks(y + 10, is_cut)?;
    Ok(canvas.hints)
}

fn heat_map(figure: &Figure, area: &Area<'_>) -> Result<Vec<Hint>> {
    let columns =
        figure.points().map(|point| point.x).sorted_by(f64::total_cmp).dedup().collect_vec();
    let (scales, colours) =
        ([Scale::cells(columns.len()), Scale::cells(figure.series.len())], Scale::upwards(figure));
    let short = |name: String| {
        name.parse().ok().filter(|_| name.len() > 6).map_or(name, |it| rounded(it, 2))
    };
    let (x_name, y_name) = (
        |x: f64| short(figure.x.show(columns[x as usize])),
        |y: f64| short(figure.series[y as usize].label.clone()),
    );
    let mut canvas = Canvas::new(
        figure,
        area,
        scales,
        figure.family.as_deref().unwrap_or(""),
        [&x_name, &y_name],
    )?;
    let colour = |share: f64| ViridisRGB::get_color(1.0 - share.clamp(0.0, 1.0));
    let best = figure.points().map(|point| point.y).fold(f64::INFINITY, f64::min);
    for (row, series) in (0_u32..).map(f64::from).zip(&figure.series) {
        for point in &series.points {
            let column = columns.partition_point(|&x| x < point.x) as f64;
            let (corners, centre) = (
                [-0.5, 0.5].map(|it| canvas.pixel(column + it, row + it)),
                canvas.pixel(column, row),
            );
            let fill = if point.y.is_finite() {
                colour(colours.share(point.y))
            } else {
                RGBColor(225, 225, 225)
            };
            area.draw(&Rectangle::new(corners, fill.filled()))?;
            if point.y.is_infinite() {
                area.draw(&Cross::new(centre, 9, RGBColor(90, 90, 90).stroke_width(LINE)))?;
            } else if point.y == best {
                area.draw(&Circle::new(centre, 10, BLACK.stroke_width(LINE)))?;
            }
            canvas.hint(
                centre,
                (centre.0 - corners[0].0).min(corners[0].1 - centre.1),
                series,
                point,
            );
        }
    }
    let (left, top) = (canvas.across.1 + 30, canvas.legend(0, canvas.up.1 + 14, &figure.y, 1)?);
    let bottom = top + 480;
    for y in (top..bottom).step_by(8) {
        let fill = colour(f64::from(bottom - y - 4) / f64::from(bottom - top));
        area.draw(&Rectangle::new([(left, y), (left + 44, y + 9)], fill.filled()))?;
    }
    for tick in &colours.ticks {
        canvas.legend(58, colours.map(tick, (bottom, top)), &tick_label(*tick), 1)?;
    }
    area.draw(&Circle::new((left + 22, bottom + 50), 10, BLACK.stroke_width(LINE)))?;
    canvas.explain_marks(canvas.legend(58, bottom + 50, "best", 1)?, false)?;
    Ok(canvas.hints)
}

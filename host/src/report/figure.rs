//! What a figure shows, apart from how it is drawn.

use std::path::Path;

use anyhow::Result;

use crate::results::exports::write_csv;
use crate::text::exact;

/// More lines than this cannot be told apart.
pub const MOST_SERIES: usize = 12;

pub struct Figure {
    /// The stem of its files' names.
    pub name: String,
    pub caption: String,
    pub x: Axis,
    pub y: String,
    pub kind: Kind,
    /// What the series' labels are values of, if they have an order.
    pub family: Option<String>,
    pub series: Vec<Series>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// Many points, with a band.
    Curves,
    /// Few points, each with a marker and an error bar. The worst may be left off the top.
    Sweep,
    /// A row of cells for each series, coloured by y.
    HeatMap,
}

#[derive(Clone, Default)]
pub struct Axis {
    pub label: String,
    pub is_log: bool,
    /// If the values are not numbers: the names of 0, 1, 2 and so on.
    pub categories: Vec<String>,
}

pub struct Series {
    pub label: String,
    /// Its place in the palette, so that an entry has one colour in all figures.
    pub colour: usize,
    pub is_dashed: bool,
    pub points: Vec<Point>,
}

/// y is infinite where a run diverged, and NaN where there is no value.
#[derive(Clone, Copy)]
pub struct Point {
    pub x: f64,
    pub y: f64,
    pub low: f64,
    pub high: f64,
}

impl Point {
    pub fn with_error(x: f64, (y, error): (f64, f64)) -> Self {
        Self { x, y, low: y - error, high: y + error }
    }

    pub fn bare(x: f64, y: f64) -> Self {
        Self::with_error(x, (y, f64::NAN))
    }
}

impl Series {
    pub fn new(
        label: impl Into<String>,
        colour: usize,
        points: impl IntoIterator<Item = Point>,
    ) -> Self {
        Self {
            label: label.into(),
            colour,
            is_dashed: false,
            points: points.into_iter().filter(|it| !it.y.is_nan()).collect(),
        }
    }

    pub fn dashed(self) -> Self {
        Self { is_dashed: true, ..self }
    }
}

impl Axis {
    pub fn linear(label: impl Into<String>) -> Self {
        Self { label: label.into(), ..Self::default() }
    }

    /// Logarithmic if that spaces these increasing values more evenly.
    pub fn for_values(label: impl Into<String>, values: &[f64]) -> Self {
        let unevenness = |map: fn(f64) -> f64| {
            let gaps = values.windows(2).map(|pair| map(pair[1]) - map(pair[0]));
            gaps.clone().fold(0.0, f64::max) / gaps.sum::<f64>()
        };
        let is_wide =
            values.len() >= 3 && values[0] > 0.0 && values[values.len() - 1] >= 8.0 * values[0];
        Self { is_log: is_wide && unevenness(f64::ln) < unevenness(|it| it), ..Self::linear(label) }
    }

    pub fn show(&self, x: f64) -> String {
        self.categories.get(x as usize).cloned().unwrap_or_else(|| exact(x))
    }
}

impl Figure {
    pub fn points(&self) -> impl Iterator<Item = &Point> + Clone {
        self.series.iter().flat_map(|series| &series.points)
    }

    pub fn write_csv(&self, path: &Path) -> Result<()> {
        write_csv(path, |csv| {
            csv.row(
                &[self.family.as_deref().unwrap_or("series"), &self.x.label, &self.y],
                &["low", "high"],
            )?;
            for (series, point) in
                self.series.iter().flat_map(|it| it.points.iter().map(move |point| (it, point)))
            {
                csv.row(
                    &[&series.label, &self.x.show(point.x)],
                    &[point.y, point.low, point.high].map(exact),
                )?;
            }
            Ok(())
        })
    }
}

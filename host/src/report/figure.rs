//! What a figure shows, apart from how it is drawn.

use anyhow::Result;

use crate::analysis::Mean;
use crate::metrics::Better;
use crate::results::Outputs;
use crate::text::exact;

/// More lines than this cannot be told apart.
pub const MOST_SERIES: usize = 12;

/// An axis can be logarithmic if it has so many values, and they span this ratio.
const FEWEST_LOG_VALUES: usize = 3;
const LEAST_LOG_RATIO: f64 = 8.0;

pub struct Figure {
    /// The stem of its files' names.
    pub name: String,
    pub caption: String,
    pub x: XAxis,
    pub y: String,
    pub kind: Plot,
    /// What the series' labels are values of, if they have an order.
    pub family: Option<String>,
    pub series: Vec<Series>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Plot {
    /// Many points, with a band.
    Curves,
    /// Few scores, each with a marker and an error bar. If less is better, the worst may be left
    /// off the top.
    Sweep(Better),
    /// A row of cells for each series, coloured by its score.
    HeatMap(Better),
}

#[derive(Clone, Default)]
pub struct XAxis {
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

impl Plot {
    /// Which way is better, if y is a score that is compared across the figure.
    pub fn better(self) -> Option<Better> {
        match self {
            Self::Curves => None,
            Self::Sweep(better) | Self::HeatMap(better) => Some(better),
        }
    }

    pub fn is_sweep(self) -> bool {
        matches!(self, Self::Sweep(_))
    }

    pub fn is_heat_map(self) -> bool {
        matches!(self, Self::HeatMap(_))
    }
}

impl Point {
    pub fn with_error(x: f64, Mean { value, error }: Mean) -> Self {
        Self { x, y: value, low: value - error, high: value + error }
    }

    pub fn bare(x: f64, y: f64) -> Self {
        Self { x, y, low: f64::NAN, high: f64::NAN }
    }
}

impl Series {
    pub fn new(
        label: impl Into<String>,
        colour: usize,
        points: impl IntoIterator<Item = Point>,
    ) -> Self {
        let points = points.into_iter().filter(|point| !point.y.is_nan()).collect();
        Self { label: label.into(), colour, is_dashed: false, points }
    }

    pub fn dashed(self) -> Self {
        Self { is_dashed: true, ..self }
    }
}

impl XAxis {
    pub fn linear(label: impl Into<String>) -> Self {
        Self { label: label.into(), ..Self::default() }
    }

    /// Logarithmic if that spaces these increasing values more evenly.
    pub fn for_values(label: impl Into<String>, values: &[f64]) -> Self {
        let is_wide = values.len() >= FEWEST_LOG_VALUES
            && values[0] > 0.0
            && values[values.len() - 1] >= LEAST_LOG_RATIO * values[0];
        let logarithms: Vec<f64> = values.iter().map(|value| value.ln()).collect();
        let is_log = is_wide && widest_gap(&logarithms) < widest_gap(values);
        Self { is_log, ..Self::linear(label) }
    }

    pub fn show(&self, x: f64) -> String {
        self.categories.get(x as usize).cloned().unwrap_or_else(|| exact(x))
    }
}

/// As a share of the whole range.
fn widest_gap(increasing: &[f64]) -> f64 {
    let gaps = increasing.windows(2).map(|pair| pair[1] - pair[0]);
    gaps.clone().fold(0.0, f64::max) / gaps.sum::<f64>()
}

impl Figure {
    pub fn points(&self) -> impl Iterator<Item = &Point> + Clone {
        self.series.iter().flat_map(|series| &series.points)
    }

    pub fn is_empty(&self) -> bool {
        self.points().next().is_none()
    }

    /// The best of its scores that are finite.
    pub fn best_score(&self) -> Option<f64> {
        let scores = self.points().map(|point| point.y).filter(|score| score.is_finite());
        match self.kind.better()? {
            Better::Less => scores.reduce(f64::min),
            Better::More => scores.reduce(f64::max),
        }
    }

    pub fn write_csv(&self, outputs: &mut Outputs, name: &str) -> Result<()> {
        outputs.write_csv(name, |csv| {
            let family = self.family.as_deref().unwrap_or("series");
            csv.row(&[family, &self.x.label, &self.y], &["low", "high"])?;
            for series in &self.series {
                for point in &series.points {
                    let numbers = [point.y, point.low, point.high].map(exact);
                    csv.row(&[&series.label, &self.x.show(point.x)], &numbers)?;
                }
            }
            Ok(())
        })
    }
}

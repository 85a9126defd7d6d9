//! A figure of lines or dots.

use std::io::Write;

use anyhow::Result;
use itertools::Itertools;
use serde::ser::{Serialize, Serializer};

use super::axis::{Axis, shortened};
use super::data::Data;
use super::focus::{Focus, y_axis};
use super::style::Style;
use crate::analysis::{self, Mean};
use crate::metrics::Better;
use crate::text::{self, exact};

/// More lines than this cannot be told apart. The page's legend can show the others.
pub const MOST_SHOWN: usize = 12;
/// The most lines that the page holds, and the most points in one and in all.
const MOST_HELD: usize = 100;
const MOST_POINTS_IN_A_LINE: usize = 1000;
const MOST_POINTS: usize = 20_000;
/// The most lines that a note names.
const MOST_NAMES: usize = 4;
/// A sweep of more points than this has a band, and no dots or error bars.
const MOST_DOTS: usize = 32;

#[derive(serde::Serialize)]
pub struct Chart {
    pub x: Axis,
    pub y: Axis,
    /// What the series' labels are values of, if they are not entries.
    pub family: Option<String>,
    /// As the legend lists them.
    pub series: Vec<Series>,
}

#[derive(serde::Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Series {
    pub label: String,
    /// The parameters that it holds still.
    pub settings: String,
    /// Its name for a reader.
    pub legend: String,
    pub style: Style,
    pub has_line: bool,
    /// Each with an error bar. Without them, errors are a band.
    pub has_dots: bool,
    /// The winner and the truth are drawn thickest.
    pub is_bold: bool,
    /// Whether the scale follows it.
    pub matters: bool,
    pub is_hidden: bool,
    pub points: Vec<Point>,
}

/// y is infinite, on the worse side, where a run diverged. NaN is a value that there is none of.
#[derive(Clone, Copy)]
pub struct Point {
    pub x: f64,
    pub y: f64,
    pub low: f64,
    pub high: f64,
}

impl Point {
    pub fn with_error(x: f64, Mean { value, error }: Mean) -> Self {
        Self { x, y: value, low: value - error, high: value + error }
    }

    /// One for each x that has a mean.
    pub fn all_with_errors(xs: &[f64], means: impl IntoIterator<Item = Mean>) -> Vec<Self> {
        xs.iter().zip(means).map(|(&x, mean)| Self::with_error(x, mean)).collect()
    }

    pub fn bare(x: f64, y: f64) -> Self {
        Self { x, y, low: f64::NAN, high: f64::NAN }
    }
}

/// As a list, to keep the page small.
impl Serialize for Point {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        [self.x, self.y, self.low, self.high].map(analysis::Number).serialize(serializer)
    }
}

impl Series {
    pub fn new(label: &str, style: Style, points: impl IntoIterator<Item = Point>) -> Self {
        Self {
            label: label.to_owned(),
            settings: String::new(),
            legend: label.to_owned(),
            style,
            has_line: true,
            has_dots: false,
            is_bold: false,
            matters: true,
            is_hidden: false,
            points: points.into_iter().filter(|point| !point.y.is_nan()).collect(),
        }
    }

    /// For the few scores of a sweep.
    pub fn dotted(self) -> Self {
        Self { has_dots: self.points.len() <= MOST_DOTS, ..self }
    }

    /// For points that make no line.
    pub fn scattered(self) -> Self {
        Self { has_dots: true, has_line: false, ..self }
    }

    pub fn best(&self, better: Better) -> Option<&Point> {
        let finite = self.points.iter().filter(|point| point.y.is_finite());
        finite.min_by(|a, b| better.signed(a.y).total_cmp(&better.signed(b.y)))
    }

    /// Keeps every `stride`th point, the last, the least, the greatest and the first that diverged.
    fn thin(&mut self, stride: usize) {
        let least = self.best(Better::Less);
        let greatest = self.best(Better::More);
        let diverged = self.points.iter().find(|point| point.y.is_infinite());
        let landmarks = [least, greatest, diverged, self.points.last()];
        let kept_xs = landmarks.into_iter().flatten().map(|point| point.x).collect_vec();
        let mut thinned = Vec::new();
        for (position, &point) in self.points.iter().enumerate() {
            if position % stride == 0 || kept_xs.contains(&point.x) {
                thinned.push(point);
            }
        }
        self.points = thinned;
    }
}

impl Chart {
    /// `series` go from best to worst, as only the first few are shown, unless some are hidden already.
    pub fn new(x: Axis, y_label: impl ToString, focus: Focus, mut series: Vec<Series>) -> Self {
        for late in series.iter_mut().filter(|series| !series.is_hidden).skip(MOST_SHOWN) {
            late.is_hidden = true;
        }
        for series in &mut series {
            series.has_dots |= series.points.len() == 1;
            for point in series.points.iter_mut().filter(|point| point.y.is_infinite()) {
                *point = Point::bare(point.x, focus.worst());
            }
        }
        // A first point that a logarithmic axis has no place for must not stretch the other.
        let is_off_axis = |point: &mut Point| x.is_log && point.x <= 0.0;
        let set_aside =
            |series: &mut Series| series.points.extract_if(.., is_off_axis).collect_vec();
        let firsts = series.iter_mut().map(set_aside).collect_vec();
        let y = y_axis(y_label, &x, focus, &mut series);
        for (series, first) in series.iter_mut().zip(firsts) {
            series.points.splice(..0, first);
        }
        Self { x, y, family: None, series }
    }

    pub fn has_errors(&self) -> bool {
        self.series.iter().flat_map(|series| &series.points).any(|point| point.low.is_finite())
    }

    /// Cuts it down to what can be drawn. Returns a note for each cut.
    pub fn trim(&mut self) -> Vec<String> {
        let hidden = self.series.iter().filter(|series| series.is_hidden);
        let hidden = hidden.map(|series| series.label.clone()).collect_vec();
        let mut notes = Vec::new();
        if !hidden.is_empty() {
            let family = self.family.as_ref().map_or_default(|family| format!("{family} "));
            let labels = hidden.iter().map(|label| shortened(label)).collect_vec();
            notes.push(format!(
                "Hidden to make room: {family}{}.",
                analysis::list(&labels, MOST_NAMES)
            ));
        }
        let room = MOST_HELD - MOST_SHOWN;
        if hidden.len() > room {
            let mut hidden_so_far = 0;
            self.series.retain(|series| {
                hidden_so_far += usize::from(series.is_hidden);
                !series.is_hidden || hidden_so_far <= room
            });
            let lines = text::count((hidden.len() - room) as u64, "line");
            notes.push(format!("The page does not hold the last {lines}."));
        }
        let longest = self.series.iter().map(|series| series.points.len()).max().unwrap_or(0);
        let most_in_a_line = MOST_POINTS_IN_A_LINE.min(MOST_POINTS / self.series.len());
        let stride = longest.div_ceil(most_in_a_line);
        if stride > 1 {
            self.series.iter_mut().for_each(|series| series.thin(stride));
            let points = text::count(longest as u64, "point");
            notes.push(format!(
                "Thinned to one in {stride} of a line's {points}, with its extremes."
            ));
        }
        notes
    }

    /// `page/saving.js` writes the same columns.
    pub fn write_csv(&self, data: &mut Data<'_, impl Write>) -> Result<()> {
        let family = self.family.as_deref().unwrap_or("series");
        data.header(&[family, &self.x.label, &self.y.label, "low", "high", "settings"])?;
        for series in &self.series {
            for point in &series.points {
                let x = self.x.show(point.x);
                let [y, low, high] = [point.y, point.low, point.high].map(exact);
                data.row(&[&series.label, &x, &y, &low, &high, &series.settings])?;
            }
        }
        Ok(())
    }
}

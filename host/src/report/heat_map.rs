//! A figure of scores as colours, over two parameters.

use std::io::Write;

use anyhow::Result;

use super::axis::Axis;
use super::data::Data;
use crate::analysis::Mean;
use crate::metrics::Better;
use crate::text::{self, exact};

/// The most rows and columns that can be seen, and so the most cells.
const MOST_ALONG_A_SIDE: usize = 64;

pub struct HeatMap {
    pub x: Axis,
    pub y: Axis,
    pub colours: Axis,
    pub better: Better,
    /// Whether the cells fill both axes' categories. If not, they are dots.
    pub is_grid: bool,
    pub cells: Vec<Cell>,
}

/// Its score is infinite if a run diverged.
#[derive(Clone, Copy)]
pub struct Cell {
    pub x: f64,
    pub y: f64,
    pub score: Mean,
}

impl HeatMap {
    /// The position of the best cell.
    pub fn best(&self) -> Option<usize> {
        let finite = self.cells.iter().enumerate().filter(|(_, cell)| cell.score.value.is_finite());
        let loss = |cell: &Cell| self.better.signed(cell.score.value);
        finite.min_by(|(_, a), (_, b)| loss(a).total_cmp(&loss(b))).map(|(position, _)| position)
    }

    /// Cuts it down to what can be drawn, keeping the best cell. Returns a note if it did.
    pub fn trim(&mut self) -> Vec<String> {
        let all = self.cells.len();
        let best = self.best().unwrap_or(0);
        if self.is_grid {
            let Some(&Cell { x, y, .. }) = self.cells.get(best) else { return Vec::new() };
            thin_axis(&mut self.x, x, &mut self.cells, |cell| &mut cell.x);
            thin_axis(&mut self.y, y, &mut self.cells, |cell| &mut cell.y);
        } else {
            let stride = all.div_ceil(MOST_ALONG_A_SIDE.pow(2)).max(1);
            self.cells = self.cells.iter().skip(best % stride).step_by(stride).copied().collect();
        }
        if self.cells.len() == all {
            return Vec::new();
        }
        let kept = text::count(self.cells.len() as u64, "configuration");
        vec![format!("Thinned evenly to {kept} of {all}, with the best.")]
    }

    pub fn write_csv(&self, data: &mut Data<'_, impl Write>) -> Result<()> {
        let own = [&self.y.label, &self.x.label, &self.colours.label, "low", "high"];
        data.header(&own)?;
        for &Cell { x, y, score: Mean { value, error } } in &self.cells {
            let value = if value.is_finite() { value } else { self.better.signed(f64::INFINITY) };
            let own = [
                self.y.show(y),
                self.x.show(x),
                exact(value),
                exact(value - error),
                exact(value + error),
            ];
            data.row(&own)?;
        }
        Ok(())
    }
}

/// Keeps evenly spaced categories, among them the one at `kept`, and the cells that are in them.
fn thin_axis(axis: &mut Axis, kept: f64, cells: &mut Vec<Cell>, place: fn(&mut Cell) -> &mut f64) {
    let stride = axis.categories.len().div_ceil(MOST_ALONG_A_SIDE);
    let first = kept as usize % stride;
    let categories = axis.categories.iter().skip(first).step_by(stride).cloned().collect();
    *axis = Axis::of_categories(&axis.label, categories);
    cells.retain_mut(|cell| {
        let position = *place(cell) as usize;
        *place(cell) = (position / stride) as f64;
        position % stride == first
    });
}

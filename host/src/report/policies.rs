//! The greedy policy that each winner learned on a grid, as arrows.

use anyhow::Result;
use itertools::Itertools;
use plotters::prelude::*;

use super::drawn::DrawnProblem;
use super::svg::{self, Drawing, Hint, Pixel, SIZE};
use crate::problem::Grid;
use crate::results::{Outputs, Results};
use crate::text::{exact, printable};

const MARGIN: i32 = 30;
const TITLE_HEIGHT: i32 = 60;
/// As shares of a cell's side: the longest arrow from the centre, its head, and half its width.
const ARROW_LENGTH: f64 = 0.46;
const HEAD_LENGTH: f64 = 0.2;
const HEAD_WIDTH: f64 = 0.12;
/// A smaller share of the runs gets no arrow.
const LEAST_SHARE: f64 = 0.05;

const CELL_COLOUR: RGBColor = RGBColor(247, 247, 247);
const START_COLOUR: RGBColor = RGBColor(255, 232, 170);
const BLANK_COLOUR: RGBColor = RGBColor(190, 190, 190);
const ARROW_COLOUR: RGBColor = RGBColor(0, 70, 130);

pub struct PolicyMap<'a> {
    title: String,
    pub caption: String,
    grid: &'a Grid,
    /// For each state and action, the share of the runs in which it is the greedy one.
    shares: Vec<f64>,
}

/// One for each of the problem's entries, if it is a grid.
pub fn maps<'a>(folders: &[&'a Results], problem: &DrawnProblem<'_>) -> Vec<PolicyMap<'a>> {
    let mut maps = Vec::new();
    for contender in &problem.contenders {
        let stored =
            folders[contender.folder].manifest.problem_of(contender.tuning.configurations[0]);
        let shares = contender.values.means().map(|mean| mean.value).collect_vec();
        let fits = |grid: &&Grid| {
            !shares.is_empty() && shares.len() == grid.cells.len() * grid.moves.len()
        };
        let Some(grid) = stored.grid.as_ref().filter(fits) else { continue };
        let title = contender.title();
        let caption = format!(
            "The greedy policy of {title} on {}, at the end of up to 100 runs. An arrow is darker the \
             more runs choose it. Episodes start in yellow, and the learner is never in grey.",
            problem.name
        );
        maps.push(PolicyMap { title, caption, grid, shares });
    }
    maps
}

impl PolicyMap<'_> {
    /// Each state that can be reached, with its cell and its actions' shares.
    fn states(&self) -> impl Iterator<Item = (u32, [i32; 2], &[f64])> + Clone {
        let states =
            itertools::izip!(0.., &self.grid.cells, self.shares.chunks(self.grid.moves.len()));
        states.filter_map(|(state, &cell, shares)| Some((state, cell?, shares)))
    }

    pub fn write_csv(&self, outputs: &mut Outputs, name: &str) -> Result<()> {
        outputs.write_csv(name, |csv| {
            csv.text_row(&["state", "row", "column", "action", "share"])?;
            for (state, [row, column], shares) in self.states() {
                for (action, &share) in shares.iter().enumerate() {
                    let place = [state.to_string(), row.to_string(), column.to_string()];
                    csv.row(&place, &[action.to_string(), exact(share)])?;
                }
            }
            Ok(())
        })
    }

    pub fn draw(&self) -> Result<Drawing> {
        let count =
            |axis: usize| self.states().map(|(_, cell, _)| cell[axis] + 1).fold(1, i32::max);
        let (rows, columns) = (count(0), count(1));
        let width = SIZE.0 as i32 - 2 * MARGIN;
        let height = SIZE.1 as i32 - 2 * MARGIN - TITLE_HEIGHT;
        let side = (width / columns).min(height / rows);
        let left = MARGIN + (width - side * columns) / 2;
        let top = MARGIN + TITLE_HEIGHT;
        let corner = |row: i32, column: i32| (left + side * column, top + side * row);

        svg::draw_with(|area| {
            area.draw_text(&printable(&self.title), &svg::title_font(), (left, MARGIN))?;
            area.draw(&Rectangle::new(
                [corner(0, 0), corner(rows, columns)],
                BLANK_COLOUR.filled(),
            ))?;
            let mut hints = Vec::new();
            for (state, [row, column], shares) in self.states() {
                let (x, y) = corner(row, column);
                let colour =
                    if self.grid.starts.contains(&state) { START_COLOUR } else { CELL_COLOUR };
                area.draw(&Rectangle::new(
                    [(x + 1, y + 1), (x + side - 1, y + side - 1)],
                    colour.filled(),
                ))?;
                let centre = (x + side / 2, y + side / 2);
                for (&way, &share) in self.grid.moves.iter().zip(shares) {
                    if share >= LEAST_SHARE {
                        area.draw(&Polygon::new(
                            arrow(centre, way, side),
                            ARROW_COLOUR.mix(share),
                        ))?;
                    }
                }
                let percents =
                    shares.iter().map(|share| format!("{:.0}%", 100.0 * share)).join(", ");
                let text = format!("state {state}, by action: {percents}");
                hints.push(Hint { at: centre, radius: side / 2, text });
            }
            Ok(hints)
        })
    }
}

/// The outline of an arrow from a cell's centre.
fn arrow((x, y): Pixel, [down, right]: [i32; 2], side: i32) -> Vec<Pixel> {
    let scale = f64::from(side) / f64::from(down).hypot(right.into());
    let [down, right] = [down, right].map(|change| scale * f64::from(change));
    let neck = ARROW_LENGTH - HEAD_LENGTH;
    let shaft = HEAD_WIDTH / 3.0;
    let half = [(0.0, shaft), (neck, shaft), (neck, HEAD_WIDTH), (ARROW_LENGTH, 0.0)];
    let outline =
        half.into_iter().chain(half.into_iter().rev().map(|(along, across)| (along, -across)));
    let pixel = |(along, across): (f64, f64)| {
        let moved = [along * right - across * down, along * down + across * right];
        (x + moved[0].round() as i32, y + moved[1].round() as i32)
    };
    outline.map(pixel).collect()
}

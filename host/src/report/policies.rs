//! The greedy policy that each winner learned on a grid.

use std::io::Write;

use anyhow::Result;
use itertools::{Itertools, izip};

use super::chart::MOST_SHOWN;
use super::data::Data;
use super::entries::{DrawnProblem, Entry, titled};
use super::figure::{Content, Figure, Section};
use crate::problem::Grid;
use crate::text::exact;

pub struct PolicyMap {
    pub grid: Grid,
    /// For each state and action, the share of the runs in which it is the greedy one.
    shares: Vec<f64>,
}

/// One for each of the problem's entries, if it is a grid.
pub fn figures(problem: &DrawnProblem<'_>) -> Vec<Figure> {
    let maps = problem.entries.iter().filter_map(|entry| Some((entry, PolicyMap::of(entry)?)));
    let maps = maps.take(MOST_SHOWN).collect_vec();
    let missing = problem.entries.len() - maps.len();
    let note = (missing > 0).then(|| {
        format!("Entries with no map: {missing}. They have no winner, or are not among the best {MOST_SHOWN}.")
    });
    let figure = |(entry, map): (&Entry<'_>, PolicyMap)| {
        let label = entry.label();
        let settings = &entry.contender.settings;
        let figure = Figure::new(
            Section::Policies,
            format!("policy{}", problem.file_suffix(entry)),
            format!("The greedy policy of {} on {}", titled(label, settings), problem.name),
            "At the end of up to 100 runs. An arrow is darker the more runs choose it. Episodes start \
             in yellow, and the learner is never in grey."
                .to_owned(),
            Content::Policy(map),
        );
        let figure =
            figure.chosen_by("entry", label).holding("label", label).holding("settings", settings);
        problem.claim(figure.noting(note.clone()))
    };
    maps.into_iter().map(figure).collect()
}

impl PolicyMap {
    fn of(entry: &Entry<'_>) -> Option<Self> {
        let grid = entry.stored_problem().grid.as_ref()?;
        let shares = entry.contender.values.means().map(|mean| mean.value).collect_vec();
        let fits = !shares.is_empty() && shares.len() == grid.cells.len() * grid.moves.len();
        fits.then(|| Self { grid: grid.clone(), shares })
    }

    /// Each state that can be reached, with its row and column and its actions' shares.
    pub fn states(&self) -> impl Iterator<Item = (u32, [i32; 2], &[f64])> + Clone {
        let states = izip!(0.., &self.grid.cells, self.shares.chunks(self.grid.moves.len()));
        states.filter_map(|(state, &cell, shares)| Some((state, cell?, shares)))
    }

    pub fn write_csv(&self, data: &mut Data<'_, impl Write>) -> Result<()> {
        let own = ["state", "row", "column", "action", "share"];
        data.header(&own)?;
        for (state, [row, column], shares) in self.states() {
            for (action, &share) in shares.iter().enumerate() {
                let own = [
                    state.to_string(),
                    row.to_string(),
                    column.to_string(),
                    action.to_string(),
                    exact(share),
                ];
                data.row(&own)?;
            }
        }
        Ok(())
    }
}

//! Which of a problem's entries its figures show.

use itertools::Itertools;

use super::figure::MOST_SERIES;
use crate::analysis::{Contender, Leaderboard};

/// The best so many are drawn, which leaves one line for the truth.
pub const MOST_ENTRIES: usize = MOST_SERIES - 1;

/// A problem, and the entries that its figures show.
pub struct DrawnProblem<'a> {
    pub name: &'a str,
    /// In the scenario's order, so that each has the same colour on every problem.
    pub contenders: Vec<&'a Contender>,
}

impl<'a> DrawnProblem<'a> {
    pub fn of(board: &'a Leaderboard) -> Self {
        let mut contenders = board.contenders().take(MOST_ENTRIES).collect_vec();
        contenders.sort_by_key(|contender| (contender.folder, contender.tuning.configurations[0]));
        Self { name: &board.problem, contenders }
    }
}

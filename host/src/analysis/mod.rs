//! From stored runs to an answer, and how sure it is. `docs/statistics.md` gives the methods.
//!
//! Each entry's sweep on a problem has a winner (`tuning`), whose runs give a sample of scores
//! (`scoring`). That makes it a `contender`, which is ranked against the others on the same problem
//! (`problems`, `leaderboard`). A `comparison` is all the leaderboards with their
//! `aggregate`, and `formats` writes it.

mod aggregate;
mod average;
mod blow_up;
mod comparison;
mod contender;
mod formats;
mod headline;
mod leaderboard;
mod markup;
mod number;
mod overall;
mod pairing;
mod problems;
mod quartiles;
mod ranking;
mod reference;
mod regret_error;
mod remarks;
mod rows;
mod runners_up;
mod scoring;
mod statistics;
mod strategies;
mod table;
mod ties;
mod tuning;
mod wording;

use anyhow::Result;

pub use average::{Average, Mean};
pub use comparison::Comparison;
pub use contender::Contender;
pub use formats::Format;
pub use leaderboard::{Leaderboard, Standing, Verdict};
pub use number::Number;
pub use quartiles::Quartiles;
pub use ranking::ranking;
pub use reference::ReferenceSweep;
pub use strategies::{StrategyResults, setting_name};
pub use table::Table;
pub use tuning::due_fresh_runs;
pub use wording::list;

use crate::results::{Outputs, Results};

/// What one results folder says.
pub struct Analysis {
    pub comparison: Comparison,
    pub strategies: Option<StrategyResults>,
}

impl Analysis {
    pub fn of(results: &Results) -> Result<Self> {
        let comparison = Comparison::new(&[results], None)?;
        let strategies = StrategyResults::of(results, &comparison.trials_by_folder[0])?;
        Ok(Self { comparison, strategies })
    }

    pub fn export(&self, results: &Results, outputs: &mut Outputs) -> Result<()> {
        if let Some(strategies) = &self.strategies {
            strategies.export(results, outputs)?;
        }
        if let Some(csv) = aggregate::to_csv(&self.comparison)? {
            outputs.write_text("overall.csv", &csv)?;
        }
        let csv = self.comparison.render(Format::Csv)?;
        outputs.write_text("comparison.csv", &csv)
    }
}

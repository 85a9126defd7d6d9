//! `tdlab solve`

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::{ScenarioArgs, print, progress};
use crate::plugins::Registry;
use crate::study::Solution;
use crate::text::exact;

#[derive(Args)]
pub(super) struct Solve {
    #[command(flatten)]
    scenario: ScenarioArgs,
    /// Solve for the best policy, and print state, value, action
    #[arg(long)]
    optimal: bool,
}

impl Solve {
    pub fn execute(self, places: &[PathBuf]) -> Result<()> {
        let document = self.scenario.read()?;
        let plugins = Registry::load(places)?;
        let solution = progress::showing(|| Solution::of(document, &plugins, self.optimal))?;
        if let Some(rate) = solution.reward_rate {
            writeln!(std::io::stderr(), "reward rate: {}", exact(rate))?;
        }
        print(solution.csv)
    }
}

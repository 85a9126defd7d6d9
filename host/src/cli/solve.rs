//! `tdlab solve`

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::{ScenarioArgs, print};
use crate::plan;
use crate::plugins::Registry;
use crate::problem::{Goal, Problem};
use crate::results::Csv;
use crate::scenario::Scenario;
use crate::text::exact;
use crate::truth::{Optimum, Truth};

#[derive(Args)]
pub(super) struct Solve {
    #[command(flatten)]
    scenario: ScenarioArgs,
    /// Solve for the best policy, and print state, value, action
    #[arg(long)]
    optimal: bool,
}

impl Solve {
    pub fn execute(mut self, places: &[PathBuf]) -> Result<()> {
        // Exact values need none of these, so their plugins and files need not be at hand.
        let mut unused = vec!["learner", "select", "strategy", "features"];
        unused.extend(self.optimal.then_some("policy"));
        self.scenario.assignments.extend(unused.iter().map(|key| format!("{key}=null")));
        let mut scenario = Scenario::read(&self.scenario.read()?, &Registry::load(places)?)?;

        for problem in &mut scenario.problems {
            problem.features.clear();
            if self.optimal {
                problem.targets.clear();
                problem.behaviours.clear();
            }
        }

        let place = &scenario.problems[0].environment.place;
        if scenario.problems.len() > 1 || scenario.problems[0].size() > 1.0 {
            let message = "this sweeps several problems, and `solve` takes one; pick it with --set";
            return Err(place.refusal(message));
        }
        let goal = if self.optimal { Goal::Control } else { Goal::Prediction };
        let problem = plan::situations(&scenario, goal)?.swap_remove(0).task.problem;
        let printed =
            if self.optimal { print_optimum(&problem) } else { print_prediction(&problem) };
        printed.map_err(|error| place.blame(error))
    }
}

fn print_prediction(problem: &Problem) -> Result<()> {
    let truth = problem.truth()?;
    truth.values()?;
    let weights =
        truth.visits().inspect_err(|error| tracing::warn!("there are no weights: {error:#}"));
    let weights = weights.unwrap_or_default().iter().chain(std::iter::repeat(&f64::NAN));
    print_values(problem, truth, "weight", weights.map(|&weight| exact(weight)))
}

fn print_optimum(problem: &Problem) -> Result<()> {
    let description = problem.description();
    let Optimum { truth, actions } = problem.optimum()?;
    let names = actions.into_iter().map(|action| description.action_name(action));
    print_values(problem, &truth, "action", names)
}

/// Each state with its value, and then its cell of one more column.
fn print_values(
    problem: &Problem,
    truth: &Truth,
    column: &str,
    cells: impl Iterator<Item = String>,
) -> Result<()> {
    if problem.gamma.is_none() {
        writeln!(std::io::stderr(), "reward rate: {}", exact(truth.reward_rate()?))?;
    }
    let text = Csv::to_text(|csv| {
        csv.text_row(&["state", "value", column])?;
        for (&state, &value, cell) in itertools::izip!(&truth.states, truth.values()?, cells) {
            csv.text_row(&[problem.description().state_name(state), exact(value), cell])?;
        }
        Ok(())
    })?;
    print(text)
}

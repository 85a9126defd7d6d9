//! A scenario's exact values.

use anyhow::Result;

use crate::plan::{EnvironmentRecipe, ProblemRecipe};
use crate::plugins::Registry;
use crate::problem::{Goal, Problem};
use crate::results::Csv;
use crate::scenario::{Document, Scenario};
use crate::text::exact;
use crate::truth::{Optimum, Truth};

pub struct Solution {
    /// `state`, `value`, and then `weight` or, for the best policy, `action`.
    pub csv: String,
    /// Under average reward.
    pub reward_rate: Option<f64>,
}

impl Solution {
    /// The values of the scenario's policy, or else of the best one.
    pub fn of(mut document: Document, plugins: &Registry, is_optimal: bool) -> Result<Self> {
        // Exact values need none of these, so their plugins and files need not be at hand.
        let unused = ["learner", "select", "strategy", "features"];
        for key in unused.into_iter().chain(is_optimal.then_some("policy")) {
            document.remove(key);
        }
        let mut scenario = Scenario::read(&document, plugins)?;
        if is_optimal {
            for problem in &mut scenario.problems {
                problem.targets.clear();
                problem.behaviours.clear();
            }
        }

        let place = &scenario.problems[0].environment.place;
        if scenario.problems.len() > 1 || scenario.problems[0].size() > 1.0 {
            let message = "this sweeps several problems, and `solve` takes one; pick it with --set";
            return Err(place.refusal(message));
        }
        let goal = if is_optimal { Goal::Control } else { Goal::Prediction };
        let environment = EnvironmentRecipe::all(&scenario.problems[0]).swap_remove(0);
        let recipe = ProblemRecipe::all(&environment, goal, scenario.length).next();
        let problem = recipe.expect("there is one").build(environment.build()?)?;
        let solution = if is_optimal { Self::optimal(&problem) } else { Self::predicted(&problem) };
        solution.map_err(|error| place.blame(error))
    }

    fn predicted(problem: &Problem) -> Result<Self> {
        let truth = problem.truth()?;
        truth.values()?;
        let weights =
            truth.visits().inspect_err(|error| tracing::warn!("there are no weights: {error:#}"));
        let weights = weights.unwrap_or_default().iter().chain(std::iter::repeat(&f64::NAN));
        Self::new(problem, truth, "weight", weights.map(|&weight| exact(weight)))
    }

    fn optimal(problem: &Problem) -> Result<Self> {
        let description = problem.description();
        let Optimum { truth, actions } = problem.optimum()?;
        let names = actions.into_iter().map(|action| description.action_name(action));
        Self::new(problem, &truth, "action", names)
    }

    /// Each state with its value, and then its cell of one more column.
    fn new(
        problem: &Problem,
        truth: &Truth,
        column: &str,
        cells: impl Iterator<Item = String>,
    ) -> Result<Self> {
        let reward_rate = problem.gamma.is_none().then(|| truth.reward_rate()).transpose()?;
        let csv = Csv::to_text(|csv| {
            csv.text_row(&["state", "value", column])?;
            for (&state, &value, cell) in itertools::izip!(&truth.states, truth.values()?, cells) {
                csv.text_row(&[problem.description().state_name(state), exact(value), cell])?;
            }
            Ok(())
        })?;
        Ok(Self { csv, reward_rate })
    }
}

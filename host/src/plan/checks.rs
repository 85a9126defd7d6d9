//! All that can be refused is refused here, before the first step.

use anyhow::Result;
use itertools::Itertools;
use tdlab_plugin_api::abi;

use super::{Plan, Protocol};
use crate::error::{Refusal, refuse};
use crate::limits;
use crate::metric::Metric;
use crate::plugins::loader::{Bank, Strategy};
use crate::plugins::{Plugin, Setting};
use crate::problem::{Problem, Task};

impl Plan {
    pub(super) fn check(&self) -> Result<()> {
        let (scenario, protocol) = (&self.scenario, &self.protocol);
        for situation in &self.situations {
            for entry in &scenario.learners {
                check_learner(entry.what, &situation.task, protocol)
                    .map_err(|error| entry.place.blame(error))?;
            }
            for (position, metric) in protocol.all_metrics().enumerate() {
                let key = if position < protocol.metrics.len() {
                    "measure.metrics"
                } else {
                    "select.objective"
                };
                prepare(metric, &situation.task, protocol)
                    .map_err(|error| scenario.place.key(key).blame(error))?;
            }
        }
        // A panic is no refusal. It will fail the configurations that cause it, and spare the rest.
        let refusal_only = |result: Result<()>| {
            result.or_else(|error| if error.is::<Refusal>() { Err(error) } else { Ok(()) })
        };
        let plain = (0..self.configurations.len())
            .filter(|&index| self.configurations[index].strategy.is_none());
        for lanes in self.banks(plain) {
            let entry = &scenario.learners[self.configurations[lanes[0]].learner.entry];
            refusal_only(self.check_bank(&lanes)).map_err(|error| entry.place.blame(error))?;
        }
        for (entry, selection) in scenario.strategies.iter().cartesian_product(&protocol.selection)
        {
            for point in entry.points() {
                let made = Strategy::new(entry.what, &point, &selection.search(0));
                refusal_only(made.map(drop)).map_err(|error| entry.place.blame(error))?;
            }
        }
        Ok(())
    }

    /// Makes the bank for configurations that [`Plan::banks`] put together.
    pub fn bank(&self, lanes: &[usize]) -> Result<Bank> {
        let first = &self.configurations[lanes[0]];
        let settings: Vec<Setting> = lanes
            .iter()
            .flat_map(|&index| self.configurations[index].learner.settings.iter().cloned())
            .collect();
        Bank::new(
            first.learner.plugin,
            &self.situations[first.situation].task.shape,
            lanes.len(),
            &settings,
        )
    }

    fn check_bank(&self, lanes: &[usize]) -> Result<()> {
        let (mut bank, first) = (self.bank(lanes)?, &self.configurations[lanes[0]]);
        if self.protocol.all_metrics().contains(&Metric::FixedPointError) {
            let mut lambdas = Vec::new();
            bank.reset(&self.situations[first.situation].task.features.example().features)?;
            bank.statistic(abi::FIXED_POINT_LAMBDA, &mut lambdas)?;
            if !lambdas.iter().all(|lambda| (0.0..=1.0).contains(lambda)) {
                let name = first.learner.plugin.name;
                refuse!(
                    "{name} declares no TD(λ) fixed point for these settings, and fixed-point-error needs one"
                );
            }
        }
        Ok(())
    }
}

fn check_learner(plugin: &Plugin, task: &Task, protocol: &Protocol) -> Result<()> {
    let (name, problem) = (plugin.name, &task.problem);
    match (plugin.has(abi::AVERAGE_REWARD), problem.gamma) {
        (true, Some(_)) if problem.is_episodic() => {
            refuse!("{name} is for average-reward problems, and this one is episodic")
        }
        (true, Some(gamma)) => {
            refuse!("{name} is for average-reward problems, and this one is discounted by {gamma}")
        }
        (false, None) => refuse!(
            "{name} is for discounted or episodic problems, and this is an average-reward one; set `gamma` below 1 to discount it"
        ),
        _ => {}
    }
    if problem.off_policy && !plugin.has(abi::OFF_POLICY) {
        refuse!("{name} is an on-policy method, and this experience is off-policy");
    }
    if protocol.all_metrics().contains(&Metric::TdError) && !plugin.has(abi::REPORTS_ERRORS) {
        refuse!(
            "{name} has no target of its own, so td-error does not apply; measure return-error or another metric"
        );
    }
    Ok(())
}

/// Checks that a metric applies, and solves what it needs.
fn prepare(metric: Metric, task: &Task, protocol: &Protocol) -> Result<()> {
    let problem = &task.problem;
    match metric {
        Metric::TdError => return Ok(()),
        Metric::ReturnError if problem.off_policy => {
            refuse!(
                "return-error is on-policy only: the returns seen here are not the target policy's"
            )
        }
        Metric::ReturnError if problem.is_episodic() => {
            let horizon = protocol.horizon(problem.gamma);
            if !problem.terminates && problem.max_episode_steps.is_some_and(|limit| limit < horizon)
            {
                refuse!(
                    "return-error needs {horizon} rewards after a step, and every episode is cut sooner; raise max_episode_steps, or lower `measure.horizon`"
                );
            }
            return Ok(());
        }
        Metric::ReturnError => {
            let (needed, recorded) =
                (protocol.lookahead(problem.gamma), problem.description().recorded_steps);
            if (1..needed).contains(&recorded) {
                refuse!(
                    "return-error needs {needed} steps, and the recording has {recorded}; lower `measure.horizon`"
                );
            }
            return limits::HELD_STEPS.check(needed as f64);
        }
        _ => {}
    }
    let Some(truth) = &problem.truth else {
        refuse!(
            "{metric} needs a model, and {} has none; use td-error or return-error",
            problem.environment.plugin.name
        );
    };
    truth.values()?;
    match metric {
        Metric::RewardRateError if problem.gamma.is_some() => {
            refuse!("{metric} is for average-reward problems")
        }
        Metric::RmsveTvr if problem.is_episodic() => {
            refuse!("{metric} is for continuing problems; use rmsve")
        }
        Metric::FixedPointError if problem.max_episode_steps.is_some() => {
            refuse!("{metric} cannot be used with max_episode_steps, which cuts traces short")
        }
        Metric::RmsveTvr => check_weights(metric, problem, truth.stationary()?),
        Metric::Rmsve => check_weights(metric, problem, truth.visits()?),
        Metric::Rmspbe | Metric::FixedPointError => {
            check_weights(metric, problem, truth.visits()?)?;
            task.features.example().projection(truth).map(drop)
        }
        _ => Ok(()),
    }
}

/// An absorbing state takes all the weight, and every learner would then score about 0.
fn check_weights(metric: Metric, problem: &Problem, weights: &[f64]) -> Result<()> {
    let weighty = weights.iter().positions(|&weight| weight > 0.0).exactly_one();
    if let (Ok(position), 2.., false) = (weighty, weights.len(), problem.is_episodic()) {
        let state = problem.description().state_name(problem.truth()?.states[position]);
        refuse!(
            "state {state} is absorbing, so {metric} would measure nothing else; if episodes end \
             there, mark the transitions into it as terminated"
        );
    }
    Ok(())
}

//! What the manifest says of a problem.

use std::collections::BTreeMap;

use anyhow::Result;
use tdlab_plugin_api::abi::{Slice, Text};

use super::Plan;
use crate::format::StoredProblem;
use crate::problem::Task;
use crate::record::sampled_positions;
use crate::scenario::Output;

/// `first` is the first situation of the problem, and `task` is its task, which has been checked.
pub(super) fn describe(plan: &Plan, first: usize, task: &Task) -> Result<StoredProblem> {
    let situation = &plan.situations[first];
    let mut alike =
        plan.situations[first..].iter().take_while(|it| it.problem == situation.problem);
    let is_tabular = alike.all(|situation| situation.outline.is_tabular);
    let problem = &task.problem;
    let protocol = &plan.protocol;
    let names = |names: Slice<'_, Text<'_>>, are_weighed: bool| {
        let is_kept = are_weighed && protocol.outputs.contains(&Output::Weights);
        names.get().iter().filter(|_| is_kept).map(|name| name.get().to_owned()).collect()
    };
    let mut stored = StoredProblem {
        key: plan.problem_key(situation),
        environment: problem.environment.plugin.name.to_owned(),
        recorded: problem.recording.is_some(),
        disjoint_runs: problem.recording.as_ref().map(|it| it.disjoint_runs(protocol.length)),
        cannot_rank: unfit_metrics(plan, task)?,
        average_reward: problem.gamma.is_none(),
        states: Vec::new(),
        values: Vec::new(),
        sampled_names: Vec::new(),
        sampled_from: None,
        actions: problem.is_control().then_some(problem.description().actions),
        state_names: names(problem.description().state_names, is_tabular),
        action_names: names(problem.description().action_names, problem.is_control()),
        grid: problem.grid.clone(),
    };
    if let Some(truth) = problem.truth.as_ref().filter(|truth| truth.is_solved()) {
        let values = truth.values()?;
        for position in sampled_positions(truth) {
            stored.states.push(truth.states[position]);
            stored.values.push(values[position]);
        }
        let description = problem.description();
        if !description.state_names.get().is_empty() {
            stored.sampled_names =
                stored.states.iter().map(|&it| description.state_name(it)).collect();
        }
        stored.sampled_from = Some(truth.states.len()).filter(|&all| all > stored.states.len());
    }
    Ok(stored)
}

/// Those that cannot rank the learners on a problem, each with the reason.
fn unfit_metrics(plan: &Plan, task: &Task) -> Result<BTreeMap<String, String>> {
    let has_own_features = plan.scenario.learners.iter().any(|entry| !entry.features.is_empty());
    let mut reasons = BTreeMap::new();
    for metric in &plan.protocol.metrics {
        let reason = if has_own_features && metric.depends_on_features() {
            Some(format!("{metric} depends on the features, and a learner has its own"))
        } else {
            metric.why_no_ranking(plan.protocol.conditions(task))?
        };
        reasons.extend(reason.map(|reason| (metric.to_string(), reason)));
    }
    Ok(reasons)
}

//! A plan as it is stored.

use std::collections::BTreeMap;

use anyhow::Result;
use itertools::Itertools;
use tdlab_plugin_api::abi::{Slice, Text};

use super::columns;
use crate::format::{Manifest, StoredConfiguration, StoredInput, StoredPlugin, StoredProblem};
use crate::plan::{Plan, Situation};
use crate::record::sampled_positions;
use crate::scenario::Output;

pub(super) fn describe(plan: &Plan, warnings: Vec<String>) -> Result<Manifest> {
    let columns = columns::of(plan);
    let configurations = plan.configurations.iter().map(|configuration| StoredConfiguration {
        key: configuration.key,
        label: configuration.label.to_string(),
        learner: configuration.learner.plugin.name.to_owned(),
        strategy: configuration.strategy.as_ref().map(|strategy| strategy.plugin.name.to_owned()),
        problem: plan.situations[configuration.situation].problem,
        values: columns.iter().map(|column| columns::value(column, plan, configuration)).collect(),
        reference: configuration.reference,
    });
    let plugins = plan.plugins().into_iter().map(|plugin| StoredPlugin {
        name: plugin.name.to_owned(),
        version: plugin.version.to_owned(),
        hash: plugin.identity.clone(),
    });
    let inputs = plan.inputs().into_iter().map(|input| StoredInput {
        path: input.path.display().to_string(),
        relative_path: None,
        hash: input.hash.clone(),
    });
    let problems = plan.situations.chunk_by(|a, b| a.problem == b.problem);
    Ok(Manifest {
        format: Manifest::FORMAT,
        claim: None,
        revision: crate::REVISION,
        tdlab: env!("CARGO_PKG_VERSION").to_owned(),
        name: plan.scenario.name.clone(),
        scenario: plan.resolved(),
        plugins: plugins.collect(),
        inputs: inputs.collect(),
        protocol: plan.protocol.clone(),
        has_contest: plan.has_contest(),
        problems: problems.map(|situations| describe_problem(plan, situations)).try_collect()?,
        studied: plan.studied,
        configurations: configurations.collect(),
        columns,
        warnings,
        positions: Default::default(),
    })
}

/// `situations` are the problem with each set of features.
fn describe_problem(plan: &Plan, situations: &[Situation]) -> Result<StoredProblem> {
    let situation = &situations[0];
    let is_tabular = situations.iter().all(|situation| situation.task.features.is_tabular());
    let problem = &situation.task.problem;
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
        cannot_rank: unfit_metrics(plan, situation)?,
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
fn unfit_metrics(plan: &Plan, situation: &Situation) -> Result<BTreeMap<String, String>> {
    let has_own_features = plan.scenario.learners.iter().any(|entry| !entry.features.is_empty());
    let mut reasons = BTreeMap::new();
    for metric in &plan.protocol.metrics {
        let reason = if has_own_features && metric.depends_on_features() {
            Some(format!("{metric} depends on the features, and a learner has its own"))
        } else {
            metric.why_no_ranking(plan.protocol.conditions(&situation.task))?
        };
        reasons.extend(reason.map(|reason| (metric.to_string(), reason)));
    }
    Ok(reasons)
}

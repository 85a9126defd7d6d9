//! What a plan was made from: its plugins, its files, and its scenario written out in full.

use std::sync::Arc;

use itertools::Itertools;
use serde_json::{Value as Json, json};
use tdlab_plugin_api::GridAxis;

use super::Plan;
use crate::files::Input;
use crate::plugins::{Plugin, Setting, mapping_to_json};
use crate::protocol::{Mode, Selection};
use crate::ranking::Ranking;
use crate::scenario::{Entry, ModeName, Policy, PolicyFile, ProblemEntry, features_to_json};

impl Plan {
    fn plugin_entries(&self) -> impl Iterator<Item = &Entry<&'static Plugin>> {
        let scenario = &self.scenario;
        let environments = scenario.problems.iter().map(|problem| &problem.environment);
        itertools::chain!(environments, &scenario.learners, &scenario.strategies)
    }

    pub fn plugins(&self) -> Vec<&'static Plugin> {
        self.plugin_entries().map(|entry| entry.declared).unique_by(|plugin| plugin.name).collect()
    }

    /// Every file that the scenario names.
    pub fn inputs(&self) -> Vec<&Arc<Input>> {
        let scenario = &self.scenario;
        let plugin_axes = self.plugin_entries().flat_map(|entry| &entry.axes);
        let of_problems = scenario.problems.iter().flat_map(|problem| &problem.features);
        let of_learners = scenario.learners.iter().flat_map(|learner| &learner.features);
        let feature_axes = of_problems.chain(of_learners).flat_map(|entry| &entry.axes);
        let mut files = Vec::new();
        for setting in plugin_axes.chain(feature_axes).flat_map(|axis| &axis.values) {
            if let Setting::File(file) = setting {
                files.push(file);
            }
        }
        for policy in
            scenario.problems.iter().flat_map(|it| it.targets.iter().chain(&it.behaviours))
        {
            if let Policy::File(PolicyFile { file, .. }) = policy {
                files.push(file);
            }
        }
        files.into_iter().unique_by(|file| &file.path).collect()
    }

    /// A scenario that gives this same plan from any folder, with nothing left to defaults.
    pub fn resolved(&self) -> Json {
        let Self { scenario, protocol, .. } = self;
        let mut problems = scenario.problems.iter().map(resolved_problem).collect_vec();
        let top = if scenario.lists_problems() { Json::Null } else { problems.remove(0) };
        let written = |Ranking { metric, last }| json!({"metric": metric.name(), "last": last});
        let metrics = protocol.metrics.iter().map(|metric| metric.name()).collect_vec();
        without_blanks(json!({
            "name": scenario.name,
            "seed": protocol.seed,
            "runs": protocol.runs,
            protocol.length.unit.to_string(): protocol.length.count,
            "gamma": top["gamma"],
            "max_episode_steps": top["max_episode_steps"],
            "environment": top["environment"],
            "features": top["features"],
            "policy": top["policy"],
            "problems": problems,
            "learner": scenario.learners.iter().map(|entry| entry.to_json(|name| scenario.selects(name))).collect_vec(),
            "measure": {"metrics": metrics, "every": protocol.every, "horizon": protocol.horizon},
            "rank": protocol.chosen_ranking().map(written),
            "select": protocol.selection.as_ref().map(resolved_selection),
            "strategy": scenario.strategies.iter().map(|entry| entry.to_json(|_| false)).collect_vec(),
            "sinks": protocol.outputs.iter().map(ToString::to_string).collect_vec(),
        }))
    }
}

fn resolved_problem(problem: &ProblemEntry) -> Json {
    let policies =
        |policies: &[Policy]| one_or_list(policies.iter().map(resolved_policy).collect());
    without_blanks(json!({
        "label": problem.label,
        "gamma": one_or_list(problem.gamma.iter().map(|&gamma| gamma.into()).collect()),
        "max_episode_steps": problem.max_episode_steps,
        "environment": problem.environment.to_json(|_| false),
        "features": features_to_json(&problem.features),
        "policy": {"target": policies(&problem.targets), "behaviour": policies(&problem.behaviours)},
    }))
}

fn one_or_list(mut values: Vec<Json>) -> Json {
    if values.len() == 1 { values.remove(0) } else { values.into() }
}

fn resolved_policy(policy: &Policy) -> Json {
    match policy {
        Policy::Everywhere(row) => json!(row),
        Policy::File(PolicyFile { file, columns }) => {
            let path = json!(file.path.to_string_lossy());
            if columns.pairs.is_empty() {
                path
            } else {
                json!({"file": path, "columns": mapping_to_json(columns)})
            }
        }
    }
}

fn resolved_selection(selection: &Selection) -> Json {
    let (mode, budget) = match selection.mode {
        Mode::Trials => (ModeName::Trials, Some(selection.budget)),
        Mode::Online { .. } => (ModeName::Online, None),
    };
    let values = |axis: &GridAxis| {
        Json::from_iter(axis.values.iter().map(|&value| Setting::Number(value).to_json()))
    };
    let (parameter, among) = match &selection.grid.axes[..] {
        [axis] => (Some(&axis.name), values(axis)),
        axes => (None, axes.iter().map(|axis| (&axis.name, values(axis))).collect()),
    };
    json!({
        "parameter": parameter,
        "among": among,
        "mode": mode.to_string(),
        "budget": budget,
        "segment": selection.mode.segment(),
        "objective": selection.objective.name(),
        "reference_runs": selection.reference_runs,
    })
}

fn without_blanks(value: Json) -> Json {
    let Json::Object(map) = value else { return value };
    let pairs = map.into_iter().map(|(key, value)| (key, without_blanks(value)));
    pairs.filter(|(_, value)| ![Json::Null, json!([]), json!({})].contains(value)).collect()
}

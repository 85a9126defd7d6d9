//! What a plan was made from: its plugins, its files, and its scenario written out in full.

use std::sync::Arc;

use itertools::Itertools;
use serde_json::{Value as Json, json};
use tdlab_plugin_api::GridAxis;

use super::Plan;
use crate::files::Input;
use crate::plugins::{Plugin, Setting, mapping_to_json};
use crate::protocol::{Mode, Selection};
use crate::scenario::{Entry, ModeName, Policy, PolicyFile};

impl Plan {
    fn plugin_entries(&self) -> impl Iterator<Item = &Entry<&'static Plugin>> {
        let scenario = &self.scenario;
        itertools::chain!([&scenario.environment], &scenario.learners, &scenario.strategies)
    }

    pub fn plugins(&self) -> Vec<&'static Plugin> {
        self.plugin_entries().map(|entry| entry.declared).unique_by(|plugin| plugin.name).collect()
    }

    /// Every file that the scenario names.
    pub fn inputs(&self) -> Vec<&Arc<Input>> {
        let scenario = &self.scenario;
        let plugin_axes = self.plugin_entries().flat_map(|entry| &entry.axes);
        let feature_axes = scenario.features.iter().flat_map(|entry| &entry.axes);
        let mut files = Vec::new();
        for setting in plugin_axes.chain(feature_axes).flat_map(|axis| &axis.values) {
            if let Setting::File(file) = setting {
                files.push(file);
            }
        }
        for policy in [&scenario.target, &scenario.behaviour] {
            if let Some(Policy::File(PolicyFile { file, .. })) = policy {
                files.push(file);
            }
        }
        files.into_iter().unique_by(|file| &file.path).collect()
    }

    /// A scenario that gives this same plan from any folder, with nothing left to defaults.
    pub fn resolved(&self) -> Json {
        let Self { scenario, protocol, .. } = self;
        let policy = |policy: &Option<Policy>| match policy {
            Some(Policy::Everywhere(row)) => json!(row),
            Some(Policy::File(PolicyFile { file, columns })) => {
                let path = json!(file.path.to_string_lossy());
                if columns.pairs.is_empty() {
                    path
                } else {
                    json!({"file": path, "columns": mapping_to_json(columns)})
                }
            }
            None => Json::Null,
        };
        let gamma = match scenario.gamma[..] {
            [gamma] => json!(gamma),
            _ => json!(scenario.gamma),
        };
        let metrics = protocol.metrics.iter().map(|metric| metric.name()).collect_vec();
        without_blanks(json!({
            "name": scenario.name,
            "seed": protocol.seed,
            "runs": protocol.runs,
            protocol.length.unit.to_string(): protocol.length.count,
            "gamma": gamma,
            "max_episode_steps": scenario.max_episode_steps,
            "environment": scenario.environment.to_json(|_| false),
            "features": scenario.features.as_ref().map(|entry| entry.to_json(|_| false)),
            "policy": {"target": policy(&scenario.target), "behaviour": policy(&scenario.behaviour)},
            "learner": scenario.learners.iter().map(|entry| entry.to_json(|name| scenario.selects(name))).collect_vec(),
            "measure": {"metrics": metrics, "every": protocol.every, "horizon": protocol.horizon},
            "select": protocol.selection.as_ref().map(resolved_selection),
            "strategy": scenario.strategies.iter().map(|entry| entry.to_json(|_| false)).collect_vec(),
            "sinks": protocol.outputs.iter().map(ToString::to_string).collect_vec(),
        }))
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

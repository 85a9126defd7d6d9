//! What determines a configuration's results, and so the key under which they are stored.

use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools;
use serde_json::{Value as Json, json};
use xxhash_rust::xxh3::xxh3_64;

use super::{Method, Plan, Role, Situation};
use crate::files::{self, Input};
use crate::plugins::{Plugin, Setting};
use crate::scenario::{Output, Policy};

impl Plan {
    pub(super) fn assign_keys(&mut self) {
        let protocol = &self.protocol;
        let situations = self.situations.iter().map(|situation| {
            let features = situation
                .settings
                .iter()
                .filter(|it| it.0 == Role::Features)
                .map(|it| it.2.identity());
            json!([self.problem_key(situation), situation.features, features.collect_vec()])
                .to_string()
        });
        let situations = situations.collect_vec();
        let measured =
            json!([protocol.metrics, protocol.sinks.contains(&Output::Weights)]).to_string();
        let search = protocol
            .selection
            .as_ref()
            .map(|it| json!([it.parameter, it.candidates, it.objective, it.budget, it.segment]));
        let search = search.unwrap_or_default().to_string();
        let method = |it: &Method| {
            format!(
                "{} {} {}",
                it.plugin.name,
                it.plugin.hash,
                it.settings.iter().map(Setting::identity).join(" ")
            )
        };
        let mut copies = HashMap::new();
        for (index, it) in self.configurations.iter_mut().enumerate() {
            let role = match &it.strategy {
                Some(strategy) => format!("{} {search}", method(strategy)),
                None if index >= self.studied => "reference".to_owned(),
                None => String::new(),
            };
            let key = xxh3_64(
                format!("{} {measured} {} {role}", situations[it.situation], method(&it.learner))
                    .as_bytes(),
            );
            // Two entries may hold the same configuration, and each needs its own rows.
            let copy = copies.entry(key).and_modify(|copy| *copy += 1).or_insert(0_u64);
            // 63 bits fit the signed integers of Parquet.
            it.key = key.wrapping_add(*copy) & (u64::MAX >> 1);
        }
    }

    /// A hash of all that must be equal for two runs' scores to be paired.
    pub fn problem_key(&self, situation: &Situation) -> String {
        let (protocol, problem) = (&self.protocol, &situation.task.problem);
        let policy = |policy: &Option<Policy>| match policy {
            Some(Policy::Everywhere(row)) => json!(row),
            Some(Policy::File(file)) => json!(file.hash),
            None => Json::Null,
        };
        let settings = situation
            .settings
            .iter()
            .filter(|it| it.0 == Role::Environment)
            .map(|it| it.2.identity());
        let plugin = problem.environment.plugin;
        let parts = json!([
            [plugin.name, &plugin.hash],
            settings.collect_vec(),
            [problem.gamma],
            [policy(&self.scenario.target), policy(&self.scenario.behaviour)],
            [problem.max_episode_steps, protocol.horizon],
            [protocol.seed, protocol.every],
            protocol.length,
        ]);
        files::hash(parts.to_string().as_bytes())
    }

    pub fn plugins(&self) -> Vec<&'static Plugin> {
        let scenario = &self.scenario;
        let entries = [&scenario.environment]
            .into_iter()
            .chain(&scenario.learners)
            .chain(&scenario.strategies);
        entries.map(|entry| entry.what).unique_by(|plugin| plugin.name).collect()
    }

    /// Every file that the scenario names.
    pub fn inputs(&self) -> Vec<&Arc<Input>> {
        let scenario = &self.scenario;
        let entries = [&scenario.environment]
            .into_iter()
            .chain(&scenario.learners)
            .chain(&scenario.strategies);
        let axes = entries
            .flat_map(|entry| &entry.axes)
            .chain(scenario.features.iter().flat_map(|entry| &entry.axes));
        let settings = axes
            .flat_map(|axis| &axis.values)
            .filter_map(|it| if let Setting::File(file) = it { Some(file) } else { None });
        let policies = [&scenario.target, &scenario.behaviour];
        let policies = policies
            .into_iter()
            .filter_map(|it| if let Some(Policy::File(file)) = it { Some(file) } else { None });
        settings.chain(policies).unique_by(|file| &file.path).collect()
    }

    /// A scenario that gives this same plan from any folder, with nothing left to defaults.
    pub fn resolved(&self) -> Json {
        let (scenario, protocol) = (&self.scenario, &self.protocol);
        let selected = protocol.selection.as_ref().map(|selection| selection.parameter.as_str());
        let policy = |policy: &Option<Policy>| match policy {
            Some(Policy::Everywhere(row)) => json!(row),
            Some(Policy::File(file)) => json!(file.path.to_string_lossy()),
            None => Json::Null,
        };
        let select = protocol.selection.as_ref().map(|it| {
            json!({
                "parameter": it.parameter,
                "among": it.candidates.iter().map(|&value| Setting::Number(value).to_json()).collect_vec(),
                "mode": if it.segment.is_some() { "online" } else { "trials" },
                "budget": it.segment.is_none().then_some(it.budget),
                "segment": it.segment,
                "objective": it.objective,
                "reference_runs": it.reference_runs,
            })
        });
        without_blanks(json!({
            "name": scenario.name,
            "seed": protocol.seed,
            "runs": protocol.runs,
            protocol.length.unit.plural(): protocol.length.count,
            "gamma": if let [gamma] = scenario.gamma[..] { json!(gamma) } else { json!(scenario.gamma) },
            "max_episode_steps": scenario.max_episode_steps,
            "environment": scenario.environment.to_json(None),
            "features": scenario.features.as_ref().map(|entry| entry.to_json(None)),
            "policy": {"target": policy(&scenario.target), "behaviour": policy(&scenario.behaviour)},
            "learner": scenario.learners.iter().map(|entry| entry.to_json(selected)).collect_vec(),
            "measure": {"metrics": protocol.metrics, "every": protocol.every, "horizon": protocol.horizon},
            "select": select,
            "strategy": scenario.strategies.iter().map(|entry| entry.to_json(None)).collect_vec(),
            "sinks": protocol.sinks,
        }))
    }
}

fn without_blanks(value: Json) -> Json {
    let Json::Object(map) = value else { return value };
    let pairs = map.into_iter().map(|(key, value)| (key, without_blanks(value)));
    pairs.filter(|(_, value)| ![Json::Null, json!([]), json!({})].contains(value)).collect()
}

//! What determines a configuration's results, and so the key under which they are stored. The
//! metrics and the number of runs are not part of it, so that changing them keeps what is stored.

use std::collections::HashMap;

use itertools::Itertools;
use serde_json::{Value as Json, json};
use xxhash_rust::xxh3::xxh3_64;

use super::{Method, Plan, Situation};
use crate::files;
use crate::format::Role;
use crate::plugins::{Setting, mapping_to_json};
use crate::protocol::Selection;
use crate::scenario::{Policy, PolicyFile};

/// Keys have 63 bits, to fit the signed integers of Parquet.
const KEY_MASK: u64 = u64::MAX >> 1;

impl Plan {
    pub(super) fn assign_keys(&mut self) {
        let protocol = &self.protocol;
        let situations = self.situations.iter().map(|situation| {
            let features = situation.recipe.features.as_ref();
            let kind = features.map(|features| features.entry.name());
            let settings = features.into_iter().flat_map(|features| &features.settings);
            let settings = settings.map(Setting::identity).collect_vec();
            json!([self.problem_key(situation), kind, settings]).to_string()
        });
        let situations = situations.collect_vec();
        let search = protocol.selection.as_ref().map_or_default(selection_identity);
        let mut copies = HashMap::new();
        for (index, configuration) in self.configurations.iter_mut().enumerate() {
            let situation = &situations[configuration.situation];
            let learner = method_identity(&configuration.learner);
            let role = match &configuration.strategy {
                Some(strategy) => format!("{} {search}", method_identity(strategy)),
                None if index >= self.studied => "reference".to_owned(),
                None => String::new(),
            };
            let key = xxh3_64(format!("{situation} {learner} {role}").as_bytes());
            // Two entries may hold the same configuration, and each needs its own rows.
            let copy = copies.entry(key).and_modify(|copy| *copy += 1).or_insert(0_u64);
            configuration.key = key.wrapping_add(*copy) & KEY_MASK;
        }
    }

    /// A hash of all that must be equal for two runs' scores to be paired.
    pub(super) fn problem_key(&self, situation: &Situation) -> String {
        let protocol = &self.protocol;
        let outline = &situation.outline;
        let recipe = &situation.recipe.problem;
        let policy = |policy: &Option<Policy>| match policy {
            Some(Policy::Everywhere(row)) => json!(row),
            Some(Policy::File(PolicyFile { file, columns })) => {
                json!([file.hash, mapping_to_json(columns)])
            }
            None => Json::Null,
        };
        let plugin = situation.environment().declared;
        let environment = situation.settings_of(Role::Environment).map(|it| it.setting.identity());
        let code = [plugin.name, &plugin.identity].into_iter();
        let parts = json!([
            crate::REVISION,
            code.chain(outline.fingerprint.as_deref()).collect_vec(),
            environment.collect_vec(),
            [outline.gamma],
            [policy(&recipe.target), policy(&recipe.behaviour)],
            [outline.max_episode_steps, protocol.horizon],
            [protocol.seed, protocol.every],
            {"unit": protocol.length.unit.to_string(), "count": protocol.length.count},
        ]);
        files::hash(parts.to_string().as_bytes())
    }
}

fn method_identity(method: &Method) -> String {
    let settings = method.settings.iter().map(Setting::identity).join(" ");
    format!("{} {} {settings}", method.plugin.name, method.plugin.identity)
}

fn selection_identity(selection: &Selection) -> String {
    let Selection { grid, objective, budget, mode, .. } = selection;
    let axes = grid.axes.iter().flat_map(|axis| [json!(axis.name), json!(axis.values)]);
    Json::from_iter(axes.chain([json!(objective.name()), json!(budget), json!(mode.segment())]))
        .to_string()
}

//! What sets one study apart from another, in words.

use itertools::Itertools;
use serde_json::Value as Json;

use super::Manifest;

/// Why `new` does not keep the runs of `old`.
pub(super) fn differences(old: &Manifest, new: &Manifest) -> String {
    let rebuilt = old.plugins.iter().filter(|it| {
        new.plugins.iter().any(|other| other.name == it.name && other.hash != it.hash)
    });
    let edited = old
        .inputs
        .iter()
        .filter(|it| new.inputs.iter().any(|other| other.path == it.path && other.hash != it.hash));
    let mut all = itertools::chain!(
        rebuilt.map(|plugin| format!("the plugin {} has been rebuilt", plugin.name)),
        edited.map(|input| format!("{} has been edited", input.path)),
        old.differences(new, &[]).map(|keys| format!("the scenario differs in {keys}")),
    );
    all.join("; ")
}

impl Manifest {
    /// The first few values in which another scenario differs, but for those under `ignored` keys.
    pub fn differences(&self, other: &Self, ignored: &[&str]) -> Option<String> {
        let mut found = Vec::new();
        compare("", &self.scenario, &other.scenario, &mut found);
        // The interval between measurements follows the length unless it is set.
        let follows = self.protocol.length != other.protocol.length;
        let matters = |path: &str| {
            path != "name"
                && !(follows && path == "measure.every")
                && !ignored.iter().any(|key| path.starts_with(key))
        };
        let shown = found
            .iter()
            .filter(|it| matters(&it.0))
            .take(3)
            .map(|(path, change)| format!("`{path}` ({change})"));
        Some(shown.format(", ").to_string()).filter(|it| !it.is_empty())
    }
}

fn compare(path: &str, old: &Json, new: &Json, found: &mut Vec<(String, String)>) {
    match (old, new) {
        _ if old == new => {}
        (Json::Object(a), Json::Object(b)) => {
            for key in a.keys().chain(b.keys()).unique() {
                compare(
                    format!("{path}.{key}").trim_start_matches('.'),
                    &old[key],
                    &new[key],
                    found,
                );
            }
        }
        (Json::Array(a), Json::Array(b)) if a.len() == b.len() && a[0].is_object() => {
            for index in 0..a.len() {
                compare(&format!("{path}[{index}]"), &a[index], &b[index], found);
            }
        }
        _ => {
            let [old, new] = [old, new].map(|it| {
                if it.is_null() { "unset".to_owned() } else { format!("{:.40}", it.to_string()) }
            });
            found.push((path.to_owned(), format!("{old} against {new}")));
        }
    }
}

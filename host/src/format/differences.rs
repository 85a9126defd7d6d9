//! What sets one study apart from another, in words.

use itertools::Itertools;
use serde_json::Value as Json;

use super::manifest::Manifest;

const DIFFERENCES_SHOWN: usize = 3;

struct Difference {
    /// Such as `learner[0].alpha`.
    path: String,
    ours: String,
    theirs: String,
}

impl Manifest {
    /// The first few values in which another scenario differs, but for those under `ignored` keys.
    pub fn differences(&self, other: &Self, ignored: &[&str]) -> Option<String> {
        let mut found = Vec::new();
        compare("", &self.scenario, &other.scenario, &mut found);
        // The interval between measurements follows the length unless it is set.
        let interval_follows = self.protocol.length != other.protocol.length;
        found.retain(|Difference { path, .. }| {
            path != "name"
                && !(interval_follows && path == "measure.every")
                && !ignored.iter().any(|key| path.starts_with(key))
        });
        let shown = found.iter().take(DIFFERENCES_SHOWN);
        let mut shown = shown
            .map(|Difference { path, ours, theirs }| format!("`{path}` ({ours} against {theirs})"));
        (!found.is_empty()).then(|| shown.join(", "))
    }
}

fn compare(path: &str, ours: &Json, theirs: &Json, found: &mut Vec<Difference>) {
    match (ours, theirs) {
        _ if ours == theirs => {}
        (Json::Object(a), Json::Object(b)) => {
            for key in a.keys().chain(b.keys()).unique() {
                let path = format!("{path}.{key}");
                compare(path.trim_start_matches('.'), &ours[key], &theirs[key], found);
            }
        }
        (Json::Array(a), Json::Array(b)) if a.len() == b.len() && a[0].is_object() => {
            for index in 0..a.len() {
                compare(&format!("{path}[{index}]"), &a[index], &b[index], found);
            }
        }
        _ => found.push(Difference { path: path.into(), ours: show(ours), theirs: show(theirs) }),
    }
}

fn show(value: &Json) -> String {
    if value.is_null() { "unset".to_owned() } else { format!("{:.40}", value.to_string()) }
}

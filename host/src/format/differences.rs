//! What sets one study apart from another, in words.

use itertools::Itertools;
use serde_json::Value as Json;

use super::manifest::Manifest;

const DIFFERENCES_SHOWN: usize = 3;
const ITEMS_SHOWN: usize = 6;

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
        if found.is_empty() {
            return None;
        }
        let describe =
            |Difference { path, ours, theirs }| format!("`{path}` ({ours} against {theirs})");
        Some(found.into_iter().take(DIFFERENCES_SHOWN).map(describe).join(", "))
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
        _ => {
            let [ours, theirs] = excerpts(&show(ours), &show(theirs));
            found.push(Difference { path: path.into(), ours, theirs });
        }
    }
}

fn show(value: &Json) -> String {
    if value.is_null() { "unset".to_owned() } else { value.to_string() }
}

/// Of long lists, a few whole items from where they first differ.
fn excerpts(ours: &str, theirs: &str) -> [String; 2] {
    let [ours, theirs] = [ours, theirs].map(|text| text.split(',').collect_vec());
    let common = ours.iter().zip(&theirs).take_while(|(a, b)| a == b).count();
    let first = if common < ITEMS_SHOWN { 0 } else { common - 1 };
    [ours, theirs].map(|items| {
        let before = (first > 0).then_some("…");
        let after = (items.len() > first + ITEMS_SHOWN).then_some("…");
        let shown = items.into_iter().skip(first).take(ITEMS_SHOWN);
        itertools::chain!(before, shown, after).join(",")
    })
}

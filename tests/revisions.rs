//! Stored runs are reused while the revisions of the host and the bundled plugins stand, so results
//! must not change unless one is raised.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::process::Command;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::support::*;

const STUDIES: &str = "revisions/studies.txt";
const NUMBERS: &str = "revisions/numbers.jsonl";
const INPUTS: [&str; 7] = [
    "cliff-walking-slippery.csv",
    "frozen-lake.csv",
    "revisions/features.csv",
    "revisions/policy.csv",
    "walk-continuing.csv",
    "walk-episodes.csv",
    "walk-off-policy.csv",
];
/// The columns that are compared, in those of these tables that a study writes.
const COLUMNS: [(&str, &[&str]); 5] = [
    ("summary.csv", &["mean", "final"]),
    ("comparison.csv", &["mean"]),
    ("weights.csv", &["value"]),
    ("selections.csv", &["selected", "selected_n", "selected_alpha", "trials", "steps"]),
    ("strategies.csv", &["regret"]),
];
const TOLERANCE: f64 = 1e-9;
const HOST: &str = "the host";

/// The host or a bundled plugin.
struct Part {
    revision: u64,
    declared_in: String,
}

type Parts = BTreeMap<String, Part>;

/// What a study gave, and under which revisions of its parts.
#[derive(Clone, Serialize, Deserialize)]
struct Outcome {
    study: String,
    revisions: BTreeMap<String, u64>,
    /// As text, because JSON has no infinity.
    numbers: Vec<String>,
}

impl Outcome {
    fn of(lab: &Lab, line: &str, parts: &Parts) -> Self {
        let study = lab.run(&format!("{{{line}}}"));
        let mut numbers = Vec::new();
        for (file, columns) in COLUMNS.iter().filter(|(file, _)| study.folder.join(file).exists()) {
            let table = study.table(file);
            let present = columns.iter().filter(|&&column| table.0[0].contains_key(column));
            numbers.extend(present.flat_map(|column| table.texts(column)).map(String::from));
        }
        let manifest: Value = serde_json::from_str(&study.read("manifest.json")).unwrap();
        let mut revisions = BTreeMap::from([(HOST.to_owned(), parts[HOST].revision)]);
        for plugin in manifest["plugins"].as_array().unwrap() {
            let name = plugin["name"].as_str().unwrap();
            let revision = parts[name].revision;
            assert_mentions(&plugin.to_string(), &[&format!("\"revision {revision}\"")]);
            revisions.insert(name.to_owned(), revision);
        }
        Self { study: line.to_owned(), revisions, numbers }
    }

    fn has_numbers_of(&self, other: &Self) -> bool {
        let is_close = |(ours, theirs): (&String, &String)| {
            let [x, y] = [ours, theirs].map(|text| text.parse().unwrap_or(f64::NAN));
            ours == theirs || (x - y).abs() <= TOLERANCE * x.abs().min(y.abs()).max(1.0)
        };
        self.numbers.len() == other.numbers.len()
            && self.numbers.iter().zip(&other.numbers).all(is_close)
    }

    fn has_revision_above(&self, other: &Self) -> bool {
        self.revisions.iter().any(|(part, revision)| Some(revision) > other.revisions.get(part))
    }
}

fn parts() -> Parts {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["metadata", "--no-deps", "--offline", "--format-version=1"]).current_dir(ROOT);
    let workspace: Value = serde_json::from_str(&Ended::of(&mut cargo).ok()).unwrap();
    let host =
        Part { revision: tdlab::REVISION.into(), declared_in: "host/src/revision.rs".into() };
    let mut parts = Parts::from([(HOST.to_owned(), host)]);
    for package in workspace["packages"].as_array().unwrap() {
        let declared = package["metadata"]["tdlab"]["revisions"].as_object();
        for (name, revision) in declared.into_iter().flatten() {
            let declared_in = package["manifest_path"].as_str().unwrap().to_owned();
            parts.insert(name.clone(), Part { revision: revision.as_u64().unwrap(), declared_in });
        }
    }
    parts
}

fn studies() -> Vec<String> {
    let text = data(STUDIES);
    text.lines()
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
        .map(String::from)
        .collect()
}

/// Lists the parts of the studies that changed. The likeliest is the one that is in most of them,
/// and in fewest of the others.
fn advice(changed: &[&Outcome], all: &[Outcome], parts: &Parts) -> String {
    let mut suspects = Vec::new();
    for (name, Part { revision, declared_in }) in parts {
        let struck = changed.iter().filter(|it| it.revisions.contains_key(name)).count();
        let used = all.iter().filter(|it| it.revisions.contains_key(name)).count();
        let raised = revision + 1;
        let line = format!(
            "{name}: raise it to {raised} in {declared_in} ({struck} of its {used} studies changed)"
        );
        if struck > 0 {
            suspects.push((changed.len() - struck, used, line));
        }
    }
    format!(
        "Results have changed, but no revision has. If that is meant, raise the revision of the \
         part that you changed, then run this test with TDLAB_BLESS=1. The likeliest is first:\n  {}\n\
         The first study that changed:\n  {}",
        suspects.into_iter().sorted().map(|(.., line)| line).join("\n  "),
        changed[0].study
    )
}

#[test]
fn results_change_only_with_a_revision() {
    let lab = Lab::new();
    for input in INPUTS {
        lab.write(input.trim_start_matches("revisions/"), data(input));
    }
    let parts = parts();
    let outcomes = studies().iter().map(|line| Outcome::of(&lab, line, &parts)).collect_vec();
    let stored: Vec<Outcome> =
        data(NUMBERS).lines().map(|line| serde_json::from_str(line).unwrap()).collect();

    let mut changed = Vec::new();
    let mut to_store = String::new();
    for outcome in &outcomes {
        let mut kept = outcome.clone();
        if let Some(before) = stored.iter().find(|before| before.study == outcome.study) {
            if outcome.has_numbers_of(before) {
                // The last digits differ between CPUs, and must not drift.
                kept.numbers = before.numbers.clone();
            } else if !outcome.has_revision_above(before) {
                changed.push(outcome);
            }
        }
        to_store += &(serde_json::to_string(&kept).unwrap() + "\n");
    }
    // This comes first, so that blessing cannot get past it.
    assert!(changed.is_empty(), "{}", advice(&changed, &outcomes, &parts));
    assert_current(&format!("tests/data/{NUMBERS}"), &to_store);
}

/// The names that tdlab offers in place of an unknown one.
fn offered(lab: &Lab, key: &str) -> Vec<String> {
    let refused = lab.tdlab(&format!("run s.yaml --set {key}=zzzz")).fails(2, &["one of: "]);
    let names = refused.stderr.split_once("one of: ").unwrap().1.lines().next().unwrap();
    names.split(", ").map(String::from).collect()
}

#[test]
fn the_studies_use_every_bundled_plugin_metric_and_kind_of_features() {
    let lab = Lab::new();
    let listing = lab.tdlab("plugin list").ok();
    let plugins = listing.lines().map(|line| line.split_whitespace().nth(1).unwrap().to_owned());
    let plugins: BTreeSet<String> = plugins.collect();
    let declared = parts().into_keys().filter(|name| name != HOST).collect();
    assert_eq!(plugins, declared, "the bundled plugins are not those that have revisions");

    lab.write("s.yaml", "{steps: 1, environment: random-walk, learner: td-lambda}");
    let text = studies().join(" ");
    let words: BTreeSet<&str> = text.split([' ', ',', '[', ']', '{', '}']).collect();
    for name in
        itertools::chain!(plugins, offered(&lab, "measure.metrics"), offered(&lab, "features"))
    {
        assert!(words.contains(name.as_str()), "no study in tests/data/{STUDIES} uses `{name}`");
    }
}

#[test]
fn a_plugin_that_is_not_bundled_is_keyed_by_its_bytes() {
    let lab = Lab::new();
    let library = fs::read(lab.path(&lab.compile("c", crate::abi::C_LEARNER))).unwrap();
    let scenario = "{runs: 1, steps: 1, environment: random-walk, learner: my-plugin}";
    let manifest = lab.run_with(scenario, "--plugins plugins").read("manifest.json");
    assert_mentions(&manifest, &[&format!("{:032x}", xxhash_rust::xxh3::xxh3_128(&library))]);
}

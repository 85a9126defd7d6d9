//! A study can be edited freely: its folder keeps everything, and shows the present scenario.

use std::collections::HashSet;
use std::fs;
use std::time::Duration;

use itertools::Itertools;
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};
use tdlab_plugin_api::Generator;

use crate::support::*;

const SWEEP: &str = "{runs: 5, episodes: 8, environment: random-walk, learner: {use: td-lambda, alpha: [0.1, 0.2, 0.3]}, measure: {metrics: [rmse, rmsve]}}";

/// Runs `s.yaml` into `o` with some changes, checks it against a new folder, and returns how many
/// runs it computed.
#[track_caller]
fn edit(lab: &Lab, changes: &str) -> u64 {
    let stdout = lab.tdlab(&format!("run s.yaml --out o {changes}")).ok();
    lab.tdlab(&format!("run s.yaml --out new --overwrite {changes}")).ok();
    lab.assert_shows_the_same("o", "new");
    reused_and_computed(&stdout).1
}

#[test]
fn an_edit_computes_only_what_is_missing_and_going_back_computes_nothing() {
    let lab = Lab::new();
    lab.write("s.yaml", SWEEP);
    // Each sweep has five fresh runs too.
    let edits = [
        ("", 20),
        ("--set learner.alpha=[0.2,0.3]", 0),
        ("--set learner.alpha=[0.05,0.3] --set learner.label=mine", 5),
        ("--set learner.lambda=[0]", 0),
        ("--set runs=3", 0),
        ("--set runs=6", 4),
        ("--set measure.metrics=[rmsve,rmse]", 0),
        ("--set measure.metrics=rmsve", 0),
        ("--set measure.metrics=[rmse,rmspbe]", 20),
        ("--set measure.metrics=[rmsve,rmspbe]", 0),
        ("--set sinks=[weights,curves-csv]", 15),
        ("--set sinks=weights --set measure.metrics=[rmse,rmspbe]", 0),
        ("--set episodes=9", 20),
        ("--set seed=1", 20),
    ];
    for (changes, computed) in edits {
        assert_eq!(edit(&lab, changes), computed, "{changes}");
    }
    for (changes, _) in edits {
        assert_mentions(
            &lab.tdlab(&format!("run s.yaml --out o --dry-run {changes}")).ok(),
            &["to do 0"],
        );
        assert_eq!(edit(&lab, changes), 0, "{changes}");
    }
}

#[test]
fn a_run_that_diverged_by_a_dropped_metric_is_made_again() {
    // Squared errors pass 1e100 long before the weights do.
    let lab = Lab::new();
    lab.write("s.yaml", "{runs: 2, steps: 6000, environment: baird, learner: {use: td-lambda, alpha: 0.1}, measure: {metrics: [rmsve, td-error]}}");
    for (steps, metrics, computed) in [
        (9000, "[rmsve,td-error]", 2),
        (9000, "td-error", 0),
        (9000, "rmsve", 2),
        (20000, "[rmsve,rmse]", 2),
        (20000, "rmse", 0),
    ] {
        assert_eq!(
            edit(&lab, &format!("--set steps={steps} --set measure.metrics={metrics}")),
            computed
        );
        let is_finite = (steps, metrics) == (9000, "rmsve");
        assert_eq!(
            Rows::parse(&lab.read("o/summary.csv")).numbers("mean")[0].is_finite(),
            is_finite
        );
    }
}

#[test]
fn a_plugins_warning_is_shown_only_with_the_runs_that_it_was_about() {
    let lab = Lab::new();
    lab.write(
        "s.yaml",
        "{runs: 2, episodes: 2, environment: random-walk, learner: faulty-learner}",
    );
    for (fault, is_warned_of) in [("chatty", true), ("null", false), ("chatty", true)] {
        edit(&lab, &format!("--set learner.fault={fault} {}", faulty()));
        assert_eq!(lab.tdlab("compare o").ok().contains("hello from the plugin"), is_warned_of);
    }
}

#[test]
fn a_rebuilt_plugin_or_an_edited_input_keeps_the_baselines_and_the_old_runs() {
    let lab = Lab::new();
    let learner = crate::abi::C_LEARNER;
    lab.write("m.csv", data("frozen-lake.csv")).write(
        "s.yaml",
        "{runs: 3, episodes: 99, environment: {use: finite-mdp, file: m.csv}, learner: [my-plugin, td-lambda]}",
    );
    let run = || edit(&lab, "--plugins plugins");
    lab.compile("c", learner);
    assert_eq!(run(), 6);
    lab.compile("c", &learner.replace("* step->reward", "* 2 * step->reward"));
    lab.tdlab("run o --shard 0/2 --plugins plugins").fails(1, &["has changed"]);
    assert_eq!(reused_and_computed(&lab.tdlab("run o --plugins plugins").ok()), (3, 3));
    assert_eq!(run(), 0);
    lab.write("m.csv", data("frozen-lake.csv").replace(",1,True", ",2,True"));
    assert_eq!(run(), 6);
    lab.write("m.csv", data("frozen-lake.csv")).compile("c", learner);
    assert_eq!(run(), 0);
}

/// A scenario that edits can change.
#[derive(Clone)]
struct Draft {
    runs: u64,
    steps: u64,
    alphas: Vec<f64>,
    metrics: Vec<&'static str>,
    has_weights: bool,
    label: &'static str,
    has_baseline: bool,
    has_strategy: bool,
}

impl Draft {
    fn edited(&self, generator: &mut Generator) -> Self {
        fn some<T: Copy>(all: &[T], generator: &mut Generator) -> Vec<T> {
            let mut all = all.to_vec();
            all.shuffle(generator);
            all[..generator.random_range(1..=3)].to_vec()
        }
        let mut next = self.clone();
        match generator.random_range(0..10) {
            0 => next.runs = generator.random_range(2..=6),
            1 => next.steps = *[400, 40_000].choose(generator).unwrap(),
            2 | 3 => next.alphas = some(&[0.02, 0.05, 0.1, 0.2], generator),
            4 | 5 => next.metrics = some(&["rmse", "rmsve", "td-error", "return-error"], generator),
            6 => next.has_weights ^= true,
            7 => next.label = ["a", "b"].choose(generator).unwrap(),
            8 => next.has_baseline ^= true,
            _ => next.has_strategy ^= true,
        }
        next
    }

    fn to_yaml(&self) -> String {
        let Self { runs, steps, alphas, metrics, label, .. } = self;
        let sinks = if self.has_weights { "[weights]" } else { "[]" };
        let own = format!("{{use: td-lambda, label: {label}, alpha: {alphas:?}}}");
        let learners = match (self.has_strategy, self.has_baseline) {
            (true, _) => format!(
                "{own}, strategy: equal, select: {{parameter: lambda, among: [0, 0.5], budget: 4, objective: rmse, reference_runs: 2}}"
            ),
            (false, true) => format!("[{own}, n-step-td]"),
            (false, false) => own,
        };
        format!(
            "{{runs: {runs}, steps: {steps}, environment: random-walk, learner: {learners}, measure: {{metrics: {metrics:?}}}, sinks: {sinks}}}"
        )
    }

    /// For each of the study's own runs, a name for each thing that is stored of it.
    fn needs(&self) -> Vec<Vec<String>> {
        let mut learners =
            self.alphas.iter().map(|alpha| format!("{alpha} {}", self.has_strategy)).collect_vec();
        if self.has_baseline && !self.has_strategy {
            learners.push("baseline".to_owned());
        }
        let things =
            self.metrics.iter().copied().chain(self.has_weights.then_some("weights")).collect_vec();
        let of_run = |(learner, run)| {
            things.iter().map(|thing| format!("{learner} {} {run} {thing}", self.steps)).collect()
        };
        learners.iter().cartesian_product(0..self.runs).map(of_run).collect()
    }
}

#[test]
fn after_any_edits_kills_and_shards_the_tables_are_those_of_a_new_folder() {
    for seed in 0..seeded(6).cases {
        let mut generator = Generator::seed_from_u64(seed.into());
        let lab = Lab::new();
        let mut history = vec![Draft {
            runs: 4,
            steps: 40_000,
            alphas: vec![0.05, 0.1],
            metrics: vec!["rmse"],
            has_weights: false,
            label: "a",
            has_baseline: false,
            has_strategy: false,
        }];
        let mut finished = HashSet::new();
        let mut stored = HashSet::new();
        for _ in 0..14 {
            let earlier = history.choose(&mut generator).unwrap().clone();
            let draft = if generator.random_bool(0.2) {
                earlier
            } else {
                history[history.len() - 1].edited(&mut generator)
            };
            history.push(draft.clone());
            lab.write("s.yaml", draft.to_yaml());
            match generator.random_range(0..4) {
                0 => {
                    let mut child = lab.spawn("run s.yaml --out o");
                    std::thread::sleep(Duration::from_micros(generator.random_range(0..25_000)));
                    child.kill().unwrap();
                    child.wait().unwrap();
                }
                1 => {
                    let shards =
                        [0, 2].map(|it| lab.spawn(&format!("run s.yaml --out o --shard {it}/3")));
                    for shard in shards {
                        let output = shard.wait_with_output().unwrap();
                        assert!(
                            output.status.success(),
                            "{}",
                            String::from_utf8_lossy(&output.stderr)
                        );
                    }
                }
                _ => {
                    let needs = draft.needs();
                    let is_missing =
                        |run: &&Vec<String>| !run.iter().all(|thing| stored.contains(thing));
                    let at_most = needs.iter().filter(is_missing).count();
                    let ended = lab.tdlab("run s.yaml --out o -v");
                    let to_do = ended
                        .stderr
                        .split("study: ")
                        .nth(1)
                        .and_then(|rest| rest.split(' ').next());
                    assert!(
                        to_do.map_or(0, |runs| runs.parse().unwrap()) <= at_most,
                        "{}",
                        ended.stderr
                    );
                    let (_, computed) = reused_and_computed(&ended.ok());
                    assert!(finished.insert(draft.to_yaml()) || computed == 0);
                    assert_eq!(edit(&lab, ""), 0);
                    stored.extend(needs.concat());
                }
            }
        }
    }
}

#[test]
fn many_edits_leave_little_beside_the_runs() {
    let lab = Lab::new();
    lab.write("s.yaml", SWEEP);
    let size = || contents(&lab.path("o")).values().map(Vec::len).sum::<usize>();
    let go_back_and_forth = || {
        for label in ["a", "b", "c"] {
            lab.tdlab(&format!("run s.yaml --out o --set learner.label={label}")).ok();
        }
        size()
    };
    let first = go_back_and_forth();
    assert!((0..5).all(|_| go_back_and_forth() <= first + 10));
    let manifest: serde_json::Value = serde_json::from_str(&lab.read("o/manifest.json")).unwrap();
    assert!(manifest["configurations"][0]["key"].is_string());
}

#[test]
fn prune_removes_only_what_the_present_scenario_does_not_use() {
    let lab = Lab::new();
    lab.write("s.yaml", SWEEP);
    edit(&lab, "");
    let fewer = "--set learner.alpha=[0.2,0.3]";
    edit(&lab, fewer);
    lab.write("o/archive/runs/mine.parquet", "mine");
    let before = contents(&lab.path("o"));
    assert_mentions(&lab.tdlab("prune o --dry-run").ok(), &["Would remove 1 file"]);
    assert!(contents(&lab.path("o")) == before);
    assert_mentions(&lab.tdlab("prune o").ok(), &["Removed 1 file"]);
    assert_eq!(files_in(lab.path("o/archive/runs")), [lab.path("o/archive/runs/mine.parquet")]);

    // What is in view is now the only copy, and must survive the next edit.
    assert_eq!(edit(&lab, "--set seed=1"), 20);
    assert_eq!(edit(&lab, fewer), 0);
    assert_eq!(edit(&lab, ""), 5);
}

#[test]
fn a_folder_that_is_moved_with_its_project_goes_on() {
    let lab = Lab::new();
    lab.write("old/data/m.csv", data("frozen-lake.csv")).write(
        "old/s.yaml",
        "{runs: 4, episodes: 20, environment: {use: finite-mdp, file: data/m.csv}, learner: {use: td-lambda, alpha: [0.1, 0.2]}}",
    );
    lab.tdlab("run old/s.yaml --out old/results/s --shard 0/2").ok();
    fs::rename(lab.path("old"), lab.path("new")).unwrap();
    lab.write("old/data/m.csv", data("cliff-walking-slippery.csv"));
    assert_eq!(reused_and_computed(&lab.tdlab("run new/results/s --shard 1/2").ok()), (4, 4));
    assert_eq!(reused_and_computed(&lab.tdlab("report new/results/s").ok()), (8, 4));
    assert_eq!(reused_and_computed(&lab.tdlab("run new/s.yaml --out new/results/s").ok()), (12, 0));
}

#[test]
fn folders_are_drawn_together() {
    let lab = Lab::new();
    lab.write("s.yaml", SWEEP).tdlab("run s.yaml --out results/a").ok();
    let other = "--set learner.use=n-step-td --set learner.alpha=[0.4,0.5] --set measure.metrics=[rmse,td-error,rmsve]";
    lab.tdlab(&format!("run s.yaml --out results/b {other}")).ok();
    let before = contents(&lab.path("results/a"));
    assert_mentions(&lab.tdlab("report results/a results/b/").ok(), &["n-step-td", "a+b"]);
    assert!(contents(&lab.path("results/a")) == before);
    assert_eq!(
        lab.read("results/a+b/comparison.csv"),
        lab.tdlab("compare results/a results/b --format csv").ok()
    );
    for figure in ["curves-rmse", "curves-rmsve", "sensitivity-alpha"] {
        let read =
            |folder| Rows::parse(&lab.read(&format!("results/{folder}/figures/{figure}.csv"))).0;
        // The better entry comes first.
        let orders = [["a", "b"], ["b", "a"]].map(|folders| folders.map(read).concat());
        assert!(orders.contains(&read("a+b")), "{figure}");
    }
    lab.tdlab("report results/a results/b --out results/a").fails(2, &["a study of its own"]);
}

#[test]
fn a_log_of_events_that_is_asked_for_too_late_is_explained() {
    let lab = Lab::new();
    lab.write("s.yaml", "{runs: 2, steps: 10, environment: random-walk, learner: td-lambda}");
    let warns = |arguments| lab.tdlab(arguments).stderr.contains("add nothing to events.jsonl");
    assert!(!warns("run s.yaml"));
    assert!(warns("run s.yaml --set sinks=jsonl"));
    assert!(!warns("run s.yaml --set sinks=jsonl --out new"));
    assert!(!warns("run s.yaml --set sinks=jsonl --out new"));
}

//! Studies that are too large or too long: each runs in bounded memory or is refused by name, and a
//! dry run foretells what it costs.

use std::cell::RefCell;
use std::rc::Rc;

use tdlab::plugins::Registry;
use tdlab::{Document, Solution, progress};

use crate::support::*;

/// The policy drifts away from the goal.
const DRIFTING: &str = "environment: grid-world, policy: {target: [0.35, 0.15, 0.15, 0.35]}";

/// What a dry run says after a line's name.
#[track_caller]
fn line<'a>(estimate: &'a str, name: &str) -> &'a str {
    estimate.lines().find_map(|line| line.strip_prefix(name)).unwrap().trim()
}

#[track_caller]
fn bytes(estimate: &str, name: &str) -> f64 {
    let words = Vec::from_iter(line(estimate, name).split(' '));
    let power = ["B", "KiB", "MiB", "GiB"].iter().position(|&unit| unit == words[2]).unwrap();
    words[1].parse::<f64>().unwrap() * 1024_f64.powi(power as i32)
}

#[test]
fn episodes_that_all_but_never_end_are_refused() {
    let lab = Lab::new();
    let searching = "select: {parameter: lambda, among: [0, 1], budget: 4}, strategy: race";
    let beyond_precision =
        "environment: {use: grid-world, size: 40}, policy: {target: [0.45, 0.05, 0.05, 0.45]}";
    for rest in [
        DRIFTING.to_owned(),
        format!("{DRIFTING}, {searching}"),
        format!("{DRIFTING}, measure: {{metrics: td-error}}"),
        DRIFTING.replace("target", "behaviour"),
        beyond_precision.to_owned(),
    ] {
        let scenario = format!("{{episodes: 10, learner: td-lambda, {rest}}}");
        lab.refuses(&scenario, &["episodes", "max_episode_steps"]);
        lab.tdlab("run s.yaml --dry-run").fails(2, &["max_episode_steps"]);
    }
    for length in ["steps: 100", "episodes: 2, max_episode_steps: 50"] {
        lab.run(&format!("{{runs: 2, {length}, learner: td-lambda, {DRIFTING}}}"));
    }
}

#[test]
fn a_dry_run_does_not_wait_for_a_long_episode_to_end() {
    // An episode takes about 150,000² / 4 steps.
    let scenario =
        "{episodes: 1000, environment: {use: random-walk, states: 150000}, learner: td-lambda}";
    let estimate = Lab::new().write("s.yaml", scenario).tdlab("run s.yaml --dry-run").ok();
    assert!(line(&estimate, "time").starts_with("about"), "{estimate}");
}

#[test]
fn a_dry_run_foretells_the_disk_within_a_factor_of_two() {
    let walk = "environment: random-walk, episodes: 5";
    let sweep = "learner: {use: td-lambda, alpha: [0.1, 0.2, 0.3]}";
    let candidates = "{parameter: alpha, among: {from: 0.01, to: 0.5, points: 1000}, budget: 4000}";
    let lab = Lab::new();
    for scenario in [
        format!("{walk}, runs: 2, learner: td-lambda"),
        format!("{walk}, runs: 2, learner: td-lambda, select: {candidates}, strategy: equal"),
        format!("{walk}, runs: 500, {sweep}, sinks: weights"),
        format!("{walk}, runs: 500, {sweep}, sinks: curves-csv"),
        format!("{walk}, runs: 500, {sweep}, sinks: jsonl"),
        "environment: cliff-walking, episodes: 20, runs: 300, learner: q-learning".to_owned(),
    ] {
        let study = lab.run(&format!("{{{scenario}}}"));
        let written: usize = contents(&study.folder).values().map(Vec::len).sum();
        let estimate = lab.tdlab("run s.yaml --dry-run").ok();
        let ratio = bytes(&estimate, "disk") / written as f64;
        assert!((0.5..2.0).contains(&ratio), "{scenario} wrote {written} bytes:\n{estimate}");
    }
}

#[test]
fn a_dry_run_checks_only_a_sample_of_many_large_problems_and_says_so() {
    let lab = Lab::new();
    let dry_run = |states: &str| {
        let environment = format!("{{use: random-walk, states: {states}}}");
        let scenario =
            format!("{{runs: 2, steps: 10, environment: {environment}, learner: td-lambda}}");
        lab.write("s.yaml", scenario).tdlab("run s.yaml --dry-run").ok()
    };
    let large = dry_run("{from: 10001, to: 20000}");
    assert_eq!([line(&large, "configurations"), line(&large, "to do")], ["10000", "20000"]);
    assert_mentions(&large, &["scaled from a sample"]);
    let small = dry_run("{from: 1, to: 120}");
    assert_eq!(line(&small, "configurations"), "120");
    assert!(!small.contains("sample"), "{small}");
}

#[test]
fn solving_tells_how_far_it_has_come() {
    let lab = Lab::new();
    let plugins = Registry::load(&[]).unwrap();
    // One is factorised, and the other solved by iteration.
    for environment in ["{use: grid-world, size: 40}", "{use: random-mdp, states: 2000}"] {
        lab.write("s.yaml", format!("environment: {environment}"));
        let document = Document::read(&lab.path("s.yaml"), &[]).unwrap();
        let shares = Rc::new(RefCell::new(Vec::new()));
        let noted = shares.clone();
        let note = move |_, share| noted.borrow_mut().push(share);
        progress::watch(note, || Solution::of(document, &plugins, false)).unwrap();
        for part in [0.0..0.3, 0.3..0.7, 0.7..1.0] {
            assert!(shares.borrow().iter().any(|share| part.contains(share)), "{shares:?}");
        }
    }
}

/// Other systems do not enforce this cap.
#[cfg(target_os = "linux")]
mod under_a_cap {
    use super::*;

    const CAP_MIB: u32 = 600;

    fn capped(lab: &Lab, scenario: &str, options: &str) -> Ended {
        let script = format!("ulimit -v {}; exec \"$0\" run s.yaml {options}", CAP_MIB * 1024);
        Ended::of(lab.write("s.yaml", scenario).program("sh").args(["-c", &script, TDLAB]))
    }

    #[test]
    fn many_problems_take_the_memory_of_a_few_and_give_the_same_results() {
        let lab = Lab::new();
        let scenario = |states: &str, gamma: &str| {
            format!(
                "{{runs: 2, steps: 1000, measure: {{every: 500}}, gamma: {gamma}, \
                  environment: {{use: random-walk, states: {states}}}, \
                  features: [tabular, fourier], learner: {{use: td-lambda, initial: 1}}}}"
            )
        };
        // Together, the 48 tasks would take more than the cap.
        let all = scenario("{from: 70001, to: 70012}", "[0.8, 0.9]");
        capped(&lab, &all, "--threads 2 --out all").ok();
        let rows = Rows::parse(&lab.read("all/summary.csv"));
        assert_eq!(rows.0.len(), 48);
        let alone = lab.run(&scenario("70002", "0.9")).summary();
        assert_eq!(
            rows.with("states", 70002).with("gamma", 0.9).texts("mean"),
            alone.texts("mean")
        );
    }

    #[test]
    fn a_sweep_of_least_squares_is_cut_into_banks_that_fit() {
        // Each of the 100 has a matrix of 8 MB.
        let scenario = "{runs: 2, steps: 10, measure: {every: 10}, \
            environment: {use: random-walk, states: 1024}, \
            learner: {use: lstd-lambda, lambda: {from: 0, to: 0.9, points: 100}}}";
        let estimate = capped(&Lab::new(), scenario, "--threads 1 --dry-run").ok();
        assert!(bytes(&estimate, "memory") < 300e6, "{estimate}");
    }

    #[test]
    fn what_does_not_fit_is_refused_by_name() {
        let lab = Lab::new();
        let predicting = "learner: td-lambda";
        for (culprit, rest) in [
            ("the model", format!("environment: {{use: random-walk, states: 2000000}}, {predicting}")),
            ("exact values", format!("environment: {{use: grid-world, size: 700}}, {predicting}")),
            ("the table", format!("environment: {{use: random-walk, states: 9000}}, features: inverted, {predicting}")),
            ("a run", format!("environment: mountain-car, {predicting}")),
            ("a run", "environment: mountain-car, features: {use: tiles, tiles: 1900}, learner: q-learning".to_owned()),
        ] {
            let scenario = format!("{{steps: 10000000, {rest}}}");
            capped(&lab, &scenario, "--out refused").fails(2, &["not enough memory", culprit]);
            assert!(!lab.path("refused").exists());
        }
    }

    /// Shows tdlab, in a mount namespace of its own, a control group that is made of plain files.
    fn in_a_job(lab: &Lab, scenario: &str, used_mib: u64) -> Ended {
        let mount = format!("1 1 0:1 / {} rw - cgroup2 cgroup2 rw", lab.path("groups").display());
        lab.write("s.yaml", scenario).write("mountinfo", mount).write("cgroup", "0::/job/step");
        // As under Slurm, the limit is the job's and not the step's. Cached files fill all of it.
        let limit = (u64::from(CAP_MIB) << 20).to_string();
        for (group, most) in [("groups", "max"), ("groups/job", &limit), ("groups/job/step", "max")]
        {
            lab.write(&format!("{group}/memory.max"), most);
            lab.write(&format!("{group}/memory.current"), &limit);
            lab.write(&format!("{group}/memory.stat"), format!("anon {}", used_mib << 20));
        }
        let script = "mount --bind cgroup /proc/$$/cgroup && \
            mount --bind mountinfo /proc/$$/mountinfo && exec \"$0\" run s.yaml";
        Ended::of(lab.program("unshare").args(["-rm", "sh", "-c", script, TDLAB]))
    }

    #[test]
    fn the_limit_of_a_container_or_a_slurm_job_is_heeded() {
        if !works("unshare", &["-rm", "sh", "-c", "mount --bind /dev/null /proc/$$/cgroup"]) {
            return skipped("a job's limit on memory: it needs `unshare` and user namespaces");
        }
        let walk = |states: u32| {
            format!(
                "{{runs: 2, steps: 100, environment: {{use: random-walk, states: {states}}}, \
                  learner: td-lambda}}"
            )
        };
        let refusal = ["not enough memory", "the model"];
        in_a_job(&Lab::new(), &walk(100_000), 50).ok();
        in_a_job(&Lab::new(), &walk(100_000), 595).fails(2, &refusal);
        in_a_job(&Lab::new(), &walk(2_000_000), 500).fails(2, &refusal);
    }

    #[test]
    fn a_plugin_is_not_blamed_for_an_allocation_that_fails() {
        let scenario =
            "{steps: 10, environment: {use: random-walk, states: 10000000}, learner: td-lambda}";
        let ended = capped(&Lab::new(), scenario, "").fails(1, &["not enough memory"]);
        assert!(!ended.stderr.contains("plugin"), "{}", ended.stderr);
    }
}

//! Other programs with tdlab's files, and tdlab under Valgrind.

use crate::support::*;

#[test]
fn pandas_polars_and_duckdb_load_the_runs_as_the_docs_show() {
    if !has_python("duckdb, pandas, polars, pyarrow") {
        return skipped("loading results in Python: pandas, polars, pyarrow or duckdb is missing");
    }
    let lab = Lab::new();
    // Each edit would leave files with other rows or columns, if it left any.
    for edits in [
        "--set learner.alpha=0.4 --set measure.metrics=[rmse,td-error]",
        "--set learner.alpha=[0.2,0.4] --set learner.initial=[0,1]",
        "--set learner.alpha=[0.4,1e9]",
    ] {
        lab.tdlab(&format!("run {ROOT}/scenarios/figure-7-2.yaml --set runs=3 {edits}")).ok();
    }
    let page = std::fs::read_to_string(format!("{ROOT}/docs/results.md")).unwrap();
    let checks = "print(len(runs), frame.shape == runs.shape, len(runs.rmse_curve[0]), sorted(set(runs.status)), runs.query('alpha < 1 and n == 4').rmse.mean(), best.fetchall()[0][2])";
    let printed = Ended::of(
        lab.program("python3")
            .args(["-c", &(crate::docs::blocks(&page, "python").concat() + checks)]),
    )
    .ok();
    let (counts, means) = printed.split_once("] ").unwrap();
    assert_eq!(counts, "60 True 10 ['diverged', 'ok'");
    let summary = Rows::parse(&lab.read("results/figure-7-2/summary.csv"));
    let expected = [
        summary.with("alpha", 0.4).with("n", 4).number("mean"),
        summary.numbers("mean").into_iter().fold(f64::MAX, f64::min),
    ];
    assert_close(
        &Vec::from_iter(means.split_whitespace().map(|it| it.parse().unwrap())),
        &expected,
        1e-14,
    );
}

#[test]
fn the_loader_and_the_sdk_make_no_memory_error() {
    if !works("valgrind", &["--version"]) {
        return skipped("the memory check: valgrind is missing");
    }
    let lab = Lab::new();
    lab.write("m.csv", "state,action,probability,next_state,reward,terminated\na,go,0.5,b,1,0\na,go,0.5,b,0,1\nb,go,1,a,2,0");
    let lanes = "alpha: [0.01, 0.02, 0.03], lambda: [0, 0.3, 0.6]";
    for (code, scenario) in [
        (0, format!("environment: {{use: finite-mdp, file: m.csv, start: [a, b]}}, learner: [{{use: tdrc, {lanes}}}, {{use: n-step-td, n: [1, 2, 3, 99]}}], sinks: weights")),
        (0, "environment: random-walk, policy: {behaviour: [0.45, 0.55]}, learner: {use: n-step-td, n: [1, 2, 5, 30], alpha: [0.1, 0.2, 0.3], alpha_decay: 0.99}".to_owned()),
        (0, format!("environment: mountain-car, max_episode_steps: 50, gamma: 0.5, learner: {{use: td-lambda, {lanes}}}")),
        (0, "environment: boyan-chain, learner: lstd-lambda, select: {parameter: lambda, among: [0, 0.5, 1], mode: online}, strategy: [race, sdpsa], sinks: jsonl".to_owned()),
        (1, "environment: faulty-environment, learner: {use: faulty-learner, fault: [panic, panic-in-drop], level: [1, 9]}".to_owned()),
    ] {
        let mut command = lab.write("s.yaml", format!("{{runs: 2, episodes: 9, {scenario}}}")).program("valgrind");
        command.args(["--quiet", "--error-exitcode=99", "--undef-value-errors=no", TDLAB, "run", "s.yaml", "--overwrite", "--plugins"]);
        Ended::of(command.arg(test_library("faulty"))).fails(code, &[]);
    }
}

#[test]
fn the_docs_query_of_lambda_runs_in_duckdb() {
    if !has_python("duckdb") {
        return skipped("a query of results: duckdb is missing");
    }
    let lab = Lab::new();
    lab.tdlab(&format!("run {ROOT}/scenarios/collision.yaml --set runs=2 --set steps=100")).ok();
    let page = std::fs::read_to_string(format!("{ROOT}/docs/results.md")).unwrap();
    let query = crate::docs::blocks(&page, "sql").concat();
    let program =
        "import duckdb, sys; print([row[0] for row in duckdb.sql(sys.argv[1]).fetchall()])";
    let printed = Ended::of(lab.program("python3").args(["-c", program, &query])).ok();
    assert_eq!(printed.trim(), "[0.0, 0.5, 0.9]");
}

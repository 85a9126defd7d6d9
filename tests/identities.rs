//! Properties: learners against their equations written out plainly, and against one another.

use itertools::Itertools;
use proptest::prelude::*;

use crate::support::logs::*;
use crate::support::*;

/// A learner takes one loop when its TD errors are counted, and may take another when they are not.
const TD_ERRORS: &str = "--set measure.metrics=td-error";
const NO_TD_ERRORS: &str = "--set measure.metrics=return-error --set measure.horizon=5";

/// Every trace method as the docs state it, with dense vectors and no cleverness.
fn plain_traces(
    name: &str,
    steps: &[Step],
    table: &[Vec<f64>],
    gamma: f64,
    lambda: f64,
    alpha: f64,
) -> Vec<f64> {
    let [mut w, mut z, mut h] = [(); 3].map(|()| vec![0.0; table[0].len()]);
    let (mut rate, mut y, mut carried, mut old_value) = (0.0, 0.0, 0.0, 0.0);
    for &Step { state, next, reward, rho, ending } in steps {
        let (x, next_x, discount) =
            (&table[state], &table[next], if ending == 1 { 0.0 } else { gamma });
        let (value, next_value, follow_on) = (dot(&w, x), dot(&w, next_x), 1.0 + carried);
        let delta = reward - rate + discount * next_value - value;
        let amount = match name {
            "emphatic-td" => lambda + (1.0 - lambda) * follow_on,
            "true-online-td-lambda" => 1.0 - alpha * gamma * lambda * dot(&z, x),
            _ => 1.0,
        };
        z.iter_mut().zip(x).for_each(|(z, x)| *z = rho * (gamma * lambda * *z + amount * x));
        let (along_x, along_z) = (dot(&h, x), dot(&h, &z));
        if name == "gtd2" {
            add(&mut w, alpha * along_x, x)
        } else {
            add(&mut w, alpha * delta, &z)
        }
        match name {
            "gtd2" | "tdc" | "tdrc" => {
                add(&mut w, -alpha * discount * (1.0 - lambda) * along_z, next_x);
                let (beta, kept) = if name == "tdrc" { (alpha, 1.0 - alpha) } else { (0.05, 1.0) };
                h.iter_mut()
                    .enumerate()
                    .for_each(|(at, h)| *h = kept * *h + beta * (delta * z[at] - along_x * x[at]));
            }
            "true-online-td-lambda" => {
                add(&mut w, alpha * (value - old_value), &z);
                add(&mut w, -alpha * (value - old_value), x);
            }
            "differential-td-lambda" => {
                y = rho * (lambda * y + 1.0);
                rate += 0.1 * alpha * delta * y;
            }
            _ => {}
        }
        (carried, old_value) = (gamma * rho * follow_on, next_value);
        if ending > 0 {
            (carried, old_value) = (0.0, 0.0);
            z.fill(0.0);
        }
    }
    w
}

/// Sutton and Barto's n-step TD; differential if `gamma` is `None`.
fn plain_n_step(
    steps: &[Step],
    table: &[Vec<f64>],
    gamma: Option<f64>,
    n: usize,
    (mut alpha, decay): (f64, f64),
) -> Vec<f64> {
    let (mut w, mut rate, mut oldest) = (vec![0.0; table[0].len()], 0.0, 0);
    for (now, step) in steps.iter().enumerate() {
        while oldest <= now && (now + 1 - oldest >= n || step.ending > 0) {
            let (window, x) = (&steps[oldest..=now], &table[steps[oldest].state]);
            let end = if step.ending == 1 { 0.0 } else { dot(&w, &table[step.next]) };
            let target = window
                .iter()
                .rev()
                .fold(end, |later, it| it.reward - rate + gamma.unwrap_or(1.0) * later);
            let change =
                alpha * window.iter().map(|it| it.rho).product::<f64>() * (target - dot(&w, x));
            add(&mut w, change, x);
            rate += if gamma.is_none() { 0.1 * change / n as f64 } else { 0.0 };
            oldest += 1;
        }
        alpha *= decay;
    }
    w
}

/// Checks every trace method. The logs are episodic, episodic and on-policy, and continuing.
fn check_traces(
    (episodic, on_policy, continuing): &(Vec<Step>, Vec<Step>, Vec<Step>),
    table: &[Vec<f64>],
    alphas: &[f64],
    lambdas: &[f64],
    options: &str,
) {
    let discounted =
        ["td-lambda", "emphatic-td", "gtd2", "tdc", "tdrc"].map(|name| (name, episodic, 0.9));
    let others =
        [("true-online-td-lambda", on_policy, 0.9), ("differential-td-lambda", continuing, 1.0)];
    for (name, steps, gamma) in discounted.into_iter().chain(others) {
        let (shown, trace) = if gamma < 1.0 { ("0.9", "") } else { ("null", "rate_trace: true") };
        let lambdas =
            lambdas.iter().map(|it| if gamma < 1.0 { *it } else { 0.9 * it }).collect_vec();
        let learner = format!("{{use: {name}, alpha: {alphas:?}, lambda: {lambdas:?}, {trace}}}");
        let plain = itertools::iproduct!(alphas, &lambdas)
            .flat_map(|(&alpha, &lambda)| plain_traces(name, steps, table, gamma, lambda, alpha));
        let found = lab_with(steps, table).run_with(&scenario(shown, &learner), options);
        assert_close(&found.weights(), &plain.collect_vec(), 1e-9);
    }
}

fn check_n_step(
    logs: &(Vec<Step>, Vec<Step>),
    table: &[Vec<f64>],
    alphas: &[f64],
    ns: &[usize],
    decay: f64,
    every: u32,
) {
    for (name, steps, gamma) in
        [("n-step-td", &logs.0, Some(0.9)), ("differential-n-step-td", &logs.1, None)]
    {
        let learner =
            format!("{{use: {name}, alpha: {alphas:?}, n: {ns:?}, alpha_decay: {decay}}}");
        let plain = itertools::iproduct!(alphas, ns)
            .flat_map(|(&alpha, &n)| plain_n_step(steps, table, gamma, n, (alpha, decay)));
        let scenario = scenario(gamma.map_or("null", |_| "0.9"), &learner);
        let plain = plain.collect_vec();
        for options in ["", TD_ERRORS] {
            let options = format!("--set measure.every={every} {options}");
            let found = lab_with(steps, table).run_with(&scenario, &options);
            assert_close(&found.weights(), &plain, 1e-9);
        }
    }
}

/// Sweeps that fill a lone lane, part of a vector, and several blocks.
fn alphas() -> impl Strategy<Value = Vec<f64>> {
    prop::sample::select(&[1, 2, 7, 13, 20, 45][..])
        .prop_map(|count| (1..=count).map(|it| f64::from(it) / 1024.0).collect())
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn lazy_and_vectorised_traces_equal_plain_ones(
        logs in any::<bool>().prop_flat_map(|off| (log(true, off), log(true, false), log(false, off))),
        table in table(),
        alphas in alphas(),
        lambdas in prop::sample::subsequence(&[0.0, 0.01, 0.5, 0.9, 1.0][..], 1..=5),
    ) {
        for options in ["", TD_ERRORS] {
            check_traces(&logs, &table, &alphas, &lambdas, options);
        }
    }

    /// On-policy with one-hot features, TD(0) has a loop of its own unless errors are counted.
    #[test]
    fn the_fast_loop_for_td_0_equals_the_plain_one(
        logs in (log(true, false), log(true, false), log(false, false)),
        alphas in alphas(),
    ) {
        check_traces(&logs, &one_hot(), &alphas, &[0.0], NO_TD_ERRORS);
    }

    #[test]
    fn lambda_and_n_work_inside_other_types(
        steps in log(true, false),
        table in table(),
        lambdas in prop::sample::subsequence(&[0.0, 0.5, 0.7, 0.9][..], 1..=4),
        ns in prop::sample::subsequence(&[1, 2, 3, 7][..], 1..=4),
    ) {
        let lab = lab_with(&steps, &table);
        let options = format!("{NO_TD_ERRORS} {}", loading("wrapped"));
        let weights = |learner: String| lab.run_with(&scenario("0.9", &format!("{{use: {learner}, alpha: 0.02}}")), &options).weights();
        let traces = lambdas.iter().flat_map(|&lambda| plain_traces("td-lambda", &steps, &table, 0.9, lambda, 0.02));
        assert_close(&weights(format!("wrapped-td-lambda, lambda: {lambdas:?}")), &traces.collect_vec(), 1e-9);
        let returns = ns.iter().flat_map(|&n| plain_n_step(&steps, &table, Some(0.9), n, (0.02, 1.0)));
        assert_close(&weights(format!("wrapped-n-step-td, n: {ns:?}")), &returns.collect_vec(), 1e-9);
    }

    #[test]
    fn n_step_learners_equal_plain_ones(
        logs in any::<bool>().prop_flat_map(|off| (log(true, off), log(false, off))),
        table in table(),
        alphas in alphas(),
        ns in prop::sample::subsequence(&[1, 2, 3, 7, 20, 70][..], 1..=6),
    ) {
        check_n_step(&logs, &table, &alphas, &ns, 1.0, 10);
    }

    #[test]
    fn lanes_that_differ_in_n_equal_plain_ones_however_the_stream_is_cut(
        mut logs in any::<bool>().prop_flat_map(|off| (log(true, off), log(false, off))),
        group in prop::sample::select(&[1, 1, 2, 3, 5, 10][..]),
        ns in prop::sample::subsequence(&[1, 2, 3, 4, 5, 6, 7, 9, 14, 20, 33, 70, 250][..], 3..=13).prop_shuffle(),
        decay in prop::sample::select(&[1.0, 0.999][..]),
        every in prop::sample::select(&[1, 7, 300][..]),
        rewards_are_rare in any::<bool>(),
    ) {
        for (at, step) in logs.0.iter_mut().chain(&mut logs.1).enumerate() {
            if rewards_are_rare && step.ending == 0 && at % 500 != 0 {
                (step.reward, step.rho) = (0.0, 1.0);
            }
        }
        let alphas = (1..=group).map(|it| f64::from(it) / 256.0).collect_vec();
        check_n_step(&logs, &one_hot(), &alphas, &ns, decay, every);
    }

    #[test]
    fn methods_agree_in_their_limits(steps in any::<bool>().prop_flat_map(|off| log(true, off)), table in table()) {
        let lab = lab_with(&steps, &table);
        let weights = |learner: &str| lab.run(&scenario("0.95", &format!("{{use: {learner}, alpha: 0.02}}"))).weights();
        assert_close(&weights("n-step-td, n: 1"), &weights("td-lambda, lambda: 0"), 1e-12);
        assert_close(&weights("n-step-td, n: 2000"), &weights("monte-carlo"), 1e-12);
        assert_close(&weights("tdc, lambda: 1"), &weights("td-lambda, lambda: 1"), 1e-12);
    }
}

proptest! {
    #![proptest_config(seeded(6))]

    #[test]
    fn equal_policies_are_on_policy(seed in 0..1000, left in 0.3..0.7) {
        let policy = [left, 1.0 - left];
        let run = |behaviour: String| Lab::new().run(&format!("{{seed: {seed}, runs: 2, steps: 500, environment: two-loop, policy: {{target: {policy:?}, {behaviour}}}, learner: [{{use: differential-td-lambda, lambda: 0.5}}, average-cost-td-lambda]}}")).read("summary.csv");
        prop_assert_eq!(run(format!("behaviour: {policy:?}")), run(String::new()));
    }

    #[test]
    fn one_hot_features_equal_a_table(seed in 0..1000, states in 2..6_usize) {
        // Two states make the table dense and five sparse, once a sign keeps it from being one-hot.
        let lab = Lab::new();
        lab.write("f.csv", (0..states).map(|state| (0..states).map(|at| if at == state { "-1" } else { "0" }).join(",")).join("\n"));
        let learners = "[{use: td-lambda, lambda: 0.8}, {use: n-step-td, n: 3}, {use: lstd-lambda, lambda: 0.3}]";
        let run = |features| lab.run(&format!("{{seed: {seed}, runs: 2, episodes: 30, environment: {{use: random-walk, states: {states}}}, features: {features}, learner: {learners}}}")).summary().numbers("mean");
        assert_close(&run("{use: file, file: f.csv}"), &run("tabular"), 1e-12);
    }

    #[test]
    fn a_lane_equals_its_configuration_alone_on_any_cpu(seed in 0..1000, lane in 0..36_usize) {
        let lab = Lab::new();
        for (features, name, parameter, values) in [("tabular", "n-step-td", "n", "[1, 2, 3, 4, 5, 6, 8, 9, 30]"), ("tiles", "tdrc", "lambda", "{from: 0, to: 0.8, step: 0.1}"), ("fourier", "lstd-lambda", "lambda", "{from: 0, to: 0.8, step: 0.1}")] {
            let other = if name == "lstd-lambda" { "epsilon" } else { "alpha" };
            let metrics = if name == "lstd-lambda" { "rmse" } else { "td-error" };
            let scenario = |a: &str, b: &str| format!("{{seed: {seed}, runs: 2, steps: 700, environment: random-walk, features: {features}, learner: {{use: {name}, {other}: {a}, {parameter}: {b}}}, measure: {{metrics: {metrics}}}}}");
            let bank = lab.run(&scenario("[0.01, 0.02, 0.03, 0.04]", values)).summary();
            for simd in ["avx2", "baseline"] {
                Ended::of(lab.command("run s.yaml --out other --overwrite").env("TDLAB_SIMD", simd)).ok();
                assert_close(&Rows::parse(&lab.read("other/summary.csv")).numbers("mean"), &bank.numbers("mean"), 1e-9);
            }
            let alone = lab.run(&scenario(&bank.0[lane][other], &bank.0[lane][parameter])).summary();
            assert_close(&alone.numbers("mean"), &bank.numbers("mean")[lane..=lane], 1e-9);
        }
    }
}

#[test]
fn returns_longer_than_a_chunk_are_the_same_beside_others_as_alone() {
    let lab = Lab::new();
    let depths = [3, 1024, 1025, 1500, 2600];
    let means = |n: String| {
        let learner = format!("{{use: n-step-td, alpha: 0.01, alpha_decay: 0.9999, n: {n}}}");
        let rest = "runs: 2, steps: 9000, gamma: 0.999, measure: {every: 3000}";
        let study = lab.run(&format!("{{environment: random-mdp, learner: {learner}, {rest}}}"));
        study.summary().numbers("mean")
    };
    let alone = depths.iter().flat_map(|n| means(n.to_string())).collect_vec();
    assert_close(&means(format!("{depths:?}")), &alone, 1e-12);
}

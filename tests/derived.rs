//! What holds for the average-reward methods that have no source. `docs/validation.md` has the figures.

use itertools::{Itertools, iproduct};
use proptest::prelude::*;

use crate::support::logs::*;
use crate::support::*;

/// The online λ-return algorithm: at every step it makes all the updates so far again, from the start.
fn forward_view(steps: &[Step], table: &[Vec<f64>], alpha: f64, lambda: f64, eta: f64) -> Vec<f64> {
    let zeros = vec![0.0; table[0].len()];
    let mut w = zeros.clone();
    let mut rate = 0.0;
    // By step: its reward less the rate of that time, and the next state's value at that time.
    let mut seen = Vec::<(f64, f64)>::new();
    for step in steps {
        let next_value = dot(&w, &table[step.next]);
        seen.push((step.reward - rate, next_value));
        rate += eta * alpha * (step.reward - rate + next_value - dot(&w, &table[step.state]));
        let back_up = |later: &mut f64, &(reward, value): &(f64, f64)| {
            *later = reward + (1.0 - lambda) * value + lambda * *later;
            Some(*later)
        };
        let returns = seen.iter().rev().scan(next_value, back_up).collect_vec();
        w = zeros.clone();
        for (visit, target) in steps.iter().zip(returns.iter().rev()) {
            let x = &table[visit.state];
            let error = target - dot(&w, x);
            add(&mut w, alpha * error, x);
        }
    }
    w
}

proptest! {
    #![proptest_config(seeded(6))]

    #[test]
    fn the_true_online_form_equals_its_forward_view(steps in log(false, false), table in table()) {
        let steps = &steps[..300];
        let learner = "{use: differential-true-online-td-lambda, alpha: [0.02, 0.2], eta: 0.3, lambda: [0, 0.6, 1]}";
        let view = |(alpha, lambda)| forward_view(steps, &table, alpha, lambda, 0.3);
        let expected = iproduct!([0.02, 0.2], [0.0, 0.6, 1.0]).flat_map(view).collect_vec();
        assert_close(&lab_with(steps, &table).run(&scenario("null", learner)).weights(), &expected, 1e-11);
    }
}

/// Action i leads to state i. The target always takes the last, and there is one feature.
#[test]
fn the_gradient_form_finds_its_fixed_point_where_differential_td_diverges() {
    const FEATURE: [f64; 3] = [0.5, 1.0, 2.0];
    const REWARDS: [f64; 3] = [1.0, -1.0, 0.5];
    const BEHAVIOUR: [f64; 3] = [0.4, 0.35, 0.25];
    let lab = Lab::new();
    let rows = iproduct!(0..3, 0..3).map(|(s, a)| format!("{s},{a},{a},1,{}\n", REWARDS[s]));
    lab.write("m.csv", "s,a,sp,p,r\n".to_owned() + &rows.collect::<String>());
    lab.write("x.csv", FEATURE.iter().join("\n"));
    let run = |learner: &str| {
        lab.run(&format!(
            "{{runs: 4, steps: 2000000, environment: {{use: finite-mdp, file: m.csv}}, sinks: [weights, jsonl],
              measure: {{metrics: reward-rate-error}}, features: {{use: file, file: x.csv}},
              policy: {{target: [0, 0, 1], behaviour: {BEHAVIOUR:?}}},
              learner: {{use: {learner}, alpha: 0.01, alpha_offset: 10000}}}}"
        ))
    };

    // δ has a mean of 0, and no covariance with the feature.
    let mean = |of: &dyn Fn(usize) -> f64| (0..3).map(|s| BEHAVIOUR[s] * of(s)).sum::<f64>();
    let mean_feature = mean(&|s| FEATURE[s]);
    let weight = mean(&|s| REWARDS[s] * (FEATURE[s] - mean_feature))
        / mean(&|s| FEATURE[s] * (FEATURE[s] - mean_feature));
    let rate = mean(&|s| REWARDS[s] + weight * (FEATURE[2] - FEATURE[s]));

    let gradient = run("differential-gq");
    assert_close(&[gradient.weights().iter().sum::<f64>() / 4.0], &[weight], 0.01);
    let rates =
        gradient.events("run").iter().map(|run| run["reward_rate"].as_f64().unwrap()).collect_vec();
    assert_close(&[rates.iter().sum::<f64>() / 4.0], &[rate], 0.01);
    let weights = run("differential-td-lambda").weights();
    assert!(weights.iter().all(|weight| weight.is_nan() || weight.abs() > 1e6), "{weights:?}");
}

#[test]
fn the_tree_backup_form_converges_off_policy_with_a_table() {
    let study = Lab::new().run(
        "{runs: 10, steps: 200000, environment: {use: continuing-random-walk, states: 5},
          policy: {behaviour: [0.7, 0.3]}, measure: {metrics: [rmsve-tvr, reward-rate-error]},
          learner: {use: differential-tree-backup-lambda, alpha: 0.001, eta: 1, lambda: [0.9, 1], rate_trace: [true, false]}}",
    );
    let errors = study.summary().numbers("final");
    assert!(errors.iter().all(|&error| error < 0.1), "{errors:?}");
}

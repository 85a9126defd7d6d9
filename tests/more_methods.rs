//! The methods whose traces, step sizes or offsets are their own, against their plain equations.

use itertools::{Itertools, iproduct, izip};
use proptest::prelude::*;

use crate::support::logs::*;
use crate::support::*;

const BETA: f64 = 0.05;
const ETA: f64 = 0.1;
const THETA: f64 = 0.01;

/// A learner with dense vectors and no cleverness.
#[derive(Default)]
struct Plain {
    alpha: f64,
    /// ξ for `abtd`.
    lambda: f64,
    gamma: f64,
    w: Vec<f64>,
    z: Vec<f64>,
    h: Vec<f64>,
    y: Vec<f64>,
    log_step_sizes: Vec<f64>,
    rate: f64,
    /// What the previous step leaves of the trace, but for γ.
    kept: f64,
    /// The rate's trace, or the entry of h that has no feature.
    scalar: f64,
}

fn fade_and_add(trace: &mut [f64], decay: f64, amount: f64, x: &[f64]) {
    trace.iter_mut().zip(x).for_each(|(z, x)| *z = decay * *z + amount * x);
}

impl Plain {
    fn learn(&mut self, name: &str, step: &Step, table: &[Vec<f64>]) {
        let Self { alpha, lambda, gamma, rate, .. } = *self;
        let Self { w, z, h, y, .. } = self;
        let Step { reward, rho, .. } = *step;
        let x = &table[step.state];
        let discount = if step.ending == 1 { 0.0 } else { gamma };
        let next_x = table[step.next].iter().map(|value| discount * value).collect_vec();
        let difference = x.iter().zip(&next_x).map(|(x, next)| x - next).collect_vec();
        let delta = reward - rate - dot(w, &difference);
        let pi = rho * step.mu();
        match name {
            "tree-backup-lambda" | "v-trace" | "abtd" | "differential-tree-backup-lambda" => {
                fade_and_add(z, gamma * self.kept, 1.0, x);
                add(w, alpha * rho * delta, z);
                if name.starts_with("differential") {
                    self.scalar = self.kept * self.scalar + 1.0;
                    self.rate += ETA * alpha * rho * delta * self.scalar;
                }
                self.kept = match name {
                    "v-trace" => lambda * rho.min(1.0),
                    "abtd" => lambda.min(1.0 / pi.max(step.mu())) * pi,
                    _ => lambda * pi,
                };
            }
            "htd" => {
                fade_and_add(z, rho * gamma * lambda, rho, x);
                fade_and_add(y, gamma * lambda, 1.0, x);
                let along_y = dot(y, h);
                add(w, alpha * delta, z);
                add(w, alpha * (dot(z, h) - along_y), &difference);
                add(h, BETA * delta, z);
                add(h, -BETA * along_y, &difference);
            }
            "proximal-gtd2" => {
                fade_and_add(z, rho * gamma * lambda, rho, x);
                let gtd2 = |[mut w, mut h]: [Vec<f64>; 2], [at_w, at_h]: &[Vec<f64>; 2]| {
                    add(&mut w, alpha * dot(at_h, x), x);
                    add(&mut w, -alpha * (1.0 - lambda) * dot(at_h, z), &next_x);
                    add(&mut h, BETA * (reward - dot(at_w, &difference)), z);
                    add(&mut h, -BETA * dot(at_h, x), x);
                    [w, h]
                };
                let start = [w.clone(), h.clone()];
                let midpoint = gtd2(start.clone(), &start);
                [*w, *h] = gtd2(start, &midpoint);
            }
            "centered-td" => {
                // A terminal state is worth 0, which is below the others' offset.
                let delta = delta - (gamma - discount) * rate / (1.0 - gamma);
                add(w, alpha * rho * delta, x);
                self.rate += ETA * alpha * rho * delta;
            }
            "differential-gq" => {
                let predicted = self.scalar + dot(h, x);
                add(h, alpha * (rho * delta - predicted), x);
                self.scalar += alpha * (rho * delta - predicted);
                add(w, alpha * rho * predicted, &difference);
                self.rate += alpha * predicted;
            }
            "tidbd" => {
                for (w, z, h, beta, x) in izip!(w, z.iter_mut(), h, &mut self.log_step_sizes, x) {
                    *beta += THETA * delta * x * *h;
                    *z = gamma * lambda * *z + x;
                    *w += beta.exp() * delta * *z;
                    *h = *h * (1.0 - beta.exp() * x * *z).max(0.0) + beta.exp() * delta * *z;
                }
            }
            _ => unreachable!(),
        }
        if step.ending > 0 {
            z.fill(0.0);
            y.fill(0.0);
        }
    }
}

fn check(name: &str, steps: &[Step], table: &[Vec<f64>], alphas: &[f64], lambdas: &[f64]) {
    let gamma = if name.starts_with("differential") { 1.0 } else { 0.9 };
    let (lambdas, axis) = match name {
        "centered-td" | "differential-gq" => (vec![0.0], String::new()),
        "abtd" => {
            let xis = lambdas.iter().map(|lambda| 2.0 * lambda).collect_vec();
            (xis.clone(), format!("xi: {xis:?}"))
        }
        _ => (lambdas.to_vec(), format!("lambda: {lambdas:?}")),
    };
    let plain_weights = |(&alpha, &lambda): (&f64, &f64)| {
        let [w, z, h, y] = [(); 4].map(|()| vec![0.0; table[0].len()]);
        let log_step_sizes = vec![alpha.ln(); w.len()];
        let mut plain =
            Plain { alpha, lambda, gamma, w, z, h, y, log_step_sizes, ..Plain::default() };
        steps.iter().for_each(|step| plain.learn(name, step, table));
        plain.w
    };
    let expected = iproduct!(alphas, &lambdas).flat_map(plain_weights).collect_vec();
    let learner = format!("{{use: {name}, alpha: {alphas:?}, {axis}}}");
    let scenario = scenario(if gamma < 1.0 { "0.9" } else { "null" }, &learner);
    let study = lab_with(steps, table).run_with(&scenario, "--set measure.metrics=td-error");
    assert_close(&study.weights(), &expected, 1e-9);
}

proptest! {
    #![proptest_config(seeded(9))]

    #[test]
    fn each_follows_its_equations(
        episodic in log(true, true),
        on_policy in log(true, false),
        continuing in log(false, true),
        table in table(),
        count in prop::sample::select(vec![1, 3, 11]),
    ) {
        let alphas = (1..=count).map(|lane| 0.003 * f64::from(lane)).collect_vec();
        let lambdas = [0.0, 0.4, 0.95];
        for name in ["tree-backup-lambda", "v-trace", "abtd", "htd", "proximal-gtd2", "centered-td"] {
            check(name, &episodic, &table, &alphas, &lambdas);
        }
        check("tidbd", &on_policy, &table, &alphas, &lambdas);
        for name in ["differential-tree-backup-lambda", "differential-gq"] {
            check(name, &continuing, &table, &alphas, &lambdas);
        }
    }
}

/// With two equally likely actions, Tree Backup(λ) is TD(λ / 2).
#[test]
fn probabilities_reach_learners_from_models_simulators_and_later_starts_in_a_log() {
    let lab = Lab::new();
    let rows = (0..300)
        .map(|at| format!("{},{},{},{},0.5,0.5\n", at % 7, at % 3, (at + 1) % 7, at % 20 == 19));
    lab.write("log.csv", "s,r,sp,terminated,pi,mu\n".to_owned() + &rows.collect::<String>());
    for problem in [
        "environment: random-walk",
        "environment: cart-pole, policy: {target: [0.5, 0.5]}",
        "environment: {use: trajectory, file: log.csv}",
    ] {
        let weights = |learner| {
            let scenario = format!(
                "{{runs: 3, steps: 200, {problem}, learner: {{use: {learner}, alpha: 0.01}}, sinks: weights}}"
            );
            lab.run(&scenario).weights()
        };
        let expected = weights("td-lambda, lambda: 0.4");
        assert_close(&weights("tree-backup-lambda, lambda: 0.8"), &expected, 1e-12);
        assert_close(&weights("abtd, xi: 0.8"), &expected, 1e-12);
    }
}

#[test]
fn off_policy_methods_find_the_target_policys_values_from_a_model() {
    let learners =
        "[{use: tree-backup-lambda, lambda: 1}, {use: v-trace, lambda: 0.9}, {use: abtd, xi: 2},
        {use: htd, lambda: 0.5, beta: 0.001}, centered-td]";
    let study = Lab::new().run_with(
        &format!(
            "{{runs: 4, steps: 400000, gamma: 0.9, environment: {{use: random-walk, states: 5}},
              policy: {{target: [0.3, 0.7], behaviour: [0.6, 0.4]}}, learner: {learners}}}"
        ),
        "--set learner.alpha=0.001",
    );
    let errors = study.summary().numbers("final");
    assert!(errors.iter().all(|&error| error < 0.03), "{errors:?}");
}

#[test]
fn centering_removes_the_cost_of_a_large_mean_reward() {
    let lab = Lab::new();
    lab.write("m.csv", "s,a,sp,p,r\n0,0,0,0.5,10\n0,0,1,0.5,10\n1,0,0,0.5,11\n1,0,1,0.5,11\n");
    let study = lab.run(
        "{runs: 5, steps: 5000, gamma: 0.99, environment: {use: finite-mdp, file: m.csv},
          learner: [{use: centered-td, alpha: 0.02}, {use: td-lambda, alpha: 0.02}]}",
    );
    let [centered, plain] = study.summary().numbers("final")[..] else { panic!("two rows") };
    assert!(centered < 5.0 && plain > 500.0, "{centered} against {plain}");
}

#[test]
fn a_log_without_probabilities_is_refused_by_what_needs_them() {
    let lab = Lab::new();
    lab.write("log.csv", data("walk-off-policy.csv"));
    lab.refuses(
        "{gamma: 0.9, environment: {use: trajectory, file: log.csv}, learner: tree-backup-lambda}",
        &["tree-backup-lambda", "behaviour_probability"],
    );
}

#[test]
fn every_learner_can_have_its_step_size_chosen_online() {
    for learner in ["monte-carlo", "tidbd", "abtd", "htd", "centered-td", "true-online-td-lambda"] {
        let study = Lab::new().run(&format!(
            "{{runs: 10, episodes: 100, gamma: 0.95, environment: random-walk, learner: {learner}, strategy: race,
              select: {{parameter: alpha, among: [0.003, 0.01, 0.03, 0.1, 0.3], mode: online}}}}"
        ));
        let regret = study.table("strategies.csv").number("regret");
        assert!(regret < 25.0, "{learner}: {regret}");
    }
}

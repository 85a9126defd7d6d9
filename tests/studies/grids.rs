//! Grids as papers write them, and random search.

use itertools::Itertools;

use crate::support::*;

fn scenario(learner: &str) -> String {
    format!("{{runs: 2, steps: 200, environment: random-walk, learner: {learner}}}")
}

#[test]
fn powers_and_fractions_are_the_numbers_that_they_stand_for() {
    let alphas = "[2^-5, 0.1/8, 10^-3, 2**-24, 0.1*3, 1/3, 2^(-2), 2^-1/5, 1e-3 / 4]";
    let summary = Lab::new().run(&scenario(&format!("{{use: tdc, alpha: {alphas}}}"))).summary();
    assert_eq!(
        summary.numbers("alpha"),
        [0.03125, 0.0125, 0.001, 0.5_f64.powi(24), 0.3, 1.0 / 3.0, 0.25, 0.1, 0.00025]
    );
    for bad in ["1/0", "2^", "2^3^2", "/2", "-2^2", "2^x"] {
        Lab::new()
            .refuses(&scenario(&format!("{{use: tdc, alpha: {bad}}}")), &["learner.alpha", bad]);
    }
}

#[test]
fn a_ratio_runs_as_the_value_that_it_gives() {
    let lab = Lab::new();
    let study =
        lab.run(&scenario("{use: tdc, alpha: [0.1, 2^-5], beta: {ratio: [1, 3], of: alpha}}"));
    let summary = study.summary();
    assert_eq!(summary.numbers("beta"), [0.1, 0.3, 0.03125, 0.09375]);
    assert_eq!(summary.numbers("beta_ratio"), [1.0, 3.0, 1.0, 3.0]);
    let plain = lab.run(&scenario("{use: tdc, alpha: 0.1, beta: 0.3}")).summary();
    assert_close(&summary.with("beta", 0.3).numbers("mean"), &plain.numbers("mean"), 1e-9);
    assert_mentions(&lab.tdlab(&format!("run {}", study.name)).ok(), &["computed 0 runs"]);
    // The ratio is what was swept, so it is the axis.
    assert!(study.folder.join("figures/sensitivity-beta_ratio.svg").exists());

    for (parameters, mention) in [
        ("beta: {ratio: 2, of: alhpa}", "did you mean `alpha`"),
        ("beta: {ratio: 2, of: beta}", "not another number"),
        ("beta: {ratio: 2}", "of: alpha"),
        ("lambda: {ratio: [1, 20], of: alpha}", "20 times alpha=0.1 is 2"),
        ("beta: {ratio: 2, of: initial}", "values of its own"),
        ("beta: {ratio: 2, of: alpha}, alpha: {ratio: 2, of: beta}", "values of its own"),
    ] {
        lab.refuses(&scenario(&format!("{{use: tdc, {parameters}}}")), &[mention]);
    }
}

#[test]
fn a_random_search_is_seeded_and_more_samples_keep_the_earlier_ones() {
    let search = scenario(
        "{use: n-step-td, samples: 100, alpha: {from: 1e-4, to: 1, scale: log}, n: {from: 1, to: 4}, \
         alpha_decay: {from: 0.9999, to: 1}, initial: [0, 1]}",
    );
    let lab = Lab::new();
    let study = lab.run(&search);
    let few = study.summary().with("initial", 0);
    let alphas = few.numbers("alpha");
    assert_eq!(alphas.len(), 100);
    assert!(alphas.iter().all(|alpha| (1e-4..=1.0).contains(alpha)));
    assert!((35..=65).contains(&alphas.iter().filter(|&&alpha| alpha < 0.01).count()));
    assert_eq!(few.texts("n").into_iter().unique().sorted().join(" "), "1 2 3 4");
    assert!(few.texts("alpha_decay").into_iter().unique().count() > 90);
    assert_mentions(&lab.tdlab(&format!("run {}", study.name)).ok(), &["computed 0 runs"]);

    let more =
        lab.tdlab(&format!("run s.yaml --out {} --set learner.samples=150", study.name)).ok();
    assert!(more.contains("Reused 400 ") || more.contains("Reused 402 "), "{more}");
    assert_eq!(study.summary().with("initial", 0).numbers("alpha")[..100], alphas);
    let other = lab.run_with(&search, "--set seed=1").summary();
    assert_ne!(other.with("initial", 0).numbers("alpha"), alphas);

    let repeats = lab.run(&scenario("{use: n-step-td, samples: 50, n: {from: 1, to: 3}}"));
    assert_eq!(repeats.summary().0.len(), 3);
    lab.refuses(&scenario("{use: tdc, samples: 5, alpha: [0.1, 0.2]}"), &["samples", "a range"]);
}

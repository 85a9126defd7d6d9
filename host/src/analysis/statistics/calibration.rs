//! The tests and intervals on simulated samples. `docs/validation.md` has the rates printed.

use std::f64::consts::TAU;

use rand::{RngExt, SeedableRng};
use statrs::distribution::{ContinuousCDF, Normal};
use tdlab_plugin_api::Generator;

use super::{Difference, LEVEL, NormalisedScores, Sample};
use crate::metrics::Metric;

const RUNS: usize = 50;
const REPEATS: usize = 4000;
/// Three standard errors of a rate near 5%, over so many repeats.
const TOLERANCE: f64 = 0.0104;

/// A distribution of scores.
struct Tails {
    name: &'static str,
    draw: fn(&mut Generator) -> f64,
    mean: f64,
    /// No interval from a sample covers a mean that depends on runs too rare to be in it.
    least_coverage: f64,
}

fn normal(generator: &mut Generator) -> f64 {
    let radius = (-2.0 * (1.0 - generator.random::<f64>()).ln()).sqrt();
    radius * (TAU * generator.random::<f64>()).cos()
}

fn all_tails() -> [Tails; 5] {
    [
        Tails { name: "normal", draw: |rng| 10.0 + normal(rng), mean: 10.0, least_coverage: 0.95 },
        Tails {
            name: "squared normal",
            draw: |rng| normal(rng).powi(2),
            mean: 1.0,
            least_coverage: 0.95,
        },
        Tails {
            name: "lognormal, 1",
            draw: |rng| normal(rng).exp(),
            mean: 0.5_f64.exp(),
            least_coverage: 0.94,
        },
        Tails {
            name: "lognormal, 2",
            draw: |rng| (2.0 * normal(rng)).exp(),
            mean: 2_f64.exp(),
            least_coverage: 0.87,
        },
        Tails {
            name: "a tenth blow up",
            draw: |rng| rng.random::<f64>() * if rng.random_bool(0.1) { 1e12 } else { 1.0 },
            mean: 0.05e12 + 0.45,
            least_coverage: 0.95,
        },
    ]
}

fn sample(mut draw: impl FnMut() -> f64) -> Sample {
    Sample { scores: (0..RUNS).map(|_| draw()).collect(), ..Sample::default() }
}

fn rate(mut happens: impl FnMut(&mut Generator) -> bool) -> f64 {
    let mut generator = Generator::seed_from_u64(1);
    (0..REPEATS).filter(|_| happens(&mut generator)).count() as f64 / REPEATS as f64
}

/// Also checks that the interval agrees with the verdict.
fn is_distinguished(ours: &Sample, theirs: &Sample) -> bool {
    let difference = Difference::between(ours, theirs);
    let interval = difference.interval(LEVEL);
    let is_distinguished = difference.p_value() <= LEVEL;
    assert_eq!(is_distinguished, interval.low > 0.0 || interval.high < 0.0);
    assert!((interval.low..=interval.high).contains(&difference.mean()));
    is_distinguished
}

#[test]
fn intervals_cover_the_mean_and_stay_above_zero() {
    for Tails { name, draw, mean, least_coverage } in all_tails() {
        let coverage = rate(|generator| {
            let interval = sample(|| draw(generator)).interval(Metric::RMSVE, LEVEL);
            assert!(interval.low >= 0.0);
            (interval.low..=interval.high).contains(&mean)
        });
        println!("{name}: covered {coverage}");
        assert!(coverage >= least_coverage - TOLERANCE, "{name}: {coverage}");
    }
}

#[test]
fn equal_entries_are_rarely_called_different() {
    for Tails { name, draw, .. } in all_tails() {
        let alarms = rate(|generator| {
            is_distinguished(&sample(|| draw(generator)), &sample(|| draw(generator)))
        });
        println!("{name}: called different {alarms}");
        assert!(alarms <= LEVEL + TOLERANCE, "{name}: {alarms}");
    }
}

#[test]
fn an_entry_whose_scores_span_many_decades_is_found_worse() {
    let steady = sample(|| 1.0);
    let mut by_student = 0;
    let power = rate(|generator| {
        // It loses five runs in six.
        let wild = sample(|| (10.0 + 10.0 * normal(generator)).exp());
        by_student += usize::from(wild.estimate().p_value() <= LEVEL);
        is_distinguished(&wild, &steady)
    });
    println!("found worse {power}, and without signs {}", by_student as f64 / REPEATS as f64);
    assert!(power > 0.99 && by_student < REPEATS / 10);
}

#[test]
fn an_entry_that_wins_most_runs_and_loses_a_few_badly_is_rarely_called_better() {
    let steady = sample(|| 1.0);
    let alarms = rate(|generator| {
        // Its mean is 1 too.
        let risky = sample(|| if generator.random_bool(0.1) { 5.5 } else { 0.5 });
        is_distinguished(&risky, &steady) && risky.estimate().mean < 1.0
    });
    println!("called better {alarms}");
    assert!(alarms <= LEVEL / 2.0 + TOLERANCE, "{alarms}");
}

/// By problem and entry: the mean of a normal whose exponential is the loss. The first two entries
/// are equal overall, and on one problem the third is out of the others' reach.
const LOG_LOSSES: [[f64; 3]; 3] = [[0.0, 0.6, 1.0], [5.6, 5.0, 6.0], [0.0, 0.0, 9.0]];
/// The part of a run's deviation that is its stream's, on every problem and for every entry.
const SHARED_LUCK: f64 = 0.8;

fn overall_scores(generator: &mut Generator, runs: usize) -> NormalisedScores {
    let luck: Vec<f64> = (0..runs).map(|_| SHARED_LUCK * normal(generator)).collect();
    let own = (1.0 - SHARED_LUCK * SHARED_LUCK).sqrt();
    let mut losses = |mean: f64| -> Vec<f64> {
        luck.iter().map(|luck| (mean + luck + own * normal(generator)).exp()).collect()
    };
    NormalisedScores::new(&LOG_LOSSES.map(|means| means.map(&mut losses).to_vec()), 3)
}

#[test]
fn overall_intervals_cover_the_true_score_and_equal_entries_are_rarely_called_different() {
    let chance = |gap: f64| Normal::standard().cdf(gap / 2_f64.sqrt());
    let chances = LOG_LOSSES.map(|means| means.map(|rival| chance(rival - means[0])));
    let truth = chances.as_flattened().iter().sum::<f64>() / 9.0;
    for runs in [5, 30] {
        let mut alarms = 0;
        let coverage = rate(|generator| {
            let scores = overall_scores(generator, runs);
            alarms += usize::from(scores.difference(0, 1).p_value() <= LEVEL);
            let interval = scores.estimate(0).interval(LEVEL);
            (interval.low..=interval.high).contains(&truth)
        });
        let alarms = alarms as f64 / REPEATS as f64;
        println!("overall, {runs} runs: covered {coverage}, called different {alarms}");
        assert!(coverage >= 1.0 - LEVEL - TOLERANCE && alarms <= LEVEL + TOLERANCE);
        assert!(runs < 30 || coverage < 0.99, "the interval is needlessly wide");
    }
}

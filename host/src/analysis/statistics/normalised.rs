//! Scores that can be averaged over problems, and their errors by a stratified bootstrap.
//!
//! A run's score is the share of a pool of runs on its problem that it beats (Jordan and others,
//! 2020). The pool is itself a sample, so each resampling draws it anew.

use itertools::{Itertools, izip};
use rand::{RngExt, SeedableRng};
use tdlab_plugin_api::Generator;

use super::estimate::MeanEstimate;
use crate::analysis::ties::is_tie;

/// Resamplings are made in batches, so that each sum is over a whole vector.
const BATCH: usize = 32;
const BATCHES: usize = 16;
/// The same results must give the same intervals.
const SEED: u64 = 0;

/// A number for each resampling of a batch.
type Batch = [f64; BATCH];

/// One run of one entry on one problem.
struct Outcome {
    loss: f64,
    entry: usize,
    run: usize,
    /// The pool's runs on the same stream that it beats. They do not count: they shared its luck.
    beaten_on_stream: f64,
}

/// Each entry's mean score over the problems, from 0 to 1.
pub struct NormalisedScores {
    means: Vec<f64>,
    /// By entry, and then by resampling.
    replicates: Vec<Vec<f64>>,
    runs: usize,
    /// What one run would change by passing one entry. Entries that never cross in a sample still
    /// might in another, so no error is taken to be smaller.
    least_error: f64,
}

impl NormalisedScores {
    /// `losses` is by problem, entry and run, and infinite where a run diverged. The first `pooled`
    /// entries are the pool.
    pub fn new(losses: &[Vec<Vec<f64>>], pooled: usize) -> Self {
        let runs = losses[0][0].len();
        let pool = Pool { entries: losses[0].len(), pooled, runs };
        let problems = losses.iter().map(|losses| pool.worst_first(losses)).collect_vec();
        let as_they_are = pool.scores(&problems, &vec![[1.0; BATCH]; runs]);

        let mut generator = Generator::seed_from_u64(SEED);
        let mut replicates = vec![Vec::new(); pool.entries];
        for _ in 0..BATCHES {
            // Every problem takes the same run numbers, because a number has one seed on all.
            let mut weights = vec![[0.0; BATCH]; runs];
            for (resampling, _) in (0..BATCH).cartesian_product(0..runs) {
                weights[generator.random_range(0..runs)][resampling] += 1.0;
            }
            for (replicates, batch) in replicates.iter_mut().zip(pool.scores(&problems, &weights)) {
                replicates.extend(batch);
            }
        }
        Self {
            means: as_they_are.iter().map(|batch| batch[0]).collect(),
            replicates,
            runs,
            least_error: 1.0 / (runs * pooled * problems.len()) as f64,
        }
    }

    pub fn mean(&self, entry: usize) -> f64 {
        self.means[entry]
    }

    pub fn estimate(&self, entry: usize) -> MeanEstimate {
        self.with_error(self.means[entry], &self.replicates[entry])
    }

    /// Ours less theirs.
    pub fn difference(&self, ours: usize, theirs: usize) -> MeanEstimate {
        let pairs = self.replicates[ours].iter().zip(&self.replicates[theirs]);
        let replicates = pairs.map(|(ours, theirs)| ours - theirs).collect_vec();
        self.with_error(self.means[ours] - self.means[theirs], &replicates)
    }

    fn with_error(&self, mean: f64, replicates: &[f64]) -> MeanEstimate {
        let present = replicates.iter().filter(|replicate| !replicate.is_nan()).count() as f64;
        let spread = MeanEstimate::of(replicates).error * present.sqrt();
        // A bootstrap's variance is too small by the factor (runs − 1) / runs.
        let freedom = self.runs as f64 - 1.0;
        let error = spread * (self.runs as f64 / freedom).sqrt();
        MeanEstimate::symmetric(mean, error.hypot(self.least_error), freedom)
    }
}

/// How many entries are scored, how many of those they are scored against, and the runs of each.
struct Pool {
    entries: usize,
    pooled: usize,
    runs: usize,
}

impl Pool {
    fn worst_first(&self, losses: &[Vec<f64>]) -> Vec<Outcome> {
        let mut outcomes = Vec::new();
        for (entry, losses) in losses.iter().enumerate() {
            for (run, &loss) in losses.iter().enumerate() {
                outcomes.push(Outcome { loss, entry, run, beaten_on_stream: 0.0 });
            }
        }
        outcomes.sort_by(|a, b| b.loss.total_cmp(&a.loss));
        // With one stream there is no other to compare with.
        if self.runs > 1 {
            self.count_beaten_on_stream(&mut outcomes);
        }
        outcomes
    }

    fn count_beaten_on_stream(&self, outcomes: &mut [Outcome]) {
        let mut beaten = vec![0.0; self.runs];
        let add_half = |draw: &[Outcome], beaten: &mut [f64]| {
            for outcome in draw.iter().filter(|outcome| outcome.entry < self.pooled) {
                beaten[outcome.run] += 0.5;
            }
        };
        for draw in outcomes.chunk_by_mut(is_draw) {
            add_half(draw, &mut beaten);
            for outcome in draw.iter_mut() {
                outcome.beaten_on_stream = beaten[outcome.run];
            }
            add_half(draw, &mut beaten);
        }
    }

    /// By entry, when each run counts so many times.
    fn scores(&self, problems: &[Vec<Outcome>], weights: &[Batch]) -> Vec<Batch> {
        let mut wins = vec![[0.0; BATCH]; self.entries];
        for outcomes in problems {
            let mut beaten = [0.0; BATCH];
            // A draw counts as half, so half of it is added before it is scored, and half after.
            let add_half = |draw: &[Outcome], beaten: &mut Batch| {
                for outcome in draw.iter().filter(|outcome| outcome.entry < self.pooled) {
                    for (beaten, weight) in beaten.iter_mut().zip(&weights[outcome.run]) {
                        *beaten += 0.5 * weight;
                    }
                }
            };
            for draw in outcomes.chunk_by(is_draw) {
                add_half(draw, &mut beaten);
                for outcome in draw.iter().filter(|outcome| outcome.loss.is_finite()) {
                    let lanes = izip!(&mut wins[outcome.entry], &beaten, &weights[outcome.run]);
                    for (wins, beaten, weight) in lanes {
                        *wins += weight * (beaten - weight * outcome.beaten_on_stream);
                    }
                }
                add_half(draw, &mut beaten);
            }
        }
        for resampling in 0..BATCH {
            let contests = self.pairs(weights, resampling) * (self.pooled * problems.len()) as f64;
            for wins in &mut wins {
                wins[resampling] /= contests;
            }
        }
        wins
    }

    /// The ordered pairs of runs that are compared.
    fn pairs(&self, weights: &[Batch], resampling: usize) -> f64 {
        let on_one_stream: f64 = weights.iter().map(|weight| weight[resampling].powi(2)).sum();
        if self.runs > 1 { (self.runs as f64).powi(2) - on_one_stream } else { 1.0 }
    }
}

fn is_draw(a: &Outcome, b: &Outcome) -> bool {
    a.loss == b.loss || is_tie(a.loss, b.loss)
}

//! The sweep of every candidate held fixed, which searches are judged against.

use std::collections::BTreeMap;

use anyhow::Result;

use super::average::Average;
use super::statistics::MeanEstimate;
use super::ties::{is_tie, sort_and_rank};
use crate::metrics::Metric;
use crate::protocol::Mode;
use crate::record::Stage;
use crate::results::{Detail, Order, Results};

/// A recommendation is near the best once its regret is at most this many per cent.
pub const NEAR_BEST: f64 = 1.0;

/// The sweep for one setting of the learner.
pub struct ReferenceSweep<'a> {
    metric: Metric,
    /// By candidate, and then by run.
    scores: Vec<&'a [f64]>,
    /// By candidate, and then by resampling of a log.
    replicates: Vec<&'a [f64]>,
    /// By candidate.
    pub means: Vec<MeanEstimate>,
    /// `None` if the sweep has not run, if every candidate diverged, or if the data cannot tell.
    pub best: Option<usize>,
}

impl<'a> ReferenceSweep<'a> {
    /// The sweep that begins at the configuration `first`.
    pub fn new(results: &'a Results, first: usize) -> Self {
        Self::of_first_runs(results, first, usize::MAX)
    }

    pub(super) fn of_first_runs(results: &'a Results, first: usize, runs: usize) -> Self {
        let protocol = &results.manifest.protocol;
        let metric = protocol.ranking.metric;
        let count = protocol.selection.as_ref().map_or(0, |selection| selection.grid.count());
        let mut scores = Vec::new();
        let mut replicates = Vec::new();
        for tally in &results.ledger.tallies[first..first + count] {
            let all = &tally.by_run.scores;
            scores.push(&all[..runs.min(all.len())]);
            replicates.push(&tally.by_run.replicates[..]);
        }
        let means: Vec<_> = scores.iter().map(|scores| MeanEstimate::of(scores)).collect();
        let mut candidates: Vec<usize> = (0..count).collect();
        let loss = |&candidate: &usize| metric.loss(means[candidate].mean);
        let ranks = sort_and_rank(&mut candidates, loss, Ord::cmp);
        let can_rank = results.manifest.why_no_ranking(first).is_none();
        let best = (can_rank && ranks[0].is_some()).then(|| candidates[0]);
        Self { metric, scores, replicates, means, best }
    }

    pub fn mean(&self, candidate: usize) -> f64 {
        self.means[candidate].mean
    }

    pub(super) fn scores(&self, candidate: usize) -> &[f64] {
        self.scores[candidate]
    }

    pub(super) fn replicates(&self, candidate: usize) -> &[f64] {
        self.replicates[candidate]
    }

    /// How far a score falls short of the best candidate's, in per cent of the size of that.
    pub fn regret(&self, score: f64) -> f64 {
        let Some(best) = self.best else { return f64::NAN };
        shortfall(self.metric, score, self.mean(best))
    }

    /// The mean score of these choices, by each of the sweep's runs alone.
    pub(super) fn scores_of_choices(&self, choices: &[Option<usize>]) -> Vec<f64> {
        mean_over_choices(&self.scores, choices)
    }

    /// The same, by each resampling of a log.
    pub(super) fn replicates_of_choices(&self, choices: &[Option<usize>]) -> Vec<f64> {
        mean_over_choices(&self.replicates, choices)
    }
}

fn mean_over_choices(by_candidate: &[&[f64]], choices: &[Option<usize>]) -> Vec<f64> {
    let mut votes = vec![0.0; by_candidate.len()];
    for &candidate in choices.iter().flatten() {
        votes[candidate] += 1.0;
    }
    let searches: f64 = votes.iter().sum();
    let mut means = Vec::new();
    for (scores, &votes) in by_candidate.iter().zip(&votes).filter(|&(_, &votes)| votes > 0.0) {
        means.resize(scores.len(), 0.0);
        for (mean, score) in means.iter_mut().zip(*scores) {
            *mean += votes / searches * score;
        }
    }
    means
}

/// How much worse a score is than `best`, in per cent of the size of that.
pub(super) fn shortfall(metric: Metric, score: f64, best: f64) -> f64 {
    if is_tie(score, best) {
        return 0.0;
    }
    100.0 * (metric.loss(score) - metric.loss(best)) / best.abs()
}

/// The runs of each candidate by which a folder's searches can be judged. It is 0 online, where
/// there is no one choice to judge, and while the sweep is unfinished.
pub(super) fn judging_runs(results: &Results) -> usize {
    let manifest = &results.manifest;
    let Some(selection) = &manifest.protocol.selection else { return 0 };
    let counts = results.counts(manifest.studied..manifest.configurations.len());
    let is_whole = counts.failed == 0 && counts.missing == 0;
    if selection.mode == Mode::Trials && is_whole { selection.reference_runs as usize } else { 0 }
}

/// The configurations with a strategy, by the first configuration of their reference sweep.
pub fn searches_by_reference(results: &Results) -> BTreeMap<usize, Vec<usize>> {
    let mut groups = BTreeMap::<usize, Vec<usize>>::new();
    for (configuration, stored) in results.manifest.configurations.iter().enumerate() {
        if let Some(first) = stored.reference {
            groups.entry(first).or_default().push(configuration);
        }
    }
    groups
}

/// For each configuration that searches by trials, the trials after which its recommendations are
/// [`NEAR_BEST`] on average, and stay so. Infinite if they do not end there.
pub(super) type TrialsToNearBest = BTreeMap<usize, f64>;

/// Reads every stored search.
pub(super) fn trials_to_near_best(results: &Results) -> Result<TrialsToNearBest> {
    let manifest = &results.manifest;
    let Some(selection) = &manifest.protocol.selection else { return Ok(BTreeMap::new()) };
    if judging_runs(results) == 0 {
        return Ok(BTreeMap::new());
    }

    let mut sweeps = BTreeMap::new();
    let mut regrets = BTreeMap::<usize, Average>::new();
    results.store(Stage::Study).for_each(Order::ByRun, Detail::Whole, |record| {
        let configuration = record.id.configuration;
        let first = manifest.configurations[configuration].reference;
        let (Some(first), Some(search)) = (first, &record.search) else { return Ok(()) };
        let sweep = sweeps.entry(first).or_insert_with(|| ReferenceSweep::new(results, first));
        if sweep.best.is_some() {
            let regret = |&candidate: &usize| sweep.regret(sweep.mean(candidate));
            regrets.entry(configuration).or_default().add(search.path.iter().map(regret));
        }
        Ok(())
    })?;

    let marks = selection.marks(&manifest.protocol);
    let mut trials = BTreeMap::new();
    for (configuration, regrets) in regrets {
        let is_far: Vec<bool> = regrets.means().map(|regret| regret.value > NEAR_BEST).collect();
        let arrival = is_far.iter().rposition(|&is_far| is_far).map_or(0, |last| last + 1);
        trials.insert(configuration, marks.get(arrival).map_or(f64::INFINITY, |&mark| mark as f64));
    }
    Ok(trials)
}

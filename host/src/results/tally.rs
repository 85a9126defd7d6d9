//! The totals of one configuration's runs.

use super::exact::{ExactSum, Moments};
use crate::format::Manifest;
use crate::protocol::Protocol;
use crate::record::Record;

/// What one configuration's runs came to, by their number, which is what pairs them with another's.
#[derive(Clone, Default)]
pub struct RunScores {
    /// What it is ranked by: infinite where the run diverged, and NaN where it is not there.
    pub scores: Vec<f64>,
    /// With a strategy, the position of the candidate that each search chose.
    pub choices: Vec<Option<usize>>,
    /// On a recording, the first run's score under each of some resamplings of it.
    pub replicates: Vec<f64>,
}

impl RunScores {
    pub fn add(&mut self, manifest: &Manifest, record: &Record) {
        let runs = manifest.runs(record.id.configuration) as usize;
        let run = record.id.run as usize;
        self.scores.resize(runs, f64::NAN);
        let protocol = &manifest.protocol;
        self.scores[run] = ranked_score(protocol, record);
        // They are of the whole run.
        if protocol.ranking.is_whole() {
            self.replicates.extend(record.scores.of(protocol.ranked_position()).replicates);
        }
        if let Some(search) = &record.search {
            self.choices.resize(runs, None);
            self.choices[run] = Some(search.selected);
        }
    }
}

/// The record must have the [detail](super::Detail::for_ranking) that the ranking needs.
fn ranked_score(protocol: &Protocol, record: &Record) -> f64 {
    let score = record.scores.of(protocol.ranked_position());
    if protocol.ranking.is_whole() {
        return score.mean;
    }
    let measured =
        score.curve[protocol.first_ranked_point()..].iter().filter(|value| !value.is_nan());
    match measured.clone().count() {
        // As when no episode ends in that part.
        0 => score.last,
        count => measured.sum::<f64>() / count as f64,
    }
}

/// One metric over the runs that did not diverge.
#[derive(Clone, Default)]
struct MetricTotals {
    means: Moments,
    lasts: ExactSum,
}

/// One configuration's totals.
#[derive(Clone, Default)]
pub struct Tally {
    pub runs: u64,
    pub diverged: u64,
    /// Why a run of it failed, if one did.
    pub failure: Option<String>,
    metrics: Vec<MetricTotals>,
    /// Of the scores that it is ranked by.
    ranked: Moments,
    /// Empty unless the ledger [keeps scores](super::Ledger::keeps_scores).
    pub by_run: RunScores,
    /// With a strategy: how often each candidate was chosen, and the sums of what it cost.
    pub chosen: Vec<u64>,
    pub trials: u64,
    pub steps: u64,
    pub seconds: f64,
}

impl Tally {
    pub(super) fn add(&mut self, manifest: &Manifest, record: &Record, keeps_scores: bool) {
        let protocol = &manifest.protocol;
        self.runs += 1;
        if keeps_scores {
            self.by_run.add(manifest, record);
        }
        if record.diverged_at.is_some() {
            self.diverged += 1;
        } else {
            self.ranked.add(ranked_score(protocol, record));
            self.metrics.resize_with(protocol.metrics.len(), MetricTotals::default);
            for (metric, totals) in self.metrics.iter_mut().enumerate() {
                let score = record.scores.of(metric);
                // A learner may have nothing to give for a curve.
                if !score.mean.is_nan() {
                    totals.means.add(score.mean);
                    totals.lasts.add(score.last);
                }
            }
        }
        if let (Some(search), Some(selection)) = (&record.search, &protocol.selection) {
            self.chosen.resize(selection.grid.count(), 0);
            self.chosen[search.selected] += 1;
            self.trials += search.trials;
            self.steps += search.steps;
            self.seconds += search.seconds;
        }
    }

    /// The mean that it is ranked by. Infinite if any run diverged, and NaN if there is no run.
    pub fn score(&self) -> f64 {
        self.unless_diverged(0, f64::INFINITY, |_| self.ranked.mean())
    }

    pub fn score_error(&self) -> f64 {
        self.unless_diverged(0, f64::NAN, |_| self.ranked.standard_error())
    }

    /// The same of any metric, over the whole run.
    pub fn mean(&self, metric: usize) -> f64 {
        self.unless_diverged(metric, f64::INFINITY, |totals| totals.means.mean())
    }

    pub fn standard_error(&self, metric: usize) -> f64 {
        self.unless_diverged(metric, f64::NAN, |totals| totals.means.standard_error())
    }

    pub fn last(&self, metric: usize) -> f64 {
        self.unless_diverged(metric, f64::INFINITY, |totals| {
            totals.lasts.value() / totals.means.count()
        })
    }

    fn unless_diverged(
        &self,
        metric: usize,
        diverged: f64,
        value: impl Fn(&MetricTotals) -> f64,
    ) -> f64 {
        if self.diverged > 0 { diverged } else { self.metrics.get(metric).map_or(f64::NAN, value) }
    }
}

//! Which runs are done, and each configuration's totals.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::exact::{ExactSum, Moments};
use super::notes;
use super::run_file::Detail;
use super::run_set::RunSet;
use super::store::{Found, Store};
use crate::format::Manifest;
use crate::protocol::Protocol;
use crate::record::{Record, Stage};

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

/// The record must have the [detail](Detail::for_ranking) that the ranking needs.
fn ranked_score(protocol: &Protocol, record: &Record) -> f64 {
    let score = record.scores.of(protocol.ranked_position());
    if protocol.ranking.is_whole() {
        return score.mean;
    }
    let measured = score.curve[protocol.first_ranked_point()..].iter().filter(|it| !it.is_nan());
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
    /// Empty unless the ledger [keeps scores](Ledger::keeps_scores).
    pub by_run: RunScores,
    /// With a strategy: how often each candidate was chosen, and the sums of what it cost.
    pub chosen: Vec<u64>,
    pub trials: u64,
    pub steps: u64,
    pub seconds: f64,
}

impl Tally {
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

pub struct Ledger {
    pub done: RunSet,
    pub tallies: Vec<Tally>,
    /// The files that have been looked at.
    pub files: HashSet<PathBuf>,
    /// Those among them that are an earlier scenario's.
    pub(super) stale: Vec<PathBuf>,
    damaged: Vec<PathBuf>,
    /// Whether a file repeats a run, or is damaged.
    pub is_untidy: bool,
}

impl Ledger {
    /// A study of more runs than this leaves their scores on the disk, so that its memory is bounded.
    pub const MOST_KEPT_SCORES: u64 = 4_000_000;

    pub fn empty(manifest: &Manifest) -> Self {
        let tallies = vec![Tally::default(); manifest.configurations.len()];
        Self {
            done: RunSet::new(manifest),
            tallies,
            files: HashSet::new(),
            stale: Vec::new(),
            damaged: Vec::new(),
            is_untidy: false,
        }
    }

    /// Whether the tallies hold each run's score. With a strategy they always do: searches are
    /// judged by those of the reference sweep, and cost far more to make than to keep.
    pub fn keeps_scores(manifest: &Manifest) -> bool {
        let runs = manifest.studied as u64 * manifest.protocol.runs;
        runs <= Self::MOST_KEPT_SCORES || manifest.protocol.selection.is_some()
    }

    pub fn load(folder: &Path, manifest: &Manifest, stages: &[Stage]) -> Result<Self> {
        let mut ledger = Self::empty(manifest);
        for &stage in stages {
            ledger.catch_up(&Store::new(folder, manifest, stage))?;
        }
        for (configuration, reason) in notes::failures(folder, manifest)? {
            ledger.tallies[configuration].failure = Some(reason);
        }
        Ok(ledger)
    }

    /// Counts the files that it has not seen yet, such as other shards'.
    pub fn catch_up(&mut self, store: &Store<'_>) -> Result<()> {
        let mut seen = std::mem::take(&mut self.files);
        store.scan(&mut seen, Detail::for_ranking(store.manifest), |path, found| {
            match found {
                Found::Runs(records) => {
                    for record in &records {
                        let is_new = self.add(store.manifest, record);
                        self.is_untidy |= !is_new;
                    }
                }
                Found::Stale => self.stale.push(path.to_owned()),
                Found::Damaged(error) => {
                    store.warn_of_damage(path, &error);
                    self.damaged.push(path.to_owned());
                    self.is_untidy = true;
                }
            }
            Ok(())
        })?;
        self.files = seen;
        Ok(())
    }

    /// Whether the runs of this file are among those done.
    pub(super) fn counts_file(&self, path: &PathBuf) -> bool {
        self.files.contains(path) && !self.stale.contains(path) && !self.damaged.contains(path)
    }

    pub fn runs(&self) -> u64 {
        self.tallies.iter().map(|tally| tally.runs).sum()
    }

    /// Returns whether the run is new.
    pub fn add(&mut self, manifest: &Manifest, record: &Record) -> bool {
        if !self.done.insert(record.id) {
            return false;
        }
        let protocol = &manifest.protocol;
        let tally = &mut self.tallies[record.id.configuration];
        tally.runs += 1;
        if Self::keeps_scores(manifest) {
            tally.by_run.add(manifest, record);
        }
        if record.diverged_at.is_some() {
            tally.diverged += 1;
        } else {
            tally.ranked.add(ranked_score(protocol, record));
            tally.metrics.resize_with(protocol.metrics.len(), MetricTotals::default);
            for (metric, totals) in tally.metrics.iter_mut().enumerate() {
                let score = record.scores.of(metric);
                // A learner may have nothing to give for a curve.
                if !score.mean.is_nan() {
                    totals.means.add(score.mean);
                    totals.lasts.add(score.last);
                }
            }
        }
        if let (Some(search), Some(selection)) = (&record.search, &protocol.selection) {
            tally.chosen.resize(selection.grid.count(), 0);
            tally.chosen[search.selected] += 1;
            tally.trials += search.trials;
            tally.steps += search.steps;
            tally.seconds += search.seconds;
        }
        true
    }
}

//! An entry on one problem: its winner, and how that did run by run.

use std::collections::HashMap;

use anyhow::Result;

use super::average::Average;
use super::blow_up::{blow_up_limit, count_blown_up, early_size};
use super::problems::{ProblemName, ProblemNamer};
use super::reference::TrialsToNearBest;
use super::runners_up::runners_up;
use super::scoring::Scorer;
use super::statistics::Sample;
use super::tuning::{Tuning, tuned_settings, tunings};
use crate::format::Manifest;
use crate::record::{Record, Stage};
use crate::results::{Detail, Order, Results, RunCounts, RunScores};
use crate::text;

#[derive(Default)]
pub struct Contender {
    /// Its position among the folders that are compared.
    pub folder: usize,
    pub problem: ProblemName,
    pub label: String,
    /// The winner's swept parameters.
    pub settings: String,
    /// The same of each configuration that cannot be told from the winner.
    pub runners_up: Vec<String>,
    /// Why the problem's experience cannot support a ranking, if it cannot.
    pub no_ranking: Option<String>,
    pub tuning: Tuning,
    pub sample: Sample,
    /// By run, if the setting for all problems is not the winner here, and has its fresh runs.
    pub shared_scores: Option<Vec<f64>>,
    /// Done and diverged are of the runs behind the sample; failed and missing, of the whole sweep.
    pub counts: RunCounts,
    pub blown_up: u64,
    pub blow_up_limit: f64,
    /// For a search by trials. Infinite if it never gets there.
    pub trials_to_near_best: Option<f64>,
    /// For each metric.
    pub curves: Vec<Average>,
    /// The final predictions for the manifest's sample of states.
    pub values: Average,
}

impl Contender {
    /// Its label and its winner's settings.
    pub fn title(&self) -> String {
        text::with_settings(&self.label, &self.settings)
    }

    pub(super) fn has_mostly_blown_up(&self) -> bool {
        2 * self.blown_up > self.counts.done
    }

    pub(super) fn can_be_ranked(&self) -> bool {
        self.tuning.winner.is_some()
            && self.counts.diverged == 0
            && self.sample.estimate().mean.is_finite()
    }
}

/// What is read of the runs of the configuration that stands for an entry.
#[derive(Default)]
struct Readings {
    is_fresh: bool,
    runs: RunScores,
    early_sizes: Vec<f64>,
    curves: Vec<Average>,
    values: Average,
}

impl Readings {
    fn add(&mut self, manifest: &Manifest, record: &Record) {
        self.values.add(record.values.iter().copied());
        self.runs.add(manifest, record);
        let ranked = record.scores.of(manifest.protocol.ranked_position());
        self.early_sizes.push(early_size(ranked.curve));
        self.curves.resize_with(manifest.protocol.metrics.len(), Average::default);
        for (metric, curve) in self.curves.iter_mut().enumerate() {
            curve.add(record.scores.of(metric).curve.iter().copied());
        }
    }
}

/// One folder's, in the scenario's order.
pub(super) fn contenders(
    folder: usize,
    scorer: &Scorer<'_>,
    namer: &ProblemNamer,
    trials: &TrialsToNearBest,
) -> Result<Vec<Contender>> {
    let results = scorer.results;
    let manifest = &results.manifest;
    let tunings = tunings(results);
    let has_sweep = tunings.iter().any(Tuning::is_sweep);
    // With nothing to pick from, even a diverged configuration has a curve worth seeing.
    let shown =
        |tuning: &Tuning| if has_sweep { tuning.winner } else { Some(tuning.configurations[0]) };
    let wanted = tunings.iter().flat_map(|tuning| [shown(tuning), tuning.shared]).flatten();
    let mut readings = read_runs(results, wanted, has_sweep)?;
    let runners_up = runners_up(scorer, &tunings)?;

    let mut contenders = Vec::new();
    for tuning in tunings {
        let first = tuning.configurations[0];
        let shown = shown(&tuning);
        let mut contender = Contender {
            folder,
            problem: namer.name(manifest, first),
            label: manifest.configurations[first].label.clone(),
            counts: results.counts(tuning.configurations.iter().copied()),
            no_ranking: manifest.why_no_ranking(first).cloned(),
            blow_up_limit: f64::NAN,
            tuning,
            ..Contender::default()
        };
        if let Some(shown) = shown {
            contender.settings = tuned_settings(manifest, shown);
            let settings = |&runner_up: &usize| tuned_settings(manifest, runner_up);
            contender.runners_up =
                runners_up.get(&shown).into_iter().flatten().map(settings).collect();
            contender.trials_to_near_best = trials.get(&shown).copied();
            score(&mut contender, scorer, shown, readings.remove(&shown).unwrap_or_default());
        }
        let shared = contender.tuning.shared.and_then(|shared| readings.remove(&shared));
        let is_fair = |shared: &Readings| shared.is_fresh || manifest.problem_of(first).recorded;
        contender.shared_scores = shared.filter(is_fair).map(|shared| shared.runs.scores);
        contenders.push(contender);
    }
    Ok(contenders)
}

/// After a sweep, fresh runs are read where there are any. Otherwise the study's own are.
fn read_runs(
    results: &Results,
    configurations: impl Iterator<Item = usize>,
    has_sweep: bool,
) -> Result<HashMap<usize, Readings>> {
    let manifest = &results.manifest;
    let mut all: HashMap<usize, Readings> =
        configurations.map(|configuration| (configuration, Readings::default())).collect();
    if manifest.has_contest && has_sweep {
        results.store(Stage::Fresh).for_each(Order::ByRun, Detail::Whole, |record| {
            if let Some(readings) = all.get_mut(&record.id.configuration) {
                readings.is_fresh = true;
                readings.add(manifest, record);
            }
            Ok(())
        })?;
    }
    if all.values().any(|readings| !readings.is_fresh) {
        results.store(Stage::Study).for_each(Order::ByRun, Detail::Whole, |record| {
            if let Some(readings) = all.get_mut(&record.id.configuration)
                && !readings.is_fresh
            {
                readings.add(manifest, record);
            }
            Ok(())
        })?;
    }
    read_missing_values(results, &mut all)?;
    Ok(all)
}

/// The runs of a sweep keep no values. If it has since been narrowed, its fresh runs have them.
fn read_missing_values(results: &Results, all: &mut HashMap<usize, Readings>) -> Result<()> {
    let mut lacking: HashMap<_, _> = all.iter_mut().collect();
    lacking.retain(|_, readings| !readings.is_fresh && readings.values.is_empty());
    if lacking.is_empty() {
        return Ok(());
    }
    results.store(Stage::Fresh).for_each(Order::ByRun, Detail::Whole, |record| {
        if let Some(readings) = lacking.get_mut(&record.id.configuration) {
            readings.values.add(record.values.iter().copied());
        }
        Ok(())
    })
}

fn score(contender: &mut Contender, scorer: &Scorer<'_>, configuration: usize, readings: Readings) {
    let manifest = &scorer.results.manifest;
    let problem = manifest.problem_of(configuration);
    let stage = if readings.is_fresh { Stage::Fresh } else { Stage::Study };
    let scores = &readings.runs.scores;
    let absent = scores.iter().filter(|score| score.is_nan()).count() as u64;

    contender.sample = scorer.sample(configuration, &readings.runs, stage);
    contender.counts.done = scores.len() as u64 - absent;
    contender.counts.diverged = scores.iter().filter(|score| score.is_infinite()).count() as u64;
    if readings.is_fresh {
        contender.counts.missing += absent;
    }
    contender.blow_up_limit = blow_up_limit(&readings.early_sizes, problem);
    contender.blown_up =
        count_blown_up(scores, manifest.protocol.ranking.metric, contender.blow_up_limit);
    contender.curves = readings.curves;
    contender.values = readings.values;
}

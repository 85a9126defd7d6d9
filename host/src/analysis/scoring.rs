//! From a configuration's runs to the sample that it is judged by.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::reference::{ReferenceSweep, searches_by_reference};
use super::statistics::{Noise, Sample};
use crate::record::Stage;
use crate::results::{Detail, Ledger, Results, RunScores};

pub struct Scorer<'a> {
    pub results: &'a Results,
    /// By their first configuration. Empty if each configuration is judged by its own runs.
    sweeps: BTreeMap<usize, ReferenceSweep<'a>>,
}

impl<'a> Scorer<'a> {
    /// Searches are judged by so many runs of the reference sweep or, with none, by their own.
    pub fn new(results: &'a Results, reference_runs: usize) -> Self {
        let mut sweeps = BTreeMap::new();
        if reference_runs > 0 {
            for first in searches_by_reference(results).into_keys() {
                sweeps.insert(first, ReferenceSweep::of_first_runs(results, first, reference_runs));
            }
        }
        Self { results, sweeps }
    }

    /// The scores that a configuration is judged by, and how to take a standard error from them.
    /// Every interval, verdict and runner-up comes from what this returns.
    pub fn sample(&self, configuration: usize, runs: &RunScores, stage: Stage) -> Sample {
        let mut sample = Sample {
            scores: runs.scores.clone(),
            by_reference_run: Vec::new(),
            replicates: runs.replicates.clone(),
            noise: self.noise(configuration),
            is_fresh: stage == Stage::Fresh,
        };
        // The sweep has scored each choice on many runs, and the search's own record on only one.
        if let Some(sweep) = self.sweep(configuration).filter(|_| !runs.choices.is_empty()) {
            let score = |choice: &Option<usize>| choice.map_or(f64::NAN, |at| sweep.mean(at));
            sample.scores = runs.choices.iter().map(score).collect();
            sample.by_reference_run = sweep.scores_of_choices(&runs.choices);
            sample.replicates = sweep.replicates_of_choices(&runs.choices);
        }
        sample
    }

    pub fn noise(&self, configuration: usize) -> Noise {
        let problem = self.results.manifest.problem_of(configuration);
        if !problem.recorded {
            return Noise::Independent;
        }
        // The noise in what a log is judged by is known only for the whole run.
        if !self.results.manifest.protocol.ranking.is_whole() {
            return Noise::Unknown;
        }
        match problem.disjoint_runs {
            Some(disjoint_runs @ 2.0..) => Noise::Overlapping { disjoint_runs },
            _ => Noise::Unknown,
        }
    }

    /// Whether the mean and standard error in its tally are those of its sample.
    pub fn tally_suffices(&self, configuration: usize) -> bool {
        self.noise(configuration) == Noise::Independent && self.sweep(configuration).is_none()
    }

    fn sweep(&self, configuration: usize) -> Option<&ReferenceSweep<'a>> {
        self.sweeps.get(&self.results.manifest.configurations[configuration].reference?)
    }
}

/// Visits the study's runs of each of these configurations that has any, in bounded memory.
pub fn visit_study_runs(
    results: &Results,
    configurations: &BTreeSet<usize>,
    mut visit: impl FnMut(usize, &RunScores),
) -> Result<()> {
    let manifest = &results.manifest;
    if Ledger::keeps_scores(manifest) {
        for &configuration in configurations {
            let tally = &results.ledger.tallies[configuration];
            if tally.runs > 0 {
                visit(configuration, &tally.by_run);
            }
        }
        return Ok(());
    }
    let batch_size = (Ledger::MOST_KEPT_SCORES / manifest.protocol.runs).max(1) as usize;
    for batch in Vec::from_iter(configurations.iter().copied()).chunks(batch_size) {
        for (configuration, runs) in read_study_runs(results, batch)? {
            visit(configuration, &runs);
        }
    }
    Ok(())
}

/// In one pass over the files. The configurations are in increasing order.
fn read_study_runs(
    results: &Results,
    configurations: &[usize],
) -> Result<BTreeMap<usize, RunScores>> {
    let mut all = BTreeMap::<usize, RunScores>::new();
    let detail = Detail::for_ranking(&results.manifest);
    results.store(Stage::Study).for_each_as_stored(detail, |record| {
        let configuration = record.id.configuration;
        if configurations.binary_search(&configuration).is_ok() {
            all.entry(configuration).or_default().add(&results.manifest, record);
        }
    })?;
    Ok(all)
}

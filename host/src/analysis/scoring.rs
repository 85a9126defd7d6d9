//! From a configuration's runs to the sample that it is judged by.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::reference::{ReferenceSweep, searches_by_reference};
use super::statistics::{Noise, Sample};
use crate::record::Stage;
use crate::results::{Detail, Ledger, Order, Results, RunScores};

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
        match problem.disjoint_runs {
            _ if !problem.recorded => Noise::Independent,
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
    if Ledger::keeps_scores(&results.manifest) || configurations.is_empty() {
        for &configuration in configurations {
            let tally = &results.ledger.tallies[configuration];
            if tally.runs > 0 {
                visit(configuration, &tally.by_run);
            }
        }
        return Ok(());
    }
    let mut current = None;
    let mut runs = RunScores::default();
    results.store(Stage::Study).for_each(Order::ByConfiguration, Detail::Scores, |record| {
        let configuration = record.id.configuration;
        if !configurations.contains(&configuration) {
            return Ok(());
        }
        if let Some(previous) = current.replace(configuration)
            && previous != configuration
        {
            visit(previous, &std::mem::take(&mut runs));
        }
        runs.add(&results.manifest, record);
        Ok(())
    })?;
    if let Some(last) = current {
        visit(last, &runs);
    }
    Ok(())
}

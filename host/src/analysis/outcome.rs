//! How each entry's winner did, run by run.

use std::collections::HashMap;

use anyhow::Result;

use super::contest::{Contest, contests};
use crate::format::Role;
use crate::record::{Record, Stage};
use crate::results::{Detail, Order, Results};

/// The mean and standard error of lists of numbers, position by position. NaN is left out.
#[derive(Default)]
pub struct Average(Vec<[f64; 3]>);

impl Average {
    pub fn add(&mut self, values: impl ExactSizeIterator<Item = f64>) {
        self.0.resize(self.0.len().max(values.len()), [0.0; 3]);
        for ([count, mean, squares], value) in
            self.0.iter_mut().zip(values).filter(|it| !it.1.is_nan())
        {
            *count += 1.0;
            let change = value - *mean;
            *mean = if value.is_finite() && mean.is_finite() {
                *mean + change / *count
            } else {
                f64::INFINITY
            };
            *squares += change * (value - *mean);
        }
    }

    pub fn points(&self) -> impl ExactSizeIterator<Item = (f64, f64)> {
        let point =
            |&[count, mean, squares]: &[f64; 3]| (mean, (squares / (count - 1.0) / count).sqrt());
        self.0.iter().map(move |it| if it[0] > 0.0 { point(it) } else { (f64::NAN, f64::NAN) })
    }
}

pub struct Outcome {
    pub contest: Contest,
    pub label: String,
    /// The winner's swept parameters.
    pub settings: String,
    /// The environment and its swept parameters.
    pub problem: String,
    /// Whether the scores are from fresh runs.
    pub is_fresh: bool,
    /// Each run's mean of the first metric: infinite if it diverged, NaN if it is not there.
    pub scores: Vec<f64>,
    /// For each metric.
    pub curves: Vec<Average>,
    /// The final predictions for the manifest's sample of states.
    pub values: Average,
}

/// In the scenario's order.
pub(super) fn outcomes(results: &Results) -> Result<Vec<Outcome>> {
    let manifest = &results.manifest;
    let outcome = |contest: Contest| {
        let first = contest.configurations[0];
        let problem = format!(
            "{} {}",
            manifest.problems[contest.problem].environment,
            manifest.describe(first, &Role::OF_PROBLEM)
        );
        Outcome {
            label: manifest.configurations[first].label.clone(),
            settings: contest
                .winner
                .map(|winner| manifest.describe(winner, &Role::OF_METHOD))
                .unwrap_or_default(),
            problem: problem.trim_end().to_owned(),
            is_fresh: false,
            scores: Vec::new(),
            curves: Vec::new(),
            values: Average::default(),
            contest,
        }
    };
    let mut outcomes: Vec<Outcome> = contests(results).into_iter().map(outcome).collect();
    let stages =
        if manifest.has_contest { &[Stage::Fresh, Stage::Study][..] } else { &[Stage::Study] };
    for &stage in stages {
        // With nothing to pick from, even a diverged configuration has a curve worth seeing.
        let shown = |it: &Contest| {
            it.winner.or((it.configurations.len() == 1 && !manifest.has_contest)
                .then(|| it.configurations[0]))
        };
        let lacking = outcomes.iter_mut().filter(|outcome| outcome.scores.is_empty());
        let mut lacking: HashMap<usize, &mut Outcome> =
            lacking.filter_map(|it| Some((shown(&it.contest)?, it))).collect();
        if !lacking.is_empty() {
            results.store(stage).for_each(Order::ByRun, Detail::Whole, |record| {
                lacking
                    .get_mut(&record.id.configuration)
                    .into_iter()
                    .for_each(|it| it.add(record, results, stage));
                Ok(())
            })?;
        }
    }
    Ok(outcomes)
}

impl Outcome {
    /// Its label and its winner's settings.
    pub fn title(&self) -> String {
        format!("{} {}", self.label, self.settings).trim_end().to_owned()
    }

    fn add(&mut self, record: &Record, results: &Results, stage: Stage) {
        let (protocol, metrics) =
            (&results.manifest.protocol, results.manifest.protocol.metrics.len());
        self.is_fresh = stage == Stage::Fresh;
        self.scores.resize(protocol.runs as usize, f64::NAN);
        self.scores[record.id.run as usize] = record.scores.of(0).mean;
        self.curves.resize_with(metrics, Average::default);
        for (metric, curve) in self.curves.iter_mut().enumerate() {
            curve.add(record.scores.of(metric).curve.iter().copied());
        }
        self.values.add(record.values.iter().copied());
    }
}

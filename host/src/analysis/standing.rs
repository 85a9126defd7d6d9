//! The entries of one problem in order, each with its difference from the baseline.

use anyhow::Result;
use itertools::Itertools;
use serde::Serialize;

use super::outcome::Outcome;
use super::statistics::{Estimate, LEVEL, holm, nan_last};
use crate::error::refuse;
use crate::metrics::Metric;
use crate::results::Results;
use crate::text;

pub struct Entry {
    pub standing: Standing,
    pub outcome: Outcome,
    pub(super) estimate: Estimate,
}

/// One row of `comparison.csv`. NaN is a value that there is none of.
#[derive(Serialize)]
pub struct Standing {
    pub problem: String,
    pub rank: Option<usize>,
    pub label: String,
    pub settings: String,
    pub metric: &'static str,
    pub mean: f64,
    pub stderr: f64,
    pub low: f64,
    pub high: f64,
    pub baseline: String,
    pub difference: f64,
    pub difference_low: f64,
    pub difference_high: f64,
    pub p_holm: f64,
    pub verdict: Judgement,
    /// `fresh` or `study`.
    pub streams: &'static str,
    pub runs: u64,
    pub diverged: u64,
    pub failed: u64,
    pub missing: u64,
    /// The configurations that the winner was picked from.
    pub configurations: usize,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(into = "&str")]
pub enum Judgement {
    Best,
    Baseline,
    Better,
    Worse,
    NotDistinguished,
    /// There is one run, or one log, and so no measure of chance.
    Untested,
    Diverged,
    Failed,
    NotRun,
}

impl From<Judgement> for &str {
    fn from(judgement: Judgement) -> Self {
        match judgement {
            Judgement::Best => "best",
            Judgement::Baseline => "baseline",
            Judgement::Better => "better",
            Judgement::Worse => "worse",
            Judgement::NotDistinguished => "not distinguished",
            Judgement::Untested => "untested",
            Judgement::Diverged => "diverged",
            Judgement::Failed => "failed",
            Judgement::NotRun => "not run",
        }
    }
}

/// From best to worst, and then those that have no rank.
pub(super) fn rank(
    outcomes: Vec<(&Results, Outcome)>,
    metric: Metric,
    baseline: Option<&str>,
) -> Result<Vec<Entry>> {
    let mut entries =
        outcomes.into_iter().map(|(results, it)| Entry::new(results, it, metric)).collect_vec();
    entries.sort_by(|a, b| {
        b.is_sound().cmp(&a.is_sound()).then(nan_last(a.standing.mean, b.standing.mean))
    });
    let ranked = entries.iter().take_while(|it| it.is_sound()).count();
    let base = baseline.map_or(Ok(0), |label| find(&entries, label))?;
    // The best is known only after looking, so then every pair counts as a comparison made.
    let is_compared = |&(entry, against): &(usize, usize)| {
        if baseline.is_some() { entry != base && against == base } else { entry > against }
    };
    let pairs = itertools::iproduct!(0..ranked, 0..ranked).filter(is_compared).collect_vec();
    let differences = pairs.iter().map(|&(a, b)| entries[a].difference(&entries[b])).collect_vec();
    let corrected = holm(&differences.iter().map(|it| it.p_value()).collect_vec());
    for ((entry, against), difference, (p_holm, level)) in
        itertools::izip!(pairs, differences, corrected)
    {
        if against == base {
            entries[entry].standing.judge(difference, p_holm, level);
        }
    }
    let label = entries[base].standing.label.clone();
    for (position, Entry { standing, .. }) in entries.iter_mut().enumerate() {
        (standing.rank, standing.baseline) =
            ((position < ranked).then_some(position + 1), label.clone());
    }
    if base < ranked {
        entries[base].standing.verdict =
            if baseline.is_some() { Judgement::Baseline } else { Judgement::Best };
    }
    Ok(entries)
}

fn find(entries: &[Entry], label: &str) -> Result<usize> {
    let labels = entries.iter().map(|it| it.standing.label.as_str());
    let Some(position) = labels.clone().position(|it| it == label) else {
        refuse!("no entry is labelled `{label}`; {}", text::suggestion(label, labels))
    };
    let Standing { problem, verdict, .. } = &entries[position].standing;
    if !entries[position].is_sound() {
        refuse!(
            "`{label}` cannot be the baseline: on {problem} its verdict is \"{}\"",
            <&str>::from(*verdict)
        );
    }
    Ok(position)
}

impl Entry {
    /// An entry by itself, not yet compared.
    fn new(results: &Results, outcome: Outcome, metric: Metric) -> Self {
        let mut estimate = Estimate::of(outcome.scores.iter().copied());
        if results.manifest.problems[outcome.contest.problem].recorded {
            // Repeats of one log are no evidence about another.
            estimate.error = f64::NAN;
        }
        let count =
            |is: fn(f64) -> bool| outcome.scores.iter().filter(|&&score| is(score)).count() as u64;
        let (mut runs, mut diverged) = (count(|it| !it.is_nan()), count(f64::is_infinite));
        let (mut failed, mut missing) = (0, if outcome.is_fresh { count(f64::is_nan) } else { 0 });
        for &index in &outcome.contest.configurations {
            let (tally, unfinished) = (&results.ledger.tallies[index], results.counts([index]));
            (failed, missing) = (failed + unfinished.failed, missing + unfinished.missing);
            if outcome.scores.is_empty() {
                (runs, diverged) = (runs + tally.runs, diverged + tally.diverged);
            }
        }
        let is_sound = outcome.contest.winner.is_some() && estimate.mean.is_finite();
        let (low, high) = estimate.interval(LEVEL);
        let standing = Standing {
            problem: outcome.problem.clone(),
            rank: None,
            label: outcome.label.clone(),
            settings: outcome.settings.clone(),
            metric: metric.name(),
            mean: if diverged > 0 { f64::INFINITY } else { estimate.mean },
            stderr: estimate.error,
            low,
            high,
            baseline: String::new(),
            difference: f64::NAN,
            difference_low: f64::NAN,
            difference_high: f64::NAN,
            p_holm: f64::NAN,
            verdict: match (is_sound, diverged, failed) {
                (true, ..) => Judgement::Untested,
                (_, 1.., _) => Judgement::Diverged,
                (_, _, 1..) => Judgement::Failed,
                _ => Judgement::NotRun,
            },
            streams: if outcome.is_fresh { "fresh" } else { "study" },
            runs,
            diverged,
            failed,
            missing,
            configurations: outcome.contest.configurations.len(),
        };
        Self { standing, outcome, estimate }
    }

    /// Whether it can have a rank.
    fn is_sound(&self) -> bool {
        !matches!(
            self.standing.verdict,
            Judgement::Diverged | Judgement::Failed | Judgement::NotRun
        )
    }

    fn difference(&self, other: &Self) -> Estimate {
        // An entry without an error of its own leaves the difference without one.
        if self.outcome.is_fresh == other.outcome.is_fresh && !self.estimate.error.is_nan() {
            Estimate::paired(&self.outcome.scores, &other.outcome.scores)
        } else {
            Estimate::unpaired(self.estimate, other.estimate)
        }
    }
}

impl Standing {
    fn judge(&mut self, difference: Estimate, p_holm: f64, level: f64) {
        (self.difference, self.p_holm) = (difference.mean, p_holm);
        (self.difference_low, self.difference_high) = difference.interval(level);
        self.verdict = match (p_holm <= LEVEL, difference.mean > 0.0) {
            _ if p_holm.is_nan() => Judgement::Untested,
            (true, true) => Judgement::Worse,
            (true, false) => Judgement::Better,
            (false, _) => Judgement::NotDistinguished,
        };
    }
}

//! Entries side by side: scores, paired differences, and what a reader should be warned of.

use anyhow::Result;
use itertools::Itertools;
use serde::Serialize;

use super::outcome::{Outcome, outcomes};
use super::statistics::{Estimate, LEVEL, holm};
use crate::error::refuse;
use crate::metric::Metric;
use crate::results::Results;
use crate::text;

const ENOUGH_RUNS: u64 = 30;

pub struct Comparison {
    pub metric: Metric,
    /// For each problem, its entries from best to worst.
    pub problems: Vec<Vec<(Standing, Outcome)>>,
    /// How the figures were made.
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
}

/// One row of `comparison.csv`. NaN is a value that there is none of.
#[derive(Default, Serialize)]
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
    pub verdict: &'static str,
    /// `fresh` or `study`.
    pub streams: &'static str,
    pub runs: u64,
    pub diverged: u64,
    pub failed: u64,
    pub missing: u64,
    /// The configurations that the winner was picked from.
    pub configurations: usize,
}

impl Comparison {
    pub fn new(folders: &[&Results], baseline: Option<&str>) -> Result<Self> {
        folders.iter().try_for_each(|other| check_pairable(folders[0], other))?;
        let metric = folders[0].manifest.protocol.metrics[0];
        let mut comparison =
            Self { metric, problems: Vec::new(), notes: Vec::new(), warnings: Vec::new() };
        let mut entries = Vec::new();
        for results in folders {
            comparison.warn_of_gaps(results);
            entries.extend(outcomes(results)?.into_iter().map(|outcome| (*results, outcome)));
        }
        let key = |(results, outcome): &(&Results, Outcome)| {
            results.manifest.problems[outcome.contest.problem].key.clone()
        };
        let mut by_problem = entries.into_iter().into_group_map_by(key);
        for problem in &folders[0].manifest.problems {
            if let Some(mut entries) = by_problem.remove(&problem.key) {
                let shared = entries.iter().map(|it| it.1.label.clone()).duplicates().collect_vec();
                for (results, outcome) in
                    entries.iter_mut().filter(|it| shared.contains(&it.1.label))
                {
                    outcome.label = format!("{} ({})", outcome.label, results.folder.display());
                }
                comparison.explain(&entries, problem.recorded);
                comparison.problems.push(rank(entries, metric, baseline)?);
            }
        }
        comparison.notes = comparison.notes.into_iter().unique().collect();
        comparison.warnings = comparison.warnings.into_iter().unique().collect();
        Ok(comparison)
    }

    fn warn_of_gaps(&mut self, results: &Results) {
        let tallies = &results.ledger.tallies[..results.manifest.studied];
        let (failed, missing) = results.all_unfinished();
        let diverged =
            tallies.iter().filter(|tally| tally.diverged > 0).map(|tally| tally.diverged);
        if let (runs @ 1.., configurations) = (diverged.clone().sum(), diverged.count() as u64) {
            let (runs, configurations) =
                (text::count(runs, "run"), text::count(configurations, "configuration"));
            self.notes
                .push(format!("{runs} diverged, in {configurations}; none of those can win."));
        }
        for (count, what) in
            [(failed, "failed"), (missing, "missing")].into_iter().filter(|it| it.0 > 0)
        {
            let folder = results.folder.display();
            self.warnings.push(format!(
                "{} {what} in {folder}; `tdlab status` lists them.",
                text::count(count, "run")
            ));
        }
    }

    fn explain(&mut self, entries: &[(&Results, Outcome)], recorded: bool) {
        let scored = || entries.iter().filter(|it| !it.1.scores.is_empty());
        let picked = |is_fresh: bool| {
            scored().any(|it| it.1.is_fresh == is_fresh && it.1.contest.configurations.len() > 1)
        };
        let unpaired = !scored().map(|it| it.1.is_fresh).all_equal();
        let notes = [
            (
                picked(true),
                "The best of each sweep was chosen on the study's runs, and is reported on fresh ones.",
            ),
            (
                recorded,
                "A logged trajectory has no fresh runs: every figure is from the one log, and flatters whatever was chosen on it.",
            ),
            (
                entries.len() > 1 && !unpaired && !recorded,
                "Differences are paired by stream. Their intervals are 95% for all together (Holm).",
            ),
            (
                !unpaired && !scored().map(|it| it.1.scores.len()).all_equal(),
                "A difference uses only the runs that both entries have.",
            ),
            (
                unpaired,
                "Fresh runs and a study's own are on different streams, so differences between the two are unpaired (Welch, with Holm).",
            ),
        ];
        self.notes.extend(notes.into_iter().filter(|it| it.0).map(|it| it.1.to_owned()));
        if picked(false) && !recorded {
            self.warnings.push("a winner has no fresh runs yet, so its score is from the runs that chose it, and is too good.".to_owned());
        }
        let fewest = scored()
            .map(|it| it.1.scores.iter().filter(|score| !score.is_nan()).count() as u64)
            .min();
        if let Some(runs) = fewest.filter(|&runs| runs < ENOUGH_RUNS && !recorded) {
            self.warnings.push(format!(
                "with {}, under {ENOUGH_RUNS}, intervals cannot be trusted; raise `runs`.",
                text::count(runs, "run")
            ));
        }
        let on_edge = entries
            .iter()
            .map(|(results, it)| (&it.label, it.contest.edges(results)))
            .filter(|it| !it.1.is_empty());
        let on_edge =
            on_edge.map(|(label, edges)| format!("{label} ({})", edges.join(", "))).join(", ");
        if !on_edge.is_empty() {
            self.warnings.push(format!(
                "a winner is on the edge of its grid, and a wider one may do better: {on_edge}."
            ));
        }
        let budget = |(results, outcome): &(&Results, Outcome)| {
            let protocol = &results.manifest.protocol;
            let trials = protocol.selection.as_ref().filter(|it| it.segment.is_none());
            let trials = trials
                .map(|it| format!(" × {}", text::count(it.budget, "trial")))
                .unwrap_or_default();
            let configurations =
                text::count(outcome.contest.configurations.len() as u64, "configuration");
            format!("{configurations} × {}{trials}", text::count(protocol.runs, "run"))
        };
        if !entries.iter().map(budget).all_equal() {
            let each = entries
                .iter()
                .unique_by(|it| budget(it))
                .map(|it| format!("{} had {}", it.1.label, budget(it)))
                .join("; ");
            self.warnings.push(format!("the entries had unequal budgets: {each}."));
        }
    }
}

fn check_pairable(first: &Results, other: &Results) -> Result<()> {
    let (ours, theirs) = (&first.manifest, &other.manifest);
    let [a, b] = [ours, theirs]
        .map(|it| it.problems.iter().map(|problem| &problem.key).sorted().collect_vec());
    if a != b || ours.protocol.metrics[0] != theirs.protocol.metrics[0] {
        let ignored = ["learner", "strategy", "select", "runs", "features", "sinks"];
        let cause = ours
            .differences(theirs, &ignored)
            .unwrap_or("an input file or the environment's plugin".to_owned());
        refuse!(
            "{} and {} cannot be paired: their problems differ in {cause}",
            first.folder.display(),
            other.folder.display()
        );
    }
    Ok(())
}

fn rank(
    entries: Vec<(&Results, Outcome)>,
    metric: Metric,
    baseline: Option<&str>,
) -> Result<Vec<(Standing, Outcome)>> {
    let mut entries = entries
        .into_iter()
        .map(|(results, outcome)| (standing(results, &outcome, metric), outcome))
        .collect_vec();
    entries.sort_by(|a, b| b.0.rank.cmp(&a.0.rank).then(a.0.mean.abs().total_cmp(&b.0.mean.abs())));
    let ranked = entries.iter().take_while(|it| it.0.rank.is_some()).count();
    let base =
        match baseline.map(|label| (label, entries.iter().position(|it| it.0.label == label))) {
            Some((label, None)) => {
                refuse!(
                    "no entry is labelled `{label}`; {}",
                    text::suggestion(label, entries.iter().map(|it| it.0.label.as_str()))
                )
            }
            Some((_, Some(position))) => position,
            None => 0,
        };
    // The best is known only after looking, so then every pair counts as a comparison made.
    let pairs = itertools::iproduct!(0..ranked, 0..ranked);
    let pairs = pairs
        .filter(|&(a, b)| if baseline.is_some() { a != b && b == base } else { a > b })
        .collect_vec();
    let differences =
        pairs.iter().map(|&(a, b)| difference(&entries[a].1, &entries[b].1)).collect_vec();
    let corrected = holm(&differences.iter().map(|it| it.p_value()).collect_vec());
    for ((&(at, _), estimate), (p_holm, level)) in
        pairs.iter().zip(differences).zip(corrected).filter(|it| it.0.0.1 == base)
    {
        let it = &mut entries[at].0;
        (it.difference, it.p_holm) = (estimate.mean, p_holm);
        (it.difference_low, it.difference_high) = estimate.interval(level);
        it.verdict = match (p_holm <= LEVEL, estimate.mean > 0.0) {
            _ if p_holm.is_nan() => "too few runs",
            (true, true) => "worse",
            (true, false) => "better",
            (false, _) => "not distinguished",
        };
    }
    let label = entries[base].0.label.clone();
    for (position, (it, _)) in entries.iter_mut().enumerate() {
        (it.rank, it.baseline) = (it.rank.map(|_| position + 1), label.clone());
        if position == base && it.rank.is_some() {
            it.verdict = if baseline.is_some() { "baseline" } else { "best" };
        }
    }
    Ok(entries)
}

fn difference(ours: &Outcome, theirs: &Outcome) -> Estimate {
    let [a, b] = [ours, theirs].map(|it| Estimate::of(it.scores.iter().copied()));
    if ours.is_fresh == theirs.is_fresh {
        Estimate::paired(&ours.scores, &theirs.scores)
    } else {
        Estimate::unpaired(a, b)
    }
}

/// An entry by itself. Its rank is only whether it can have one.
fn standing(results: &Results, outcome: &Outcome, metric: Metric) -> Standing {
    let estimate = Estimate::of(outcome.scores.iter().copied());
    let (low, high) = estimate.interval(LEVEL);
    let count =
        |is: fn(f64) -> bool| outcome.scores.iter().filter(|&&score| is(score)).count() as u64;
    let (mut runs, mut diverged) = (count(|it| !it.is_nan()), count(f64::is_infinite));
    let (mut failed, mut missing) = (0, if outcome.is_fresh { count(f64::is_nan) } else { 0 });
    for &index in &outcome.contest.configurations {
        let (tally, unfinished) = (&results.ledger.tallies[index], results.unfinished(index));
        (failed, missing) = (failed + unfinished.0, missing + unfinished.1);
        if outcome.scores.is_empty() {
            (runs, diverged) = (runs + tally.runs, diverged + tally.diverged);
        }
    }
    let is_ranked = outcome.contest.winner.is_some() && estimate.mean.is_finite();
    Standing {
        problem: outcome.problem.clone(),
        rank: is_ranked.then_some(0),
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
        verdict: match (is_ranked, diverged, failed) {
            (true, ..) => "",
            (_, 1.., _) => "diverged",
            (_, _, 1..) => "failed",
            _ => "not run",
        },
        streams: if outcome.is_fresh { "fresh" } else { "study" },
        runs,
        diverged,
        failed,
        missing,
        configurations: outcome.contest.configurations.len(),
    }
}

//! Entries side by side: scores, paired differences, and what a reader should be warned of.

use anyhow::Result;
use itertools::Itertools;

use super::outcome::{Outcome, outcomes};
use super::standing::{Entry, rank};
use crate::error::refuse;
use crate::metrics::Metric;
use crate::protocol::Mode;
use crate::results::{Results, RunCounts};
use crate::text;

const ENOUGH_RUNS: u64 = 30;

pub struct Comparison {
    pub metric: Metric,
    /// For each problem, its entries from best to worst.
    pub problems: Vec<Vec<Entry>>,
    /// How the figures were made.
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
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
        let RunCounts { failed, missing, .. } = results.all_counts();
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
                scored().any(|it| it.1.is_fresh && it.1.scores.contains(&f64::INFINITY)),
                "A winner that diverged on a fresh run has no rank. Try settings further from divergence.",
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
            self.warnings.push("a winner has no fresh runs yet, so its score is from the runs that chose it, and is too good; `tdlab report` makes them.".to_owned());
        }
        if entries.len() > 1 || picked(false) || picked(true) {
            self.warnings.extend(self.metric.caveat().map(str::to_owned));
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
            let trials = protocol.selection.as_ref().filter(|it| it.mode == Mode::Trials);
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

//! How a comparison's figures were made, and what its reader should be warned of.

use anyhow::Result;
use itertools::Itertools;

use super::blow_up::BLOW_UP_FACTOR;
use super::contender::Contender;
use super::leaderboard::{Leaderboard, Verdict};
use super::statistics::Noise;
use super::wording;
use crate::protocol::Mode;
use crate::results::Results;
use crate::text;

const ENOUGH_RUNS: usize = 30;
/// So many sweeps get a note, which names so many runners-up. `comparison.csv` has them all.
const MOST_SWEEPS_NOTED: usize = 6;
const MOST_RUNNERS_UP_NAMED: usize = 3;
const MOST_EDGES_NAMED: usize = 12;

#[derive(Default)]
pub struct Remarks {
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
}

impl Remarks {
    pub(super) fn new(
        folders: &[&Results],
        problems: &[Leaderboard],
        overall: &[Leaderboard],
    ) -> Result<Self> {
        let mut remarks = Self::default();
        remarks.note_runners_up(problems);
        for results in folders {
            remarks.count_lost_runs(results);
            remarks
                .warnings
                .extend(results.warnings()?.iter().map(|warning| text::printable(warning)));
        }
        for board in problems {
            let is_recorded = is_recorded(folders, &board.standings[0].contender);
            remarks.explain_scores(board, folders, is_recorded);
            remarks.explain_mishaps(board);
            if is_recorded {
                remarks.explain_log(board);
            } else {
                remarks.explain_differences(board);
                remarks.warn_of_few_runs(board);
            }
            remarks.warn_of_unequal_budgets(board, folders);
        }
        remarks.warn_of_edges(problems, folders);
        if !overall.is_empty() {
            remarks
                .note("The overall mean weights the settings so that 1% counts the same at each.");
            if !problems.iter().all(Leaderboard::has_winner) {
                remarks.note("It leaves out the settings at which nothing wins.");
            }
        }
        remarks.notes = remarks.notes.into_iter().unique().collect();
        remarks.warnings = remarks.warnings.into_iter().unique().collect();
        Ok(remarks)
    }

    /// The notes, and then the warnings.
    pub fn lines(&self) -> impl Iterator<Item = String> {
        let warnings = self.warnings.iter().map(|warning| format!("Warning: {warning}"));
        self.notes.iter().cloned().chain(warnings)
    }

    fn note(&mut self, note: impl Into<String>) {
        self.notes.push(note.into());
    }

    fn warn(&mut self, warning: impl Into<String>) {
        self.warnings.push(warning.into());
    }

    fn note_runners_up(&mut self, problems: &[Leaderboard]) {
        let mut notes = Vec::new();
        for board in problems {
            let place = place(board, problems);
            for contender in board.contenders().filter(|contender| !contender.runners_up.is_empty())
            {
                let names = wording::list(&contender.runners_up, MOST_RUNNERS_UP_NAMED);
                notes.push(format!(
                    "The data cannot tell {}{place} from {names}.",
                    contender.title()
                ));
            }
        }
        let unnoted = notes.len().saturating_sub(MOST_SWEEPS_NOTED);
        self.notes.extend(notes.into_iter().take(MOST_SWEEPS_NOTED));
        if unnoted > 0 {
            let sweeps = text::count(unnoted as u64, "more sweep");
            self.note(format!("comparison.csv has the runners-up of {sweeps}."));
        }
    }

    fn count_lost_runs(&mut self, results: &Results) {
        let tallies = &results.ledger.tallies[..results.manifest.studied];
        let diverged: u64 = tallies.iter().map(|tally| tally.diverged).sum();
        if diverged > 0 {
            let runs = text::count(diverged, "run");
            let affected = tallies.iter().filter(|tally| tally.diverged > 0).count();
            let configurations = text::count(affected as u64, "configuration");
            self.note(format!("{runs} diverged, in {configurations}; none of those can win."));
        }
        let counts = results.all_counts();
        for (count, fate) in [(counts.failed, "failed"), (counts.missing, "missing")] {
            if count > 0 {
                let runs = text::count(count, "run");
                let folder = results.folder.display();
                self.warn(format!("{runs} {fate} in {folder}; `tdlab status` lists them."));
            }
        }
    }

    fn explain_scores(&mut self, board: &Leaderboard, folders: &[&Results], is_recorded: bool) {
        if let Some(reason) = &board.standings[0].contender.no_ranking {
            let problem = &board.problem;
            self.warn(format!(
                "the data cannot tell which is best on {problem}, so nothing is ranked: {reason}."
            ));
        }
        for contender in scored(board) {
            if !contender.sample.by_reference_run.is_empty() {
                self.note(
                    "A search is scored by the reference sweep's mean for its choice, \
                     with that sweep's noise allowed for. summary.csv and the report's curves and \
                     configurations score it on one run, and so differ by chance.",
                );
            }
            if !contender.tuning.is_sweep() || is_recorded {
                continue;
            }
            if contender.sample.is_fresh {
                self.note(
                    "The best of each sweep was chosen on the study's runs, and is \
                     reported on fresh ones, so its two scores differ.",
                );
            } else {
                self.warn(
                    "a winner has no fresh runs yet, so its score is from the runs \
                     that chose it, and is too good; `tdlab report` makes them, if the study's \
                     plugins are unchanged.",
                );
            }
        }
        let has_sweep = scored(board).any(|contender| contender.tuning.is_sweep());
        if let Some(caveat) = folders[0].manifest.protocol.ranking.metric.caveat()
            && (board.standings.len() > 1 || has_sweep)
        {
            self.warn(caveat);
        }
    }

    fn explain_log(&mut self, board: &Leaderboard) {
        self.note(
            "A logged trajectory has no fresh runs: every figure is from the one \
                 log, and flatters whatever was chosen on it.",
        );
        for Contender { sample, .. } in scored(board) {
            if let Noise::Overlapping { disjoint_runs } = sample.noise
                && sample.runs() > 1
            {
                let room = disjoint_runs.floor();
                self.note(format!("Runs and trials are stretches from all over the log, which has room for {room} \
 that do not overlap. Intervals allow for that, so more \
 runs narrow them only a little."));
            }
            if !sample.replicates.is_empty() {
                self.note(
                    "Intervals allow for the noise in the values that the log gives, by \
 resampling its parts.",
                );
            } else if sample.estimate().error.is_nan()
                && (board.standings.len() > 1 || board.standings[0].contender.tuning.is_sweep())
            {
                self.note(
                    "By this metric, one log cannot tell whether a difference is chance. By \
 held-out-error, over the whole run, it can.",
                );
            }
        }
    }

    fn explain_mishaps(&mut self, board: &Leaderboard) {
        for standing in &board.standings {
            let Contender { sample, counts, blown_up, .. } = &standing.contender;
            if sample.is_fresh && counts.diverged > 0 {
                self.note(
                    "A winner that diverged on a fresh run has no rank. Try settings \
                     further from divergence.",
                );
            }
            if standing.verdict == Verdict::Diverged && counts.diverged > 0 && !sample.is_fresh {
                self.note(
                    "If every setting diverges, try smaller step sizes. They are not divided by \
                     the number of active features, such as the number of tilings.",
                );
            }
            if standing.verdict == Verdict::Diverged && counts.diverged == 0 {
                self.note(
                    "A strategy has no rank if a value that it chose diverged in the \
                     reference sweep.",
                );
            }
            if *blown_up > 0 {
                self.note(format!(
                    "A run has blown up if its score is over {BLOW_UP_FACTOR} \
                     times worse than such runs begin."
                ));
            }
        }
    }

    fn explain_differences(&mut self, board: &Leaderboard) {
        if board.ranked().len() < 2 {
            return;
        }
        let samples = || board.ranked().iter().map(|standing| &standing.contender.sample);
        if samples().map(|sample| sample.is_fresh).all_equal() {
            self.note(
                "Differences are paired by stream. Their intervals are 95% for all \
                 together (Holm).",
            );
        } else {
            self.note(
                "Fresh runs and a study's own are on different streams, so differences \
                 between the two are unpaired. Their intervals are 95% for all together \
                 (Holm).",
            );
        }
        if !samples().map(|sample| sample.runs()).all_equal() {
            self.note(
                "A paired difference uses only the runs that both entries have, so it \
                 can disagree with their ranks, which use all.",
            );
        }
    }

    fn warn_of_few_runs(&mut self, board: &Leaderboard) {
        let fewest = scored(board).map(|contender| contender.sample.runs()).min();
        if let Some(runs) = fewest.filter(|&runs| runs < ENOUGH_RUNS) {
            let runs = text::count(runs as u64, "run");
            self.warn(format!(
                "with {runs}, under {ENOUGH_RUNS}, intervals cannot be trusted; raise `runs`."
            ));
        }
    }

    fn warn_of_edges(&mut self, problems: &[Leaderboard], folders: &[&Results]) {
        let mut on_edge = Vec::new();
        for board in problems {
            let place = place(board, problems);
            for contender in board.contenders() {
                let edges = contender.tuning.edges(&folders[contender.folder].manifest);
                if !edges.is_empty() {
                    on_edge.push(format!("{} ({}){place}", contender.label, edges.join(", ")));
                }
            }
        }
        if !on_edge.is_empty() {
            let winners = wording::list(&on_edge, MOST_EDGES_NAMED);
            self.warn(format!(
                "a winner is on the edge of its grid, and a wider one may do better: {winners}."
            ));
        }
    }

    fn warn_of_unequal_budgets(&mut self, board: &Leaderboard, folders: &[&Results]) {
        let budget = |contender: &&Contender| budget(folders[contender.folder], contender);
        // In the scenario's order, so that every problem gives the same warning.
        let order = |contender: &&Contender| (contender.folder, contender.tuning.configurations[0]);
        let examples = board.contenders().sorted_by_key(order).unique_by(budget).collect_vec();
        if examples.len() > 1 {
            let describe =
                |contender: &&Contender| format!("{} had {}", contender.label, budget(contender));
            let each = examples.iter().map(describe).join("; ");
            self.warn(format!("the entries had unequal budgets: {each}."));
        }
    }
}

/// Such as " on baird", or nothing if there is only the one problem.
fn place(board: &Leaderboard, problems: &[Leaderboard]) -> String {
    if problems.len() > 1 { format!(" on {}", board.problem) } else { String::new() }
}

/// Those that have runs to show.
fn scored(board: &Leaderboard) -> impl Iterator<Item = &Contender> {
    board.contenders().filter(|contender| !contender.sample.scores.is_empty())
}

fn is_recorded(folders: &[&Results], contender: &Contender) -> bool {
    folders[contender.folder].manifest.problem_of(contender.tuning.configurations[0]).recorded
}

/// Such as "4 configurations × 50 runs".
fn budget(results: &Results, contender: &Contender) -> String {
    let protocol = &results.manifest.protocol;
    let configurations = contender.tuning.configurations.len() as u64;
    let mut factors =
        vec![text::count(configurations, "configuration"), text::count(protocol.runs, "run")];
    if let Some(selection) = &protocol.selection
        && selection.mode == Mode::Trials
    {
        factors.push(text::count(selection.budget, "trial"));
    }
    factors.join(" × ")
}

//! An entry's losses on every problem, run by run.

use crate::analysis::contender::Contender;
use crate::analysis::leaderboard::{Standing, Verdict};
use crate::ranking::Ranking;

/// By problem and run. `None` if some are missing: the rest would flatter the entry.
pub(super) type Losses = Option<Vec<Vec<f64>>>;

/// [`tuned_scores`] or [`shared_scores`].
type ScoresOf = fn(&Contender) -> Option<&[f64]>;

/// Empty if it has no runs to show, because it diverged in the study's.
pub(super) fn tuned_scores(contender: &Contender) -> Option<&[f64]> {
    Some(&contender.sample.scores)
}

/// The same, and `None` if no setting is shared, or if it still needs its fresh runs.
pub(super) fn shared_scores(contender: &Contender) -> Option<&[f64]> {
    let tuning = &contender.tuning;
    if !tuning.is_sweep() {
        return tuned_scores(contender);
    }
    if tuning.shared_settings.is_empty() {
        return None;
    }
    if tuning.shared == tuning.winner {
        return tuned_scores(contender);
    }
    if tuning.shared.is_none() {
        return Some(&[]);
    }
    contender.shared_scores.as_deref()
}

pub(super) struct LossReader {
    pub ranking: Ranking,
    pub problems: usize,
    /// Folders may differ in theirs, and only those that all have are used.
    pub runs: usize,
}

impl LossReader {
    /// `standings` are those of one entry.
    pub fn read(&self, standings: &[&Standing], scores_of: ScoresOf) -> Losses {
        if standings.len() != self.problems {
            return None;
        }
        standings.iter().map(|standing| self.read_problem(standing, scores_of)).collect()
    }

    fn read_problem(&self, standing: &Standing, scores_of: ScoresOf) -> Option<Vec<f64>> {
        if matches!(standing.verdict, Verdict::Failed | Verdict::NotRun) {
            return None;
        }
        let scores = scores_of(&standing.contender)?;
        if scores.is_empty() {
            return Some(vec![f64::INFINITY; self.runs]);
        }
        let mut losses = Vec::new();
        for &score in scores.get(..self.runs)? {
            let loss = self.ranking.metric.loss(score);
            if loss.is_nan() {
                return None;
            }
            // To blow up less than a rival is no win.
            let has_blown_up = loss > standing.contender.blow_up_limit;
            losses.push(if has_blown_up { f64::INFINITY } else { loss });
        }
        Some(losses)
    }
}

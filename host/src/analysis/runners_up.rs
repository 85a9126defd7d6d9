//! The configurations of a sweep that cannot be told from its winner.
//!
//! Each is tested against the winner, paired on the study's runs. The winner could have been any of
//! the others, so the level is divided by their number. The one that is truly best is then the
//! winner or a runner-up at least 95% of the time.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use statrs::distribution::{ContinuousCDF, StudentsT};

use super::reference::judging_runs;
use super::scoring::{Scorer, visit_study_runs};
use super::statistics::{Difference, LEVEL};
use super::tuning::{Tuning, rank_configurations};
use crate::record::Stage;
use crate::results::Tally;

/// A test that the tallies alone cannot settle.
struct CloseCall {
    winner: usize,
    level: f64,
}

/// By winner, its runners-up from best to worst.
pub(super) fn runners_up(
    scorer: &Scorer<'_>,
    tunings: &[Tuning],
) -> Result<BTreeMap<usize, Vec<usize>>> {
    let results = scorer.results;
    let tallies = &results.ledger.tallies;
    let mut close_calls = BTreeMap::new();
    for tuning in tunings {
        let Some(winner) = tuning.winner else { continue };
        for &rival in &tuning.configurations {
            if rival == winner || !tallies[rival].score().is_finite() {
                continue;
            }
            let level = LEVEL / (tuning.configurations.len() - 1) as f64;
            let is_settled = scorer.tally_suffices(rival)
                && largest_p_value(&tallies[rival], &tallies[winner]) <= level;
            if !is_settled {
                close_calls.insert(rival, CloseCall { winner, level });
            }
        }
    }

    let winners: BTreeSet<usize> = close_calls.values().map(|call| call.winner).collect();
    let mut winning_samples = BTreeMap::new();
    visit_study_runs(results, &winners, |winner, runs| {
        winning_samples.insert(winner, scorer.sample(winner, runs, Stage::Study));
    })?;

    let mut found = BTreeMap::<usize, Vec<usize>>::new();
    visit_study_runs(results, &close_calls.keys().copied().collect(), |rival, runs| {
        let CloseCall { winner, level } = close_calls[&rival];
        let sample = scorer.sample(rival, runs, Stage::Study);
        if let Some(winning) = winning_samples.get(&winner)
            && Difference::between(&sample, winning).p_value() > level
        {
            found.entry(winner).or_default().push(rival);
        }
    })?;

    let is_by_reference = judging_runs(results) > 0;
    for rivals in found.values_mut() {
        let ranked = rank_configurations(results, rivals, is_by_reference);
        let can_win = ranked.iter().filter(|row| row.rank.is_some());
        *rivals = can_win.map(|row| row.configuration).collect();
    }
    Ok(found)
}

/// The most that Student's paired p-value can be. However two configurations are correlated, the
/// error of their difference is at most the sum of their errors.
fn largest_p_value(ours: &Tally, theirs: &Tally) -> f64 {
    let gap = (ours.score() - theirs.score()).abs();
    let error = ours.score_error() + theirs.score_error();
    match StudentsT::new(0.0, 1.0, ours.runs as f64 - 1.0) {
        Ok(student) if error > 0.0 && ours.runs == theirs.runs => 2.0 * student.sf(gap / error),
        _ => 1.0,
    }
}

//! One answer over several problems: each entry's mean normalised score, both when it is tuned for
//! each problem and when it has one setting for all.

mod export;
mod judge;
mod losses;
mod tables;

use std::collections::BTreeMap;

pub(super) use export::to_csv;
use itertools::{Itertools, izip};
use judge::Judge;
use losses::{LossReader, shared_scores, tuned_scores};

use super::leaderboard::{Leaderboard, Standing, Verdict};
use super::statistics::{Interval, Noise};
use crate::ranking::Ranking;

pub struct Aggregate {
    ranking: Ranking,
    /// Those whose experience supports a ranking, and that therefore count.
    problems: usize,
    /// From best to worst when tuned, and then those that have no rank.
    rows: Vec<Row>,
    /// Whether any entry has settings to choose from, so that the two answers can differ.
    has_shared_settings: bool,
    /// Whether the verdicts are against the best entry, and not a named baseline.
    is_against_best: bool,
}

struct Row {
    label: String,
    tuned: Score,
    shared_settings: String,
    shared: Score,
}

/// NaN is a value that there is none of.
#[derive(Clone, Copy)]
struct Score {
    rank: Option<usize>,
    mean: f64,
    interval: Interval,
    verdict: Verdict,
}

impl Score {
    const NOT_RUN: Self =
        Self { rank: None, mean: f64::NAN, interval: Interval::UNKNOWN, verdict: Verdict::NotRun };

    fn mean_and_ends(self) -> [f64; 3] {
        [self.mean, self.interval.low, self.interval.high]
    }
}

/// An entry's overall score, with the ends of its interval: when tuned and, if that differs, with one
/// setting for all.
pub struct OverallScores<'a> {
    pub label: &'a str,
    pub scores: Vec<[f64; 3]>,
}

impl Aggregate {
    pub(super) fn new(boards: &[Leaderboard], ranking: Ranking, baseline: Option<&str>) -> Self {
        let can_rank = |board: &&Leaderboard| board.standings[0].contender.no_ranking.is_none();
        let counted = boards.iter().filter(can_rank).collect_vec();
        let mut entries = BTreeMap::<&str, Vec<&Standing>>::new();
        for standing in counted.iter().flat_map(|board| &board.standings) {
            entries.entry(&standing.contender.label).or_default().push(standing);
        }
        let contenders = || counted.iter().flat_map(|board| board.contenders());
        let has_shared_settings =
            contenders().any(|contender| !contender.tuning.shared_settings.is_empty());
        let run_counts = contenders().map(|contender| contender.sample.scores.len());
        let runs = run_counts.filter(|&runs| runs > 0).min().unwrap_or(1);
        let reader = LossReader { ranking, problems: counted.len(), runs };

        let tuned = entries.values().map(|standings| reader.read(standings, tuned_scores));
        let shared = entries.values().map(|standings| reader.read(standings, shared_scores));
        let judge = Judge {
            baseline: entries.keys().position(|&label| Some(label) == baseline),
            has_errors: contenders().all(|contender| contender.sample.noise == Noise::Independent),
        };
        let [tuned, shared] = judge.scores(tuned.collect(), shared.collect());

        let mut rows = Vec::new();
        for ((label, standings), tuned, shared) in izip!(entries, tuned, shared) {
            let shared_settings = standings[0].contender.tuning.shared_settings.clone();
            rows.push(Row { label: label.to_owned(), tuned, shared_settings, shared });
        }
        rows.sort_by_key(|row| row.tuned.rank.unwrap_or(usize::MAX));
        let is_against_best = baseline.is_none();
        Self { ranking, problems: counted.len(), rows, has_shared_settings, is_against_best }
    }

    /// From best to worst.
    pub(super) fn scores(&self) -> impl Iterator<Item = OverallScores<'_>> {
        self.rows.iter().map(|row| {
            let mut scores = vec![row.tuned.mean_and_ends()];
            if self.has_shared_settings {
                scores.push(row.shared.mean_and_ends());
            }
            OverallScores { label: &row.label, scores }
        })
    }

    /// With one entry the score is 0.5, whatever it did.
    pub(super) fn is_telling(&self) -> bool {
        self.problems > 0 && self.rows.len() > 1
    }
}

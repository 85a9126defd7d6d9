//! One answer over several problems: each entry's mean normalised score, both when it is tuned for
//! each problem and when it has one setting for all.

mod export;
mod tables;

use std::collections::BTreeMap;

pub(super) use export::to_csv;
use itertools::{Itertools, izip};

use super::contender::Contender;
use super::leaderboard::{Leaderboard, Standing, Verdict};
use super::statistics::{Interval, LEVEL, Noise, NormalisedScores, holm};
use super::ties::sort_and_rank;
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
}

/// An entry's overall score, with the ends of its interval: when tuned and, if that differs, with one
/// setting for all.
pub struct OverallScores<'a> {
    pub label: &'a str,
    pub scores: Vec<[f64; 3]>,
}

/// An entry's losses by problem and run. `None` if some are missing: the rest would flatter it.
type Losses = Option<Vec<Vec<f64>>>;

impl Aggregate {
    pub(super) fn new(boards: &[Leaderboard], ranking: Ranking, baseline: Option<&str>) -> Self {
        let counted =
            boards.iter().filter(|board| board.standings[0].contender.no_ranking.is_none());
        let counted = counted.collect_vec();
        let mut entries = BTreeMap::<&str, Vec<&Standing>>::new();
        for standing in counted.iter().flat_map(|board| &board.standings) {
            entries.entry(&standing.contender.label).or_default().push(standing);
        }
        let contenders = || counted.iter().flat_map(|board| board.contenders());
        let has_shared_settings = contenders().any(|it| !it.tuning.shared_settings.is_empty());
        let runs = contenders().map(|it| it.sample.scores.len()).filter(|&runs| runs > 0).min();
        let reader = LossReader { ranking, problems: counted.len(), runs: runs.unwrap_or(1) };

        let tuned = entries.values().map(|standings| reader.read(standings, tuned_scores));
        let shared = entries.values().map(|standings| reader.read(standings, shared_scores));
        let judge = Judge {
            baseline: entries.keys().position(|&label| Some(label) == baseline),
            has_errors: contenders().all(|it| it.sample.noise == Noise::Independent),
        };
        let [tuned, shared] = judge.scores(tuned.collect(), shared.collect());
        let row =
            |((label, standings), tuned, shared): ((&&str, &Vec<&Standing>), Score, Score)| Row {
                label: label.to_string(),
                tuned,
                shared_settings: standings[0].contender.tuning.shared_settings.clone(),
                shared,
            };
        let mut rows = izip!(&entries, tuned, shared).map(row).collect_vec();
        rows.sort_by_key(|row| row.tuned.rank.unwrap_or(usize::MAX));
        let is_against_best = baseline.is_none();
        Self { ranking, problems: counted.len(), rows, has_shared_settings, is_against_best }
    }

    /// From best to worst.
    pub(super) fn scores(&self) -> impl Iterator<Item = OverallScores<'_>> {
        self.rows.iter().map(|row| {
            let ways =
                std::iter::once(row.tuned).chain(self.has_shared_settings.then_some(row.shared));
            let scores =
                ways.map(|Score { mean, interval, .. }| [mean, interval.low, interval.high]);
            OverallScores { label: &row.label, scores: scores.collect() }
        })
    }

    /// With one entry the score is 0.5, whatever it did.
    pub(super) fn is_telling(&self) -> bool {
        self.problems > 0 && self.rows.len() > 1
    }
}

/// Empty if it has no runs to show, because it diverged in the study's.
fn tuned_scores(contender: &Contender) -> Option<&[f64]> {
    Some(&contender.sample.scores)
}

/// The same, and `None` if no setting is shared, or if it still needs its fresh runs.
fn shared_scores(contender: &Contender) -> Option<&[f64]> {
    let tuning = &contender.tuning;
    match tuning.shared {
        _ if !tuning.is_sweep() => tuned_scores(contender),
        _ if tuning.shared_settings.is_empty() => None,
        shared if shared == tuning.winner => tuned_scores(contender),
        None => Some(&[]),
        Some(_) => contender.shared_scores.as_deref(),
    }
}

struct LossReader {
    ranking: Ranking,
    problems: usize,
    /// Folders may differ in theirs, and only those that all have are used.
    runs: usize,
}

impl LossReader {
    fn read(&self, standings: &[&Standing], scores: fn(&Contender) -> Option<&[f64]>) -> Losses {
        let losses = |standing: &&Standing| {
            if matches!(standing.verdict, Verdict::Failed | Verdict::NotRun) {
                return None;
            }
            let scores = scores(&standing.contender)?;
            if scores.is_empty() {
                return Some(vec![f64::INFINITY; self.runs]);
            }
            let loss = |&score: &f64| {
                let loss = self.ranking.metric.loss(score);
                // To blow up less than a rival is no win.
                let has_blown_up = loss > standing.contender.blow_up_limit;
                (!loss.is_nan()).then_some(if has_blown_up { f64::INFINITY } else { loss })
            };
            scores.get(..self.runs)?.iter().map(loss).collect()
        };
        standings.iter().map(losses).collect::<Losses>().filter(|all| all.len() == self.problems)
    }
}

struct Judge {
    /// The entry that the others are set against, if it is not the best.
    baseline: Option<usize>,
    /// Repeats of a log are no measure of chance.
    has_errors: bool,
}

impl Judge {
    /// Both ways are scored against the tuned entries' runs, so that they can be compared.
    fn scores(&self, tuned: Vec<Losses>, shared: Vec<Losses>) -> [Vec<Score>; 2] {
        let entries = tuned.len();
        let pooled = tuned.iter().flatten().count();
        if pooled == 0 {
            return [(); 2].map(|()| vec![Score::NOT_RUN; entries]);
        }
        let mut by_problem = Vec::new();
        let mut positions = Vec::new();
        let mut next_position = 0..;
        for losses in tuned.into_iter().chain(shared) {
            positions.push(losses.as_ref().and_then(|_| next_position.next()));
            for (problem, losses) in losses.into_iter().flatten().enumerate() {
                by_problem.resize_with(by_problem.len().max(problem + 1), Vec::new);
                by_problem[problem].push(losses);
            }
        }
        let normalised = NormalisedScores::new(&by_problem, pooled);
        let (tuned, shared) = positions.split_at(entries);
        let has_diverged = |position: usize| {
            by_problem.iter().flat_map(|it| &it[position]).all(|it| it.is_infinite())
        };
        [tuned, shared].map(|positions| self.rank(&normalised, positions, has_diverged))
    }

    /// `positions` has each entry's place among the normalised scores, if it has one.
    fn rank(
        &self,
        normalised: &NormalisedScores,
        positions: &[Option<usize>],
        has_diverged: impl Fn(usize) -> bool,
    ) -> Vec<Score> {
        let mut scores = vec![Score::NOT_RUN; positions.len()];
        let mut order = Vec::new();
        for (entry, &position) in positions.iter().enumerate() {
            match position {
                Some(position) if has_diverged(position) => {
                    scores[entry].verdict = Verdict::Diverged
                }
                Some(position) => order.push((entry, position)),
                None => {}
            }
        }
        let ranks =
            sort_and_rank(&mut order, |&(_, position)| -normalised.mean(position), Ord::cmp);
        let named = order.iter().position(|&(entry, _)| Some(entry) == self.baseline);
        let baseline = named.unwrap_or(0);
        let p_value = |&(_, position): &(usize, usize)| {
            let is_test = self.has_errors && position != order[baseline].1;
            if is_test {
                normalised.difference(position, order[baseline].1).p_value()
            } else {
                f64::NAN
            }
        };
        // The best is known only after looking, so every pair counts as a comparison made.
        let rivals = order.len().saturating_sub(1);
        let other_pairs = if named.is_some() { 0 } else { rivals * rivals.saturating_sub(1) / 2 };
        let corrected = holm(&order.iter().map(p_value).collect_vec(), other_pairs);

        let is_alone = ranks.iter().filter(|&&rank| rank == ranks[baseline]).count() == 1;
        for (place, &(entry, position)) in order.iter().enumerate() {
            let verdict = match ranks[place].cmp(&ranks[baseline]) {
                _ if Some(place) == named => Verdict::Baseline,
                order if order.is_eq() && is_alone => Verdict::Best,
                order if order.is_eq() => Verdict::Tied,
                order => Verdict::of_test(corrected[place].p_value, order.is_gt()),
            };
            let mut interval = Interval::UNKNOWN;
            if self.has_errors {
                let Interval { low, high } = normalised.estimate(position).interval(LEVEL);
                interval = Interval { low: low.clamp(0.0, 1.0), high: high.clamp(0.0, 1.0) };
            }
            scores[entry] =
                Score { rank: ranks[place], mean: normalised.mean(position), interval, verdict };
        }
        scores
    }
}

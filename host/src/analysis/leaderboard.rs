//! The entries of one problem in order, each with its difference from the baseline.

use std::collections::HashMap;

use anyhow::Result;
use itertools::{Itertools, izip};

use super::contender::Contender;
use super::statistics::{Difference, Interval, LEVEL, holm, pairs_among};
use super::ties::sort_and_rank;
use crate::error::refuse;
use crate::metrics::Metric;
use crate::results::RunCounts;

/// A mean misleads if it is this many times the median, or the median is this many times it.
const MISLEADING_RATIO: f64 = 1.5;
/// It also does if an entry with the worse mean wins this share of the runs, or the reverse.
const CLEAR_MAJORITY: f64 = 0.7;

/// With more rivals than this, the pairs among them are counted for Holm's method but not tested.
const MOST_RIVALS_PAIRED: usize = 100;

pub struct Leaderboard {
    pub problem: String,
    /// If it is an overall answer, the number of problems behind it.
    pub pooled_problems: Option<usize>,
    /// From best to worst, and then those that have no rank.
    pub standings: Vec<Standing>,
    /// The position of the entry that the others are set against.
    pub baseline: usize,
}

/// NaN is a value that there is none of.
pub struct Standing {
    pub contender: Contender,
    /// Entries that tie have the same.
    pub rank: Option<usize>,
    /// Infinite if a run diverged.
    pub mean: f64,
    pub standard_error: f64,
    pub interval: Interval,
    pub median: f64,
    pub contrast: Contrast,
    pub verdict: Verdict,
}

/// An entry against the baseline.
pub struct Contrast {
    pub difference: f64,
    pub interval: Interval,
    pub p_holm: f64,
    pub share_won: f64,
}

impl Contrast {
    const NONE: Self = Self {
        difference: f64::NAN,
        interval: Interval::UNKNOWN,
        p_holm: f64::NAN,
        share_won: f64::NAN,
    };
}

#[derive(Clone, Copy, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Verdict {
    Best,
    Baseline,
    /// It has the same mean as the baseline, or shares the first rank.
    Tied,
    Better,
    Worse,
    #[strum(serialize = "not distinguished")]
    NotDistinguished,
    /// There is no measure of chance, as with one run.
    Untested,
    /// It has the first rank, but most of its runs blew up.
    #[strum(serialize = "blown up")]
    BlownUp,
    /// The experience cannot support a ranking.
    #[strum(serialize = "cannot tell")]
    CannotTell,
    Diverged,
    Failed,
    #[strum(serialize = "not run")]
    NotRun,
}

impl Verdict {
    /// For each of so many entries that share the first rank.
    pub(super) fn of_leaders(leaders: usize) -> Self {
        if leaders > 1 { Self::Tied } else { Self::Best }
    }

    pub(super) fn of_test(p_value: f64, is_behind: bool) -> Self {
        if p_value.is_nan() {
            Self::Untested
        } else if p_value > LEVEL {
            Self::NotDistinguished
        } else if is_behind {
            Self::Worse
        } else {
            Self::Better
        }
    }
}

impl Leaderboard {
    /// The best entry is the baseline, unless one has the label `baseline`.
    pub(super) fn new(
        problem: String,
        contenders: Vec<Contender>,
        metric: Metric,
        baseline: Option<&str>,
    ) -> Result<Self> {
        let standings = ranked_standings(contenders, metric);
        let named =
            standings.iter().position(|standing| Some(&*standing.contender.label) == baseline);
        let mut board =
            Self { problem, pooled_problems: None, standings, baseline: named.unwrap_or(0) };
        if named.is_some() && board.baseline().rank.is_none() {
            let Standing { contender, verdict, .. } = board.baseline();
            refuse!(
                "`{}` cannot be the baseline: on {} its verdict is \"{verdict}\"",
                contender.label,
                board.problem
            );
        }
        board.test_differences(metric, named.is_some());
        if named.is_some() {
            board.standings[board.baseline].verdict = Verdict::Baseline;
        } else {
            board.judge_leaders();
        }
        Ok(board)
    }

    pub fn baseline(&self) -> &Standing {
        &self.standings[self.baseline]
    }

    pub fn contenders(&self) -> impl Iterator<Item = &Contender> + Clone {
        self.standings.iter().map(|standing| &standing.contender)
    }

    pub(super) fn by_label(&self) -> HashMap<&str, &Standing> {
        self.standings
            .iter()
            .map(|standing| (standing.contender.label.as_str(), standing))
            .collect()
    }

    /// Those that have a rank.
    pub fn ranked(&self) -> &[Standing] {
        &self.standings[..self.standings.partition_point(|standing| standing.rank.is_some())]
    }

    /// Those that have the first rank.
    pub fn leaders(&self) -> &[Standing] {
        &self.standings[..self.standings.partition_point(|standing| standing.rank == Some(1))]
    }

    pub fn has_winner(&self) -> bool {
        self.leaders().first().is_some_and(|best| !best.contender.has_mostly_blown_up())
    }

    fn test_differences(&mut self, metric: Metric, is_baseline_named: bool) {
        let baseline = self.baseline;
        let ranked = self.ranked().len();
        let rivals = (0..ranked).filter(|&rival| rival != baseline).collect_vec();
        let differences =
            rivals.iter().map(|&rival| self.difference(rival, baseline)).collect_vec();
        let mut p_values = differences.iter().map(Difference::p_value).collect_vec();
        let mut untested = 0;
        if !is_baseline_named {
            if rivals.len() > MOST_RIVALS_PAIRED {
                untested = pairs_among(rivals.len());
            } else {
                let other_pairs = rivals.iter().array_combinations();
                p_values.extend(other_pairs.map(|[&a, &b]| self.difference(b, a).p_value()));
            }
        }
        let corrections = holm(&p_values, untested);
        let baseline_rank = self.baseline().rank;
        for (rival, difference, corrected) in izip!(rivals, differences, corrections) {
            let standing = &mut self.standings[rival];
            standing.contrast = Contrast {
                difference: difference.mean(),
                interval: difference.interval(corrected.level),
                p_holm: corrected.p_value,
                share_won: difference.share_won(metric),
            };
            standing.verdict = if standing.rank == baseline_rank {
                Verdict::Tied
            } else {
                Verdict::of_test(corrected.p_value, metric.loss(difference.mean()) > 0.0)
            };
        }
    }

    fn difference(&self, ours: usize, theirs: usize) -> Difference {
        let sample = |position: usize| &self.standings[position].contender.sample;
        Difference::between(sample(ours), sample(theirs))
    }

    fn judge_leaders(&mut self) {
        let leaders = self.leaders().len();
        for leader in &mut self.standings[..leaders] {
            leader.verdict = if leader.contender.has_mostly_blown_up() {
                Verdict::BlownUp
            } else {
                Verdict::of_leaders(leaders)
            };
        }
    }
}

fn ranked_standings(contenders: Vec<Contender>, metric: Metric) -> Vec<Standing> {
    let mut standings =
        contenders.into_iter().map(|contender| Standing::alone(contender, metric)).collect_vec();
    let loss = |standing: &Standing| match standing.verdict {
        Verdict::Untested => metric.loss(standing.mean),
        _ => f64::INFINITY,
    };
    let by_label = |a: &Standing, b: &Standing| a.contender.label.cmp(&b.contender.label);
    let ranks = sort_and_rank(&mut standings, loss, by_label);
    for (standing, rank) in standings.iter_mut().zip(ranks) {
        standing.rank = rank;
    }
    standings
}

impl Standing {
    /// An entry that is not yet compared: untested, if it can be ranked at all.
    fn alone(contender: Contender, metric: Metric) -> Self {
        let estimate = contender.sample.estimate();
        let RunCounts { done, diverged, failed, missing } = contender.counts;
        let can_be_ranked = contender.can_be_ranked();
        let cannot_tell = contender.no_ranking.is_some() && done > diverged;
        // With every run there, what is left is a choice that diverged in the reference sweep.
        let is_lost = diverged > 0 || (!can_be_ranked && failed == 0 && missing == 0);
        let has_diverged = is_lost && !cannot_tell;
        let verdict = if can_be_ranked {
            Verdict::Untested
        } else if cannot_tell {
            Verdict::CannotTell
        } else if has_diverged {
            Verdict::Diverged
        } else if failed > 0 {
            Verdict::Failed
        } else {
            Verdict::NotRun
        };
        let interval = contender.sample.interval(metric, LEVEL);
        Self {
            rank: None,
            mean: if has_diverged { f64::INFINITY } else { estimate.mean },
            standard_error: if has_diverged { f64::NAN } else { estimate.error },
            interval: if has_diverged { Interval::UNKNOWN } else { interval },
            median: contender.sample.median(metric),
            contrast: Contrast::NONE,
            verdict,
            contender,
        }
    }

    /// Whether its mean says little about a typical run.
    pub fn mean_misleads(&self, metric: Metric) -> bool {
        let gap = (self.mean - self.median).abs();
        let smaller = self.mean.abs().min(self.median.abs());
        let is_far_from_median = gap > (MISLEADING_RATIO - 1.0) * smaller;
        let has_outliers = self.contender.blown_up > 0 && self.contender.counts.done > 1;
        is_far_from_median || has_outliers || self.runs_contradict_mean(metric)
    }

    /// Whether it wins most runs and has the worse mean, or loses most and has the better.
    pub fn runs_contradict_mean(&self, metric: Metric) -> bool {
        let Contrast { difference, share_won, .. } = self.contrast;
        let loss = metric.loss(difference);
        let wins_most = share_won >= CLEAR_MAJORITY;
        let loses_most = share_won <= 1.0 - CLEAR_MAJORITY;
        (loss > 0.0 && wins_most) || (loss < 0.0 && loses_most)
    }
}

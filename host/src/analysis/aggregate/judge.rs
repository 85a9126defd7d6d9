//! Ranking the entries by their normalised scores, and testing each against the best or a baseline.

use itertools::Itertools;

use super::Score;
use super::losses::Losses;
use crate::analysis::leaderboard::Verdict;
use crate::analysis::statistics::{Interval, LEVEL, NormalisedScores, holm, pairs_among};
use crate::analysis::ties::sort_and_rank;

pub(super) struct Judge {
    /// The entry that the others are set against, if it is not the best.
    pub baseline: Option<usize>,
    /// Repeats of a log are no measure of chance.
    pub has_errors: bool,
}

struct RankedEntry {
    entry: usize,
    /// Its place among the normalised scores.
    position: usize,
}

impl Judge {
    /// Both ways are scored against the tuned entries' runs, so that they can be compared.
    pub fn scores(&self, tuned: Vec<Losses>, shared: Vec<Losses>) -> [Vec<Score>; 2] {
        let entries = tuned.len();
        let pooled = tuned.iter().flatten().count();
        if pooled == 0 {
            return [vec![Score::NOT_RUN; entries], vec![Score::NOT_RUN; entries]];
        }
        let mut by_problem = Vec::new();
        let mut positions = Vec::new();
        for losses in tuned.into_iter().chain(shared) {
            let Some(losses) = losses else {
                positions.push(None);
                continue;
            };
            by_problem.resize_with(losses.len(), Vec::new);
            positions.push(Some(by_problem[0].len()));
            for (of_problem, runs) in by_problem.iter_mut().zip(losses) {
                of_problem.push(runs);
            }
        }
        let normalised = NormalisedScores::new(&by_problem, pooled);
        let (tuned, shared) = positions.split_at(entries);
        let has_diverged = |position: usize| {
            let mut losses = by_problem.iter().flat_map(|of_problem| &of_problem[position]);
            losses.all(|loss| loss.is_infinite())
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
            let Some(position) = position else { continue };
            if has_diverged(position) {
                scores[entry].verdict = Verdict::Diverged;
            } else {
                order.push(RankedEntry { entry, position });
            }
        }
        if order.is_empty() {
            return scores;
        }
        let loss = |ranked: &RankedEntry| -normalised.mean(ranked.position);
        let ranks = sort_and_rank(&mut order, loss, |a, b| a.entry.cmp(&b.entry));
        let named = order.iter().position(|ranked| Some(ranked.entry) == self.baseline);
        let baseline = named.unwrap_or(0);

        let p_value = |rival: &RankedEntry| {
            self.p_value(normalised, rival.position, order[baseline].position)
        };
        let p_values = order.iter().map(p_value).collect_vec();
        let untested = if named.is_some() { 0 } else { pairs_among(order.len() - 1) };
        let corrected = holm(&p_values, untested);

        let baseline_rank = ranks[baseline];
        let at_baseline_rank = ranks.iter().filter(|&&rank| rank == baseline_rank).count();
        for (place, &RankedEntry { entry, position }) in order.iter().enumerate() {
            let rank = ranks[place];
            let verdict = if Some(place) == named {
                Verdict::Baseline
            } else if rank == baseline_rank {
                Verdict::of_leaders(at_baseline_rank)
            } else {
                Verdict::of_test(corrected[place].p_value, rank > baseline_rank)
            };
            let interval = self.interval(normalised, position);
            scores[entry] = Score { rank, mean: normalised.mean(position), interval, verdict };
        }
        scores
    }

    /// NaN if there is nothing to test.
    fn p_value(&self, normalised: &NormalisedScores, ours: usize, theirs: usize) -> f64 {
        if !self.has_errors || ours == theirs {
            return f64::NAN;
        }
        normalised.difference(ours, theirs).p_value()
    }

    fn interval(&self, normalised: &NormalisedScores, position: usize) -> Interval {
        if !self.has_errors {
            return Interval::UNKNOWN;
        }
        let Interval { low, high } = normalised.estimate(position).interval(LEVEL);
        Interval { low: low.clamp(0.0, 1.0), high: high.clamp(0.0, 1.0) }
    }
}

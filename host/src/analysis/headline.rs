//! A leaderboard's answer, in a few sentences.

use itertools::Itertools;

use super::leaderboard::{Leaderboard, Standing, Verdict};
use super::reference::{NEAR_BEST, shortfall};
use super::statistics::LEVEL;
use super::wording::{self, ROUGH_DIGITS, SCORE_DIGITS};
use crate::metrics::{Better, Metric};
use crate::ranking::Ranking;
use crate::text::{self, rounded};

/// The most rivals that a sentence names. The leaders are all named.
const MOST_NAMES: usize = 12;

/// How the best entry stands to a rival with each verdict.
pub(super) const RELATIONS: [(Verdict, &str); 3] = [
    (Verdict::NotDistinguished, "not distinguished from"),
    (Verdict::Worse, "better than"),
    (Verdict::Untested, "untested against"),
];

/// For a leaderboard whose baseline is its best entry.
pub fn headline(board: &Leaderboard, ranking: Ranking) -> String {
    let metric = ranking.metric;
    let place = match board.pooled_problems {
        Some(settings) => format!("Overall, across {settings} settings"),
        None => format!("On {}", board.problem),
    };
    if let Some(reason) = &board.standings[0].contender.no_ranking {
        return format!("{place}, the data cannot tell which is best: {reason}.");
    }
    let Some(best) = board.leaders().first() else {
        return format!(
            "{place}, nothing wins: each entry, or the best of its sweep, diverged, failed or has not run."
        );
    };
    if best.verdict == Verdict::BlownUp {
        return format!("{place}, nothing wins: {}.", blow_up(best));
    }
    let mut sentences = vec![format!("{place}, {}.", lead(board, ranking))];
    sentences.extend(rivals(board, metric));
    sentences.extend(runners_up(best));
    sentences.extend(mishaps(board, metric));
    sentences.extend(cost(board));
    sentences.join(" ")
}

fn lead(board: &Leaderboard, ranking: Ranking) -> String {
    let metric = ranking.metric;
    let leaders = board.leaders();
    let titles = leaders.iter().map(|leader| leader.contender.title()).collect_vec();
    let names = wording::list(&titles, usize::MAX);
    let verb = if leaders.len() > 1 { "tie for" } else { "has" };
    let extreme = match metric.better() {
        Better::Less => "lowest",
        Better::More => "highest",
    };
    let mean = rounded(leaders[0].mean, SCORE_DIGITS);
    let mut lead = format!("{names} {verb} the {extreme} mean {ranking}: {mean}");

    // The best of several means is too good, unless its interval is wide enough to hold for any.
    let ranked = board.ranked().len();
    let interval = leaders[0].contender.sample.interval(metric, LEVEL / ranked as f64);
    if !interval.low.is_nan() {
        lead += &format!(", 95% interval {}", wording::interval(interval, SCORE_DIGITS));
        if ranked > 1 {
            lead += &format!(" after allowing for the choice among {ranked}");
        }
    }
    lead
}

fn rivals(board: &Leaderboard, metric: Metric) -> Vec<String> {
    let subject = if board.leaders().len() > 1 { "They are" } else { "It is" };
    let best = board.standings[0].mean;
    let name = |rival: &Standing| {
        let label = &rival.contender.label;
        let gap = shortfall(metric, rival.mean, best);
        // A gap can be beyond doubt and still too small to matter.
        if rival.verdict == Verdict::Worse && gap < 100.0 {
            format!("{label} ({}% worse)", rounded(gap, ROUGH_DIGITS))
        } else {
            label.clone()
        }
    };
    let mut sentences = Vec::new();
    for (verdict, relation) in RELATIONS {
        let names =
            board.standings.iter().filter(|rival| rival.verdict == verdict).map(name).collect_vec();
        if !names.is_empty() {
            sentences.push(format!("{subject} {relation} {}.", wording::list(&names, MOST_NAMES)));
        }
    }
    sentences
}

fn runners_up(Standing { contender, .. }: &Standing) -> Option<String> {
    let others = contender.runners_up.len() as u64;
    let settings = text::count(others, "other setting");
    (others > 0).then(|| format!("The data cannot tell its settings from {settings}."))
}

/// What the means hide.
fn mishaps(board: &Leaderboard, metric: Metric) -> Option<String> {
    let mut clauses = Vec::new();
    for standing in &board.standings {
        let label = &standing.contender.label;
        if standing.verdict == Verdict::Diverged {
            clauses.push(format!("{label} diverged"));
        } else if standing.contender.blown_up > 0 {
            clauses.push(blow_up(standing));
        }
        if standing.runs_contradict_mean(metric) {
            let won = wording::percent(100.0 * standing.contrast.share_won, 0);
            clauses.push(format!("{label} wins {won} of the runs, but loses the rest by more"));
        }
    }
    if clauses.is_empty() {
        return None;
    }
    Some(format!("Note that {}.", wording::list(&clauses, MOST_NAMES)))
}

fn blow_up(Standing { contender, .. }: &Standing) -> String {
    let runs = text::count(contender.counts.done, "run");
    format!("{} blew up in {} of {runs}", contender.label, contender.blown_up)
}

fn cost(board: &Leaderboard) -> Option<String> {
    let mut costs = Vec::new();
    for contender in board.contenders() {
        if let Some(trials) = contender.trials_to_near_best {
            costs.push((trials, &contender.label));
        }
    }
    if costs.is_empty() {
        return None;
    }
    costs.sort_by(|(ours, _), (theirs, _)| ours.total_cmp(theirs));
    let cost = |&(trials, label): &(f64, &String)| {
        format!("{label} {}", wording::trials_needed(Some(trials)))
    };
    let costs = wording::list(&costs.iter().map(cost).collect_vec(), MOST_NAMES);
    let scope = if board.pooled_problems.is_some() { " at every setting" } else { "" };
    Some(format!("Trials to get within {NEAR_BEST}% of the best{scope}: {costs}."))
}

//! Numbers and lists as the tables and sentences of a comparison give them.

use itertools::Itertools;

use super::statistics::Interval;
use crate::results::RunCounts;
use crate::text::rounded;

/// Significant digits.
pub const SCORE_DIGITS: usize = 4;
pub const ROUGH_DIGITS: usize = 2;

/// Beyond this, a number is given roughly: its size is all that it has to say.
const HUGE: f64 = 1e4;

/// Scores repeat to no more than these.
const MOST_DIGITS: f64 = 9.0;

/// The digits that tell an interval's ends from each other and from its middle, or `least` if more.
pub fn digits(Interval { low, high }: Interval, least: usize) -> usize {
    let half_width = (high - low) / 2.0;
    let needed = low.abs().max(high.abs()).log10().floor() - half_width.log10().floor() + 1.0;
    if needed.is_finite() { least.max(needed.min(MOST_DIGITS) as usize) } else { least }
}

/// Empty if there is none.
pub fn interval(interval: Interval, least_digits: usize) -> String {
    let Interval { low, high } = interval;
    if low.is_nan() {
        return String::new();
    }
    let is_vague = high - low > HUGE && high - low > low.abs().min(high.abs());
    let digits = if is_vague { ROUGH_DIGITS } else { digits(interval, least_digits) };
    format!("[{}, {}]", rounded(low, digits), rounded(high, digits))
}

/// With its sign, and as many digits as its interval has. Empty if there is none.
pub fn difference(value: f64, interval: Interval) -> String {
    if value.is_nan() {
        return String::new();
    }
    let sign = if value > 0.0 { "+" } else { "" };
    format!("{sign}{}", rounded(value, digits(interval, ROUGH_DIGITS)))
}

pub fn percent(value: f64, decimals: usize) -> String {
    if value.abs() < HUGE {
        return format!("{value:.decimals$}%");
    }
    let unit = if value.is_finite() { "%" } else { "" };
    format!("{}{unit}", rounded(value, ROUGH_DIGITS))
}

pub fn rank(rank: Option<usize>) -> String {
    rank.map_or("-".to_owned(), |rank| rank.to_string())
}

/// The trials that a search needed to get near the best.
pub fn trials_needed(trials: Option<f64>) -> String {
    match trials {
        None => "-".to_owned(),
        Some(f64::INFINITY) => "never".to_owned(),
        Some(trials) => trials.to_string(),
    }
}

/// "30", or "28, 1 diverged, 2 missing".
pub fn run_counts(counts: RunCounts, blown_up: u64) -> String {
    let mishaps = [
        (counts.diverged, "diverged"),
        (blown_up, "blown up"),
        (counts.failed, "failed"),
        (counts.missing, "missing"),
    ];
    let mut text = counts.done.to_string();
    for (count, mishap) in mishaps {
        if count > 0 {
            text += &format!(", {count} {mishap}");
        }
    }
    text
}

/// "a", "a and b", "a, b and c", or past `most` names, "a, b and 5 more".
pub fn list(names: &[String], most: usize) -> String {
    if names.len() > most {
        return format!("{} and {} more", names[..most].iter().join(", "), names.len() - most);
    }
    match names {
        [] => String::new(),
        [only] => only.clone(),
        [others @ .., last] => format!("{} and {last}", others.join(", ")),
    }
}

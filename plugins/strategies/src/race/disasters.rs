//! Rare, huge losses, as when a policy collapses in one run of a hundred.
//!
//! The best candidate on ordinary runs then lies just past the point where disasters begin, and its
//! own trials may have missed them. Its neighbours' disasters are evidence against it.

use super::heats::Heats;
use crate::sample::{Sample, argmin};

/// A loss is a disaster if it is this many of the leader's median deviations above its median.
const DEVIATIONS: f64 = 30.0;

/// The candidate with the least loss to be feared, if disasters have struck at or beside the leader.
pub fn cautious_choice(heats: &Heats, leader: usize) -> Option<usize> {
    let tried =
        Vec::from_iter((0..heats.candidates()).filter(|&candidate| heats.streams(candidate) > 0));
    let usual = median(heats.losses(leader).iter().copied())?;
    let deviation = median(heats.losses(leader).iter().map(|loss| (loss - usual).abs()))?;
    let least_disaster = usual + DEVIATIONS * deviation;
    // The mean excess of a candidate's disasters. Common ones are no surprise, and do not count.
    let disaster_size = |&candidate: &usize| {
        let losses = heats.losses(candidate).iter().filter(|&&loss| loss > least_disaster);
        let excesses: Sample = losses.map(|loss| loss - usual).collect();
        let are_rare = excesses.count > 0 && 2 * excesses.count < heats.streams(candidate);
        if are_rare { excesses.mean() } else { 0.0 }
    };
    let sizes = Vec::from_iter(tried.iter().map(disaster_size));
    let nearby_size = |at: usize| {
        let nearby = &sizes[at.saturating_sub(1)..tried.len().min(at + 2)];
        nearby.iter().copied().fold(0.0, f64::max)
    };
    if deviation == 0.0 || nearby_size(tried.binary_search(&leader).ok()?) == 0.0 {
        return None;
    }
    // By the rule of succession, one more disaster is due in two more trials than it has had.
    let feared_loss = |(at, &candidate): (usize, &usize)| {
        let losses: Sample = heats.losses(candidate).iter().copied().collect();
        losses.mean() + nearby_size(at) / (losses.count + 2) as f64
    };
    Some(tried[argmin(tried.iter().enumerate().map(feared_loss))])
}

fn median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied()
}

//! Which configurations share a bank. It depends on the scenario alone, so results do too.

use std::collections::HashMap;
use std::hash::Hash;

use tdlab_plugin_api::abi;

use super::{Method, Plan, Protocol};
use crate::problem::Task;

const MOST_LANES: usize = 160;
/// Roughly what one bank, with its measurements, may take.
const BANK_BYTES: usize = 256 << 20;

/// The widest bank that is worth making.
pub fn most_lanes(task: &Task, protocol: &Protocol) -> usize {
    let numbers = 3 * task.shape.features as usize
        + task.shape.states as usize
        + 2 * protocol.points() * protocol.metrics.len();
    match BANK_BYTES / (8 * numbers) {
        fitting @ 8.. => MOST_LANES.min(fitting / 8 * 8),
        _ => 1,
    }
}

impl Plan {
    /// Sorts configurations into banks. One with a strategy is always alone.
    pub fn banks(&self, configurations: impl IntoIterator<Item = usize>) -> Vec<Vec<usize>> {
        let compatible = |index: usize| {
            let it = &self.configurations[index];
            let alone = it.strategy.is_some().then_some(index);
            (
                it.situation,
                it.learner.plugin.name,
                alone,
                values(&it.learner, |flags| flags & abi::PER_LANE == 0),
            )
        };
        let mut banks = Vec::<Vec<usize>>::new();
        for family in groups(configurations, compatible) {
            let task = &self.situations[self.configurations[family[0]].situation].task;
            let grouped = |index: usize| {
                values(&self.configurations[index].learner, |flags| flags & abi::GROUPED != 0)
            };
            let most = most_lanes(task, &self.protocol);
            // A lone run needs two banks to use two threads. Groups stay whole where they fit.
            let aim =
                if self.runs(family[0]) > 1 { most } else { most.min(family.len().div_ceil(2)) };
            let first = banks.len();
            for lanes in groups(family, grouped).iter().flat_map(|group| group.chunks(aim)) {
                match banks[first..].last_mut() {
                    Some(bank) if bank.len() + lanes.len() <= aim => bank.extend(lanes),
                    _ => banks.push(lanes.to_vec()),
                }
            }
        }
        banks
    }
}

fn values(method: &Method, with: impl Fn(u32) -> bool) -> Vec<String> {
    let pairs = method.plugin.parameters.iter().zip(&method.settings);
    pairs
        .filter(|(parameter, _)| with(parameter.flags))
        .map(|(_, setting)| setting.identity())
        .collect()
}

/// In order of first appearance.
fn groups<K: Hash + Eq>(
    items: impl IntoIterator<Item = usize>,
    key: impl Fn(usize) -> K,
) -> Vec<Vec<usize>> {
    let (mut positions, mut groups) = (HashMap::new(), Vec::<Vec<usize>>::new());
    for item in items {
        let position = *positions.entry(key(item)).or_insert(groups.len());
        groups.resize_with(groups.len().max(position + 1), Vec::new);
        groups[position].push(item);
    }
    groups
}

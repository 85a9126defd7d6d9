//! Which configurations share a bank. It depends on the scenario alone, so results do too.

use std::collections::HashMap;
use std::hash::Hash;

use anyhow::Result;
use itertools::izip;
use tdlab_plugin_api::abi;

use super::size::{acting_lane_bytes, lane_bytes, matrix_bytes};
use super::{Method, Plan};
use crate::plugins::loader::Bank;
use crate::plugins::{Execution, Plugin, Setting};
use crate::problem::Task;
use crate::protocol::Protocol;
use crate::vectors::VECTOR_LANES;

const MOST_LANES: usize = 160;
/// An interpreter spends about as long on starting an operation as on a thousand numbers.
const MOST_INTERPRETED_LANES: usize = 1024;
/// Roughly what one bank, with its measurements, may take.
const BANK_BYTES: usize = 256 << 20;
/// More lanes in an arena spread the cost of a step's calls no further.
const MOST_ARENA_LANES: usize = 128;
/// The weights that an arena's lanes read in a step should stay in the first cache for the next.
const ARENA_ENTRIES: usize = 256;

/// The widest bank that is worth making: whole vectors, or else one lane.
pub fn most_lanes(learner: &Plugin, shape: &abi::Problem, protocol: &Protocol) -> usize {
    // A learner may fill a pair of vectors with idle lanes, which is costly if each has a matrix.
    let unit = if matrix_bytes(learner, shape) > 0 { 2 * VECTOR_LANES } else { VECTOR_LANES };
    let units = banks_that_fit(learner, shape, protocol, unit);
    let is_compiled = learner.execution == Execution::Compiled;
    (units * unit).clamp(1, if is_compiled { MOST_LANES } else { MOST_INTERPRETED_LANES })
}

/// How many banks of so many lanes take no more, together, than one bank may.
pub fn banks_that_fit(
    learner: &Plugin,
    shape: &abi::Problem,
    protocol: &Protocol,
    lanes: usize,
) -> usize {
    // Beside what is usual, a lane may have a second set of weights, and a number for each state.
    let extra = size_of::<f64>() * (shape.features as usize + shape.states as usize);
    BANK_BYTES / (lane_bytes(learner, shape, protocol) + extra) / lanes
}

/// The runs of control to play at once, for a thread that has so many to do.
pub fn arena_width(learner: &Plugin, task: &Task, protocol: &Protocol, runs: u64) -> usize {
    let shape = task.control_shape();
    let lane_bytes = acting_lane_bytes(task, protocol);
    let cached = (ARENA_ENTRIES / shape.entries as usize).next_power_of_two();
    let fastest = match learner.execution {
        Execution::Compiled => cached.clamp(2 * VECTOR_LANES, MOST_ARENA_LANES),
        _ => MOST_INTERPRETED_LANES,
    };
    let vectors = fastest.min(BANK_BYTES / lane_bytes) / VECTOR_LANES;
    let most = (vectors * VECTOR_LANES).max(1) as u64;
    // In rounds of equal size, so that the last is not left half empty.
    let rounds = runs.div_ceil(most).max(1);
    let width = runs.div_ceil(rounds).max(1) as usize;
    if rounds > 1 { width.next_multiple_of(2 * VECTOR_LANES).min(most as usize) } else { width }
}

impl Plan {
    /// Whether a configuration's runs each take a lane of an arena.
    pub fn plays_in_lockstep(&self, configuration: usize) -> bool {
        self.is_control() && self.configurations[configuration].strategy.is_none()
    }

    /// Whether a configuration's runs spend their time under an interpreter's lock.
    pub fn is_serial(&self, configuration: usize) -> bool {
        let situation = self.situation_of(configuration);
        let stepped = situation.outline.is_stepped.then_some(situation.environment().declared);
        let mut plugins =
            stepped.into_iter().chain([self.configurations[configuration].learner.plugin]);
        plugins.any(|plugin| plugin.execution == Execution::InterpretedSerially)
    }

    /// Whether the runs of `other` can join those of a configuration that plays in lockstep.
    pub fn can_share_an_arena(&self, configuration: usize, other: usize) -> bool {
        let [ours, theirs] = [configuration, other].map(|index| &self.configurations[index]);
        let plugin = ours.learner.plugin;
        let mut settings =
            izip!(plugin.parameters, &ours.learner.settings, &theirs.learner.settings);
        theirs.strategy.is_none()
            && theirs.situation == ours.situation
            && theirs.learner.plugin.name == plugin.name
            && settings.all(|(parameter, ours, theirs)| {
                ours == theirs || !(is_shared(parameter, ours) || is_shared(parameter, theirs))
            })
    }

    /// Sorts configurations into banks. One with a strategy is always alone, and so is one of control.
    pub fn banks(&self, configurations: impl IntoIterator<Item = usize>) -> Vec<Vec<usize>> {
        let compatible = |index: usize| {
            let configuration = &self.configurations[index];
            let alone = configuration.strategy.is_some().then_some(index);
            (
                configuration.situation,
                configuration.learner.plugin.name,
                alone,
                values(&configuration.learner, is_shared),
            )
        };
        let mut banks = Vec::<Vec<usize>>::new();
        for family in groups(configurations, compatible) {
            let shape = &self.situation_of(family[0]).outline.shape;
            let grouped = |index: usize| {
                values(&self.configurations[index].learner, |parameter, _| {
                    parameter.has(abi::GROUPED)
                })
            };
            let learner = self.configurations[family[0]].learner.plugin;
            let most =
                if self.is_control() { 1 } else { most_lanes(learner, shape, &self.protocol) };
            // A lone run needs two banks to use two threads. Groups stay whole where they fit.
            let is_split = self.runs(family[0]) == 1 && !self.is_serial(family[0]);
            let width = if is_split { most.min(family.len().div_ceil(2)) } else { most };
            let first = banks.len();
            for lanes in groups(family, grouped).iter().flat_map(|group| group.chunks(width)) {
                match banks[first..].last_mut() {
                    Some(bank) if bank.len() + lanes.len() <= width => bank.extend(lanes),
                    _ => banks.push(lanes.to_vec()),
                }
            }
        }
        banks
    }

    /// Makes the bank for configurations that [`Plan::banks`] put together.
    pub fn bank(&self, lanes: &[usize]) -> Result<Bank> {
        let learners = lanes.iter().map(|&index| &self.configurations[index].learner);
        let settings: Vec<Setting> = learners.flat_map(|it| it.settings.iter().cloned()).collect();
        let plugin = self.configurations[lanes[0]].learner.plugin;
        Bank::new(plugin, &self.situation_of(lanes[0]).outline.shape, lanes.len(), &settings)
    }
}

/// Whether every lane of a bank must have this setting. A parameter is set in all lanes or in none.
fn is_shared(parameter: &abi::Parameter, setting: &Setting) -> bool {
    !parameter.has(abi::PER_LANE) || *setting == Setting::Unset
}

/// For each parameter, its value if it `counts`.
fn values(
    method: &Method,
    counts: impl Fn(&abi::Parameter, &Setting) -> bool,
) -> Vec<Option<String>> {
    let pairs = method.plugin.parameters.iter().zip(&method.settings);
    pairs
        .map(|(parameter, setting)| counts(parameter, setting).then(|| setting.identity()))
        .collect()
}

/// In order of first appearance.
fn groups<K: Hash + Eq>(
    items: impl IntoIterator<Item = usize>,
    key: impl Fn(usize) -> K,
) -> Vec<Vec<usize>> {
    let mut positions = HashMap::new();
    let mut groups = Vec::<Vec<usize>>::new();
    for item in items {
        let position = *positions.entry(key(item)).or_insert(groups.len());
        groups.resize_with(groups.len().max(position + 1), Vec::new);
        groups[position].push(item);
    }
    groups
}

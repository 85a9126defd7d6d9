//! Holding out the parts of a recording that a run has not yet learned from.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;
use itertools::Itertools;
use rand::{RngExt, SeedableRng};
use tdlab_plugin_api::Generator;

use super::sample::{PartWeight, Sample, Target};
use crate::problem::{Problem, Recording, StreamId};
use crate::scenario::{Length, Unit};

pub(super) const PARTS: u64 = 40;
/// Predictions are judged while at least one part in this many is held out.
const FEWEST_HELD_OUT: usize = 10;
/// What has been learned from counts so little that it only finishes returns that the rest cuts.
const LEARNED_WEIGHT: f64 = 0.01;
/// The resamplings of the parts, from which a score's noise is judged.
const REPLICATES: usize = 20;
/// Each replicate at each cut solves the model anew, so a large model gets fewer of both: about this
/// many edges are solved for in all.
const SOLVED_EDGES: usize = 4_000_000;
const FEWEST_REPLICATES: usize = 8;
const FEWEST_CUTS: usize = 3;
/// Each observation is a state of its own, so predictions are judged at only so many of them.
const JUDGED_OBSERVATIONS: usize = 1 << 14;

pub(super) struct CountedRecording {
    pub sample: Sample,
    /// The states that predictions are judged at, which a target's vectors follow.
    pub judged_states: Vec<u32>,
    /// One state in so many is among them.
    stride: usize,
    /// The number of steps up to the end of each part.
    part_ends: Vec<u64>,
    /// The held-out parts shrink by this many at a time.
    parts_in_a_cut: usize,
    /// For each replicate, the part that takes each part's place. It is drawn from the whole
    /// recording, as a few held-out parts cannot show by themselves how much they might differ.
    replicates: Vec<Vec<usize>>,
    targets: Mutex<HashMap<Cut, Arc<[Target]>>>,
}

#[derive(PartialEq, Eq, Hash)]
struct Cut {
    learned: Range<usize>,
    with_replicates: bool,
}

impl CountedRecording {
    pub fn of(problem: &Problem, recording: &Recording) -> Result<Arc<Self>> {
        problem.memo.get_or_compute(|| Self::count(problem, recording))
    }

    fn count(problem: &Problem, recording: &Recording) -> Result<Self> {
        let part_ends = part_ends(problem, recording);
        let starts = [0].into_iter().chain(part_ends.iter().copied());
        let lengths = starts.zip(&part_ends).map(|(start, end)| end - start);
        let lengths = lengths.map(|count| Length { unit: Unit::Steps, count }).collect_vec();
        let sample = Sample::count(problem, StreamId::default(), &lengths, u64::MAX)?;

        let solves = SOLVED_EDGES / sample.seen.edge_count();
        let affordable = (solves / FEWEST_CUTS).clamp(FEWEST_REPLICATES, REPLICATES);
        // More of them than parts would claim more degrees of freedom than there are.
        let replicates = affordable.min(lengths.len());
        let cuts = (solves / replicates).max(FEWEST_CUTS);
        let are_observations = problem.environment.has_unique_observations();
        let stride = if are_observations {
            sample.seen.states.len().div_ceil(JUDGED_OBSERVATIONS)
        } else {
            1
        };
        Ok(Self {
            judged_states: sample.seen.states.iter().copied().step_by(stride).collect(),
            stride,
            replicates: draw_replicates(replicates, lengths.len()),
            parts_in_a_cut: lengths.len().div_ceil(cuts),
            sample,
            part_ends,
            targets: Mutex::default(),
        })
    }

    /// The parts that these steps touch, or more. `None` if that leaves too little to judge by.
    pub fn learned_parts(&self, steps: Range<u64>) -> Option<Range<usize>> {
        let parts = self.part_ends.len();
        let first = self.part_ends.partition_point(|&end| end <= steps.start);
        let touched = self.part_ends.partition_point(|&end| end < steps.end) + 1 - first;
        let most = parts - parts.div_ceil(FEWEST_HELD_OUT);
        let learned = touched.next_multiple_of(self.parts_in_a_cut).min(most);
        (touched <= most).then(|| first..parts.min(first + learned))
    }

    /// The target from the other parts, and then its replicates if they are wanted.
    pub fn targets(&self, learned: Range<usize>, with_replicates: bool) -> Arc<[Target]> {
        let mut known = self.targets.lock().unwrap_or_else(PoisonError::into_inner);
        let cut = Cut { learned: learned.clone(), with_replicates };
        let targets = known.entry(cut).or_insert_with(|| {
            let plain = (0..self.part_ends.len()).collect();
            let replicates = if with_replicates { &self.replicates[..] } else { &[] };
            let all = [&plain].into_iter().chain(replicates);
            all.map(|parts| self.target(&learned, parts)).collect()
        });
        targets.clone()
    }

    fn target(&self, learned: &Range<usize>, parts: &[usize]) -> Target {
        let mut weights = vec![PartWeight { in_values: 0.0, in_visits: 0.0 }; parts.len()];
        for (place, &part) in parts.iter().enumerate() {
            if learned.contains(&place) {
                weights[place].in_values += LEARNED_WEIGHT;
            } else {
                weights[part].in_values += 1.0;
                weights[part].in_visits += 1.0;
            }
        }
        self.at_judged_states(self.sample.target(&weights))
    }

    fn at_judged_states(&self, target: Target) -> Target {
        if self.stride == 1 {
            return target;
        }
        let judged = |numbers: Vec<f64>| numbers.into_iter().step_by(self.stride).collect_vec();
        let weights = judged(target.weights);
        let total = weights.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        Target {
            values: judged(target.values),
            weights: weights.iter().map(|weight| weight / total).collect(),
        }
    }
}

/// Each is as many parts as there are, drawn with replacement.
fn draw_replicates(count: usize, parts: usize) -> Vec<Vec<usize>> {
    let mut generator = Generator::seed_from_u64(0);
    let mut replicates = Vec::new();
    for _ in 0..count {
        replicates.push((0..parts).map(|_| generator.random_range(0..parts)).collect());
    }
    replicates
}

/// About equal parts. They are whole episodes where there are enough, or where returns do not fade.
fn part_ends(problem: &Problem, recording: &Recording) -> Vec<u64> {
    let episode_ends = &recording.episode_ends;
    let by_episodes = problem.gamma == Some(1.0) || episode_ends.len() as u64 >= PARTS;
    let end_of = |part: u64| {
        let step = (recording.steps * part).div_ceil(PARTS);
        if by_episodes {
            let episode = episode_ends.partition_point(|&end| end < step);
            episode_ends.get(episode).copied().unwrap_or(recording.steps)
        } else {
            step
        }
    };
    (1..=PARTS).map(end_of).dedup().collect()
}

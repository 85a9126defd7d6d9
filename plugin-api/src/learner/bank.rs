//! A bank of configurations: blocks of lanes that learn from the same transitions.

use super::block::{Block, Query};
use super::chunk::{CHUNK_STEPS, Chunk};
use super::glue::PredictionBank;
use super::grouped::GroupedValues;
use super::history::History;
use super::partition::BlockPlan;
use super::placement::Placement;
use super::schedule::RobbinsMonro;
use super::settings::LearnerInfo;
use crate::Result;
use crate::abi::{self, FeatureTable, Problem, Transition, Value};

pub(super) struct Bank {
    lanes: usize,
    info: LearnerInfo,
    problem: Problem,
    blocks: Vec<PlacedBlock>,
    table: Option<FeatureTable<'static>>,
    robbins_monro: Option<RobbinsMonro>,
    /// The Robbins-Monro factor at each step of the latest chunk.
    factors: Vec<f64>,
    steps: u64,
    history: History,
    is_in_episode: bool,
    /// Each block's λ and n from the next step on, if steering has changed an n in mid-episode.
    regrouped: Option<Vec<GroupedValues>>,
}

struct PlacedBlock {
    block: Box<dyn Block>,
    placement: Placement,
    grouped: GroupedValues,
}

impl Bank {
    pub fn new(
        info: LearnerInfo,
        problem: Problem,
        plans: Vec<BlockPlan>,
        values: &[Value<'_>],
    ) -> Result<Self> {
        let lanes = plans.last().map_or(0, |plan| plan.placement.lanes.end);
        let mut blocks = Vec::new();
        for BlockPlan { placement, factory } in plans {
            let values = placement.block_values(values, info.parameters.len());
            let block = (factory.make)(&problem, placement.width(), &values)?;
            let grouped = GroupedValues::new(&info.parameters, placement.width(), &values);
            blocks.push(PlacedBlock { block, placement, grouped });
        }
        Ok(Self {
            lanes,
            info,
            problem,
            table: None,
            robbins_monro: blocks[0].block.robbins_monro(),
            factors: Vec::new(),
            steps: 0,
            is_in_episode: false,
            regrouped: None,
            history: History::new(&problem, greatest_depth(&blocks)),
            blocks,
        })
    }

    fn learn_all(&mut self, mut transitions: &[Transition], mut probabilities: &[f64]) {
        if let Some(last) = transitions.last() {
            self.is_in_episode = last.ending == abi::CONTINUING;
        }
        while !transitions.is_empty() {
            let mut chunk = &transitions[..transitions.len().min(CHUNK_STEPS)];
            if self.info.needs_history {
                chunk = self.history.take(chunk);
            }
            transitions = &transitions[chunk.len()..];
            self.learn_chunk(chunk, split_off(&mut probabilities, chunk.len()));
        }
    }

    fn learn_chunk(&mut self, transitions: &[Transition], probabilities: &[f64]) {
        let times = self.steps..self.steps + transitions.len() as u64;
        self.steps = times.end;
        if let Some(robbins_monro) = self.robbins_monro {
            robbins_monro.fill(times, &mut self.factors);
        }
        let Self { problem, factors, history, .. } = self;
        let table = self.table.as_ref().expect("reset comes first");
        let chunk = Chunk { problem, table, transitions, factors, probabilities, history };
        for PlacedBlock { block, grouped, .. } in &mut self.blocks {
            block.learn(grouped, &chunk);
        }
    }

    /// No return may be waiting.
    fn regroup(&mut self) {
        let Some(regrouped) = self.regrouped.take() else { return };
        for (block, grouped) in self.blocks.iter_mut().zip(regrouped) {
            block.grouped = grouped;
        }
        self.history.clear();
        self.history.set_depth(greatest_depth(&self.blocks));
    }

    fn hand_over(&mut self, sources: &[u32]) {
        if sources.is_empty() {
            return;
        }
        let lanes = self.lanes;
        let mut rows = vec![0.0; self.problem.features as usize * lanes];
        let mut rates = vec![0.0; lanes];
        let mut offsets = vec![0.0; lanes];
        self.answer(Query::Offset, &mut offsets);
        self.answer(Query::Weights { first: 0 }, &mut rows);
        self.answer(Query::Statistic(abi::REWARD_RATE), &mut rates);
        for PlacedBlock { block, placement, .. } in &mut self.blocks {
            for (position, lane) in placement.lanes.clone().enumerate() {
                let source = sources[lane] as usize;
                if source != lane {
                    let weights = Vec::from_iter(rows[source..].iter().step_by(lanes).copied());
                    block.take_over(position, &weights, offsets[source], rates[source]);
                }
            }
        }
    }
}

impl PredictionBank for Bank {
    fn lanes(&self) -> usize {
        self.lanes
    }

    fn reset(&mut self, table: FeatureTable<'static>) {
        self.table = Some(table);
        self.steps = 0;
        self.history.clear();
        self.is_in_episode = false;
        self.regroup();
        for PlacedBlock { block, .. } in &mut self.blocks {
            block.reset(&self.problem, &table);
        }
    }

    fn learn(&mut self, mut transitions: &[Transition], mut probabilities: &[f64]) {
        if self.regrouped.is_some()
            && let Some(&first) = transitions.split_off_first()
        {
            // The returns that are waiting end here, so that none is made with two values of n.
            let ending =
                if first.ending == abi::CONTINUING { abi::TRUNCATED } else { first.ending };
            self.learn_all(&[Transition { ending, ..first }], split_off(&mut probabilities, 1));
            self.regroup();
        }
        self.learn_all(transitions, probabilities);
    }

    fn answer(&mut self, query: Query<'_>, out: &mut [f64]) {
        let table = self.table.as_ref().expect("reset comes first");
        for PlacedBlock { block, placement, .. } in &mut self.blocks {
            block.answer(table, query, out, self.lanes, placement);
        }
    }

    fn adjust(&mut self, values: &[Value<'_>]) {
        let parameters = &self.info.parameters;
        for PlacedBlock { block, placement, grouped } in &mut self.blocks {
            let values = placement.block_values(values, parameters.len());
            block.adjust(placement.width(), &values);
            *grouped = GroupedValues::new(parameters, placement.width(), &values);
        }
        self.history.set_depth(greatest_depth(&self.blocks));
    }

    fn steer(&mut self, values: &[Value<'_>], sources: &[u32]) {
        self.hand_over(sources);
        let parameters = &self.info.parameters;
        let mut regrouped = Vec::new();
        let mut changes_depth = false;
        for PlacedBlock { block, placement, grouped } in &mut self.blocks {
            let values = placement.block_values(values, parameters.len());
            block.adjust(placement.width(), &values);
            let new = GroupedValues::new(parameters, placement.width(), &values);
            changes_depth |= new.depths != grouped.depths;
            grouped.is_traceless = new.is_traceless;
            regrouped.push(new);
        }
        self.regrouped = changes_depth.then_some(regrouped);
        if !self.is_in_episode {
            self.regroup();
        }
    }
}

/// Takes up to so many from the front.
fn split_off<'a>(numbers: &mut &'a [f64], count: usize) -> &'a [f64] {
    numbers.split_off(..count).unwrap_or_default()
}

fn greatest_depth(blocks: &[PlacedBlock]) -> Option<usize> {
    blocks.iter().flat_map(|block| &block.grouped.depths).map(|&n| n as usize).max()
}

//! A bank of configurations: blocks of lanes that learn from the same transitions.

use super::block::{Block, LearnerFamily, Query};
use super::chunk::Chunk;
use super::grouped::GroupedValues;
use super::history::History;
use super::partition::{BlockPlan, partition};
use super::placement::Placement;
use super::schedule::RobbinsMonro;
use super::settings::LearnerInfo;
use crate::Result;
use crate::abi::{FeatureTable, Problem, Transition, Value};

/// The most steps that blocks take in turn: few enough to stay in the cache meanwhile.
const CHUNK_STEPS: usize = 1024;

pub(super) struct Bank {
    pub lanes: usize,
    info: LearnerInfo,
    problem: Problem,
    blocks: Vec<PlacedBlock>,
    table: Option<FeatureTable<'static>>,
    robbins_monro: Option<RobbinsMonro>,
    /// The Robbins-Monro factor at each step of the latest chunk.
    factors: Vec<f64>,
    steps: u64,
    history: History,
}

struct PlacedBlock {
    block: Box<dyn Block>,
    placement: Placement,
    grouped: GroupedValues,
}

impl Bank {
    pub fn new<F: LearnerFamily>(
        problem: Problem,
        lanes: usize,
        values: &[Value<'_>],
    ) -> Result<Self> {
        let info = F::info();
        let mut blocks = Vec::new();
        for BlockPlan { placement, factory } in partition::<F>(&info, &problem, lanes, values) {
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
            history: History::new(&problem, greatest_depth(&blocks)),
            blocks,
        })
    }

    pub fn reset(&mut self, table: FeatureTable<'static>) {
        self.table = Some(table);
        self.steps = 0;
        self.history.clear();
        for PlacedBlock { block, .. } in &mut self.blocks {
            block.reset(&self.problem, &table);
        }
    }

    pub fn learn(&mut self, mut transitions: &[Transition]) {
        while !transitions.is_empty() {
            let mut chunk = &transitions[..transitions.len().min(CHUNK_STEPS)];
            if self.info.needs_history {
                chunk = self.history.take(chunk);
            }
            transitions = &transitions[chunk.len()..];
            self.learn_chunk(chunk);
        }
    }

    fn learn_chunk(&mut self, transitions: &[Transition]) {
        let times = self.steps..self.steps + transitions.len() as u64;
        self.steps = times.end;
        if let Some(robbins_monro) = self.robbins_monro {
            robbins_monro.fill(times, &mut self.factors);
        }
        let Self { problem, factors, history, .. } = self;
        let table = self.table.as_ref().expect("reset comes first");
        let chunk = Chunk { problem, table, transitions, factors, history };
        for PlacedBlock { block, grouped, .. } in &mut self.blocks {
            block.learn(grouped, &chunk);
        }
    }

    pub fn answer(&mut self, query: Query<'_>, out: &mut [f64]) {
        let table = self.table.as_ref().expect("reset comes first");
        for PlacedBlock { block, placement, .. } in &mut self.blocks {
            block.answer(table, query, out, self.lanes, placement);
        }
    }

    pub fn adjust(&mut self, values: &[Value<'_>]) {
        let parameters = &self.info.parameters;
        for PlacedBlock { block, placement, grouped } in &mut self.blocks {
            let values = placement.block_values(values, parameters.len());
            block.adjust(placement.width(), &values);
            *grouped = GroupedValues::new(parameters, placement.width(), &values);
        }
        self.history.set_depth(greatest_depth(&self.blocks));
    }
}

fn greatest_depth(blocks: &[PlacedBlock]) -> Option<usize> {
    blocks.iter().flat_map(|block| &block.grouped.depths).map(|&n| n as usize).max()
}

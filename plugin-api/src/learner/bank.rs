//! A bank of configurations: blocks of lanes that learn from the same transitions.

use super::block::{Block, Chunk, Query};
use super::cut::cut;
use super::glue::Family;
use super::placement::Placement;
use super::returns::History;
use crate::Result;
use crate::abi::{FeatureTable, Problem, Transition, Value};

/// The most steps that blocks take in turn: few enough to stay in the cache meanwhile.
const CHUNK: usize = 1024;

pub(super) struct Bank {
    pub lanes: usize,
    problem: Problem,
    blocks: Vec<(Placement, Box<dyn Block>)>,
    table: Option<FeatureTable<'static>>,
    robbins_monro: Option<(f64, f64)>,
    steps: u64,
    factors: Vec<f64>,
    needs_history: bool,
    history: History,
}

impl Bank {
    pub fn new<F: Family>(problem: Problem, lanes: usize, values: &[Value<'_>]) -> Result<Self> {
        let (outline, stride, mut blocks) = (F::outline(), values.len() / lanes, Vec::new());
        for (placement, maker) in cut::<F>(&outline, &problem, lanes, values) {
            let values = placement.spread(values, stride);
            let block = (maker.make)(&problem, placement.width(), &values)?;
            blocks.push((placement, block));
        }
        Ok(Self {
            lanes,
            problem,
            table: None,
            robbins_monro: blocks[0].1.robbins_monro(),
            steps: 0,
            factors: Vec::new(),
            needs_history: outline.needs_history,
            history: History::new(&problem, depth(&blocks)),
            blocks,
        })
    }

    pub fn reset(&mut self, table: FeatureTable<'static>) {
        (self.table, self.steps) = (Some(table), 0);
        self.history.clear();
        self.blocks.iter_mut().for_each(|(_, block)| block.reset(&self.problem, &table));
    }

    pub fn learn(&mut self, mut transitions: &[Transition]) {
        while !transitions.is_empty() {
            let mut chunk = &transitions[..transitions.len().min(CHUNK)];
            if self.needs_history {
                chunk = self.history.take(chunk);
            }
            transitions = &transitions[chunk.len()..];
            self.learn_chunk(chunk);
        }
    }

    fn learn_chunk(&mut self, transitions: &[Transition]) {
        let times = self.steps..self.steps + transitions.len() as u64;
        self.steps = times.end;
        if let Some((offset, power)) = self.robbins_monro {
            self.factors.clear();
            self.factors.extend(times.map(|time| offset / (offset + time as f64)));
            if power != 1.0 {
                self.factors.iter_mut().for_each(|factor| *factor = factor.powf(power));
            }
        }
        let Self { problem, factors, history, .. } = self;
        let table = self.table.as_ref().expect("reset comes first");
        let chunk = Chunk { problem, table, transitions, factors, history };
        self.blocks.iter_mut().for_each(|(_, block)| block.learn(&chunk));
    }

    pub fn answer(&mut self, query: Query<'_>, out: &mut [f64]) {
        let table = self.table.as_ref().expect("reset comes first");
        for (placement, block) in &mut self.blocks {
            block.answer(table, query, out, self.lanes, placement);
        }
    }

    pub fn adjust(&mut self, values: &[Value<'_>]) {
        let stride = values.len() / self.lanes;
        for (placement, block) in &mut self.blocks {
            block.adjust(placement.width(), &placement.spread(values, stride));
        }
        self.history.set_depth(depth(&self.blocks));
    }
}

fn depth(blocks: &[(Placement, Box<dyn Block>)]) -> Option<usize> {
    blocks.iter().filter_map(|(_, block)| block.depth()).max()
}

//! A bank of configurations: blocks of lanes that learn from the same transitions.

use std::ops::Range;

use super::block::{AllSettings, AnyShape, Block, Query};
use super::cut::cut;
use super::glue::Family;
use crate::Result;
use crate::abi::{FeatureTable, Problem, Transition, Value};

pub(super) struct Bank {
    pub lanes: usize,
    blocks: Vec<(Range<usize>, Box<dyn Block>)>,
    table: Option<FeatureTable<'static>>,
    robbins_monro: Option<(f64, f64)>,
    steps: u64,
    factors: Vec<f64>,
}

impl Bank {
    pub fn new<F: Family>(problem: Problem, lanes: usize, values: &[Value<'_>]) -> Result<Self> {
        let (mut blocks, mut first) = (Vec::new(), 0);
        let stride = values.len() / lanes;
        for (width, make) in cut::<F>(&problem, lanes, values) {
            let end = first + width;
            blocks.push((
                first..end,
                make(problem, end - first, &values[first * stride..end * stride])?,
            ));
            first = end;
        }
        let settings = AllSettings::<AnyShape, F::In<AnyShape>>::read(lanes, values);
        let robbins_monro = settings.step_size.and_then(|it| it.robbins_monro());
        Ok(Self { lanes, blocks, table: None, robbins_monro, steps: 0, factors: Vec::new() })
    }

    pub fn reset(&mut self, table: FeatureTable<'static>) {
        (self.table, self.steps) = (Some(table), 0);
        self.blocks.iter_mut().for_each(|(_, block)| block.reset(&table));
    }

    pub fn learn(&mut self, transitions: &[Transition]) {
        let times = self.steps..self.steps + transitions.len() as u64;
        self.steps = times.end;
        if let Some((offset, power)) = self.robbins_monro {
            self.factors.clear();
            self.factors.extend(times.map(|time| offset / (offset + time as f64)));
            if power != 1.0 {
                self.factors.iter_mut().for_each(|factor| *factor = factor.powf(power));
            }
        }
        let table = self.table.as_ref().expect("reset comes first");
        for (_, block) in &mut self.blocks {
            block.learn(table, transitions, &self.factors);
        }
    }

    pub fn answer(&mut self, query: Query<'_>, out: &mut [f64]) {
        let table = self.table.as_ref().expect("reset comes first");
        for (lanes, block) in &mut self.blocks {
            block.answer(table, query, out, self.lanes, lanes.clone());
        }
    }

    pub fn adjust(&mut self, values: &[Value<'_>]) {
        let stride = values.len() / self.lanes;
        for (lanes, block) in &mut self.blocks {
            block.adjust(lanes.len(), &values[lanes.start * stride..lanes.end * stride]);
        }
    }
}

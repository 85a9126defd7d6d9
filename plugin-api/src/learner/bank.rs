//! A bank's lanes, cut into blocks as wide as the CPU's vectors suit.

use std::ops::Range;
use std::sync::LazyLock;

use super::glue::Family;
use super::schedule::{Schedule, Start, StepSize};
use super::shape::{Baseline, Pack, Shape, Shaped, Single, Vector};
use super::{Lanes, Learner, Linear, Row, Setup, Step};
use crate::abi::{self, DENSE, FeatureTable, ONE_HOT, Problem, SPARSE, Transition, Value};
use crate::{Column, Parameters, Result};

/// The shape in which declarations are read: they are the same in all.
pub type AnyShape = Shaped<Single<Baseline>, SPARSE>;

/// What a bank can be asked for, a row of lanes for each item.
#[derive(Clone, Copy)]
pub(super) enum Query<'a> {
    Values(&'a [u32]),
    Weights(usize),
    Statistic(abi::Statistic),
}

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
        while first < lanes {
            let (width, make) = block::<F>(problem.layout, lanes - first);
            let end = lanes.min(first + width);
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

#[derive(Clone, Copy)]
#[cfg_attr(not(target_arch = "x86_64"), expect(dead_code))]
enum Instructions {
    Baseline,
    Avx2,
    Avx512,
}

/// The best that the CPU has, unless `TDLAB_SIMD` asks for less.
static INSTRUCTIONS: LazyLock<Instructions> = LazyLock::new(|| {
    #[cfg(target_arch = "x86_64")]
    match (fearless_simd::Level::new(), std::env::var("TDLAB_SIMD").as_deref()) {
        (_, Ok("baseline")) => {}
        (level, Ok("avx2")) if level.as_avx2().is_some() => return Instructions::Avx2,
        (level, _) if level.as_avx512().is_some() => return Instructions::Avx512,
        (level, _) if level.as_avx2().is_some() => return Instructions::Avx2,
        _ => {}
    }
    Instructions::Baseline
});

type MakeBlock = fn(Problem, usize, &[Value<'_>]) -> Result<Box<dyn Block>>;

/// The width and the maker of the block for the first of `lanes` lanes.
fn block<F: Family>(layout: abi::Layout, lanes: usize) -> (usize, MakeBlock) {
    #[cfg(target_arch = "x86_64")]
    use super::shape::{Avx2, Avx512};

    fn exactly<F: Family, S: Shape>() -> (usize, MakeBlock) {
        (S::LANES, Vectorised::<S, F::In<S>>::boxed)
    }
    fn with<F: Family, V: Vector>(layout: abi::Layout) -> (usize, MakeBlock) {
        match layout {
            ONE_HOT => exactly::<F, Shaped<V, ONE_HOT>>(),
            DENSE => exactly::<F, Shaped<V, DENSE>>(),
            _ => exactly::<F, Shaped<V, SPARSE>>(),
        }
    }
    match (*INSTRUCTIONS, layout, lanes) {
        #[cfg(target_arch = "x86_64")]
        (Instructions::Avx2 | Instructions::Avx512, DENSE, ..=3) => {
            exactly::<F, Shaped<Single<Avx2>, DENSE>>()
        }
        (_, _, 1) => with::<F, Single<Baseline>>(layout),
        #[cfg(target_arch = "x86_64")]
        (Instructions::Avx512, _, 17..) => with::<F, Pack<Avx512, 4>>(layout),
        #[cfg(target_arch = "x86_64")]
        (Instructions::Avx512, _, _) => with::<F, Pack<Avx512, 1>>(layout),
        #[cfg(target_arch = "x86_64")]
        (Instructions::Avx2, _, _) => with::<F, Pack<Avx2, 2>>(layout),
        _ => with::<F, Pack<Baseline, 1>>(layout),
    }
}

/// A learner's own settings, with those that the SDK adds.
pub(super) struct AllSettings<S: Shape, L: Learner<S>> {
    step_size: Option<StepSize<S>>,
    own: L::Settings,
    initial: Option<Lanes<S>>,
}

impl<S: Shape, L: Learner<S>> AllSettings<S, L> {
    pub fn declare() -> Vec<abi::Parameter> {
        if !L::ABILITIES.step_size {
            return L::Settings::declare();
        }
        let mut all = [StepSize::<S>::declare(), Start::<S>::declare()].concat();
        // The learner's own come straight after alpha, where users look first.
        all.splice(1..1, L::Settings::declare());
        all
    }

    fn read(lanes: usize, values: &[Value<'_>]) -> Self {
        let columns = &mut Column::split(values, lanes);
        if !L::ABILITIES.step_size {
            return Self { step_size: None, own: Parameters::read(columns), initial: None };
        }
        let (alpha, own) = (columns.next(), Parameters::read(columns));
        let step_size = Some(StepSize::read(&mut alpha.into_iter().chain(&mut *columns)));
        Self { step_size, own, initial: Start::read(columns).initial }
    }
}

trait Block: Send {
    fn reset(&mut self, table: &FeatureTable<'_>);
    fn learn(&mut self, table: &FeatureTable<'_>, transitions: &[Transition], factors: &[f64]);
    /// Writes the columns `lanes` of each row of `out`, whose rows are `stride` long.
    fn answer(
        &mut self,
        table: &FeatureTable<'_>,
        query: Query<'_>,
        out: &mut [f64],
        stride: usize,
        lanes: Range<usize>,
    );
    fn adjust(&mut self, lanes: usize, values: &[Value<'_>]);
}

struct Vectorised<S: Shape, L: Learner<S>> {
    problem: Problem,
    settings: AllSettings<S, L>,
    run: Option<Run<S, L>>,
}

struct Run<S: Shape, L> {
    learner: L,
    schedule: Schedule<S>,
    squared_errors: Lanes<S>,
    error_count: u64,
}

impl<S: Shape, L: Learner<S>> Vectorised<S, L> {
    fn boxed(problem: Problem, lanes: usize, values: &[Value<'_>]) -> Result<Box<dyn Block>> {
        let settings = AllSettings::<S, L>::read(lanes, values);
        L::check(&settings.own, &problem)?;
        Ok(Box::new(Self { problem, settings, run: None }))
    }
}

impl<S: Shape, L: Learner<S>> Block for Vectorised<S, L> {
    fn reset(&mut self, table: &FeatureTable<'_>) {
        self.run = None;
        let (initial_weights, initial) = (table.initial_weights.get(), self.settings.initial);
        self.run = Some(Run {
            learner: L::new(&Setup { problem: self.problem, initial_weights, initial }),
            schedule: Schedule::new(self.settings.step_size.as_ref()),
            squared_errors: Lanes::zero(),
            error_count: 0,
        });
    }

    fn learn(&mut self, table: &FeatureTable<'_>, transitions: &[Transition], factors: &[f64]) {
        S::Vector::run(
            #[inline(always)]
            || {
                // Moved into a local, the learner's numbers can stay in registers.
                let mut run = self.run.take().expect("reset comes first");
                let (rows, gamma) = (Row::first(table), self.problem.gamma);
                for (index, transition) in transitions.iter().enumerate() {
                    let mut step = Step {
                        x: rows.of(transition.state),
                        next_x: rows.of(transition.next),
                        reward: transition.reward,
                        rho: transition.rho,
                        gamma,
                        discount: if transition.ending == abi::TERMINATED { 0.0 } else { gamma },
                        is_last: transition.ending != abi::CONTINUING,
                        alpha: run.schedule.next(factors, index),
                        squared_errors: run.squared_errors,
                        error_count: run.error_count,
                    };
                    run.learner.update(&self.settings.own, &mut step);
                    (run.squared_errors, run.error_count) = (step.squared_errors, step.error_count);
                    if transition.ending != abi::CONTINUING {
                        run.learner.weights().end_episode();
                    }
                }
                self.run = Some(run);
            },
        );
    }

    fn answer(
        &mut self,
        table: &FeatureTable<'_>,
        query: Query<'_>,
        out: &mut [f64],
        stride: usize,
        lanes: Range<usize>,
    ) {
        let (run, settings) = (self.run.as_mut().expect("reset comes first"), &self.settings.own);
        let states = match query {
            Query::Statistic(which) => {
                return run.statistic(settings, which).store(&mut out[lanes]);
            }
            Query::Values(states) => states,
            Query::Weights(_) => &[],
        };
        S::Vector::run(
            #[inline(always)]
            || {
                run.learner.solve(settings);
                let (weights, rows) = (run.learner.weights(), Row::first(table));
                for (index, out) in out.chunks_exact_mut(stride).enumerate() {
                    let row = match query {
                        Query::Weights(first) => weights.weight(first + index),
                        _ => weights.value(rows.of(states[index])),
                    };
                    row.store(&mut out[lanes.clone()]);
                }
            },
        );
    }

    fn adjust(&mut self, lanes: usize, values: &[Value<'_>]) {
        self.settings = AllSettings::read(lanes, values);
        if let Some(run) = &mut self.run {
            run.schedule.adjust(self.settings.step_size.as_ref());
        }
    }
}

impl<S: Shape, L: Learner<S>> Run<S, L> {
    fn statistic(&mut self, settings: &L::Settings, which: abi::Statistic) -> Lanes<S> {
        match which {
            abi::REWARD_RATE => self.learner.reward_rate(),
            abi::SQUARED_ERRORS => std::mem::replace(&mut self.squared_errors, Lanes::zero()),
            abi::ERROR_COUNT => Lanes::splat(std::mem::take(&mut self.error_count) as f64),
            abi::FIXED_POINT_LAMBDA => L::fixed_point(settings).unwrap_or(Lanes::splat(f64::NAN)),
            _ => Lanes::splat(f64::NAN),
        }
    }
}

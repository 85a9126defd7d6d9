//! A learner in one shape, behind an interface that hides the shape.

use std::mem::ManuallyDrop;

use super::chunk::Chunk;
use super::errors::Errors;
use super::grouped::GroupedValues;
use super::placement::Placement;
use super::rows::Row;
use super::schedule::{RobbinsMonro, Schedule};
use super::settings::{LearnerInfo, SdkSettings, curve_name, read_settings};
use super::setup::Setup;
use super::shapes::Shapes;
use super::traits::{Experience, Learner, RunState};
use super::weights::Linear;
use crate::Result;
use crate::abi::{self, FeatureTable, Problem, Value};
use crate::lanes::vector::Vector;
use crate::lanes::{AnyShape, Lanes, Shape};

const STARTED: &str = "a bank is reset first, and not used after a panic";

/// What a bank can be asked for, a row of lanes for each item.
#[derive(Clone, Copy)]
pub(crate) enum Query<'a> {
    Values(&'a [u32]),
    Weights { first: usize },
    Statistic(abi::Statistic),
    Offset,
}

pub(super) trait Block: Send {
    fn robbins_monro(&self) -> Option<RobbinsMonro>;
    fn reset(&mut self, problem: &Problem, table: &FeatureTable<'_>);
    fn learn(&mut self, grouped: &GroupedValues, chunk: &Chunk<'_>);
    /// Writes its part of each row of `out`, whose rows are `stride` long.
    fn answer(
        &mut self,
        table: &FeatureTable<'_>,
        query: Query<'_>,
        out: &mut [f64],
        stride: usize,
        placement: &Placement,
    );
    fn adjust(&mut self, lanes: usize, values: &[Value<'_>]);
    fn take_over(&mut self, lane: usize, weights: &[f64], offset: f64, reward_rate: f64);
}

/// A learner in every shape. `export!` implements it.
pub trait LearnerFamily: 'static {
    /// How much of it a release build compiles.
    const SHAPES: Shapes;
    /// Whether it takes returns, and not single steps.
    const LEARNS_FROM_RETURNS: bool;

    /// What all its shapes have in common.
    fn info() -> LearnerInfo;
    /// The learner in one shape.
    fn factory<S: Shape>() -> BlockFactory;
}

/// Makes blocks of one learner in one shape.
pub struct BlockFactory {
    pub(super) lanes: usize,
    pub(super) make: MakeBlock,
}

type MakeBlock =
    fn(problem: &Problem, lanes_in_use: usize, values: &[Value<'_>]) -> Result<Box<dyn Block>>;

/// The constants of a [`LearnerFamily`], from one of its shapes.
pub const fn family_constants<L: Learner<AnyShape, E>, E: Experience>() -> (Shapes, bool) {
    (L::SHAPES, E::NEEDS_HISTORY)
}

impl BlockFactory {
    /// That of `L`.
    pub fn of<S: Shape, L: Learner<S, E>, E: Experience>() -> Self {
        let make: MakeBlock = |problem, lanes, values| {
            let (settings, sdk_settings) = read_settings(L::ABILITIES.has_step_size, lanes, values);
            L::check(&settings, problem)?;
            Ok(Box::new(ShapedBlock::<S, L, E> {
                settings: Some(settings),
                sdk_settings,
                state: None,
                cursor: Default::default(),
            }))
        };
        Self { lanes: S::LANES, make }
    }
}

struct ShapedBlock<S: Shape, L: Learner<S, E>, E: Experience> {
    /// This and `state` are taken out while it learns.
    settings: Option<L::Settings>,
    sdk_settings: SdkSettings<S>,
    state: Option<RunState<S, L>>,
    cursor: E::Cursor<S>,
}

impl<S: Shape, L: Learner<S, E>, E: Experience> Block for ShapedBlock<S, L, E> {
    fn robbins_monro(&self) -> Option<RobbinsMonro> {
        self.sdk_settings.step_size.as_ref()?.robbins_monro()
    }

    fn reset(&mut self, &problem: &Problem, table: &FeatureTable<'_>) {
        // Freed first, so that two runs' weights are never in memory together.
        self.state = None;
        E::rewind(&mut self.cursor);
        let setup = Setup {
            problem,
            initial_weights: table.initial_weights.get(),
            initial: self.sdk_settings.initial,
        };
        self.state = Some(RunState {
            learner: L::new(&setup),
            schedule: Schedule::new(self.sdk_settings.step_size.as_ref()),
            errors: Errors::new(problem.flags & abi::REPORTS_ERRORS != 0),
        });
    }

    fn learn(&mut self, grouped: &GroupedValues, chunk: &Chunk<'_>) {
        S::Vector::run(
            #[inline(always)]
            || {
                // Numbers stay in registers only in a local whose address no drop takes. The price
                // is that a panic leaks the learner.
                let mut state = ManuallyDrop::new(self.state.take().expect(STARTED));
                let settings = ManuallyDrop::new(self.settings.take().expect(STARTED));
                E::feed(&mut state, &mut self.cursor, &settings, grouped, chunk);
                self.settings = Some(ManuallyDrop::into_inner(settings));
                self.state = Some(ManuallyDrop::into_inner(state));
            },
        );
    }

    fn answer(
        &mut self,
        table: &FeatureTable<'_>,
        query: Query<'_>,
        out: &mut [f64],
        stride: usize,
        placement: &Placement,
    ) {
        let learner = &mut self.state.as_mut().expect(STARTED).learner;
        let settings = self.settings.as_ref().expect(STARTED);
        // Adding −0 changes nothing, not even the sign of a 0.
        let offset = learner.offset().map_or(Lanes::splat(-0.0), |offset| *offset);
        let states = match query {
            Query::Offset => return placement.store(&offset, out),
            Query::Statistic(which) => return placement.store(&self.statistic(which), out),
            Query::Values(states) => states,
            Query::Weights { .. } => &[],
        };
        S::Vector::run(
            #[inline(always)]
            || {
                learner.solve(settings);
                let weights = learner.weights();
                let rows = Row::first(table);
                for (index, out) in out.chunks_exact_mut(stride).enumerate() {
                    let row = match query {
                        Query::Weights { first } => weights.weight(first + index),
                        _ => weights.value(rows.of(states[index])) + offset,
                    };
                    placement.store(&row, out);
                }
            },
        );
    }

    fn adjust(&mut self, lanes: usize, values: &[Value<'_>]) {
        let (settings, sdk_settings) = read_settings(L::ABILITIES.has_step_size, lanes, values);
        self.settings = Some(settings);
        self.sdk_settings = sdk_settings;
        if let Some(state) = &mut self.state {
            state.schedule.adjust(self.sdk_settings.step_size.as_ref());
        }
    }

    fn take_over(&mut self, lane: usize, weights: &[f64], offset: f64, reward_rate: f64) {
        let learner = &mut self.state.as_mut().expect(STARTED).learner;
        learner.weights().set_lane(lane, weights);
        if let Some(offsets) = learner.offset() {
            offsets.as_mut_slice()[lane] = offset;
        }
        let mut rates = learner.reward_rate();
        rates.as_mut_slice()[lane] = reward_rate;
        learner.set_reward_rate(rates);
    }
}

impl<S: Shape, L: Learner<S, E>, E: Experience> ShapedBlock<S, L, E> {
    fn statistic(&mut self, which: abi::Statistic) -> Lanes<S> {
        let RunState { learner, errors, schedule } = self.state.as_mut().expect(STARTED);
        let unknown = Lanes::splat(f64::NAN);
        match which {
            abi::REWARD_RATE => learner.reward_rate(),
            abi::SQUARED_ERRORS => errors.take_squares(),
            abi::ERROR_COUNT => errors.take_count(),
            abi::FIXED_POINT_LAMBDA => {
                self.settings.as_ref().and_then(L::fixed_point).unwrap_or(unknown)
            }
            _ => curve_name(L::CURVES, which)
                .map_or(unknown, |name| learner.curve(name, schedule.latest())),
        }
    }
}

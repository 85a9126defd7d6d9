//! A learner in one shape, behind an interface that hides the shape.

use std::marker::PhantomData;
use std::mem::{ManuallyDrop, replace, take};

use super::grouping::Alike;
use super::placement::Placement;
use super::returns::{History, Window};
use super::schedule::Schedule;
use super::settings::Added;
use super::shape::{Baseline, Shape, Shaped, Single, Vector};
use super::{Errors, Experience, Lanes, Learner, Linear, Row, Setup};
use crate::abi::{self, FeatureTable, Problem, SPARSE, Transition, Value};
use crate::{Parameters, Result};

const STARTED: &str = "a bank is reset first, and not used after a panic";

/// The shape in which declarations are read: they are the same in all.
pub type AnyShape = Shaped<Single<Baseline>, Alike, SPARSE>;

/// What a bank can be asked for, a row of lanes for each item.
#[derive(Clone, Copy)]
pub(super) enum Query<'a> {
    Values(&'a [u32]),
    Weights(usize),
    Statistic(abi::Statistic),
}

/// The next steps, with all that a bank's blocks share about them.
pub struct Chunk<'a> {
    pub(super) problem: &'a Problem,
    pub(super) table: &'a FeatureTable<'a>,
    pub(super) transitions: &'a [Transition],
    /// The Robbins-Monro factor at each step, if there is one.
    pub(super) factors: &'a [f64],
    /// Up to date only for a learner that needs it.
    pub(super) history: &'a History,
}

impl<'a> Chunk<'a> {
    #[inline(always)]
    pub(super) fn rows<S: Shape>(&self) -> Row<'a, S> {
        Row::first(self.table)
    }
}

pub(super) trait Block: Send {
    /// The greatest n, if that is a parameter.
    fn depth(&self) -> Option<usize>;
    /// The offset and the power of the step size's Robbins-Monro factor, if it has one.
    fn robbins_monro(&self) -> Option<(f64, f64)>;
    fn reset(&mut self, problem: &Problem, table: &FeatureTable<'_>);
    fn learn(&mut self, chunk: &Chunk<'_>);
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
}

/// Makes blocks of one learner in one shape.
pub struct Maker {
    pub(super) lanes: usize,
    pub(super) make: Make,
}

/// Takes the number of lanes in use, and their values.
type Make = fn(&Problem, usize, &[Value<'_>]) -> Result<Box<dyn Block>>;

impl Maker {
    /// The maker of `L`.
    pub fn of<S: Shape, L: Learner<S, E>, E: Experience>() -> Self {
        let make: Make = |problem, lanes, values| {
            let (own, added) = Added::read(L::ABILITIES.step_size, lanes, values);
            L::check(&own, problem)?;
            let (window, experience) = (Window::default(), PhantomData);
            Ok(Box::new(Vectorised::<S, L, E> {
                own: Some(own),
                added,
                run: None,
                window,
                experience,
            }))
        };
        Self { lanes: S::LANES, make }
    }
}

struct Vectorised<S: Shape, L: Learner<S, E>, E: Experience> {
    /// This and `run` are taken out while it learns.
    own: Option<L::Settings>,
    added: Added<S>,
    run: Option<Run<S, L>>,
    window: Window<S>,
    experience: PhantomData<fn(E)>,
}

/// What changes in the course of a run.
pub struct Run<S: Shape, L> {
    pub(super) learner: L,
    pub(super) schedule: Schedule<S>,
    pub(super) errors: Errors<S>,
}

impl<S: Shape, L: Learner<S, E>, E: Experience> Block for Vectorised<S, L, E> {
    fn depth(&self) -> Option<usize> {
        self.own.as_ref()?.depths()?.iter().map(|&n| n as usize).max()
    }

    fn robbins_monro(&self) -> Option<(f64, f64)> {
        self.added.step_size.as_ref()?.robbins_monro()
    }

    fn reset(&mut self, &problem: &Problem, table: &FeatureTable<'_>) {
        self.run = None;
        self.window.clear();
        let (initial_weights, initial) = (table.initial_weights.get(), self.added.initial);
        self.run = Some(Run {
            learner: L::new(&Setup { problem, initial_weights, initial }),
            schedule: Schedule::new(self.added.step_size.as_ref()),
            errors: Errors {
                are_wanted: problem.flags & abi::REPORTS_ERRORS != 0,
                squares: Lanes::zero(),
                common: 0,
                others: Lanes::zero(),
            },
        });
    }

    fn learn(&mut self, chunk: &Chunk<'_>) {
        S::Vector::run(
            #[inline(always)]
            || {
                // Numbers stay in registers only in a local whose address no drop takes. The price
                // is that a panic leaks the learner.
                let mut run = ManuallyDrop::new(self.run.take().expect(STARTED));
                let own = ManuallyDrop::new(self.own.take().expect(STARTED));
                E::teach(&mut run, &mut self.window, &own, chunk);
                self.own = Some(ManuallyDrop::into_inner(own));
                self.run = Some(ManuallyDrop::into_inner(run));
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
        let (run, settings) = self.run.as_mut().zip(self.own.as_ref()).expect(STARTED);
        let states = match query {
            Query::Statistic(which) => return placement.store(&self.statistic(which), out),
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
                    placement.store(&row, out);
                }
            },
        );
    }

    fn adjust(&mut self, lanes: usize, values: &[Value<'_>]) {
        let (own, added) = Added::read(L::ABILITIES.step_size, lanes, values);
        (self.own, self.added) = (Some(own), added);
        if let Some(run) = &mut self.run {
            run.schedule.adjust(self.added.step_size.as_ref());
        }
    }
}

impl<S: Shape, L: Learner<S, E>, E: Experience> Vectorised<S, L, E> {
    fn statistic(&mut self, which: abi::Statistic) -> Lanes<S> {
        let Run { learner, errors, .. } = self.run.as_mut().expect(STARTED);
        let unknown = Lanes::splat(f64::NAN);
        match which {
            abi::REWARD_RATE => learner.reward_rate(),
            abi::SQUARED_ERRORS => replace(&mut errors.squares, Lanes::zero()),
            abi::ERROR_COUNT => {
                take(&mut errors.common) as f64 + replace(&mut errors.others, Lanes::zero())
            }
            abi::FIXED_POINT_LAMBDA => {
                self.own.as_ref().and_then(L::fixed_point).unwrap_or(unknown)
            }
            _ => unknown,
        }
    }
}

//! A learner in one shape, and the loop that feeds it.

use std::mem::{ManuallyDrop, replace, take};
use std::ops::Range;

use super::schedule::{Schedule, Start, StepSize};
use super::shape::{Baseline, Shape, Shaped, Single, Vector};
use super::{Errors, Lanes, Learner, Linear, Row, Setup, Step};
use crate::abi::{self, FeatureTable, ONE_HOT, Problem, SPARSE, Transition, Value};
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

/// A learner's own settings, with those that the SDK adds.
pub(super) struct AllSettings<S: Shape, L: Learner<S>> {
    pub step_size: Option<StepSize<S>>,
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

    pub fn mixes(problem: &Problem, agreeing: usize) -> bool {
        L::Settings::mixes(problem, agreeing)
    }

    pub fn read(lanes: usize, values: &[Value<'_>]) -> Self {
        let columns = &mut Column::split(values, lanes);
        if !L::ABILITIES.step_size {
            return Self { step_size: None, own: Parameters::read(columns), initial: None };
        }
        let (alpha, own) = (columns.next(), Parameters::read(columns));
        let step_size = Some(StepSize::read(&mut alpha.into_iter().chain(&mut *columns)));
        Self { step_size, own, initial: Start::read(columns).initial }
    }
}

pub(super) trait Block: Send {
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

pub(super) struct Vectorised<S: Shape, L: Learner<S>> {
    problem: Problem,
    settings: AllSettings<S, L>,
    run: Option<Run<S, L>>,
}

struct Run<S: Shape, L> {
    learner: L,
    schedule: Schedule<S>,
    errors: Errors<S>,
    /// Whether the learner has yet to take a step with the present settings.
    is_unsettled: bool,
}

impl<S: Shape, L: Learner<S>> Vectorised<S, L> {
    pub fn boxed(problem: Problem, lanes: usize, values: &[Value<'_>]) -> Result<Box<dyn Block>> {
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
            errors: Errors {
                are_wanted: self.problem.flags & abi::REPORTS_ERRORS != 0,
                squares: Lanes::zero(),
                common: 0,
                others: Lanes::zero(),
            },
            is_unsettled: true,
        });
    }

    fn learn(&mut self, table: &FeatureTable<'_>, transitions: &[Transition], factors: &[f64]) {
        S::Vector::run(
            #[inline(always)]
            || {
                // The learner's numbers stay in registers only in a local whose address no drop
                // takes. The price is that a panic leaks the learner.
                let mut run = ManuallyDrop::new(self.run.take().expect("reset comes first"));
                let (rows, settings, gamma) =
                    (Row::first(table), &self.settings.own, self.problem.gamma);
                let gamma = if L::ABILITIES.flags & abi::AVERAGE_REWARD == 0 { gamma } else { 1.0 };
                let has_plain_steps = S::LAYOUT == ONE_HOT && !self.problem.is_off_policy();
                let mut steps = transitions.iter().enumerate();
                loop {
                    // Most steps are plain, and a loop that knows it is far shorter. It is compiled
                    // once more for settings that need no bookkeeping.
                    let odd = if !has_plain_steps || take(&mut run.is_unsettled) {
                        steps.next()
                    } else if settings.is_simple() {
                        run.learn_plain(settings, rows.simple(), gamma, &mut steps, factors)
                    } else {
                        run.learn_plain(settings, rows, gamma, &mut steps, factors)
                    };
                    let Some((index, transition)) = odd else { break };
                    let alpha = run.schedule.next(factors, index);
                    run.learn(settings, rows, gamma, alpha, transition);
                }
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
            run.is_unsettled = true;
            run.schedule.adjust(self.settings.step_size.as_ref());
        }
    }
}

type Steps<'a> = std::iter::Enumerate<std::slice::Iter<'a, Transition>>;

impl<S: Shape, L: Learner<S>> Run<S, L> {
    /// Learns from on-policy steps, up to one that ends an episode, which it returns.
    #[inline(always)]
    fn learn_plain<'a>(
        &mut self,
        settings: &L::Settings,
        rows: Row<'_, S>,
        gamma: f64,
        steps: &mut Steps<'a>,
        factors: &[f64],
    ) -> Option<(usize, &'a Transition)> {
        for (index, transition) in steps {
            if transition.ending != abi::CONTINUING {
                std::hint::cold_path();
                return Some((index, transition));
            }
            let alpha = self.schedule.next(factors, index);
            self.learn(
                settings,
                rows,
                gamma,
                alpha,
                &Transition { rho: 1.0, ending: abi::CONTINUING, ..*transition },
            );
        }
        None
    }

    #[inline(always)]
    fn learn(
        &mut self,
        settings: &L::Settings,
        rows: Row<'_, S>,
        gamma: f64,
        alpha: Lanes<S>,
        transition: &Transition,
    ) {
        let mut step = Step {
            x: rows.of(transition.state),
            next_x: rows.of(transition.next),
            reward: transition.reward,
            rho: transition.rho,
            gamma,
            discount: if transition.ending == abi::TERMINATED { 0.0 } else { gamma },
            is_last: transition.ending != abi::CONTINUING,
            alpha,
            errors: &mut self.errors,
        };
        self.learner.update(settings, &mut step);
        if transition.ending != abi::CONTINUING {
            self.learner.weights().end_episode();
        }
    }

    fn statistic(&mut self, settings: &L::Settings, which: abi::Statistic) -> Lanes<S> {
        match which {
            abi::REWARD_RATE => self.learner.reward_rate(),
            abi::SQUARED_ERRORS => replace(&mut self.errors.squares, Lanes::zero()),
            abi::ERROR_COUNT => {
                take(&mut self.errors.common) as f64
                    + replace(&mut self.errors.others, Lanes::zero())
            }
            abi::FIXED_POINT_LAMBDA => L::fixed_point(settings).unwrap_or(Lanes::splat(f64::NAN)),
            _ => Lanes::splat(f64::NAN),
        }
    }
}

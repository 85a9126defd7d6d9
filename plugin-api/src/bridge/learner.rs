//! A bridge's learners that predict. The SDK gives them step sizes, and predicts from their weights.

use super::step_sizes::{Lane, OwnParameters};
use super::{Heading, Settings, source_at};
use crate::abi::{FeatureTable, Opaque, Problem, Slice, Statistic, Status, Transition, Value};
use crate::learner::block::Query;
use crate::learner::glue::{PredictionBank, Tables};
use crate::{Declaration, Result, boundary};

/// The most step sizes in one call: enough to make the call cheap, and few enough to stay in the cache.
const MOST_STEP_SIZES: usize = 1 << 16;

/// A bank of configurations. Every array of rows has the lanes of a row side by side.
pub trait Predictor: Send + Sized + 'static {
    /// What tells one such plugin from another.
    type Class: Sync + 'static;

    /// Says why these settings cannot be used on this problem, if they cannot.
    fn new(class: &Self::Class, problem: &Problem, settings: Settings<'_>) -> Result<Self>;
    /// Starts a run from these weights, a row for each feature.
    fn reset(&mut self, table: &FeatureTable<'_>, weights: Vec<f64>);
    /// `step_sizes` has a row for each transition. `behaviour` is empty unless it was asked for.
    fn learn(&mut self, transitions: &[Transition], behaviour: &[f64], step_sizes: Vec<f64>);
    /// Shows `read` the weights, a row for each feature, and the row that is added to every prediction.
    fn with_weights(&mut self, read: &mut dyn FnMut(&[f64], &[f64]));
    /// Writes one row.
    fn statistic(&mut self, which: Statistic, out: &mut [f64]);
    /// Takes new settings. `sources` is empty, or has for each lane the one whose weights it takes over.
    fn steer(&mut self, settings: Settings<'_>, sources: &[u32]);
}

/// Declares a learner that predicts.
pub fn learner<P: Predictor>(
    mut heading: Heading,
    class: P::Class,
    needs_probabilities: bool,
    can_take_over: bool,
) -> Declaration {
    let own = OwnParameters::surround(&mut heading);
    let tables = Tables {
        flags: heading.flags,
        needs_probabilities,
        create: create::<P>,
        create_steered: can_take_over.then_some(create::<P>),
    };
    tables.add_to::<Bank<P>>(heading.declare((class, own)))
}

unsafe extern "C" fn create<P: Predictor>(
    problem: *const Problem,
    lanes: usize,
    values: Slice<'_, Value<'_>>,
    handle: *mut *mut Opaque,
) -> Status {
    // SAFETY: that is what the plugin was declared with, and the host passes a problem.
    let ((class, own), problem) =
        unsafe { (source_at::<(P::Class, OwnParameters)>(handle), &*problem) };
    let values = values.get();
    let make = || {
        let predictor = P::new(class, problem, own.settings(lanes, values))?;
        let lanes = values.chunks(values.len() / lanes).map(|values| own.lane(values)).collect();
        Ok(Bank { predictor, own: *own, lanes, table: None })
    };
    // SAFETY: the host passes a place for the handle.
    unsafe { boundary::create(handle, make) }
}

struct Bank<P> {
    predictor: P,
    own: OwnParameters,
    lanes: Vec<Lane>,
    table: Option<FeatureTable<'static>>,
}

impl<P: Predictor> PredictionBank for Bank<P> {
    fn lanes(&self) -> usize {
        self.lanes.len()
    }

    fn reset(&mut self, table: FeatureTable<'static>) {
        self.table = Some(table);
        self.lanes.iter_mut().for_each(Lane::restart);
        let mut weights = Vec::with_capacity(table.count() * self.lanes.len());
        for &usual in table.initial_weights.get() {
            weights.extend(self.lanes.iter().map(|lane| lane.initial_weight(usual)));
        }
        self.predictor.reset(&table, weights);
    }

    fn learn(&mut self, transitions: &[Transition], mut probabilities: &[f64]) {
        for batch in transitions.chunks(MOST_STEP_SIZES.div_ceil(self.lanes.len())) {
            let mut step_sizes = Vec::with_capacity(batch.len() * self.lanes.len());
            for _ in batch {
                step_sizes.extend(self.lanes.iter_mut().map(Lane::next_step_size));
            }
            let behaviour = probabilities.split_off(..batch.len()).unwrap_or_default();
            self.predictor.learn(batch, behaviour, step_sizes);
        }
    }

    fn answer(&mut self, query: Query<'_>, out: &mut [f64]) {
        let lanes = self.lanes.len();
        let table = self.table.as_ref().expect("reset comes first");
        match query {
            Query::Statistic(which) => self.predictor.statistic(which, out),
            Query::Offset => {
                self.predictor.with_weights(&mut |_, offsets| out.copy_from_slice(offsets))
            }
            Query::Weights { first } => self.predictor.with_weights(&mut |weights, _| {
                out.copy_from_slice(&weights[first * lanes..][..out.len()]);
            }),
            Query::Values(states) => self.predictor.with_weights(&mut |weights, offsets| {
                for (&state, values) in states.iter().zip(out.chunks_mut(lanes)) {
                    values.copy_from_slice(offsets);
                    add_products(table.row(state as usize), weights, values);
                }
            }),
        }
    }

    fn adjust(&mut self, values: &[Value<'_>]) {
        self.steer(values, &[]);
    }

    fn steer(&mut self, values: &[Value<'_>], sources: &[u32]) {
        let lanes = self.lanes.len();
        for (lane, values) in self.lanes.iter_mut().zip(values.chunks(values.len() / lanes)) {
            self.own.adjust(lane, values);
        }
        self.predictor.steer(self.own.settings(lanes, values), sources);
    }
}

/// Adds w · x to each lane of `sums`.
fn add_products(x: impl Iterator<Item = (u32, f64)>, weights: &[f64], sums: &mut [f64]) {
    for (feature, value) in x {
        let row = &weights[feature as usize * sums.len()..];
        for (sum, weight) in sums.iter_mut().zip(row) {
            *sum += value * weight;
        }
    }
}

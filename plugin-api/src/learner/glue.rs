//! A [`Learner`](super::Learner) behind the ABI's functions.

use std::slice::from_raw_parts_mut;

use super::bank::Bank;
use super::block::{LearnerFamily, Query};
use super::partition::{partition, partition_for_steering};
use crate::abi::{
    FeatureTable, LearnerTable, Opaque, ProbabilitiesTable, Problem, Slice, Statistic, Status,
    SteeringTable, Transition, Value,
};
use crate::{Declaration, boundary};

/// What stands behind a handle. The methods are those of the ABI's tables.
pub(crate) trait PredictionBank: Send {
    fn lanes(&self) -> usize;
    /// The table lasts only until the next call of this.
    fn reset(&mut self, table: FeatureTable<'static>);
    /// `probabilities` is empty, or has the behaviour policy's for each transition.
    fn learn(&mut self, transitions: &[Transition], probabilities: &[f64]);
    fn answer(&mut self, query: Query<'_>, out: &mut [f64]);
    fn adjust(&mut self, values: &[Value<'_>]);
    /// Like `adjust`, but each lane's n may change in its own way. Each lane takes over its source's weights.
    fn steer(&mut self, values: &[Value<'_>], sources: &[u32]);
}

pub(crate) type Create =
    unsafe extern "C" fn(*const Problem, usize, Slice<'_, Value<'_>>, *mut *mut Opaque) -> Status;

/// What sets one learner's tables apart from another's.
pub(crate) struct Tables {
    pub flags: u32,
    pub needs_probabilities: bool,
    pub create: Create,
    /// `None` if a lane cannot take over another's weights.
    pub create_steered: Option<Create>,
}

impl Tables {
    /// `B` is what both functions create.
    pub fn add_to<B: PredictionBank>(self, mut declaration: Declaration) -> Declaration {
        let table = LearnerTable {
            flags: self.flags,
            create: Some(self.create),
            reset: Some(reset::<B>),
            learn: Some(learn::<B>),
            predict: Some(predict::<B>),
            weights: Some(weights::<B>),
            statistic: Some(statistic::<B>),
            adjust: Some(adjust::<B>),
            destroy: Some(boundary::destroy::<B>),
        };
        declaration.plugin.learner = Some(Box::leak(Box::new(table)));
        if self.needs_probabilities {
            let learn = Some(learn_with_probabilities::<B> as _);
            declaration = declaration.requires(ProbabilitiesTable { learn });
        }
        if self.create_steered.is_none() {
            return declaration;
        }
        declaration.offers(SteeringTable {
            create: self.create_steered,
            create_control: None,
            steer: Some(steer::<B>),
        })
    }
}

/// Declares a learner.
pub fn declare<F: LearnerFamily>() -> Declaration {
    let info = F::info();
    let tables = Tables {
        flags: info.flags,
        needs_probabilities: info.needs_probabilities,
        create: create::<F, false>,
        create_steered: info.can_take_over.then_some(create::<F, true>),
    };
    tables.add_to::<Bank>(info.declaration())
}

unsafe extern "C" fn create<F: LearnerFamily, const IS_STEERED: bool>(
    problem: *const Problem,
    lanes: usize,
    values: Slice<'_, Value<'_>>,
    handle: *mut *mut Opaque,
) -> Status {
    // SAFETY: the host passes a problem, and a place for the handle.
    unsafe {
        boundary::create(handle, || {
            let info = F::info();
            let partition = if IS_STEERED { partition_for_steering::<F> } else { partition::<F> };
            let plans = partition(&info, &*problem, lanes, values.get());
            Bank::new(info, *problem, plans, values.get())
        })
    }
}

unsafe extern "C" fn reset<B: PredictionBank>(
    handle: *mut Opaque,
    table: *const FeatureTable<'static>,
) -> Status {
    // SAFETY: the handle is from `create`. The table's arrays last until the bank next replaces
    // it, and the learner sees them only for the length of a call.
    unsafe { boundary::with(handle, |bank: &mut B| bank.reset(*table)) }
}

unsafe extern "C" fn learn<B: PredictionBank>(
    handle: *mut Opaque,
    transitions: Slice<'_, Transition>,
) -> Status {
    // SAFETY: the handle is from `create`.
    unsafe { boundary::with(handle, |bank: &mut B| bank.learn(transitions.get(), &[])) }
}

unsafe extern "C" fn learn_with_probabilities<B: PredictionBank>(
    handle: *mut Opaque,
    transitions: Slice<'_, Transition>,
    behaviour: Slice<'_, f64>,
) -> Status {
    // SAFETY: the handle is from `create`.
    unsafe { boundary::with(handle, |bank: &mut B| bank.learn(transitions.get(), behaviour.get())) }
}

unsafe extern "C" fn adjust<B: PredictionBank>(
    handle: *mut Opaque,
    values: Slice<'_, Value<'_>>,
) -> Status {
    // SAFETY: the handle is from `create`.
    unsafe { boundary::with(handle, |bank: &mut B| bank.adjust(values.get())) }
}

unsafe extern "C" fn steer<B: PredictionBank>(
    handle: *mut Opaque,
    values: Slice<'_, Value<'_>>,
    sources: Slice<'_, u32>,
) -> Status {
    // SAFETY: the handle is from `create`.
    unsafe { boundary::with(handle, |bank: &mut B| bank.steer(values.get(), sources.get())) }
}

unsafe extern "C" fn predict<B: PredictionBank>(
    handle: *mut Opaque,
    states: Slice<'_, u32>,
    out: *mut f64,
) -> Status {
    // SAFETY: the host passes a row for each state.
    unsafe { answer::<B>(handle, Query::Values(states.get()), states.get().len(), out) }
}

unsafe extern "C" fn weights<B: PredictionBank>(
    handle: *mut Opaque,
    first: u32,
    count: u32,
    out: *mut f64,
) -> Status {
    // SAFETY: the host passes a row for each feature.
    unsafe { answer::<B>(handle, Query::Weights { first: first as usize }, count as usize, out) }
}

unsafe extern "C" fn statistic<B: PredictionBank>(
    handle: *mut Opaque,
    which: Statistic,
    out: *mut f64,
) -> Status {
    // SAFETY: the host passes one row.
    unsafe { answer::<B>(handle, Query::Statistic(which), 1, out) }
}

/// # Safety
/// The handle is from `create`, and `out` has `rows` numbers for each of its lanes.
unsafe fn answer<B: PredictionBank>(
    handle: *mut Opaque,
    query: Query<'_>,
    rows: usize,
    out: *mut f64,
) -> Status {
    // SAFETY: the caller's promise.
    unsafe {
        boundary::with(handle, |bank: &mut B| {
            bank.answer(query, from_raw_parts_mut(out, rows * bank.lanes()));
        })
    }
}

//! A [`Learner`](super::Learner) behind the ABI's functions.

use std::slice::from_raw_parts_mut;

use super::bank::Bank;
use super::block::{LearnerFamily, Query};
use super::partition::{partition, partition_for_steering};
use super::settings::LearnerInfo;
use crate::abi::{
    FeatureTable, LearnerTable, Opaque, ProbabilitiesTable, Problem, Slice, Statistic, Status,
    SteeringTable, Transition, Value,
};
use crate::{Declaration, boundary};

/// Declares a learner.
pub fn declare<F: LearnerFamily>() -> Declaration {
    let info = F::info();
    let table = LearnerTable {
        flags: info.flags,
        create: Some(create::<F, false>),
        reset: Some(reset),
        learn: Some(learn),
        predict: Some(predict),
        weights: Some(weights),
        statistic: Some(statistic),
        adjust: Some(adjust),
        destroy: Some(boundary::destroy::<Bank>),
    };
    let LearnerInfo { needs_probabilities, can_take_over, .. } = info;
    let mut declaration = info.declaration();
    declaration.plugin.learner = Some(Box::leak(Box::new(table)));
    if needs_probabilities {
        declaration =
            declaration.requires(ProbabilitiesTable { learn: Some(learn_with_probabilities) });
    }
    if !can_take_over {
        return declaration;
    }
    declaration.offers(SteeringTable {
        create: Some(create::<F, true>),
        create_control: None,
        steer: Some(steer),
    })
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

unsafe extern "C" fn reset(handle: *mut Opaque, table: *const FeatureTable<'static>) -> Status {
    // SAFETY: the handle is from `create`. The table's arrays last until the bank next replaces
    // it, and the learner sees them only for the length of a call.
    unsafe { boundary::with(handle, |bank: &mut Bank| bank.reset(*table)) }
}

unsafe extern "C" fn learn(handle: *mut Opaque, transitions: Slice<'_, Transition>) -> Status {
    // SAFETY: the handle is from `create`.
    unsafe { boundary::with(handle, |bank: &mut Bank| bank.learn(transitions.get(), &[])) }
}

unsafe extern "C" fn learn_with_probabilities(
    handle: *mut Opaque,
    transitions: Slice<'_, Transition>,
    behaviour: Slice<'_, f64>,
) -> Status {
    // SAFETY: the handle is from `create`.
    unsafe {
        boundary::with(handle, |bank: &mut Bank| bank.learn(transitions.get(), behaviour.get()))
    }
}

unsafe extern "C" fn adjust(handle: *mut Opaque, values: Slice<'_, Value<'_>>) -> Status {
    // SAFETY: the handle is from `create`.
    unsafe { boundary::with(handle, |bank: &mut Bank| bank.adjust(values.get())) }
}

unsafe extern "C" fn steer(
    handle: *mut Opaque,
    values: Slice<'_, Value<'_>>,
    sources: Slice<'_, u32>,
) -> Status {
    // SAFETY: the handle is from `create`.
    unsafe { boundary::with(handle, |bank: &mut Bank| bank.steer(values.get(), sources.get())) }
}

unsafe extern "C" fn predict(handle: *mut Opaque, states: Slice<'_, u32>, out: *mut f64) -> Status {
    // SAFETY: the host passes a row for each state.
    unsafe { answer(handle, Query::Values(states.get()), states.get().len(), out) }
}

unsafe extern "C" fn weights(handle: *mut Opaque, first: u32, count: u32, out: *mut f64) -> Status {
    // SAFETY: the host passes a row for each feature.
    unsafe { answer(handle, Query::Weights { first: first as usize }, count as usize, out) }
}

unsafe extern "C" fn statistic(handle: *mut Opaque, which: Statistic, out: *mut f64) -> Status {
    // SAFETY: the host passes one row.
    unsafe { answer(handle, Query::Statistic(which), 1, out) }
}

/// # Safety
/// The handle is from `create`, and `out` has `rows` numbers for each of its lanes.
unsafe fn answer(handle: *mut Opaque, query: Query<'_>, rows: usize, out: *mut f64) -> Status {
    // SAFETY: the caller's promise.
    unsafe {
        boundary::with(handle, |bank: &mut Bank| {
            bank.answer(query, from_raw_parts_mut(out, rows * bank.lanes));
        })
    }
}

//! A [`ControlLearner`] behind the functions of `tdlab/control/1`.

use std::slice::from_raw_parts_mut;

use super::bank::{self, Bank, ControlFamily};
use super::traits::ControlLearner;
use crate::abi::{
    self, ControlProblem, ControlTable, LaneSteps, Opaque, Slice, Statistic, Status, SteeringTable,
    Value,
};
use crate::lanes::AnyShape;
use crate::learner::LearnerInfo;
use crate::{Declaration, boundary};

pub(crate) type Handle = Box<dyn Bank>;

type Create = unsafe extern "C" fn(
    *const ControlProblem<'_>,
    usize,
    Slice<'_, Value<'_>>,
    *mut *mut Opaque,
) -> Status;

/// What is the same in all its shapes.
pub fn info<L: ControlLearner<AnyShape>>() -> LearnerInfo {
    LearnerInfo::new::<L::Settings>(L::NAME, L::SUMMARY, L::ABILITIES, L::CURVES)
}

/// Declares a control learner.
pub fn declare<F: ControlFamily>() -> Declaration {
    let info = F::info();
    let table = table(info.flags, create::<F, false>);
    let steering =
        SteeringTable { create: None, create_control: Some(create::<F, true>), steer: Some(steer) };
    info.declaration().requires(table).offers(steering)
}

/// `create` must make a [`Handle`].
pub(crate) fn table(flags: u32, create: Create) -> ControlTable {
    ControlTable {
        flags: flags & abi::AVERAGE_REWARD,
        create: Some(create),
        start: Some(start),
        act: Some(act),
        weights: Some(weights),
        statistic: Some(statistic),
        destroy: Some(boundary::destroy::<Handle>),
    }
}

unsafe extern "C" fn create<F: ControlFamily, const IS_STEERED: bool>(
    problem: *const ControlProblem<'_>,
    lanes: usize,
    values: Slice<'_, Value<'_>>,
    handle: *mut *mut Opaque,
) -> Status {
    // SAFETY: the host passes a problem, and a place for the handle.
    unsafe {
        boundary::create(handle, || bank::new::<F>(&*problem, lanes, values.get(), IS_STEERED))
    }
}

unsafe extern "C" fn start(
    handle: *mut Opaque,
    lane: usize,
    seed: u64,
    values: Slice<'_, Value<'_>>,
) -> Status {
    // SAFETY: the handle is from `create`.
    unsafe { boundary::with(handle, |bank: &mut Handle| bank.start(lane, seed, values.get())) }
}

unsafe extern "C" fn act(
    handle: *mut Opaque,
    steps: *const LaneSteps<'_>,
    out: *mut u32,
) -> Status {
    // SAFETY: the handle is from `create`, and the host passes the problem's features and
    // room for an action for each lane.
    unsafe {
        let actions = from_raw_parts_mut(out, (*steps).phases.get().len());
        boundary::with(handle, |bank: &mut Handle| bank.act(&*steps, actions))
    }
}

unsafe extern "C" fn steer(
    handle: *mut Opaque,
    values: Slice<'_, Value<'_>>,
    sources: Slice<'_, u32>,
) -> Status {
    // SAFETY: the handle is from `create`.
    unsafe { boundary::with(handle, |bank: &mut Handle| bank.steer(values.get(), sources.get())) }
}

unsafe extern "C" fn weights(handle: *mut Opaque, lane: usize, out: *mut f64) -> Status {
    // SAFETY: the handle is from `create`, and the host passes room for a lane's weights.
    unsafe {
        boundary::with(handle, |bank: &mut Handle| {
            bank.write_weights(lane, from_raw_parts_mut(out, bank.weight_count()));
        })
    }
}

unsafe extern "C" fn statistic(
    handle: *mut Opaque,
    lane: usize,
    which: Statistic,
    out: *mut f64,
) -> Status {
    // SAFETY: the handle is from `create`, and the host passes room for one number.
    unsafe { boundary::with(handle, |bank: &mut Handle| out.write(bank.statistic(lane, which))) }
}

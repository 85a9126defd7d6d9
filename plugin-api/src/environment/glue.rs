//! An [`Environment`] behind the ABI's functions.

use std::slice::{from_raw_parts, from_raw_parts_mut};

use super::copies::{Copies, LaneMoves};
use super::stream::Stream;
use super::{Environment, World};
use crate::abi::{
    self, CopiesTable, Description, EnvironmentDetails, EnvironmentDetailsTable, EnvironmentTable,
    Model, Moves, Opaque, RecordedProbabilitiesTable, Slice, Space, StateNotes, StateNotesTable,
    Status, StreamSetup, Text, Transition, Value,
};
use crate::{Column, Declaration, Parameters, boundary, lent};

type Create = unsafe extern "C" fn(Slice<'_, Value<'_>>, *mut *mut Opaque) -> Status;

/// Declares an environment.
pub fn declare<T: Environment>() -> Declaration {
    add_tables(Declaration::new(T::NAME, T::SUMMARY, T::Settings::declare()), create::<T>)
}

/// `create` must make an [`Instance`].
pub(crate) fn add_tables(mut declaration: Declaration, create: Create) -> Declaration {
    let table = EnvironmentTable {
        create: Some(create),
        describe: Some(describe),
        open: Some(open),
        fill: Some(fill),
        close: Some(boundary::destroy::<Box<dyn Stream>>),
        destroy: Some(boundary::destroy::<Instance>),
    };
    declaration.plugin.environment = Some(Box::leak(Box::new(table)));
    declaration
        .offers(StateNotesTable { notes: Some(notes) })
        .offers(RecordedProbabilitiesTable { behaviour: Some(recorded_probabilities) })
        .offers(EnvironmentDetailsTable { details: Some(details) })
        .offers(CopiesTable {
            space: Some(space),
            open: Some(open_copies),
            start: Some(start),
            step: Some(step),
            close: Some(boundary::destroy::<OpenCopies>),
        })
}

/// The description, the space and the notes point into the heap arrays of the other two fields.
pub(crate) struct Instance {
    description: Description<'static>,
    space: Space<'static>,
    notes: Option<StateNotes<'static>>,
    _names: Vec<Text<'static>>,
    world: World,
}

impl Instance {
    pub fn new(world: World) -> Self {
        let names = world.state_names.iter().chain(&world.action_names);
        let names = names.chain(world.state_notes.iter().flat_map(|notes| &notes.terminal_names));
        let names: Vec<Text<'_>> = names.map(|name| Text::new(name)).collect();
        let (state_names, other_names) = names.split_at(world.state_names.len());
        let (action_names, terminal_names) = other_names.split_at(world.action_names.len());
        let description = Description {
            states: world.states,
            actions: world.actions,
            flags: world.flags | (u32::from(world.streams.is_some()) * abi::HAS_STREAMS),
            dimensions: world.dimensions,
            gamma: world.gamma.unwrap_or(f64::NAN),
            recorded_steps: world.recorded_steps,
            recorded_episodes: world.recorded_episodes,
            model: Model {
                start: Slice::new(&world.start),
                offsets: Slice::new(&world.offsets),
                outcomes: Slice::new(&world.outcomes),
            },
            target: Slice::new(&world.target),
            behaviour: Slice::new(&world.behaviour),
            coordinates: Slice::new(&world.coordinates),
            features: world.features.table(),
            feature_choice: Text::new(&world.feature_choice),
            state_names: Slice::new(state_names),
            action_names: Slice::new(action_names),
        };
        let space = Space { low: Slice::new(&world.low), high: Slice::new(&world.high) };
        let notes = world.state_notes.as_ref().map(|notes| StateNotes {
            first_state: notes.first_state,
            terminal_names: Slice::new(terminal_names),
            first_observation: Text::new(&notes.first_observation),
        });
        // SAFETY: only lifetimes change. Moving a vector leaves its items in place, and the
        // instance keeps these vectors unchanged for as long as it keeps the description.
        unsafe {
            let description =
                std::mem::transmute::<Description<'_>, Description<'static>>(description);
            let notes =
                std::mem::transmute::<Option<StateNotes<'_>>, Option<StateNotes<'static>>>(notes);
            let names = std::mem::transmute::<Vec<Text<'_>>, Vec<Text<'static>>>(names);
            let space = std::mem::transmute::<Space<'_>, Space<'static>>(space);
            Self { description, space, notes, _names: names, world }
        }
    }
}

unsafe extern "C" fn create<T: Environment>(
    values: Slice<'_, Value<'_>>,
    handle: *mut *mut Opaque,
) -> Status {
    let build = || T::build(T::Settings::read(&mut Column::split(values.get(), 1)));
    let make = || lent::lend(values.get(), build).map(Instance::new);
    // SAFETY: the host passes a place for the handle.
    unsafe { boundary::create(handle, make) }
}

unsafe extern "C" fn describe(handle: *const Opaque) -> *const Description<'static> {
    // SAFETY: the handle is from `create`, and is only ever read.
    unsafe { &raw const (*handle.cast::<Instance>()).description }
}

unsafe extern "C" fn notes(handle: *const Opaque) -> *const StateNotes<'static> {
    // SAFETY: the handle is from `create`, and is only ever read.
    let instance = unsafe { &*handle.cast::<Instance>() };
    instance.notes.as_ref().map_or(std::ptr::null(), std::ptr::from_ref)
}

unsafe extern "C" fn details(
    handle: *const Opaque,
    out: *mut EnvironmentDetails<'static>,
) -> Status {
    // SAFETY: the handle is from `create` and is only ever read, and `out` can be written to.
    unsafe {
        let World { max_episode_steps, fingerprint, .. } = &(*handle.cast::<Instance>()).world;
        let fingerprint = Text::new(fingerprint);
        out.write(EnvironmentDetails { max_episode_steps: *max_episode_steps, fingerprint });
    }
    abi::OK
}

unsafe extern "C" fn recorded_probabilities(
    handle: *const Opaque,
    out: *mut Slice<'static, f64>,
) -> Status {
    // SAFETY: the handle is from `create` and is only ever read, and `out` can be written to.
    unsafe { out.write(Slice::new(&(*handle.cast::<Instance>()).world.recorded_probabilities)) };
    abi::OK
}

unsafe extern "C" fn open(
    handle: *const Opaque,
    setup: *const StreamSetup<'static>,
    stream: *mut *mut Opaque,
) -> Status {
    // SAFETY: the environment and the setup's arrays outlive the stream, says the ABI.
    let world = unsafe { &(*handle.cast::<Instance>()).world };
    // SAFETY: as above.
    let setup = unsafe { *setup };
    let make = || match &world.streams {
        Some(streams) => Ok(streams.open(setup, world.actions as usize)),
        None => Err("this environment has only a model".into()),
    };
    // SAFETY: the host passes a place for the handle.
    unsafe { boundary::create(stream, make) }
}

unsafe extern "C" fn fill(
    handle: *mut Opaque,
    transitions: *mut Transition,
    capacity: usize,
    episodes: u64,
    written: *mut usize,
) -> Status {
    // SAFETY: the handle is from `open`, and the host passes `capacity` transitions and a count.
    unsafe {
        let out = from_raw_parts_mut(transitions, capacity);
        boundary::with(handle, |stream: &mut Box<dyn Stream>| {
            written.write(stream.fill(out, episodes))
        })
    }
}

/// Copies, with the sizes of the host's arrays for them.
struct OpenCopies {
    copies: Box<dyn Copies>,
    lanes: usize,
    dimensions: usize,
    actions: usize,
}

unsafe extern "C" fn space(handle: *const Opaque) -> *const Space<'static> {
    // SAFETY: the handle is from `create`, and is only ever read.
    let instance = unsafe { &*handle.cast::<Instance>() };
    if instance.world.copies.is_some() { &instance.space } else { std::ptr::null() }
}

unsafe extern "C" fn open_copies(
    handle: *const Opaque,
    lanes: usize,
    out: *mut *mut Opaque,
) -> Status {
    // SAFETY: the environment outlives its copies, says the ABI.
    let world = unsafe { &(*handle.cast::<Instance>()).world };
    let make = || {
        let copies = world.copies.as_ref().ok_or("this environment has no simulator")?.open(lanes);
        Ok(OpenCopies {
            copies,
            lanes,
            dimensions: world.low.len(),
            actions: world.actions as usize,
        })
    };
    // SAFETY: the host passes a place for the handle.
    unsafe { boundary::create(out, make) }
}

unsafe extern "C" fn start(handle: *mut Opaque, lane: usize, seed: u64) -> Status {
    // SAFETY: the handle is from `open_copies`.
    unsafe { boundary::with(handle, |open: &mut OpenCopies| open.copies.start(lane, seed)) }
}

unsafe extern "C" fn step(handle: *mut Opaque, moves: *const Moves) -> Status {
    // SAFETY: the handle is from `open_copies`, and each array that applies has its rows of lanes.
    unsafe {
        let Moves { phases, actions, rewards, states, observations, policy } = *moves;
        boundary::with(handle, |open: &mut OpenCopies| {
            let lanes = open.lanes;
            open.copies.step(LaneMoves {
                phases: from_raw_parts_mut(phases, lanes),
                actions: from_raw_parts(actions, lanes),
                rewards: from_raw_parts_mut(rewards, lanes),
                states: optional(states, if open.dimensions == 0 { lanes } else { 0 }),
                observations: optional(observations, open.dimensions * lanes),
                policy: optional(policy, open.actions * lanes),
            });
        })
    }
}

/// # Safety
/// Unless it is null, `items` has `length` of them, which nothing else is using.
unsafe fn optional<'a, T>(items: *mut T, length: usize) -> &'a mut [T] {
    // SAFETY: the caller's promise.
    if items.is_null() { &mut [] } else { unsafe { from_raw_parts_mut(items, length) } }
}

//! An [`Environment`] behind the ABI's functions.

use super::stream::Stream;
use super::{Environment, World};
use crate::abi::{
    self, Description, EnvironmentTable, Model, Opaque, Slice, Status, StreamSetup, Text,
    Transition, Value,
};
use crate::{Column, Declaration, Parameters, boundary};

/// Declares an environment.
pub fn declare<T: Environment>() -> Declaration {
    let table = const {
        &EnvironmentTable {
            create: Some(create::<T>),
            describe: Some(describe),
            open: Some(open),
            fill: Some(fill),
            close: Some(boundary::destroy::<Box<dyn Stream>>),
            destroy: Some(boundary::destroy::<Instance>),
        }
    };
    let mut declaration = Declaration::new(T::NAME, T::SUMMARY, T::Settings::declare());
    declaration.plugin.environment = Some(table);
    declaration
}

/// The description points into the heap arrays of the other two fields.
struct Instance {
    description: Description<'static>,
    _names: Vec<Text<'static>>,
    world: World,
}

impl Instance {
    fn new(world: World) -> Self {
        let names = world.state_names.iter().chain(&world.action_names);
        let names: Vec<Text<'_>> = names.map(|name| Text::new(name)).collect();
        let (state_names, action_names) = names.split_at(world.state_names.len());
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
        // SAFETY: only lifetimes change. Moving a vector leaves its items in place, and the
        // instance keeps these vectors unchanged for as long as it keeps the description.
        unsafe {
            let description =
                std::mem::transmute::<Description<'_>, Description<'static>>(description);
            let names = std::mem::transmute::<Vec<Text<'_>>, Vec<Text<'static>>>(names);
            Self { description, _names: names, world }
        }
    }
}

unsafe extern "C" fn create<T: Environment>(
    values: Slice<'_, Value<'_>>,
    handle: *mut *mut Opaque,
) -> Status {
    let make =
        || T::build(T::Settings::read(&mut Column::split(values.get(), 1))).map(Instance::new);
    // SAFETY: the host passes a place for the handle.
    unsafe { boundary::create(handle, make) }
}

unsafe extern "C" fn describe(handle: *const Opaque) -> *const Description<'static> {
    // SAFETY: the handle is from `create`, and is only ever read.
    unsafe { &raw const (*handle.cast::<Instance>()).description }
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
        let out = std::slice::from_raw_parts_mut(transitions, capacity);
        boundary::with(handle, |stream: &mut Box<dyn Stream>| {
            written.write(stream.fill(out, episodes))
        })
    }
}

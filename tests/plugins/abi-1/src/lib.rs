//! A plugin built against a frozen copy of ABI 1, which every later host must load and run.
//! Never change `abi/`, `../tdlab.h` or `../learner.c`.

pub mod abi;

use std::ptr::{from_ref, null};

use abi::*;
use abi_stable::StableAbi;

/// One state, whose only move pays 7 and ends the episode.
static DESCRIPTION: Description<'static> = Description {
    states: 1,
    actions: 1,
    flags: 0,
    dimensions: 0,
    gamma: f64::NAN,
    recorded_steps: 0,
    recorded_episodes: 0,
    model: Model {
        start: Slice::new(&[1.0]),
        offsets: Slice::new(&[0, 1]),
        outcomes: Slice::new(&[Outcome {
            probability: 1.0,
            reward: 7.0,
            next: 0,
            ending: TERMINATED,
        }]),
    },
    target: Slice::new(&[]),
    behaviour: Slice::new(&[]),
    coordinates: Slice::new(&[]),
    features: FeatureTable {
        offsets: Slice::new(&[]),
        indices: Slice::new(&[]),
        values: Slice::new(&[]),
        initial_weights: Slice::new(&[]),
    },
    feature_choice: Text::new(""),
    state_names: Slice::new(&[]),
    action_names: Slice::new(&[]),
};

extern "C" fn create(_: Slice<'_, Value<'_>>, _: *mut *mut Opaque) -> Status {
    OK
}

extern "C" fn describe(_: *const Opaque) -> *const Description<'static> {
    &DESCRIPTION
}

extern "C" fn open(
    _: *const Opaque,
    _: *const StreamSetup<'static>,
    _: *mut *mut Opaque,
) -> Status {
    FAILED
}

extern "C" fn fill(_: *mut Opaque, _: *mut Transition, _: usize, _: u64, _: *mut usize) -> Status {
    FAILED
}

extern "C" fn free(_: *mut Opaque) {}

static PLUGINS: [Plugin; 1] = [Plugin {
    name: Text::new("frozen"),
    version: Text::new("1"),
    summary: Text::new("Built against ABI 1"),
    parameters: Slice::new(&[]),
    environment: Some(&EnvironmentTable {
        create: Some(create),
        describe: Some(describe),
        open: Some(open),
        fill: Some(fill),
        close: Some(free),
        destroy: Some(free),
    }),
    learner: None,
    strategy: None,
    extensions: Slice::new(&[Extension { name: Text::new("example.org/unknown/1"), data: null() }]),
}];

/// With `WRONG_LAYOUT` set it claims other types, so that the host's check is seen to work.
#[unsafe(no_mangle)]
pub extern "C" fn tdlab_library(_: *const Host) -> *const Library {
    let layout =
        if std::env::var_os("WRONG_LAYOUT").is_some() { Host::LAYOUT } else { Library::LAYOUT };
    let (size, layout) = (size_of::<Library>() as u32, from_ref(layout).cast());
    Box::leak(Box::new(Library {
        abi_version: ABI_VERSION,
        size,
        layout,
        plugins: Slice::new(&PLUGINS),
    }))
}

//! A learner's settings, and what is known of it before it has a shape.

use super::lanes::{AnyShape, Lanes, Shape};
use super::schedule::StepSize;
use super::traits::{Experience, Learner};
use crate::abi::{Parameter, Value};
use crate::{Column, Parameters};

crate::parameters! {
    struct InitialWeights<S> {
        /// The value that every weight starts with. Default: 0, or the environment's own weights.
        initial: Option<Lanes<S>>,
    }
}

/// The settings that the SDK adds to a learner's own.
pub(super) struct SdkSettings<S: Shape> {
    pub step_size: Option<StepSize<S>>,
    pub initial: Option<Lanes<S>>,
}

/// Reads the learner's own settings and the SDK's, in the order of [`LearnerInfo::of`].
pub(super) fn read_settings<S: Shape, Own: Parameters>(
    has_step_size: bool,
    lanes: usize,
    values: &[Value<'_>],
) -> (Own, SdkSettings<S>) {
    let columns = &mut Column::split(values, lanes);
    if !has_step_size {
        return (Own::read(columns), SdkSettings { step_size: None, initial: None });
    }
    let alpha = columns.next();
    let own = Own::read(columns);
    let step_size = StepSize::read(&mut alpha.into_iter().chain(&mut *columns));
    let initial = InitialWeights::read(columns).initial;
    (own, SdkSettings { step_size: Some(step_size), initial })
}

/// What is the same in all a learner's shapes.
pub struct LearnerInfo {
    pub(super) name: &'static str,
    pub(super) summary: &'static str,
    pub(super) flags: u32,
    pub(super) parameters: Vec<Parameter>,
    pub(super) needs_history: bool,
}

impl LearnerInfo {
    /// That of `L`.
    pub fn of<L: Learner<AnyShape, E>, E: Experience>() -> Self {
        let mut parameters = L::Settings::declare();
        if L::ABILITIES.has_step_size {
            // The learner's own come straight after alpha, where users look first.
            let mut step_size = StepSize::<AnyShape>::declare();
            parameters.insert(0, step_size.remove(0));
            parameters.extend(step_size);
            parameters.extend(InitialWeights::<AnyShape>::declare());
        }
        Self {
            name: L::NAME,
            summary: L::SUMMARY,
            flags: L::ABILITIES.flags,
            parameters,
            needs_history: E::NEEDS_HISTORY,
        }
    }
}

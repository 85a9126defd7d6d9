//! A learner's settings, and what is known of it before it has a shape.

use super::grouped::unmarked;
use super::schedule::StepSize;
use super::traits::{Abilities, Experience, Learner};
use crate::abi::{Parameter, Value};
use crate::lanes::{AnyShape, Lanes, Shape};
use crate::{Column, Declaration, Parameters};

crate::parameters! {
    struct InitialWeights<S> {
        /// The value that every weight starts with. Default: 0, or the environment's own weights.
        initial: Option<Lanes<S>>,
    }
}

/// The settings that the SDK adds to a learner's own.
pub(crate) struct SdkSettings<S: Shape> {
    pub step_size: Option<StepSize<S>>,
    pub initial: Option<Lanes<S>>,
}

/// Reads the learner's own settings and the SDK's, in the order of [`declare`].
pub(crate) fn read_settings<S: Shape, Own: Parameters>(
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
    pub(crate) name: &'static str,
    pub(crate) summary: &'static str,
    pub(crate) flags: u32,
    pub(crate) parameters: Vec<Parameter>,
    pub(crate) needs_history: bool,
    pub(crate) has_step_size: bool,
}

impl LearnerInfo {
    /// That of `L`.
    pub fn of<L: Learner<AnyShape, E>, E: Experience>() -> Self {
        Self {
            name: L::NAME,
            summary: L::SUMMARY,
            flags: L::ABILITIES.flags,
            parameters: declare::<L::Settings>(L::ABILITIES.has_step_size),
            needs_history: E::NEEDS_HISTORY,
            has_step_size: L::ABILITIES.has_step_size,
        }
    }

    /// That of a learner with a step size, which does not learn from returns.
    pub fn new<Own: Parameters>(
        name: &'static str,
        summary: &'static str,
        abilities: Abilities,
    ) -> Self {
        let parameters = declare::<Own>(true);
        Self {
            name,
            summary,
            flags: abilities.flags,
            parameters,
            needs_history: false,
            has_step_size: true,
        }
    }

    /// Still without a table.
    pub(crate) fn declaration(self) -> Declaration {
        let parameters = self.parameters.into_iter().map(unmarked).collect();
        Declaration::new(self.name, self.summary, parameters)
    }
}

fn declare<Own: Parameters>(has_step_size: bool) -> Vec<Parameter> {
    let mut parameters = Own::declare();
    if has_step_size {
        // The learner's own come straight after alpha, where users look first.
        let mut step_size = StepSize::<AnyShape>::declare();
        parameters.insert(0, step_size.remove(0));
        parameters.extend(step_size);
        parameters.extend(InitialWeights::<AnyShape>::declare());
    }
    parameters
}

//! A learner's settings, and what is known of it before it has a shape.

use super::grouped::unmarked;
use super::schedule::StepSize;
use super::traits::{Abilities, Experience, Learner};
use super::weights::Linear;
use crate::abi::{FIRST_CURVE, Parameter, Statistic, Value};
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
    read_settings_with(has_step_size, lanes, values, |columns| Own::read(columns))
}

/// The same, where `read_own` takes a column for each of the learner's own.
pub(crate) fn read_settings_with<'a, S: Shape, Own>(
    has_step_size: bool,
    lanes: usize,
    values: &'a [Value<'a>],
    read_own: impl FnOnce(&mut dyn Iterator<Item = Column<'a>>) -> Own,
) -> (Own, SdkSettings<S>) {
    let columns = &mut Column::split(values, lanes);
    if !has_step_size {
        return (read_own(columns), SdkSettings { step_size: None, initial: None });
    }
    let alpha = columns.next();
    let own = read_own(columns);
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
    pub(crate) needs_probabilities: bool,
    /// Whether a lane can take over another's weights.
    pub(crate) can_take_over: bool,
    pub(crate) curves: &'static [&'static str],
}

impl LearnerInfo {
    /// That of `L`.
    pub fn of<L: Learner<AnyShape, E>, E: Experience>() -> Self {
        Self {
            name: L::NAME,
            summary: L::SUMMARY,
            flags: L::ABILITIES.flags,
            parameters: declare(L::Settings::declare(), L::ABILITIES.has_step_size),
            needs_history: E::NEEDS_HISTORY,
            needs_probabilities: L::ABILITIES.needs_probabilities,
            // Weights that are solved for cannot be taken over.
            can_take_over: L::ABILITIES.has_step_size && can_set_lane(None.map(L::weights)),
            curves: L::CURVES,
        }
    }

    /// That of a learner with a step size, which does not learn from returns.
    pub fn new<Own: Parameters>(
        name: &'static str,
        summary: &'static str,
        abilities: Abilities,
        curves: &'static [&'static str],
    ) -> Self {
        let parameters = declare(Own::declare(), true);
        Self {
            name,
            summary,
            flags: abilities.flags,
            parameters,
            needs_history: false,
            needs_probabilities: false,
            can_take_over: true,
            curves,
        }
    }

    /// Still without a table.
    pub(crate) fn declaration(self) -> Declaration {
        let parameters = self.parameters.into_iter().map(unmarked).collect();
        Declaration::new(self.name, self.summary, parameters).with_curves(self.curves)
    }
}

/// The type of a learner's weights has no name, so it is taken from an argument.
fn can_set_lane<W: Linear<AnyShape>>(_weights: Option<&mut W>) -> bool {
    W::CAN_SET_LANE
}

/// The name of the curve that a statistic stands for, if it is one of these.
pub(crate) fn curve_name(curves: &[&'static str], which: Statistic) -> Option<&'static str> {
    curves.get(which.checked_sub(FIRST_CURVE)? as usize).copied()
}

/// Adds the SDK's parameters to a learner's own.
pub(crate) fn declare(mut parameters: Vec<Parameter>, has_step_size: bool) -> Vec<Parameter> {
    if has_step_size {
        // The learner's own come straight after alpha, where users look first.
        let mut step_size = StepSize::<AnyShape>::declare();
        parameters.insert(0, step_size.remove(0));
        parameters.extend(step_size);
        parameters.extend(InitialWeights::<AnyShape>::declare());
    }
    parameters
}

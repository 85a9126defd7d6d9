//! A learner's settings, and what is known of it before it has a shape.

use super::grouped::unmarked;
use super::schedule::StepSize;
use super::traits::{Abilities, Experience, Learner};
use super::weights::Linear;
use crate::abi::{Curves, FIRST_CURVE, Parameter, Slice, Statistic, Text, Value};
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
            parameters: declare::<L::Settings>(L::ABILITIES.has_step_size),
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
        let parameters = declare::<Own>(true);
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
        let declaration = Declaration::new(self.name, self.summary, parameters);
        if self.curves.is_empty() {
            return declaration;
        }
        let names = Vec::from_iter(self.curves.iter().map(|name| Text::new(name)));
        declaration.offers(Curves { names: Slice::new(names.leak()) })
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

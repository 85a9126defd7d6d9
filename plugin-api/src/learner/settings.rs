//! A learner's settings, and what is known of it before it has a shape.

use super::block::AnyShape;
use super::schedule::{Start, StepSize};
use super::{Experience, Lanes, Learner, Shape};
use crate::abi::{Parameter, Problem, Value};
use crate::{Column, Parameters};

/// The settings that the SDK adds to a learner's own.
pub(super) struct Added<S: Shape> {
    pub step_size: Option<StepSize<S>>,
    pub initial: Option<Lanes<S>>,
}

impl<S: Shape> Added<S> {
    /// Reads the learner's own as well.
    pub fn read<Own: Parameters>(
        has_step_size: bool,
        lanes: usize,
        values: &[Value<'_>],
    ) -> (Own, Self) {
        let columns = &mut Column::split(values, lanes);
        if !has_step_size {
            return (Own::read(columns), Self { step_size: None, initial: None });
        }
        let (alpha, own) = (columns.next(), Own::read(columns));
        let step_size = Some(StepSize::read(&mut alpha.into_iter().chain(&mut *columns)));
        (own, Self { step_size, initial: Start::read(columns).initial })
    }
}

/// What is the same in all a learner's shapes.
pub struct Outline {
    pub(super) name: &'static str,
    pub(super) summary: &'static str,
    pub(super) flags: u32,
    pub(super) parameters: Vec<Parameter>,
    pub(super) needs_history: bool,
    /// [`Parameters::mixes`], given the number of lanes and their values.
    pub(super) mixes: fn(&Problem, usize, usize, &[Value<'_>]) -> bool,
}

impl Outline {
    /// The outline of `L`.
    pub fn of<L: Learner<AnyShape, E>, E: Experience>() -> Self {
        let mut parameters = L::Settings::declare();
        if L::ABILITIES.step_size {
            // The learner's own come straight after alpha, where users look first.
            let own = parameters;
            parameters = [StepSize::<AnyShape>::declare(), Start::<AnyShape>::declare()].concat();
            parameters.splice(1..1, own);
        }
        Self {
            name: L::NAME,
            summary: L::SUMMARY,
            flags: L::ABILITIES.flags,
            parameters,
            needs_history: E::NEEDS_HISTORY,
            mixes: |problem, agreeing, lanes, values| {
                let mut own = Column::split(values, lanes).skip(L::ABILITIES.step_size.into());
                L::Settings::mixes(problem, agreeing, &mut own)
            },
        }
    }
}

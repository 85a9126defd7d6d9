//! The parameter ε.

use crate::abi::Parameter;
use crate::lanes::{Lanes, Shape};
use crate::{Column, Field};

/// The parameter ε. Declare it as `epsilon: Epsilon<S>`: its help, range and default come with it.
#[derive(Clone, Copy)]
pub struct Epsilon<S: Shape> {
    /// ε itself, for arithmetic.
    pub value: Lanes<S>,
}

impl<S: Shape> Field for Epsilon<S> {
    fn declare(name: &'static str, _: &'static str) -> Parameter {
        let help = "The chance of taking any action at random, and not the greedy one.";
        Lanes::<S>::declare(name, help).default(0.1).between(0, 1).adjustable()
    }

    fn read(column: Column<'_>) -> Self {
        Self { value: Lanes::read(column) }
    }
}

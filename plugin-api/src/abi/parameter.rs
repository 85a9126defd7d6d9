//! Declarations of parameters, and their values.

use super::{Slice, Text};

/// What a parameter holds.
pub type ParameterKind = u32;
/// A finite number, in `number`.
pub const REAL: ParameterKind = 0;
/// A whole number, in `number`.
pub const INTEGER: ParameterKind = 1;
/// True or false, as 1 or 0 in `number`.
pub const BOOLEAN: ParameterKind = 2;
/// Text, in `text`. If there are `choices` it is one of them, whose position is in `number`.
pub const TEXT: ParameterKind = 3;
/// A text file, which the host reads: its name in `text`, and its content as the only item.
pub const TEXT_FILE: ParameterKind = 4;
/// One or more pieces of text, in `items`. A list given to it is not a sweep.
pub const TEXT_LIST: ParameterKind = 5;

/// Flag: the scenario must give a value.
pub const REQUIRED: u32 = 1;
/// Flag: the value must be greater than `minimum`, not equal to it.
pub const ABOVE_MINIMUM: u32 = 2;
/// Flag, learners only: lanes of one bank may differ in it. It is set in all of them or in none.
pub const PER_LANE: u32 = 4;
/// Flag, with `PER_LANE`: lanes that agree on it are faster together, so the host puts them side
/// by side.
pub const GROUPED: u32 = 8;
/// Flag, learners only: it is numeric and may change between calls, so a strategy may select it.
pub const ADJUSTABLE: u32 = 16;
/// Flag, with `TEXT_LIST`: the scenario may give a mapping instead. `number` is then 1, and `items`
/// has keys and values in turn. A key whose value is a list comes once for each of its items.
pub const MAY_BE_MAPPING: u32 = 32;

/// A parameter's value, which the host has checked against the declaration.
#[repr(C)]
#[derive(Clone, Copy)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct Value<'a> {
    /// 0 if there is neither a value nor a default; otherwise 1.
    pub is_set: u32,
    /// See `ParameterKind`.
    pub number: f64,
    /// See `ParameterKind`.
    pub text: Text<'a>,
    /// See `ParameterKind`.
    pub items: Slice<'a, Text<'a>>,
}

/// The declaration of a parameter: the source of validation, help and the JSON Schema.
#[repr(C)]
#[derive(Clone, Copy)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct Parameter {
    /// Its key in a scenario: lower-case letters, digits and underscores.
    pub name: Text<'static>,
    /// One line of help.
    pub help: Text<'static>,
    /// What it holds.
    pub kind: ParameterKind,
    /// Any of `REQUIRED`, `ABOVE_MINIMUM`, `PER_LANE`, `GROUPED`, `ADJUSTABLE` and `MAY_BE_MAPPING`.
    pub flags: u32,
    /// The least number allowed; may be minus infinity.
    pub minimum: f64,
    /// The greatest number allowed; may be infinity.
    pub maximum: f64,
    /// The texts allowed; empty for any.
    pub choices: Slice<'static, Text<'static>>,
    /// The value when the scenario gives none.
    pub fallback: Value<'static>,
}

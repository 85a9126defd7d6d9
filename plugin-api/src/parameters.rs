//! Parameters, declared once as the fields of a structure.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use crate::abi::{self, Parameter, Slice, Text, Value};

/// Declares a plugin's parameters. A field's doc comment is its help, its type says what it
/// holds, and what follows `=` are methods of [`Parameter`].
///
/// ```
/// tdlab_plugin_api::parameters! {
///     pub struct Settings {
///         /// Cells along each side.
///         size: u32 = default(16).at_least(2),
///         /// Where to start, if not in the corner.
///         start: Option<u32>,
///     }
/// }
/// ```
///
/// A learner's structure is written `Settings<S>`. Its [`Lanes<S>`](crate::Lanes) fields may differ
/// between the lanes of a bank, and the host keeps all others equal.
#[macro_export]
macro_rules! parameters {
    ($visibility:vis struct $name:ident $(<$shape:ident>)? { $(
        $(#[doc = $help:literal])*
        $field:ident: $type:ty $(= $($rule:ident $arguments:tt).+)?,
    )* }) => {
        $visibility struct $name $(<$shape: $crate::Shape>)? {
            $($(#[doc = $help])* pub $field: $type,)*
        }

        impl $(<$shape: $crate::Shape>)? $crate::Parameters for $name $(<$shape>)? {
            fn declare() -> Vec<$crate::Parameter> {
                vec![$(
                    <$type as $crate::Field>::declare(stringify!($field), concat!($($help),*))
                        $($(.$rule $arguments)+)?
                ),*]
            }

            fn read(_columns: &mut dyn Iterator<Item = $crate::Column<'_>>) -> Self {
                Self { $($field: $crate::Field::read(_columns.next().expect("a column each")),)* }
            }
        }
    };
}

/// Declares one parameter as a type, for several plugins to share. Its doc comment is its help.
///
/// ```
/// # use tdlab_plugin_api::prelude::*;
/// parameter! {
///     /// Step size of the policy.
///     pub struct ActorAlpha<S>(Lanes<S>) = default(0.1).at_least(0);
/// }
/// ```
#[macro_export]
macro_rules! parameter {
    (
        $(#[doc = $help:literal])*
        $visibility:vis struct $name:ident $(<$shape:ident>)? ($type:ty) $(= $($rule:ident $arguments:tt).+)?;
    ) => {
        $(#[doc = $help])*
        #[derive(Clone, Copy)]
        $visibility struct $name $(<$shape: $crate::Shape>)? {
            /// The value itself.
            pub value: $type,
        }

        impl $(<$shape: $crate::Shape>)? $crate::Field for $name $(<$shape>)? {
            fn declare(name: &'static str, _: &'static str) -> $crate::Parameter {
                <$type as $crate::Field>::declare(name, concat!($($help),*)) $($(.$rule $arguments)+)?
            }

            fn read(column: $crate::Column<'_>) -> Self {
                Self { value: $crate::Field::read(column) }
            }
        }
    };
}

/// A structure of parameters: see [`parameters!`].
pub trait Parameters: Sized {
    /// The fields' declarations.
    fn declare() -> Vec<Parameter>;
    /// Takes a column for each field.
    fn read(columns: &mut dyn Iterator<Item = Column<'_>>) -> Self;
}

impl Parameters for () {
    fn declare() -> Vec<Parameter> {
        Vec::new()
    }

    fn read(_: &mut dyn Iterator<Item = Column<'_>>) -> Self {}
}

/// One parameter's values, across the lanes.
#[derive(Clone, Copy)]
pub struct Column<'a> {
    values: &'a [Value<'a>],
    stride: usize,
}

impl<'a> Column<'a> {
    /// Splits the values of `lanes` lanes, which come lane after lane.
    pub fn split(values: &'a [Value<'a>], lanes: usize) -> impl Iterator<Item = Self> {
        let stride = values.len() / lanes;
        (0..stride).map(move |first| Self { values: &values[first..], stride })
    }

    /// A lane's value. Lanes past the last, which fill up a vector, repeat the first.
    pub fn lane(self, lane: usize) -> Value<'a> {
        *self.values.get(lane * self.stride).unwrap_or(&self.values[0])
    }

    /// Each lane's number.
    pub(crate) fn numbers(self) -> impl Iterator<Item = f64> {
        self.values.iter().step_by(self.stride).map(|value| value.number)
    }

    pub(crate) fn bounds(self) -> Bounds {
        Bounds {
            least: self.numbers().fold(f64::INFINITY, f64::min),
            greatest: self.numbers().fold(f64::NEG_INFINITY, f64::max),
        }
    }
}

/// The ends of a set of numbers.
#[derive(Clone, Copy)]
pub struct Bounds {
    pub least: f64,
    pub greatest: f64,
}

impl Bounds {
    #[inline(always)]
    pub const fn of_one(number: f64) -> Self {
        Self { least: number, greatest: number }
    }
}

/// A type that a parameter can have. The SDK knows λ and n by their declarations alone, so a type
/// that wraps another needs nothing but these two methods.
pub trait Field {
    /// The declaration, before the author's own rules.
    fn declare(name: &'static str, help: &'static str) -> Parameter;
    /// Reads values that the host has checked.
    fn read(column: Column<'_>) -> Self;
}

/// A text file that the scenario names. The host has read it, and notes its hash in the results.
pub struct File {
    /// The name to use in messages.
    pub name: String,
    /// The content.
    pub text: String,
}

/// Keys with their values, in the order given. A key whose value is a list comes once for each of
/// its items. If the scenario gives a list and no mapping, its items are keys with no values.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Mapping {
    /// Each key and its value.
    pub pairs: Vec<(String, Option<String>)>,
}

impl Mapping {
    fn of(value: Value<'_>) -> Self {
        let text = |item: &Text<'_>| item.get().to_owned();
        let width = if value.number == 0.0 { 1 } else { 2 };
        let pairs = value.items.get().chunks(width);
        Self { pairs: pairs.map(|pair| (text(&pair[0]), pair.get(1).map(text))).collect() }
    }
}

/// Which of the texts given to [`Parameter::one_of`] was chosen, counting from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Choice(pub u32);

macro_rules! fields {
    ($($type:ty: $kind:ident $(.$rule:ident $arguments:tt)*, |$value:ident| $read:expr;)*) => {$(
        impl Field for $type {
            fn declare(name: &'static str, help: &'static str) -> Parameter {
                Parameter::new(name, help, abi::$kind) $(.$rule $arguments)*
            }

            fn read(column: Column<'_>) -> Self {
                let $value = column.lane(0);
                $read
            }
        }
    )*};
}

fields! {
    f64: REAL, |value| value.number;
    u32: INTEGER.between(0, u32::MAX), |value| value.number as u32;
    bool: BOOLEAN, |value| value.number != 0.0;
    Choice: TEXT, |value| Choice(value.number as u32);
    String: TEXT, |value| value.text.get().to_owned();
    Vec<String>: TEXT_LIST, |value| value.items.get().iter().map(|item| item.get().into()).collect();
    Mapping: TEXT_LIST.with(abi::MAY_BE_MAPPING), |value| Mapping::of(value);
    File: TEXT_FILE, |value| {
        File { name: value.text.get().into(), text: value.items.get()[0].get().into() }
    };
}

impl<T: Field> Field for Option<T> {
    fn declare(name: &'static str, help: &'static str) -> Parameter {
        T::declare(name, help).optional()
    }

    fn read(column: Column<'_>) -> Self {
        (column.lane(0).is_set != 0).then(|| T::read(column))
    }
}

impl Value<'_> {
    /// No value.
    pub const UNSET: Self =
        Self { is_set: 0, number: 0.0, text: Text::new(""), items: Slice::new(&[]) };

    /// A number, or a boolean as 1 or 0.
    pub const fn number(number: f64) -> Self {
        Self { is_set: 1, number, ..Self::UNSET }
    }
}

impl Parameter {
    /// A required parameter with no bounds.
    pub fn new(name: &'static str, help: &'static str, kind: abi::ParameterKind) -> Self {
        Self {
            name: Text::new(name),
            help: Text::new(help.trim()),
            kind,
            flags: abi::REQUIRED,
            minimum: f64::NEG_INFINITY,
            maximum: f64::INFINITY,
            choices: Slice::new(&[]),
            fallback: Value::UNSET,
        }
    }

    /// The number or boolean to use when the scenario gives none.
    pub fn default(self, value: impl Into<f64>) -> Self {
        Self { fallback: Value::number(value.into()), ..self.optional() }
    }

    /// Allows only these texts, of which the first is the default.
    pub fn one_of<const N: usize>(self, choices: [&'static str; N]) -> Self {
        // Declarations last as long as the library, so each list is kept only once.
        static LISTS: Mutex<BTreeMap<Vec<&str>, &[Text<'_>]>> = Mutex::new(BTreeMap::new());
        let mut lists = LISTS.lock().unwrap_or_else(PoisonError::into_inner);
        let choices = *lists
            .entry(choices.into())
            .or_insert_with(|| Vec::from(choices.map(Text::new)).leak());
        let fallback = Value { is_set: 1, text: choices[0], ..Value::UNSET };
        Self { choices: Slice::new(choices), fallback, ..self.optional() }
    }

    /// Allows `minimum` and more.
    pub fn at_least(self, minimum: impl Into<f64>) -> Self {
        Self { minimum: minimum.into(), ..self }
    }

    /// Allows only more than `minimum`.
    pub fn above(self, minimum: impl Into<f64>) -> Self {
        self.at_least(minimum).with(abi::ABOVE_MINIMUM)
    }

    /// Allows `maximum` and less.
    pub fn at_most(self, maximum: impl Into<f64>) -> Self {
        Self { maximum: maximum.into(), ..self }
    }

    /// Allows `minimum`, `maximum` and all between.
    pub fn between(self, minimum: impl Into<f64>, maximum: impl Into<f64>) -> Self {
        self.at_least(minimum).at_most(maximum)
    }

    /// Lets a strategy select it, and so change it between two steps.
    pub fn adjustable(self) -> Self {
        self.with(abi::ADJUSTABLE)
    }

    /// Whether a number is within its bounds, and whole if it must be.
    pub fn allows(&self, number: f64) -> bool {
        (self.minimum..=self.maximum).contains(&number)
            && !(self.has(abi::ABOVE_MINIMUM) && number == self.minimum)
            && (self.kind != abi::INTEGER || number.fract() == 0.0)
    }

    /// Whether it has one of the ABI's flags.
    pub fn has(&self, flag: u32) -> bool {
        self.flags & flag != 0
    }

    pub(crate) fn with(self, flags: u32) -> Self {
        Self { flags: self.flags | flags, ..self }
    }

    fn optional(self) -> Self {
        Self { flags: self.flags & !abi::REQUIRED, ..self }
    }
}

//! What a cell calls a state or an action, whichever way it is spelt.

use std::borrow::Cow;
use std::fmt;
use std::sync::LazyLock;

use ordered_float::OrderedFloat;
use regex_lite::Regex;
use unicode_normalization::UnicodeNormalization;

/// A float holds every whole number up to this one.
const EXACT_WHOLE: f64 = (1_u64 << 53) as f64;

/// `np.int64(3)`, and `np.True_`, as Python prints them inside a tuple.
static NUMPY_SCALAR: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?:np|numpy)\.(?:(?:u?int|float|bool|str)\w*\(([^()]*)\)|(True|False)_)";
    Regex::new(pattern).expect("the pattern is valid")
});

/// A state or an action. Two spellings of one thing are equal.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Label {
    /// A blank cell, or NaN.
    Missing,
    /// `3`, `3.0`, `[3]` or `np.int64(3)`.
    Whole(i128),
    /// A fraction, or several numbers: `(0, 1)`, `[0.11 -0.52]` or `array([0., 1.])`.
    Point(Box<[OrderedFloat<f64>]>),
    /// Anything else, in Unicode's composed form.
    Name(String),
}

impl Label {
    /// Reads a cell's text.
    pub fn parse(text: &str) -> Self {
        if let Ok(whole) = text.parse() {
            return Self::Whole(whole);
        }
        if let Ok(number) = text.parse() {
            return Self::of_numbers(vec![number]);
        }
        let text = unwrap_scalars(text);
        match parse_vector(&text) {
            Some(numbers) => Self::of_numbers(numbers),
            None if text.is_empty() => Self::Missing,
            None => Self::Name(text.nfc().collect()),
        }
    }

    /// The label of a state that takes several cells.
    pub(super) fn join(parts: Vec<Self>) -> Self {
        if parts.contains(&Self::Missing) {
            return Self::Missing;
        }
        let exact = |part: &Self| match part {
            Self::Whole(whole) if whole.unsigned_abs() as f64 > EXACT_WHOLE => None,
            Self::Name(name) => Some(vec![parse_coordinate(name)?]),
            _ => Some(part.coordinates()),
        };
        match parts.iter().map(exact).collect::<Option<Vec<_>>>() {
            Some(numbers) => Self::of_numbers(numbers.concat()),
            None => Self::Name(tuple(&parts)),
        }
    }

    fn of_numbers(numbers: Vec<f64>) -> Self {
        match numbers[..] {
            _ if numbers.iter().any(|number| !number.is_finite()) => Self::Missing,
            [number] if number.fract() == 0.0 => Self::Whole(number as i128),
            // Adding 0 turns -0 into 0.
            _ => Self::Point(numbers.iter().map(|number| OrderedFloat(number + 0.0)).collect()),
        }
    }

    /// Its value, if it is one number.
    pub fn number(&self) -> Option<f64> {
        match self {
            Self::Whole(whole) => Some(*whole as f64),
            Self::Point(point) if point.len() == 1 => Some(point[0].0),
            _ => None,
        }
    }

    /// Its value, if it is a whole number from 0 and below `count`.
    pub fn index_below(&self, count: u32) -> Option<u32> {
        let Self::Whole(whole) = *self else { return None };
        u32::try_from(whole).ok().filter(|&index| index < count)
    }

    /// Its numbers. A name has none.
    pub fn coordinates(&self) -> Vec<f64> {
        match self {
            Self::Point(point) => point.iter().map(|number| number.0).collect(),
            _ => self.number().into_iter().collect(),
        }
    }

    /// Whether it has a number that is not whole.
    pub fn is_fractional(&self) -> bool {
        matches!(self, Self::Point(point) if point.iter().any(|number| number.fract() != 0.0))
    }
}

impl fmt::Display for Label {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Missing => Ok(()),
            Self::Whole(whole) => write!(formatter, "{whole}"),
            Self::Point(point) if point.len() == 1 => write!(formatter, "{}", point[0]),
            Self::Point(point) => formatter.write_str(&tuple(point)),
            Self::Name(name) => formatter.write_str(name),
        }
    }
}

fn tuple(parts: &[impl ToString]) -> String {
    format!("({})", Vec::from_iter(parts.iter().map(ToString::to_string)).join(", "))
}

fn unwrap_scalars(text: &str) -> Cow<'_, str> {
    let has_any = text.contains("np.") || text.contains("numpy.");
    if has_any { NUMPY_SCALAR.replace_all(text, "$1$2") } else { text.into() }
}

/// Nested lists are no vector: flattened, `((1, 2), (3,))` would be `((1,), (2, 3))`.
fn parse_vector(text: &str) -> Option<Vec<f64>> {
    let wrappers = ["array(", "np.array(", "Array(", "tensor("];
    let unwrapped = wrappers.iter().find_map(|it| text.strip_circumfix(it, ')'));
    let inside = unwrapped.unwrap_or(text);
    // What follows an array's numbers is options, such as `dtype=float32`.
    let first_option = unwrapped.and_then(|inside| inside[..inside.find('=')?].rfind(','));
    let mut inside = inside[..first_option.unwrap_or(inside.len())].trim();
    while let Some(inner) = inside.strip_circumfix(['(', '['], [')', ']']) {
        inside = inner.trim();
    }
    // Accountants write a negative number so, and Python would write a comma.
    if text.starts_with('(') && !text.contains([',', ' ', '[']) {
        return None;
    }
    if inside == text && !text.contains([',', ' ']) {
        return text.replace('−', "-").parse().ok().map(|number| vec![number]);
    }
    let items = inside.split(|letter: char| letter == ',' || letter.is_whitespace());
    let numbers = items.filter(|item| !item.is_empty()).map(parse_coordinate);
    numbers.collect::<Option<Vec<f64>>>().filter(|numbers| !numbers.is_empty())
}

fn parse_coordinate(text: &str) -> Option<f64> {
    // Two long ids could round to one float.
    let is_rounded = |number: f64| number.abs() >= EXACT_WHOLE && text.parse::<i128>().is_ok();
    match text.parse() {
        Ok(number) => (!is_rounded(number)).then_some(number),
        Err(_) => text.to_lowercase().parse::<bool>().ok().map(f64::from),
    }
}

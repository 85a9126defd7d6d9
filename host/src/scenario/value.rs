//! One value of a parameter, checked against its declaration.

use anyhow::Result;
use itertools::Itertools;
use tdlab_plugin_api::abi::{self, Parameter};

use super::cursor::Cursor;
use crate::plugins::Setting;
use crate::text::exact;

/// What a parameter allows, in words.
pub fn allowed(parameter: &Parameter) -> String {
    let noun = match parameter.kind {
        abi::REAL => "a number",
        abi::INTEGER => "a whole number",
        abi::BOOLEAN => return "true or false".to_owned(),
        abi::TEXT_FILE => return "a file".to_owned(),
        abi::TEXT_LIST if parameter.has(abi::MAY_BE_MAPPING) => {
            return "a mapping or a list".to_owned();
        }
        abi::TEXT_LIST => return "a value or a list".to_owned(),
        _ if parameter.choices.get().is_empty() => return "text".to_owned(),
        _ => return parameter.choices.get().iter().map(|choice| choice.get()).join(" or "),
    };
    let least = exact(parameter.minimum);
    let most = exact(parameter.maximum);
    let has_least = parameter.minimum.is_finite();
    let has_most = parameter.maximum.is_finite();
    match (has_least, parameter.has(abi::ABOVE_MINIMUM), has_most) {
        (true, false, true) => format!("{noun} from {least} to {most}"),
        (true, true, true) => format!("{noun} above {least}, up to {most}"),
        (true, false, false) => format!("{noun}, {least} or more"),
        (true, true, false) => format!("{noun} above {least}"),
        (false, _, true) => format!("{noun} up to {most}"),
        (false, _, false) => noun.to_owned(),
    }
}

pub(super) fn single(value: &Cursor<'_>, parameter: &Parameter) -> Result<Setting> {
    let choices = parameter.choices.get().iter().map(|name| name.get()).collect_vec();
    Ok(match parameter.kind {
        abi::BOOLEAN => {
            Setting::Flag(value.flag().ok_or_else(|| value.invalid(&allowed(parameter)))?)
        }
        abi::TEXT_FILE => Setting::File(value.file()?),
        abi::TEXT if choices.is_empty() => Setting::Text(value.text()?.into()),
        abi::TEXT => Setting::Text(choices[value.position_among(choices.iter().copied())?].into()),
        _ => Setting::Number(number(value, parameter)?),
    })
}

pub(super) fn number(value: &Cursor<'_>, parameter: &Parameter) -> Result<f64> {
    let note = match value.number() {
        Some(number) if parameter.allows(number) => return Ok(number),
        Some(number) if parameter.kind == abi::INTEGER && number > parameter.maximum => {
            " (the limit)"
        }
        _ => "",
    };
    Err(value.invalid(&format!("{}{note}", allowed(parameter))))
}

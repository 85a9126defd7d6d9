//! The values of one parameter: a single one, a list, or a range.

use anyhow::Result;
use itertools::Itertools;
use tdlab_plugin_api::abi::{self, Parameter};

use super::document::Cursor;
use super::yaml::Node;
use crate::limits::CONFIGURATIONS;
use crate::plugins::Setting;
use crate::text::exact;

pub(super) const RANGE_KEYS: [&str; 5] = ["from", "to", "step", "points", "scale"];

/// Whether the value is written as a sweep, even one of a single point.
pub(super) fn is_sweep(value: &Cursor<'_>, parameter: &Parameter) -> bool {
    parameter.kind != abi::TEXT_LIST && matches!(value.node, Node::List(_) | Node::Map(_))
}

/// Each different value, in the order given.
pub(super) fn values(value: &Cursor<'_>, parameter: &Parameter) -> Result<Vec<Setting>> {
    let items = value.items();
    if items.is_empty() {
        return Err(value.invalid(&allowed(parameter)));
    }
    if parameter.kind == abi::TEXT_LIST {
        return Ok(vec![Setting::List(items.iter().map(Cursor::text).collect::<Result<_>>()?)]);
    }
    let mut settings = Vec::new();
    for item in &items {
        match (item.node, parameter.kind) {
            (Node::Map(_), abi::REAL | abi::INTEGER) => settings.extend(range(item, parameter)?),
            _ => settings.push(single(item, parameter)?),
        }
        CONFIGURATIONS.check(settings.len() as f64).map_err(|error| value.place.refusal(error))?;
    }
    Ok(settings.into_iter().unique_by(Setting::identity).collect())
}

/// What a parameter allows, in words.
pub fn allowed(parameter: &Parameter) -> String {
    let noun = match parameter.kind {
        abi::REAL => "a number",
        abi::INTEGER => "a whole number",
        abi::BOOLEAN => return "true or false".to_owned(),
        abi::TEXT_FILE => return "a file".to_owned(),
        abi::TEXT_LIST => return "a value or a list".to_owned(),
        _ if parameter.choices.get().is_empty() => return "text".to_owned(),
        _ => return parameter.choices.get().iter().map(|choice| choice.get()).join(" or "),
    };
    let (least, most) = (exact(parameter.minimum), exact(parameter.maximum));
    let (has_least, has_most) = (parameter.minimum.is_finite(), parameter.maximum.is_finite());
    match (has_least, parameter.has(abi::ABOVE_MINIMUM), has_most) {
        (true, false, true) => format!("{noun} from {least} to {most}"),
        (true, true, true) => format!("{noun} above {least}, up to {most}"),
        (true, false, false) => format!("{noun}, {least} or more"),
        (true, true, false) => format!("{noun} above {least}"),
        (false, _, true) => format!("{noun} up to {most}"),
        (false, _, false) => noun.to_owned(),
    }
}

fn single(value: &Cursor<'_>, parameter: &Parameter) -> Result<Setting> {
    let choices = parameter.choices.get().iter().map(|it| (it.get(), it.get())).collect_vec();
    Ok(match parameter.kind {
        abi::BOOLEAN => {
            Setting::Flag(value.flag().ok_or_else(|| value.invalid(&allowed(parameter)))?)
        }
        abi::TEXT_FILE => Setting::File(value.file()?),
        abi::TEXT if choices.is_empty() => Setting::Text(value.text()?.into()),
        abi::TEXT => Setting::Text(value.choice(&choices)?.into()),
        _ => Setting::Number(number(value, parameter)?),
    })
}

fn number(value: &Cursor<'_>, parameter: &Parameter) -> Result<f64> {
    value.number().filter(|&number| parameter.allows(number)).ok_or_else(|| {
        let past_limit = parameter.kind == abi::INTEGER && value.number() > Some(parameter.maximum);
        value.invalid(&(allowed(parameter) + if past_limit { " (the limit)" } else { "" }))
    })
}

fn range(range: &Cursor<'_>, parameter: &Parameter) -> Result<Vec<Setting>> {
    let [Some(from), Some(to), step, points, scale] = range.fields(RANGE_KEYS)? else {
        return Err(range.place.refusal("a range needs `from` and `to`"));
    };
    let (from, to) = (number(&from, parameter)?, number(&to, parameter)?);
    let scales = [("linear", false), ("log", true)];
    let log = scale.map_or(Ok(false), |scale| scale.choice(&scales))?;
    let whole = parameter.kind == abi::INTEGER;
    if log && (from <= 0.0 || to <= 0.0 || points.is_none()) {
        return Err(range.place.refusal("a log range needs `points`, and ends above 0"));
    }
    let span = if log { to.ln() - from.ln() } else { to - from };
    let step = match (step, points) {
        (None, Some(points)) => span.abs() / (points.whole(2, CONFIGURATIONS.most)? - 1) as f64,
        (None, None) if whole => 1.0,
        (Some(step), None) => (step.number().map(f64::abs))
            .filter(|&size| size > 0.0 && (!whole || size.fract() == 0.0))
            .ok_or_else(|| {
                step.invalid(if whole { "a whole number above 0" } else { "a number above 0" })
            })?,
        _ => return Err(range.place.refusal("a range needs either `step` or `points`")),
    };
    let before_end = if span == 0.0 { 0.0 } else { (span.abs() / step - 1e-9).ceil().max(1.0) };
    let size = if span.is_finite() { before_end } else { f64::INFINITY };
    CONFIGURATIONS.check(size).map_err(|error| range.place.refusal(error))?;

    let point = |index: usize| {
        let shift = index as f64 * step.copysign(span);
        let point = if log { (from.ln() + shift).exp() } else { from + shift };
        let magnitude = if log { point } else { from.abs().max(to.abs()) };
        let point = if whole { point.round() } else { tidy(point, magnitude) };
        if index == 0 { from } else { point.clamp(from.min(to), from.max(to)) }
    };
    Ok((0..before_end as usize).map(point).chain([to]).map(Setting::Number).collect())
}

/// Rounds to 13 digits of `magnitude`, which gives the decimal that a person expects.
fn tidy(number: f64, magnitude: f64) -> f64 {
    let decimals = (12.0 - magnitude.log10().floor()).clamp(0.0, 320.0) as usize;
    format!("{number:.decimals$}").parse().unwrap_or(number) + 0.0
}

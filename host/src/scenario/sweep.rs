//! The values of one parameter: a single one, or a list of values and ranges.

use anyhow::Result;
use itertools::Itertools;
use tdlab_plugin_api::abi::{self, Parameter};

use super::cursor::Cursor;
use super::range;
use super::value::{allowed, single};
use super::yaml::Node;
use crate::limits::CONFIGURATIONS;
use crate::plugins::Setting;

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
        if parameter.has(abi::MAY_BE_MAPPING) && matches!(value.node, Node::Map(_)) {
            return Ok(vec![Setting::Mapping(value.mapping()?.into())]);
        }
        let texts = items.iter().map(Cursor::text).collect::<Result<_>>()?;
        return Ok(vec![Setting::List(texts)]);
    }
    let mut settings = Vec::new();
    for item in &items {
        match (item.node, parameter.kind) {
            (Node::Map(_), _) if holds_a_list(item)? => {
                let name = parameter.name.get();
                let advice =
                    format!("to sweep some values, write their list alone: `{name}: [a, b]`");
                return Err(item.place.refusal(advice));
            }
            (Node::Map(_), abi::REAL | abi::INTEGER) => {
                settings.extend(range::points(item, parameter)?)
            }
            _ => settings.push(single(item, parameter)?),
        }
        CONFIGURATIONS.check(settings.len() as f64).map_err(|error| value.place.refusal(error))?;
    }
    Ok(settings.into_iter().unique_by(Setting::identity).collect())
}

/// As in `{values: [a, b]}`, which is how some other tools write a sweep.
fn holds_a_list(mapping: &Cursor<'_>) -> Result<bool> {
    Ok(mapping.pairs()?.iter().any(|(_, value)| matches!(value.node, Node::List(_))))
}

//! Checks on what a plugin says of itself.

use anyhow::{Result, bail, ensure};
use itertools::Itertools;
use tdlab_plugin_api::abi::{self, Parameter, Plugin};

use super::Kind;
use crate::text::is_name;

pub(super) fn check(plugin: &Plugin) -> Result<Kind> {
    ensure!(
        is_name(plugin.name.get(), '-'),
        "a name must be lower-case letters, digits and hyphens"
    );
    let (kind, complete) = match (plugin.environment, plugin.learner, plugin.strategy) {
        (Some(it), None, None) => {
            let streams = [it.open.is_some(), it.fill.is_some(), it.close.is_some()];
            let core = [it.create.is_some(), it.describe.is_some(), it.destroy.is_some()];
            (Kind::Environment, [streams, core].concat())
        }
        (None, Some(it), None) => {
            let life =
                [it.create.is_some(), it.reset.is_some(), it.learn.is_some(), it.destroy.is_some()];
            let rest = [
                it.predict.is_some(),
                it.weights.is_some(),
                it.statistic.is_some(),
                it.adjust.is_some(),
            ];
            (Kind::Learner, [life, rest].concat())
        }
        (None, None, Some(it)) => {
            let life = [it.create.is_some(), it.ask.is_some(), it.tell.is_some()];
            let rest = [it.recommend.is_some(), it.diagnose.is_some(), it.destroy.is_some()];
            (Kind::Strategy, [life, rest].concat())
        }
        _ => bail!("exactly one of its three tables must be set"),
    };
    ensure!(!complete.contains(&false), "a function in its table is null");
    let parameters = plugin.parameters.get();
    if let Some(name) = parameters.iter().map(|it| it.name.get()).duplicates().next() {
        bail!(
            "the parameter `{name}` is declared twice; the SDK itself declares alpha and initial"
        );
    }
    for parameter in parameters {
        if let Some(fault) = fault_of(parameter) {
            bail!("the parameter `{}` {fault}", parameter.name.get());
        }
    }
    Ok(kind)
}

fn fault_of(parameter: &Parameter) -> Option<&'static str> {
    let (name, default) = (parameter.name.get(), parameter.fallback);
    let numeric = matches!(parameter.kind, abi::REAL | abi::INTEGER);
    Some(if !is_name(name, '_') || ["use", "label"].contains(&name) {
        "must be named with lower-case letters, digits and underscores, and not `use` or `label`"
    } else if parameter.kind > abi::TEXT_LIST {
        "is of an unknown kind"
    } else if numeric && !(parameter.minimum..).contains(&parameter.maximum) {
        "has a minimum above its maximum"
    } else if numeric && default.is_set != 0 && !parameter.allows(default.number) {
        "has a default outside its own bounds"
    } else if !numeric && parameter.has(abi::ADJUSTABLE | abi::PER_LANE) {
        "is not a number, so it can be neither adjustable nor per lane"
    } else {
        return None;
    })
}

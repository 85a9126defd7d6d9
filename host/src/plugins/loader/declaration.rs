//! Checks on what a plugin says of itself.

use anyhow::{Result, bail, ensure};
use itertools::{AllEqualValueError, Itertools};
use tdlab_plugin_api::abi::{self, Parameter, Plugin};

use super::plugin::Kind;
use crate::text::is_name;

/// Returns the plugin's kind, on which its table and its extensions must agree.
pub(super) fn check(plugin: &Plugin, extension_kinds: &[Kind]) -> Result<Kind> {
    ensure!(
        is_name(plugin.name.get(), '-'),
        "a name must be lower-case letters, digits and hyphens"
    );
    let mut kinds = check_table(plugin)?.into_iter().chain(extension_kinds.iter().copied());
    let kind = match kinds.all_equal_value() {
        Ok(kind) => kind,
        Err(AllEqualValueError(None)) => {
            bail!("it has no table, and no extension that gives it a kind in this tdlab")
        }
        Err(AllEqualValueError(Some([first, second]))) => {
            bail!("it is of two kinds, {first} and {second}")
        }
    };
    check_parameters(plugin.parameters.get())?;
    Ok(kind)
}

/// Returns the kind of its table, if it has one.
fn check_table(plugin: &Plugin) -> Result<Option<Kind>> {
    macro_rules! all_set {
        ($table:ident: $($function:ident),+) => {
            $(ensure!(
                $table.$function.is_some(),
                concat!("the function `", stringify!($function), "` in its table is null")
            );)+
        };
    }
    match (plugin.environment, plugin.learner, plugin.strategy) {
        (None, None, None) => Ok(None),
        (Some(table), None, None) => {
            all_set!(table: create, describe, open, fill, close, destroy);
            Ok(Some(Kind::Environment))
        }
        (None, Some(table), None) => {
            all_set!(table: create, reset, learn, predict, weights, statistic, adjust, destroy);
            Ok(Some(Kind::Learner))
        }
        (None, None, Some(table)) => {
            all_set!(table: create, ask, tell, recommend, diagnose, destroy);
            Ok(Some(Kind::Strategy))
        }
        _ => bail!("only one of its three tables may be set"),
    }
}

fn check_parameters(parameters: &[Parameter]) -> Result<()> {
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
    Ok(())
}

fn fault_of(parameter: &Parameter) -> Option<&'static str> {
    let name = parameter.name.get();
    let default = parameter.fallback;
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

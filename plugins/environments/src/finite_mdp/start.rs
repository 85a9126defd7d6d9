//! Where a model's episodes start.

use tdlab_plugin_api::table::{Label, normalise, parse_number};
use tdlab_plugin_api::{Mapping, Result};

use super::rows::Model;
use crate::labels::{LabelId, Numbering};

/// Each first state with its chance, which is above 0.
pub(super) fn chances(
    given: Option<Mapping>,
    model: &Model,
    numbering: &Numbering,
) -> Result<Vec<(LabelId, f64)>> {
    let Some(Mapping { pairs }) = given else { return Ok(vec![(default(model, numbering)?, 1.0)]) };
    if pairs.iter().all(|(_, chance)| chance.is_none()) {
        check_is_no_distribution(&Vec::from_iter(pairs.iter().map(|(state, _)| state.as_str())))?;
    }
    let mut chances = Vec::new();
    for (state, chance) in &pairs {
        let chance = match chance {
            Some(text) => parse_number(text).filter(|chance| *chance >= 0.0).ok_or(format!(
                "the chance of starting in `{state}` is `{text}`, which is no probability"
            ))?,
            None => 1.0 / pairs.len() as f64,
        };
        if chance > 0.0 {
            let id =
                model.states.find(state).ok_or(format!("it has no state `{state}` to start in"))?;
            chances.push((id, chance));
        }
    }
    if pairs.iter().any(|(_, chance)| chance.is_some()) {
        normalise(chances.iter_mut().map(|(_, chance)| chance))
            .map_err(|sum| format!("the probabilities in `start` sum to {sum}, not 1"))?;
    }
    Ok(chances)
}

fn default(model: &Model, numbering: &Numbering) -> Result<LabelId> {
    let states = &model.states;
    if !numbering.names.is_empty() {
        return Ok(states.find("0").unwrap_or(model.rows[0].state));
    }
    // If 0 is terminal, state 1 is only its neighbour.
    let mentions_zero = model.rows.iter().any(|row| *states.get(row.next) == Label::Whole(0));
    let first = states.find("0").or(states.find("1").filter(|_| !mentions_zero));
    let has_rows = |state: &LabelId| model.rows.iter().any(|row| row.state == *state);
    let fault = "it has no rows for state 0, the default start; set `start`";
    first.filter(has_rows).ok_or(fault.into())
}

/// `[1.0, 0.0]` and `[0, 1, 0]` are a probability for each state, and `[1, 0]` is two states.
fn check_is_no_distribution(items: &[&str]) -> Result<()> {
    let numbers = items.iter().map(|item| parse_number(item).filter(|number| *number >= 0.0));
    let Some(mut numbers) = numbers.collect::<Option<Vec<f64>>>() else { return Ok(()) };
    let has_decimals = items.iter().any(|item| item.contains(['.', '/']));
    if items.len() > 1 && (has_decimals || items.len() > 2) && normalise(&mut numbers).is_ok() {
        return Err("a list in `start` names states, and this one looks like probabilities; give \
                    each with its state, as in `start: {0: 0.75, 1: 0.25}`"
            .into());
    }
    Ok(())
}

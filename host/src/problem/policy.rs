//! The target and behaviour policies, as a row of action probabilities for each state.

use anyhow::Result;
use itertools::Itertools;
use tdlab_plugin_api::abi::Description;
use tdlab_plugin_api::table::Label;

use super::{ProblemSetup, policy_file};
use crate::error::{refusal, refuse};
use crate::plugins::loader::Environment;
use crate::scenario::Policy;
use crate::warnings::warn;

/// Probabilities that differ by less than this share are the same, but for rounding.
const ROUNDING: f64 = 1e-12;

/// Both are empty for a recording.
#[derive(Default)]
pub(super) struct Policies {
    pub target: Vec<f64>,
    pub behaviour: Vec<f64>,
}

pub(super) fn resolve(environment: &Environment, setup: &ProblemSetup<'_>) -> Result<Policies> {
    let description = environment.description();
    if description.recorded_steps > 0 {
        if setup.target.is_some() || setup.behaviour.is_some() {
            refuse!(
                "a recording's policy is in the past; give its importance ratios in a `rho` column"
            );
        }
        return Ok(Policies::default());
    }
    let target = choose(environment, setup.target, description.target.get())?;
    let target = target.unwrap_or_else(|| uniform(description));
    let behaviour = choose(environment, setup.behaviour, description.behaviour.get())?;
    let behaviour = behaviour.unwrap_or_else(|| target.clone());
    Ok(Policies { target, behaviour })
}

/// With continuous observations each has one row, or is empty: the target for the environment's
/// own, which may differ from place to place, and the behaviour for the target.
pub(super) fn resolve_continuous(
    description: &Description<'_>,
    setup: &ProblemSetup<'_>,
) -> Result<Policies> {
    let row = |given: Option<&Policy>, own: &[f64]| match given {
        Some(Policy::File(_)) => {
            refuse!(
                "a file gives a row for each state, and these observations are continuous; give one list of probabilities"
            )
        }
        Some(Policy::Everywhere(row)) => {
            check_width(row, description.actions as usize).map(|()| row.clone())
        }
        None => Ok(own.to_vec()),
    };
    let target = row(setup.target, description.target.get())?;
    let mut behaviour = row(setup.behaviour, description.behaviour.get())?;
    if behaviour == target {
        behaviour.clear();
    }
    let is_missed = |&action: &usize| behaviour[action] == 0.0 && target.get(action) != Some(&0.0);
    if let Some(action) = (0..behaviour.len()).find(is_missed) {
        let name = description.action_name(action as u32);
        refuse!("the behaviour policy never takes action {name}, which the target policy may take");
    }
    Ok(Policies { target, behaviour })
}

fn check_width(row: &[f64], actions: usize) -> Result<()> {
    if row.len() != actions {
        refuse!("{} probabilities were given, but there are {actions} actions", row.len())
    }
    Ok(())
}

/// The policy that the scenario gives, or else the environment's own, if it has one.
fn choose(
    environment: &Environment,
    given: Option<&Policy>,
    own: &[f64],
) -> Result<Option<Vec<f64>>> {
    let description = environment.description();
    let states = description.states as usize;
    let actions = description.actions as usize;
    match given {
        Some(Policy::File(file)) => policy_file::read(environment, file).map(Some).map_err(refusal),
        Some(Policy::Everywhere(row)) => Ok(Some(by_action(environment, row)?.repeat(states))),
        None if own.is_empty() => Ok(None),
        // It has one row for all states, or one for each.
        None => Ok(Some(own.repeat(states * actions / own.len()))),
    }
}

/// A list may leave out the actions that no state offers, such as 0 if they count from 1.
fn by_action(environment: &Environment, list: &[f64]) -> Result<Vec<f64>> {
    let description = environment.description();
    let names = description.action_names.get().iter().map(|name| name.get());
    let has_no_order = names.clone().any(|name| Label::parse(name).number().is_none());
    if environment.state_notes().is_some() && has_no_order && !list.iter().all_equal() {
        let order = names.format(", ");
        warn(format_args!("a policy's list follows the table's order of actions: {order}"));
    }
    if list.len() == description.actions as usize {
        return Ok(list.to_vec());
    }
    let exists =
        |&action: &u32| (0..description.states).any(|state| is_offered(description, state, action));
    let actions = (0..description.actions).filter(exists).collect_vec();
    check_width(list, actions.len())?;
    let mut row = vec![0.0; description.actions as usize];
    for (action, &chance) in actions.into_iter().zip(list) {
        row[action as usize] = chance;
    }
    Ok(row)
}

pub(super) fn is_offered(description: &Description<'_>, state: u32, action: u32) -> bool {
    !description.has_model() || !description.outcomes(state, action).is_empty()
}

pub(super) fn uniform(description: &Description<'_>) -> Vec<f64> {
    let row = |state| {
        let offered = (0..description.actions)
            .map(move |action| f64::from(is_offered(description, state, action)));
        let count = offered.clone().sum::<f64>().max(1.0);
        offered.map(move |offered| offered / count)
    };
    (0..description.states).flat_map(row).collect()
}

/// A fault of the model's, whatever the policy, in the states that it reaches.
pub(super) fn check_moves(description: &Description<'_>, states: &[u32]) -> Result<()> {
    let has_moves =
        |state: u32| (0..description.actions).any(|action| is_offered(description, state, action));
    match states.iter().find(|&&state| !has_moves(state)) {
        Some(&state) => refuse!(
            "state {} can be reached but has no moves; if it is terminal, mark the transitions into it as terminated",
            description.state_name(state)
        ),
        None => Ok(()),
    }
}

/// Checks the policies in the states that matter, and returns whether they differ there.
pub(super) fn check(
    description: &Description<'_>,
    states: impl Iterator<Item = u32>,
    policies: &Policies,
) -> Result<bool> {
    let actions = description.actions as usize;
    let mut differ = false;
    for state in states {
        let row_start = state as usize * actions;
        let target = &policies.target[row_start..][..actions];
        let behaviour = &policies.behaviour[row_start..][..actions];
        let name = || description.state_name(state);
        if [target, behaviour].iter().any(|row| row.iter().all(|&chance| chance == 0.0)) {
            refuse!("state {} can be reached, but the policy has no action for it", name());
        }
        for (action, (&wanted, &taken)) in (0..).zip(target.iter().zip(behaviour)) {
            let pair = || format!("action {} in state {}", description.action_name(action), name());
            if wanted + taken > 0.0 && !is_offered(description, state, action) {
                refuse!("the policy takes {}, which that state does not offer", pair());
            }
            if wanted > 0.0 && taken == 0.0 {
                refuse!(
                    "the behaviour policy never takes {}, which the target policy takes",
                    pair()
                );
            }
            differ |= (wanted - taken).abs() > ROUNDING * wanted;
        }
    }
    Ok(differ)
}

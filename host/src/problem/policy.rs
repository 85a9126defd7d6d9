//! The target and behaviour policies, as a row of action probabilities for each state.

use anyhow::Result;
use tdlab_plugin_api::abi::Description;
use tdlab_plugin_api::table::{Record, Table, normalise, would_be_ignored};

use super::lookup::Lookup;
use crate::error::{refusal, refuse};
use crate::files::Input;
use crate::scenario::{Policy, Scenario};

/// Probabilities that differ by less than this share are the same, but for rounding.
const ROUNDING: f64 = 1e-12;

/// Both are empty for a recording.
#[derive(Default)]
pub(super) struct Policies {
    pub target: Vec<f64>,
    pub behaviour: Vec<f64>,
}

pub(super) fn resolve(description: &Description<'_>, scenario: &Scenario) -> Result<Policies> {
    if description.recorded_steps > 0 {
        if scenario.target.is_some() || scenario.behaviour.is_some() {
            refuse!(
                "a recording's policy is in the past; give its importance ratios in a `rho` column"
            );
        }
        return Ok(Policies::default());
    }
    let target = choose(description, scenario.target.as_ref(), description.target.get())?;
    let target = target.unwrap_or_else(|| uniform(description));
    let behaviour = choose(description, scenario.behaviour.as_ref(), description.behaviour.get())?;
    let behaviour = behaviour.unwrap_or_else(|| target.clone());
    Ok(Policies { target, behaviour })
}

/// With continuous observations each has one row, or is empty: the target for the environment's
/// own, which may differ from place to place, and the behaviour for the target.
pub(super) fn resolve_continuous(
    description: &Description<'_>,
    scenario: &Scenario,
) -> Result<Policies> {
    let row = |given: &Option<Policy>, own: &[f64]| match given {
        Some(Policy::File(_)) => {
            refuse!(
                "a file gives a row for each state, and these observations are continuous; give one list of probabilities"
            )
        }
        Some(Policy::Everywhere(row)) => check_width(description, row).map(|()| row.clone()),
        None => Ok(own.to_vec()),
    };
    let target = row(&scenario.target, description.target.get())?;
    let mut behaviour = row(&scenario.behaviour, description.behaviour.get())?;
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

fn check_width(description: &Description<'_>, row: &[f64]) -> Result<()> {
    let actions = description.actions as usize;
    if row.len() != actions {
        refuse!("{} probabilities were given, but there are {actions} actions", row.len())
    }
    Ok(())
}

/// The policy that the scenario gives, or else the environment's own, if it has one.
fn choose(
    description: &Description<'_>,
    given: Option<&Policy>,
    own: &[f64],
) -> Result<Option<Vec<f64>>> {
    let states = description.states as usize;
    let actions = description.actions as usize;
    match given {
        Some(Policy::File(file)) => read(description, file).map(Some).map_err(refusal),
        Some(Policy::Everywhere(row)) => {
            check_width(description, row).map(|()| Some(row.repeat(states)))
        }
        None if own.is_empty() => Ok(None),
        // It has one row for all states, or one for each.
        None => Ok(Some(own.repeat(states * actions / own.len()))),
    }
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

fn read(description: &Description<'_>, file: &Input) -> Result<Vec<f64>, String> {
    let (table, [state, action]) =
        Table::with_columns(&file.name, &file.text, ["state", "action"])?;
    let probability = table.optional_column("probability", &["prob", "chance"])?;
    let states = Lookup::new(description.state_names, description.states);
    let actions = Lookup::new(description.action_names, description.actions);
    let width = description.actions as usize;
    let mut given = vec![None; description.states as usize * width];
    table.for_each(|row| {
        let pair = states.find(row, state)? * width + actions.find(row, action)?;
        let chance = match probability {
            Some(column) => row.probability(column)?,
            None => check_is_certain(&table, row, [state, action]).map(|()| 1.0)?,
        };
        match given[pair].replace(chance) {
            Some(_) => Err(row.error("this state and action are given twice")),
            None => Ok(()),
        }
    })?;
    for (state, row) in (0..).zip(given.chunks_mut(width)) {
        let listed = row.iter().flatten().count();
        if listed > 1 && probability.is_none() {
            let state = description.state_name(state);
            return Err(format!(
                "{}: state {state} has several actions, but no column is called `probability`",
                file.name
            ));
        }
        if listed > 0
            && let Err(sum) = normalise(row.iter_mut().flatten())
        {
            let state = description.state_name(state);
            return Err(format!(
                "{}: the probabilities of state {state} sum to {sum}, not 1",
                file.name
            ));
        }
    }
    Ok(given.into_iter().map(|chance| chance.unwrap_or(0.0)).collect())
}

/// In a table with no `probability`, no other column may stand for one.
fn check_is_certain(table: &Table<'_>, row: &Record<'_>, used: [usize; 2]) -> Result<(), String> {
    let is_fraction = |&column: &usize| row.probability(column).is_ok_and(|it| it.fract() != 0.0);
    let mut others = (0..table.header().len()).filter(|column| !used.contains(column));
    let Some(column) = others.find(is_fraction) else { return Ok(()) };
    Err(row.error(would_be_ignored(&table.header()[column], "probability")))
}

//! A user's table of a policy: a row for each state and action.

use itertools::Itertools;
use tdlab_plugin_api::Mapping;
use tdlab_plugin_api::table::roles::{ACTION, PROBABILITY, STATE};
use tdlab_plugin_api::table::{Table, UnreadColumn, normalise};

use super::lookup::{Lookup, StateLookup};
use crate::plugins::loader::Environment;
use crate::scenario::PolicyFile;

pub(super) fn read(environment: &Environment, policy: &PolicyFile) -> Result<Vec<f64>, String> {
    let description = environment.description();
    let PolicyFile { file, columns } = policy;
    let read = |mapping| {
        Table::with_columns(&file.name, &file.text, &[&STATE, &ACTION], &[&PROBABILITY], mapping)
    };
    // pandas saves the states as a column with no name, if they are its index.
    let by_index = Mapping { pairs: vec![(STATE.name.to_owned(), Some(String::new()))] };
    let (table, columns) = read(columns).or_else(|fault| read(&by_index).map_err(|_| fault))?;
    let probability = columns.of(&PROBABILITY);
    let mut unread = UnreadColumn::all_in(&table, &columns);
    unread.retain(|_| probability.is_none());
    let states = StateLookup::new(environment);
    let actions = Lookup::new(description.action_names, description.actions);
    let width = description.actions as usize;
    let mut given = vec![None; description.states as usize * width];
    table.for_each(|row| {
        let Some(state) = states.find(row, columns.all_of(&STATE))? else { return Ok(()) };
        let action = actions.find(row, columns.all_of(&ACTION))?;
        let chance = probability.map_or(Ok(1.0), |column| row.probability(column))?;
        for column in &mut unread {
            column.observe(row);
        }
        match given[state * width + action].replace(chance) {
            Some(_) => Err(row.error("this state and action are given twice")),
            None => Ok(()),
        }
    })?;
    UnreadColumn::refuse(&table, &unread.iter().filter_map(doubt_about).collect_vec())?;

    for (state, row) in (0..).zip(given.chunks_mut(width)) {
        let state = || description.state_name(state);
        if probability.is_none() && row.iter().flatten().count() > 1 {
            return Err(table.error(format_args!(
                "state {} has several actions, but no column is called `probability`",
                state()
            )));
        }
        // A state with no action matters only if it can be reached.
        if row.iter().flatten().any(|&chance| chance > 0.0) {
            normalise(row.iter_mut().flatten()).map_err(|sum| {
                table.error(format_args!(
                    "the probabilities of state {} sum to {sum}, not 1",
                    state()
                ))
            })?;
        }
    }
    Ok(given.into_iter().map(|chance| chance.unwrap_or(0.0)).collect())
}

/// In a table with no `probability`, no other column may stand for one.
fn doubt_about(column: &UnreadColumn) -> Option<(&UnreadColumn, String)> {
    let contents = &column.contents;
    let holds_chances = contents.has_fraction && !contents.has_negative && contents.mean()? <= 1.0;
    let remedy = column.mapped_to(PROBABILITY.name);
    let doubt = format!(
        "could be the `probability`. If it is, give the policy as `{{file: NAME, columns: …}}` with {remedy}"
    );
    holds_chances.then_some((column, doubt))
}

//! A user's table of features: a row of numbers for each state, in order unless they name it.

mod order;
mod rows;

use itertools::Itertools;
use rows::FeatureRow;
use tdlab_plugin_api::table::Table;
use tdlab_plugin_api::{Features, Mapping};

use super::Problem;
use super::lookup::StateLookup;
use crate::files::Input;

pub(super) fn read(problem: &Problem, file: &Input, mapping: &Mapping) -> Result<Features, String> {
    let description = problem.description();
    let table = Table::of_numbers(&file.name, &file.text)?;
    let lookup = StateLookup::new(&problem.environment);
    let (columns, mut rows) = rows::read(&table, mapping, &lookup)?;
    if columns.features.is_empty() {
        return Err(table.error("no column holds features"));
    }
    if columns.state.is_empty() {
        order::check_for_ids(&table, &columns, &rows)?;
        let numbered = order::number_rows(&mut rows, &table, &problem.environment, &lookup);
        numbered.map_err(|fault| table.error(fault))?;
    }

    let count = rows[0].values.len() as u32;
    let mut by_state = vec![None; description.states as usize];
    for FeatureRow { state, values, .. } in rows {
        if by_state.get_mut(state).is_some_and(|row| row.replace(values).is_some()) {
            let state = description.state_name(state as u32);
            return Err(table.error(format_args!("state {state} has two rows of features")));
        }
    }
    let lacking = problem.states_in_use().into_iter().find(|&it| by_state[it as usize].is_none());
    if let Some(state) = lacking {
        let state = description.state_name(state);
        return Err(table.error(format_args!("state {state} has no row of features")));
    }
    let entries = |values: Option<Vec<f64>>| {
        (0..).zip(values.unwrap_or_default()).filter(|&(_, value)| value != 0.0).collect_vec()
    };
    Ok(Features::new(count, by_state.into_iter().map(entries)))
}

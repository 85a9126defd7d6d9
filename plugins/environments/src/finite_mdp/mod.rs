//! The user's own model, from a table.

mod absorbing;
mod rows;
mod start;

use rows::{Model, Row};
use rustc_hash::FxHashSet;
use tdlab_plugin_api::prelude::*;
use tdlab_plugin_api::table::{Table, normalise};
use tdlab_plugin_api::{LentFile, Mapping};

use crate::labels::LabelId;

parameters! {
    pub struct Settings {
        /// A table with the columns state, action, probability, next_state, reward, terminated.
        file: LentFile,
        /// The first state, a list of equally likely ones, or a mapping from states to probabilities. Default: 0, or the first.
        start: Option<Mapping>,
        /// The file's own names for columns, as in {state: from}, and those to `ignore`.
        columns: Option<Mapping>,
    }
}

pub struct FiniteMdp;

impl Environment for FiniteMdp {
    const NAME: &str = "finite-mdp";
    const SUMMARY: &str = "Your own MDP, from a table of its transitions";
    type Settings = Settings;

    fn build(Settings { file, start, columns }: Settings) -> Result<World> {
        file.read(|text| {
            let (table, model) =
                rows::read(&file.name, text, &columns.unwrap_or_default(), start.is_some())?;
            build(&table, model, start)
        })
    }
}

fn build(table: &Table<'_>, mut model: Model, start: Option<Mapping>) -> Result<World> {
    let states = model.states.number(table)?;
    let actions = model.actions.number(table)?;
    let limit = World::MAX_OUTCOMES;
    if u64::from(states.count) * u64::from(actions.count) > limit {
        return Err(table.error(format_args!("states × actions is over the limit of {limit}")));
    }
    let pair_of = |row: &Row| (states.of(row.state), actions.of(row.action));
    let start = start::chances(start, &model, &states).map_err(|fault| table.error(fault))?;
    let first_states = Vec::from_iter(start.iter().map(|&(state, _)| state));
    absorbing::end_episodes(&mut model.rows, &first_states);
    model.rows.sort_by_key(pair_of);
    normalise_pairs(&mut model).map_err(|fault| table.error(fault))?;

    let outcome_of = |row: &Row| {
        let outcome =
            if row.is_terminal { Outcome::end() } else { Outcome::to(states.of(row.next)) };
        outcome.paying(row.reward).with_chance(row.probability)
    };
    let mut rest = model.rows.as_slice();
    let world = World::from_model(states.count, actions.count, |state, action| {
        let count = rest.iter().take_while(|row| pair_of(row) == (state, action)).count();
        let pair = rest.split_off(..count).filter(|pair| is_offered(pair));
        pair.unwrap_or_default().iter().map(outcome_of)
    });
    let terminal = terminal_states(&model.rows, &first_states);
    let notes = model.states.state_notes(&states, terminal.into_iter());
    let start = start.iter().map(|&(state, chance)| (states.of(state), chance));
    Ok(world.start_with_chances(start).state_notes(notes).names(states.names, actions.names))
}

/// The rows of each state and action must be together.
fn normalise_pairs(model: &mut Model) -> Result<()> {
    let pairs = model.rows.chunk_by_mut(|a, b| (a.state, a.action) == (b.state, b.action));
    for pair in pairs.filter(|pair| is_offered(pair)) {
        if let Err(sum) = normalise(pair.iter_mut().map(|row| &mut row.probability)) {
            let state = model.states.name(pair[0].state);
            let action = model.actions.name(pair[0].action);
            return Err(format!(
                "the probabilities of state {state}, action {action} sum to {sum}, not 1"
            ));
        }
    }
    Ok(())
}

/// A dense table has rows for an action that its state lacks, with probabilities of 0.
fn is_offered(pair: &[Row]) -> bool {
    pair.iter().any(Row::is_possible)
}

/// Those that episodes reach only as they end, whether or not they have rows of their own.
fn terminal_states(rows: &[Row], first_states: &[LabelId]) -> Vec<LabelId> {
    let moves = rows.iter().filter(|row| !row.is_terminal && row.is_possible());
    let mut others = FxHashSet::from_iter(moves.map(|row| row.next));
    others.extend(first_states);
    let endings = rows.iter().filter(|row| row.is_terminal);
    endings.map(|row| row.next).filter(|&state| others.insert(state)).collect()
}

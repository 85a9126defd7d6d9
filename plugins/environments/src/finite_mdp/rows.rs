//! Reading a model's table.

use tdlab_plugin_api::table::roles::{
    ACTION, DONE, NEXT_STATE, PROBABILITY, REWARD, STATE, TERMINATED,
};
use tdlab_plugin_api::table::{Role, Table, UnreadColumn, normalise};
use tdlab_plugin_api::{Mapping, Result};

use crate::labels::{LabelId, Labels};

const REQUIRED: [&Role; 5] = [&STATE, &ACTION, &PROBABILITY, &NEXT_STATE, &REWARD];

const START: Role = Role::new("start", "");

pub(super) struct Row {
    pub state: LabelId,
    pub action: LabelId,
    pub next: LabelId,
    /// It belongs to the transition: the state that it leads to may have moves of its own.
    pub is_terminal: bool,
    pub probability: f64,
    pub reward: f64,
}

impl Row {
    pub fn is_possible(&self) -> bool {
        self.probability > 0.0
    }
}

#[derive(Default)]
pub(super) struct Model {
    pub rows: Vec<Row>,
    pub states: Labels,
    pub actions: Labels,
}

pub(super) fn read<'a>(
    name: &'a str,
    text: &'a str,
    mapping: &Mapping,
    has_start: bool,
) -> Result<(Table<'a>, Model)> {
    let found = Table::with_columns(name, text, &REQUIRED, &[&TERMINATED, &DONE], mapping);
    let (table, columns) = found.map_err(|error| explain_matrix(name, text).unwrap_or(error))?;
    let [state, action, probability, next, reward] = REQUIRED.map(|role| columns.all_of(role));
    // A model has no time limit, so all that is done has terminated.
    let terminated = columns.of(&TERMINATED).or(columns.of(&DONE));
    let mut unread = UnreadColumn::all_in(&table, &columns);
    let could_be_start =
        |column: &UnreadColumn| !has_start && column.is_named_like(&START, &["start", "init"]);
    unread.retain(|column| terminated.is_none() || could_be_start(column));

    let mut model = Model::default();
    table.for_each(|record| {
        let row = Row {
            state: model.states.note(record, state),
            action: model.actions.note(record, action),
            next: model.states.note(record, next),
            is_terminal: record.flag(terminated)?,
            probability: record.probability(probability[0])?,
            reward: record.number(reward[0])?,
        };
        model.states.mark_used(row.state, record.line());
        model.actions.mark_used(row.action, record.line());
        if !row.is_terminal {
            model.states.mark_used(row.next, record.line());
        }
        model.rows.push(row);
        for column in &mut unread {
            column.observe(record);
        }
        Ok(())
    })?;

    let doubts = unread.iter().filter_map(|column| {
        if could_be_start(column) {
            return Some((
                column,
                "could say where episodes start. If it does, give that in `start`".into(),
            ));
        }
        let remedy = column.mapped_to(TERMINATED.name);
        let doubt =
            format!("could be `terminated`. If it is true where episodes end, say {remedy}");
        column.could_be_ending().then_some((column, doubt))
    });
    UnreadColumn::refuse(&table, &Vec::from_iter(doubts))?;
    model.states.check_states(&table)?;
    model.actions.check(&table, "action")?;
    Ok((table, model))
}

fn explain_matrix(name: &str, text: &str) -> Option<String> {
    is_transition_matrix(name, text).ok()?.then(|| {
        let columns = REQUIRED.map(|role| role.name).join(", ");
        format!("{name}: this is a matrix; write one row for each transition, with the columns {columns}")
    })
}

/// Whether it has n rows, each of which ends with n probabilities that sum to 1.
fn is_transition_matrix(name: &str, text: &str) -> Result<bool> {
    let table = Table::of_numbers(name, text)?;
    let mut states = 0;
    table.for_each(|_| {
        states += 1;
        Ok(())
    })?;
    let mut is_matrix = states > 1;
    table.for_each(|row| {
        let columns = row.width().saturating_sub(states)..row.width();
        let mut chances = columns.map(|at| row.probability(at)).collect::<Result<Vec<f64>>>()?;
        is_matrix &= chances.len() == states && normalise(&mut chances).is_ok();
        Ok(())
    })?;
    Ok(is_matrix)
}

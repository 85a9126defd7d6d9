//! Which state each row is for, in a table of features that has no column to say.

use itertools::Itertools;
use tdlab_plugin_api::table::roles::spelling;
use tdlab_plugin_api::table::{Label, Table};

use super::rows::{FeatureColumns, FeatureRow};
use crate::plugins::loader::Environment;
use crate::problem::lookup::StateLookup;

/// With fewer rows, any binary feature looks like a count.
const FEWEST_IDS: usize = 3;

/// Refuses a feature that could be the states' ids.
pub(super) fn check_for_ids(
    table: &Table<'_>,
    columns: &FeatureColumns,
    rows: &[FeatureRow],
) -> Result<(), String> {
    if table.header().is_empty() || columns.are_listed {
        return Ok(());
    }
    for (feature, &column) in columns.features.iter().enumerate() {
        let name = &table.header()[column];
        let cells = rows.iter().map(|row| row.values[feature]).collect_vec();
        let is_first_of_several = feature == 0 && columns.features.len() > 1;
        if could_be_ids(name, &cells, is_first_of_several) {
            return Err(table.error(format_args!(
                "the column `{name}` could say which state each row is for. If it does, say \
                 `columns: {{state: {name:?}}}`. If the rows are in the states' order, list the \
                 features: `columns: {{features: [{name:?}, …]}}`"
            )));
        }
    }
    Ok(())
}

fn could_be_ids(name: &str, cells: &[f64], is_first_of_several: bool) -> bool {
    let sorted = cells.iter().copied().sorted_by(f64::total_cmp).collect_vec();
    let are_whole = sorted.iter().all(|cell| cell.fract() == 0.0);
    let are_distinct = sorted.iter().tuple_windows().all(|(a, b)| a != b);
    let spelt = spelling(name);
    let is_named_so =
        ["id", "idx", "index", "state", "node"].iter().any(|end| spelt.ends_with(end));
    let counts = [0.0, 1.0].contains(&sorted[0])
        && sorted[sorted.len() - 1] - sorted[0] == (sorted.len() - 1) as f64;
    // In order and further right, it is likelier a position.
    let is_placed_so =
        cells.len() >= FEWEST_IDS && counts && (is_first_of_several || sorted != cells);
    are_whole && are_distinct && (is_named_so || is_placed_so)
}

/// Gives each row its state, and drops a header of numbers.
pub(super) fn number_rows(
    rows: &mut Vec<FeatureRow>,
    table: &Table<'_>,
    environment: &Environment,
    lookup: &StateLookup,
) -> Result<(), String> {
    if !environment.description().state_names.get().is_empty() {
        return Err("the states have names, so it needs a `state` column".into());
    }
    if !rows.is_sorted_by_key(|row| row.label) {
        return Err(
            "the rows are not in the order of their index; sort them, or call that column `state`"
                .into(),
        );
    }
    let spans = Spans::of(environment, lookup);
    if table.header().is_empty() && has_numbered_header(rows, &spans)? {
        rows.remove(0);
    }
    let first = match spans.first_states(rows.len())[..] {
        [first] => first,
        [] => {
            let states = spans.states - spans.first_state;
            let remedy = if environment.description().recorded_steps > 0 {
                "If the log misses some states, give their number in `states`"
            } else {
                "Give it a `state` column"
            };
            return Err(format!("there are {states} states, but {} rows. {remedy}", rows.len()));
        }
        _ => {
            return Err(
                "its rows could be for the states from 0 or from 1; give it a `state` column"
                    .into(),
            );
        }
    };
    for (state, row) in (first..).zip(rows) {
        row.state = state;
    }
    Ok(())
}

/// The runs of state numbers that a table may cover.
struct Spans {
    first_state: usize,
    states: usize,
    /// Increasing.
    terminal: Vec<usize>,
}

impl Spans {
    fn of(environment: &Environment, lookup: &StateLookup) -> Self {
        let number = |label: &Label| label.index_below(u32::MAX).map(|number| number as usize);
        Self {
            first_state: environment.first_state() as usize,
            states: environment.description().states as usize,
            terminal: lookup.terminal.iter().filter_map(number).sorted().collect(),
        }
    }

    /// Where so many rows could start.
    fn first_states(&self, rows: usize) -> Vec<usize> {
        let with_terminal = self.terminal.last().map_or(0, |last| last + 1).max(self.states);
        let inner =
            self.terminal.iter().filter(|&&state| (self.first_state..self.states).contains(&state));
        let inner = inner.copied().collect_vec();
        // Terminal states that have numbers can be left out only if they come last.
        let come_last = inner.first().is_some_and(|first| first + inner.len() == self.states);
        let without_terminal = if come_last { inner[0] } else { self.states };
        let has_zero = self.first_state == 0 || self.terminal.first() == Some(&0);
        let fits = |&first: &usize| {
            let end = first + rows;
            end == self.states
                || (end == with_terminal && (first == 0) == has_zero)
                || (end == without_terminal && first == self.first_state)
        };
        (0..=self.first_state).filter(fits).collect()
    }
}

/// pandas names columns 0, 1, 2…, which could also be a state's features. An error if in doubt.
fn has_numbered_header(rows: &[FeatureRow], spans: &Spans) -> Result<bool, &'static str> {
    let first = &rows[0];
    let counts_up = (0..).zip(&first.values).all(|(column, &value)| value == f64::from(column));
    if first.is_decimal || !counts_up {
        return Ok(false);
    }
    let width = first.values.len();
    let stands_out = rows[1..].iter().all(|row| row.is_decimal);
    let has_extra_row = !spans.first_states(rows.len() - 1).is_empty();
    if has_extra_row && (stands_out || width > 2) {
        Ok(true)
    } else if has_extra_row {
        Err("there may be one row too many; if the first is a header, give the columns names")
    } else if stands_out && width > 1 {
        Err("the first row looks like a header, but then the rows are not one for each state; \
             if it holds features, write them with decimal points")
    } else {
        Ok(false)
    }
}

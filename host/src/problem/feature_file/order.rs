//! Which state each row is for, in a table of features that has no column to say.

use itertools::Itertools;
use tdlab_plugin_api::table::roles::spelling;
use tdlab_plugin_api::table::{Label, Table, yaml_text};

use super::rows::{FeatureColumns, FeatureRow};
use crate::plugins::loader::Environment;
use crate::problem::lookup::StateLookup;
use crate::warnings::warn;

/// With fewer rows, any binary feature looks like a count.
const FEWEST_IDS: usize = 3;

/// How the names start of features that may well count up, as a position does.
const FEATURE_NAMES: [&str; 5] = ["x", "f", "phi", "pos", "linear"];

/// Refuses a feature that could be the states' ids.
pub(super) fn check_for_ids(
    table: &Table<'_>,
    columns: &FeatureColumns,
    rows: &[FeatureRow],
) -> Result<(), String> {
    let cells_of = |feature: usize| rows.iter().map(|row| row.values[feature]).collect_vec();
    let has_one_number_each = rows[0].values.len() == columns.features.len();
    if columns.are_listed || !has_one_number_each {
        return Ok(());
    }
    if table.header().is_empty() {
        if columns.features.len() > 1 && is_count(&cells_of(0)) {
            warn(table.error("its first column is taken for a feature; if it is the state, add a header that says so"));
        }
        return Ok(());
    }
    for (feature, &column) in columns.features.iter().enumerate() {
        let name = &table.header()[column];
        if could_be_ids(name, &cells_of(feature), columns.features.len() == 1) {
            let key = yaml_text(name);
            return Err(table.error(format_args!(
                "the column `{name}` could say which state each row is for. If it does, say \
                 `columns: {{state: {key}}}`. If it is a feature, list all the features: \
                 `columns: {{features: [{key}, …]}}`. If it is neither, say `columns: {{ignore: {key}}}`"
            )));
        }
    }
    Ok(())
}

fn could_be_ids(name: &str, cells: &[f64], is_alone: bool) -> bool {
    let spelt = spelling(name);
    let is_named_id =
        ["id", "idx", "index", "state", "node"].iter().any(|end| spelt.ends_with(end));
    if is_named_id {
        return cells.iter().all(|cell| cell.fract() == 0.0)
            && cells.iter().map(|cell| cell.to_bits()).all_unique();
    }
    let is_named_feature = FEATURE_NAMES.iter().any(|start| spelt.starts_with(start));
    let sorted = cells.iter().copied().sorted_by(f64::total_cmp).collect_vec();
    is_count(&sorted) && !is_alone && (sorted != cells || !is_named_feature)
}

/// Whether they count up from 0 or from 1.
fn is_count(cells: &[f64]) -> bool {
    cells.len() >= FEWEST_IDS
        && [0.0, 1.0].contains(&cells[0])
        && cells.iter().tuple_windows().all(|(a, b)| a + 1.0 == *b)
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

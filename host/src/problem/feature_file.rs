//! A user's table of features: a row of numbers for each state, in order unless they name it.

use itertools::Itertools;
use tdlab_plugin_api::Features;
use tdlab_plugin_api::abi::Description;
use tdlab_plugin_api::table::{Record, Table, is_row_label};

use super::lookup::Lookup;
use crate::files::Input;

/// What the column of states may be called, the likeliest first.
const STATE_COLUMNS: [&str; 6] = ["state", "states", "s", "state_id", "state_index", "id"];

/// What each column is for.
struct ColumnRoles {
    state: Option<usize>,
    /// Where pandas or R saved the rows' numbers.
    labels: Option<usize>,
    features: Vec<usize>,
    remarks: Vec<RemarkColumn>,
}

/// A column whose first cell is no number.
struct RemarkColumn {
    column: usize,
    /// What to say of that cell if a later one is a number after all.
    error: String,
}

struct FeatureRow {
    state: usize,
    label: Option<f64>,
    values: Vec<f64>,
    /// Whether every number is written with a decimal point.
    is_decimal: bool,
}

pub(super) fn read(description: &Description<'_>, file: &Input) -> Result<Features, String> {
    let name = &file.name;
    let states = description.states as usize;
    let table = Table::of_numbers(name, &file.text)?;
    let lookup = Lookup::new(description.state_names, description.states);
    let (columns, mut rows) = read_rows(&table, &lookup)?;
    for remark in &columns.remarks {
        let column = &table.header()[remark.column];
        tracing::warn!("{name}: the column `{column}` has no numbers, so it is no feature");
    }
    if columns.state.is_none() && !description.state_names.get().is_empty() {
        return Err(format!("{name}: the states have names, so it needs a `state` column"));
    }
    if columns.state.is_none() && !rows.is_sorted_by_key(|row| row.label) {
        return Err(format!(
            "{name}: the rows are not in the order of their index; sort them, or call that column `state`"
        ));
    }
    if table.header().is_empty()
        && has_numbered_header(&rows, states).map_err(|cause| format!("{name}: {cause}"))?
    {
        rows.remove(0);
    }
    rows.sort_by_key(|row| row.state);
    let is_repeated = rows.windows(2).any(|pair| pair[0].state == pair[1].state);
    if rows.len() != states || is_repeated || columns.features.is_empty() {
        return Err(format!(
            "{name}: each of the {states} states needs one row of features, and there are {} rows",
            rows.len()
        ));
    }
    let entries = |row: FeatureRow| (0..).zip(row.values).filter(|&(_, value)| value != 0.0);
    Ok(Features::new(columns.features.len() as u32, rows.into_iter().map(entries)))
}

fn read_rows(
    table: &Table<'_>,
    lookup: &Lookup<'_>,
) -> Result<(ColumnRoles, Vec<FeatureRow>), String> {
    let mut columns = None;
    let mut rows = Vec::new();
    table.for_each(|row| {
        let columns = columns.get_or_insert_with(|| ColumnRoles::new(table.header(), row));
        let expected = columns.features.len();
        let width = row.width();
        if table.header().is_empty() && width != expected {
            let message = format!("the first row has {expected} numbers, but this has {width}");
            return Err(row.error(message));
        }
        rows.push(columns.read(row, lookup, rows.len())?);
        Ok(())
    })?;
    Ok((columns.expect("a table has rows"), rows))
}

impl ColumnRoles {
    fn new(header: &[String], first_row: &Record<'_>) -> Self {
        if header.is_empty() {
            let features = (0..first_row.width()).collect();
            return Self { state: None, labels: None, features, remarks: Vec::new() };
        }
        let position_of = |wanted: &str| header.iter().position(|name| name == wanted);
        let state = STATE_COLUMNS.into_iter().find_map(position_of);
        let labels = header.iter().position(|name| is_row_label(name));
        let mut features = Vec::new();
        let mut remarks = Vec::new();
        for (column, name) in header.iter().enumerate() {
            if Some(column) == state || is_row_label(name) {
                continue;
            }
            if first_row.number(column).is_ok() {
                features.push(column);
            } else {
                remarks.push(RemarkColumn { column, error: first_row.invalid(column, "a number") });
            }
        }
        Self { state, labels, features, remarks }
    }

    fn read(
        &self,
        row: &Record<'_>,
        lookup: &Lookup<'_>,
        position: usize,
    ) -> Result<FeatureRow, String> {
        for remark in &self.remarks {
            if row.number(remark.column).is_ok() {
                return Err(remark.error.clone());
            }
        }
        let state = match self.state {
            Some(column) => lookup.find(row, column)?,
            None => position,
        };
        Ok(FeatureRow {
            state,
            label: self.labels.and_then(|column| row.text(column).parse().ok()),
            values: self.features.iter().map(|&column| row.number(column)).try_collect()?,
            is_decimal: self.features.iter().all(|&column| row.text(column).contains('.')),
        })
    }
}

/// pandas names columns 0, 1, 2…, which could also be a state's features. An error if in doubt.
fn has_numbered_header(rows: &[FeatureRow], states: usize) -> Result<bool, &'static str> {
    let first = &rows[0];
    let counts_up = (0..).zip(&first.values).all(|(column, &value)| value == f64::from(column));
    if first.is_decimal || !counts_up {
        return Ok(false);
    }
    let width = first.values.len();
    let stands_out = rows[1..].iter().all(|row| row.is_decimal);
    let has_extra_row = rows.len() == states + 1;
    if has_extra_row && (stands_out || width > 2) {
        Ok(true)
    } else if has_extra_row {
        Err("there is one row too many; if the first is a header, give the columns names")
    } else if stands_out && width > 1 {
        Err("the first row looks like a header, but then the rows are not one for each state; \
             if it holds features, write them with decimal points")
    } else {
        Ok(false)
    }
}

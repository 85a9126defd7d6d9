//! What each column of a table of features is for, and the numbers in its rows.

use itertools::Itertools;
use tdlab_plugin_api::Mapping;
use tdlab_plugin_api::table::{Columns, Record, Role, Table, is_row_label};

use crate::problem::lookup::StateLookup;
use crate::warnings::warn;

/// Single letters are common names for features, so it has fewer spellings than in other tables.
const STATE: Role = Role::new("state", "s id stateid stateidx stateindex idstate").vector();
/// If the user lists them, no other column is one.
const FEATURES: Role = Role::new("features", "").vector();

pub(super) struct FeatureColumns {
    /// Empty if the rows go by their order.
    pub state: Vec<usize>,
    pub features: Vec<usize>,
    /// Whether the user has said which the features are.
    pub are_listed: bool,
    /// Where pandas or R saved the rows' numbers.
    labels: Option<usize>,
    remarks: Vec<RemarkColumn>,
}

/// A column whose first cell is no number.
struct RemarkColumn {
    column: usize,
    /// What to say of that cell if a later one is a number after all.
    error: String,
}

pub(super) struct FeatureRow {
    pub state: usize,
    pub label: Option<f64>,
    pub values: Vec<f64>,
    /// Whether every number is written with a decimal point.
    pub is_decimal: bool,
}

pub(super) fn read(
    table: &Table<'_>,
    mapping: &Mapping,
    lookup: &StateLookup,
) -> Result<(FeatureColumns, Vec<FeatureRow>), String> {
    let are_listed = mapping.pairs.iter().any(|(key, _)| key == FEATURES.name);
    let roles: &[&Role] = if are_listed { &[&STATE, &FEATURES] } else { &[&STATE] };
    let named = table.columns(roles, mapping)?;
    let state_columns = named.all_of(&STATE);
    let mut columns = None;
    let mut rows = Vec::new();
    table.for_each(|row| {
        let state = match state_columns {
            [] => Some(rows.len()),
            _ => lookup.find(row, state_columns)?,
        };
        let Some(state) = state else { return Ok(()) };
        let columns = columns.get_or_insert_with(|| FeatureColumns::new(table, &named, row));
        let read = columns.read(row, state)?;
        let expected =
            rows.first().map_or(read.values.len(), |first: &FeatureRow| first.values.len());
        let width = if table.header().is_empty() {
            read.values.len().max(row.width())
        } else {
            read.values.len()
        };
        if width != expected {
            let message = format!("the first row has {expected} numbers, but this has {width}");
            return Err(row.error(message));
        }
        rows.push(read);
        Ok(())
    })?;
    let columns = columns.ok_or_else(|| table.error("the environment has none of its states"))?;
    for remark in &columns.remarks {
        let name = &table.header()[remark.column];
        warn(table.error(format_args!("the column `{name}` has no numbers, so it is no feature")));
    }
    Ok((columns, rows))
}

impl FeatureColumns {
    fn new(table: &Table<'_>, named: &Columns, first_row: &Record<'_>) -> Self {
        let header = table.header();
        let is_number = |column: &usize| numbers_in(first_row, *column).is_ok();
        let (features, remarks) = match named.all_of(&FEATURES) {
            _ if header.is_empty() => ((0..first_row.width()).collect(), Vec::new()),
            [] => named.others().iter().copied().partition(is_number),
            listed => (listed.to_vec(), Vec::new()),
        };
        let remark = |column| RemarkColumn { column, error: first_row.invalid(column, "a number") };
        Self {
            state: named.all_of(&STATE).to_vec(),
            features,
            are_listed: named.has(&FEATURES),
            labels: header.iter().position(|name| is_row_label(name)),
            remarks: remarks.into_iter().map(remark).collect(),
        }
    }

    fn read(&self, row: &Record<'_>, state: usize) -> Result<FeatureRow, String> {
        for remark in &self.remarks {
            if row.parse_number(remark.column).is_some() {
                return Err(remark.error.clone());
            }
        }
        Ok(FeatureRow {
            state,
            label: self.labels.and_then(|column| row.text(column).parse().ok()),
            values: self
                .features
                .iter()
                .map(|&column| numbers_in(row, column))
                .flatten_ok()
                .try_collect()?,
            is_decimal: self.features.iter().all(|&column| row.text(column).contains('.')),
        })
    }
}

/// A cell may hold a whole vector.
fn numbers_in(row: &Record<'_>, column: usize) -> Result<Vec<f64>, String> {
    row.number(column).map(|number| vec![number]).or_else(|fault| {
        let is_vector = row.text(column).ends_with([']', ')']);
        Some(row.label(&[column]).coordinates())
            .filter(|numbers| is_vector && !numbers.is_empty())
            .ok_or(fault)
    })
}

//! A user's table of features: a row of numbers for each state, in order unless they name it.

use tdlab_plugin_api::Features;
use tdlab_plugin_api::abi::Description;
use tdlab_plugin_api::table::{Record, Table, is_row_label};

use super::lookup::Lookup;
use crate::files::Input;

const STATE_NAMES: [&str; 6] = ["state", "states", "s", "state_id", "state_index", "id"];

/// What each column is for.
struct Columns {
    state: Option<usize>,
    /// Where pandas or R saved the rows' numbers.
    labels: Option<usize>,
    features: Vec<usize>,
    /// Those whose first cell is no number, each with the error to give if a later one is.
    remarks: Vec<(usize, String)>,
}

struct Row {
    state: usize,
    label: Option<f64>,
    values: Vec<f64>,
    /// Whether every number is written with a decimal point.
    is_decimal: bool,
}

pub(super) fn read(description: &Description<'_>, file: &Input) -> Result<Features, String> {
    let (name, states) = (&file.name, description.states as usize);
    let table = Table::of_numbers(name, &file.text)?;
    let lookup = Lookup::new(description.state_names, description.states);
    let (mut found, mut rows) = (None, Vec::new());
    table.for_each(|row| {
        let columns = found.get_or_insert_with(|| Columns::new(table.header(), row));
        if table.header().is_empty() && row.width() != columns.features.len() {
            let (first, this) = (columns.features.len(), row.width());
            return Err(
                row.error(format_args!("the first row has {first} numbers, but this has {this}"))
            );
        }
        rows.push(columns.read(row, &lookup, rows.len())?);
        Ok(())
    })?;
    let columns = found.expect("a table has rows");
    for &(column, _) in &columns.remarks {
        let column = &table.header()[column];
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
    if table.header().is_empty() {
        drop_numbered_header(&mut rows, states).map_err(|cause| format!("{name}: {cause}"))?;
    }
    rows.sort_by_key(|row| row.state);
    let is_repeated = rows.windows(2).any(|pair| pair[0].state == pair[1].state);
    if rows.len() != states || is_repeated || columns.features.is_empty() {
        return Err(format!(
            "{name}: each of the {states} states needs one row of features, and there are {} rows",
            rows.len()
        ));
    }
    let entries = |row: Row| (0..).zip(row.values).filter(|entry| entry.1 != 0.0);
    Ok(Features::new(columns.features.len() as u32, rows.into_iter().map(entries)))
}

impl Columns {
    fn new(header: &[String], first: &Record<'_>) -> Self {
        if header.is_empty() {
            let features = (0..first.width()).collect();
            return Self { state: None, labels: None, features, remarks: Vec::new() };
        }
        let state = STATE_NAMES.iter().find_map(|name| header.iter().position(|it| it == name));
        let others =
            (0..header.len()).filter(|&at| Some(at) != state && !is_row_label(&header[at]));
        let (features, remarks): (_, Vec<_>) = others.partition(|&at| first.number(at).is_ok());
        Self {
            state,
            labels: header.iter().position(|name| is_row_label(name)),
            features,
            remarks: remarks.into_iter().map(|at| (at, first.invalid(at, "a number"))).collect(),
        }
    }

    fn read(&self, row: &Record<'_>, lookup: &Lookup<'_>, position: usize) -> Result<Row, String> {
        if let Some((_, error)) = self.remarks.iter().find(|(at, _)| row.number(*at).is_ok()) {
            return Err(error.clone());
        }
        Ok(Row {
            state: self.state.map_or(Ok(position), |column| lookup.find(row, column))?,
            label: self.labels.and_then(|column| row.text(column).parse().ok()),
            values: self
                .features
                .iter()
                .map(|&column| row.number(column))
                .collect::<Result<_, _>>()?,
            is_decimal: self.features.iter().all(|&column| row.text(column).contains('.')),
        })
    }
}

/// pandas names columns 0, 1, 2…, which could also be a state's features.
fn drop_numbered_header(rows: &mut Vec<Row>, states: usize) -> Result<(), &'static str> {
    let (first, width) = (&rows[0], rows[0].values.len());
    if first.is_decimal || !(0..).zip(&first.values).all(|(at, &value)| value == f64::from(at)) {
        return Ok(());
    }
    let stands_out = rows[1..].iter().all(|row| row.is_decimal);
    match rows.len() == states + 1 {
        true if stands_out || width > 2 => _ = rows.remove(0),
        true => {
            return Err(
                "there is one row too many; if the first is a header, give the columns names",
            );
        }
        false if stands_out && width > 1 => {
            return Err(
                "the first row looks like a header, but then the rows are not one for each state; \
             if it holds features, write them with decimal points",
            );
        }
        false => {}
    }
    Ok(())
}

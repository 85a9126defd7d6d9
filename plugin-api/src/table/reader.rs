//! Finding a table's header, and going through its rows.

use std::cmp::Reverse;
use std::fmt::Display;

use csv::StringRecord;

use super::columns::Columns;
use super::header::{self, Heading};
use super::record::{Line, Record};
use super::roles::Role;
use crate::{Mapping, Result};

/// How much of a line a message quotes.
const QUOTED_LINE: usize = 120;

/// A CSV file, from its header on.
pub struct Table<'a> {
    name: &'a str,
    /// It has no cells if the table has no header.
    pub(super) heading: Heading<'a>,
}

impl<'a> Table<'a> {
    /// Reads a table whose columns have these roles. `mapping` is the user's own `columns`.
    pub fn with_columns(
        name: &'a str,
        text: &'a str,
        required: &[&'static Role],
        optional: &[&'static Role],
        mapping: &Mapping,
    ) -> Result<(Self, Columns)> {
        let roles = [required, optional].concat();
        let missing = |heading: &Heading<'_>| {
            let columns = Columns::find(&heading.cells, &roles, mapping);
            Vec::from_iter(required.iter().filter(|role| !columns.has(role)).map(|role| role.name))
        };
        // A row of data may have a cell that is also a column's name, such as the action `a`.
        let is_header = |heading: &Heading<'_>| match missing(heading).len() {
            0 => true,
            count => count < required.len() && !heading.has_number(),
        };
        let headers = header::candidates(text).filter(is_header);
        Columns::check_keys(&roles, mapping)?;
        let Some(heading) = headers.min_by_key(|heading| missing(heading).len()) else {
            let first = quoted(text.trim_start().lines().next().unwrap_or(""));
            let required = Vec::from_iter(required.iter().map(|role| role.name)).join(", ");
            return Err(format!(
                "{name}: no header has the columns {required}; the file begins {first:?}. If they \
                 have other names, map them under `columns`"
            ));
        };
        let missing = missing(&heading);
        let table = Self { name, heading };
        let columns = table.columns(&roles, mapping)?;
        let Some(first) = missing.first() else { return Ok((table, columns)) };
        Err(table.error(format_args!(
            "no column is called `{}`; the header has {}. If it has another name, say \
             `columns: {{{first}: NAME}}`{}",
            missing.join("` or `"),
            quoted(&table.header().join(", ")),
            if first.ends_with("state") {
                ", with a list of names if it takes several columns"
            } else {
                ""
            }
        )))
    }

    /// Reads a table of numbers, whose first line is a header if any of it is not a number.
    pub fn of_numbers(name: &'a str, text: &'a str) -> Result<Self> {
        let lines = || header::candidates(text).filter(|heading| heading.width() > 0);
        // A title has fewer cells than the lines below it.
        let is_title = |heading: &Heading<'_>| heading.width() == 1 && !heading.has_number();
        let widest = lines().min_by_key(|heading| Reverse(heading.width()));
        let heading = lines().next().filter(|first| !is_title(first)).or(widest);
        let mut heading = heading.ok_or_else(|| format!("{name}: the file is empty"))?;
        // Blank cells may trail a row, but one before numbers heads pandas' row labels.
        let is_number =
            |cell: &String| heading.parse_number(cell).is_some() || cell.parse::<f64>().is_ok();
        if heading.cells[..heading.width()].iter().all(is_number) {
            heading.cells.clear();
        }
        Ok(Self { name, heading })
    }

    /// Finds the columns that have these roles, none of which the table need have.
    pub fn columns(&self, roles: &[&'static Role], mapping: &Mapping) -> Result<Columns> {
        Columns::check_keys(roles, mapping)?;
        let columns = Columns::find(self.header(), roles, mapping);
        match columns.fault() {
            Some(fault) => {
                let header = quoted(&self.header().join(", "));
                Err(self.error(format_args!("{fault}; the header has {header}")))
            }
            None => Ok(columns),
        }
    }

    /// The columns' names. Empty if there is no header.
    pub fn header(&self) -> &[String] {
        &self.heading.cells
    }

    /// Visits every row that is not blank.
    pub fn for_each(&self, mut visit: impl FnMut(&Record<'_>) -> Result<()>) -> Result<()> {
        let mut reader = header::reader(self.heading.text, self.heading.delimiter);
        let mut cells = StringRecord::new();
        let mut read =
            |cells: &mut StringRecord| reader.read_record(cells).map_err(|error| self.error(error));
        if !self.header().is_empty() {
            read(&mut cells)?;
        }
        let mut has_rows = false;
        while read(&mut cells)? {
            let record = Record { table: self, cells: &cells };
            if record.width() > 0 {
                record.check_shape()?;
                visit(&record)?;
                has_rows = true;
            }
        }
        if has_rows { Ok(()) } else { Err(self.error("the table has no rows")) }
    }

    /// A message with the file's name before it.
    pub fn error(&self, message: impl Display) -> String {
        format!("{}: {message}", self.name)
    }

    /// The file's name and a line's number, such as `log.csv:7`. It counts from the top.
    pub fn place(&self, Line(offset): Line) -> String {
        // The reader's own count of lines lags behind blank lines and carriage returns.
        let text = self.heading.text;
        let rest = text[offset..].trim_start_matches(['\r', '\n']);
        let before = &text[..text.len() - rest.len()];
        let line = before.matches('\n').count().max(before.matches('\r').count()) + 1;
        format!("{}:{}", self.name, self.heading.lines_skipped + line)
    }
}

fn quoted(line: &str) -> String {
    line.chars().take(QUOTED_LINE).collect()
}

/// Whether a column is where pandas or R saved the rows' numbers.
pub fn is_row_label(name: &str) -> bool {
    let name = name.to_lowercase();
    name.is_empty() || name.starts_with("unnamed") || name.starts_with("__index") || name == "index"
}

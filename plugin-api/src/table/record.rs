//! Reading the cells of one row.

use std::fmt::Display;

use csv::StringRecord;

use super::label::Label;
use super::reader::Table;
use crate::Result;

/// How much of a cell a message quotes.
const QUOTED_CELL: usize = 40;
/// How far arithmetic may take a probability past 0 or 1.
const ROUNDING: f64 = 1e-9;
/// The worst that two decimals do to a third.
const TWO_DECIMALS_ERROR: f64 = 0.0034;

/// One row of a [`Table`]. Its errors name the file, line and column.
pub struct Record<'a> {
    pub(super) table: &'a Table<'a>,
    pub(super) cells: &'a StringRecord,
}

/// Where a row starts, for [`Table::place`].
#[derive(Clone, Copy)]
pub struct Line(pub(super) usize);

impl Record<'_> {
    pub(super) fn check_shape(&self) -> Result<()> {
        let columns = self.table.header().len();
        if columns > 0 && self.cells.len() > columns && self.width() > columns {
            return Err(self.error("more cells than the header has; is a comma in a number?"));
        }
        let has_break = self.cells.as_slice().bytes().any(|byte| byte == b'\n' || byte == b'\r');
        if has_break && self.cells.iter().any(|cell| self.holds_rows(cell)) {
            return Err(self.error("a quotation mark is not closed, and takes in the rows below"));
        }
        Ok(())
    }

    /// A remark or an array may have several lines, but a remark has none that looks like a row.
    fn holds_rows(&self, cell: &str) -> bool {
        let delimiter = char::from(self.table.heading.delimiter);
        let is_row = |line: &str| line.split(delimiter).count() >= self.cells.len().min(3);
        !cell.ends_with([']', ')', '}']) && cell.split(['\n', '\r']).skip(1).any(is_row)
    }

    /// A cell's text, trimmed. Empty if the row stops short of it.
    #[inline]
    pub fn text(&self, column: usize) -> &str {
        self.cells.get(column).unwrap_or("").trim()
    }

    /// The number of cells, up to the last that is not blank.
    pub fn width(&self) -> usize {
        (0..self.cells.len()).rfind(|&column| !self.text(column).is_empty()).map_or(0, |at| at + 1)
    }

    /// A finite number, which may be written as a fraction or a percentage.
    pub fn parse_number(&self, column: usize) -> Option<f64> {
        let is_wrapped = |text: &str| text.ends_with([']', ')']);
        let text = self.text(column);
        if is_wrapped(text) {
            Label::parse(text).number()
        } else {
            self.table.heading.parse_number(text)
        }
    }

    /// The same, or an error.
    pub fn number(&self, column: usize) -> Result<f64> {
        self.parse_number(column).ok_or_else(|| self.invalid(column, "a number"))
    }

    /// A number from 0 to 1.
    pub fn probability(&self, column: usize) -> Result<f64> {
        let number = self.number(column)?;
        let valid = (-ROUNDING..=1.0 + ROUNDING).contains(&number);
        if valid { Ok(number.max(0.0)) } else { Err(self.invalid(column, "a number from 0 to 1")) }
    }

    /// True or false. A blank cell is false.
    pub fn parse_flag(&self, column: usize) -> Option<bool> {
        let text = self.text(column);
        let is_any_of = |words: [&str; 5]| words.iter().any(|it| it.eq_ignore_ascii_case(text));
        if is_any_of(["0", "false", "no", "f", ""]) {
            return Some(false);
        } else if is_any_of(["1", "true", "yes", "t", "y"]) {
            return Some(true);
        }
        let number = self.parse_number(column)?;
        (number == 0.0 || number == 1.0).then_some(number == 1.0)
    }

    /// The same, or an error. A missing column is false.
    pub fn flag(&self, column: Option<usize>) -> Result<bool> {
        let Some(column) = column else { return Ok(false) };
        self.parse_flag(column).ok_or_else(|| self.invalid(column, "true, false, 1 or 0"))
    }

    /// The state or action that these cells make up together.
    pub fn label(&self, columns: &[usize]) -> Label {
        let label = |&column: &usize| {
            let text = self.text(column);
            if self.table.heading.has_decimal_commas() && !text.contains(['(', '[']) {
                let label = Label::parse(&text.replace(',', "."));
                if label.number().is_some() {
                    return label;
                }
            }
            Label::parse(text)
        };
        match columns {
            [column] => label(column),
            _ => Label::join(columns.iter().map(label).collect()),
        }
    }

    /// The error for a cell that is not what was `expected`.
    pub fn invalid(&self, column: usize, expected: &str) -> String {
        let name = self.table.header().get(column).filter(|name| !name.is_empty()).cloned();
        let name = name.unwrap_or_else(|| format!("column {}", column + 1));
        let cell: String = self.text(column).chars().take(QUOTED_CELL).collect();
        self.error(format_args!("{name} is `{}`, but must be {expected}", cell.escape_debug()))
    }

    /// Where it starts.
    pub fn line(&self) -> Line {
        Line(self.cells.position().map_or(0, |position| position.byte() as usize))
    }

    /// A message with this row's file and line before it.
    pub fn error(&self, message: impl Display) -> String {
        format!("{}: {message}", self.table.place(self.line()))
    }
}

/// Scales probabilities to sum to 1, if they were only rounded, as in 0.333 three times.
/// Otherwise returns their sum.
pub fn normalise<'a>(
    probabilities: impl IntoIterator<Item = &'a mut f64>,
) -> std::result::Result<(), f64> {
    let probabilities: Vec<&mut f64> = probabilities.into_iter().collect();
    let sum: f64 = probabilities.iter().map(|it| **it).sum();
    if (sum - 1.0).abs() > TWO_DECIMALS_ERROR * probabilities.len().min(3) as f64 {
        return Err((sum * 1e9).round() / 1e9);
    }
    probabilities.into_iter().for_each(|probability| *probability /= sum);
    Ok(())
}

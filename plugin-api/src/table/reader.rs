//! Finding a table's header and columns, and reading its cells.

use std::fmt::Display;

use csv::{ReaderBuilder, StringRecord};

use crate::Result;

/// How far down a header is looked for, under titles and comments.
const HEADER_LINES: usize = 20;
/// A column's name that is at least this similar to another, from 0 to 1, is a misspelling of it.
const MISSPELLING: f64 = 0.75;
/// How much of a line, and of a cell, a message quotes.
const QUOTED_LINE: usize = 80;
const QUOTED_CELL: usize = 40;
/// How far arithmetic may take a probability past 0 or 1.
const ROUNDING: f64 = 1e-9;
/// The worst that two decimals do to a third.
const TWO_DECIMALS_ERROR: f64 = 0.0034;

/// A table whose columns are found by name, in any order and letter case.
pub struct Table<'a> {
    name: &'a str,
    /// From the header on.
    text: &'a str,
    lines_skipped: usize,
    delimiter: u8,
    /// Empty if the table has no header.
    header: Vec<String>,
}

/// One row of a [`Table`]. Its errors name the file, line and column.
pub struct Record<'a> {
    table: &'a Table<'a>,
    cells: &'a StringRecord,
}

impl<'a> Table<'a> {
    /// Reads a table that must have the columns `required`, and finds their positions.
    pub fn with_columns<const N: usize>(
        name: &'a str,
        text: &'a str,
        required: [&str; N],
    ) -> Result<(Self, [usize; N])> {
        let missing =
            |table: &Self| Vec::from_iter(required.into_iter().filter(|it| !table.has(it)));
        let nearest = Self::candidates(name, text).min_by_key(|table| missing(table).len());
        let Some(table) = nearest.filter(|table| missing(table).len() < N) else {
            let first = text.trim_start().lines().next().unwrap_or("");
            let first = String::from_iter(first.chars().take(QUOTED_LINE));
            let required = required.join(", ");
            return Err(format!(
                "{name}: no header has the columns {required}; the file begins {first:?}"
            ));
        };
        if !missing(&table).is_empty() {
            let missing = missing(&table).join("` or `");
            let header = String::from_iter(table.header.join(", ").chars().take(QUOTED_LINE));
            return Err(format!(
                "{name}: no column is called `{missing}`; the header has {header}"
            ));
        }
        let mut positions = [0; N];
        for (position, column) in positions.iter_mut().zip(required) {
            *position = table.optional_column(column, &[])?.unwrap_or_default();
        }
        Ok((table, positions))
    }

    /// Reads a table of numbers, whose first line is a header if any of it is not a number.
    pub fn of_numbers(name: &'a str, text: &'a str) -> Result<Self> {
        // A title has fewer cells than the lines below it.
        let width = |table: &Self| table.header.iter().rposition(|cell| !cell.is_empty());
        let widest = Self::candidates(name, text)
            .filter(|it| width(it).is_some())
            .min_by_key(|it| std::cmp::Reverse(width(it)));
        let first = Self::candidates(name, text).find(|it| width(it).is_some());
        let is_data =
            |table: &Self| table.header.iter().any(|cell| table.parse_number(cell).is_some());
        let is_title = |table: &Self| width(table) == Some(0) && !is_data(table);
        let mut table = first
            .filter(|it| !is_title(it))
            .or(widest)
            .ok_or_else(|| format!("{name}: the file is empty"))?;
        // Blank cells may trail a row, but one before numbers heads pandas' row labels.
        let cells = &table.header[..=width(&table).unwrap_or(0)];
        if cells
            .iter()
            .all(|cell| table.parse_number(cell).is_some() || cell.parse::<f64>().is_ok())
        {
            table.header.clear();
        }
        Ok(table)
    }

    /// The table as it would be if each of the first lines were its header.
    fn candidates(name: &'a str, text: &'a str) -> impl Iterator<Item = Self> {
        let line_starts = text.match_indices(['\n', '\r']).map(|(end, _)| end + 1);
        let line_starts = line_starts.filter(|&start| !text[start - 1..].starts_with("\r\n"));
        let starts = [0].into_iter().chain(line_starts).take(HEADER_LINES);
        starts.enumerate().map(move |(lines_skipped, start)| {
            let text = &text[start..];
            let line = text.split(['\n', '\r']).next().unwrap_or("");
            let delimiter = [b';', b'\t'].into_iter().find(|d| line.as_bytes().contains(d));
            // NumPy's savetxt divides numbers by spaces.
            let is_spaced =
                line.contains(' ') && line.split(' ').all(|it| it.parse::<f64>().is_ok());
            let delimiter = delimiter.unwrap_or(if is_spaced { b' ' } else { b',' });
            let cells = reader(line, delimiter).records().flatten().next().unwrap_or_default();
            let header = cells.iter().map(column_name).collect();
            Self { name, text, lines_skipped, delimiter, header }
        })
    }

    /// The columns' names, in lower case with underscores. Empty if there is no header.
    pub fn header(&self) -> &[String] {
        &self.header
    }

    fn has(&self, name: &str) -> bool {
        self.header.iter().any(|column| column == name)
    }

    /// If there is no column `name`: one that looks like it misspelt, or has a word that starts
    /// with one of `stems`.
    pub fn look_alike(&self, name: &str, stems: &[&str]) -> Option<&str> {
        let has_stem = |word: &str| stems.iter().any(|stem| word.starts_with(stem));
        let is_similar = |other: &&str| {
            other.split(['_', '.']).any(has_stem)
                || strsim::normalized_damerau_levenshtein(name, other) >= MISSPELLING
        };
        self.header.iter().map(String::as_str).find(is_similar).filter(|_| !self.has(name))
    }

    /// The position of a column that may be missing. Other columns are ignored, so a
    /// [look-alike](Self::look_alike) is an error.
    pub fn optional_column(&self, name: &str, stems: &[&str]) -> Result<Option<usize>> {
        if let Some(other) = self.look_alike(name, stems) {
            return Err(format!("{}: {}", self.name, would_be_ignored(other, name)));
        }
        let mut positions = (0..self.header.len()).filter(|&at| self.header[at] == name);
        match (positions.next(), positions.next()) {
            (_, Some(_)) => Err(format!("{}: two columns are called `{name}`", self.name)),
            (position, None) => Ok(position),
        }
    }

    /// Warns the user of the named columns that are not among those `used`.
    pub fn warn_of_others(&self, used: impl IntoIterator<Item = usize>) {
        let used = Vec::from_iter(used);
        let others = self
            .header
            .iter()
            .enumerate()
            .filter(|(at, name)| !used.contains(at) && !is_row_label(name));
        let others = Vec::from_iter(others.map(|(_, name)| format!("`{name}`"))).join(", ");
        if !others.is_empty() {
            crate::log(
                crate::abi::WARNING,
                &format!("{}: these columns are ignored: {others}", self.name),
            );
        }
    }

    /// Visits every row that is not blank.
    pub fn for_each(&self, mut visit: impl FnMut(&Record<'_>) -> Result<()>) -> Result<()> {
        let mut reader = reader(self.text, self.delimiter);
        let mut cells = StringRecord::new();
        let mut read = |cells: &mut StringRecord| {
            reader.read_record(cells).map_err(|error| format!("{}: {error}", self.name))
        };
        if !self.header.is_empty() {
            read(&mut cells)?;
        }
        let filled = |cell: &str| !cell.trim().is_empty();
        let mut rows = 0_u64;
        while read(&mut cells)? {
            if !cells.iter().any(filled) {
                continue;
            }
            let record = Record { table: self, cells: &cells };
            let columns = self.header.len();
            if columns > 0 && cells.len() > columns && cells.iter().skip(columns).any(filled) {
                return Err(record.error("more cells than the header has; is a comma in a number?"));
            }
            // A remark may have several lines, but none that looks like a row.
            let is_row =
                |line: &str| line.split(char::from(self.delimiter)).count() >= cells.len().min(3);
            let has_break = cells.as_slice().bytes().any(|byte| byte == b'\n' || byte == b'\r');
            if has_break && cells.iter().any(|cell| cell.split(['\n', '\r']).skip(1).any(is_row)) {
                return Err(
                    record.error("a quotation mark is not closed, and takes in the rows below")
                );
            }
            visit(&record)?;
            rows += 1;
        }
        if rows == 0 { Err(format!("{}: the table has no rows", self.name)) } else { Ok(()) }
    }

    fn parse_number(&self, cell: &str) -> Option<f64> {
        let respelt = || {
            let cell = cell.replace('−', "-");
            // Only where cells are divided by semicolons can a comma be nothing but a decimal point.
            let cell = if self.delimiter == b';' { cell.replace(',', ".") } else { cell };
            let part = |text: &str| text.trim().parse::<f64>().ok();
            match (cell.split_once('/'), cell.strip_suffix('%')) {
                (Some((above, below)), _) => Some(part(above)? / part(below)?),
                (_, Some(percent)) => Some(part(percent)? / 100.0),
                _ => part(&cell),
            }
        };
        cell.parse().ok().or_else(respelt).filter(|number: &f64| number.is_finite())
    }
}

/// What to say of a column that is not read, but may be meant as the column `name`.
pub fn would_be_ignored(column: &str, name: &str) -> String {
    format!(
        "the column `{column}` would be ignored; if it means `{name}`, call it that, and if not, remove it"
    )
}

fn reader(text: &str, delimiter: u8) -> csv::Reader<&[u8]> {
    let mut builder = ReaderBuilder::new();
    builder.has_headers(false).flexible(true).delimiter(delimiter).from_reader(text.as_bytes())
}

/// Whether a column is where pandas or R saved the rows' numbers.
pub fn is_row_label(name: &str) -> bool {
    name.is_empty() || name.starts_with("unnamed") || name == "index"
}

fn column_name(cell: &str) -> String {
    // NumPy starts a header with a hash.
    let name = cell.trim().trim_start_matches(['#', ' ']).trim_matches('"').to_lowercase();
    // A leading hyphen is a number's sign.
    if name.starts_with(char::is_alphabetic) { name.replace([' ', '-'], "_") } else { name }
}

impl Record<'_> {
    /// A cell's text, trimmed. Empty if the row stops short of it.
    pub fn text(&self, column: usize) -> &str {
        self.cells.get(column).unwrap_or("").trim()
    }

    /// The number of cells, up to the last that is not blank.
    pub fn width(&self) -> usize {
        (0..self.cells.len()).rfind(|&column| !self.text(column).is_empty()).map_or(0, |at| at + 1)
    }

    /// A finite number, which may be written as a fraction or a percentage.
    pub fn number(&self, column: usize) -> Result<f64> {
        self.table.parse_number(self.text(column)).ok_or_else(|| self.invalid(column, "a number"))
    }

    /// A number from 0 to 1.
    pub fn probability(&self, column: usize) -> Result<f64> {
        let number = self.number(column)?;
        let valid = (-ROUNDING..=1.0 + ROUNDING).contains(&number);
        if valid { Ok(number.max(0.0)) } else { Err(self.invalid(column, "a number from 0 to 1")) }
    }

    /// True or false. A blank cell and a missing column are false.
    pub fn flag(&self, column: Option<usize>) -> Result<bool> {
        let Some(column) = column else { return Ok(false) };
        let is_any_of =
            |words: [&str; 5]| words.iter().any(|it| it.eq_ignore_ascii_case(self.text(column)));
        if is_any_of(["0", "false", "no", "f", ""]) {
            return Ok(false);
        } else if is_any_of(["1", "true", "yes", "t", "y"]) {
            return Ok(true);
        }
        match self.number(column) {
            Ok(number @ (0.0 | 1.0)) => Ok(number == 1.0),
            _ => Err(self.invalid(column, "true, false, 1 or 0")),
        }
    }

    /// The error for a cell that is not what was `expected`.
    pub fn invalid(&self, column: usize, expected: &str) -> String {
        let name = self.table.header.get(column).cloned();
        let name = name.unwrap_or_else(|| format!("column {}", column + 1));
        let cell: String = self.text(column).chars().take(QUOTED_CELL).collect();
        self.error(format_args!("{name} is `{}`, but must be {expected}", cell.escape_debug()))
    }

    /// A message with this row's file and line before it.
    pub fn error(&self, message: impl Display) -> String {
        // The reader's own count of lines lags behind blank lines and carriage returns.
        let rest = self.cells.position().map_or(0, |position| position.byte() as usize);
        let start =
            self.table.text.len() - self.table.text[rest..].trim_start_matches(['\r', '\n']).len();
        let before = &self.table.text[..start];
        let line = before.matches('\n').count().max(before.matches('\r').count()) + 1;
        format!("{}:{}: {message}", self.table.name, self.table.lines_skipped + line)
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

//! The lines at the top of a file that might be its header.

use csv::ReaderBuilder;

/// How far down a header is looked for, under titles and comments.
const HEADER_LINES: usize = 20;

/// A line, and the table that would start there.
pub(super) struct Heading<'a> {
    /// From this line on.
    pub text: &'a str,
    pub lines_skipped: usize,
    pub delimiter: u8,
    pub cells: Vec<String>,
}

pub(super) fn candidates(text: &str) -> impl Iterator<Item = Heading<'_>> {
    let line_starts = text.match_indices(['\n', '\r']).map(|(end, _)| end + 1);
    let line_starts = line_starts.filter(|&start| !text[start - 1..].starts_with("\r\n"));
    let starts = [0].into_iter().chain(line_starts).take(HEADER_LINES);
    starts.enumerate().map(|(lines_skipped, start)| Heading::new(&text[start..], lines_skipped))
}

impl<'a> Heading<'a> {
    fn new(text: &'a str, lines_skipped: usize) -> Self {
        let line = text.split(['\n', '\r']).next().unwrap_or("");
        let delimiter = b";\t".iter().copied().find(|it| line.as_bytes().contains(it));
        // NumPy's savetxt divides numbers by spaces, and starts a header with a hash.
        let is_spaced = line.contains(' ') && line.split(' ').all(|it| it.parse::<f64>().is_ok());
        // So does R's write.table, which quotes the names.
        let is_spaced = is_spaced || line.contains("\" \"") && !line.contains(',');
        let delimiter = delimiter.unwrap_or(if is_spaced { b' ' } else { b',' });
        let cells = reader(line, delimiter).records().flatten().next().unwrap_or_default();
        let name = |cell: &str| cell.trim().trim_start_matches(['#', ' ']).trim_matches('"').into();
        Self { text, lines_skipped, delimiter, cells: cells.iter().map(name).collect() }
    }

    /// The number of cells, up to the last that is not blank.
    pub fn width(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }

    pub fn has_number(&self) -> bool {
        self.cells.iter().any(|cell| self.parse_number(cell).is_some())
    }

    #[inline]
    pub fn parse_number(&self, cell: &str) -> Option<f64> {
        if self.has_decimal_commas() && cell.contains(',') {
            return parse_number(&cell.replace(',', "."));
        }
        parse_number(cell)
    }

    /// Only where cells are divided by semicolons can a comma be nothing but a decimal point.
    pub fn has_decimal_commas(&self) -> bool {
        self.delimiter == b';'
    }
}

/// A finite number, which may be written as a fraction or a percentage.
#[inline]
pub fn parse_number(text: &str) -> Option<f64> {
    let respelt = || {
        let text = text.replace('−', "-");
        let part = |text: &str| text.trim().parse::<f64>().ok();
        match (text.split_once('/'), text.strip_suffix('%')) {
            (Some((above, below)), _) => Some(part(above)? / part(below)?),
            (_, Some(percent)) => Some(part(percent)? / 100.0),
            _ => part(&text),
        }
    };
    text.parse().ok().or_else(respelt).filter(|number: &f64| number.is_finite())
}

pub(super) fn reader(text: &str, delimiter: u8) -> csv::Reader<&[u8]> {
    let mut builder = ReaderBuilder::new();
    builder.has_headers(false).flexible(true).delimiter(delimiter).from_reader(text.as_bytes())
}

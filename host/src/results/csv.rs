//! Rows of CSV in which a user's text stays text.

use std::io::Write;

use anyhow::Result;

use crate::text::escape_formula;

pub struct Csv<W: Write>(csv::Writer<W>);

impl Csv<Vec<u8>> {
    /// The rows that `fill` writes, as text.
    pub fn to_text(fill: impl FnOnce(&mut Self) -> Result<()>) -> Result<String> {
        let mut csv = Self::new(Vec::new());
        fill(&mut csv)?;
        Ok(String::from_utf8(csv.0.into_inner()?)?)
    }
}

impl<W: Write> Csv<W> {
    pub fn new(out: W) -> Self {
        Self(csv::Writer::from_writer(out))
    }

    /// Cells that may hold a user's text, and then cells that cannot.
    pub fn row<A: AsRef<str>, B: AsRef<str>>(&mut self, texts: &[A], rest: &[B]) -> Result<()> {
        texts.iter().try_for_each(|text| self.0.write_field(&*escape_formula(text.as_ref())))?;
        Ok(self.0.write_record(rest.iter().map(AsRef::as_ref))?)
    }

    /// Cells that may all hold a user's text.
    pub fn text_row(&mut self, texts: &[impl AsRef<str>]) -> Result<()> {
        self.row::<_, &str>(texts, &[])
    }

    pub fn finish(mut self) -> Result<()> {
        Ok(self.0.flush()?)
    }
}

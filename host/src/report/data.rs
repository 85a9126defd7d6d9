//! A figure's data as CSV. Every row ends with the figure's context, such as its problem.

use std::io::Write;

use anyhow::Result;
use itertools::Itertools;

use crate::results::Csv;

pub struct Data<'a, W: Write> {
    pub csv: &'a mut Csv<W>,
    /// Names and values.
    pub context: &'a [(String, String)],
}

impl<W: Write> Data<'_, W> {
    pub fn header(&mut self, own: &[&str]) -> Result<()> {
        let names = self.context.iter().map(|(name, _)| name.as_str());
        self.csv.text_row(&own.iter().copied().chain(names).collect_vec())
    }

    pub fn row(&mut self, own: &[impl AsRef<str>]) -> Result<()> {
        let values = self.context.iter().map(|(_, value)| value.as_str());
        self.csv.text_row(&own.iter().map(AsRef::as_ref).chain(values).collect_vec())
    }
}

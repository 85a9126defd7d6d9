//! Users' CSV files, as people and spreadsheets save them.

mod labels;
mod reader;

pub use labels::{Labels, Numbering, whole_number};
pub use reader::{Record, Table, is_row_label, normalise, would_be_ignored};

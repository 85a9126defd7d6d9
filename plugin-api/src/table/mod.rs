//! Users' CSV files, as people and spreadsheets save them.

mod columns;
mod header;
mod label;
mod pairs;
mod reader;
mod record;
pub mod roles;
mod unread;

pub use columns::Columns;
pub use header::parse_number;
pub use label::Label;
pub use reader::{Table, is_row_label};
pub use record::{Line, Record, normalise};
pub use roles::Role;
pub use unread::{Contents, UnreadColumn, yaml_text};

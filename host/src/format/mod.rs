//! The stored format: what `manifest.json` holds. `docs/results.md` describes it.
//!
//! Every name that serde sees here is in users' files, so it never changes. Types from elsewhere
//! are converted on the way, and can be renamed freely.

mod column;
mod differences;
mod inputs;
mod key;
mod manifest;
mod protocol;

pub use column::{Column, ColumnKind, Role};
pub use manifest::{Manifest, StoredConfiguration, StoredInput, StoredPlugin, StoredProblem};

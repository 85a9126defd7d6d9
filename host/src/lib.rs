//! The tdlab host. Data flows one way, and `docs/architecture.md` is the map:
//!
//! ```text
//! YAML -> scenario -> plan -> engine --events--> sinks -> results -> analysis -> report
//! ```
//!
//! [`Study`] runs all of that, with the caller's plugins, threads and [`Sink`]s. The library
//! promises no stable interface.

mod analysis;
mod check;
pub mod cli;
mod engine;
mod error;
mod experience;
mod files;
mod format;
mod limits;
mod memory;
mod metrics;
mod parquet_text;
mod plan;
pub mod plugins;
mod problem;
pub mod progress;
mod protocol;
mod ranking;
mod record;
mod report;
mod results;
mod revision;
mod scenario;
mod sinks;
mod spread;
mod study;
mod text;
mod truth;
mod vectors;
mod warnings;

pub use engine::{Event, SearchPoint, Shard, Sink};
pub use error::Refusal;
pub use format::Manifest;
pub use record::{Record, RunId, Stage};
pub use report::SavedFigure;
pub use results::{Pruned, Results};
pub use revision::REVISION;
pub use scenario::Document;
pub use sinks::Progress;
pub use study::{
    Backlog, Conclusion, Estimate, Reranking, Resources, Reuse, Solution, Study, Verdict, compare,
    prune, report, report_together,
};

/// The bundled plugins, the example scenarios and the SDK's source: see `build.rs`.
mod embedded {
    include!(concat!(env!("OUT_DIR"), "/embedded.rs"));
}

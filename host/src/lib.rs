//! The tdlab host. Data flows one way, and `docs/architecture.md` is the map:
//!
//! ```text
//! YAML -> scenario -> plan -> engine --events--> sinks -> results -> analysis -> report
//!                      ^        ^
//!          plugins, problem   truth
//! ```
//!
//! This library exists for the `tdlab` binary and its tests, and promises no stable interface.

mod analysis;
mod check;
pub mod cli;
mod engine;
mod error;
mod files;
mod limits;
mod metric;
mod plan;
pub mod plugins;
mod problem;
mod report;
mod results;
mod scenario;
mod sinks;
mod study;
mod text;
mod truth;

/// The bundled plugins, the example scenarios and the SDK's source: see `build.rs`.
mod embedded {
    include!(concat!(env!("OUT_DIR"), "/embedded.rs"));
}

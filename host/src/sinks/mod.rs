//! The sinks that every study has. A caller may add its own.

mod jsonl;
mod log;
mod recorder;

pub use jsonl::Jsonl;
pub use log::Log;
pub use recorder::Recorder;

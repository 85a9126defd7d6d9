//! The sinks that every study has. A caller may add its own.

mod jsonl;
mod log;
mod progress;
mod recorder;

pub use jsonl::Jsonl;
pub use log::Log;
pub use progress::Progress;
pub use recorder::Recorder;

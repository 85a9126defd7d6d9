//! Where the engine's events go.

mod jsonl;
mod log;
mod progress;
mod recorder;

pub use jsonl::Jsonl;
pub use log::Log;
pub use progress::{BARS, Progress};
pub use recorder::Recorder;

//! Runs a plan's configurations on all cores, and streams events to the sinks.
//!
//! `run` is the one loop that advances, measures and finishes. `sweep`, `lockstep`, `trials` and
//! `online` only schedule runs, and a `worker` takes their jobs from the queue.

mod context;
mod delivery;
mod estimate;
mod events;
mod jobs;
mod lockstep;
mod online;
mod outbox;
mod run;
mod scorecard;
mod search;
mod seeds;
mod setup;
mod sweep;
mod team;
mod trials;
mod worker;

pub use context::RUNS_WITH_VALUES;
pub use delivery::execute;
pub use estimate::{Time, time_for};
pub use events::{Event, SearchPoint, Sink};
pub use jobs::{Shard, Work};

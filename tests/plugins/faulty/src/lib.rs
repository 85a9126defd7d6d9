//! A plugin of each kind that is sound until its `fault` is set, to prove the checks and guards on.

mod continuous;
mod control;
mod environment;
mod learner;
mod returns;
mod steerer;
mod strategy;

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

tdlab_plugin_api::export!(learner learner::Faulty, learner returns::Faulty, control control::Faulty, environment environment::Faulty, environment continuous::Faulty, strategy strategy::Faulty, strategy steerer::Steerer);

/// State that no plugin should have: how often this has been called.
fn calls() -> u64 {
    static CALLS: AtomicU64 = AtomicU64::new(0);
    CALLS.fetch_add(1, Relaxed)
}

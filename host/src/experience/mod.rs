//! Where a run's experience comes from, and how it reaches the learners.
//!
//! The run loop knows only [`Experience`]. Learners that predict share one stream, and those that
//! act each make their own, in an [`Arena`].

mod arena;
mod learners;
mod sampling_thread;
mod shared;

use std::cell::RefCell;

use anyhow::Result;
pub use arena::{Arena, Counting, Entry};
use arena::{InStep, OwnExperience};
pub use learners::Learners;
use shared::SharedStream;
use tdlab_plugin_api::abi::Transition;

use crate::problem::{Goal, StreamId, Task};
use crate::scenario::Length;

/// A bank that takes part in a run.
pub struct RunBank {
    pub learners: Learners,
    /// A small number that stays the same while other banks join and leave.
    pub slot: usize,
    /// Set once every lane has diverged, when more experience would be wasted on it.
    pub is_retired: bool,
}

/// The banks that are still learning.
pub fn active(banks: &mut [RunBank]) -> impl Iterator<Item = &mut RunBank> {
    banks.iter_mut().filter(|bank| !bank.is_retired)
}

/// An amount of experience.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Amount {
    pub steps: usize,
    /// Steps or whole episodes: whichever the run's length is counted in.
    pub units: u64,
}

pub trait Experience {
    /// Has the active banks learn from some more experience, within both bounds of `most`.
    /// Returns how much that was, or `None` if the run must wait for its arena to play on.
    fn advance(&mut self, banks: &mut [RunBank], most: Amount) -> Result<Option<Amount>>;

    /// The coming steps, up to the end of an episode or `most_steps`. Nothing learns from them yet.
    fn peek(&mut self, most_steps: usize) -> Result<&[Transition]>;
}

/// What decides one run's experience.
pub struct Origin<'a> {
    pub task: &'a Task,
    pub stream: StreamId,
    pub length: Length,
    /// Whether a second thread may do the sampling. It changes no result.
    pub has_spare_thread: bool,
    /// Whether a strategy steers the learners as they go.
    pub is_steered: bool,
}

/// Starts a run's experience. `buffer` is lent so that short runs need not allocate one each.
pub fn open<'a>(
    origin: &Origin<'a>,
    buffer: &'a RefCell<Vec<Transition>>,
) -> Result<Box<dyn Experience + 'a>> {
    Ok(match origin.task.problem.goal {
        Goal::Prediction => Box::new(SharedStream::new(origin, buffer.borrow_mut())?),
        Goal::Control if origin.is_steered => Box::new(InStep::new(origin)),
        Goal::Control => Box::new(OwnExperience::new(origin)),
    })
}

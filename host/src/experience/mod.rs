//! Where a run's experience comes from, and how it reaches the learners.
//!
//! The run loop knows only [`Experience`]. A new way of getting it, such as learners that choose
//! their own actions, is another implementation of that trait and another case in [`open`].

mod sampling_thread;
mod shared;

use anyhow::Result;
use shared::SharedStream;
use tdlab_plugin_api::abi::Transition;

use crate::plugins::loader::Bank;
use crate::problem::{StreamId, Task};
use crate::scenario::Length;

/// A bank that takes part in a run.
pub struct RunBank {
    pub bank: Bank,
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
#[derive(Clone, Copy)]
pub struct Amount {
    pub steps: usize,
    /// Steps or whole episodes: whichever the run's length is counted in.
    pub units: u64,
}

pub trait Experience {
    /// Has the active banks learn from some more experience, within both bounds of `most`.
    /// Returns how much that was, which is at least one step.
    fn advance(&mut self, banks: &mut [RunBank], most: Amount) -> Result<Amount>;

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
}

/// Starts a run's experience. `buffer` is lent so that short runs need not allocate one each.
pub fn open<'a>(
    origin: &Origin<'a>,
    buffer: &'a mut Vec<Transition>,
) -> Result<Box<dyn Experience + 'a>> {
    Ok(Box::new(SharedStream::new(origin, buffer)?))
}

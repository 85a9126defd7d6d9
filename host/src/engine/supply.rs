//! Where a run's steps come from: sampled on this thread, or ahead of time on another.

use anyhow::Result;
use crossbeam_channel::{Receiver, Sender};
use tdlab_plugin_api::abi::Transition;

use crate::problem::{Pick, Sampler, Source};

/// The steps that a sampling thread hands over at once: enough to make the handover cheap.
const HANDOVER: usize = 1 << 16;

pub(super) enum Supply<'a> {
    Direct(Source<'a>),
    Ahead(Ahead<'a>),
}

pub(super) struct Ahead<'a> {
    full: Receiver<Result<Batch>>,
    empty: Sender<Batch>,
    batch: Batch,
    /// The steps of the batch that have been handed on.
    used: usize,
    sampler: Option<&'a Sampler>,
}

/// A model's steps, or else a plugin's.
#[derive(Default)]
struct Batch {
    picks: Vec<Pick>,
    steps: Vec<Transition>,
}

impl<'a> Supply<'a> {
    /// A supply, and the work for the thread that fills it. That ends when the supply is dropped.
    pub fn ahead(mut source: Source<'a>) -> (Self, impl FnOnce() + Send + 'a) {
        let ((send_full, full), (empty, take_empty)) =
            (crossbeam_channel::bounded(4), crossbeam_channel::unbounded());
        let sampler = if let Source::Model(walker) = &source { Some(walker.sampler) } else { None };
        let sample = move || {
            loop {
                let filled = refill(take_empty.try_recv().unwrap_or_default(), &mut source);
                let failed = filled.is_err();
                if send_full.send(filled).is_err() || failed {
                    return;
                }
            }
        };
        (Self::Ahead(Ahead { full, empty, batch: Batch::default(), used: 0, sampler }), sample)
    }

    /// Writes some steps, and returns how many: none only at a recording's end. The run needs no
    /// more than `episodes`.
    pub fn fill(&mut self, out: &mut [Transition], episodes: u64) -> Result<usize> {
        match self {
            Self::Direct(source) => source.fill(out, episodes),
            Self::Ahead(ahead) => ahead.fill(out),
        }
    }
}

fn refill(mut batch: Batch, source: &mut Source<'_>) -> Result<Batch> {
    if let Source::Model(walker) = source {
        batch.picks.resize(HANDOVER, Pick::default());
        walker.pick(&mut batch.picks);
    } else {
        batch.steps.resize(HANDOVER / 4, Transition::default());
        let count = source.fill(&mut batch.steps, u64::MAX)?;
        batch.steps.truncate(count);
    }
    Ok(batch)
}

impl Ahead<'_> {
    fn fill(&mut self, out: &mut [Transition]) -> Result<usize> {
        let length = |batch: &Batch| batch.picks.len() + batch.steps.len();
        if self.used == length(&self.batch) {
            let spent = std::mem::replace(&mut self.batch, self.full.recv()??);
            // The thread is gone only after it has sent an error, which comes next.
            let _ = self.empty.send(spent);
            self.used = 0;
        }
        let count = out.len().min(length(&self.batch) - self.used);
        match self.sampler {
            Some(sampler) => sampler.unpack(&self.batch.picks[self.used..], &mut out[..count]),
            None => out[..count].copy_from_slice(&self.batch.steps[self.used..][..count]),
        }
        self.used += count;
        Ok(count)
    }
}

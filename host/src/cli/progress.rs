//! The progress bar, shown only on a terminal.

use std::sync::{Arc, LazyLock};

use anyhow::Result;
use indicatif::{MultiProgress, ProgressBar, ProgressStyle};

use crate::engine::{Event, Sink};
use crate::format::Manifest;
use crate::record::Stage;

/// Log lines are written through this, so that they do not tear the bar.
pub(super) static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

/// The bar counts in whole numbers, and runs come in fractions.
const BAR_LENGTH: u64 = 1_000_000;

#[derive(Default)]
pub(super) struct Progress {
    bar: Option<ProgressBar>,
    done: f64,
    runs: f64,
}

impl Sink for Progress {
    fn open(&mut self, _manifest: &Manifest, stage: Stage, runs: u64) -> Result<()> {
        let style = ProgressStyle::with_template("{msg} {wide_bar} {percent}%, {eta} left")?;
        let bar = ProgressBar::new(BAR_LENGTH).with_style(style).with_message(stage.title());
        *self = Self { bar: Some(BARS.add(bar)), done: 0.0, runs: runs as f64 };
        Ok(())
    }

    fn take(&mut self, batch: &Arc<Vec<Event>>) -> Result<()> {
        if let (Some(Event::Progress(runs)), Some(bar)) = (batch.last(), &self.bar) {
            self.done += runs;
            bar.set_position((BAR_LENGTH as f64 * self.done / self.runs) as u64);
        }
        Ok(())
    }

    fn close(&mut self) -> Result<()> {
        if let Some(bar) = self.bar.take() {
            bar.finish_and_clear();
        }
        Ok(())
    }
}

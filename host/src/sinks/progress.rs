//! The progress bar, shown only on a terminal.

use std::sync::{Arc, LazyLock};

use anyhow::Result;
use indicatif::{MultiProgress, ProgressBar, ProgressStyle};

use crate::engine::{Event, Sink};

/// Log lines are written through this, so that they do not tear the bar.
pub static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

const STEPS: f64 = 1e6;

pub struct Progress {
    bar: ProgressBar,
    done: f64,
    runs: f64,
}

impl Progress {
    pub fn new(title: &'static str, runs: u64) -> Result<Self> {
        let style = ProgressStyle::with_template("{msg} {wide_bar} {percent}%, {eta} left")?;
        let bar = BARS.add(ProgressBar::new(STEPS as u64).with_style(style).with_message(title));
        Ok(Self { bar, done: 0.0, runs: runs as f64 })
    }
}

impl Sink for Progress {
    fn take(&mut self, batch: &Arc<Vec<Event>>) -> Result<()> {
        if let Some(Event::Progress(runs)) = batch.last() {
            self.done += runs;
            self.bar.set_position((STEPS * self.done / self.runs) as u64);
        }
        Ok(())
    }

    fn close(&mut self) -> Result<()> {
        self.bar.finish_and_clear();
        Ok(())
    }
}

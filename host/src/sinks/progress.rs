//! How far a stage has come, for whatever shows it.

use std::sync::Arc;

use anyhow::Result;

use crate::engine::{Event, Sink};
use crate::format::Manifest;
use crate::record::Stage;

pub struct Progress<F> {
    show: F,
    title: &'static str,
    done: f64,
    runs: f64,
}

impl<F: FnMut(Option<(&'static str, f64)>)> Progress<F> {
    /// `show` gets a stage's title and the share of it that is done, and `None` when it ends.
    pub fn new(show: F) -> Self {
        Self { show, title: "", done: 0.0, runs: 0.0 }
    }
}

impl<F: FnMut(Option<(&'static str, f64)>)> Sink for Progress<F> {
    fn open(&mut self, _manifest: &Manifest, stage: Stage, runs: u64) -> Result<()> {
        self.title = stage.title();
        self.done = 0.0;
        self.runs = runs as f64;
        (self.show)(Some((self.title, 0.0)));
        Ok(())
    }

    fn take(&mut self, batch: &Arc<Vec<Event>>) -> Result<()> {
        if let Some(Event::Progress(runs)) = batch.last() {
            self.done += runs;
            (self.show)(Some((self.title, self.done / self.runs)));
        }
        Ok(())
    }

    fn close(&mut self) -> Result<()> {
        (self.show)(None);
        Ok(())
    }
}

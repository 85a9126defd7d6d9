use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use tdlab_plugin_api::prelude::*;

parameters! {
    pub struct Settings {
        /// What is wrong with it.
        fault: Option<String>,
        /// The rounds that each candidate is held for.
        hold: u32 = default(1).between(0, 100),
    }
}

static SHARED: AtomicUsize = AtomicUsize::new(0);

/// Goes through the candidates in turn, and streams each loss with the round that earned it.
pub struct Faulty {
    fault: String,
    hold: usize,
    search: Search,
    round: usize,
    latest: Vec<f64>,
}

impl Strategy for Faulty {
    const NAME: &str = "faulty-strategy";
    const SUMMARY: &str = "Each candidate in turn, with a fault";
    type Settings = Settings;

    fn new(Settings { fault, hold }: Settings, search: Search) -> Result<Self> {
        let fault = fault.unwrap_or_default();
        SHARED.store(0, Relaxed);
        let hold = if fault == "bound" { hold } else { hold.max(1) } as usize;
        Ok(Self { fault, hold, search, round: 0, latest: Vec::new() })
    }

    fn ask(&mut self) -> Vec<Request> {
        let turn = match self.fault.as_str() {
            "unrepeatable" => crate::calls() as usize,
            "global" => SHARED.fetch_add(1, Relaxed),
            _ => self.round / self.hold,
        };
        let index = turn % self.search.candidates.len();
        let candidate = if self.fault == "value-as-index" {
            self.search.candidates[index] as usize
        } else {
            index
        };
        let request = Request::new(candidate, if self.search.online { 0 } else { self.round })
            .tagged(self.round as u64);
        self.round += 1;
        vec![request; if self.fault == "overspends" && !self.search.online { 2 } else { 1 }]
    }

    fn tell(&mut self, observations: &[Observation]) {
        self.latest = observations.iter().flat_map(|it| [it.request.tag as f64, it.loss]).collect();
    }

    fn recommend(&self) -> Request {
        Request::new(0, usize::from(self.fault == "dead-slot"))
    }

    fn diagnose(&self) {
        diagnostic("latest", &self.latest);
    }
}

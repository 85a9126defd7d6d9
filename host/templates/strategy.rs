//! Tries every candidate on each stream in turn, to turn into a strategy of your own.

use tdlab_plugin_api::prelude::*;

pub struct MyPlugin {
    /// Each candidate's summed loss.
    totals: Vec<f64>,
    stream: usize,
    streams: usize,
}

impl Strategy for MyPlugin {
    const NAME: &str = "my-plugin";
    const SUMMARY: &str = "Every candidate on the same streams";
    type Settings = ();

    fn new((): (), search: Search) -> Result<Self> {
        if search.online {
            return Err("it needs `mode: trials`".into());
        }
        let count = search.candidates.len();
        Ok(Self { totals: vec![0.0; count], stream: 0, streams: search.budget / count })
    }

    fn ask(&mut self) -> Vec<Request> {
        let candidates = if self.stream < self.streams { 0..self.totals.len() } else { 0..0 };
        candidates.map(|candidate| Request::new(candidate, self.stream)).collect()
    }

    fn tell(&mut self, observations: &[Observation]) {
        self.stream += 1;
        for observation in observations {
            self.totals[observation.request.candidate as usize] += observation.loss;
        }
    }

    fn recommend(&self) -> Request {
        let best =
            (0..self.totals.len()).min_by(|&a, &b| self.totals[a].total_cmp(&self.totals[b]));
        Request::new(best.unwrap_or(0), 0)
    }
}

export!(strategy MyPlugin);

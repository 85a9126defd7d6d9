//! The baseline that does not search.

use tdlab_plugin_api::prelude::*;

parameters! {
    pub struct Settings {
        /// The value to use: one of the candidates.
        n: f64,
    }
}

pub struct FixedN {
    choice: Request,
    online: bool,
}

impl Strategy for FixedN {
    const NAME: &str = "fixed-n";
    const SUMMARY: &str = "Always the same value, at no cost";
    type Settings = Settings;

    fn new(Settings { n }: Settings, search: Search) -> Result<Self> {
        let position = search.candidates.iter().position(|&candidate| candidate == n);
        let candidate = position.ok_or(format!("n is {n}, which is not in `select.among`"))?;
        Ok(Self { choice: Request::new(candidate, 0), online: search.online })
    }

    fn ask(&mut self) -> Vec<Request> {
        if self.online { vec![self.choice] } else { Vec::new() }
    }

    fn tell(&mut self, _: &[Observation]) {}

    fn recommend(&self) -> Request {
        self.choice
    }
}

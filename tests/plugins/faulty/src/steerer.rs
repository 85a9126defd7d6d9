use tdlab_plugin_api::Round;
use tdlab_plugin_api::prelude::*;

parameters! {
    pub struct Settings {
        /// Rounds, between semicolons and then repeated: each slot's candidate / the segments / each slot's source.
        script: Option<String>,
        /// The slot to recommend.
        lead: u32 = default(0).between(0, 1),
    }
}

struct Line {
    candidates: Vec<usize>,
    segments: usize,
    sources: Vec<u32>,
}

/// Steers living learners by a script, and streams the losses that it is told.
pub struct Steerer {
    lines: Vec<Line>,
    lead: usize,
    rounds: usize,
    losses: Vec<f64>,
}

impl Steerer {
    fn line(&self) -> &Line {
        &self.lines[(self.rounds.max(1) - 1) % self.lines.len()]
    }
}

impl Strategy for Steerer {
    const NAME: &str = "steerer";
    const SUMMARY: &str = "Follows a script";
    type Settings = Settings;
    const SEVERAL_PARAMETERS: bool = true;
    const KEEPS_SLOTS: bool = true;

    fn new(Settings { script, lead }: Settings, search: Search) -> Result<Self> {
        if !search.online {
            return Err("it steers only online".into());
        }
        let line = |text: &str| {
            let mut parts = text.split('/');
            let mut numbers = || {
                let words = parts.next().unwrap_or_default().split_whitespace();
                words.map(|word| word.parse().ok()).collect::<Option<Vec<usize>>>()
            };
            Some(Line {
                candidates: numbers()?,
                segments: *numbers()?.first()?,
                sources: numbers()?.iter().map(|&source| source as u32).collect(),
            })
        };
        let lines: Option<_> =
            script.as_deref().unwrap_or("0 0 / 1").split(';').map(line).collect();
        let lines = lines.ok_or("the script cannot be read")?;
        Ok(Self { lines, lead: lead as usize, rounds: 0, losses: Vec::new() })
    }

    fn ask(&mut self) -> Vec<Request> {
        self.rounds += 1;
        let slots = self.line().candidates.iter().enumerate();
        slots.map(|(slot, &candidate)| Request::new(candidate, slot)).collect()
    }

    fn round(&mut self) -> Round {
        Round { segments: self.line().segments, sources: self.line().sources.clone() }
    }

    fn tell(&mut self, observations: &[Observation]) {
        self.losses = observations.iter().map(|observation| observation.loss).collect();
    }

    fn recommend(&self) -> Request {
        Request::new(self.line().candidates[self.lead], self.lead)
    }

    fn diagnose(&self) {
        diagnostic("losses", &self.losses);
    }
}

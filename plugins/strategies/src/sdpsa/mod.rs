//! Mandal and Bhatnagar, *n-step temporal difference learning with an optimal n* (2025).
//!
//! A continuous position moves among the candidates by one-dimensional SPSA, and is projected
//! onto one of them at random. docs/choosing-n.md says why the default is not the printed form.

mod paired;
mod printed;

use tdlab_plugin_api::prelude::*;

use paired::Paired;
use printed::Printed;

parameters! {
    pub struct Settings {
        /// The value to start from. Default: the middle candidate.
        start: Option<f64>,
        /// `paired` needs no tuning. `printed` is the recursion exactly as published.
        update: Choice = one_of(["paired", "printed"]),
        /// δ, the size of the perturbation, in candidates.
        delta: f64 = default(0.5).above(0),
        /// The slow step sizes are a / (m + 1)^a_power. When paired, a is relative to the range.
        a: f64 = default(1).above(0),
        /// See a. Default: 0.7 when paired, and 1 as printed.
        a_power: Option<f64> = between(0, 1),
        /// As printed, the step sizes of Y are b / (m + 1)^b_power.
        b: f64 = default(1).above(0).at_most(1),
        /// See b.
        b_power: f64 = default(0.6).between(0, 1),
    }
}

const PRINTED: Choice = Choice(1);

/// What both forms have: a position among the candidates, from 0 to `last`.
struct Walk {
    settings: Settings,
    search: Search,
    position: f64,
    last: f64,
    /// Trials or segments asked for so far.
    asked: usize,
}

impl Walk {
    /// Γ̄, the projection onto the candidates' range.
    fn clamp(&self, position: f64) -> f64 {
        position.clamp(0.0, self.last)
    }

    /// Γ, the random projection onto a neighbouring candidate, given a uniform draw.
    fn project(&self, position: f64, draw: f64) -> usize {
        self.clamp((self.clamp(position) + draw).floor()) as usize
    }

    /// The position in the parameter's own units.
    fn value(&self) -> f64 {
        let candidates = &self.search.candidates;
        let (below, above) = (self.position.floor() as usize, self.position.ceil() as usize);
        candidates[below] + self.position.fract() * (candidates[above] - candidates[below])
    }
}

enum Form {
    Paired(Paired),
    Printed(Printed),
}

pub struct Sdpsa {
    walk: Walk,
    form: Form,
}

impl Strategy for Sdpsa {
    const NAME: &str = "sdpsa";
    const SUMMARY: &str = "Discrete SPSA: follows the loss downhill through the candidates";
    type Settings = Settings;

    fn new(settings: Settings, search: Search) -> Result<Self> {
        let last = (search.candidates.len() - 1) as f64;
        let position =
            settings.start.map_or(Ok(last / 2.0), |it| position_of(it, &search.candidates))?;
        let walk = Walk { settings, search, position, last, asked: 0 };
        let form = match walk.settings.update {
            PRINTED => Form::Printed(Printed::default()),
            _ => Form::Paired(Paired::new(&walk)),
        };
        Ok(Self { walk, form })
    }

    fn ask(&mut self) -> Vec<Request> {
        let mut requests = match &mut self.form {
            Form::Paired(paired) => paired.ask(&mut self.walk),
            Form::Printed(_) => vec![Printed::ask(&mut self.walk)],
        };
        requests.truncate(self.walk.search.budget - self.walk.asked);
        self.walk.asked += requests.len();
        requests
    }

    fn tell(&mut self, observations: &[Observation]) {
        for seen in observations {
            match &mut self.form {
                Form::Paired(paired) => paired.tell(&mut self.walk, seen),
                Form::Printed(printed) => printed.tell(&mut self.walk, seen),
            }
        }
    }

    fn recommend(&self) -> Request {
        let candidate = match &self.form {
            Form::Paired(paired) => paired.recommend(),
            Form::Printed(_) => self.walk.position.round() as usize,
        };
        Request::new(candidate, 0)
    }

    fn diagnose(&self) {
        let (Form::Paired(Paired { y, .. }) | Form::Printed(Printed { y, .. })) = self.form;
        diagnostic("n", &[self.walk.value()]);
        diagnostic("Y", &[y]);
    }
}

fn position_of(value: f64, candidates: &[f64]) -> Result<f64> {
    let (first, last) = (candidates[0], candidates[candidates.len() - 1]);
    if !(first..=last).contains(&value) {
        return Err(format!("start is {value}, outside the candidates from {first} to {last}"));
    }
    Ok(match candidates.partition_point(|&candidate| candidate < value) {
        0 => 0.0,
        above => {
            above as f64 - (candidates[above] - value) / (candidates[above] - candidates[above - 1])
        }
    })
}

//! Discrete simultaneous perturbation.
//!
//! A continuous position moves among the candidates by one-dimensional SPSA, and is projected
//! onto one of them at random. docs/choosing-n.md says why the default is not the printed form.

mod iterate;
mod paired;
mod printed;

use tdlab_plugin_api::prelude::*;

use iterate::{Iterate, Settings};
use paired::Paired;
use printed::Printed;

pub const CITATION: Citation = Citation::new(
    "Mandal and Bhatnagar, n-step temporal difference learning with an optimal n (2025)",
);

const PRINTED: Choice = Choice(1);

enum Form {
    Paired(Paired),
    Printed(Printed),
}

pub struct Sdpsa {
    iterate: Iterate,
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
        let iterate = Iterate { settings, search, position, last, asked: 0 };
        let form = match iterate.settings.update {
            PRINTED => Form::Printed(Printed::default()),
            _ => Form::Paired(Paired::new(&iterate)),
        };
        Ok(Self { iterate, form })
    }

    fn ask(&mut self) -> Vec<Request> {
        let mut requests = match &mut self.form {
            Form::Paired(paired) => paired.ask(&mut self.iterate),
            Form::Printed(_) => vec![Printed::ask(&mut self.iterate)],
        };
        requests.truncate(self.iterate.search.budget - self.iterate.asked);
        self.iterate.asked += requests.len();
        requests
    }

    fn tell(&mut self, observations: &[Observation]) {
        for observation in observations {
            match &mut self.form {
                Form::Paired(paired) => paired.tell(&mut self.iterate, observation),
                Form::Printed(printed) => printed.tell(&mut self.iterate, observation),
            }
        }
    }

    fn recommend(&self) -> Request {
        let candidate = match &self.form {
            Form::Paired(paired) => paired.recommend(),
            Form::Printed(_) => self.iterate.position.round() as usize,
        };
        Request::new(candidate, 0)
    }

    fn diagnose(&self) {
        let (Form::Paired(Paired { y, .. }) | Form::Printed(Printed { y, .. })) = self.form;
        diagnostic("n", &[self.iterate.value()]);
        diagnostic("Y", &[y]);
    }
}

fn position_of(value: f64, candidates: &[f64]) -> Result<f64> {
    let first = candidates[0];
    let last = candidates[candidates.len() - 1];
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

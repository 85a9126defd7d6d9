//! Discrete simultaneous perturbation.
//!
//! A continuous position moves among the candidates by SPSA, and is projected
//! onto one of them at random. docs/choosing-n.md says why the default is not the printed form.

mod iterate;
mod paired;
mod printed;
mod probe;
mod several;
mod slope;
mod twins;

use tdlab_plugin_api::Round;
use tdlab_plugin_api::prelude::*;

use iterate::{Iterate, Settings};
use paired::Paired;
use printed::Printed;
use several::Several;
use twins::Twins;

pub const CITATION: Citation = Citation::new(
    "Mandal and Bhatnagar, n-step temporal difference learning with an optimal n (2025)",
);

const PRINTED: Choice = Choice(1);

enum Form {
    Paired(Paired),
    Several(Several),
    Twins(Twins),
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
    const SEVERAL_PARAMETERS: bool = true;
    const KEEPS_SLOTS: bool = true;

    fn new(settings: Settings, search: Search) -> Result<Self> {
        let mut iterate = Iterate::new(settings, search)?;
        let form = match iterate.settings.update {
            PRINTED => Form::Printed(Printed::default()),
            _ if iterate.search.online => Form::Twins(Twins::new(&mut iterate)),
            _ if iterate.positions.len() > 1 => Form::Several(Several::new(&mut iterate)),
            _ => Form::Paired(Paired::new(&iterate)),
        };
        Ok(Self { iterate, form })
    }

    fn ask(&mut self) -> Vec<Request> {
        let mut requests = match &mut self.form {
            Form::Twins(twins) => return twins.ask(&self.iterate),
            Form::Paired(_) => Paired::ask(&mut self.iterate),
            Form::Several(several) => several.ask(&self.iterate),
            Form::Printed(_) => vec![Printed::ask(&mut self.iterate)],
        };
        requests.truncate(self.iterate.search.budget - self.iterate.asked);
        self.iterate.asked += requests.len();
        requests
    }

    fn round(&mut self) -> Round {
        if let Form::Twins(twins) = &mut self.form { twins.round() } else { Round::default() }
    }

    fn tell(&mut self, observations: &[Observation]) {
        match &mut self.form {
            Form::Twins(twins) => twins.tell(&mut self.iterate, observations),
            Form::Paired(paired) => paired.tell(&mut self.iterate, observations),
            Form::Several(several) => several.tell(&mut self.iterate, observations),
            Form::Printed(printed) => {
                for observation in observations {
                    printed.tell(&mut self.iterate, observation);
                }
            }
        }
    }

    fn recommend(&self) -> Request {
        match &self.form {
            Form::Twins(twins) => twins.recommend(),
            Form::Paired(paired) => Request::new(paired.recommend(), 0),
            Form::Several(several) => Request::new(several.recommend(), 0),
            Form::Printed(_) => Request::new(self.iterate.nearest(), 0),
        }
    }

    fn diagnose(&self) {
        let (Form::Paired(Paired { y, .. })
        | Form::Several(Several { y, .. })
        | Form::Twins(Twins { y, .. })
        | Form::Printed(Printed { y, .. })) = self.form;
        diagnostic("n", &self.iterate.values());
        diagnostic("Y", &[y]);
    }
}

//! Our own strategy: a few candidates at a time, all on the same experience.
//! docs/choosing-n.md has the reasons and the measurements.

mod axis;
mod online;
mod trials;

use tdlab_plugin_api::prelude::*;

use axis::Axis;
use online::Online;
use trials::Trials;

parameters! {
    pub struct Settings {
        /// The candidates that start, spread over the range. Online, the living learners.
        field: u32 = default(6).between(2, 256),
        /// In trials, a candidate drops out when it is this many standard errors behind the leader.
        margin: f64 = default(1.5).above(0),
    }
}

pub enum Race {
    Trials(Trials),
    Online(Online),
}

impl Strategy for Race {
    const NAME: &str = "race";
    const SUMMARY: &str = "Races a few candidates on the same streams, and closes in on the leader";
    type Settings = Settings;

    fn new(Settings { field, margin }: Settings, search: Search) -> Result<Self> {
        let axis = Axis::new(&search.candidates);
        Ok(match search.online {
            true => Self::Online(Online::new(axis.spread(field as usize))),
            false => Self::Trials(Trials::new(axis, field as usize, margin, search.budget)),
        })
    }

    fn ask(&mut self) -> Vec<Request> {
        match self {
            Self::Trials(race) => race.ask(),
            Self::Online(race) => race.ask(),
        }
    }

    fn tell(&mut self, observations: &[Observation]) {
        match self {
            Self::Trials(race) => race.tell(observations),
            Self::Online(race) => race.tell(observations),
        }
    }

    fn recommend(&self) -> Request {
        match self {
            Self::Trials(race) => Request::new(race.estimate(), 0),
            Self::Online(race) => race.leader(),
        }
    }

    fn diagnose(&self) {
        match self {
            Self::Trials(race) => diagnostic("allocation", &race.allocation()),
            Self::Online(race) => diagnostic("losses", &race.losses()),
        }
    }
}

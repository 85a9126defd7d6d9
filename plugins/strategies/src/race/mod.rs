//! Our own strategy: a few candidates at a time, all on the same experience.
//! docs/choosing-n.md has the reasons and the measurements.

mod axis;
mod disasters;
mod heats;
mod lattice;
mod online;
mod trials;

use tdlab_plugin_api::Round;
use tdlab_plugin_api::prelude::*;

use lattice::Lattice;
use online::Online;
use trials::Trials;

parameters! {
    pub struct Settings {
        /// The candidates that start, spread over the range. Online, the living learners.
        field: u32 = default(6).between(2, 256),
        /// In trials, a candidate drops out when it is this many standard errors behind the leader. Default: 1.5, or 2.25 for learners that act.
        margin: Option<f64> = above(0),
    }
}

pub enum Race {
    Trials(Trials),
    Lattice(Lattice),
    Online(Online),
}

impl Strategy for Race {
    const NAME: &str = "race";
    const SUMMARY: &str = "Races a few candidates on the same streams, and closes in on the leader";
    type Settings = Settings;
    const SEVERAL_PARAMETERS: bool = true;
    const KEEPS_SLOTS: bool = true;

    fn new(Settings { field, margin }: Settings, search: Search) -> Result<Self> {
        let field = field as usize;
        // Returns have heavy tails, so a few of them often understate the standard error.
        let margin = margin.unwrap_or(if search.has_own_experience { 2.25 } else { 1.5 });
        Ok(if search.online {
            Self::Online(Online::new(search, field))
        } else if search.grid.axes.len() > 1 {
            Self::Lattice(Lattice::new(search, field, margin))
        } else {
            Self::Trials(Trials::new(&search, field, margin))
        })
    }

    fn ask(&mut self) -> Vec<Request> {
        match self {
            Self::Trials(race) => race.ask(),
            Self::Lattice(race) => race.ask(),
            Self::Online(race) => race.ask(),
        }
    }

    fn round(&mut self) -> Round {
        if let Self::Online(race) = self { race.round() } else { Round::default() }
    }

    fn tell(&mut self, observations: &[Observation]) {
        match self {
            Self::Trials(race) => race.tell(observations),
            Self::Lattice(race) => race.tell(observations),
            Self::Online(race) => race.tell(observations),
        }
    }

    fn recommend(&self) -> Request {
        match self {
            Self::Trials(race) => Request::new(race.estimate(), 0),
            Self::Lattice(race) => Request::new(race.leader, 0),
            Self::Online(race) => race.recommend(),
        }
    }

    fn diagnose(&self) {
        match self {
            Self::Trials(Trials { heats, .. }) | Self::Lattice(Lattice { heats, .. }) => {
                diagnostic("allocation", &heats.allocation())
            }
            Self::Online(race) => diagnostic("losses", &race.losses),
        }
    }
}

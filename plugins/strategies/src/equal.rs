//! The baseline that gives every candidate the same number of trials.

use tdlab_plugin_api::prelude::*;

use crate::sample::{Sample, argmin};

parameters! {
    pub struct Settings {
        /// Try all candidates on the same streams, and not on independent ones.
        paired: bool = default(false),
    }
}

pub struct Equal {
    losses: Vec<Sample>,
    paired: bool,
    spent: usize,
    budget: usize,
}

impl Strategy for Equal {
    const NAME: &str = "equal";
    const SUMMARY: &str = "Shares the budget equally, and takes the lowest mean";
    type Settings = Settings;
    const SEVERAL_PARAMETERS: bool = true;

    fn new(Settings { paired }: Settings, search: Search) -> Result<Self> {
        check_every_candidate_gets_a_trial(&search)?;
        let count = search.candidates.len();
        // A stream that only some candidates ran on would lend its luck to those alone.
        let unspent = if paired { search.budget % count } else { 0 };
        let losses = vec![Sample::default(); count];
        Ok(Self { losses, paired, spent: 0, budget: search.budget - unspent })
    }

    fn ask(&mut self) -> Vec<Request> {
        let count = self.losses.len();
        let stream = |trial| if self.paired { trial / count } else { trial };
        let round = self.spent..self.budget.min(self.spent + count);
        round.map(|trial| Request::new(trial % count, stream(trial))).collect()
    }

    fn tell(&mut self, observations: &[Observation]) {
        self.spent += observations.len();
        for observation in observations {
            self.losses[observation.request.candidate as usize].add(observation.loss);
        }
    }

    fn recommend(&self) -> Request {
        Request::new(argmin(self.losses.iter().map(Sample::mean)), 0)
    }
}

/// What the strategies that compare sample means need of a search.
pub fn check_every_candidate_gets_a_trial(search: &Search) -> Result<()> {
    let budget = search.budget;
    let count = search.candidates.len();
    if search.online {
        return Err(
            "it needs repeated trials of each candidate, and a living learner gives none: \
             its loss depends on all that it learned before. Use `mode: trials`, or `race`"
                .into(),
        );
    }
    if budget < count {
        return Err(format!("a budget of {budget} cannot try each of the {count} candidates once"));
    }
    Ok(())
}

//! The checks of a strategy, on made-up losses. The loader holds it to its candidates and budget.

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use tdlab_plugin_api::abi::{self, Observation, Request, Search, Slice};

use super::{Check, Finding, Subject, nanoseconds, unless_refused};
use crate::plugins::Setting;
use crate::plugins::loader::Strategy;

/// They include the values that a required parameter is given.
const CANDIDATES: [f64; 9] = [0.5, 1.0, 2.0, 3.0, 4.0, 6.0, 8.0, 16.0, 32.0];
const BUDGET: u64 = 300;

pub(super) const CHECKS: &[Check] = &[
    Check::parameters(|it| {
        it.try_extremes(|settings| {
            in_either_mode(|mode| Game::new(it, settings, mode, BUDGET, 9)?.finish(bowl).map(drop))
                .map(drop)
        })
    }),
    Check::repeatability(|it| in_either_mode(|mode| repeatability(it, mode))),
    Check::instances(|it| in_either_mode(|mode| instances(it, mode))),
    Check {
        name: "budget",
        rule: "it stays within its candidates, slots and budget, whatever their number and the losses",
        likely_cause: "a last round that is not cut to the budget, a value used as an index, or no thought for ties and infinity",
        run: |it| in_either_mode(|mode| budget(it, mode)),
    },
    Check::speed(|it| {
        let (mode, unit) = match unless_refused(Game::plain(it, abi::TRIALS))? {
            Some(_) => (abi::TRIALS, "trial"),
            None => (abi::ONLINE, "segment"),
        };
        let time = nanoseconds(|| Ok(Game::plain(it, mode)?.finish(bowl)?.len()))?;
        Ok(Finding::Timed(format!("{} ns of its own for a {unit}", crate::text::rounded(time, 2))))
    }),
];

type Loss = fn(Request) -> f64;

/// Least at the fourth candidate, with noise that depends on the request alone.
fn bowl(Request { candidate, place, .. }: Request) -> f64 {
    2.0 + (f64::from(candidate) - 3.0).powi(2) / 10.0
        + (f64::from(place) * 12.9898 + f64::from(candidate)).sin()
}

struct Game {
    strategy: Strategy,
    online: bool,
    left: u64,
    /// Every request so far, and at the end the recommendation.
    history: Vec<Request>,
}

impl Game {
    fn new(
        subject: &Subject,
        settings: &[Setting],
        mode: abi::Mode,
        budget: u64,
        candidates: usize,
    ) -> Result<Self> {
        let search =
            Search { mode, candidates: Slice::new(&CANDIDATES[..candidates]), budget, seed: 5 };
        let strategy = Strategy::new(subject.plugin, settings, &search)?;
        Ok(Self { strategy, online: mode == abi::ONLINE, left: budget, history: Vec::new() })
    }

    fn plain(subject: &Subject, mode: abi::Mode) -> Result<Self> {
        Self::new(subject, &subject.settings, mode, BUDGET, CANDIDATES.len())
    }

    /// Plays one round. False if the search is over.
    fn round(&mut self, loss: Loss) -> Result<bool> {
        let requests = if self.left > 0 { self.strategy.ask()? } else { Vec::new() };
        if !requests.is_empty() {
            self.strategy.recommend()?;
            self.left -= if self.online { 1 } else { requests.len() as u64 };
            // Online, a first segment may have nothing to report.
            let reported = requests.iter().filter(|_| !self.online || !self.history.is_empty());
            self.strategy.tell(
                &reported
                    .map(|&request| Observation { request, loss: loss(request), weight: 1.0 })
                    .collect_vec(),
            )?;
            self.history.extend(&requests);
        }
        Ok(!requests.is_empty())
    }

    fn finish(mut self, loss: Loss) -> Result<Vec<Request>> {
        while self.round(loss)? {}
        self.history.push(self.strategy.recommend()?);
        Ok(self.history)
    }
}

fn in_either_mode(check: impl Fn(abi::Mode) -> Result<()>) -> Result<Finding> {
    let (trials, online) = (check(abi::TRIALS), check(abi::ONLINE).context("online"));
    // A strategy may refuse one mode, but not both.
    match unless_refused(online)? {
        Some(()) => unless_refused(trials).map(drop),
        None => trials,
    }?;
    Ok(Finding::Passed)
}

fn repeatability(subject: &Subject, mode: abi::Mode) -> Result<()> {
    let mut watched = Game::plain(subject, mode)?;
    while watched.round(bowl)? {
        watched.strategy.recommend()?;
        watched.strategy.diagnose()?;
    }
    ensure!(
        watched.finish(bowl)? == Game::plain(subject, mode)?.finish(bowl)?,
        "a second search with the same seed made other requests"
    );
    Ok(())
}

fn instances(subject: &Subject, mode: abi::Mode) -> Result<()> {
    let alone = Game::plain(subject, mode)?.finish(bowl)?;
    let (mut ours, mut other) = (Game::plain(subject, mode)?, Game::plain(subject, mode)?);
    while ours.round(bowl)? {
        other.round(|request| 9.0 - bowl(request))?;
    }
    ensure!(ours.finish(bowl)? == alone, "beside another search it made other requests");
    Ok(())
}

fn budget(subject: &Subject, mode: abi::Mode) -> Result<()> {
    Game::plain(subject, mode)?;
    let losses: [(&str, Loss); 4] = [
        ("ordinary", bowl),
        ("equal", |_| 1.0),
        ("partly infinite", |it| if it.candidate % 2 == 0 { f64::INFINITY } else { bowl(it) }),
        ("infinite", |_| f64::INFINITY),
    ];
    for ((kind, loss), budget, candidates) in
        itertools::iproduct!(losses, [1, 2, 9, 47, 301], [1, 2, 9])
    {
        let played = Game::new(subject, &subject.settings, mode, budget, candidates)
            .and_then(|game| game.finish(loss));
        unless_refused(played).with_context(|| {
            format!("with {candidates} candidates, a budget of {budget} and {kind} losses")
        })?;
    }
    Ok(())
}

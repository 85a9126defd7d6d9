//! The checks of a strategy, on made-up losses. The loader holds it to its candidates and budget.

use anyhow::{Context, Result, ensure};
use tdlab_plugin_api::abi::{self, Observation, Request};
use tdlab_plugin_api::{GridAxis, SearchGrid};

use super::definition::{Check, Finding, nanoseconds_per_unit};
use super::subject::{Subject, unless_refused};
use crate::plugins::Setting;
use crate::plugins::loader::{SearchSetup, Strategy};
use crate::text::rounded;

/// They include the values that a required parameter is given.
const CANDIDATES: [f64; 9] = [0.5, 1.0, 2.0, 3.0, 4.0, 6.0, 8.0, 16.0, 32.0];
const BUDGET: u64 = 300;
const SEED: u64 = 5;

pub(super) const CHECKS: &[Check] = &[
    Check::parameters(parameters),
    Check::repeatability(|subject| in_either_mode(|mode| repeatability(subject, mode))),
    Check::instances(|subject| in_either_mode(|mode| instances(subject, mode))),
    Check {
        name: "budget",
        rule: "it stays within its candidates, slots and budget, whatever their number and the losses",
        likely_cause: "a last round that is not cut to the budget, a value used as an index, or no thought for ties and infinity",
        run: |subject| in_either_mode(|mode| budget(subject, mode)),
    },
    Check::speed(speed),
];

type Loss = fn(Request) -> f64;

/// Least at the fourth candidate, with noise that depends on the request alone.
fn bowl(Request { candidate, place, .. }: Request) -> f64 {
    let mean = 2.0 + (f64::from(candidate) - 3.0).powi(2) / 10.0;
    let noise = (f64::from(place) * 12.9898 + f64::from(candidate)).sin();
    mean + noise
}

/// One parameter, or two if `CANDIDATES` are too few.
fn grid_of(candidates: usize) -> SearchGrid {
    let axis =
        |count: usize| GridAxis { name: "n".to_owned(), values: CANDIDATES[..count].to_vec() };
    let axes = if candidates <= CANDIDATES.len() {
        vec![axis(candidates)]
    } else {
        vec![axis(CANDIDATES.len()), axis(candidates / CANDIDATES.len())]
    };
    SearchGrid { axes }
}

/// A search by the subject, whose requests are answered with made-up losses.
struct SimulatedSearch {
    strategy: Strategy,
    online: bool,
    budget_left: u64,
    /// Every request so far, and at the end the recommendation.
    history: Vec<Request>,
}

impl SimulatedSearch {
    fn new(
        subject: &Subject,
        settings: &[Setting],
        mode: abi::Mode,
        budget: u64,
        candidates: usize,
    ) -> Result<Self> {
        let grid = grid_of(candidates);
        let can_hand_over = mode == abi::ONLINE && subject.plugin.has(abi::KEEPS_SLOTS);
        let flags = u32::from(can_hand_over) * abi::CAN_HAND_OVER;
        let search = SearchSetup { mode, grid: &grid, budget, seed: SEED, flags };
        let strategy = Strategy::new(subject.plugin, settings, &search)?;
        Ok(Self { strategy, online: mode == abi::ONLINE, budget_left: budget, history: Vec::new() })
    }

    fn ordinary(subject: &Subject, mode: abi::Mode) -> Result<Self> {
        Self::new(subject, &subject.settings, mode, BUDGET, CANDIDATES.len())
    }

    /// False if the search is over.
    fn play_round(&mut self, loss: Loss) -> Result<bool> {
        if self.budget_left == 0 {
            return Ok(false);
        }
        let requests = self.strategy.ask()?;
        if requests.is_empty() {
            return Ok(false);
        }
        self.strategy.recommend()?;
        let spent =
            if self.online { self.strategy.round()?.segments } else { requests.len() as u64 };
        self.budget_left = self.budget_left.saturating_sub(spent);
        // Online, a first segment may have nothing to report.
        let is_first_segment = self.online && self.history.is_empty();
        let observe = |&request| Observation { request, loss: loss(request), weight: 1.0 };
        let observations =
            if is_first_segment { Vec::new() } else { requests.iter().map(observe).collect() };
        self.strategy.tell(&observations)?;
        self.history.extend(requests);
        Ok(true)
    }

    fn finish(mut self, loss: Loss) -> Result<Vec<Request>> {
        while self.play_round(loss)? {}
        self.history.push(self.strategy.recommend()?);
        Ok(self.history)
    }
}

fn in_either_mode(check: impl Fn(abi::Mode) -> Result<()>) -> Result<Finding> {
    let trials = check(abi::TRIALS);
    let online = check(abi::ONLINE).context("online");
    // A strategy may refuse one mode, but not both.
    if unless_refused(online)?.is_some() {
        unless_refused(trials)?;
    } else {
        trials?;
    }
    Ok(Finding::Passed)
}

fn parameters(subject: &Subject) -> Result<Finding> {
    subject.try_extremes(|settings| {
        let search = |mode| {
            SimulatedSearch::new(subject, settings, mode, BUDGET, CANDIDATES.len())?
                .finish(bowl)?;
            Ok(())
        };
        in_either_mode(search).map(drop)
    })?;
    Ok(Finding::Passed)
}

fn repeatability(subject: &Subject, mode: abi::Mode) -> Result<()> {
    let mut watched = SimulatedSearch::ordinary(subject, mode)?;
    while watched.play_round(bowl)? {
        watched.strategy.recommend()?;
        watched.strategy.diagnose()?;
    }
    let watched = watched.finish(bowl)?;
    let unwatched = SimulatedSearch::ordinary(subject, mode)?.finish(bowl)?;
    ensure!(watched == unwatched, "a second search with the same seed made other requests");
    Ok(())
}

fn instances(subject: &Subject, mode: abi::Mode) -> Result<()> {
    let alone = SimulatedSearch::ordinary(subject, mode)?.finish(bowl)?;
    let mut ours = SimulatedSearch::ordinary(subject, mode)?;
    let mut other = SimulatedSearch::ordinary(subject, mode)?;
    while ours.play_round(bowl)? {
        other.play_round(|request| 9.0 - bowl(request))?;
    }
    ensure!(ours.finish(bowl)? == alone, "beside another search it made other requests");
    Ok(())
}

fn budget(subject: &Subject, mode: abi::Mode) -> Result<()> {
    SimulatedSearch::ordinary(subject, mode)?;
    let losses: [(&str, Loss); 4] = [
        ("ordinary", bowl),
        ("equal", |_| 1.0),
        (
            "partly infinite",
            |request| if request.candidate % 2 == 0 { f64::INFINITY } else { bowl(request) },
        ),
        ("infinite", |_| f64::INFINITY),
    ];
    let budgets = [1, 2, 9, 47, 301];
    let mut candidate_counts = vec![1, 2, CANDIDATES.len()];
    if subject.plugin.has(abi::SEVERAL_PARAMETERS) {
        candidate_counts.push(3 * CANDIDATES.len());
    }
    for ((kind, loss), budget, candidates) in
        itertools::iproduct!(losses, budgets, candidate_counts)
    {
        let finished = SimulatedSearch::new(subject, &subject.settings, mode, budget, candidates)
            .and_then(|search| search.finish(loss));
        unless_refused(finished).with_context(|| {
            format!("with {candidates} candidates, a budget of {budget} and {kind} losses")
        })?;
    }
    Ok(())
}

fn speed(subject: &Subject) -> Result<Finding> {
    let (mode, unit) = match unless_refused(SimulatedSearch::ordinary(subject, abi::TRIALS))? {
        Some(_) => (abi::TRIALS, "trial"),
        None => (abi::ONLINE, "segment"),
    };
    let time = nanoseconds_per_unit(|| {
        let requests = SimulatedSearch::ordinary(subject, mode)?.finish(bowl)?;
        Ok(requests.len())
    })?;
    Ok(Finding::Timed(format!("{} ns of its own for a {unit}", rounded(time, 2))))
}

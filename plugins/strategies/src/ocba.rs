//! Optimal computing budget allocation.

use std::sync::Once;

use tdlab_plugin_api::prelude::*;
use tdlab_plugin_api::{abi, log};

use crate::equal::check_every_candidate_gets_a_trial;
use crate::sample::{Sample, argmin};

pub const CITATION: Citation =
    Citation::new("Chen and Lee, Stochastic Simulation Optimization (2010)");

/// By default a round has this many trials, or more to keep to `MOST_ROUNDS`.
const LEAST_INCREMENT: usize = 20;
const MOST_ROUNDS: usize = 200;
/// A squared gap under this share of the variance is a tie, which must not divide by zero.
const TIE: f64 = 1e-12;

parameters! {
    pub struct Settings {
        /// Trials of each candidate before any allocation.
        n0: u32 = default(10).at_least(2),
        /// Δ, the trials shared out in each round. Default: 20, or 0.5% of the budget if more.
        increment: Option<u32> = at_least(1),
        /// Try candidates on the same streams, and judge them by their differences from the best.
        paired: bool = default(false),
    }
}

pub struct Ocba {
    settings: Settings,
    budget: usize,
    samples: Vec<Sample>,
    /// When paired, each candidate's loss on the streams 0, 1, 2 and so on.
    losses: Vec<Vec<f64>>,
}

impl Strategy for Ocba {
    const NAME: &str = "ocba";
    const SUMMARY: &str = "Optimal computing budget allocation: trials go to close, noisy rivals";
    type Settings = Settings;
    const SEVERAL_PARAMETERS: bool = true;

    fn new(settings: Settings, search: Search) -> Result<Self> {
        check_every_candidate_gets_a_trial(&search)?;
        let count = search.candidates.len();
        let first_stage = count * settings.n0 as usize;
        let budget = search.budget;
        if budget <= first_stage && count > 1 {
            // Every run starts a search, and once is enough.
            static WARNING: Once = Once::new();
            let text = format!(
                "n0 takes the first {first_stage} trials, so a budget of {budget} is shared equally"
            );
            WARNING.call_once(|| log(abi::WARNING, &text));
        }
        let samples = vec![Sample::default(); count];
        let losses = vec![Vec::new(); count];
        Ok(Self { settings, budget, samples, losses })
    }

    fn ask(&mut self) -> Vec<Request> {
        let counts: Vec<usize> = self.samples.iter().map(|sample| sample.count).collect();
        let spent: usize = counts.iter().sum();
        let default_increment = LEAST_INCREMENT.max(self.budget / MOST_ROUNDS);
        let increment = self.settings.increment.map_or(default_increment, |given| given as usize);
        let additions = if counts.iter().any(|&count| count < self.settings.n0 as usize) {
            vec![1; counts.len()]
        } else {
            let best = self.best();
            let shares = self.shares(best);
            allocate(&counts, &shares, best, increment.min(self.budget - spent))
        };
        let mut requests = Vec::new();
        for (candidate, &added) in additions.iter().enumerate() {
            for own_trial in counts[candidate]..counts[candidate] + added {
                let stream = if self.settings.paired { own_trial } else { spent + requests.len() };
                requests.push(Request::new(candidate, stream));
            }
        }
        requests.truncate(self.budget.saturating_sub(spent));
        requests
    }

    fn tell(&mut self, observations: &[Observation]) {
        for observation in observations {
            self.samples[observation.request.candidate as usize].add(observation.loss);
            if self.settings.paired {
                self.losses[observation.request.candidate as usize].push(observation.loss);
            }
        }
    }

    fn recommend(&self) -> Request {
        Request::new(self.best(), 0)
    }

    fn diagnose(&self) {
        let counts = Vec::from_iter(self.samples.iter().map(|sample| sample.count as f64));
        diagnostic("allocation", &counts);
    }
}

impl Ocba {
    /// Each candidate's losses or, when paired, their differences from those of `reference`.
    fn compared_with(&self, reference: usize) -> Vec<Sample> {
        let compare = |(sample, losses): (&Sample, &Vec<f64>)| {
            if !self.settings.paired || sample.mean().is_infinite() {
                return *sample;
            }
            losses.iter().zip(&self.losses[reference]).map(|(own, other)| own - other).collect()
        };
        self.samples.iter().zip(&self.losses).map(compare).collect()
    }

    fn best(&self) -> usize {
        let scarcity =
            |sample: &Sample| if sample.mean().is_finite() { -(sample.count as f64) } else { 0.0 };
        let most_tried = argmin(self.samples.iter().map(scarcity));
        argmin(self.compared_with(most_tried).iter().map(Sample::mean))
    }

    /// Numbers in proportion to the trials that each candidate should have had, with b the best:
    /// N_i ∝ σ_i² / (μ_i − μ_b)², and N_b = σ_b √(Σ N_i² / σ_i²).
    fn shares(&self, best: usize) -> Vec<f64> {
        let samples = self.compared_with(best);
        let share = |sample: &Sample| {
            let gap = (sample.mean() - samples[best].mean()).powi(2);
            let share = sample.variance() / gap.max(TIE * sample.variance());
            if share.is_finite() { share } else { 0.0 }
        };
        let mut shares: Vec<f64> = samples.iter().map(share).collect();
        shares[best] = 0.0;
        let rivals = shares.iter().zip(&samples).filter(|(share, _)| **share > 0.0);
        shares[best] = if self.settings.paired {
            // A rival's trial tells nothing unless the best has run on the same stream.
            shares.iter().copied().fold(0.0, f64::max)
        } else {
            let variance = samples[best].variance();
            let terms = rivals.map(|(share, rival)| share * share * (variance / rival.variance()));
            terms.sum::<f64>().sqrt()
        };
        shares
    }
}

/// Shares out `increment` more trials. Candidates already over their share are frozen and the
/// rest is shared again; what rounding down leaves goes to the best.
fn allocate(counts: &[usize], shares: &[f64], best: usize, increment: usize) -> Vec<usize> {
    let mut unfrozen: Vec<usize> = (0..counts.len()).filter(|&at| shares[at] > 0.0).collect();
    let mut additions = vec![0; counts.len()];
    loop {
        let trials = (increment + unfrozen.iter().map(|&at| counts[at]).sum::<usize>()) as f64;
        let total: f64 = unfrozen.iter().map(|&at| shares[at]).sum();
        let target = |at: usize| (trials * (shares[at] / total)) as usize;
        let before = unfrozen.len();
        unfrozen.retain(|&at| target(at) >= counts[at]);
        if unfrozen.len() == before {
            for &at in &unfrozen {
                additions[at] = target(at) - counts[at];
            }
            additions[best] += increment.saturating_sub(additions.iter().sum());
            return additions;
        }
    }
}

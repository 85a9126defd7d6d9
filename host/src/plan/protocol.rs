//! How every run is made and measured, with the defaults that depend on the problem filled in.

use anyhow::Result;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::Situation;
use crate::limits;
use crate::metric::Metric;
use crate::problem::Problem;
use crate::scenario::{Length, Output, Scenario, Select, Unit};

const DEFAULT_RUNS: u64 = 50;
const DEFAULT_POINTS: u64 = 100;
const DEFAULT_REFERENCE_RUNS: u64 = 1000;
/// The rewards in a truncated return under average reward.
const DEFAULT_HORIZON: u64 = 200;

#[derive(Clone, Serialize, Deserialize)]
pub struct Protocol {
    pub seed: u64,
    pub runs: u64,
    pub length: Length,
    pub every: u64,
    /// The first one ranks the results.
    pub metrics: Vec<Metric>,
    pub horizon: Option<u64>,
    pub sinks: Vec<Output>,
    pub selection: Option<Selection>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Selection {
    pub parameter: String,
    pub candidates: Vec<f64>,
    pub objective: Metric,
    /// The trials allowed or, online, the number of segments.
    pub budget: u64,
    /// Online, the steps or episodes between decisions.
    pub segment: Option<u64>,
    /// The runs of each candidate in the sweep that regret is measured against.
    pub reference_runs: u64,
}

impl Protocol {
    /// In a continuing problem, `return-error` takes fresh predictions after this many steps.
    pub const RETURN_BLOCK: u64 = 100;
    /// Under average reward, its returns are up to this much longer than the horizon.
    pub const RETURN_JITTER: u64 = 60;

    pub(super) fn new(scenario: &Scenario, situations: &[Situation]) -> Result<Self> {
        let first = &*situations[0].task.problem;
        let lengths: Vec<Length> =
            situations.iter().map(|it| length(scenario, &it.task.problem)).try_collect()?;
        let Ok(&length) = lengths.iter().all_equal_value() else {
            return Err(scenario
                .place
                .key("steps")
                .refusal("the recordings differ in length, so give `steps` or `episodes`"));
        };
        let every = scenario.every.unwrap_or(length.count.div_ceil(DEFAULT_POINTS));
        let blame_every = |error| scenario.place.key("measure.every").blame(error);
        limits::MEASUREMENTS.check(length.count.div_ceil(every) as f64).map_err(blame_every)?;
        if every > length.count {
            let message =
                format!("it is more than the run's {} {}", length.count, length.unit.plural());
            return Err(scenario.place.key("measure.every").refusal(message));
        }
        let suited = match (&first.truth, first.gamma) {
            (Some(_), Some(_)) => Metric::Rmsve,
            (Some(_), None) => Metric::RmsveTvr,
            (None, _) if first.is_recorded() || first.off_policy => Metric::TdError,
            (None, _) => Metric::ReturnError,
        };
        let mut protocol = Self {
            seed: scenario.seed,
            runs: scenario.runs.unwrap_or(if first.is_recorded() { 1 } else { DEFAULT_RUNS }),
            length,
            every,
            metrics: if scenario.metrics.is_empty() {
                vec![suited]
            } else {
                scenario.metrics.clone()
            },
            horizon: scenario.horizon,
            sinks: scenario.sinks.clone(),
            selection: None,
        };
        protocol.selection =
            scenario.select.as_ref().map(|it| protocol.select(scenario, it, first)).transpose()?;
        if let (Some(selection), []) = (&protocol.selection, &scenario.metrics[..]) {
            // Without a model, a choice is judged by what it was made for.
            protocol.metrics =
                vec![if first.truth.is_some() { suited } else { selection.objective }];
        }
        Ok(protocol)
    }

    fn select(&self, scenario: &Scenario, select: &Select, problem: &Problem) -> Result<Selection> {
        let refuse =
            |key: &str, message: &str| Err(scenario.place.key("select").key(key).refusal(message));
        let with_model = !select.online && problem.truth.is_some();
        let objective = select.objective.unwrap_or(if with_model {
            self.metrics[0]
        } else {
            Metric::ReturnError
        });
        let by_steps = self.length.unit == Unit::Steps;
        let (budget, segment) = match (select.online, select.budget, select.segment) {
            (false, None, _) => return refuse("budget", "say how many trials each strategy gets"),
            (false, _, Some(_)) => return refuse("segment", "it applies only with `mode: online`"),
            (false, Some(budget), None) => (budget, None),
            (true, budget, segment) => {
                if budget.is_some() {
                    tracing::warn!(
                        "select.budget has no effect online, where the run's length is the budget"
                    );
                }
                let segment = segment.unwrap_or(if by_steps { Self::RETURN_BLOCK } else { 1 });
                if objective == Metric::ReturnError && by_steps && problem.is_episodic() {
                    return refuse(
                        "segment",
                        "return-error needs whole episodes in each segment; give the run's length in `episodes`, or use `objective: td-error` or an error against the model",
                    );
                } else if objective == Metric::ReturnError
                    && by_steps
                    && segment % Self::RETURN_BLOCK != 0
                {
                    return refuse(
                        "segment",
                        "return-error needs a multiple of 100 steps in each segment; a shorter one needs `objective: td-error` or an error against the model",
                    );
                }
                (self.length.count.div_ceil(segment), Some(segment))
            }
        };
        // Online, the fixed candidates run on the very streams that the strategies do.
        let same_runs = select.online || problem.is_recorded();
        // In trials, the sweep is to cost no more than one strategy's searches.
        let affordable = self.runs * budget.min(u32::MAX.into()) / select.candidates.len() as u64;
        let reference_runs = if same_runs {
            self.runs
        } else {
            affordable.max(self.runs).min(DEFAULT_REFERENCE_RUNS)
        };
        Ok(Selection {
            parameter: select.parameter.clone(),
            candidates: select.candidates.clone(),
            objective,
            budget,
            segment,
            reference_runs: select.reference_runs.unwrap_or(reference_runs),
        })
    }

    /// The runs of one of the study's configurations, or of one in the reference sweep.
    pub fn runs_of(&self, is_reference: bool) -> u64 {
        self.selection.as_ref().filter(|_| is_reference).map_or(self.runs, |it| it.reference_runs)
    }

    /// The number of measurements in a run.
    pub fn points(&self) -> usize {
        self.length.count.div_ceil(self.every) as usize
    }

    /// The steps or episodes before a measurement. The last interval may be short.
    pub fn time_of(&self, point: usize) -> u64 {
        self.length.count.min((point as u64 + 1) * self.every)
    }

    /// The metrics, and the objective of a selection.
    pub fn all_metrics(&self) -> impl Iterator<Item = Metric> {
        self.metrics.iter().copied().chain(self.selection.as_ref().map(|it| it.objective))
    }

    /// The fewest rewards that make an unfinished return good enough to score against.
    pub fn horizon(&self, gamma: Option<f64>) -> u64 {
        // Until the discount has fallen to a thousandth. With gamma 1 that is never.
        let faded = |gamma: f64| (1e-3_f64.ln() / gamma.ln()).abs().ceil().max(1.0) as u64;
        self.horizon.unwrap_or(gamma.map_or(DEFAULT_HORIZON, faded))
    }

    /// The steps that must follow one for `return-error` to score it, unless the episode ends.
    /// Under average reward that is a return, a gap and another return.
    pub fn lookahead(&self, gamma: Option<f64>) -> u64 {
        let horizon = self.horizon(gamma);
        if gamma.is_some() {
            horizon
        } else {
            horizon.saturating_add(Self::RETURN_JITTER).saturating_mul(3)
        }
    }
}

fn length(scenario: &Scenario, problem: &Problem) -> Result<Length> {
    let description = problem.description();
    let Some(length) = scenario.length else {
        // Online, return-error is credited an episode at a time.
        let by_returns =
            |it: &Select| it.online && it.objective.is_none_or(|it| it == Metric::ReturnError);
        return match (description.recorded_steps, description.recorded_episodes) {
            (0, _) => {
                Err(scenario.place.refusal("say how long a run is, with `steps` or `episodes`"))
            }
            (_, count @ 1..) if scenario.select.as_ref().is_some_and(by_returns) => {
                Ok(Length { unit: Unit::Episodes, count })
            }
            (count, _) => Ok(Length { unit: Unit::Steps, count }),
        };
    };
    let (place, unit) = (scenario.place.key(length.unit.plural()), length.unit.plural());
    let recorded = if length.unit == Unit::Steps {
        description.recorded_steps
    } else {
        description.recorded_episodes
    };
    if length.unit == Unit::Episodes && !problem.is_episodic() {
        Err(place.refusal("this problem is continuing: no episode ever ends, so give `steps`"))
    } else if problem.is_recorded() && length.count > recorded {
        Err(place.refusal(format_args!("the recording has only {recorded} {unit}")))
    } else {
        Ok(length)
    }
}

impl Selection {
    /// The index of a candidate.
    pub fn position(&self, value: f64) -> usize {
        self.candidates
            .partition_point(|&candidate| candidate < value)
            .min(self.candidates.len() - 1)
    }

    /// The budgets at which a search's recommendation is noted: in trials about 100, evenly
    /// spaced, and online the times of the measurements.
    pub fn marks(&self, protocol: &Protocol) -> Vec<u64> {
        match self.segment {
            Some(_) => (0..protocol.points()).map(|point| protocol.time_of(point)).collect(),
            None => (0..=DEFAULT_POINTS)
                .map(|mark| self.budget * mark / DEFAULT_POINTS)
                .dedup()
                .collect(),
        }
    }

    pub fn search(&self, seed: u64) -> tdlab_plugin_api::abi::Search<'_> {
        use tdlab_plugin_api::abi::{ONLINE, Search, Slice, TRIALS};
        let mode = if self.segment.is_some() { ONLINE } else { TRIALS };
        Search { mode, candidates: Slice::new(&self.candidates), budget: self.budget, seed }
    }
}

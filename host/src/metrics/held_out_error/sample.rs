//! Experience counted in parts, and the values that any mix of those parts gives.

use anyhow::Result;

use super::reader::Reader;
use crate::metrics::corrections::Corrector;
use crate::problem::{Problem, StreamId};
use crate::scenario::Length;
use crate::truth::{CountedValues, EdgeCount, SeenStates};

/// Returns count only as far as they differ from the model by this many times their noise.
const NOISE_MARGIN: f64 = 2.0;

pub(super) struct Sample {
    pub seen: SeenStates,
    parts: Vec<Part>,
    gamma: Option<f64>,
    off_policy: bool,
    /// The solution from all the parts. `None` if they give no state a value.
    pub whole: Option<CountedValues>,
    /// How far values are moved from the counted model's towards the mean returns. The model has
    /// less noise, but it is wrong if a state hides something that the future depends on.
    trust_in_returns: f64,
    pub steps: u64,
}

#[derive(Default)]
struct Part {
    /// Each with its edge's number.
    edges: Vec<(usize, EdgeCount)>,
    /// Each with its state's position.
    corrections: Vec<(usize, Corrections)>,
}

/// How far the returns from one state were above the whole sample's value for it.
#[derive(Clone, Copy, Default)]
struct Corrections {
    visits: f64,
    sum: f64,
}

/// How much a part counts towards the values, and towards the weights of the states.
#[derive(Clone, Copy)]
pub(super) struct PartWeight {
    pub in_values: f64,
    pub in_visits: f64,
}

/// Values to hold predictions against. Its vectors follow [`SeenStates::states`].
pub(super) struct Target {
    pub values: Vec<f64>,
    pub weights: Vec<f64>,
}

impl Sample {
    /// Counts a stream, in parts of these lengths. It stops early after `most_steps`.
    pub fn count(
        problem: &Problem,
        id: StreamId,
        parts: &[Length],
        most_steps: u64,
    ) -> Result<Self> {
        let mut sample = Self {
            seen: SeenStates::new(problem.description().states),
            parts: Vec::new(),
            gamma: problem.gamma,
            off_policy: problem.off_policy,
            whole: None,
            trust_in_returns: 0.0,
            steps: 0,
        };
        let mut reader = Reader::new(problem, id.clone(), most_steps)?;
        let mut counts = Vec::new();
        for &length in parts {
            let mut touched = Vec::new();
            reader.read(length, |steps| {
                for step in steps {
                    let edge = sample.seen.count(step, &mut counts);
                    if counts[edge].visits == 1.0 {
                        touched.push(edge);
                    }
                }
            })?;
            let edges = touched.into_iter().map(|edge| (edge, std::mem::take(&mut counts[edge])));
            sample.parts.push(Part { edges: edges.collect(), ..Part::default() });
        }
        sample.steps = reader.steps;
        sample.whole = sample.solve(&vec![PartWeight::FULL; parts.len()]);
        sample.compare_with_returns(Reader::new(problem, id, most_steps)?, parts)?;
        Ok(sample)
    }

    pub fn part_count(&self) -> usize {
        self.parts.len()
    }

    /// Reads the same stream again, now that there are values to finish its returns with.
    fn compare_with_returns(&mut self, mut reader: Reader<'_>, lengths: &[Length]) -> Result<()> {
        let Some(whole) = &self.whole else { return Ok(()) };
        let corrector = Corrector {
            seen: &self.seen,
            values: whole,
            gamma: self.gamma,
            well_known_visits: None,
        };
        let mut by_state = vec![Corrections::default(); self.seen.states.len()];
        let mut by_step = Vec::new();
        for (part, &length) in self.parts.iter_mut().zip(lengths) {
            let mut touched = Vec::new();
            reader.read(length, |steps| {
                corrector.correct(steps, &mut by_step);
                for (step, correction) in steps.iter().zip(&by_step) {
                    let position = self.seen.position(step.state);
                    // A plugin may fail to give the same stream twice.
                    let Some(state) = by_state.get_mut(position) else { continue };
                    if state.visits == 0.0 {
                        touched.push(position);
                    }
                    state.visits += 1.0;
                    state.sum += correction;
                }
            })?;
            let take = |position: usize| (position, std::mem::take(&mut by_state[position]));
            part.corrections = touched.into_iter().map(take).collect();
        }
        self.trust_in_returns = self.trust_in_returns();
        Ok(())
    }

    /// A James–Stein rule: the share of the mean corrections that is not noise. Parts are taken to
    /// be independent.
    fn trust_in_returns(&self) -> f64 {
        let totals = self.mixed_corrections(&vec![PartWeight::FULL; self.parts.len()]);
        let visited = totals.iter().filter(|total| total.visits > 0.0);
        let squares: f64 = visited.map(|total| total.sum.powi(2) / total.visits).sum();
        let in_parts = self.parts.iter().flat_map(|part| &part.corrections);
        let noise: f64 =
            in_parts.map(|(state, part)| part.sum.powi(2) / totals[*state].visits).sum();
        if squares > NOISE_MARGIN * noise { 1.0 - NOISE_MARGIN * noise / squares } else { 0.0 }
    }

    fn mixed_corrections(&self, weights: &[PartWeight]) -> Vec<Corrections> {
        let mut totals = vec![Corrections::default(); self.seen.states.len()];
        for (part, weight) in self.parts.iter().zip(weights) {
            for &(state, corrections) in &part.corrections {
                totals[state].visits += weight.in_values * corrections.visits;
                totals[state].sum += weight.in_values * corrections.sum;
            }
        }
        totals
    }

    fn solve(&self, weights: &[PartWeight]) -> Option<CountedValues> {
        let mut totals = vec![EdgeCount::default(); self.seen.edge_count()];
        for (part, weight) in self.parts.iter().zip(weights) {
            for &(edge, count) in &part.edges {
                totals[edge].visits += weight.in_visits * count.visits;
                totals[edge].steps += weight.in_values * count.steps;
                totals[edge].weight += weight.in_values * count.weight;
                totals[edge].reward += weight.in_values * count.reward;
            }
        }
        self.seen.solve(&totals, self.gamma)
    }

    pub fn whole_target(&self) -> Target {
        self.blend(self.whole.as_ref(), &vec![PartWeight::FULL; self.parts.len()])
    }

    pub fn target(&self, weights: &[PartWeight]) -> Target {
        self.blend(self.solve(weights).as_ref(), weights)
    }

    fn blend(&self, counted: Option<&CountedValues>, weights: &[PartWeight]) -> Target {
        let has_visits = |counted: &&CountedValues| counted.visits.iter().any(|&share| share > 0.0);
        let Some(counted) = counted.filter(has_visits).or(self.whole.as_ref()) else {
            // Nothing can be ranked then, but a prediction that diverges is still noticed.
            let states = self.seen.states.len();
            return Target {
                values: vec![0.0; states],
                weights: vec![1.0 / states as f64; states],
            };
        };
        let mut values = counted.values.clone();
        if let Some(whole) = &self.whole
            && self.trust_in_returns > 0.0
        {
            for (state, corrections) in self.mixed_corrections(weights).iter().enumerate() {
                if corrections.visits > 0.0 {
                    let mean_return = whole.values[state] + corrections.sum / corrections.visits;
                    values[state] += self.trust_in_returns * (mean_return - values[state]);
                }
            }
        }
        // As the default metric does with a model.
        let by_target_policy = self.gamma.is_none() && self.off_policy;
        let weights = if by_target_policy { &counted.stationary } else { &counted.visits };
        Target { values, weights: weights.clone() }
    }
}

impl PartWeight {
    pub const FULL: Self = Self { in_values: 1.0, in_visits: 1.0 };
}

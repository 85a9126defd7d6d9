//! The model that experience itself shows: its transitions and mean rewards, weighted by ρ.
//!
//! Its values need no horizon, and a truncated step is a step like any other. Where the counts say
//! nothing of a state's value, the most visited state's stands in for it.

use rustc_hash::FxHashMap;
use tdlab_plugin_api::abi::{self, Transition};

use super::chain::Chain;
use super::solver::{self, LinearSystem};
use super::sparse::SparseMatrix;

/// The position of a state that has not been seen, and that which a terminating edge leads to.
const NOWHERE: u32 = u32::MAX;
/// The standard errors from which a lean towards the behaviour policy is taken for real.
const CLEAR_LEAN: f64 = 3.0;

/// A pair of positions in [`SeenStates::states`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Edge {
    from: u32,
    to: u32,
}

/// The states, and the edges between them, that some experience has shown.
pub struct SeenStates {
    /// In the order that they were first seen.
    pub states: Vec<u32>,
    /// By state.
    positions: Vec<u32>,
    edges: Vec<Edge>,
    edge_numbers: FxHashMap<Edge, u32>,
}

/// The steps along one edge.
#[derive(Clone, Copy, Default)]
pub struct EdgeCount {
    /// What they count for in the weights of states.
    pub visits: f64,
    /// What they count for in the values: their number, and the sums of ρ and of ρ times the reward.
    pub steps: f64,
    pub weight: f64,
    pub reward: f64,
}

impl EdgeCount {
    pub fn add(&mut self, step: &Transition) {
        self.visits += 1.0;
        self.steps += 1.0;
        self.weight += step.rho;
        self.reward += step.rho * step.reward;
    }
}

/// The solution of a counted model. Its vectors follow [`SeenStates::states`].
#[derive(Default)]
pub struct CountedValues {
    pub values: Vec<f64>,
    /// 0 unless under average reward.
    pub reward_rate: f64,
    /// The share of the visits that each state had. It is 0 where the value is a stand-in.
    pub visits: Vec<f64>,
    pub all_visits: f64,
    /// Under average reward, the target policy's stationary distribution.
    pub stationary: Vec<f64>,
    /// The value of a state that the counts say nothing of.
    pub stand_in: f64,
    /// The share of the visits' returns that rest on the stand-in.
    pub guessed_share: f64,
    /// The share of the visits at which the target policy would do what was never done.
    pub uncovered_share: f64,
}

impl SeenStates {
    pub fn new(states: u32) -> Self {
        Self {
            states: Vec::new(),
            positions: vec![NOWHERE; states as usize],
            edges: Vec::new(),
            edge_numbers: FxHashMap::default(),
        }
    }

    pub fn edge_count(&self) -> usize {
        self.edges.len()
    }

    /// Adds a step to the counts, which are by edge, and returns its edge.
    pub fn count(&mut self, step: &Transition, counts: &mut Vec<EdgeCount>) -> usize {
        let from = self.note_state(step.state);
        let to = if step.ending == abi::TERMINATED { NOWHERE } else { self.note_state(step.next) };
        let edge = Edge { from, to };
        let number = *self.edge_numbers.entry(edge).or_insert_with(|| {
            self.edges.push(edge);
            self.edges.len() as u32 - 1
        }) as usize;
        if counts.len() <= number {
            counts.resize(number + 1, EdgeCount::default());
        }
        counts[number].add(step);
        number
    }

    fn note_state(&mut self, state: u32) -> u32 {
        // Continuous observations are numbered as they come.
        if self.positions.len() <= state as usize {
            self.positions.resize(state as usize + 1, NOWHERE);
        }
        let position = &mut self.positions[state as usize];
        if *position == NOWHERE {
            *position = self.states.len() as u32;
            self.states.push(state);
        }
        *position
    }

    /// The position of a state, which is out of range if it has not been seen.
    pub fn position(&self, state: u32) -> usize {
        self.positions[state as usize] as usize
    }

    /// `None` if the counts give no state a value: with γ = 1, if nothing has terminated.
    pub fn solve(&self, counts: &[EdgeCount], gamma: Option<f64>) -> Option<CountedValues> {
        let rows = Rows::new(self, counts);
        let (anchor, is_known) = rows.known_states(gamma)?;
        let (chain, guesses) = rows.chain(anchor, &is_known);
        let system = match gamma {
            Some(gamma) => LinearSystem::discounted(&chain, gamma),
            None => LinearSystem::bordered(&chain, anchor),
        };
        let mut values = system.solve(&chain.rewards).ok()?;
        if let Some(bonuses) = rows.off_policy_bonuses(&values, &is_known) {
            let rewards = chain.rewards.iter().zip(bonuses).map(|(reward, bonus)| reward + bonus);
            values = system.solve(&Vec::from_iter(rewards)).ok()?;
        }
        let stand_in = values[anchor];
        let all_visits: f64 = rows.totals.iter().map(|total| total.visits).sum();
        let mut solution = CountedValues { stand_in, all_visits, ..CountedValues::default() };

        // A state's return rests on a guess if it can run into a state that is not known.
        let mut guessed = guesses;
        if let Some(gamma) = gamma.filter(|_| guessed.iter().any(|&chance| chance > 0.0)) {
            guessed = system.solve(&guessed).ok()?.iter().map(|chance| gamma * chance).collect();
        }
        for (state, total) in rows.totals.iter().enumerate() {
            let share = total.visits / all_visits;
            if is_known[state] {
                solution.guessed_share += share * guessed[state].min(1.0);
            } else {
                solution.guessed_share += share;
                values[state] = stand_in;
            }
            solution.uncovered_share += (total.visits - total.weight).max(0.0) / all_visits;
            solution.visits.push(if is_known[state] { share } else { 0.0 });
        }
        let known_share: f64 = solution.visits.iter().sum();
        for share in &mut solution.visits {
            *share /= known_share;
        }
        if gamma.is_none() {
            solution.reward_rate = stand_in;
            solution.stationary =
                system.solve_transposed(&solver::unit(anchor, values.len())).ok()?;
            for share in &mut solution.stationary {
                *share = share.max(0.0);
            }
        }
        Some(CountedValues { values, ..solution })
    }
}

/// The counts, gathered by the state that they leave.
struct Rows {
    /// The weights of the edges that do not terminate.
    weights: SparseMatrix,
    totals: Vec<EdgeCount>,
    /// The states where an episode has terminated.
    exits: Vec<usize>,
}

impl Rows {
    fn new(seen: &SeenStates, counts: &[EdgeCount]) -> Self {
        let mut totals = vec![EdgeCount::default(); seen.states.len()];
        let mut entries = Vec::new();
        let mut exits = Vec::new();
        for (edge, count) in seen.edges.iter().zip(counts) {
            let total = &mut totals[edge.from as usize];
            total.visits += count.visits;
            total.steps += count.steps;
            total.weight += count.weight;
            total.reward += count.reward;
            if count.weight > 0.0 && edge.to == NOWHERE {
                exits.push(edge.from as usize);
            } else if count.weight > 0.0 {
                entries.push((edge.from, edge.to, count.weight));
            }
        }
        let weights = SparseMatrix::from_entries(totals.len(), entries.iter().copied());
        Self { weights, totals, exits }
    }

    /// The state that stands in for others, and whether each state's value follows from the counts.
    fn known_states(&self, gamma: Option<f64>) -> Option<(usize, Vec<bool>)> {
        let states = 0..self.totals.len();
        let has_steps: Vec<bool> = self.totals.iter().map(|total| total.weight > 0.0).collect();
        let most_visited = |among: &[bool]| {
            let candidates = states.clone().filter(|&state| among[state]);
            candidates.max_by(|&a, &b| self.totals[a].weight.total_cmp(&self.totals[b].weight))
        };
        if gamma.is_some_and(|gamma| gamma < 1.0) {
            return Some((most_visited(&has_steps)?, has_steps));
        }
        // With no discount, a loop that leads nowhere would gather rewards for ever.
        let backward = self.weights.transposed();
        let (anchor, mut leads_out) = if gamma.is_some() {
            let can_terminate = backward.reachable_from(&self.exits);
            (most_visited(&can_terminate)?, can_terminate)
        } else {
            let anchor = most_visited(&has_steps)?;
            (anchor, backward.reachable_from(&[anchor]))
        };
        let dead_ends: Vec<usize> = states.clone().filter(|&state| !has_steps[state]).collect();
        backward.mark_from(&dead_ends, &mut leads_out);
        Some((anchor, states.map(|state| has_steps[state] && leads_out[state]).collect()))
    }

    /// Dividing a state's counts by their own sum of ρ keeps its value steady, but with few visits it
    /// leans towards the behaviour policy: with one, ρ cancels. These additions to the rewards undo
    /// that, to first order. They are noisy, so they are `None` unless the lean is beyond doubt.
    fn off_policy_bonuses(&self, values: &[f64], is_known: &[bool]) -> Option<Vec<f64>> {
        let known = || (0..values.len()).filter(|&state| is_known[state]);
        let visits = |state: usize| self.totals[state].visits;
        let all_visits: f64 = known().map(visits).sum();
        let mean_value =
            known().map(|state| visits(state) * values[state]).sum::<f64>() / all_visits;

        let mut bonuses = vec![0.0; values.len()];
        let mut lean = 0.0;
        let mut variance = 0.0;
        for state in known() {
            let mean_ratio = self.totals[state].weight / self.totals[state].steps;
            bonuses[state] = (mean_ratio - 1.0) * (values[state] - mean_value);
            lean += visits(state) * bonuses[state];
            variance += (visits(state) * bonuses[state]).powi(2);
        }
        (lean.abs() > CLEAR_LEAN * variance.sqrt()).then_some(bonuses)
    }

    /// The chain in which edges into unknown states go to `anchor`, and each state's chance of one.
    /// The unknown states lead nowhere: so many edges into one state would make the solver quadratic.
    fn chain(&self, anchor: usize, is_known: &[bool]) -> (Chain, Vec<f64>) {
        let mut forward = SparseMatrix::empty();
        let mut rewards = vec![0.0; is_known.len()];
        let mut guesses = vec![0.0; is_known.len()];
        for (state, total) in self.totals.iter().enumerate() {
            if is_known[state] {
                rewards[state] = total.reward / total.weight;
                for &(next, weight) in self.weights.row(state) {
                    if is_known[next as usize] {
                        forward.push(next, weight / total.weight);
                    } else {
                        guesses[state] += weight / total.weight;
                    }
                }
                if guesses[state] > 0.0 {
                    forward.push(anchor as u32, guesses[state]);
                }
            }
            forward.end_row();
        }
        let breadth = forward.breadth_from(anchor);
        (Chain::from_rows(forward, rewards, self.exits.clone(), breadth), guesses)
    }
}

impl CountedValues {
    /// The value of any state.
    pub fn of(&self, seen: &SeenStates, state: u32) -> f64 {
        self.values.get(seen.position(state)).copied().unwrap_or(self.stand_in)
    }

    pub fn visits_to(&self, seen: &SeenStates, state: u32) -> f64 {
        self.visits.get(seen.position(state)).map_or(0.0, |share| share * self.all_visits)
    }
}

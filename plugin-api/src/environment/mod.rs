//! Environments: a model to declare, a simulator to step, or a recording to replay.

mod continuous;
mod copies;
mod description;
mod features;
pub(crate) mod glue;
mod stream;
#[cfg(feature = "bridge")]
pub(crate) mod vector;

use std::ops::Range;

pub use continuous::{ContinuousSimulator, Feedback};
use copies::{CopiesFactory, Numbered, Observed};
pub use features::Features;
use stream::{Recording, StreamFactory};
pub use stream::{Replay, Simulator};

use crate::abi::{self, Outcome, Transition};
use crate::{Parameters, Result};

/// A family of problems, of which the settings pick one.
pub trait Environment: 'static {
    /// What a scenario writes after `use:`.
    const NAME: &str;
    /// One line for `tdlab plugin list`.
    const SUMMARY: &str;
    /// A structure from [`parameters!`](crate::parameters), or `()`.
    type Settings: Parameters;

    /// Builds the problem, or says what is wrong with the settings.
    fn build(settings: Self::Settings) -> Result<World>;
}

/// One problem. States and actions are numbered from 0, and terminal states are not among them.
#[derive(Default)]
pub struct World {
    states: u32,
    actions: u32,
    flags: u32,
    gamma: Option<f64>,
    start: Vec<f64>,
    offsets: Vec<usize>,
    outcomes: Vec<Outcome>,
    streams: Option<Box<dyn StreamFactory>>,
    copies: Option<Box<dyn CopiesFactory>>,
    low: Vec<f64>,
    high: Vec<f64>,
    max_episode_steps: u64,
    fingerprint: String,
    recorded_steps: u64,
    recorded_episodes: u64,
    recorded_probabilities: Vec<f64>,
    target: Vec<f64>,
    behaviour: Vec<f64>,
    dimensions: u32,
    coordinates: Vec<f64>,
    features: Features,
    feature_choice: String,
    state_names: Vec<String>,
    action_names: Vec<String>,
    state_notes: Option<StateNotes>,
}

/// What a user's table says of its states: see [`abi::StateNotes`].
#[derive(Default)]
pub struct StateNotes {
    /// 1 if states are numbered from 1, so that state 0 is only a gap.
    pub first_state: u32,
    /// What the user calls the states in which episodes only end.
    pub terminal_names: Vec<String>,
    /// If the states are real-valued observations, the file and line of the first.
    pub first_observation: String,
}

impl World {
    /// The most states that an environment may have.
    pub const MAX_STATES: u32 = 10_000_000;
    /// The most state-action pairs, and the most outcomes, that an environment may have.
    pub const MAX_OUTCOMES: u64 = 100_000_000;

    /// A problem given by its model, from which the host samples experience and solves exact
    /// values. An action with no outcomes is one that the state does not offer.
    pub fn from_model<I: IntoIterator<Item = Outcome>>(
        states: u32,
        actions: u32,
        mut outcomes: impl FnMut(u32, u32) -> I,
    ) -> Self {
        let mut world = Self { states, actions, offsets: vec![0], ..Self::default() };
        for state in 0..states {
            for action in 0..actions {
                world.outcomes.extend(outcomes(state, action));
                world.offsets.push(world.outcomes.len());
            }
        }
        world.start_in([0])
    }

    /// An episodic problem with no model. Only model-free metrics apply to it.
    pub fn from_simulator(states: u32, actions: u32, simulator: impl Simulator) -> Self {
        Self { states, actions, flags: abi::EPISODIC, ..Self::default() }.simulated_by(simulator)
    }

    /// An episodic problem that is observed as `N` numbers. Features cover these ranges, and take
    /// a number outside its range to be at the edge.
    pub fn from_continuous<const N: usize>(
        ranges: [Range<f64>; N],
        actions: u32,
        simulator: impl ContinuousSimulator<N>,
    ) -> Self {
        Self::observed(&ranges, actions, Observed(simulator))
    }

    fn observed(ranges: &[Range<f64>], actions: u32, copies: impl CopiesFactory + 'static) -> Self {
        Self {
            actions,
            flags: abi::EPISODIC,
            low: ranges.iter().map(|range| range.start).collect(),
            high: ranges.iter().map(|range| range.end).collect(),
            copies: Some(Box::new(copies)),
            ..Self::default()
        }
    }

    /// Logged experience, which every run replays.
    pub fn from_recording(states: u32, transitions: Vec<Transition>) -> Self {
        Self::from_replay(states, transitions)
    }

    /// The same, from a form that takes less memory.
    pub fn from_replay(states: u32, replay: impl Replay) -> Self {
        let mut world = Self { states, actions: 1, ..Self::default() };
        for step in replay.transitions() {
            world.actions = world.actions.max(step.action + 1);
            world.recorded_steps += 1;
            if step.ending != abi::CONTINUING {
                world.recorded_episodes += 1;
                world.flags |= abi::EPISODIC;
            }
            if step.rho != 1.0 {
                world.flags |= abi::OFF_POLICY;
            }
        }
        Self { streams: Some(Box::new(Recording(replay))), ..world }
    }

    /// For each step of a recording, its action's probability under the behaviour policy.
    pub fn behaviour_probabilities(self, recorded_probabilities: Vec<f64>) -> Self {
        Self { recorded_probabilities, ..self }
    }

    /// Takes experience from a simulator, and uses the model only for exact values.
    pub fn simulated_by(self, simulator: impl Simulator) -> Self {
        let copies = Box::new(Numbered(simulator.clone()));
        Self { streams: Some(Box::new(simulator)), copies: Some(copies), ..self }
    }

    /// Has episodes truncated after so many steps, unless the scenario says otherwise.
    pub fn time_limit(self, max_episode_steps: u64) -> Self {
        Self { max_episode_steps, ..self }
    }

    /// Names what it depends on beyond its settings and its library, such as the version of a
    /// program that it calls. Stored runs are used only while this text is the same.
    pub fn fingerprint(self, fingerprint: String) -> Self {
        Self { fingerprint, ..self }
    }

    /// Says that a simulator's episodes never end.
    pub fn continuing(self) -> Self {
        Self { flags: self.flags & !abi::EPISODIC, ..self }
    }

    /// Has a model start in any of these states with equal chance, and not in state 0.
    pub fn start_in(self, states: impl IntoIterator<Item = u32>) -> Self {
        let states: Vec<u32> = states.into_iter().collect();
        self.start_with_chances(states.iter().map(|&state| (state, 1.0 / states.len() as f64)))
    }

    /// Has a model start in each of these states with its own chance.
    pub fn start_with_chances(self, chances: impl IntoIterator<Item = (u32, f64)>) -> Self {
        let mut start = vec![0.0; self.states as usize];
        for (state, chance) in chances {
            start[state as usize] += chance;
        }
        Self { start, ..self }
    }

    /// Sets the discount. Without one it is 1, or average reward if episodes never end.
    pub fn discount(self, gamma: f64) -> Self {
        Self { gamma: Some(gamma), ..self }
    }

    /// Sets the default target policy: one row of action probabilities, or a row for each state.
    pub fn target(self, target: impl Into<Vec<f64>>) -> Self {
        Self { target: target.into(), ..self }
    }

    /// Sets the default behaviour policy, likewise.
    pub fn behaviour(self, behaviour: impl Into<Vec<f64>>) -> Self {
        Self { behaviour: behaviour.into(), ..self }
    }

    /// Places each state in the unit cube, for features such as tiles to work on.
    pub fn coordinates<const N: usize>(self, place: impl FnMut(u32) -> [f64; N]) -> Self {
        let coordinates = (0..self.states).flat_map(place).collect();
        self.all_coordinates(N as u32, coordinates)
    }

    /// The same, from the coordinates of one state after another.
    pub fn all_coordinates(self, dimensions: u32, coordinates: Vec<f64>) -> Self {
        Self { dimensions, coordinates, ..self }
    }

    /// Sets the default features.
    pub fn features(self, features: Features) -> Self {
        Self { features, ..self }
    }

    /// Picks the default features among the host's, such as `{use: tiles, tilings: 4}`.
    pub fn feature_choice(self, yaml: &str) -> Self {
        Self { feature_choice: yaml.to_owned(), ..self }
    }

    /// Names the states and the actions. Either list may be empty.
    pub fn names(self, state_names: Vec<String>, action_names: Vec<String>) -> Self {
        Self { state_names, action_names, ..self }
    }

    /// Says that the states come from a user's table.
    pub fn state_notes(self, notes: StateNotes) -> Self {
        Self { state_notes: Some(notes), ..self }
    }
}

impl Outcome {
    /// A certain move to `next`, with no reward.
    pub const fn to(next: u32) -> Self {
        Self { probability: 1.0, reward: 0.0, next, ending: abi::CONTINUING }
    }

    /// The certain end of the episode, with no reward.
    pub const fn end() -> Self {
        Self { ending: abi::TERMINATED, ..Self::to(0) }
    }

    /// The same outcome with this reward.
    pub const fn paying(self, reward: f64) -> Self {
        Self { reward, ..self }
    }

    /// The same outcome with this probability.
    pub const fn with_chance(self, probability: f64) -> Self {
        Self { probability, ..self }
    }
}

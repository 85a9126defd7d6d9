//! Streams of experience from a simulator or a recording.

use rand::{RngExt, SeedableRng};

use crate::Generator;
use crate::abi::{self, Outcome, StreamSetup, Transition};
use crate::math::sample_index;

/// An environment that is stepped. Each run gets a clone. The SDK picks the actions, computes
/// the ratios and truncates episodes. The state reported need not be all that there is.
pub trait Simulator: Clone + Send + Sync + 'static {
    /// Starts an episode and returns its first state.
    fn reset(&mut self, generator: &mut Generator) -> u32;
    /// Takes an action. The outcome's probability is ignored.
    fn step(&mut self, action: u32, generator: &mut Generator) -> Outcome;
}

pub(super) trait StreamFactory: Send + Sync {
    fn open<'a>(&'a self, setup: StreamSetup<'a>, actions: usize) -> Box<dyn Stream + 'a>;
}

pub(super) trait Stream: Send {
    fn next(&mut self) -> Option<Transition>;

    /// Fills `out`, but stops after `episodes` ends. Returns how many it wrote.
    fn fill(&mut self, out: &mut [Transition], mut episodes: u64) -> usize {
        let mut written = 0;
        while written < out.len() && episodes > 0 {
            let Some(transition) = self.next() else { break };
            episodes -= u64::from(transition.ending != abi::CONTINUING);
            out[written] = transition;
            written += 1;
        }
        written
    }
}

/// Logged experience, in whatever form it is kept.
pub trait Replay: Send + Sync + 'static {
    /// Its transitions, the same at every call.
    fn transitions(&self) -> impl Iterator<Item = Transition> + Send;
}

impl Replay for Vec<Transition> {
    fn transitions(&self) -> impl Iterator<Item = Transition> + Send {
        self.iter().copied()
    }
}

pub(super) struct Recording<T>(pub T);

impl<T: Replay> StreamFactory for Recording<T> {
    fn open<'a>(&'a self, _: StreamSetup<'a>, _: usize) -> Box<dyn Stream + 'a> {
        Box::new(Replaying(self.0.transitions()))
    }
}

struct Replaying<I>(I);

impl<I: Iterator<Item = Transition> + Send> Stream for Replaying<I> {
    fn next(&mut self) -> Option<Transition> {
        self.0.next()
    }
}

struct Simulation<'a, T> {
    simulator: T,
    setup: StreamSetup<'a>,
    actions: usize,
    generator: Generator,
    state: u32,
    episode_steps: u64,
}

impl<T: Simulator> StreamFactory for T {
    fn open<'a>(&'a self, setup: StreamSetup<'a>, actions: usize) -> Box<dyn Stream + 'a> {
        let simulator = self.clone();
        let generator = Generator::seed_from_u64(setup.seed);
        Box::new(Simulation { simulator, setup, actions, generator, state: 0, episode_steps: 0 })
    }
}

impl<T: Simulator> Stream for Simulation<'_, T> {
    fn next(&mut self) -> Option<Transition> {
        if self.episode_steps == 0 {
            self.state = self.simulator.reset(&mut self.generator);
        }
        let state = self.state;
        let row = state as usize * self.actions;
        let behaviour = self.setup.behaviour.get().get(row..row + self.actions);
        let behaviour = behaviour.unwrap_or_else(|| panic!("state {state} is out of range"));
        let action = sample_index(behaviour, self.generator.random());
        let Outcome { reward, next, mut ending, .. } =
            self.simulator.step(action as u32, &mut self.generator);

        self.episode_steps += 1;
        if ending == abi::CONTINUING && self.episode_steps == self.setup.max_episode_steps {
            ending = abi::TRUNCATED;
        }
        if ending != abi::CONTINUING {
            self.episode_steps = 0;
        }
        self.state = next;
        let rho = self.setup.target.get()[row + action] / behaviour[action];
        Some(Transition { state, action: action as u32, next, ending, reward, rho })
    }
}

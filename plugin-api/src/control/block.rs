//! A control learner for one vector of lanes, with their settings, step sizes and generators.

use super::direction::Pair;
use super::state::{Action, State};
use super::step::ControlStep;
use super::table::MOST_LANES;
use super::traits::{ActionLinear, ControlLearner, ControlSetup, Memory};
use crate::abi::{self, Phase, Value};
use crate::lanes::{Lanes, Shape};
use crate::learner::{StepSize, curve_name, read_settings};
use crate::math;

/// What has just happened in all the lanes of a bank.
pub(super) struct BankSteps<'a, S: Shape> {
    pub phases: &'a [Phase],
    pub states: State<'a, S>,
    pub actions: &'a [u32],
    pub rewards: &'a [f64],
    pub next: State<'a, S>,
    pub gamma: Lanes<S>,
}

pub(super) struct Block<S: Shape, L: ControlLearner<S>> {
    learner: L,
    settings: L::Settings,
    schedule: Schedule<S>,
    generators: [u64; MOST_LANES],
    /// Each lane's parameters as numbers, lane after lane. The rest of a value is the same in all.
    numbers: Vec<f64>,
}

/// Each lane's step size, by the steps of its own run.
struct Schedule<S: Shape> {
    settings: StepSize<S>,
    /// Whether it changes from step to step in any lane.
    falls: bool,
    /// The product of the decays so far.
    decayed: Lanes<S>,
    steps: Lanes<S>,
}

impl<S: Shape, L: ControlLearner<S>> Block<S, L> {
    /// Every lane has these values until it starts a run.
    pub fn new(setup: &ControlSetup, values: &[Value<'_>]) -> Self {
        let (settings, step_size) = Self::read(1, values);
        Self {
            learner: L::new(setup),
            settings,
            schedule: Schedule::new(step_size),
            generators: [0; MOST_LANES],
            numbers: Vec::from_iter(values.iter().map(|value| value.number)).repeat(S::LANES),
        }
    }

    pub fn read(lanes: usize, values: &[Value<'_>]) -> (L::Settings, StepSize<S>) {
        let (settings, sdk_settings) = read_settings(true, lanes, values);
        (settings, sdk_settings.step_size.expect("it was asked for"))
    }

    pub fn start_run(&mut self, lane: usize, seed: u64, values: &[Value<'_>], initial: &[f64]) {
        self.set_values(lane, values);
        self.generators[lane] = seed;
        self.schedule.decayed.as_mut_slice()[lane] = 1.0;
        self.schedule.steps.as_mut_slice()[lane] = 0.0;
        self.learner.memory().start_run(lane, initial);
    }

    pub fn memory(&mut self) -> impl Memory<S> {
        self.learner.memory()
    }

    pub fn set_values(&mut self, lane: usize, values: &[Value<'_>]) {
        let given = values.iter().map(|value| value.number);
        let numbers = &mut self.numbers[lane * values.len()..][..values.len()];
        if given.clone().eq(numbers.iter().copied()) {
            return;
        }
        numbers.iter_mut().zip(given).for_each(|(number, given)| *number = given);
        let all = values.iter().cycle().zip(&self.numbers);
        let all: Vec<Value<'_>> = all.map(|(&value, &number)| Value { number, ..value }).collect();
        let (settings, step_size) = Self::read(S::LANES, &all);
        self.settings = settings;
        self.schedule = Schedule { falls: step_size.falls(), settings: step_size, ..self.schedule };
    }

    /// Takes the block's lanes from `first` on, out of the bank's.
    #[inline(always)]
    pub fn act(&mut self, steps: &BankSteps<'_, S>, first: usize, actions: &mut [u32]) {
        let lanes = first..first + S::LANES;
        let phases = &steps.phases[lanes.clone()];
        let rewards = &steps.rewards[lanes.clone()];
        let gamma = steps.gamma;
        let phase = Lanes::<S>::from_fn(|lane| phases[lane].into());
        if phase.lanes_at_most(f64::from(abi::STARTING)) == 0 {
            return;
        }
        let [zero, one] = [Lanes::zero(), Lanes::splat(1.0)];
        // The three endings are numbered before the other phases.
        let has_stepped = phase.is_at_most(f64::from(abi::TRUNCATED));
        let is_starting = one - has_stepped;
        let pace = self.schedule.next(has_stepped);
        let mut step = ControlStep {
            x: Pair::new(
                steps.states.starting_at(first),
                Action::read(&steps.actions[lanes.clone()]),
            ),
            reward: Lanes::from_fn(|lane| rewards[lane]),
            next: steps.next.starting_at(first),
            gamma,
            discount: phase.if_equal(f64::from(abi::TERMINATED), zero, gamma),
            alpha: self.schedule.settings.alpha * pace,
            pace,
            is_starting,
            is_last: phase.if_equal(f64::from(abi::CONTINUING), zero, has_stepped),
            generators: self.generators,
        };
        self.learner.update(&self.settings, &mut step).write(&mut actions[lanes]);
        self.learner.memory().start_episode(is_starting);
        self.generators[..S::LANES].copy_from_slice(&step.generators[..S::LANES]);
    }

    pub fn write_weights(&self, lane: usize, out: &mut [f64]) {
        self.learner.weights().write_weights(lane, out);
    }

    pub fn statistic(&self, lane: usize, which: abi::Statistic) -> f64 {
        if which == abi::REWARD_RATE {
            return self.learner.reward_rate().get(lane);
        }
        curve_name(L::CURVES, which).map_or(f64::NAN, |name| self.learner.curve(name).get(lane))
    }
}

impl<S: Shape> Schedule<S> {
    fn new(settings: StepSize<S>) -> Self {
        Self { falls: settings.falls(), settings, decayed: Lanes::splat(1.0), steps: Lanes::zero() }
    }

    /// The factor on the step size, which is 0 in the lanes that took no step.
    #[inline(always)]
    fn next(&mut self, has_stepped: Lanes<S>) -> Lanes<S> {
        if !self.falls {
            return has_stepped;
        }
        let mut pace = has_stepped * self.decayed;
        if let Some(robbins_monro) = self.settings.robbins_monro() {
            let factor = robbins_monro.offset / (robbins_monro.offset + self.steps);
            let power = robbins_monro.power;
            pace *=
                if power == 1.0 { factor } else { (factor.map(math::ln) * power).map(math::exp) };
        }
        let decayed = self.decayed.faded(self.settings.alpha_decay);
        self.decayed = has_stepped.select(decayed, self.decayed);
        self.steps += has_stepped;
        pace
    }
}

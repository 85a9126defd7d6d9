//! Learners that act, each in its own copy of the environment.
//!
//! They can share no experience, so they share the vectors instead: each lane of an [`Arena`] is
//! one run, and all lanes take a step together. A run holds its lane as a [`Seat`].

mod in_step;
mod observer;
mod seat;
mod tallies;

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use anyhow::Result;
pub(super) use in_step::InStep;
use in_step::Paused;
use observer::Observer;
pub(super) use seat::OwnExperience;
pub use seat::Seat;
pub use tallies::Counting;
use tallies::{Tallies, Tally};
use tdlab_plugin_api::abi::{self, SteeringTable};

use crate::plugins::loader::{ControlBank, Moves, States};
use crate::plugins::{Plugin, Setting};
use crate::problem::{Copies, FeatureSet, Task};

/// After so many steps every run is woken, so that it can report its progress or be stopped.
const STEPS_BETWEEN_WAKINGS: usize = 4096;

/// What one run starts from.
pub struct Entry<'a> {
    pub settings: &'a [Setting],
    pub features: Arc<FeatureSet>,
    pub environment_seed: u64,
    pub learner_seed: u64,
}

pub struct Arena(Rc<RefCell<Lanes>>);

struct Lanes {
    bank: ControlBank,
    copies: Copies,
    moves: Moves,
    observer: Observer,
    tallies: Tallies,
    has_diverged: Vec<bool>,
    newly_diverged: Vec<usize>,
    steps_since_waking: usize,
    paused: Vec<Paused>,
}

impl Arena {
    /// `settings` are those of any one of the configurations that it will run.
    pub fn new(
        task: &Task,
        learner: &'static Plugin,
        settings: &[Setting],
        lanes: usize,
        counting: Counting,
    ) -> Result<Self> {
        Self::create(task, learner, None, settings, lanes, counting)
    }

    /// The same for learners that a strategy steers, which are all in one run.
    pub fn steered(
        task: &Task,
        learner: &'static Plugin,
        settings: &[Setting],
        lanes: usize,
        counting: Counting,
    ) -> Result<Self> {
        Self::create(task, learner, learner.extension(), settings, lanes, counting)
    }

    fn create(
        task: &Task,
        learner: &'static Plugin,
        steering: Option<&'static SteeringTable>,
        settings: &[Setting],
        lanes: usize,
        counting: Counting,
    ) -> Result<Self> {
        let moves = Moves::new(&task.problem.environment, lanes);
        let mut observer = Observer::new(task, lanes);
        let mut states = States::default();
        observer.observe(&moves, &mut states);
        Ok(Self(Rc::new(RefCell::new(Lanes {
            bank: ControlBank::create(learner, steering, &task.control_shape(), states, settings)?,
            copies: task.problem.copies(lanes)?,
            moves,
            observer,
            tallies: Tallies::new(lanes, counting, task.problem.max_episode_steps),
            has_diverged: vec![false; lanes],
            newly_diverged: Vec::new(),
            steps_since_waking: 0,
            paused: Vec::new(),
        }))))
    }

    /// Starts a run in an idle lane, which is idle again once the seat is dropped.
    pub fn seat(&self, lane: usize, entry: Entry<'_>) -> Result<Seat> {
        let lanes = &mut *self.0.borrow_mut();
        lanes.bank.start(lane, entry.learner_seed, entry.settings)?;
        lanes.copies.start(lane, entry.environment_seed, &mut lanes.moves)?;
        lanes.observer.start(lane, entry.features);
        lanes.tallies.start(lane);
        lanes.has_diverged[lane] = false;
        Ok(Seat::new(self.0.clone(), lane))
    }

    /// Steps all lanes until some need their runs to look at them, and makes `woken` those. A lane
    /// does once it reaches the time that its run waits for, or diverges.
    pub fn play(&self, woken: &mut Vec<usize>) -> Result<()> {
        let lanes = &mut *self.0.borrow_mut();
        woken.clear();
        while woken.is_empty() {
            lanes.step(woken)?;
            lanes.steps_since_waking += 1;
            if lanes.steps_since_waking == STEPS_BETWEEN_WAKINGS {
                lanes.steps_since_waking = 0;
                woken.clear();
                woken.extend(0..lanes.has_diverged.len());
            }
        }
        Ok(())
    }
}

impl Lanes {
    fn step(&mut self, woken: &mut Vec<usize>) -> Result<()> {
        let Self { bank, copies, moves, observer, .. } = self;
        copies.step(bank.actions(), moves)?;
        for paused in &self.paused {
            copies.go_back(paused.lane, paused.bookmark, moves);
        }
        self.tallies.count(moves, woken);
        bank.act(moves, |next| observer.observe(moves, next), &mut self.newly_diverged)?;
        while let Some(lane) = self.newly_diverged.pop() {
            self.has_diverged[lane] = true;
            self.leave(lane);
            if !woken.contains(&lane) {
                woken.push(lane);
            }
        }
        Ok(())
    }

    fn leave(&mut self, lane: usize) {
        self.moves.phases[lane] = abi::IDLE;
        self.moves.rewards[lane] = 0.0;
        *self.tallies.of(lane, Tally::DueAt) = f64::INFINITY;
    }
}

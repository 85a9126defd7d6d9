//! One stream of experience, taught to several banks at once.

use std::sync::Arc;

use anyhow::Result;
use itertools::Itertools;
use tdlab_plugin_api::abi::Transition;

use super::events::Outbox;
use super::feed::{Feed, Supply};
use super::returns::Returns;
use super::seeds::Seeds;
use crate::limits;
use crate::metric::Metric;
use crate::plan::Protocol;
use crate::plugins::loader::Bank;
use crate::problem::{FeatureSet, Task};
use crate::scenario::Unit;

/// A bank, with the sums that `return-error` keeps for it.
pub(super) struct Pupil {
    pub bank: Bank,
    /// Whether every lane has diverged, so that teaching it is a waste.
    pub is_spent: bool,
    /// Its predictions from before the current block of returns.
    pub predictions: Vec<f64>,
    pub return_squares: Vec<f64>,
    pub return_count: f64,
}

impl Pupil {
    pub fn new(bank: Bank) -> Self {
        let return_squares = vec![0.0; bank.lanes()];
        Self { bank, is_spent: false, predictions: Vec::new(), return_squares, return_count: 0.0 }
    }
}

pub(super) struct Lesson<'a> {
    pub space: Arc<FeatureSet>,
    /// The steps taught so far.
    pub steps: u64,
    feed: Feed<'a>,
    returns: Option<Returns>,
    /// The steps since an episode last ended, where no model promises that one will.
    unproven_steps: Option<u64>,
}

/// What a lesson is to be.
#[derive(Clone, Copy)]
pub(super) struct Syllabus<'a> {
    pub task: &'a Task,
    pub protocol: &'a Protocol,
    pub metrics: &'a [Metric],
    pub seeds: Seeds,
    /// Whether a second thread may do the sampling.
    pub samples_ahead: bool,
}

impl Syllabus<'_> {
    pub fn teach<R>(
        self,
        buffer: &mut Vec<Transition>,
        teach: impl FnOnce(&mut Lesson<'_>) -> Result<R>,
    ) -> Result<R> {
        let Self { task, protocol, metrics, seeds, .. } = self;
        let source = task.problem.open(seeds.experience())?;
        let by_episodes = protocol.length.unit == Unit::Episodes;
        let give = |supply: Supply<'_>| {
            teach(&mut Lesson {
                space: task.features.for_run(|| seeds.features()),
                steps: 0,
                feed: Feed::new(supply, buffer, protocol.length),
                returns: metrics
                    .iter()
                    .contains(&Metric::ReturnError)
                    .then(|| Returns::new(task, protocol)),
                unproven_steps: (by_episodes && task.problem.truth.is_none()).then_some(0),
            })
        };
        if !self.samples_ahead {
            return give(Supply::Direct(source));
        }
        let (supply, sample) = Supply::ahead(source);
        std::thread::scope(|scope| {
            scope.spawn(sample);
            give(supply)
        })
    }
}

impl Lesson<'_> {
    /// Resets a pupil, which may be joining late.
    pub fn admit(&self, pupil: &mut Pupil) -> Result<()> {
        (pupil.is_spent, pupil.return_count) = (false, 0.0);
        pupil.return_squares.fill(0.0);
        pupil.bank.reset(&self.space.features)?;
        self.returns.as_ref().map_or(Ok(()), |returns| returns.ask(pupil))
    }

    /// Teaches `units` steps or episodes. Each one done adds `worth` runs to the progress.
    pub fn advance(
        &mut self,
        pupils: &mut [Pupil],
        mut units: u64,
        worth: f64,
        outbox: &mut Outbox<'_>,
    ) -> Result<()> {
        while units > 0 {
            let block = self
                .returns
                .as_mut()
                .map(|returns| returns.prepare(&mut self.feed, pupils))
                .transpose()?;
            let (piece, completed) = self.feed.take(units, block.unwrap_or(usize::MAX))?;
            for pupil in pupils.iter_mut().filter(|pupil| !pupil.is_spent) {
                pupil.bank.learn(piece)?;
            }
            if let Some(returns) = &mut self.returns {
                returns.score(piece.len(), pupils);
            }
            if let Some(steps) = &mut self.unproven_steps {
                *steps = if completed > 0 { 0 } else { *steps + piece.len() as u64 };
                limits::EPISODE_STEPS.check(*steps as f64).map_err(|error| {
                    error.context("an episode never ends; set max_episode_steps")
                })?;
            }
            (units, self.steps) = (units - completed, self.steps + piece.len() as u64);
            outbox.add_progress(worth * completed as f64);
            outbox.pulse(piece.len())?;
        }
        Ok(())
    }
}

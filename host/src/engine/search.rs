//! One run's search, in either mode: the strategy, and the account of what it did.

use std::time::Instant;

use anyhow::Result;
use tdlab_plugin_api::abi::{self, Request};

use super::events::{Event, SearchPoint};
use super::lockstep::Entrant;
use super::outbox::Outbox;
use super::seeds::Purpose;
use super::setup::RunSetup;
use crate::plan::Method;
use crate::plugins::Setting;
use crate::plugins::loader::{Bank, Strategy};
use crate::protocol::Selection;
use crate::record::{Record, RunId, SearchRecord};

pub(super) struct Search<'a> {
    pub id: RunId,
    pub strategy: Strategy,
    pub selection: &'a Selection,
    pub record: SearchRecord,
    learner: &'a Method,
    problem: abi::Problem,
    began: Instant,
}

impl<'a> Search<'a> {
    pub fn new(
        id: RunId,
        setup: &RunSetup<'_>,
        selection: &'a Selection,
        learner: &'a Method,
        strategy: &Method,
    ) -> Result<Self> {
        let began = Instant::now();
        let search = selection.search(setup.seeds.seed(Purpose::Strategy));
        let allocation = vec![0.0; selection.candidates.len()];
        Ok(Self {
            id,
            strategy: Strategy::new(strategy.plugin, &strategy.settings, &search)?,
            selection,
            record: SearchRecord { allocation, ..SearchRecord::default() },
            learner,
            problem: setup.task.shape,
            began,
        })
    }

    /// Whether different candidates can be lanes of one bank.
    pub fn is_per_lane(&self) -> bool {
        let position = self.learner.position(&self.selection.parameter);
        position.is_some_and(|position| self.learner.plugin.parameters[position].has(abi::PER_LANE))
    }

    /// The learner's settings with each of these candidates, lane after lane.
    pub fn settings(&self, candidates: &[u32]) -> Vec<Setting> {
        candidates.iter().flat_map(|&candidate| self.learner_with(candidate).settings).collect()
    }

    fn learner_with(&self, candidate: u32) -> Method {
        let value = Setting::Number(self.selection.candidates[candidate as usize]);
        self.learner.with(&self.selection.parameter, value)
    }

    /// A run of control with one candidate.
    pub fn entrant<'b>(&self, setup: RunSetup<'b>, candidate: u32, is_trial: bool) -> Entrant<'b> {
        Entrant { setup, learner: self.learner_with(candidate), id: self.id, is_trial }
    }

    /// A new bank with a lane for each of these candidates.
    pub fn bank(&self, candidates: &[u32]) -> Result<Bank> {
        Bank::new(self.learner.plugin, &self.problem, candidates.len(), &self.settings(candidates))
    }

    /// Counts these requests against the budget.
    pub fn charge(&mut self, requests: &[Request]) {
        self.record.trials += requests.len() as u64;
        for request in requests {
            self.record.allocation[request.candidate as usize] += 1.0;
        }
    }

    /// Adds the present recommendation to the path, and returns it.
    pub fn note_recommendation(&mut self, spent: u64, outbox: &mut Outbox<'_>) -> Result<Request> {
        let choice = self.strategy.recommend()?;
        let value = self.selection.candidates[choice.candidate as usize];
        self.record.selected = value;
        self.record.path.push(value);
        if outbox.is_detailed {
            let point = SearchPoint { run: self.id, spent };
            outbox.push(Event::Recommended { point, value });
            self.strategy.diagnose()?;
            outbox.forward_messages(Some(point));
        }
        Ok(choice)
    }

    /// Adds its account to the record of the run that scored its choice.
    pub fn finish(self, scored: Record) -> Record {
        let seconds = self.began.elapsed().as_secs_f64();
        Record { search: Some(Box::new(SearchRecord { seconds, ..self.record })), ..scored }
    }
}

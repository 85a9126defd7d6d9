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
use crate::protocol::{Mode, Selection};
use crate::record::{Record, RunId, SearchRecord};

pub(super) struct Search<'a> {
    pub id: RunId,
    pub strategy: Strategy,
    pub selection: &'a Selection,
    pub record: SearchRecord,
    /// Whether living learners can be lanes of one bank, and take over one another's weights.
    pub can_hand_over: bool,
    pub learner: &'a Method,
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
        let can_hand_over = selection.mode != Mode::Trials
            && strategy.plugin.has(abi::KEEPS_SLOTS)
            && learner.plugin.can_be_steered()
            && learner.is_per_lane(&selection.grid);
        let mut search = selection.search(setup.seeds.seed(Purpose::Strategy));
        search.flags |= u32::from(can_hand_over) * abi::CAN_HAND_OVER;
        search.flags |= u32::from(learner.plugin.acts()) * abi::OWN_EXPERIENCE;
        let allocation = vec![0.0; selection.grid.count()];
        Ok(Self {
            id,
            strategy: Strategy::new(strategy.plugin, &strategy.settings, &search)?,
            selection,
            record: SearchRecord { allocation, ..SearchRecord::default() },
            can_hand_over,
            learner,
            problem: setup.task.shape,
            began,
        })
    }

    /// Whether different candidates can be lanes of one bank.
    pub fn is_per_lane(&self) -> bool {
        self.learner.is_per_lane(&self.selection.grid)
    }

    /// The learner's settings with each of these candidates, lane after lane.
    pub fn settings(&self, candidates: &[u32]) -> Vec<Setting> {
        candidates.iter().flat_map(|&candidate| self.learner_with(candidate).settings).collect()
    }

    pub fn learner_with(&self, candidate: u32) -> Method {
        self.learner.with_candidate(&self.selection.grid, candidate as usize)
    }

    /// A run of control with one candidate.
    pub fn entrant<'b>(&self, setup: RunSetup<'b>, candidate: u32, is_trial: bool) -> Entrant<'b> {
        Entrant { setup, learner: self.learner_with(candidate), id: self.id, is_trial }
    }

    /// A new bank with a lane for each of these candidates.
    pub fn bank(&self, candidates: &[u32]) -> Result<Bank> {
        Bank::new(self.learner.plugin, &self.problem, candidates.len(), &self.settings(candidates))
    }

    /// The same, to be steered.
    pub fn steered_bank(&self, candidates: &[u32]) -> Result<Bank> {
        Bank::steered(
            self.learner.plugin,
            &self.problem,
            candidates.len(),
            &self.settings(candidates),
        )
    }

    /// Counts each of these requests so many times against the budget.
    pub fn charge(&mut self, requests: &[Request], times: u64) {
        self.record.trials += requests.len() as u64 * times;
        for request in requests {
            self.record.allocation[request.candidate as usize] += times as f64;
        }
    }

    /// Adds the present recommendation to the path, and returns it.
    pub fn note_recommendation(&mut self, spent: u64, outbox: &mut Outbox<'_>) -> Result<Request> {
        let choice = self.strategy.recommend()?;
        let candidate = choice.candidate as usize;
        self.record.selected = candidate;
        self.record.path.push(candidate);
        if outbox.is_detailed {
            let point = SearchPoint { run: self.id, spent };
            outbox.push(Event::Recommended { point, candidate });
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

//! The living learners of an online search, and where in its run each one is.

use anyhow::Result;
use itertools::Itertools;
use tdlab_plugin_api::abi::Request;

use super::run::{Lane, Run};
use super::search::Search;
use super::setup::RunSetup;
use crate::experience::Arena;

pub(super) struct Team<'a> {
    setup: RunSetup<'a>,
    /// Whether all are lanes of one bank, so that they can hand over their weights.
    is_together: bool,
    /// The latest. A learner's slot is its request's `place`.
    pub requests: Vec<Request>,
}

impl<'a> Team<'a> {
    pub fn new(setup: RunSetup<'a>) -> Self {
        Self { setup, is_together: false, requests: Vec::new() }
    }

    /// Keeps, adjusts or starts a learner for each request, and lets the others go.
    pub fn update(
        &mut self,
        run: &mut Run<'_>,
        search: &Search<'_>,
        requests: Vec<Request>,
        sources: &[u32],
    ) -> Result<()> {
        let candidates = requests.iter().map(|request| request.candidate).collect_vec();
        if self.requests.is_empty() && search.can_hand_over && requests.len() > 1 {
            self.is_together = true;
            self.start(run, search, 0, &candidates)?;
        } else if !self.is_together {
            self.update_apart(run, search, &requests)?;
        } else if !sources.is_empty()
            || !self.requests.iter().map(|it| &it.candidate).eq(&candidates)
        {
            run.learners(0)?.steer(&search.settings(&candidates), sources)?;
        }
        self.requests = requests;
        Ok(())
    }

    fn update_apart(
        &self,
        run: &mut Run<'_>,
        search: &Search<'_>,
        requests: &[Request],
    ) -> Result<()> {
        run.retain(|slot| requests.iter().any(|request| request.place as usize == slot));
        for &Request { candidate, place, .. } in requests {
            match self.request_at(place) {
                None => self.start(run, search, place as usize, &[candidate])?,
                Some(previous) if previous.candidate == candidate => {}
                Some(_) => {
                    run.learners(place as usize)?.steer(&search.settings(&[candidate]), &[])?
                }
            }
        }
        Ok(())
    }

    /// Starts learners that share a bank, from the slot `first` on.
    fn start(
        &self,
        run: &mut Run<'_>,
        search: &Search<'_>,
        first: usize,
        candidates: &[u32],
    ) -> Result<()> {
        if !self.setup.task.problem.is_control() {
            let bank = if self.is_together {
                search.steered_bank(candidates)
            } else {
                search.bank(candidates)
            };
            return run.join(first, bank?);
        }
        let learners =
            candidates.iter().map(|&candidate| search.learner_with(candidate)).collect_vec();
        let RunSetup { task, .. } = self.setup;
        let arena = Arena::steered(
            task,
            learners[0].plugin,
            &learners[0].settings,
            learners.len(),
            self.setup.counting(),
        )?;
        for (lane, learner) in learners.iter().enumerate() {
            run.take_seat(first + lane, &arena, lane, &learner.settings)?;
        }
        Ok(())
    }

    pub fn request_at(&self, place: u32) -> Option<Request> {
        self.requests.iter().copied().find(|request| request.place == place)
    }

    /// A run holds each learner that acts in a slot of its own, even if they share a bank.
    pub fn lane_of(&self, place: u32) -> Lane {
        if self.is_together && !self.setup.task.problem.is_control() {
            Lane { slot: 0, lane: place as usize }
        } else {
            Lane { slot: place as usize, lane: 0 }
        }
    }
}

//! Selection by trials: each request is a fresh learner, run for the scenario's length.

use std::collections::HashMap;

use anyhow::{Context, Result};
use itertools::Itertools;
use tdlab_plugin_api::abi::{self, Observation, Request};

use super::events::{Event, Outbox, Record, RunId, Search};
use super::lesson::{Pupil, Syllabus};
use super::worker::Worker;
use crate::plan::{Method, Plan, Selection, most_lanes};
use crate::plugins::Setting;
use crate::plugins::loader::{Bank, Strategy};

/// One run's search, in either mode.
pub(super) struct Searcher<'a> {
    pub strategy: Strategy,
    pub selection: &'a Selection,
    pub search: Search,
    learner: &'a Method,
    shape: abi::Problem,
    id: RunId,
}

impl<'a> Searcher<'a> {
    pub fn new(plan: &'a Plan, id: RunId, syllabus: &Syllabus<'_>) -> Result<Self> {
        let configuration = &plan.configurations[id.configuration];
        let (method, selection) = configuration
            .strategy
            .as_ref()
            .zip(plan.protocol.selection.as_ref())
            .context("no strategy")?;
        Ok(Self {
            strategy: Strategy::new(
                method.plugin,
                &method.settings,
                &selection.search(syllabus.seeds.strategy()),
            )?,
            selection,
            search: Search {
                allocation: vec![0.0; selection.candidates.len()],
                ..Search::default()
            },
            learner: &configuration.learner,
            shape: syllabus.task.shape,
            id,
        })
    }

    /// The learner's settings with each of these candidates, lane after lane.
    pub fn settings(&self, candidates: &[u32]) -> Vec<Setting> {
        let Selection { parameter, candidates: values, .. } = self.selection;
        candidates
            .iter()
            .flat_map(|&it| {
                self.learner.with(parameter, Setting::Number(values[it as usize])).settings
            })
            .collect()
    }

    pub fn pupil(&self, candidates: &[u32]) -> Result<Pupil> {
        Bank::new(self.learner.plugin, &self.shape, candidates.len(), &self.settings(candidates))
            .map(Pupil::new)
    }

    pub fn charge(&mut self, requests: &[Request]) {
        self.search.trials += requests.len() as u64;
        requests
            .iter()
            .for_each(|request| self.search.allocation[request.candidate as usize] += 1.0);
    }

    /// Adds the present recommendation to the path, and returns it.
    pub fn note(&mut self, spent: u64, outbox: &mut Outbox<'_>) -> Result<Request> {
        let choice = self.strategy.recommend()?;
        self.search.selected = self.selection.candidates[choice.candidate as usize];
        self.search.path.push(self.search.selected);
        if outbox.detailed {
            outbox.push(Event::Recommended { run: self.id, spent, value: self.search.selected });
            self.strategy.diagnose()?;
            outbox.forward(Some((self.id, spent)));
        }
        Ok(choice)
    }
}

/// Banks by the candidates in their lanes, kept from trial to trial.
struct Stable {
    pupils: HashMap<Vec<u32>, Pupil>,
    /// The candidates in one bank, and the banks on one stream at once.
    lanes: usize,
    banks: usize,
}

impl Worker<'_> {
    pub fn search_by_trials(&mut self, id: RunId) -> Result<Record> {
        let syllabus = self.syllabus(id);
        let mut searcher = Searcher::new(self.plan, id, &syllabus)?;
        let (selection, learner) = (searcher.selection, searcher.learner);
        let parameter =
            learner.position(&selection.parameter).map(|at| &learner.plugin.parameters[at]);
        let per_lane = parameter.is_some_and(|it| it.has(abi::PER_LANE));
        let most = most_lanes(syllabus.task, syllabus.protocol);
        let (lanes, banks) = if per_lane { (most, 1) } else { (1, most) };
        let mut stable = Stable { pupils: HashMap::new(), lanes, banks };

        let mut marks = selection.marks(syllabus.protocol).into_iter().peekable();
        let mut choice = Request::default();
        while marks.peek().is_some() {
            let left = selection.budget - searcher.search.trials;
            let requests = if left > 0 { searcher.strategy.ask()? } else { Vec::new() };
            // A mark gets the recommendation that could be had without spending more than it.
            let after = if requests.is_empty() {
                u64::MAX
            } else {
                searcher.search.trials + requests.len() as u64
            };
            while let Some(mark) = marks.next_if(|&mark| mark < after) {
                choice = searcher.note(mark, &mut self.outbox)?;
            }
            if !requests.is_empty() {
                let observations = self.try_all(&requests, syllabus, &mut searcher, &mut stable)?;
                searcher.charge(&requests);
                searcher.strategy.tell(&observations)?;
                self.outbox.add_progress(requests.len() as f64 / (selection.budget + 1) as f64);
            }
        }
        // The choice is scored on the run's own stream, which no trial has seen.
        let worth = 1.0 - searcher.search.trials as f64 / (selection.budget + 1) as f64;
        let pupils = &mut [searcher.pupil(&[choice.candidate])?];
        let record = self.score(id.run, &[vec![id.configuration]], pupils, worth)?.remove(0);
        Ok(Record { search: Some(Box::new(searcher.search)), ..record })
    }

    /// Each stream is sampled once for all the candidates that ask for it.
    fn try_all(
        &mut self,
        requests: &[Request],
        run: Syllabus<'_>,
        searcher: &mut Searcher<'_>,
        stable: &mut Stable,
    ) -> Result<Vec<Observation>> {
        let objective = [searcher.selection.objective];
        let trials = requests
            .iter()
            .map(|it| (it.place, it.candidate))
            .sorted_unstable()
            .dedup()
            .collect_vec();
        let mut results = Vec::with_capacity(trials.len());
        for sharing in trials
            .chunk_by(|a, b| a.0 == b.0)
            .flat_map(|all| all.chunks(stable.lanes * stable.banks))
        {
            let banks = sharing
                .chunks(stable.lanes)
                .map(|lanes| lanes.iter().map(|it| it.1).collect_vec())
                .collect_vec();
            let pupils = banks
                .iter()
                .map(|lanes| stable.pupils.remove(lanes).map_or_else(|| searcher.pupil(lanes), Ok));
            let mut pupils: Vec<Pupil> = pupils.try_collect()?;
            let seeds = run.seeds.of_trial(sharing[0].0);
            let trial = Syllabus { metrics: &objective, seeds, samples_ahead: false, ..run };
            let (cards, steps) = self.play(trial, &mut pupils, 0.0, |_, _, _, _| {})?;
            for (card, lanes) in cards.iter().zip(&banks) {
                for lane in 0..lanes.len() {
                    let (loss, count) = card.mean(0, lane)?;
                    results.push((loss, if objective[0].is_pooled() { count } else { 1.0 }, steps));
                }
            }
            if stable.pupils.len() >= stable.banks.max(4) {
                stable.pupils.clear();
            }
            stable.pupils.extend(banks.into_iter().zip(pupils));
        }
        let observe = |&request: &Request| {
            let (loss, weight, steps) =
                results[trials.partition_point(|&it| it < (request.place, request.candidate))];
            searcher.search.steps += steps;
            Observation { request, loss, weight }
        };
        Ok(requests.iter().map(observe).collect())
    }
}

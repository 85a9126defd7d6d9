//! Schedules selection by trials: each request is a new learner, run for the scenario's length.

use std::collections::HashMap;

use anyhow::Result;
use itertools::Itertools;
use tdlab_plugin_api::abi::{Observation, Request};

use super::context::Context;
use super::lockstep;
use super::run::Run;
use super::scorecard::Scorecard;
use super::search::Search;
use super::setup::RunSetup;
use crate::metrics::{Metric, Pooling};
use crate::plan::{arena_width, banks_that_fit, most_lanes};
use crate::plugins::loader::Bank;
use crate::record::Record;

/// Even a strategy that fits in one bank may go to and fro among a few sets of candidates.
const FEWEST_CACHED_BANKS: usize = 4;

/// Ordered so that trials on the same stream come together.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Trial {
    stream: u32,
    candidate: u32,
}

impl Trial {
    fn of(request: &Request) -> Self {
        Self { stream: request.place, candidate: request.candidate }
    }
}

#[derive(Clone, Copy, Default)]
struct TrialResult {
    loss: f64,
    weight: f64,
    steps: u64,
}

impl TrialResult {
    fn of(run: &Run<'_>, card: &Scorecard<'_>, lane: usize, objective: Metric) -> Result<Self> {
        let mean = card.mean(0, lane)?;
        let weight = match objective.pooling() {
            Pooling::Snapshots => 1.0,
            Pooling::Steps => mean.count,
        };
        Ok(Self {
            loss: objective.loss(mean.value),
            weight,
            steps: run.steps() + run.held_out_steps(),
        })
    }
}

/// Banks by the candidates in their lanes, kept from trial to trial.
struct BankCache {
    banks: HashMap<Vec<u32>, Bank>,
    lanes_in_a_bank: usize,
    banks_in_a_run: usize,
    /// With so many, it is emptied before it takes more.
    most_banks: usize,
}

impl BankCache {
    fn new(search: &Search<'_>, setup: &RunSetup<'_>) -> Self {
        let learner = search.learner.plugin;
        let shape = &setup.task.shape;
        let most = most_lanes(learner, shape, setup.protocol);
        let lanes_in_a_bank = if search.is_per_lane() { most } else { 1 };
        let banks_in_a_run = most / lanes_in_a_bank;
        let widest = lanes_in_a_bank.min(search.selection.grid.count());
        let fitting = banks_that_fit(learner, shape, setup.protocol, widest);
        let most_banks = banks_in_a_run.max(FEWEST_CACHED_BANKS.min(fitting));
        Self { banks: HashMap::new(), lanes_in_a_bank, banks_in_a_run, most_banks }
    }

    fn take(&mut self, candidates: &[u32], search: &Search<'_>) -> Result<Bank> {
        self.banks.remove(candidates).map_or_else(|| search.bank(candidates), Ok)
    }

    fn keep(&mut self, banks: impl Iterator<Item = (Vec<u32>, Bank)>) {
        if self.banks.len() >= self.most_banks {
            self.banks.clear();
        }
        self.banks.extend(banks);
    }
}

/// Scoring the choice is as much work as one more trial.
fn progress_per_trial(search: &Search<'_>) -> f64 {
    1.0 / (search.selection.budget + 1) as f64
}

pub(super) fn run(context: &mut Context<'_>, mut search: Search<'_>) -> Result<Record> {
    let setup = context.setups.of(search.id);
    let budget = search.selection.budget;
    let mut cache = BankCache::new(&search, &setup);
    let mut marks = search.selection.marks(setup.protocol).into_iter().peekable();
    let mut choice = Request::default();
    while marks.peek().is_some() {
        let spent = search.record.trials;
        let requests = if spent < budget { search.strategy.ask()? } else { Vec::new() };
        // A mark gets the recommendation that could be had without spending more than it.
        let is_due = |mark: &u64| requests.is_empty() || *mark < spent + requests.len() as u64;
        while let Some(mark) = marks.next_if(is_due) {
            choice = search.note_recommendation(mark, &mut context.outbox)?;
        }
        if !requests.is_empty() {
            let observations = observe(context, &mut search, &mut cache, &requests)?;
            search.charge(&requests, 1);
            search.strategy.tell(&observations)?;
        }
    }

    // The choice is scored on the run's own stream, which no trial has seen.
    let progress = 1.0 - search.record.trials as f64 * progress_per_trial(&search);
    let setup = RunSetup { progress, ..setup };
    let mut records = Vec::new();
    if context.plan.is_control() {
        let entrant = search.entrant(setup, choice.candidate, false);
        lockstep::play(
            std::iter::once(entrant),
            1,
            &context.buffers,
            &mut context.outbox,
            |_, mut run, _| run.finish().map(|finished| records = finished),
        )?;
    } else {
        let mut run = Run::new(setup, &context.buffers)?;
        run.join(0, search.bank(&[choice.candidate])?)?;
        run.score(0, 1, vec![search.id]);
        run.play(&mut context.outbox)?;
        records = run.finish()?;
    }
    Ok(search.finish(records.remove(0)))
}

/// Answers the requests. Each stream is sampled once for all the candidates that ask for it.
fn observe(
    context: &mut Context<'_>,
    search: &mut Search<'_>,
    cache: &mut BankCache,
    requests: &[Request],
) -> Result<Vec<Observation>> {
    let trials = requests.iter().map(Trial::of).sorted_unstable().dedup().collect_vec();
    let mut results = Vec::with_capacity(trials.len());
    if context.plan.is_control() {
        run_in_lockstep(context, search, &trials, &mut results)?;
    } else {
        for on_stream in trials.chunk_by(|a, b| a.stream == b.stream) {
            for together in on_stream.chunks(cache.lanes_in_a_bank * cache.banks_in_a_run) {
                run_together(context, search, cache, together, &mut results)?;
            }
        }
    }
    let repeats = requests.len() - trials.len();
    context.outbox.add_progress(repeats as f64 * progress_per_trial(search));
    let mut observations = Vec::with_capacity(requests.len());
    for &request in requests {
        let position = trials.partition_point(|&trial| trial < Trial::of(&request));
        let TrialResult { loss, weight, steps } = results[position];
        search.record.steps += steps;
        observations.push(Observation { request, loss, weight });
    }
    Ok(observations)
}

/// Makes one run of trials that share a stream, and adds their results in order.
fn run_together(
    context: &mut Context<'_>,
    search: &Search<'_>,
    cache: &mut BankCache,
    trials: &[Trial],
    results: &mut Vec<TrialResult>,
) -> Result<()> {
    let setup = trial_setup(context.setups.of(search.id), search, trials[0].stream);
    let setup = RunSetup { progress: setup.progress * trials.len() as f64, ..setup };
    let banks = trials.chunks(cache.lanes_in_a_bank);
    let banks = banks.map(|lanes| lanes.iter().map(|trial| trial.candidate).collect_vec());
    let banks = banks.collect_vec();
    let mut run = Run::new(setup, &context.buffers)?;
    for (slot, candidates) in banks.iter().enumerate() {
        run.join(slot, cache.take(candidates, search)?)?;
        run.score(slot, candidates.len(), Vec::new());
    }
    run.play(&mut context.outbox)?;
    for (card, candidates) in run.scorecards().zip(&banks) {
        for lane in 0..candidates.len() {
            results.push(TrialResult::of(&run, card, lane, search.selection.objective)?);
        }
    }
    cache.keep(banks.into_iter().zip(run.into_banks()));
    Ok(())
}

/// Learners that act share no stream, so trials on any streams go side by side.
fn run_in_lockstep(
    context: &mut Context<'_>,
    search: &Search<'_>,
    trials: &[Trial],
    results: &mut Vec<TrialResult>,
) -> Result<()> {
    let own = context.setups.of(search.id);
    let runs = if search.is_per_lane() { trials.len() } else { 1 };
    let width = arena_width(search.learner.plugin, own.task, own.protocol, runs as u64);
    results.resize(trials.len(), TrialResult::default());
    for (trials, results) in trials.chunks(runs).zip(results.chunks_mut(runs)) {
        let entrant = |trial: &Trial| {
            search.entrant(trial_setup(own, search, trial.stream), trial.candidate, true)
        };
        let Context { buffers, outbox, .. } = context;
        lockstep::play(trials.iter().map(entrant), width, buffers, outbox, |position, run, _| {
            for card in run.scorecards() {
                results[position] = TrialResult::of(&run, card, 0, search.selection.objective)?;
            }
            Ok(())
        })?;
    }
    Ok(())
}

/// `own` is the setup of the run whose search it is.
fn trial_setup<'a>(own: RunSetup<'a>, search: &Search<'a>, stream: u32) -> RunSetup<'a> {
    RunSetup {
        metrics: std::slice::from_ref(&search.selection.objective),
        seeds: own.seeds.of_trial(stream),
        has_spare_thread: false,
        progress: progress_per_trial(search),
        ..own
    }
}

//! One thread's work: jobs from the queue, each made into records.

use std::time::Instant;

use anyhow::Result;
use tdlab_plugin_api::abi::{self, Transition};

use super::events::{Event, Outbox, Record, RunId, Stopped};
use super::jobs::Jobs;
use super::lesson::{Pupil, Syllabus};
use super::meter::{Meter, Reading, sampled_positions};
use super::scorecard::Scorecard;
use super::seeds::{Seeds, Stage};
use crate::plan::{Plan, Protocol};
use crate::plugins::loader::{Message, listen};
use crate::problem::Task;
use crate::scenario::{Output, Unit};

/// Learned values are kept for this many runs, which is plenty for a figure.
const RUNS_WITH_VALUES: u64 = 100;
/// A second thread pays for its start only in a long run.
const LONG_RUN_STEPS: u64 = 1_000_000;

pub(super) struct Worker<'a> {
    pub plan: &'a Plan,
    pub stage: Stage,
    pub outbox: Outbox<'a>,
    meter: Meter,
    reading: Reading,
    pub buffer: Vec<Transition>,
    samples_ahead: bool,
    /// Whether the user has been told of a failure.
    has_reported: bool,
    /// The last job's banks, which the next run can reset and use again.
    kept: (Vec<Vec<usize>>, Vec<Pupil>),
}

impl<'a> Worker<'a> {
    pub fn new(plan: &'a Plan, stage: Stage, outbox: Outbox<'a>, has_spare_core: bool) -> Self {
        let length = plan.protocol.length;
        let steps = length.count * if length.unit == Unit::Episodes { 100 } else { 1 };
        let (meter, reading, buffer, has_reported, kept) = Default::default();
        Self {
            plan,
            stage,
            outbox,
            meter,
            reading,
            buffer,
            has_reported,
            samples_ahead: has_spare_core && steps >= LONG_RUN_STEPS,
            kept,
        }
    }

    pub fn work(mut self, jobs: &Jobs<'_>) {
        let inbox = self.outbox.inbox.clone();
        listen(
            move |message| inbox.borrow_mut().push(message),
            || {
                while jobs.take().is_some_and(|(run, banks)| self.attempt(run, &banks).is_ok()) {}
                self.kept = Default::default();
            },
        );
        self.outbox.forward(None);
        self.outbox.flush();
    }

    /// Does a job. If it fails, each half is tried alone, until only the culprits are left.
    pub fn attempt(&mut self, run: u64, banks: &[Vec<usize>]) -> Result<(), Stopped> {
        let id = RunId { configuration: banks[0][0], run };
        let outcome = match &self.plan.configurations[id.configuration].strategy {
            Some(_) => self.search(id).map(|record| vec![record]),
            None => self.sweep(run, banks),
        };
        let error = match outcome {
            Ok(records) => {
                // They are stored together or not at all, so a resumed study forms the same banks.
                self.outbox.push_together(records.into_iter().map(Event::Finished));
                return self.outbox.pulse(0).map_err(|_| Stopped);
            }
            Err(error) if error.is::<Stopped>() => return Err(Stopped),
            Err(error) => format!("{error:#}"),
        };
        match banks {
            [lanes] if lanes.len() == 1 => {
                self.has_reported = true;
                self.outbox.push(Event::Failed { run: id, reason: error.clone() });
                self.outbox.add_progress(1.0);
            }
            [lanes] => lanes
                .chunks(lanes.len().div_ceil(2))
                .try_for_each(|half| self.attempt(run, &[half.to_vec()]))?,
            _ => banks
                .chunks(banks.len().div_ceil(2))
                .try_for_each(|half| self.attempt(run, half))?,
        }
        if !std::mem::replace(&mut self.has_reported, true) {
            let (plugin, level) =
                (self.plan.configurations[id.configuration].learner.plugin.name, abi::WARNING);
            let text =
                format!("a bank failed, though none of its configurations fails alone: {error}");
            self.outbox
                .push(Event::Said { search: None, message: Message::Log { plugin, level, text } });
        }
        self.outbox.pulse(0).map_err(|_| Stopped)
    }

    /// The run's own stream, measured as the scenario says.
    pub fn syllabus(&self, id: RunId) -> Syllabus<'a> {
        let (plan, protocol) = (self.plan, &self.plan.protocol);
        Syllabus {
            task: &plan.situations[plan.configurations[id.configuration].situation].task,
            protocol,
            metrics: &protocol.metrics,
            seeds: Seeds::of_run(protocol.seed, self.stage, id.run),
            samples_ahead: self.samples_ahead,
        }
    }

    fn sweep(&mut self, run: u64, banks: &[Vec<usize>]) -> Result<Vec<Record>> {
        let (mut kept, mut pupils) = std::mem::take(&mut self.kept);
        if kept != banks {
            // Should the next plugin crash this thread, the last one's work is safe.
            self.outbox.flush();
            pupils.clear();
            pupils = banks
                .iter()
                .map(|lanes| self.plan.bank(lanes).map(Pupil::new))
                .collect::<Result<_>>()?;
            kept = banks.to_vec();
        }
        let records = self.score(run, banks, &mut pupils, 1.0)?;
        self.kept = (kept, pupils);
        Ok(records)
    }

    fn search(&mut self, id: RunId) -> Result<Record> {
        let began = Instant::now();
        let online = self
            .plan
            .protocol
            .selection
            .as_ref()
            .is_some_and(|selection| selection.segment.is_some());
        let mut record = if online { self.search_online(id) } else { self.search_by_trials(id) }?;
        record.search.iter_mut().for_each(|search| search.seconds = began.elapsed().as_secs_f64());
        Ok(record)
    }

    /// Runs banks on the run's own stream. A lane is worth `worth` runs of progress.
    pub fn score(
        &mut self,
        run: u64,
        banks: &[Vec<usize>],
        pupils: &mut [Pupil],
        worth: f64,
    ) -> Result<Vec<Record>> {
        let syllabus = self.syllabus(RunId { configuration: banks[0][0], run });
        let lanes: usize = banks.iter().map(Vec::len).sum();
        let ids = |bank: usize| {
            banks[bank].iter().map(move |&configuration| RunId { configuration, run })
        };
        let (cards, _) =
            self.play(syllabus, pupils, worth * lanes as f64, |bank, card, at, outbox| {
                for (lane, run) in
                    ids(bank).enumerate().filter(|_| outbox.detailed).collect::<Vec<_>>()
                {
                    outbox.push(Event::Measured { run, at, values: card.latest(lane) });
                }
            })?;
        let mut records = Vec::with_capacity(lanes);
        for (bank, (pupil, card)) in pupils.iter_mut().zip(&cards).enumerate() {
            self.record(syllabus.task, pupil, card, ids(bank), &mut records)?;
        }
        Ok(records)
    }

    /// Takes fresh learners through one whole run, and returns their scorecards and its steps.
    /// `measured` hears of each bank's measurements.
    pub fn play<'m>(
        &mut self,
        syllabus: Syllabus<'m>,
        pupils: &mut [Pupil],
        worth: f64,
        mut measured: impl FnMut(usize, &Scorecard<'m>, u64, &mut Outbox<'a>),
    ) -> Result<(Vec<Scorecard<'m>>, u64)> {
        let Syllabus { task, protocol, metrics, .. } = syllabus;
        let (points, worth) = (protocol.points(), worth / protocol.length.count as f64);
        let mut cards: Vec<_> =
            pupils.iter().map(|it| Scorecard::new(metrics, it.bank.lanes(), points)).collect();
        let steps = syllabus.teach(&mut self.buffer, |lesson| {
            pupils.iter_mut().try_for_each(|pupil| lesson.admit(pupil))?;
            let mut now = 0;
            for time in (0..points).map(|point| protocol.time_of(point)) {
                lesson.advance(
                    pupils,
                    time - std::mem::replace(&mut now, time),
                    worth,
                    &mut self.outbox,
                )?;
                for (bank, (pupil, card)) in
                    pupils.iter_mut().zip(&mut cards).enumerate().filter(|it| !it.1.0.is_spent)
                {
                    for (position, &metric) in metrics.iter().enumerate() {
                        self.meter.read(metric, task, &lesson.space, pupil, &mut self.reading)?;
                        card.add(position, &self.reading);
                    }
                    self.meter.check_weights(task, metrics, pupil, &mut card.diverged)?;
                    pupil.is_spent = card.close_measurement(time);
                    measured(bank, card, time, &mut self.outbox);
                }
            }
            Ok(lesson.steps)
        })?;
        Ok((cards, steps))
    }

    /// Adds a record for each lane of a bank that has finished its run.
    pub fn record(
        &self,
        task: &Task,
        pupil: &mut Pupil,
        card: &Scorecard<'_>,
        ids: impl Iterator<Item = RunId> + Clone,
        records: &mut Vec<Record>,
    ) -> Result<()> {
        let Protocol { sinks, .. } = &self.plan.protocol;
        let (bank, mut rates, mut weights, mut values) =
            (&mut pupil.bank, Vec::new(), Vec::new(), Vec::new());
        bank.statistic(abi::REWARD_RATE, &mut rates)?;
        if sinks.contains(&Output::Weights) && self.stage == Stage::Study {
            bank.weights(0..task.shape.features, &mut weights)?;
        }
        let is_drawn =
            self.stage == Stage::Fresh || self.stage == Stage::Study && !self.plan.has_contest();
        let is_drawn = is_drawn && ids.clone().all(|id| id.run < RUNS_WITH_VALUES);
        if let Some(truth) =
            task.problem.truth.as_ref().filter(|truth| is_drawn && truth.is_solved())
        {
            bank.predict(
                &sampled_positions(truth).map(|at| truth.states[at]).collect::<Vec<_>>(),
                &mut values,
            )?;
        }
        for (lane, id) in ids.enumerate() {
            let column =
                |rows: &[f64]| rows.iter().skip(lane).step_by(rates.len()).copied().collect();
            records.push(Record {
                id,
                diverged_at: card.diverged_at(lane),
                scores: card.scores(lane, self.plan.protocol.points())?,
                reward_rate: rates[lane],
                weights: column(&weights),
                values: column(&values),
                search: None,
            });
        }
        Ok(())
    }
}

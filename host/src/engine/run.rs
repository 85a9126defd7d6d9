//! The one run loop: banks learn from one run's experience, are measured, and become records.

use std::cell::RefCell;
use std::sync::Arc;

use anyhow::{Context, Result};
use tdlab_plugin_api::abi::{self, Transition};

use super::events::Event;
use super::outbox::Outbox;
use super::scorecard::Scorecard;
use super::seeds::Purpose;
use super::setup::RunSetup;
use crate::experience::{self, Amount, Arena, Entry, Experience, Learners, Origin, RunBank};
use crate::metrics::{Meter, Metric, Pooling, Reading, Scratch, mark_diverged_weights};
use crate::plugins::Setting;
use crate::plugins::loader::Bank;
use crate::problem::{FeatureSet, Task};
use crate::record::{Record, RunId, sampled_positions};

/// Memory that a thread's runs use in turn, so that short runs need not allocate it.
#[derive(Default)]
pub(super) struct Buffers {
    transitions: RefCell<Vec<Transition>>,
    scratch: RefCell<Scratch>,
    reading: RefCell<Reading>,
}

/// One lane of the bank in a slot.
#[derive(Clone, Copy)]
pub(super) struct Lane {
    pub slot: usize,
    pub lane: usize,
}

/// A scorecard, and the bank that it follows.
struct Scoring<'a> {
    slot: usize,
    /// If it follows only one of the lanes.
    lane: Option<usize>,
    card: Scorecard<'a>,
    /// Each lane's run. Empty in a trial, of which nobody is told.
    ids: Vec<RunId>,
    /// By metric: what [`Run::collect`] has taken from the meter since the last measurement.
    collected: Vec<Option<Reading>>,
}

pub(super) struct Run<'a> {
    setup: RunSetup<'a>,
    features: Arc<FeatureSet>,
    experience: Box<dyn Experience + 'a>,
    /// For each of the setup's metrics, and then for an objective that is not one of them.
    meters: Vec<(Metric, Box<dyn Meter + 'a>)>,
    /// In the order of their slots.
    banks: Vec<RunBank>,
    scorings: Vec<Scoring<'a>>,
    buffers: &'a Buffers,
    /// The steps or episodes so far, as the run's length counts them.
    now: u64,
    steps: u64,
    /// The measurements that [`Run::resume`] has made.
    points: usize,
    /// If the run is counted in episodes and a model tells: progress need not wait for one to end.
    mean_steps: Option<f64>,
}

impl<'a> Run<'a> {
    /// A run at time 0, with no banks yet.
    pub fn new(setup: RunSetup<'a>, buffers: &'a Buffers) -> Result<Self> {
        let RunSetup { task, protocol, has_spare_thread, .. } = setup;
        let start = setup.start()?;
        let origin = Origin {
            task,
            stream: start.stream.clone(),
            length: protocol.length,
            has_spare_thread,
            is_steered: setup.objective.is_some(),
        };
        let mut meters = Vec::new();
        for metric in setup.all_metrics() {
            meters.push((metric, metric.meter(protocol.conditions(task), &start)?));
        }
        Ok(Self {
            setup,
            features: start.features,
            experience: experience::open(&origin, &buffers.transitions)?,
            meters,
            banks: Vec::new(),
            scorings: Vec::new(),
            buffers,
            now: 0,
            steps: 0,
            points: 0,
            mean_steps: task.mean_steps(protocol.length)?,
        })
    }

    pub fn now(&self) -> u64 {
        self.now
    }

    /// The steps that its banks have learned from.
    pub fn steps(&self) -> u64 {
        self.steps
    }

    /// The steps that were drawn only to measure by.
    pub fn held_out_steps(&self) -> u64 {
        self.meters.iter().map(|(_, meter)| meter.own_steps()).sum()
    }

    /// Resets a bank, which learns from now on. The slot must be free.
    pub fn join(&mut self, slot: usize, mut bank: Bank) -> Result<()> {
        bank.reset(&self.features.features)?;
        self.add(slot, Learners::Predicting(bank))
    }

    /// Starts a learner that acts, in an idle lane of an arena.
    pub fn take_seat(
        &mut self,
        slot: usize,
        arena: &Arena,
        lane: usize,
        settings: &[Setting],
    ) -> Result<()> {
        let entry = Entry {
            settings,
            features: self.features.clone(),
            environment_seed: self.setup.seeds.seed(Purpose::Experience),
            learner_seed: self.setup.seeds.seed(Purpose::Actions),
        };
        self.add(slot, Learners::Acting(arena.seat(lane, entry)?))
    }

    fn add(&mut self, slot: usize, learners: Learners) -> Result<()> {
        let mut joining = RunBank { learners, slot, is_retired: false };
        for (_, meter) in &mut self.meters {
            meter.join(&mut joining)?;
        }
        let position = self.banks.partition_point(|bank| bank.slot < slot);
        self.banks.insert(position, joining);
        Ok(())
    }

    /// Lets go of the banks in the slots that are not wanted.
    pub fn retain(&mut self, is_wanted: impl Fn(usize) -> bool) {
        self.banks.retain(|bank| is_wanted(bank.slot));
    }

    pub fn learners(&mut self, slot: usize) -> Result<&mut Learners> {
        Ok(&mut find(&mut self.banks, slot)?.learners)
    }

    /// Adds a scorecard that follows the bank in `slot`, and returns its number.
    pub fn score(&mut self, slot: usize, lanes: usize, ids: Vec<RunId>) -> usize {
        let card = Scorecard::new(self.setup.metrics, lanes, self.setup.protocol.points());
        self.scorings.push(Scoring { slot, lane: None, card, ids, collected: Vec::new() });
        self.scorings.len() - 1
    }

    /// Has a scorecard of one lane follow this one from now on.
    pub fn follow(&mut self, scorecard: usize, Lane { slot, lane }: Lane) {
        self.scorings[scorecard].slot = slot;
        self.scorings[scorecard].lane = Some(lane);
    }

    /// Has the banks learn until `time`. Returns false if it must first wait for its arena to play on.
    pub fn advance(&mut self, time: u64, outbox: &mut Outbox<'_>) -> Result<bool> {
        while self.now < time {
            let mut most = Amount { steps: usize::MAX, units: time - self.now };
            for (_, meter) in &mut self.meters {
                let steps = meter.before_learning(&mut *self.experience, &mut self.banks)?;
                most.steps = most.steps.min(steps);
            }
            let Some(learned) = self.experience.advance(&mut self.banks, most)? else {
                return Ok(false);
            };
            for (_, meter) in &mut self.meters {
                meter.after_learning(learned.steps, &mut self.banks);
            }
            let share_before = self.share_done();
            self.now += learned.units;
            self.steps += learned.steps as u64;
            outbox.add_progress(self.setup.progress * (self.share_done() - share_before));
            outbox.checkpoint(learned.steps)?;
        }
        Ok(true)
    }

    fn share_done(&self) -> f64 {
        let length = self.setup.protocol.length.count;
        match self.mean_steps {
            Some(mean_steps) if self.now < length => (self.steps as f64 / mean_steps).min(1.0),
            _ => self.now as f64 / length as f64,
        }
    }

    /// Reads a metric off every bank between measurements, and shows each slot's reading to `visit`.
    /// The steps of a pooled metric still count on the scorecard that follows the bank now.
    pub fn collect(
        &mut self,
        metric: Metric,
        mut visit: impl FnMut(usize, &Reading),
    ) -> Result<()> {
        let position = self.meters.iter().position(|(measured, _)| *measured == metric);
        let position = position.context("the run has no meter for this metric")?;
        let (_, meter) = &mut self.meters[position];
        let scratch = &mut self.buffers.scratch.borrow_mut();
        let reading = &mut self.buffers.reading.borrow_mut();
        let is_scored = position < self.setup.metrics.len();
        for bank in &mut self.banks {
            reading.prepare(bank.learners.lanes());
            meter.read(bank, scratch, reading)?;
            if matches!(&bank.learners, Learners::Acting(seat) if seat.has_diverged()) {
                // It takes no more steps, so it would seem to have nothing to report.
                reading.sums[0] = f64::INFINITY;
                reading.counts[0] = 1.0;
            }
            visit(bank.slot, reading);
            let scoring = self.scorings.iter_mut().find(|scoring| scoring.slot == bank.slot);
            if let Some(scoring) =
                scoring.filter(|_| is_scored && metric.pooling() == Pooling::Steps)
            {
                scoring.collected.resize(self.setup.metrics.len(), None);
                if let Some(lane) = scoring.lane {
                    reading.keep_lane(lane);
                }
                let zeros = || Reading::zeros(reading.sums.len());
                scoring.collected[position].get_or_insert_with(zeros).add(reading);
            }
        }
        Ok(())
    }

    /// Adds a measurement to each scorecard, and marks the lanes that have diverged.
    pub fn measure(&mut self, outbox: &mut Outbox<'_>) -> Result<()> {
        let RunSetup { task, metrics, protocol, .. } = self.setup;
        let scratch = &mut self.buffers.scratch.borrow_mut();
        let reading = &mut self.buffers.reading.borrow_mut();
        let is_last = self.now == protocol.length.count;
        // A table's weights are its predictions, so a metric may have checked them all.
        let sees_weights = task.shape.layout == abi::ONE_HOT
            && metrics.iter().any(|metric| metric.sees_every_prediction());
        for Scoring { slot, lane, card, ids, collected } in &mut self.scorings {
            let bank = find(&mut self.banks, *slot)?;
            if bank.is_retired {
                continue;
            }
            for (position, (_, meter)) in self.meters[..metrics.len()].iter_mut().enumerate() {
                reading.prepare(bank.learners.lanes());
                meter.read(bank, scratch, reading)?;
                if let Some(lane) = *lane {
                    reading.keep_lane(lane);
                }
                if let Some(earlier) = collected.get_mut(position).and_then(Option::take) {
                    reading.add(&earlier);
                }
                card.add(position, reading);
            }
            if !sees_weights {
                let mut diverged = vec![false; bank.learners.lanes()];
                mark_diverged_weights(&mut bank.learners, is_last, scratch, &mut diverged)?;
                card.mark_diverged(&diverged[lane.unwrap_or(0)..]);
            }
            card.close_measurement(self.now);
            if outbox.is_detailed {
                for (lane, &run) in ids.iter().enumerate() {
                    outbox.push(Event::Measured { run, time: self.now, values: card.latest(lane) });
                }
            }
        }
        Ok(())
    }

    /// Takes banks that no strategy steers on through the run, measuring as it goes. Returns whether
    /// the run is over, or else waits for its arena to play on.
    pub fn resume(&mut self, outbox: &mut Outbox<'_>) -> Result<bool> {
        let protocol = self.setup.protocol;
        while self.now < protocol.length.count {
            if !self.advance(protocol.time_of(self.points), outbox)? {
                return Ok(false);
            }
            self.measure(outbox)?;
            self.points += 1;
            for scoring in self.scorings.iter().filter(|scoring| scoring.card.all_diverged()) {
                find(&mut self.banks, scoring.slot)?.is_retired = true;
            }
        }
        Ok(true)
    }

    /// The whole run of banks that predict, which never wait.
    pub fn play(&mut self, outbox: &mut Outbox<'_>) -> Result<()> {
        self.resume(outbox).map(drop)
    }

    pub fn scorecards(&self) -> impl Iterator<Item = &Scorecard<'a>> {
        self.scorings.iter().map(|scoring| &scoring.card)
    }

    /// A record for each lane of each scorecard, once the last measurement is made.
    pub fn finish(&mut self) -> Result<Vec<Record>> {
        let RunSetup { task, keeps_weights, keeps_values, .. } = self.setup;
        let mut records = Vec::with_capacity(self.scorings.iter().map(|it| it.ids.len()).sum());
        for Scoring { slot, lane: followed, card, ids, .. } in &self.scorings {
            let learners = &mut find(&mut self.banks, *slot)?.learners;
            let lanes = learners.lanes();
            let reward_rates = learners.statistic(abi::REWARD_RATE)?;
            let mut weights = Vec::new();
            if keeps_weights {
                learners.weights(&mut weights)?;
            }
            let mut values = Vec::new();
            if keeps_values {
                drawn_values(task, &self.features, learners, &mut values)?;
            }
            for (lane, &id) in ids.iter().enumerate() {
                let in_bank = followed.unwrap_or(lane);
                records.push(Record {
                    id,
                    diverged_at: card.diverged_at(lane),
                    diverged_by: card.diverged_by(lane),
                    scores: card.scores(lane)?,
                    reward_rate: reward_rates[in_bank],
                    weights: column(&weights, in_bank, lanes),
                    values: column(&values, in_bank, lanes),
                    search: None,
                });
            }
        }
        Ok(records)
    }

    /// The banks in the order of their slots, for another run to use.
    pub fn into_banks(self) -> impl Iterator<Item = Bank> + use<> {
        self.banks.into_iter().filter_map(|bank| match bank.learners {
            Learners::Predicting(bank) => Some(bank),
            Learners::Acting(_) => None,
        })
    }
}

/// What the report draws of learners, if anything: their predictions for a sample of states or, on
/// a grid, the greedy policy.
fn drawn_values(
    task: &Task,
    features: &FeatureSet,
    learners: &mut Learners,
    out: &mut Vec<f64>,
) -> Result<()> {
    let problem = &task.problem;
    if let Some(truth) = problem.truth.as_ref().filter(|truth| truth.is_solved()) {
        let states: Vec<u32> =
            sampled_positions(truth).map(|position| truth.states[position]).collect();
        learners.bank()?.predict(&states, out)?;
    } else if problem.grid.is_some() {
        let mut weights = Vec::new();
        learners.weights(&mut weights)?;
        problem.greedy_policy(features, &weights, out);
    }
    Ok(())
}

fn find(banks: &mut [RunBank], slot: usize) -> Result<&mut RunBank> {
    let position = banks.binary_search_by_key(&slot, |bank| bank.slot).ok();
    Ok(&mut banks[position.context("no bank is in this slot")?])
}

/// One lane's numbers, out of rows of lanes.
fn column(rows: &[f64], lane: usize, lanes: usize) -> Vec<f64> {
    rows.iter().skip(lane).step_by(lanes).copied().collect()
}

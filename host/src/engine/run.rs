//! The one run loop: banks learn from one run's experience, are measured, and become records.

use std::sync::Arc;

use anyhow::{Context, Result};
use tdlab_plugin_api::abi::{self, Transition};

use super::events::Event;
use super::outbox::Outbox;
use super::scorecard::Scorecard;
use super::seeds::{Purpose, Seeds};
use crate::experience::{self, Amount, Experience, Origin, RunBank};
use crate::metrics::{Meter, Metric, Pooling, Reading, RunStart, Scratch, mark_diverged_weights};
use crate::plugins::loader::Bank;
use crate::problem::{FeatureSet, Task};
use crate::protocol::Protocol;
use crate::record::{Record, RunId, sampled_positions};

/// What a run is to be.
#[derive(Clone, Copy)]
pub(super) struct RunSetup<'a> {
    pub task: &'a Task,
    pub protocol: &'a Protocol,
    /// The metrics on its scorecards.
    pub metrics: &'a [Metric],
    /// One more that [`Run::collect`] is to read.
    pub objective: Option<Metric>,
    pub seeds: Seeds,
    pub has_spare_thread: bool,
    /// The runs of the study's progress that the whole of it stands for.
    pub progress: f64,
    /// Whether its records get the last weights, and the last predictions.
    pub keeps_weights: bool,
    pub keeps_values: bool,
}

/// Memory that one run after another uses, so that short runs need not allocate it.
#[derive(Default)]
pub(super) struct Buffers {
    transitions: Vec<Transition>,
    scratch: Scratch,
    reading: Reading,
}

/// A scorecard, and the bank that it follows.
struct Scoring<'a> {
    slot: usize,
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
    scratch: &'a mut Scratch,
    reading: &'a mut Reading,
    /// The steps or episodes so far, as the run's length counts them.
    now: u64,
    steps: u64,
}

impl<'a> Run<'a> {
    /// A run at time 0, with no banks yet.
    pub fn new(setup: RunSetup<'a>, buffers: &'a mut Buffers) -> Result<Self> {
        let RunSetup { task, protocol, metrics, seeds, has_spare_thread, .. } = setup;
        let stream = seeds.stream(&task.problem, protocol.length);
        let origin = Origin { task, stream, length: protocol.length, has_spare_thread };
        let start = RunStart {
            features: task.features.for_run(|| seeds.seed(Purpose::Features))?,
            stream,
            held_out_seed: seeds.seed(Purpose::HeldOut),
            is_first: seeds.is_first(),
        };
        let objective = setup.objective.filter(|objective| !metrics.contains(objective));
        let mut meters = Vec::new();
        for metric in metrics.iter().copied().chain(objective) {
            meters.push((metric, metric.meter(protocol.conditions(task), &start)?));
        }
        Ok(Self {
            setup,
            features: start.features,
            experience: experience::open(&origin, &mut buffers.transitions)?,
            meters,
            banks: Vec::new(),
            scorings: Vec::new(),
            scratch: &mut buffers.scratch,
            reading: &mut buffers.reading,
            now: 0,
            steps: 0,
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
        let mut joining = RunBank { bank, slot, is_retired: false };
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

    pub fn bank(&mut self, slot: usize) -> Result<&mut Bank> {
        Ok(&mut find(&mut self.banks, slot)?.bank)
    }

    /// Adds a scorecard that follows the bank in `slot`, and returns its number.
    pub fn score(&mut self, slot: usize, lanes: usize, ids: Vec<RunId>) -> usize {
        let card = Scorecard::new(self.setup.metrics, lanes, self.setup.protocol.points());
        self.scorings.push(Scoring { slot, card, ids, collected: Vec::new() });
        self.scorings.len() - 1
    }

    /// Has a scorecard follow another bank from now on.
    pub fn follow(&mut self, scorecard: usize, slot: usize) {
        self.scorings[scorecard].slot = slot;
    }

    /// Has the banks learn until `time`.
    pub fn advance(&mut self, time: u64, outbox: &mut Outbox<'_>) -> Result<()> {
        let progress_per_unit = self.setup.progress / self.setup.protocol.length.count as f64;
        while self.now < time {
            let mut most = Amount { steps: usize::MAX, units: time - self.now };
            for (_, meter) in &mut self.meters {
                let steps = meter.before_learning(&mut *self.experience, &mut self.banks)?;
                most.steps = most.steps.min(steps);
            }
            let learned = self.experience.advance(&mut self.banks, most)?;
            for (_, meter) in &mut self.meters {
                meter.after_learning(learned.steps, &mut self.banks);
            }
            self.now += learned.units;
            self.steps += learned.steps as u64;
            outbox.add_progress(progress_per_unit * learned.units as f64);
            outbox.checkpoint(learned.steps)?;
        }
        Ok(())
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
        let is_scored = position < self.setup.metrics.len();
        for bank in &mut self.banks {
            self.reading.prepare(bank.bank.lanes());
            meter.read(bank, self.scratch, self.reading)?;
            visit(bank.slot, self.reading);
            if is_scored && metric.pooling() == Pooling::Steps {
                for scoring in self.scorings.iter_mut().filter(|it| it.slot == bank.slot) {
                    scoring.collected.resize(self.setup.metrics.len(), None);
                    let zeros = || Reading::zeros(bank.bank.lanes());
                    scoring.collected[position].get_or_insert_with(zeros).add(self.reading);
                }
            }
        }
        Ok(())
    }

    /// Adds a measurement to each scorecard, and marks the lanes that have diverged.
    pub fn measure(&mut self, outbox: &mut Outbox<'_>) -> Result<()> {
        let RunSetup { task, metrics, .. } = self.setup;
        // A table's weights are its predictions, so a metric may have checked them all.
        let sees_weights = task.shape.layout == abi::ONE_HOT
            && metrics.iter().any(|metric| metric.sees_every_prediction());
        for Scoring { slot, card, ids, collected } in &mut self.scorings {
            let bank = find(&mut self.banks, *slot)?;
            if bank.is_retired {
                continue;
            }
            for (position, (_, meter)) in self.meters[..metrics.len()].iter_mut().enumerate() {
                self.reading.prepare(bank.bank.lanes());
                meter.read(bank, self.scratch, self.reading)?;
                if let Some(earlier) = collected.get_mut(position).and_then(Option::take) {
                    self.reading.add(&earlier);
                }
                card.add(position, self.reading);
            }
            if !sees_weights {
                mark_diverged_weights(&mut bank.bank, self.scratch, &mut card.diverged)?;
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

    /// Takes banks that no strategy steers through the whole run.
    pub fn play(&mut self, outbox: &mut Outbox<'_>) -> Result<()> {
        for time in self.setup.protocol.times() {
            self.advance(time, outbox)?;
            self.measure(outbox)?;
            for scoring in self.scorings.iter().filter(|scoring| scoring.card.all_diverged()) {
                find(&mut self.banks, scoring.slot)?.is_retired = true;
            }
        }
        Ok(())
    }

    pub fn scorecards(&self) -> impl Iterator<Item = &Scorecard<'a>> {
        self.scorings.iter().map(|scoring| &scoring.card)
    }

    /// A record for each lane of each scorecard, once the last measurement is made.
    pub fn finish(&mut self) -> Result<Vec<Record>> {
        let RunSetup { task, keeps_weights, keeps_values, .. } = self.setup;
        let solved = task.problem.truth.as_ref().filter(|truth| keeps_values && truth.is_solved());
        let drawn_states: Option<Vec<u32>> = solved
            .map(|truth| sampled_positions(truth).map(|position| truth.states[position]).collect());
        let mut records = Vec::with_capacity(self.scorings.iter().map(|it| it.ids.len()).sum());
        for Scoring { slot, card, ids, .. } in &self.scorings {
            let bank = &mut find(&mut self.banks, *slot)?.bank;
            let mut reward_rates = Vec::new();
            bank.statistic(abi::REWARD_RATE, &mut reward_rates)?;
            let mut weights = Vec::new();
            if keeps_weights {
                bank.weights(0..task.shape.features, &mut weights)?;
            }
            let mut values = Vec::new();
            if let Some(states) = &drawn_states {
                bank.predict(states, &mut values)?;
            }
            for (lane, &id) in ids.iter().enumerate() {
                records.push(Record {
                    id,
                    diverged_at: card.diverged_at(lane),
                    diverged_by: card.diverged_by(lane),
                    scores: card.scores(lane)?,
                    reward_rate: reward_rates[lane],
                    weights: column(&weights, lane, bank.lanes()),
                    values: column(&values, lane, bank.lanes()),
                    search: None,
                });
            }
        }
        Ok(records)
    }

    /// The banks in the order of their slots, for another run to use.
    pub fn into_banks(self) -> impl Iterator<Item = Bank> + use<> {
        self.banks.into_iter().map(|bank| bank.bank)
    }
}

fn find(banks: &mut [RunBank], slot: usize) -> Result<&mut RunBank> {
    let position = banks.binary_search_by_key(&slot, |bank| bank.slot).ok();
    Ok(&mut banks[position.context("no bank is in this slot")?])
}

/// One lane's numbers, out of rows of lanes.
fn column(rows: &[f64], lane: usize, lanes: usize) -> Vec<f64> {
    rows.iter().skip(lane).step_by(lanes).copied().collect()
}

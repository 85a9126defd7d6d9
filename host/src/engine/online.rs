//! Online selection: learners live on one stream, and the strategy sets them for each segment.

use anyhow::Result;
use itertools::Itertools;
use tdlab_plugin_api::abi::{Observation, Request};

use super::events::{Event, Record, RunId};
use super::lesson::{Lesson, Pupil, Syllabus};
use super::meter::{Meter, Reading, is_sound};
use super::scorecard::Scorecard;
use super::trials::Searcher;
use super::worker::Worker;
use crate::metric::Metric;
use crate::problem::{FeatureSet, Task};

/// What the host keeps beside a living learner.
struct Slot {
    request: Request,
    /// The request of the segment before.
    previous: Option<Request>,
    /// The objective's sum and count over this segment.
    loss: Pooled,
}

#[derive(Clone, Copy, Default)]
struct Pooled {
    sum: f64,
    count: f64,
}

impl Pooled {
    fn add(&mut self, reading: &Reading) {
        self.sum += reading.sums[0];
        self.count += reading.counts[0];
    }
}

#[derive(Default)]
struct Living {
    slots: Vec<Slot>,
    pupils: Vec<Pupil>,
}

impl Living {
    /// Keeps, adjusts or starts a learner for each request, and lets the others go.
    fn follow(
        &mut self,
        requests: &[Request],
        searcher: &Searcher<'_>,
        lesson: &Lesson<'_>,
    ) -> Result<()> {
        for (position, &request) in requests.iter().enumerate() {
            let found =
                self.slots[position..].iter().position(|slot| slot.request.place == request.place);
            let found = found.map_or(self.slots.len(), |offset| position + offset);
            if let Some(slot) = self.slots.get_mut(found) {
                if slot.request.candidate != request.candidate {
                    self.pupils[found].bank.adjust(&searcher.settings(&[request.candidate]))?;
                }
                *slot = Slot { request, previous: Some(slot.request), loss: Pooled::default() };
            } else {
                self.slots.push(Slot { request, previous: None, loss: Pooled::default() });
                self.pupils.push(searcher.pupil(&[request.candidate])?);
                lesson.admit(&mut self.pupils[found])?;
            }
            self.slots.swap(position, found);
            self.pupils.swap(position, found);
        }
        self.slots.truncate(requests.len());
        self.pupils.truncate(requests.len());
        Ok(())
    }

    fn position(&self, choice: Request) -> usize {
        self.slots.iter().position(|slot| slot.request.place == choice.place).unwrap_or(0)
    }

    fn observations(&self, objective: Metric) -> Vec<Observation> {
        let observe = |slot: &Slot| {
            // A segment's return error judges what was learned before it.
            let request =
                if objective == Metric::ReturnError { slot.previous? } else { slot.request };
            let (loss, weight) = (slot.loss.sum / slot.loss.count, slot.loss.count);
            (weight > 0.0).then_some(Observation {
                request,
                loss: if is_sound(loss) { loss } else { f64::INFINITY },
                weight,
            })
        };
        self.slots.iter().filter_map(observe).collect()
    }
}

/// One run's learners, and the score of whichever leads.
struct Contest<'a> {
    task: &'a Task,
    objective: Metric,
    living: Living,
    leader: usize,
    /// Each metric and the objective, with the leader's sums since the last measurement.
    pooled: Vec<(Metric, Pooled)>,
    card: Scorecard<'a>,
    meter: Meter,
    reading: Reading,
}

impl Contest<'_> {
    /// Reads what the last steps add to the pooled metrics, and to the objective if it is due.
    fn collect(&mut self, space: &FeatureSet, is_decision: bool) -> Result<()> {
        let Living { slots, pupils } = &mut self.living;
        for (metric, pooled) in &mut self.pooled {
            let is_objective = *metric == self.objective;
            if !(metric.is_pooled() || is_objective && is_decision) {
                continue;
            }
            for (position, (slot, pupil)) in slots.iter_mut().zip(&mut *pupils).enumerate() {
                self.meter.read(*metric, self.task, space, pupil, &mut self.reading)?;
                if is_objective {
                    slot.loss.add(&self.reading);
                }
                if position == self.leader {
                    pooled.add(&self.reading);
                }
            }
        }
        Ok(())
    }

    fn measure_leader(&mut self, space: &FeatureSet, metrics: &[Metric], now: u64) -> Result<()> {
        let pupil = &mut self.living.pupils[self.leader];
        for (at, &metric) in metrics.iter().enumerate() {
            match self.pooled.iter_mut().find(|it| it.0 == metric && metric.is_pooled()) {
                Some((_, pooled)) => {
                    let Pooled { sum, count } = std::mem::take(pooled);
                    self.reading = Reading { sums: vec![sum], counts: vec![count] };
                }
                None => self.meter.read(metric, self.task, space, pupil, &mut self.reading)?,
            }
            self.card.add(at, &self.reading);
        }
        self.meter.check_weights(self.task, metrics, pupil, &mut self.card.diverged)?;
        self.card.close_measurement(now);
        Ok(())
    }
}

impl Worker<'_> {
    /// The run is scored by whichever learner the strategy recommends at the time.
    pub fn search_online(&mut self, id: RunId) -> Result<Record> {
        let syllabus = self.syllabus(id);
        let Syllabus { task, protocol, metrics, .. } = syllabus;
        let mut searcher = Searcher::new(self.plan, id, &syllabus)?;
        let (objective, segment) =
            (searcher.selection.objective, searcher.selection.segment.unwrap_or(1));
        let (all_metrics, length) =
            (protocol.all_metrics().unique().collect_vec(), protocol.length.count);
        let pooled = all_metrics.iter().map(|&metric| (metric, Pooled::default())).collect();
        let (card, outbox) = (Scorecard::new(metrics, 1, protocol.points()), &mut self.outbox);
        let (living, leader, meter, reading) = Default::default();
        let mut it = Contest { task, objective, living, leader, pooled, card, meter, reading };

        Syllabus { metrics: &all_metrics, ..syllabus }.teach(&mut self.buffer, |lesson| {
            let mut now = 0;
            while now < length {
                if now % segment == 0 {
                    let requests = searcher.strategy.ask()?;
                    searcher.charge(&requests);
                    it.living.follow(&requests, &searcher, lesson)?;
                    it.leader = it.living.position(searcher.strategy.recommend()?);
                }
                let [decision, measurement] =
                    [segment, protocol.every].map(|every| length.min((now / every + 1) * every));
                let (until, steps_before) = (decision.min(measurement), lesson.steps);
                lesson.advance(&mut it.living.pupils, until - now, 1.0 / length as f64, outbox)?;
                searcher.search.steps +=
                    (lesson.steps - steps_before) * it.living.slots.len() as u64;
                now = until;

                it.collect(&lesson.space, now == decision)?;
                if now == decision {
                    searcher.strategy.tell(&it.living.observations(objective))?;
                }
                if now == measurement {
                    it.leader = it.living.position(searcher.note(now, outbox)?);
                    it.measure_leader(&lesson.space, metrics, now)?;
                    if outbox.detailed {
                        outbox.push(Event::Measured {
                            run: id,
                            at: now,
                            values: it.card.latest(0),
                        });
                    }
                }
            }
            Ok(())
        })?;
        let (leader, mut records) = (&mut it.living.pupils[it.leader], Vec::new());
        self.record(task, leader, &it.card, [id].into_iter(), &mut records)?;
        Ok(Record { search: Some(Box::new(searcher.search)), ..records.remove(0) })
    }
}

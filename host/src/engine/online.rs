//! Online selection: learners live on one stream, and the strategy sets them for each segment.

use anyhow::Result;
use itertools::Itertools;
use tdlab_plugin_api::abi::{Observation, Request};

use super::events::{Event, Record, RunId};
use super::lesson::{Lesson, Pupil, Syllabus};
use super::meter::{Reading, is_sound};
use super::scorecard::Scorecard;
use super::trials::Searcher;
use super::worker::Worker;
use crate::metric::Metric;

/// What the host keeps beside a living learner.
struct Slot {
    request: Request,
    /// The request of the segment before.
    previous: Option<Request>,
    /// The objective's sum and count over this segment.
    loss: (f64, f64),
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
                *slot = Slot { request, previous: Some(slot.request), loss: (0.0, 0.0) };
            } else {
                self.slots.push(Slot { request, previous: None, loss: (0.0, 0.0) });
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
            let (loss, weight) = (slot.loss.0 / slot.loss.1, slot.loss.1);
            (weight > 0.0).then_some(Observation {
                request,
                loss: if is_sound(loss) { loss } else { f64::INFINITY },
                weight,
            })
        };
        self.slots.iter().filter_map(observe).collect()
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
        let (mut living, mut leader) = (Living::default(), 0);
        let mut card = Scorecard::new(metrics, 1, protocol.points());
        // The leader's pooled metrics since the last measurement.
        let mut pooled = vec![(0.0, 0.0); all_metrics.len()];

        Syllabus { metrics: &all_metrics, ..syllabus }.teach(&mut self.buffer, |lesson| {
            let mut now = 0;
            while now < length {
                if now % segment == 0 {
                    let requests = searcher.strategy.ask()?;
                    searcher.charge(&requests);
                    living.follow(&requests, &searcher, lesson)?;
                    leader = living.position(searcher.strategy.recommend()?);
                }
                let [decision, measurement] =
                    [segment, protocol.every].map(|every| length.min((now / every + 1) * every));
                let (until, steps_before) = (decision.min(measurement), lesson.steps);
                lesson.advance(
                    &mut living.pupils,
                    until - now,
                    1.0 / length as f64,
                    &mut self.outbox,
                )?;
                searcher.search.steps += (lesson.steps - steps_before) * living.slots.len() as u64;
                now = until;

                let is_due =
                    |metric: Metric| metric.is_pooled() || metric == objective && now == decision;
                for (at, &metric) in
                    all_metrics.iter().enumerate().filter(|(_, metric)| is_due(**metric))
                {
                    for (position, (slot, pupil)) in
                        living.slots.iter_mut().zip(&mut living.pupils).enumerate()
                    {
                        self.meter.read(metric, task, &lesson.space, pupil, &mut self.reading)?;
                        let add = |(sum, count): (f64, f64)| {
                            (sum + self.reading.sums[0], count + self.reading.counts[0])
                        };
                        slot.loss = if metric == objective { add(slot.loss) } else { slot.loss };
                        pooled[at] = if position == leader { add(pooled[at]) } else { pooled[at] };
                    }
                }
                if now == decision {
                    searcher.strategy.tell(&living.observations(objective))?;
                }
                if now == measurement {
                    leader = living.position(searcher.note(now, &mut self.outbox)?);
                    let pupil = &mut living.pupils[leader];
                    for (at, &metric) in metrics.iter().enumerate() {
                        let (sum, count) = std::mem::take(&mut pooled[at]);
                        if metric.is_pooled() {
                            self.reading = Reading { sums: vec![sum], counts: vec![count] };
                        } else {
                            self.meter.read(
                                metric,
                                task,
                                &lesson.space,
                                pupil,
                                &mut self.reading,
                            )?;
                        }
                        card.add(at, &self.reading);
                    }
                    self.meter.check_weights(task, pupil, &mut card.diverged)?;
                    card.close_measurement(now);
                    if self.outbox.detailed {
                        self.outbox.push(Event::Measured {
                            run: id,
                            at: now,
                            values: card.latest(0),
                        });
                    }
                }
            }
            Ok(())
        })?;
        let mut records = Vec::new();
        self.record(task, &mut living.pupils[leader], &card, [id].into_iter(), &mut records)?;
        Ok(Record { search: Some(Box::new(searcher.search)), ..records.remove(0) })
    }
}

//! Schedules online selection: learners live in one run, and the strategy sets them for each
//! segment. The run is scored by whichever learner the strategy recommends at the time.

use anyhow::Result;
use tdlab_plugin_api::abi::{Observation, Request};

use super::context::Context;
use super::run::Run;
use super::search::Search;
use super::setup::RunSetup;
use crate::metrics::{Metric, Pooling, is_sound};
use crate::record::Record;

/// A learner during one segment. Its slot in the run is its request's `place`.
struct LivingLearner {
    request: Request,
    /// Its request in the segment before; `None` if it is new.
    previous: Option<Request>,
    /// The objective over this segment is this sum over this count.
    sum: f64,
    count: f64,
}

impl LivingLearner {
    /// `None` if there is nothing to tell yet.
    fn observation(&self, objective: Metric) -> Option<Observation> {
        let request = if objective.is_delayed() { self.previous? } else { self.request };
        let score = self.sum / self.count;
        let loss = if is_sound(score) { objective.loss(score) } else { f64::INFINITY };
        (self.count > 0.0).then_some(Observation { request, loss, weight: self.count })
    }
}

pub(super) fn run(
    context: &mut Context<'_>,
    mut search: Search<'_>,
    segment: u64,
) -> Result<Record> {
    let objective = search.selection.objective;
    let setup = RunSetup { objective: Some(objective), ..context.setups.of(search.id) };
    let length = setup.protocol.length.count;
    let outbox = &mut context.outbox;
    let mut run = Run::new(setup, &context.buffers)?;
    let scorecard = run.score(0, 1, vec![search.id]);
    let mut learners = Vec::new();
    while run.now() < length {
        if run.now().is_multiple_of(segment) {
            let requests = search.strategy.ask()?;
            search.charge(&requests);
            learners = begin_segment(&mut run, &search, &learners, &requests)?;
            run.follow(scorecard, search.strategy.recommend()?.place as usize);
        }
        let next = |interval: u64| length.min((run.now() / interval + 1) * interval);
        let decision = next(segment);
        let measurement = next(setup.protocol.every);
        let steps_before = run.steps();
        run.advance(decision.min(measurement), outbox)?;
        search.record.steps += (run.steps() - steps_before) * learners.len() as u64;

        // Pooled steps go to the scorecard now, before another learner can take the lead.
        for &metric in setup.metrics {
            if metric != objective && metric.pooling() == Pooling::Steps {
                run.collect(metric, |_, _| {})?;
            }
        }
        if objective.pooling() == Pooling::Steps || run.now() == decision {
            collect_objective(&mut run, objective, &mut learners)?;
        }
        if run.now() == decision {
            let observations = learners.iter().filter_map(|learner| learner.observation(objective));
            search.strategy.tell(&observations.collect::<Vec<_>>())?;
        }
        if run.now() == measurement {
            let leader = search.note_recommendation(run.now(), outbox)?;
            run.follow(scorecard, leader.place as usize);
            run.measure(outbox)?;
        }
    }
    Ok(search.finish(run.finish()?.remove(0)))
}

/// Keeps, adjusts or starts a learner for each request, and lets the others go.
fn begin_segment(
    run: &mut Run<'_>,
    search: &Search<'_>,
    learners: &[LivingLearner],
    requests: &[Request],
) -> Result<Vec<LivingLearner>> {
    run.retain(|slot| requests.iter().any(|request| request.place as usize == slot));
    let mut next = Vec::with_capacity(requests.len());
    for &request in requests {
        let slot = request.place as usize;
        let mut earlier = learners.iter().map(|learner| learner.request);
        let previous = earlier.find(|earlier| earlier.place == request.place);
        match previous {
            None => run.join(slot, search.bank(&[request.candidate])?)?,
            Some(previous) if previous.candidate != request.candidate => {
                run.bank(slot)?.adjust(&search.settings(&[request.candidate]))?;
            }
            Some(_) => {}
        }
        next.push(LivingLearner { request, previous, sum: 0.0, count: 0.0 });
    }
    Ok(next)
}

fn collect_objective(
    run: &mut Run<'_>,
    objective: Metric,
    learners: &mut [LivingLearner],
) -> Result<()> {
    run.collect(objective, |slot, reading| {
        let is_in_slot = |learner: &&mut LivingLearner| learner.request.place as usize == slot;
        if let Some(learner) = learners.iter_mut().find(is_in_slot) {
            learner.sum += reading.sums[0];
            learner.count += reading.counts[0];
        }
    })
}

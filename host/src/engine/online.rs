//! Schedules online selection: learners live in one run, and the strategy sets them for each round
//! of one or more segments. The run is scored by whichever learner the strategy recommends at the time.

use anyhow::Result;
use tdlab_plugin_api::abi::{Observation, Request};

use super::context::Context;
use super::run::{Lane, Run};
use super::search::Search;
use super::setup::RunSetup;
use super::team::Team;
use crate::metrics::{Metric, Pooling, is_sound};
use crate::record::Record;

/// One learner's objective over a round.
struct Account {
    lane: Lane,
    /// The request that has earned it, if any has.
    request: Option<Request>,
    sum: f64,
    count: f64,
}

impl Account {
    /// `None` if there is nothing to tell yet.
    fn observation(&self, objective: Metric) -> Option<Observation> {
        let request = self.request?;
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
    let mut team = Team::new(setup);
    let mut accounts = Vec::new();
    let mut decision = 0;
    while run.now() < length {
        if run.now() == decision {
            let segments_left = (length - decision).div_ceil(segment);
            let segments =
                begin_round(&mut run, &mut search, &mut team, &mut accounts, segments_left)?;
            decision = length.min(decision + segments * segment);
            run.follow(scorecard, team.lane_of(search.strategy.recommend()?.place));
        }
        let every = setup.protocol.every;
        let measurement = length.min((run.now() / every + 1) * every);
        let steps_before = run.steps();
        run.advance(decision.min(measurement), outbox)?;
        search.record.steps += (run.steps() - steps_before) * accounts.len() as u64;

        // Pooled steps go to the scorecard now, before another learner can take the lead.
        for &metric in setup.metrics {
            if metric != objective && metric.pooling() == Pooling::Steps {
                run.collect(metric, |_, _| {})?;
            }
        }
        if objective.pooling() == Pooling::Steps || run.now() == decision {
            collect_objective(&mut run, objective, &mut accounts)?;
        }
        if run.now() == decision {
            let observations = accounts.iter().filter_map(|account| account.observation(objective));
            search.strategy.tell(&observations.collect::<Vec<_>>())?;
        }
        if run.now() == measurement {
            let leader = search.note_recommendation(run.now(), outbox)?;
            run.follow(scorecard, team.lane_of(leader.place));
            run.measure(outbox)?;
        }
    }
    Ok(search.finish(run.finish()?.remove(0)))
}

/// Carries out the strategy's next requests, and opens their accounts. Returns the round's segments.
fn begin_round(
    run: &mut Run<'_>,
    search: &mut Search<'_>,
    team: &mut Team<'_>,
    accounts: &mut Vec<Account>,
    segments_left: u64,
) -> Result<u64> {
    let requests = search.strategy.ask()?;
    let round = search.strategy.round()?;
    let segments = round.segments.min(segments_left);
    search.charge(&requests, segments);

    // A late objective judges what was learned in the segment before, unless that was replaced.
    let is_late = search.selection.objective.is_delayed() && round.segments == 1;
    let keeps_weights =
        |place: u32| round.sources.get(place as usize).is_none_or(|&source| source == place);
    let earner = |request: &Request| match is_late {
        true => team.request_at(request.place).filter(|_| keeps_weights(request.place)),
        false => Some(*request),
    };
    let earners: Vec<Option<Request>> = requests.iter().map(earner).collect();
    team.update(run, search, requests, &round.sources)?;
    accounts.clear();
    for (latest, request) in team.requests.iter().zip(earners) {
        accounts.push(Account { lane: team.lane_of(latest.place), request, sum: 0.0, count: 0.0 });
    }
    Ok(segments)
}

fn collect_objective(run: &mut Run<'_>, objective: Metric, accounts: &mut [Account]) -> Result<()> {
    run.collect(objective, |slot, reading| {
        for account in accounts.iter_mut().filter(|account| account.lane.slot == slot) {
            account.sum += reading.sums[account.lane.lane];
            account.count += reading.counts[account.lane.lane];
        }
    })
}

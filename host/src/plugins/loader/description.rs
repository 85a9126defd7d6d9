//! Checks on an environment's description.

use anyhow::{Result, ensure};
use tdlab_plugin_api::World;
use tdlab_plugin_api::abi::{self, Description, FeatureTable, Model, Space};

/// How far rounding may take a probability, or a sum of them, from 1.
const ROUNDING: f64 = 1e-9;

pub(super) fn check(description: &Description<'_>, space: Option<&Space<'_>>) -> Result<()> {
    ensure!(
        description.gamma.is_nan() || is_probability(&description.gamma),
        "gamma must be from 0 to 1"
    );
    match space.filter(|space| !space.low.get().is_empty()) {
        Some(space) => check_continuous(description, space),
        None => check_numbered(description),
    }
}

fn check_continuous(description: &Description<'_>, space: &Space<'_>) -> Result<()> {
    let Space { low, high, .. } = space;
    let is_range = |(low, high): (&f64, &f64)| low < high && (high - low).is_normal();
    ensure!(
        low.get().len() == high.get().len() && low.get().iter().zip(high.get()).all(is_range),
        "each number in an observation needs a finite range, from low to high"
    );
    let most = World::MAX_OUTCOMES;
    ensure!((1..=most).contains(&description.actions.into()), "it needs from 1 to {most} actions");
    let is_bare = description.states == 0
        && description.recorded_steps == 0
        && !description.has_model()
        && description.features.offsets.get().is_empty();
    ensure!(
        is_bare,
        "with continuous observations it can have no states, model or table of features"
    );
    for policy in [description.target.get(), description.behaviour.get()] {
        let is_one_row = policy.len() == description.actions as usize && is_distribution(policy);
        ensure!(policy.is_empty() || is_one_row, "a policy needs one row of probabilities");
    }
    Ok(())
}

fn check_numbered(description: &Description<'_>) -> Result<()> {
    let states = description.states as usize;
    let actions = description.actions as usize;
    let most_states = World::MAX_STATES as usize;
    let most_pairs = World::MAX_OUTCOMES as usize;
    ensure!(
        (1..=most_states).contains(&states),
        "the number of states must be from 1 to {most_states}"
    );
    // A recording has no table of pairs.
    let pairs = if description.recorded_steps > 0 { actions } else { states * actions };
    ensure!((1..=most_pairs).contains(&pairs), "states × actions must be from 1 to {most_pairs}");
    for policy in [description.target.get(), description.behaviour.get()] {
        let shaped = [0, actions, states * actions].contains(&policy.len());
        ensure!(shaped, "a policy needs one row of probabilities, or a row for each state");
        ensure!(policy.chunks(actions).all(is_distribution), "a policy's row must sum to 1");
    }
    let coordinates = description.coordinates.get();
    ensure!(
        coordinates.len() == states * description.dimensions as usize,
        "each state needs its coordinates"
    );
    ensure!(coordinates.iter().all(is_probability), "coordinates must be from 0 to 1");
    ensure!(description.state_names.get().len() <= states, "there are more names than states");
    if !description.features.offsets.get().is_empty() {
        check_features(&description.features, states)?;
    }
    if description.model.offsets.get().is_empty() {
        ensure!(description.flags & abi::HAS_STREAMS != 0, "it has neither a model nor streams");
        return Ok(());
    }
    check_model(&description.model, states, actions)
}

fn check_model(model: &Model<'_>, states: usize, actions: usize) -> Result<()> {
    let start = model.start.get();
    let offsets = model.offsets.get();
    let outcomes = model.outcomes.get();
    ensure!(
        start.len() == states && is_distribution(start),
        "the start probabilities must sum to 1"
    );
    ensure!(
        are_offsets(offsets, states * actions, outcomes.len()),
        "the model's offsets are out of order"
    );
    let most = World::MAX_OUTCOMES;
    ensure!(outcomes.len() as u64 <= most, "a model may have at most {most} outcomes");
    for (pair, span) in offsets.windows(2).enumerate() {
        let outcomes = &outcomes[span[0]..span[1]];
        let state = pair / actions;
        let action = pair % actions;
        for outcome in outcomes {
            let valid = (outcome.next as usize) < states && outcome.ending <= abi::TERMINATED;
            ensure!(
                valid && outcome.reward.is_finite() && is_probability(&outcome.probability),
                "with {states} states, state {state}, action {action} has the invalid {outcome:?}"
            );
        }
        let sum: f64 = outcomes.iter().map(|outcome| outcome.probability).sum();
        ensure!(
            outcomes.is_empty() || is_one(sum),
            "the probabilities of state {state}, action {action} sum to {sum}, not 1"
        );
    }
    Ok(())
}

fn check_features(table: &FeatureTable<'_>, states: usize) -> Result<()> {
    let offsets = table.offsets.get();
    let indices = table.indices.get();
    let values = table.values.get();
    let shaped = are_offsets(offsets, states, indices.len()) && indices.len() == values.len();
    ensure!(shaped, "its feature table needs a row for each state");
    let increasing = |span: &[usize]| indices[span[0]..span[1]].is_sorted_by(|a, b| a < b);
    let in_range = indices.iter().all(|&index| (index as usize) < table.count());
    ensure!(
        in_range && offsets.windows(2).all(increasing),
        "a row's features must increase, below their count"
    );
    let finite = values.iter().chain(table.initial_weights.get()).all(|value| value.is_finite());
    ensure!(finite && table.count() > 0, "it needs features, all of them finite");
    Ok(())
}

fn are_offsets(offsets: &[usize], rows: usize, entries: usize) -> bool {
    offsets.len() == rows + 1 && offsets.is_sorted() && offsets[rows] == entries
}

fn is_probability(number: &f64) -> bool {
    (0.0..=1.0 + ROUNDING).contains(number)
}

fn is_one(sum: f64) -> bool {
    (sum - 1.0).abs() <= ROUNDING
}

fn is_distribution(probabilities: &[f64]) -> bool {
    probabilities.iter().all(is_probability) && is_one(probabilities.iter().sum())
}

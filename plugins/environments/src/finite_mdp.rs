//! The user's own model, from a CSV file.

use tdlab_plugin_api::prelude::*;
use tdlab_plugin_api::table::{Labels, Numbering, Table, normalise};

parameters! {
    pub struct Settings {
        /// A CSV file with the columns state, action, probability, next_state, reward, terminated.
        file: File,
        /// The first state, or a list of equally likely ones. Default: 0, or the first named.
        start: Option<Vec<String>>,
    }
}

/// How the words start in the names under which other tools save the end of an episode.
pub const ENDING_STEMS: &[&str] = &["termin", "done", "end", "finish"];

struct Line {
    state: u32,
    action: u32,
    outcome: Outcome,
}

struct Model {
    lines: Vec<Line>,
    states: Numbering,
    actions: Numbering,
}

pub struct FiniteMdp;

impl Environment for FiniteMdp {
    const NAME: &str = "finite-mdp";
    const SUMMARY: &str = "Your own MDP, from a table of its transitions";
    type Settings = Settings;

    fn build(Settings { file, start }: Settings) -> Result<World> {
        let Model { mut lines, states, actions } = read(&file)?;
        let name = &file.name;
        if u64::from(states.count) * u64::from(actions.count) > World::MAX_OUTCOMES {
            let limit = World::MAX_OUTCOMES;
            return Err(format!("{name}: states × actions is over the limit of {limit}"));
        }
        lines.sort_by_key(|line| (line.state, line.action));
        for pair in lines.chunk_by_mut(|a, b| (a.state, a.action) == (b.state, b.action)) {
            if !is_offered(pair) {
                continue;
            }
            let Line { state, action, .. } = pair[0];
            normalise(pair.iter_mut().map(|line| &mut line.outcome.probability)).map_err(|sum| {
                let state = states.name(state);
                let action = actions.name(action);
                format!("{name}: the probabilities of state {state}, action {action} sum to {sum}, not 1")
            })?;
        }
        let find =
            |it: &String| states.find(it).ok_or(format!("{name} has no state `{it}` to start in"));
        if start.is_none() && states.names.is_empty() && lines[0].state != 0 {
            return Err(format!(
                "{name} has no rows for state 0, the default start; set `start`, or number states from 0"
            ));
        }
        let start = start.map_or(Ok(vec![states.find("0").unwrap_or(0)]), |start| {
            start.iter().map(find).collect()
        })?;

        let mut rest = lines.as_slice();
        let world = World::from_model(states.count, actions.count, |state, action| {
            let count =
                rest.iter().take_while(|it| (it.state, it.action) == (state, action)).count();
            let pair = rest.split_off(..count).filter(|pair| is_offered(pair));
            pair.unwrap_or_default().iter().map(|line| line.outcome)
        });
        Ok(world.start_in(start).names(states.names, actions.names))
    }
}

/// A dense table has rows for an action that its state lacks, with probabilities of 0.
fn is_offered(pair: &[Line]) -> bool {
    pair.iter().any(|line| line.outcome.probability > 0.0)
}

/// Whether it has n rows, each of which ends with n probabilities that sum to 1.
fn is_transition_matrix(file: &File) -> Result<bool> {
    let table = Table::of_numbers(&file.name, &file.text)?;
    let mut states = 0;
    table.for_each(|_| {
        states += 1;
        Ok(())
    })?;
    let mut is_matrix = states > 1;
    table.for_each(|row| {
        let columns = row.width().saturating_sub(states)..row.width();
        let mut chances = columns.map(|at| row.probability(at)).collect::<Result<Vec<f64>>>()?;
        is_matrix &= chances.len() == states && normalise(&mut chances).is_ok();
        Ok(())
    })?;
    Ok(is_matrix)
}

fn read(file: &File) -> Result<Model> {
    let required = ["state", "action", "probability", "next_state", "reward"];
    let (table, [state, action, probability, next, reward]) =
        Table::with_columns(&file.name, &file.text, required).map_err(|error| {
            if is_transition_matrix(file) != Ok(true) {
                return error;
            }
            format!(
                "{}: this is a matrix; write one row for each transition, with the columns {}",
                file.name,
                required.join(", ")
            )
        })?;
    let terminated = table.optional_column("terminated", ENDING_STEMS)?;
    table.warn_of_others([state, action, probability, next, reward].into_iter().chain(terminated));

    let mut lines = Vec::new();
    let mut states = Labels::default();
    let mut actions = Labels::default();
    table.for_each(|row| {
        let state = states.note_state(row, state)?;
        let action = actions.note(row, action)?;
        // The flag belongs to the transition: the state that it names may have moves of its own.
        let outcome = match row.flag(terminated)? {
            true => Outcome::end(),
            false => Outcome::to(states.note_state(row, next)?),
        };
        let outcome =
            outcome.paying(row.number(reward)?).with_chance(row.probability(probability)?);
        lines.push(Line { state, action, outcome });
        Ok(())
    })?;

    let states = states.finish(&file.name)?;
    let actions = actions.finish(&file.name)?;
    for Line { state, action, outcome } in &mut lines {
        *state = states.numbers[*state as usize];
        *action = actions.numbers[*action as usize];
        outcome.next = states.numbers[outcome.next as usize];
    }
    Ok(Model { lines, states, actions })
}

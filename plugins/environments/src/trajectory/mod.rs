//! The user's own logged experience, from a table.
//!
//! `rows` reads each row, `episodes` strings the rows together, and `packed` keeps the steps.

mod autoreset;
mod episodes;
mod packed;
mod ranges;
mod rows;
mod suspects;
mod unmarked;

use autoreset::Autoreset;
use episodes::{Episodes, Rules};
use packed::Packed;
use rows::RowReader;
use suspects::Suspects;
use tdlab_plugin_api::prelude::*;
use tdlab_plugin_api::table::Table;
use tdlab_plugin_api::{LentFile, Mapping, Replay, StateNotes, Transition, abi};

use crate::labels::Labels;

parameters! {
    pub struct Settings {
        /// A table with state, reward, next_state; optionally terminated, truncated, rho and more.
        file: LentFile,
        /// The number of states. Default: as many as the file shows.
        states: Option<u32> = between(1, World::MAX_STATES),
        /// The file's own names for columns, as in {state: s}, and those to `ignore`.
        columns: Option<Mapping>,
        /// What a new episode, or a row that starts elsewhere, means if no flag says.
        unmarked_ends: Choice = one_of(["refused", "truncated", "terminated"]),
        /// The steps after which episodes were cut short. An earlier `done` is a termination.
        time_limit: Option<u32> = at_least(1),
        /// How a vector environment's resets got into the log.
        autoreset: Choice = one_of(["detect", "none", "next-step", "same-step"]),
        /// The least of each number in an observation, for features. Default: the log's.
        low: Option<Vec<String>>,
        /// The greatest, likewise.
        high: Option<Vec<String>>,
    }
}

pub struct Trajectory;

impl Environment for Trajectory {
    const NAME: &str = "trajectory";
    const SUMMARY: &str = "Your own logged experience, replayed; it has no model";
    type Settings = Settings;

    fn build(settings: Settings) -> Result<World> {
        settings.file.read(|text| {
            let mapping = settings.columns.clone().unwrap_or_default();
            let reader = RowReader::new(&settings.file.name, text, &mapping)?;
            let log = read_without_resets(&reader, &settings)?;
            log.suspects.check(&reader.table)?;
            log.episodes.check_ends()?;
            into_world(log, &reader.table, &settings)
        })
    }
}

/// What one pass over the table has gathered.
struct Log<'a> {
    episodes: Episodes<'a>,
    actions: Labels,
    suspects: Suspects,
}

/// Resets show only in the log as a whole, so one that has them is read twice.
fn read_without_resets<'a>(reader: &'a RowReader<'a>, settings: &Settings) -> Result<Log<'a>> {
    // Both follow the order of the choices in `Settings`.
    let unmarked_ends = [None, Some(abi::TRUNCATED), Some(abi::TERMINATED)];
    let autoresets =
        [None, Some(Autoreset::None), Some(Autoreset::NextStep), Some(Autoreset::SameStep)];
    let given = autoresets[settings.autoreset.0 as usize];
    let rules = Rules {
        unmarked_ends: unmarked_ends[settings.unmarked_ends.0 as usize],
        time_limit: settings.time_limit,
        autoreset: given.unwrap_or(Autoreset::None),
    };
    let log = read(reader, rules)?;
    if given.is_some() {
        return Ok(log);
    }
    let autoreset = log.episodes.detect_autoreset()?;
    if autoreset == Autoreset::None {
        return Ok(log);
    }
    drop(log);
    read(reader, Rules { autoreset, ..rules })
}

fn read<'a>(reader: &'a RowReader<'a>, rules: Rules) -> Result<Log<'a>> {
    let mut episodes = Episodes::new(reader, rules);
    let mut actions = Labels::default();
    let mut suspects = Suspects::new(reader);
    reader.table.for_each(|record| {
        let row = reader.read(record, &mut episodes.states, &mut actions)?;
        let mark = row.mark;
        if let Some(position) = episodes.add(record, row)? {
            suspects.observe(record, position, mark);
        }
        Ok(())
    })?;
    episodes.finish()?;
    Ok(Log { episodes, actions, suspects })
}

fn into_world(log: Log<'_>, table: &Table<'_>, settings: &Settings) -> Result<World> {
    let probabilities = log.episodes.behaviour_probabilities();
    let (labels, tracks) = log.episodes.into_steps();
    let steps: u64 = tracks.iter().map(Packed::steps).sum();
    if steps == 0 {
        return Err(table.error("no row is left once the resets are; say `autoreset: none`"));
    }
    labels.check_states(table)?;
    let first_observation = labels.first_fraction();
    let seldom_repeat = 2 * labels.in_use().len() as u64 > steps;
    let states = match first_observation {
        Some(_) if seldom_repeat => labels.number_as_they_come(table)?,
        _ => labels.number(table)?,
    };
    let mut notes = match first_observation {
        Some(line) => StateNotes { first_observation: table.place(line), ..StateNotes::default() },
        None => labels.state_notes(&states, labels.unused()),
    };
    let count = state_count(states.count, settings.states, &mut notes)
        .map_err(|fault| table.error(fault))?;
    if first_observation.is_none() && !states.names.is_empty() {
        warn_of_unique_names(table, states.count, steps);
    }
    let (dimensions, coordinates) = ranges::coordinates(table, &labels, &states, count, settings)?;
    let actions = log.actions.number(table)?;
    let replay = Steps { tracks, states: states.numbers, actions: actions.numbers };
    Ok(World::from_replay(count, replay)
        .behaviour_probabilities(probabilities)
        .all_coordinates(dimensions, coordinates)
        .names(states.names, actions.names)
        .state_notes(notes))
}

/// The declared states count from 0, unless the log shows that they go from 1 to their number.
fn state_count(shown: u32, declared: Option<u32>, notes: &mut StateNotes) -> Result<u32> {
    match declared {
        None => Ok(shown),
        Some(declared) if shown <= declared => {
            notes.first_state = 0;
            Ok(declared)
        }
        Some(declared) if shown - notes.first_state == declared => Ok(shown),
        Some(declared) => Err(format!("it needs {shown} states, but `states` is {declared}")),
    }
}

fn warn_of_unique_names(table: &Table<'_>, states: u32, steps: u64) {
    /// Any short log may show each state only once.
    const FEWEST_STEPS: u64 = 100;
    if steps >= FEWEST_STEPS && f64::from(states) > 0.9 * steps as f64 {
        let doubt = format!("its {steps} steps have {states} states, so hardly any is seen twice");
        tdlab_plugin_api::log(abi::WARNING, &table.error(doubt));
    }
}

/// One environment's steps after another's, with the final number of each label.
struct Steps {
    tracks: Vec<Packed>,
    states: Vec<u32>,
    actions: Vec<u32>,
}

impl Replay for Steps {
    fn transitions(&self) -> impl Iterator<Item = Transition> + Send {
        self.tracks.iter().flat_map(Packed::iter).map(|step| Transition {
            state: self.states[step.state as usize],
            next: self.states[step.next as usize],
            action: self.actions.get(step.action as usize).copied().unwrap_or(0),
            ..step
        })
    }
}

//! The user's own logged experience, from a CSV file.

use tdlab_plugin_api::prelude::*;
use tdlab_plugin_api::table::{Labels, Table};
use tdlab_plugin_api::{Transition, abi};

use crate::finite_mdp::ENDING_STEMS;

parameters! {
    pub struct Settings {
        /// A CSV file with state, reward, next_state; optionally terminated, truncated, rho, action.
        file: File,
        /// The number of states. Default: as many as the file shows.
        states: Option<u32> = between(1, World::MAX_STATES),
    }
}

pub struct Trajectory;

impl Environment for Trajectory {
    const NAME: &str = "trajectory";
    const SUMMARY: &str = "Your own logged experience, replayed; it has no model";
    type Settings = Settings;

    fn build(Settings { file, states: declared }: Settings) -> Result<World> {
        let (table, [state, reward, next]) =
            Table::with_columns(&file.name, &file.text, ["state", "reward", "next_state"])?;
        if let Some(column) = table.look_alike("terminated", ENDING_STEMS) {
            return Err(format!(
                "{}: the column `{column}` may mark the ends of episodes, of which there are two \
                 kinds: `terminated`, with no reward to come, and `truncated`, cut short as by a \
                 time limit. Call it by the kind that it marks, or split it if it marks both. If \
                 it marks neither, remove it",
                file.name
            ));
        }
        let terminated = table.optional_column("terminated", &[])?;
        let truncated = table.optional_column("truncated", &["trunc", "timeout"])?;
        let rho = table.optional_column("rho", &["ρ", "rho", "ratio", "importance"])?;
        let action = table.optional_column("action", &[])?;
        let optional = [terminated, truncated, rho, action].into_iter().flatten();
        table.warn_of_others(optional.chain([state, reward, next]));

        let mut states = Labels::default();
        let mut actions = Labels::default();
        let mut log: Vec<Transition> = Vec::new();
        table.for_each(|row| {
            let state = states.note_state(row, state)?;
            if log.last().is_some_and(|last| last.ending == abi::CONTINUING && last.next != state) {
                return Err(row.error(
                    "state is not the previous row's next_state; if an episode ended there, \
                     mark that row as terminated or truncated",
                ));
            }
            let (ending, next) = match (row.flag(terminated)?, row.flag(truncated)?) {
                (true, _) => (abi::TERMINATED, state),
                (false, true) => (abi::TRUNCATED, states.note_state(row, next)?),
                (false, false) => (abi::CONTINUING, states.note_state(row, next)?),
            };
            let action = action.map_or(Ok(0), |column| actions.note(row, column))?;
            let rho = rho.map_or(Ok(1.0), |column| match row.number(column)? {
                ratio @ 0.0.. => Ok(ratio),
                _ => Err(row.invalid(column, "0 or more")),
            })?;
            log.push(Transition { state, action, next, ending, reward: row.number(reward)?, rho });
            Ok(())
        })?;

        let states = states.finish(&file.name)?;
        let actions = actions.finish(&file.name)?;
        let shown = states.count;
        let count = declared.unwrap_or(shown);
        if shown > count {
            return Err(format!("{} needs {shown} states, but `states` is {count}", file.name));
        }
        for step in &mut log {
            step.state = states.numbers[step.state as usize];
            step.next = states.numbers[step.next as usize];
            step.action = actions.numbers.get(step.action as usize).copied().unwrap_or(0);
        }
        Ok(World::from_recording(count, log).names(states.names, actions.names))
    }
}

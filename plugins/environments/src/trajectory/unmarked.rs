//! Ends of episodes whose kind no flag gives, and what to tell the user of them.

use tdlab_plugin_api::table::Line;
use tdlab_plugin_api::{Result, abi, log};

use super::rows::RowReader;

/// From so many rows, it is no chance if most of them start elsewhere than the last one ended.
const FEWEST_ROWS: u64 = 4;

const KINDS: &str = "There are two kinds of end: `terminated`, with no reward to come, and \
                     `truncated`, cut short as by a time limit";

/// What shows that an episode has ended.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Cause {
    Done,
    NewEpisode,
    StepFalls,
    /// The next row starts elsewhere.
    Restart,
    /// One of several environments has no more rows.
    LastOfEnv,
}

#[derive(Default)]
pub(super) struct UnmarkedEnds {
    /// The first whose kind the scenario does not give either.
    first_unknown: Option<(Cause, Line)>,
    restarts: u64,
    /// The most steps that came before one.
    longest_episode: u32,
}

impl UnmarkedEnds {
    pub fn note(&mut self, cause: Cause, line: Line, episode_steps: u32, is_known: bool) {
        self.longest_episode = self.longest_episode.max(episode_steps);
        self.restarts += u64::from(cause == Cause::Restart);
        if !is_known {
            self.first_unknown.get_or_insert((cause, line));
        }
    }

    pub fn check(&self, reader: &RowReader<'_>, rows: u64, time_limit: Option<u32>) -> Result<()> {
        let table = &reader.table;
        let is_disordered = rows >= FEWEST_ROWS && 2 * self.restarts >= rows;
        let disorder = format!(
            "{} of the {rows} rows do not start where the previous row ended. If several \
             environments take turns, map the column that tells them apart: `columns: {{env: NAME}}`",
            self.restarts
        );
        let Some((cause, line)) = self.first_unknown else {
            if let Some(limit) = time_limit {
                self.check_limit(limit, is_disordered).map_err(|fault| table.error(fault))?;
            }
            if is_disordered {
                log(abi::WARNING, &table.error(disorder));
            }
            return Ok(());
        };
        let name = |column: Option<usize>| column.map_or("", |column| &table.header()[column]);
        let say_which = |sign: String| {
            format!(
                "{sign}, and nothing says how the episode ended. {KINDS}. Say which these \
                 are, with `unmarked_ends: terminated` or `unmarked_ends: truncated`"
            )
        };
        let fault = match cause {
            Cause::Done => {
                let done = name(reader.done);
                format!(
                    "`{done}` does not say how the episode ends. {KINDS}. If all are of one kind, \
                     say `columns: {{terminated: {done}}}` or `columns: {{truncated: {done}}}`. If \
                     both occur, give `time_limit`: the steps after which episodes were cut. The longest \
                     has {}",
                    self.longest_episode
                )
            }
            Cause::Restart if is_disordered => format!(
                "{disorder}. If the rows are a shuffled sample, `unmarked_ends: truncated` has each \
                 learned from alone"
            ),
            Cause::Restart => say_which("state is not the previous row's next_state".to_owned()),
            Cause::NewEpisode => say_which(format!("`{}` changes here", name(reader.episode))),
            Cause::LastOfEnv => {
                say_which(format!("this is the last row of its `{}`", name(reader.env)))
            }
            Cause::StepFalls => say_which(format!("`{}` falls here", name(reader.step))),
        };
        Err(format!("{}: {fault}", table.place(line)))
    }

    /// A limit that is off would turn every truncation into a termination.
    fn check_limit(&self, limit: u32, is_disordered: bool) -> Result<()> {
        match self.longest_episode {
            _ if is_disordered => Err("`time_limit` needs each episode's rows in order".into()),
            0 => Err(
                "`time_limit` is for ends of unknown kind, and there are none. If a flag is true \
                 at the limit too, map it with `columns: {done: NAME}`"
                    .into(),
            ),
            longest if longest == limit => Ok(()),
            longest => Err(format!(
                "`time_limit` is {limit}, but the longest episode has {longest} steps. If none was \
                 cut short, leave it out, and say that the ends are `terminated`"
            )),
        }
    }
}

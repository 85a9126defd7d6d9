//! Stringing a log's rows into episodes. How a row ends may show only in the next row of its
//! environment, so each is held back until then.

use rustc_hash::{FxHashMap, FxHashSet};
use tdlab_plugin_api::abi::{self, Ending};
use tdlab_plugin_api::table::{Label, Line, Record};
use tdlab_plugin_api::{Result, Transition};

use super::autoreset::{Autoreset, Evidence};
use super::packed::Packed;
use super::rows::{Mark, Row, RowReader};
use super::unmarked::{Cause, UnmarkedEnds};
use crate::labels::{LabelId, Labels};

/// An observation that is saved once in single precision and once in double differs by less than
/// this share of itself.
const SINGLE_PRECISION: f64 = 1e-6;
/// Near 0 a share of the number would allow no difference, so it is taken of at least this.
const LEAST_SIZE: f64 = 1e-2;

/// What the scenario says of the ends of episodes.
#[derive(Clone, Copy)]
pub(super) struct Rules {
    pub unmarked_ends: Option<Ending>,
    pub time_limit: Option<u32>,
    pub autoreset: Autoreset,
}

/// Where a row stands in the log.
#[derive(Clone, Copy)]
pub(super) struct Position {
    pub track: usize,
    pub starts_episode: bool,
}

/// The rows of one environment.
#[derive(Default)]
struct Track {
    steps: Packed,
    /// The behaviour policy's, for each step. Empty if the log has none.
    probabilities: Vec<f64>,
    held: Option<Row>,
    /// The steps of the present episode, before the held row.
    episode_steps: u32,
    episode: String,
    /// The episodes that were left with no flag to end them.
    left_episodes: FxHashSet<Box<str>>,
}

pub(super) struct Episodes<'a> {
    reader: &'a RowReader<'a>,
    rules: Rules,
    pub states: Labels,
    tracks: Vec<Track>,
    track_numbers: FxHashMap<String, usize>,
    evidence: Evidence,
    unmarked: UnmarkedEnds,
}

impl<'a> Episodes<'a> {
    pub fn new(reader: &'a RowReader<'a>, rules: Rules) -> Self {
        Self {
            reader,
            rules,
            states: Labels::default(),
            tracks: Vec::from_iter(reader.env.is_none().then(Track::default)),
            track_numbers: FxHashMap::default(),
            evidence: Evidence::default(),
            unmarked: UnmarkedEnds::default(),
        }
    }

    /// Returns `None` if the row is only a reset.
    #[inline]
    pub fn add(&mut self, record: &Record<'_>, mut row: Row) -> Result<Option<Position>> {
        let track = self.track_of(record);
        let held = self.tracks[track].held.take();
        let is_unflagged = held.is_some_and(|held| held.mark == Mark::None);
        let is_new_episode = self.note_episode(track, record, is_unflagged)?;
        self.evidence.note_row(&row);
        let mut starts_episode = true;
        if let Some(held) = held {
            if row.state != held.next && self.are_one_observation(row.state, held.next) {
                row.state = held.next;
            }
            let cause = self.unmarked_end(&held, &row, is_new_episode);
            let ending = self.ending_of(track, &held, cause, row.line)?;
            starts_episode = ending != abi::CONTINUING;
            self.keep(track, &held, ending, Some(&row));
            if held.mark != Mark::None && self.rules.autoreset == Autoreset::NextStep {
                return check_is_reset(record, &row).map(|()| None);
            }
        }
        self.tracks[track].held = Some(row);
        Ok(Some(Position { track, starts_episode }))
    }

    fn track_of(&mut self, record: &Record<'_>) -> usize {
        let Some(name) = self.reader.env.map(|column| record.text(column)) else { return 0 };
        self.track_numbers.get(name).copied().unwrap_or_else(|| {
            self.track_numbers.insert(name.to_owned(), self.tracks.len());
            self.tracks.push(Track::default());
            self.tracks.len() - 1
        })
    }

    /// Returns whether the row's episode is another than the last one's. A blank is the same.
    fn note_episode(
        &mut self,
        track: usize,
        record: &Record<'_>,
        is_unflagged: bool,
    ) -> Result<bool> {
        let Some(column) = self.reader.episode else { return Ok(false) };
        let track = &mut self.tracks[track];
        let episode = record.text(column);
        if episode.is_empty() || episode == track.episode {
            return Ok(false);
        }
        if track.left_episodes.contains(episode) {
            let name = &self.reader.table.header()[column];
            return Err(record.error(format_args!(
                "episode {episode} comes back after other rows. If episodes ran side by side, say \
                 `columns: {{env: {name:?}}}`. If they are counted anew in each run or environment, map \
                 that one's column to `env`. If the rows are shuffled, put it under `ignore`"
            )));
        }
        let left = std::mem::replace(&mut track.episode, episode.to_owned());
        if is_unflagged {
            track.left_episodes.insert(left.into());
        }
        Ok(true)
    }

    fn are_one_observation(&self, first: LabelId, second: LabelId) -> bool {
        let [first, second] = [first, second].map(|id| self.states.get(id));
        let (Label::Point(first_point), Label::Point(second_point)) = (first, second) else {
            return false;
        };
        let is_close = |a: f64, b: f64| (a - b).abs() <= SINGLE_PRECISION * a.abs().max(LEAST_SIZE);
        first.is_fractional()
            && first_point.len() == second_point.len()
            && first_point.iter().zip(second_point).all(|(a, b)| is_close(a.0, b.0))
    }

    /// What shows that `held` ended its episode, if no flag gives the kind of end.
    fn unmarked_end(&self, held: &Row, row: &Row, is_new_episode: bool) -> Option<Cause> {
        let step_falls = held.step.zip(row.step).is_some_and(|(before, after)| after < before);
        match held.mark {
            Mark::Terminated | Mark::Truncated => None,
            Mark::Done => Some(Cause::Done),
            Mark::None if is_new_episode => Some(Cause::NewEpisode),
            Mark::None if step_falls => Some(Cause::StepFalls),
            Mark::None if row.state != held.next => Some(Cause::Restart),
            Mark::None => None,
        }
    }

    fn ending_of(
        &mut self,
        track: usize,
        held: &Row,
        cause: Option<Cause>,
        next_line: Line,
    ) -> Result<Ending> {
        let Some(cause) = cause else {
            return Ok(match held.mark {
                Mark::Terminated => abi::TERMINATED,
                Mark::Truncated => abi::TRUNCATED,
                _ => abi::CONTINUING,
            });
        };
        let steps = self.tracks[track].episode_steps + 1;
        let ending = match self.rules.time_limit {
            Some(limit) if steps >= limit => Some(abi::TRUNCATED),
            Some(_) if cause == Cause::Done => Some(abi::TERMINATED),
            None if cause == Cause::Done => None,
            _ => self.rules.unmarked_ends,
        };
        if cause == Cause::Restart
            && self.reader.episode.is_some()
            && ending == Some(abi::TERMINATED)
        {
            return Err(format!(
                "{}: state is not the previous row's next_state, though the episode is the same; \
                 rows are missing or out of order",
                self.reader.table.place(next_line)
            ));
        }
        let line = if cause == Cause::Done { held.line } else { next_line };
        self.unmarked.note(cause, line, steps, ending.is_some());
        // With no ending the log will be refused, once it is known what else is wrong.
        Ok(ending.unwrap_or(abi::TERMINATED))
    }

    #[inline]
    fn keep(&mut self, track: usize, row: &Row, ending: Ending, following: Option<&Row>) {
        let track = &mut self.tracks[track];
        track.episode_steps += 1;
        if ending != abi::CONTINUING {
            track.episode_steps = 0;
            if *self.states.get(row.next) != Label::Missing {
                self.evidence.note_end(row, ending, following);
            }
        }
        if ending == abi::TRUNCATED && self.rules.autoreset == Autoreset::SameStep {
            // Where the row led is lost, so the episode is cut a step sooner.
            track.steps.truncate();
            return;
        }
        let Row { action, reward, rho, line, .. } = *row;
        let state = self.states.mark_used(row.state, line);
        let is_terminal = ending == abi::TERMINATED;
        let next = if is_terminal { state } else { self.states.mark_used(row.next, line) };
        track.steps.push(Transition { state, action, next, ending, reward, rho });
        track.probabilities.extend(row.behaviour_probability);
    }

    /// Keeps the last row of each environment.
    pub fn finish(&mut self) -> Result<()> {
        let flags_termination = self.reader.terminated.or(self.reader.done).is_some();
        for track in 0..self.tracks.len() {
            if let Some(held) = self.tracks[track].held.take() {
                let is_unexplained = !flags_termination && self.tracks.len() > 1;
                let cause = match held.mark {
                    Mark::Done => Some(Cause::Done),
                    Mark::None if is_unexplained => Some(Cause::LastOfEnv),
                    _ => None,
                };
                let mut ending = self.ending_of(track, &held, cause, held.line)?;
                if ending == abi::CONTINUING && !flags_termination {
                    ending = self.last_ending(track);
                }
                self.keep(track, &held, ending, None);
            }
            if track + 1 < self.tracks.len() {
                self.tracks[track].steps.truncate();
            }
        }
        Ok(())
    }

    /// With no flag for it, the last row ends as the other episodes do.
    fn last_ending(&self, track: usize) -> Ending {
        let steps = self.tracks[track].episode_steps + 1;
        let is_out_of_time = self.rules.time_limit.is_some_and(|limit| steps >= limit);
        if is_out_of_time {
            abi::TRUNCATED
        } else {
            self.rules.unmarked_ends.unwrap_or(abi::CONTINUING)
        }
    }

    pub fn detect_autoreset(&self) -> Result<Autoreset> {
        let steps = || self.tracks.iter().flat_map(|track| track.steps.iter());
        let are_observations = self.states.first_fraction().is_some();
        self.evidence.conclude(&self.reader.table, are_observations, steps)
    }

    pub fn check_ends(&self) -> Result<()> {
        self.unmarked.check(self.reader, self.evidence.rows(), self.rules.time_limit)
    }

    pub fn behaviour_probabilities(&self) -> Vec<f64> {
        self.tracks.iter().flat_map(|track| &track.probabilities).copied().collect()
    }

    pub fn into_steps(self) -> (Labels, Vec<Packed>) {
        (self.states, self.tracks.into_iter().map(|track| track.steps).collect())
    }
}

fn check_is_reset(record: &Record<'_>, row: &Row) -> Result<()> {
    if row.reward != 0.0 || row.mark != Mark::None {
        let fault = "with `autoreset: next-step` this row would be a reset, but it pays or ends";
        return Err(record.error(fault));
    }
    Ok(())
}

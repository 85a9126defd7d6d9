//! Noticing the resets of Gymnasium's vector environments. In either form, every episode seems to
//! start where the one before it ended.

use rustc_hash::FxHashSet;
use tdlab_plugin_api::abi::{self, Ending};
use tdlab_plugin_api::table::Table;
use tdlab_plugin_api::{Result, Transition, log};

use super::rows::{Mark, Row};
use crate::labels::LabelId;

/// The moves of each kind that are looked at.
const SAMPLED_MOVES: usize = 1 << 20;
const UNLIKELY: f64 = 1e-4;

const NEXT_STEP: &str =
    "every episode's end is followed by a row that starts there and pays nothing";
const SAME_STEP: &str = "every truncated row leads to the state that the next episode starts in";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Autoreset {
    None,
    /// The row after an episode's last is the reset.
    NextStep,
    /// An episode's last row has the reset observation as its next state.
    SameStep,
}

#[derive(Default)]
pub(super) struct Evidence {
    rows: u64,
    unpaid_rows: u64,
    /// The state of the log's first row.
    start: Option<LabelId>,
    leaves_start: bool,

    // Of the rows that end an episode.
    truncations: u64,
    terminations: u64,
    has_unflagged_end: bool,
    ends_away_from_start: bool,

    // Of the rows that follow those.
    followers: u64,
    followers_of_terminations: u64,
    follower_starts_elsewhere: bool,
    follower_pays_or_ends: bool,
    follower_leads_away_from_start: bool,
}

impl Evidence {
    pub fn rows(&self) -> u64 {
        self.rows
    }

    #[inline]
    pub fn note_row(&mut self, row: &Row) {
        self.rows += 1;
        self.unpaid_rows += u64::from(row.reward == 0.0);
        self.leaves_start |= *self.start.get_or_insert(row.state) != row.state;
    }

    pub fn note_end(&mut self, row: &Row, ending: Ending, follower: Option<&Row>) {
        // A log that merely stops has had no reset.
        if row.mark == Mark::None && follower.is_none() {
            return;
        }
        let is_terminal = ending == abi::TERMINATED;
        self.terminations += u64::from(is_terminal);
        self.truncations += u64::from(!is_terminal);
        self.has_unflagged_end |= row.mark == Mark::None;
        self.ends_away_from_start |= Some(row.next) != self.start;
        let Some(follower) = follower else { return };
        self.followers += 1;
        self.followers_of_terminations += u64::from(is_terminal);
        self.follower_starts_elsewhere |= follower.state != row.next;
        self.follower_pays_or_ends |= follower.reward != 0.0 || follower.mark != Mark::None;
        self.follower_leads_away_from_start |= Some(follower.next) != self.start;
    }

    /// Tells the user what it finds. `steps` gives the log as it would be with no resets left out.
    pub fn conclude<I: Iterator<Item = Transition>>(
        &self,
        table: &Table<'_>,
        are_observations: bool,
        steps: impl Fn() -> I,
    ) -> Result<Autoreset> {
        // One truncation may lead anywhere by chance.
        let is_chance =
            self.truncations + self.terminations < 2 && self.followers_of_terminations == 0;
        if self.followers == 0 || is_chance || self.follower_starts_elsewhere || !self.leaves_start
        {
            return Ok(Autoreset::None);
        }
        if self.could_be_next_step() && !self.is_explained_by_chance(&steps) {
            if self.follower_leads_away_from_start && self.unpaid_rows > self.followers {
                return Err(table.error(format_args!(
                    "{NEXT_STEP}. If those rows are resets, as Gymnasium's vector environments log \
                     them, say `autoreset: next-step`. If the last row of an episode has the next \
                     one's first observation, say `autoreset: same-step`. Otherwise say `autoreset: none`"
                )));
            }
            let warning = format!(
                "{NEXT_STEP}, so those {} rows are left out as a vector environment's resets. Say \
                 `autoreset: next-step` if that is right, or `autoreset: none` to keep them",
                self.followers
            );
            log(abi::WARNING, &table.error(warning));
            return Ok(Autoreset::NextStep);
        }
        Ok(self.judge_same_step(table, are_observations, steps))
    }

    fn judge_same_step<I: Iterator<Item = Transition>>(
        &self,
        table: &Table<'_>,
        are_observations: bool,
        steps: impl Fn() -> I,
    ) -> Autoreset {
        let is_single = self.ends_away_from_start && self.followers < 2;
        if self.truncations == 0 || is_single {
            return Autoreset::None;
        }
        let mut is_clear = !self.ends_away_from_start || are_observations;
        if !is_clear {
            let moves = Moves::of(steps);
            if moves.new_share <= 0.5 {
                return Autoreset::None;
            }
            is_clear = moves.are_jumps();
        }
        if self.has_unflagged_end || !is_clear {
            let warning = format!(
                "{SAME_STEP}. If that is the reset observation, and not where the row led, say \
                 `autoreset: same-step`; if not, `autoreset: none`"
            );
            log(abi::WARNING, &table.error(warning));
            return Autoreset::None;
        }
        let warning = format!(
            "{SAME_STEP}, so that is taken for the reset observation, and those {} rows are left out. \
             Say `autoreset: same-step` if that is right, or `autoreset: none` to keep them",
            self.truncations
        );
        log(abi::WARNING, &table.error(warning));
        Autoreset::SameStep
    }

    /// Where most rows pay nothing, all the followers may well do so.
    fn is_explained_by_chance<I: Iterator<Item = Transition>>(
        &self,
        steps: impl Fn() -> I,
    ) -> bool {
        let other_rows = (self.rows - self.followers) as f64;
        let unpaid_share = (self.unpaid_rows - self.followers) as f64 / other_rows;
        let going_on_share = 1.0 - (self.terminations + self.truncations) as f64 / other_rows;
        let chance = (unpaid_share * going_on_share).powf(self.followers as f64);
        self.follower_leads_away_from_start && chance > UNLIKELY && are_last_states_ordinary(steps)
    }

    fn could_be_next_step(&self) -> bool {
        let has_enough = self.followers >= 2 || self.followers_of_terminations > 0;
        has_enough
            && self.ends_away_from_start
            && !self.follower_pays_or_ends
            && !self.has_unflagged_end
    }
}

/// Whether some state is reached both as an episode terminates and in the course of one.
fn are_last_states_ordinary<I: Iterator<Item = Transition>>(steps: impl Fn() -> I) -> bool {
    let pairs = steps().zip(steps().skip(1)).take(SAMPLED_MOVES);
    let after_ends = pairs.filter(|(step, _)| step.ending == abi::TERMINATED);
    let last_states = FxHashSet::from_iter(after_ends.map(|(_, follower)| follower.state));
    steps().any(|step| step.ending == abi::CONTINUING && last_states.contains(&step.next))
}

/// What the pairs of a state and the next show. A reset is a move that no ordinary step makes.
struct Moves {
    /// The truncated steps whose move no ordinary step makes, and their share. If it is small, the
    /// log is of one process that was cut into pieces.
    new: usize,
    new_share: f64,
    /// The share of ordinary steps whose move no other makes.
    usual_share: f64,
}

impl Moves {
    fn of<I: Iterator<Item = Transition>>(steps: impl Fn() -> I) -> Self {
        let moves = |ending: Ending| {
            let steps = steps().filter(move |step| step.ending == ending).take(SAMPLED_MOVES);
            Vec::from_iter(steps.map(|step| (step.state, step.next)))
        };
        let mut ordinary = moves(abi::CONTINUING);
        ordinary.sort_unstable();
        let made_once = ordinary.chunk_by(|a, b| a == b).filter(|same| same.len() == 1).count();
        let truncated = moves(abi::TRUNCATED);
        let new = truncated.iter().filter(|pair| ordinary.binary_search(pair).is_err()).count();
        Self {
            new,
            new_share: new as f64 / truncated.len() as f64,
            usual_share: (made_once + 1) as f64 / (ordinary.len() + 1) as f64,
        }
    }

    fn are_jumps(&self) -> bool {
        self.new_share > (1.0 + self.usual_share) / 2.0
            && self.usual_share.powf(self.new as f64) < UNLIKELY
    }
}

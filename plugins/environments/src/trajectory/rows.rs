//! A log's columns, and what one row says.

use tdlab_plugin_api::table::roles::{
    ACTION, DONE, NEXT_STATE, REWARD, STATE, TERMINATED, spelling,
};
use tdlab_plugin_api::table::{Columns, Label, Line, Record, Role, Table};
use tdlab_plugin_api::{Mapping, Result};

use crate::labels::{LabelId, Labels};

pub(super) const TRUNCATED: Role =
    Role::new("truncated", "truncation trunc istruncated timeout timelimittruncated");
pub(super) const RHO: Role = Role::new("rho", "ρ importanceratio importancesamplingratio isratio");
const TARGET: Role = Role::new("target_probability", "targetprob probtarget ptarget pi pie");
const BEHAVIOUR: Role = Role::new(
    "behaviour_probability",
    "behaviorprobability behaviourprob behaviorprob pbehaviour pbehavior propensity propensityscore \
     pscore mu pib",
);
pub(super) const EPISODE: Role = Role::new(
    "episode",
    "ep epid episodeid episodeidx episodeindex episodenumber traj trajid trajectory trajectoryid",
);
/// It counts an episode's steps, so it falls where a new one starts.
pub(super) const STEP: Role = Role::new("step", "t timestep episodestep stepinepisode");
const ENV: Role = Role::new("env", "envid envidx envindex environment worker workerid");
/// Where an episode really ended, if `next_state` is then the next one's start.
const FINAL_STATE: Role =
    Role::new("final_state", "finalobs finalobservation terminalobs terminalobservation").vector();

const OPTIONAL: [&Role; 11] = [
    &ACTION,
    &TERMINATED,
    &TRUNCATED,
    &DONE,
    &RHO,
    &TARGET,
    &BEHAVIOUR,
    &EPISODE,
    &STEP,
    &ENV,
    &FINAL_STATE,
];

/// What a row's own flags say of its episode.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mark {
    None,
    Terminated,
    Truncated,
    /// It ends, in one way or the other.
    Done,
}

#[derive(Clone, Copy)]
pub(super) struct Row {
    pub line: Line,
    pub state: LabelId,
    pub action: LabelId,
    pub next: LabelId,
    pub reward: f64,
    pub rho: f64,
    pub behaviour_probability: Option<f64>,
    pub mark: Mark,
    pub step: Option<f64>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Ratio {
    OnPolicy,
    Column(usize),
    Probabilities { target: usize, behaviour: usize },
}

pub(super) struct RowReader<'a> {
    pub table: Table<'a>,
    pub columns: Columns,
    state: Vec<usize>,
    action: Vec<usize>,
    next: Vec<usize>,
    final_state: Vec<usize>,
    reward: usize,
    pub terminated: Option<usize>,
    pub truncated: Option<usize>,
    pub done: Option<usize>,
    pub ratio: Ratio,
    behaviour: Option<usize>,
    pub episode: Option<usize>,
    pub step: Option<usize>,
    pub env: Option<usize>,
}

impl<'a> RowReader<'a> {
    pub fn new(name: &'a str, text: &'a str, mapping: &Mapping) -> Result<Self> {
        let required = [&STATE, &REWARD, &NEXT_STATE];
        let (table, columns) = Table::with_columns(name, text, &required, &OPTIONAL, mapping)?;
        let mut terminated = columns.of(&TERMINATED);
        let mut done = columns.of(&DONE);
        // `done` is true at a truncation too, even if it has been mapped to `terminated`.
        let is_done = |column: usize| spelling(&table.header()[column]).contains("done");
        if columns.has(&TRUNCATED) && done.is_none() && terminated.is_some_and(is_done) {
            done = terminated.take();
        }
        Ok(Self {
            state: columns.all_of(&STATE).to_vec(),
            action: columns.all_of(&ACTION).to_vec(),
            next: columns.all_of(&NEXT_STATE).to_vec(),
            final_state: columns.all_of(&FINAL_STATE).to_vec(),
            reward: columns.all_of(&REWARD)[0],
            terminated,
            truncated: columns.of(&TRUNCATED),
            done,
            ratio: Ratio::of(&table, &columns)?,
            behaviour: columns.of(&BEHAVIOUR),
            episode: columns.of(&EPISODE),
            step: columns.of(&STEP),
            env: columns.of(&ENV),
            table,
            columns,
        })
    }

    /// Whether its flags tell every end of an episode, and its kind.
    pub fn marks_both_endings(&self) -> bool {
        [self.terminated, self.truncated, self.done].iter().flatten().count() >= 2
    }

    #[inline]
    pub fn read(
        &self,
        record: &Record<'_>,
        states: &mut Labels,
        actions: &mut Labels,
    ) -> Result<Row> {
        let line = record.line();
        let mark = self.mark(record)?;
        let has_final_state = mark != Mark::None && self.has_final_state(record);
        let mut action = 0;
        if !self.action.is_empty() {
            action = actions.note(record, &self.action);
            actions.mark_used(action, line);
        }
        Ok(Row {
            line,
            state: states.note(record, &self.state),
            action,
            next: states.note(record, if has_final_state { &self.final_state } else { &self.next }),
            reward: record.number(self.reward)?,
            rho: self.ratio.read(record)?,
            behaviour_probability: self
                .behaviour
                .map(|column| taken_probability(record, column))
                .transpose()?,
            mark,
            step: self.step.and_then(|column| record.parse_number(column)),
        })
    }

    fn has_final_state(&self, record: &Record<'_>) -> bool {
        !self.final_state.is_empty() && record.label(&self.final_state) != Label::Missing
    }

    #[inline]
    fn mark(&self, record: &Record<'_>) -> Result<Mark> {
        let is_terminated = record.flag(self.terminated)?;
        let is_truncated = record.flag(self.truncated)?;
        let is_done = record.flag(self.done)?;
        if is_terminated {
            return Ok(Mark::Terminated);
        }
        if is_truncated {
            return Ok(Mark::Truncated);
        }
        if !is_done {
            return Ok(Mark::None);
        }
        // If only one kind of end has a flag, and that is not set, it is the other kind.
        Ok(match (self.terminated, self.truncated) {
            (Some(_), None) => Mark::Truncated,
            (None, Some(_)) => Mark::Terminated,
            _ => Mark::Done,
        })
    }
}

impl Ratio {
    fn of(table: &Table<'_>, columns: &Columns) -> Result<Self> {
        let lacking = |column: usize, other: &Role| {
            let name = &table.header()[column];
            let other = other.name;
            Err(table.error(format_args!(
                "an importance ratio needs a `{other}` beside `{name}`; map it under `columns`. \
                 To learn the values of the policy that was logged, say `columns: {{ignore: {name:?}}}`"
            )))
        };
        match (columns.of(&RHO), columns.of(&TARGET), columns.of(&BEHAVIOUR)) {
            (Some(rho), ..) => Ok(Self::Column(rho)),
            (None, Some(target), Some(behaviour)) => Ok(Self::Probabilities { target, behaviour }),
            (None, Some(target), None) => lacking(target, &BEHAVIOUR),
            (None, None, Some(behaviour)) => lacking(behaviour, &TARGET),
            (None, None, None) => Ok(Self::OnPolicy),
        }
    }

    #[inline]
    fn read(self, record: &Record<'_>) -> Result<f64> {
        match self {
            Self::OnPolicy => Ok(1.0),
            Self::Column(column) => match record.number(column)? {
                ratio @ 0.0.. => Ok(ratio),
                _ => Err(record.invalid(column, "0 or more")),
            },
            Self::Probabilities { target, behaviour } => {
                Ok(record.probability(target)? / taken_probability(record, behaviour)?)
            }
        }
    }
}

fn taken_probability(record: &Record<'_>, column: usize) -> Result<f64> {
    let probability = record.probability(column)?;
    if !probability.is_normal() {
        return Err(record.invalid(column, "above 0, as the action was taken"));
    }
    Ok(probability)
}

//! A state that takes several columns, in pairs such as `x` and `next_x`, or `obs_0` and `obs_next_0`.

use super::reader::is_row_label;
use super::roles::{Role, STATE, is_time_or_note, spelling};
use super::unread::yaml_text;

/// How the names of a state's columns start, if they leave no doubt.
const PREFIXES: [&str; 2] = ["obs", "state"];
/// How those start that hold a learner's estimates, which come in pairs too.
const ESTIMATES: [&str; 5] = ["val", "q", "vhat", "logp", "prob"];

#[derive(Default)]
pub(super) struct Pairs {
    pub states: Vec<usize>,
    pub next_states: Vec<usize>,
    /// What to ask the user, if these may not be the state's columns.
    pub doubt: Option<String>,
}

impl Pairs {
    /// Looks among the columns that are `free`.
    pub fn find(header: &[String], free: &[usize], roles: &[&Role]) -> Self {
        let spelt = |column: usize| spelling(&header[column]);
        let without_next = |column: usize| spelt(column).replacen("next", "", 1);
        let has_prefix =
            |&column: &usize| PREFIXES.iter().any(|it| without_next(column).starts_with(it));
        let is_relevant =
            |&column: &usize| !is_row_label(&header[column]) && !is_time_or_note(&header[column]);
        let mut columns = Vec::from_iter(free.iter().copied().filter(is_relevant));
        if columns.iter().any(has_prefix) {
            columns.retain(has_prefix);
        }
        let pair = |&state: &usize| {
            let is_its_next = |&&next: &&usize| next != state && without_next(next) == spelt(state);
            Some((state, *columns.iter().find(is_its_next)?))
        };
        let (states, next_states): (Vec<_>, Vec<_>) = columns.iter().filter_map(pair).unzip();
        let is_whole_state = |&column: &usize| STATE.is_spelt(&spelt(column));
        // `s` may be one coordinate among others.
        let is_alone = states.len() < 2
            || !states.iter().any(|&it| spelt(it).len() == 1 && is_whole_state(&it));
        if states.is_empty() || (free.iter().any(is_whole_state) && is_alone) {
            return Self::default();
        }

        // Among numbered columns, `obs_2` is no next state.
        let has_role = |column: usize| {
            !has_prefix(&column) && roles.iter().any(|role| role.is_spelt(&spelt(column)))
        };
        let is_doubtful =
            |&&column: &&usize| match (states.contains(&column), next_states.contains(&column)) {
                (true, _) => {
                    has_role(column) || ESTIMATES.iter().any(|it| spelt(column).starts_with(it))
                }
                (false, is_next) => !is_next && !has_role(column),
            };
        let list = |columns: &[usize]| {
            Vec::from_iter(columns.iter().map(|&it| yaml_text(&header[it]))).join(", ")
        };
        let doubt = columns.iter().find(is_doubtful).map(|&column| {
            format!(
                "`{}` may or may not be part of the state, so say which columns are, by editing this: \
                 `columns: {{state: [{}], next_state: [{}]}}`",
                header[column],
                list(&states),
                list(&next_states)
            )
        });
        Self { states, next_states, doubt }
    }
}

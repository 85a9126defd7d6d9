//! Terminal states that are written as loops that pay nothing.

use rustc_hash::{FxHashMap, FxHashSet};

use super::rows::Row;
use crate::labels::LabelId;

/// Marks the transitions into such states as terminal, which changes no value. A table that marks
/// some itself is left as it is, and so is one in which an episode could still be caught for ever.
pub(super) fn end_episodes(rows: &mut [Row], first_states: &[LabelId]) {
    let possible = || rows.iter().filter(|row| row.is_possible());
    let is_idle = |row: &&Row| row.next == row.state && row.reward == 0.0;
    let mut absorbing = FxHashSet::from_iter(possible().filter(is_idle).map(|row| row.state));
    for row in possible().filter(|row| !is_idle(row)) {
        absorbing.remove(&row.state);
    }
    if absorbing.is_empty() || possible().any(|row| row.is_terminal) {
        return;
    }
    let reachable =
        reach(first_states.iter().copied(), possible().map(|row| (row.state, row.next)));
    let can_end = reach(absorbing.iter().copied(), possible().map(|row| (row.next, row.state)));
    if reachable.is_subset(&can_end) {
        for row in rows.iter_mut().filter(|row| absorbing.contains(&row.next)) {
            row.is_terminal = true;
        }
    }
}

/// The states that these edges lead to from `sources`, which are among them.
fn reach(
    sources: impl Iterator<Item = LabelId>,
    edges: impl Iterator<Item = (LabelId, LabelId)>,
) -> FxHashSet<LabelId> {
    let mut neighbours: FxHashMap<LabelId, Vec<LabelId>> = FxHashMap::default();
    for (from, to) in edges {
        neighbours.entry(from).or_default().push(to);
    }
    let mut reached = FxHashSet::default();
    let mut waiting = Vec::from_iter(sources);
    while let Some(state) = waiting.pop() {
        if reached.insert(state) {
            waiting.extend(neighbours.remove(&state).unwrap_or_default());
        }
    }
    reached
}

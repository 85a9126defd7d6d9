//! A model that is a grid: its states lie in a plane, and each action goes its own way.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use tdlab_plugin_api::abi::{self, Description};

/// More cells than this cannot be drawn legibly.
const MOST_STATES: u32 = 1024;

/// It is stored in `manifest.json`.
#[derive(Clone, Serialize, Deserialize)]
pub struct Grid {
    /// Each state's row and column, or `None` if no policy can reach it.
    pub cells: Vec<Option<[i32; 2]>>,
    /// Each action's usual change of row and column.
    pub moves: Vec<[i32; 2]>,
    pub starts: Vec<u32>,
}

impl Grid {
    /// `reachable` is increasing.
    pub(super) fn of(description: &Description<'_>, reachable: &[u32]) -> Option<Self> {
        if description.dimensions != 2 || description.states > MOST_STATES {
            return None;
        }
        let (places, _) = description.coordinates.get().as_chunks::<2>();
        let lines = [0, 1].map(|axis| {
            places.iter().map(|place| place[axis]).sorted_by(f64::total_cmp).dedup().collect_vec()
        });
        let cell = |state: u32| {
            [0, 1].map(|axis| {
                lines[axis].partition_point(|&at| at < places[state as usize][axis]) as i32
            })
        };
        let usual_move = |action: u32| {
            let moves = reachable.iter().filter_map(|&state| {
                let outcomes = description.outcomes(state, action).iter();
                // An action with no one likeliest outcome has no way of its own.
                let likeliest = outcomes.max_set_by(|a, b| a.probability.total_cmp(&b.probability));
                let [likeliest] = likeliest[..] else { return None };
                let [from, to] = [state, likeliest.next].map(cell);
                (likeliest.ending == abi::CONTINUING).then_some([to[0] - from[0], to[1] - from[1]])
            });
            // Wind and walls change some moves, but leave the action's own among the short ones.
            let short = moves.filter(|&[down, right]| down.abs().max(right.abs()) == 1);
            let is_straight = |[down, right]: [i32; 2]| down == 0 || right == 0;
            let counts = short.counts().into_iter();
            Some(counts.max_by_key(|&(way, count)| (is_straight(way), count, way))?.0)
        };
        let moves: Vec<[i32; 2]> =
            (0..description.actions).map(usual_move).collect::<Option<_>>()?;
        let cell_if_reachable = |state| reachable.binary_search(&state).ok().map(|_| cell(state));
        let start = description.model.start.get();
        moves.iter().all_unique().then(|| Self {
            cells: (0..description.states).map(cell_if_reachable).collect(),
            starts: (0..description.states).filter(|&state| start[state as usize] > 0.0).collect(),
            moves,
        })
    }
}

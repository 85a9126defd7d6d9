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
        let cells = cells(description);
        let usual_move = |action| usual_move(description, &cells, reachable, action);
        let moves: Vec<_> = (0..description.actions).map(usual_move).collect::<Option<_>>()?;
        if !moves.iter().all_unique() {
            return None;
        }
        let states = 0..description.states;
        let cell_if_reachable =
            |state: u32| reachable.binary_search(&state).is_ok().then(|| cells[state as usize]);
        let start = description.model.start.get();
        Some(Self {
            cells: states.clone().map(cell_if_reachable).collect(),
            starts: states.filter(|&state| start[state as usize] > 0.0).collect(),
            moves,
        })
    }
}

/// Each state's row and column: the ranks of its coordinates among those that occur.
fn cells(description: &Description<'_>) -> Vec<[i32; 2]> {
    let (places, _) = description.coordinates.get().as_chunks::<2>();
    let lines = [0, 1].map(|axis| {
        places.iter().map(|place| place[axis]).sorted_by(f64::total_cmp).dedup().collect_vec()
    });
    let rank = |axis: usize, at: f64| lines[axis].partition_point(|&line| line < at) as i32;
    places.iter().map(|&[row, column]| [rank(0, row), rank(1, column)]).collect()
}

/// Wind and walls change some moves, but leave an action's own among those to a neighbouring cell.
fn usual_move(
    description: &Description<'_>,
    cells: &[[i32; 2]],
    reachable: &[u32],
    action: u32,
) -> Option<[i32; 2]> {
    let likeliest_move = |&state: &u32| {
        let outcomes = description.outcomes(state, action).iter();
        // An action with no one likeliest outcome has no way of its own.
        let likeliest = outcomes.max_set_by(|a, b| a.probability.total_cmp(&b.probability));
        let [likeliest] = likeliest[..] else { return None };
        let from = cells[state as usize];
        let to = cells[likeliest.next as usize];
        (likeliest.ending == abi::CONTINUING).then_some([to[0] - from[0], to[1] - from[1]])
    };
    let is_short = |&[down, right]: &[i32; 2]| down.abs().max(right.abs()) == 1;
    let is_straight = |[down, right]: [i32; 2]| down == 0 || right == 0;
    let counts = reachable.iter().filter_map(likeliest_move).filter(is_short).counts();
    counts.keys().copied().max_by_key(|&way| (is_straight(way), counts[&way], way))
}

//! n-step returns, for a learner that takes them in place of single steps.
//!
//! A *visit* is a step, seen as the start of a return. Its return is *due* once n steps, its own
//! included, have been seen, or the episode has ended. Each chunk gives the learner the returns
//! that fall due within it, oldest first, just as if the steps had come one by one.
//!
//! With n = 3, take an episode of 7 steps whose second chunk starts at step 4:
//!
//! ```text
//!              first chunk   │  second chunk
//! step        0   1   2   3  │  4   5   6 (ends)
//!                            │
//! visit 0     ●───────┤      │                  full, due at step 2
//! visit 1         ●───────┤  │                  full, due at step 3
//! visit 2             ●──────┼──┤               waits, then full at step 4
//! visit 3                 ●──┼──────┤           waits, then full at step 5
//! visit 4                    │  ●───────┤       tail of 3 steps, due at step 6
//! visit 5                    │      ●───┤       tail of 2 steps, due at step 6
//! visit 6                    │          ●       tail of 1 step, due at step 6
//! ```
//!
//! - Visits 2 and 3 are *waiting* after the first chunk. So the bank's `History` keeps steps 2 and
//!   3, with the second chunk after them from `chunk_start`, and the block's `Window` counts 2.
//! - A *full* return has n steps and stops in mid-episode. Visit 2's is R₂ + γR₃ + γ²R₄ + γ³w·x′,
//!   where x′ is the state that step 4 reaches. Its rewards are summed in `Totals`, under step 4.
//! - A *tail* stops at the episode's last step. Visit 5's is R₅ + γR₆, and γ²w·x′ as well if the
//!   episode was truncated. Its rewards are in `History::tails`, under the visit.
//!
//! No sum depends on weights, so `history` works them out ahead of the updates. `window` picks
//! the visits that are due, and `updater` makes each one's [`Return`]. When the lanes of a block
//! differ in n, `staggered` makes the full returns, with `gather` to fetch each lane's own numbers.

mod gather;
mod item;
mod staggered;
mod updater;
mod window;

pub use item::{Return, Returns};

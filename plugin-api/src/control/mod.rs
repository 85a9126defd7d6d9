//! Learners that act, written once against [`Lanes`](crate::Lanes).
//!
//! Here a lane is one run of one configuration, in its own state. The host's calls come in through
//! `glue` to a `bank` of `block`s, each of which holds the learner for one vector of lanes.

mod bank;
mod block;
mod direction;
pub(crate) mod glue;
mod state;
mod step;
mod table;
mod traced;
mod traits;
mod values;
mod weights;
mod window;

#[cfg(feature = "bridge")]
pub(crate) use bank::Bank;
pub use bank::{BankFactory, ControlFamily};
pub use direction::{Direction, Pair, Score};
pub use state::{Action, State};
pub use step::ControlStep;
pub use traced::{ActionTrace, ActionTraced, LaneDecay};
pub use traits::{ActionLinear, ControlLearner, ControlSetup, Memory};
pub use values::{ActionValues, Softmax};
pub use weights::ActionWeights;
pub use window::{LaterStep, Visit, Window};

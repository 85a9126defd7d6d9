//! Learners, written once against [`Lanes`](crate::Lanes) and run on whole vectors of configurations.
//!
//! The host's calls come in through `glue` to a `bank`. That splits its lanes (`partition`) into
//! `block`s, each of which holds the learner compiled for one [`Shape`](crate::Shape). The bank hands every block
//! the same `chunk` of transitions, and `steps` or `returns` feeds it to [`Learner::update`].

mod bank;
mod base;
pub(crate) mod block;
mod chunk;
mod dense;
mod depth;
mod errors;
mod fade;
pub(crate) mod glue;
mod grouped;
mod history;
mod lambda;
mod partition;
mod placement;
mod returns;
mod rows;
pub(crate) mod schedule;
pub(crate) mod settings;
mod setup;
mod shapes;
mod steps;
mod trace;
mod traced;
mod traced_auxiliary;
mod traits;
mod weights;

pub use block::{BlockFactory, LearnerFamily, family_constants};
pub use depth::Depth;
pub use fade::Fade;
pub(crate) use lambda::SETTLE_AT;
pub use lambda::{Decay, Lambda};
pub use returns::{Return, Returns};
pub use rows::Row;
pub(crate) use schedule::StepSize;
pub use settings::LearnerInfo;
pub(crate) use settings::{curve_name, read_settings};
pub use setup::Setup;
pub(crate) use shapes::IS_DEVELOPMENT_BUILD;
pub use shapes::Shapes;
pub use steps::Step;
pub use trace::{LaneTrace, LaneTraced, Trace, Traced};
pub use traced_auxiliary::TracedAuxiliary;
pub use traits::{Abilities, Experience, Learner, Steps};
pub use weights::{Auxiliary, Linear, Weights};

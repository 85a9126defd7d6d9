//! `tdlab plugin check`: named checks, each in a child process, so that a crash or a hang is just
//! one more failure.

mod catalogue;
mod child;
mod control;
mod copies;
mod definition;
mod environment;
mod learner;
mod parent;
mod rig;
mod strategy;
mod subject;
mod synthetic;

pub use child::one;
pub use parent::all;

//! Write environments, learners and selection strategies for tdlab.
//!
//! Implement [`Environment`], [`Learner`], [`ControlLearner`] or [`Strategy`], declare its settings
//! with [`parameters!`], and name it in [`export!`]. `tdlab plugin new` writes a working example of
//! each. [`abi`] is the binary interface underneath, which plugin authors need not read.

pub mod abi;
mod boundary;
#[cfg(feature = "bridge")]
pub mod bridge;
mod control;
mod declaration;
mod environment;
#[doc(hidden)]
pub mod export;
mod extension;
mod grid;
mod lanes;
mod layout;
mod learner;
mod lent;
pub mod math;
mod parameters;
mod strategy;
#[cfg(feature = "table")]
pub mod table;
mod usual;

pub use abi::{Citation, Observation, Outcome, Parameter, Problem, Request, Transition};
pub use boundary::{diagnostic, host_extension, log};
pub use control::{
    Action, ActionLinear, ActionTrace, ActionTraced, ActionValues, ActionWeights, ControlLearner,
    ControlSetup, ControlStep, Direction, LaneDecay, LaterStep, Memory, Pair, Score, Softmax,
    State, Visit, Window,
};
pub use declaration::{Declaration, OtherPlugin};
pub use environment::{
    ContinuousSimulator, Environment, Features, Feedback, Replay, Simulator, StateNotes, World,
};
pub use extension::ExtensionType;
pub use grid::{GridAxis, SearchGrid};
pub use lanes::{Lanes, Number, Shape};
pub use layout::HasLayout;
#[cfg(feature = "layouts")]
#[doc(hidden)]
pub use layout::compare_layouts;
pub use learner::{
    Abilities, Auxiliary, Decay, Depth, Experience, Fade, Lambda, LaneTrace, LaneTraced, Learner,
    Linear, Return, Returns, Row, Setup, Shapes, Step, Steps, Trace, Traced, TracedAuxiliary,
    Weights,
};
pub use lent::LentFile;
pub use parameters::{Choice, Column, Field, File, Mapping, Parameters};
pub use rand;
pub use strategy::{Round, Search, Strategy};
pub use usual::{Epsilon, Eta, TraceKind};

/// The random generator to use: its values are the same in every version of `rand`.
pub type Generator = rand::rngs::Xoshiro256PlusPlus;

/// A value, or the reason to show the user.
pub type Result<T> = std::result::Result<T, String>;

/// Everything that a typical plugin needs.
pub mod prelude {
    pub use rand::{RngExt, SeedableRng};

    pub use crate::{
        Abilities, Action, ActionLinear, ActionTraced, ActionWeights, Auxiliary, Choice, Citation,
        ContinuousSimulator, ControlLearner, ControlSetup, ControlStep, Depth, Environment,
        Epsilon, Eta, Features, Feedback, File, Generator, Lambda, LaneTrace, LaneTraced, Lanes,
        Learner, Linear, Memory, Observation, Outcome, Problem, Request, Result, Return, Returns,
        Row, Search, Setup, Shape, Shapes, Simulator, Step, Strategy, Trace, TraceKind, Traced,
        TracedAuxiliary, Weights, Window, World, diagnostic, export, math, parameter, parameters,
    };
}

//! Strategies: searches for the best values of a learner's parameters.

pub(crate) mod glue;

use crate::abi::{Observation, Request};
use crate::{Generator, Parameters, Result, SearchGrid};

/// What a strategy is to search.
pub struct Search {
    /// Whether requests are segments for living learners, and not trials of fresh ones.
    pub online: bool,
    /// The values to choose among, increasing. A request names one by its index. With several
    /// parameters they are only those indices.
    pub candidates: Vec<f64>,
    /// The candidates by parameter.
    pub grid: SearchGrid,
    /// Whether, online, a [`Round`] can have one learner take over another's weights.
    pub can_hand_over: bool,
    /// Whether, online, what a segment has taught shows only in the next one's loss.
    pub losses_come_late: bool,
    /// Whether each learner acts, and so gets experience of its own.
    pub has_own_experience: bool,
    /// The number of trials allowed or, online, the number of segments.
    pub budget: usize,
    /// The only randomness that a strategy may use.
    pub generator: Generator,
}

/// Online, how the latest requests are to be carried out.
pub struct Round {
    /// The segments that they hold for. With more than one, each loss is over all of them, and is for
    /// the latest request.
    pub segments: usize,
    /// Empty, or for each slot the one whose weights it first takes over. That one keeps its own.
    pub sources: Vec<u32>,
}

impl Default for Round {
    fn default() -> Self {
        Self { segments: 1, sources: Vec::new() }
    }
}

/// One search. The host calls [`ask`](Self::ask) and [`tell`](Self::tell) in turn until the budget
/// is spent. A strategy never sees a learner.
pub trait Strategy: Sized + Send + 'static {
    /// What a scenario writes after `use:`.
    const NAME: &str;
    /// One line for `tdlab plugin list`.
    const SUMMARY: &str;
    /// A structure from [`parameters!`](crate::parameters), or `()`.
    type Settings: Parameters;
    /// Whether it can choose several parameters at once. If not, the host refuses it for them.
    const SEVERAL_PARAMETERS: bool = false;
    /// Whether, online, it always asks for the slots 0, 1, 2… in order, and for as many as at first.
    /// Only then can they share a bank, and hand over their weights.
    const KEEPS_SLOTS: bool = false;

    /// Starts a search, or says why this one cannot be made.
    fn new(settings: Self::Settings, search: Search) -> Result<Self>;

    /// The next requests. In trials, no more than the budget has left, and none to finish early.
    /// Online, one for each slot that is to live through the next segment.
    fn ask(&mut self) -> Vec<Request>;

    /// Online, follows each [`ask`](Self::ask).
    fn round(&mut self) -> Round {
        Round::default()
    }

    /// Takes losses. In trials they answer the last requests, in order. Online a loss can come a
    /// segment late or not at all, so go by the request that it carries.
    fn tell(&mut self, observations: &[Observation]);

    /// The best candidate so far and, online, the living slot to use.
    fn recommend(&self) -> Request;

    /// Streams the search's state with [`diagnostic`](crate::diagnostic), about 100 times a search.
    fn diagnose(&self) {}
}

impl Request {
    /// Asks for the candidate with this index, on a stream in trials or in a slot online.
    pub fn new(candidate: usize, place: usize) -> Self {
        let narrow = |index: usize| u32::try_from(index).expect("an index below 2^32");
        Self { candidate: narrow(candidate), place: narrow(place), tag: 0 }
    }

    /// Adds a note that comes back with the loss.
    pub fn tagged(self, tag: u64) -> Self {
        Self { tag, ..self }
    }
}

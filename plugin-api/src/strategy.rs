//! Strategies: searches for the best values of a learner's parameters.

use rand::SeedableRng;

use crate::abi::{
    self, Observation, Opaque, Request, SearchDetails, SearchTable, Slice, Status, StrategyTable,
    Value,
};
use crate::{Column, Declaration, Generator, GridAxis, Parameters, Result, SearchGrid, boundary};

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

struct Instance<T> {
    strategy: T,
    requests: Vec<Request>,
    round: Round,
}

/// Declares a strategy.
pub fn declare<T: Strategy>() -> Declaration {
    let table = const {
        &StrategyTable {
            create: Some(create::<T>),
            ask: Some(ask::<T>),
            tell: Some(tell::<T>),
            recommend: Some(recommend::<T>),
            diagnose: Some(diagnose::<T>),
            destroy: Some(boundary::destroy::<Instance<T>>),
        }
    };
    let mut declaration = Declaration::new(T::NAME, T::SUMMARY, T::Settings::declare());
    declaration.plugin.strategy = Some(table);
    declaration.offers(SearchTable {
        flags: (u32::from(T::SEVERAL_PARAMETERS) * abi::SEVERAL_PARAMETERS)
            | (u32::from(T::KEEPS_SLOTS) * abi::KEEPS_SLOTS),
        create: Some(create_with_details::<T>),
        round: Some(round::<T>),
    })
}

unsafe extern "C" fn create<T: Strategy>(
    values: Slice<'_, Value<'_>>,
    search: *const abi::Search<'_>,
    handle: *mut *mut Opaque,
) -> Status {
    // SAFETY: the host passes a search that lasts for the call, and a place for the handle.
    unsafe {
        let axes = [abi::SearchAxis { name: abi::Text::new(""), values: (*search).candidates }];
        let details = SearchDetails { axes: Slice::new(&axes), flags: 0 };
        create_with_details::<T>(values, search, &details, handle)
    }
}

unsafe extern "C" fn create_with_details<T: Strategy>(
    values: Slice<'_, Value<'_>>,
    search: *const abi::Search<'_>,
    details: *const SearchDetails<'_>,
    handle: *mut *mut Opaque,
) -> Status {
    // SAFETY: the host passes a search and its details, which last for the call.
    let (search, details) = unsafe { (&*search, &*details) };
    let make = || {
        let axis = |axis: &abi::SearchAxis<'_>| GridAxis {
            name: axis.name.get().to_owned(),
            values: axis.values.get().to_vec(),
        };
        let search = Search {
            online: search.mode == abi::ONLINE,
            candidates: search.candidates.get().to_vec(),
            grid: SearchGrid { axes: details.axes.get().iter().map(axis).collect() },
            can_hand_over: details.flags & abi::CAN_HAND_OVER != 0,
            losses_come_late: details.flags & abi::LOSSES_COME_LATE != 0,
            has_own_experience: details.flags & abi::OWN_EXPERIENCE != 0,
            budget: search.budget as usize,
            generator: Generator::seed_from_u64(search.seed),
        };
        let settings = T::Settings::read(&mut Column::split(values.get(), 1));
        let strategy = T::new(settings, search)?;
        Ok(Instance { strategy, requests: Vec::new(), round: Round::default() })
    };
    // SAFETY: the host passes a place for the handle.
    unsafe { boundary::create(handle, make) }
}

unsafe extern "C" fn round<T: Strategy>(
    handle: *mut Opaque,
    out: *mut abi::Round<'static>,
) -> Status {
    // SAFETY: the handle is from `create`, and the host reads the sources before its next call.
    unsafe {
        boundary::with(handle, |instance: &mut Instance<T>| {
            instance.round = instance.strategy.round();
            let Round { segments, sources } = &instance.round;
            let round = abi::Round { segments: *segments as u64, sources: Slice::new(sources) };
            out.cast::<abi::Round<'_>>().write(round);
        })
    }
}

unsafe extern "C" fn ask<T: Strategy>(
    handle: *mut Opaque,
    out: *mut Slice<'static, Request>,
) -> Status {
    // SAFETY: the handle is from `create`, and the host reads the requests before its next call.
    unsafe {
        boundary::with(handle, |instance: &mut Instance<T>| {
            instance.requests = instance.strategy.ask();
            out.cast::<Slice<'_, Request>>().write(Slice::new(&instance.requests));
        })
    }
}

unsafe extern "C" fn tell<T: Strategy>(
    handle: *mut Opaque,
    observations: Slice<'_, Observation>,
) -> Status {
    // SAFETY: the handle is from `create`.
    unsafe {
        boundary::with(handle, |instance: &mut Instance<T>| {
            instance.strategy.tell(observations.get())
        })
    }
}

unsafe extern "C" fn recommend<T: Strategy>(handle: *const Opaque, out: *mut Request) -> Status {
    // SAFETY: the handle is from `create` and on one thread, and `out` can be written to.
    unsafe {
        boundary::with(handle.cast_mut(), |instance: &mut Instance<T>| {
            out.write(instance.strategy.recommend())
        })
    }
}

unsafe extern "C" fn diagnose<T: Strategy>(handle: *const Opaque) -> Status {
    // SAFETY: the handle is from `create` and on one thread.
    unsafe {
        boundary::with(handle.cast_mut(), |instance: &mut Instance<T>| instance.strategy.diagnose())
    }
}

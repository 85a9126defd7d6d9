//! A [`Strategy`] behind the ABI's functions.

use rand::SeedableRng;

use super::{Round, Search, Strategy};
use crate::abi::{
    self, Observation, Opaque, Request, SearchDetails, SearchTable, Slice, Status, StrategyTable,
    Value,
};
use crate::{Column, Declaration, Generator, GridAxis, Parameters, Result, SearchGrid, boundary};

/// A search that has started: the methods of a [`Strategy`] after `new`.
pub trait Searcher: Send {
    /// See [`Strategy::ask`].
    fn ask(&mut self) -> Vec<Request>;
    /// See [`Strategy::round`].
    fn round(&mut self) -> Round;
    /// See [`Strategy::tell`].
    fn tell(&mut self, observations: &[Observation]);
    /// See [`Strategy::recommend`].
    fn recommend(&self) -> Request;
    /// See [`Strategy::diagnose`].
    fn diagnose(&self);
}

impl<T: Strategy> Searcher for T {
    fn ask(&mut self) -> Vec<Request> {
        Strategy::ask(self)
    }

    fn round(&mut self) -> Round {
        Strategy::round(self)
    }

    fn tell(&mut self, observations: &[Observation]) {
        Strategy::tell(self, observations);
    }

    fn recommend(&self) -> Request {
        Strategy::recommend(self)
    }

    fn diagnose(&self) {
        Strategy::diagnose(self);
    }
}

/// How one plugin's searches start.
pub(crate) trait Starter {
    /// # Safety
    /// `handle` is the place for the handle, as the host passed it.
    unsafe fn start(
        handle: *const *mut Opaque,
        values: &[Value<'_>],
        search: Search,
    ) -> Result<Box<dyn Searcher>>;
}

impl<T: Strategy> Starter for T {
    unsafe fn start(
        _: *const *mut Opaque,
        values: &[Value<'_>],
        search: Search,
    ) -> Result<Box<dyn Searcher>> {
        let settings = T::Settings::read(&mut Column::split(values, 1));
        Ok(Box::new(T::new(settings, search)?))
    }
}

struct Instance {
    strategy: Box<dyn Searcher>,
    requests: Vec<Request>,
    round: Round,
}

/// Declares a strategy.
pub fn declare<T: Strategy>() -> Declaration {
    let flags = (u32::from(T::SEVERAL_PARAMETERS) * abi::SEVERAL_PARAMETERS)
        | (u32::from(T::KEEPS_SLOTS) * abi::KEEPS_SLOTS);
    add_tables::<T>(Declaration::new(T::NAME, T::SUMMARY, T::Settings::declare()), flags)
}

pub(crate) fn add_tables<T: Starter>(mut declaration: Declaration, flags: u32) -> Declaration {
    let table = const {
        &StrategyTable {
            create: Some(create::<T>),
            ask: Some(ask),
            tell: Some(tell),
            recommend: Some(recommend),
            diagnose: Some(diagnose),
            destroy: Some(boundary::destroy::<Instance>),
        }
    };
    declaration.plugin.strategy = Some(table);
    declaration.offers(SearchTable {
        flags,
        create: Some(create_with_details::<T>),
        round: Some(round),
    })
}

unsafe extern "C" fn create<T: Starter>(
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

unsafe extern "C" fn create_with_details<T: Starter>(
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
        // SAFETY: nothing has been written to the place for the handle yet.
        let strategy = unsafe { T::start(handle, values.get(), search) }?;
        Ok(Instance { strategy, requests: Vec::new(), round: Round::default() })
    };
    // SAFETY: the host passes a place for the handle.
    unsafe { boundary::create(handle, make) }
}

unsafe extern "C" fn round(handle: *mut Opaque, out: *mut abi::Round<'static>) -> Status {
    // SAFETY: the handle is from `create`, and the host reads the sources before its next call.
    unsafe {
        boundary::with(handle, |instance: &mut Instance| {
            instance.round = instance.strategy.round();
            let Round { segments, sources } = &instance.round;
            let round = abi::Round { segments: *segments as u64, sources: Slice::new(sources) };
            out.cast::<abi::Round<'_>>().write(round);
        })
    }
}

unsafe extern "C" fn ask(handle: *mut Opaque, out: *mut Slice<'static, Request>) -> Status {
    // SAFETY: the handle is from `create`, and the host reads the requests before its next call.
    unsafe {
        boundary::with(handle, |instance: &mut Instance| {
            instance.requests = instance.strategy.ask();
            out.cast::<Slice<'_, Request>>().write(Slice::new(&instance.requests));
        })
    }
}

unsafe extern "C" fn tell(handle: *mut Opaque, observations: Slice<'_, Observation>) -> Status {
    // SAFETY: the handle is from `create`.
    unsafe {
        boundary::with(handle, |instance: &mut Instance| instance.strategy.tell(observations.get()))
    }
}

unsafe extern "C" fn recommend(handle: *const Opaque, out: *mut Request) -> Status {
    // SAFETY: the handle is from `create` and on one thread, and `out` can be written to.
    unsafe {
        boundary::with(handle.cast_mut(), |instance: &mut Instance| {
            out.write(instance.strategy.recommend())
        })
    }
}

unsafe extern "C" fn diagnose(handle: *const Opaque) -> Status {
    // SAFETY: the handle is from `create` and on one thread.
    unsafe {
        boundary::with(handle.cast_mut(), |instance: &mut Instance| instance.strategy.diagnose())
    }
}

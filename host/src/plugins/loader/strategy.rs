//! A strategy plugin's search.

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use tdlab_plugin_api::SearchGrid;
use tdlab_plugin_api::abi::{
    self, Observation, Opaque, Request, Search, SearchAxis, SearchDetails, SearchTable, Slice,
    StrategyTable, Text,
};

use super::Plugin;
use crate::error::refuse;
use crate::plugins::Setting;

/// What a strategy is to search.
#[derive(Clone, Copy)]
pub struct SearchSetup<'a> {
    pub mode: abi::Mode,
    pub grid: &'a SearchGrid,
    pub budget: u64,
    pub seed: u64,
    /// Those of [`SearchDetails`].
    pub flags: u32,
}

/// Holds the plugin to its candidates, slots and budget.
pub struct Strategy {
    plugin: &'static Plugin,
    table: &'static StrategyTable,
    extension: Option<&'static SearchTable>,
    handle: *mut Opaque,
    candidates: usize,
    online: bool,
    can_hand_over: bool,
    trials_left: u64,
    /// Online, the slots of the latest requests.
    slots: Vec<u32>,
}

/// Online, how the latest requests are to be carried out: see [`abi::Round`].
pub struct Round {
    pub segments: u64,
    pub sources: Vec<u32>,
}

impl Strategy {
    pub fn new(
        plugin: &'static Plugin,
        settings: &[Setting],
        setup: &SearchSetup<'_>,
    ) -> Result<Self> {
        let &SearchSetup { mode, grid, budget, seed, flags } = setup;
        let table = plugin.raw.strategy.context("not a strategy")?;
        let extension = plugin.extension::<SearchTable>();
        assert_eq!(settings.len(), plugin.parameters.len());
        let candidates = match &grid.axes[..] {
            [axis] => axis.values.clone(),
            _ if plugin.has(abi::SEVERAL_PARAMETERS) => {
                (0..grid.count()).map(|it| it as f64).collect()
            }
            _ => refuse!("{} chooses only one parameter at a time", plugin.name),
        };
        let search = Search { mode, candidates: Slice::new(&candidates), budget, seed };
        let axes = grid.axes.iter().map(|axis| SearchAxis {
            name: Text::new(&axis.name),
            values: Slice::new(&axis.values),
        });
        let axes = axes.collect_vec();
        let details = SearchDetails { axes: Slice::new(&axes), flags };
        let mut handle = plugin.context();
        Setting::lend(settings, plugin.parameters, |values| match extension {
            // SAFETY: there is a value for each parameter, and all outlive the call.
            Some(table) => plugin.call(table.create, |create| unsafe {
                create(values, &search, &details, &mut handle)
            }),
            None => {
                // SAFETY: as above.
                plugin.call(table.create, |create| unsafe { create(values, &search, &mut handle) })
            }
        })?;
        Ok(Self {
            plugin,
            table,
            extension,
            handle,
            candidates: candidates.len(),
            online: mode == abi::ONLINE,
            can_hand_over: flags & abi::CAN_HAND_OVER != 0,
            trials_left: budget,
            slots: Vec::new(),
        })
    }

    pub fn ask(&mut self) -> Result<Vec<Request>> {
        let name = self.plugin.name;
        let mut requests = Slice::new(&[]);
        // SAFETY: the handle is live, and the requests are copied before the next call.
        self.plugin.call(self.table.ask, |ask| unsafe { ask(self.handle, &mut requests) })?;
        let requests = requests.get().to_vec();
        requests.iter().try_for_each(|request| self.check_candidate(request))?;
        if self.online {
            let slots = if self.slots.is_empty() { requests.len() } else { self.slots.len() };
            let keeps_slots =
                self.extension.is_some_and(|table| table.flags & abi::KEEPS_SLOTS != 0);
            ensure!(
                !keeps_slots || requests.iter().map(|request| request.place as usize).eq(0..slots),
                "{name}: it says that it keeps its slots, so it must always ask for the first {slots} in order"
            );
            self.slots.clear();
            self.slots.extend(requests.iter().map(|request| request.place));
            self.slots.sort_unstable();
            let distinct = self.slots.iter().tuple_windows().all(|(a, b)| a != b);
            ensure!(
                distinct && self.slots.last().is_some_and(|&last| last < abi::MAX_SLOTS),
                "{name}: online, it must ask for one or more different slots below {}",
                abi::MAX_SLOTS
            );
        } else {
            let asked = requests.len() as u64;
            let left = self.trials_left;
            ensure!(
                asked <= left,
                "{name}: it asked for {asked} trials with {left} left in the budget"
            );
            self.trials_left -= asked;
        }
        Ok(requests)
    }

    pub fn round(&mut self) -> Result<Round> {
        let name = self.plugin.name;
        let mut round = abi::Round { segments: 1, sources: Slice::new(&[]) };
        if let Some(table) = self.extension {
            // SAFETY: the handle is live, and the sources are copied before the next call.
            self.plugin.call(table.round, |call| unsafe { call(self.handle, &mut round) })?;
        }
        let sources = round.sources.get().to_vec();
        let keeps_its_own = |source: &u32| sources.get(*source as usize) == Some(source);
        ensure!(round.segments > 0, "{name}: it asked for a round of no segments");
        ensure!(
            sources.is_empty() || self.can_hand_over,
            "{name}: it handed over weights, which these learners cannot take"
        );
        ensure!(
            sources.is_empty()
                || (sources.len() == self.slots.len() && sources.iter().all(keeps_its_own)),
            "{name}: to hand over weights, it must give each slot a source that keeps its own"
        );
        Ok(Round { segments: round.segments, sources })
    }

    pub fn tell(&mut self, observations: &[Observation]) -> Result<()> {
        let observations = Slice::new(observations);
        // SAFETY: the handle is live, and the slice outlives the call.
        self.plugin.call(self.table.tell, |tell| unsafe { tell(self.handle, observations) })
    }

    pub fn recommend(&self) -> Result<Request> {
        let mut choice = Request::default();
        // SAFETY: the handle is live, and `choice` can be written to.
        self.plugin.call(self.table.recommend, |recommend| unsafe {
            recommend(self.handle, &mut choice)
        })?;
        self.check_candidate(&choice)?;
        let name = self.plugin.name;
        let slot = choice.place;
        let alive = !self.online || self.slots.contains(&slot);
        ensure!(
            alive,
            "{name}: it recommended slot {slot}, which is not among its latest requests"
        );
        Ok(choice)
    }

    pub fn diagnose(&self) -> Result<()> {
        // SAFETY: the handle is live.
        self.plugin.call(self.table.diagnose, |diagnose| unsafe { diagnose(self.handle) })
    }

    fn check_candidate(&self, &Request { candidate, .. }: &Request) -> Result<()> {
        let name = self.plugin.name;
        let count = self.candidates;
        ensure!(
            (candidate as usize) < count,
            "{name}: it named candidate {candidate} of {count}; a candidate is an index from 0, not a value"
        );
        Ok(())
    }
}

impl Drop for Strategy {
    fn drop(&mut self) {
        // SAFETY: the handle came from this table's `create`.
        unsafe { self.plugin.free(self.table.destroy, self.handle) }
    }
}

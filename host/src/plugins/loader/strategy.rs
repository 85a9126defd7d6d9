//! A strategy plugin's search.

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use tdlab_plugin_api::abi::{self, Observation, Opaque, Request, Search, Slice, StrategyTable};

use super::Plugin;
use crate::plugins::Setting;

/// Holds the plugin to its candidates, slots and budget.
pub struct Strategy {
    plugin: &'static Plugin,
    table: &'static StrategyTable,
    handle: *mut Opaque,
    candidates: usize,
    online: bool,
    trials_left: u64,
    /// Online, the slots of the latest requests.
    slots: Vec<u32>,
}

impl Strategy {
    pub fn new(plugin: &'static Plugin, settings: &[Setting], search: &Search<'_>) -> Result<Self> {
        let table = plugin.raw.strategy.context("not a strategy")?;
        assert_eq!(settings.len(), plugin.parameters.len());
        let mut handle = std::ptr::null_mut();
        Setting::lend(settings, plugin.parameters, |values| {
            // SAFETY: there is a value for each parameter, and all outlive the call.
            plugin.call(table.create, |create| unsafe { create(values, search, &mut handle) })
        })?;
        Ok(Self {
            plugin,
            table,
            handle,
            candidates: search.candidates.get().len(),
            online: search.mode == abi::ONLINE,
            trials_left: search.budget,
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

//! The settings that the SDK adds to a learner's own, a lane at a time.

use super::{Heading, Settings};
use crate::abi::Value;
use crate::lanes::AnyShape;
use crate::learner::schedule::{RobbinsMonro, Schedule, StepSize};
use crate::learner::settings::{self, SdkSettings};

/// Where a learner's own parameters lie among all that it has.
#[derive(Clone, Copy)]
pub(super) struct OwnParameters {
    count: usize,
}

impl OwnParameters {
    /// Adds the SDK's to those of the heading.
    pub fn surround(heading: &mut Heading) -> Self {
        let own = std::mem::take(&mut heading.parameters);
        let count = own.len();
        heading.parameters = settings::declare(own, true);
        Self { count }
    }

    pub fn settings<'a>(self, lanes: usize, values: &'a [Value<'a>]) -> Settings<'a> {
        let (own, _) = self.read(lanes, values);
        own
    }

    /// What the SDK keeps for a lane that has these values, at the start of a run.
    pub fn lane(self, values: &[Value<'_>]) -> Lane {
        let (_, SdkSettings { step_size, initial }) = self.read(1, values);
        Lane {
            schedule: Schedule::new(step_size.as_ref()),
            robbins_monro: step_size.as_ref().and_then(StepSize::robbins_monro),
            steps: 0,
            initial: initial.map(|initial| initial.get(0)),
        }
    }

    pub fn adjust(self, lane: &mut Lane, values: &[Value<'_>]) {
        let (_, SdkSettings { step_size, .. }) = self.read(1, values);
        lane.schedule.adjust(step_size.as_ref());
    }

    fn read<'a>(
        self,
        lanes: usize,
        values: &'a [Value<'a>],
    ) -> (Settings<'a>, SdkSettings<AnyShape>) {
        settings::read_settings_with(true, lanes, values, |columns| Settings {
            columns: columns.take(self.count).collect(),
            lanes,
        })
    }
}

#[derive(Clone)]
pub(super) struct Lane {
    schedule: Schedule<AnyShape>,
    robbins_monro: Option<RobbinsMonro>,
    steps: u64,
    initial: Option<f64>,
}

impl Lane {
    pub fn restart(&mut self) {
        self.schedule.restart();
        self.steps = 0;
    }

    #[inline]
    pub fn next_step_size(&mut self) -> f64 {
        let factor = self.robbins_monro.map(|robbins_monro| robbins_monro.at(self.steps));
        self.steps += 1;
        self.schedule.next(factor.as_slice(), 0).get(0)
    }

    /// The weight that a feature starts with, if the problem would give it `usual`.
    pub fn initial_weight(&self, usual: f64) -> f64 {
        self.initial.unwrap_or(usual)
    }
}

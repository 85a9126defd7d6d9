//! The kinds of features, and the table that each makes of an environment's states.

use std::sync::{Arc, OnceLock};

use anyhow::Result;
use rand::SeedableRng;
use rand::seq::index::sample;
use tdlab_plugin_api::abi::{self, Description, FeatureTable, Layout};
use tdlab_plugin_api::{Features, Generator};

use super::feature_file;
use super::state_space::StateSpace;
use crate::error::{refusal, refuse};
use crate::limits::FEATURE_ENTRIES;
use crate::plugins::Setting;
use crate::plugins::loader::CheckedFeatures;
use crate::scenario::{Declared, FeatureKind};
use crate::truth::{Projection, Truth};

/// From this share of entries that are not 0, it is faster to visit them all than to look them up.
const DENSE_FROM: f64 = 0.4;

/// A feature table, and what has been worked out about it.
pub struct FeatureSet {
    pub features: Arc<CheckedFeatures>,
    pub layout: Layout,
    projection: OnceLock<Projection>,
}

impl FeatureSet {
    fn new(features: Features) -> Result<Arc<Self>> {
        let mut features = CheckedFeatures::new(features)?;
        let table = features.table();
        let states = table.offsets.get().len() - 1;
        let filled_share = table.values.get().len() as f64 / (states * table.count()) as f64;
        let layout = if features.has_layout(abi::ONE_HOT) {
            abi::ONE_HOT
        } else if filled_share >= DENSE_FROM {
            abi::DENSE
        } else {
            abi::SPARSE
        };
        if !features.has_layout(layout) {
            features = CheckedFeatures::new(with_zeros(&table, states))?;
        }
        Ok(Arc::new(Self { features: Arc::new(features), layout, projection: OnceLock::new() }))
    }

    pub fn is_binary(&self) -> bool {
        self.features.table().values.get().iter().all(|&value| value == 0.0 || value == 1.0)
    }

    pub fn projection(&self, truth: &Truth) -> Result<&Projection> {
        if let Some(projection) = self.projection.get() {
            return Ok(projection);
        }
        let projection = Projection::new(truth, &self.features.table())?;
        Ok(self.projection.get_or_init(|| projection))
    }
}

fn with_zeros(table: &FeatureTable<'_>, states: usize) -> Features {
    let row = |state| {
        let mut values = vec![0.0; table.count()];
        for (feature, value) in table.row(state) {
            values[feature as usize] = value;
        }
        (0..).zip(values)
    };
    Features::new(table.count() as u32, (0..states).map(row))
        .starting_from(table.initial_weights.get())
}

/// Gives each run its features.
pub struct FeatureSource {
    example: Arc<FeatureSet>,
    /// `None` if every run has the same features.
    random: Option<RandomBinary>,
}

impl FeatureSource {
    /// The environment's own table.
    pub fn own(description: &Description<'_>) -> Result<Self> {
        let table = &description.features;
        let rows = (0..description.states as usize)
            .map(|state| table.row(state).filter(|&(_, value)| value != 0.0));
        let features =
            Features::new(table.count() as u32, rows).starting_from(table.initial_weights.get());
        Ok(Self { example: FeatureSet::new(features)?, random: None })
    }

    pub fn new(
        description: &Description<'_>,
        kind: FeatureKind,
        settings: &[Setting],
    ) -> Result<Self> {
        let setting = |name: &str| {
            let position =
                kind.parameters().iter().position(|parameter| parameter.name.get() == name);
            &settings[position.expect("the kind declares it")]
        };
        let number = |name: &str| setting(name).number().expect("it has a default") as u32;
        let states = description.states;
        let mut random = None;
        let features = match kind {
            FeatureKind::Tabular => Features::new(states, (0..states).map(|state| [(state, 1.0)])),
            FeatureKind::File => {
                let Setting::File(file) = setting("file") else { unreachable!("it is required") };
                feature_file::read(description, file).map_err(refusal)?
            }
            FeatureKind::Aggregation => {
                StateSpace::new(description)?.aggregation(number("groups"))?
            }
            FeatureKind::Tiles => {
                StateSpace::new(description)?.tiles(number("tilings"), number("tiles"))?
            }
            FeatureKind::Fourier => StateSpace::new(description)?.fourier(number("count"))?,
            FeatureKind::RandomBinary => {
                let binary = RandomBinary::new(states, number("count"), number("active"))?;
                random = Some(binary);
                binary.draw(0)
            }
        };
        Ok(Self { example: FeatureSet::new(features)?, random })
    }

    /// A table with the size and layout of every run's.
    pub fn example(&self) -> &FeatureSet {
        &self.example
    }

    pub fn for_run(&self, seed: impl FnOnce() -> u64) -> Result<Arc<FeatureSet>> {
        match self.random {
            Some(random) => FeatureSet::new(random.draw(seed())),
            None => Ok(self.example.clone()),
        }
    }
}

/// Features that each run draws anew: in every state, `active` of the `count` are 1.
#[derive(Clone, Copy)]
struct RandomBinary {
    states: u32,
    count: u32,
    active: u32,
}

impl RandomBinary {
    fn new(states: u32, count: u32, active: u32) -> Result<Self> {
        if active > count {
            refuse!("{active} features cannot be active out of {count}");
        }
        FEATURE_ENTRIES.check(f64::from(states) * f64::from(active))?;
        Ok(Self { states, count, active })
    }

    fn draw(self, seed: u64) -> Features {
        let Self { states, count, active } = self;
        let mut generator = Generator::seed_from_u64(seed);
        let row = |_| {
            let mut features = sample(&mut generator, count as usize, active as usize).into_vec();
            features.sort_unstable();
            features.into_iter().map(|feature| (feature as u32, 1.0))
        };
        Features::new(count, (0..states).map(row))
    }
}

//! The kinds of features, and the table that each makes of an environment's states.

use std::f64::consts::PI;
use std::sync::{Arc, OnceLock};

use anyhow::Result;
use rand::SeedableRng;
use rand::seq::index::sample;
use tdlab_plugin_api::abi::{self, Description, FeatureTable, Layout};
use tdlab_plugin_api::{Features, Generator};

use super::feature_file;
use crate::error::{refusal, refuse};
use crate::limits::{FEATURE_ENTRIES, FEATURES};
use crate::plugins::Setting;
use crate::scenario::{Declared, FeatureKind};
use crate::truth::{Projection, Truth};

/// From this share of entries that are not 0, it is faster to visit them all than to look them up.
const DENSE_FROM: f64 = 0.4;

/// A feature table, and what has been worked out about it.
pub struct FeatureSet {
    pub features: Arc<Features>,
    pub layout: Layout,
    projection: OnceLock<Projection>,
}

impl FeatureSet {
    fn new(features: Features) -> Arc<Self> {
        let table = features.table();
        let (states, count, values) =
            (table.offsets.get().len() - 1, table.count(), table.values.get());
        let one_each = table.offsets.get().iter().copied().eq(0..=states);
        let (layout, features) = if one_each && values.iter().all(|&value| value == 1.0) {
            (abi::ONE_HOT, features)
        } else if values.len() == states * count {
            (abi::DENSE, features)
        } else if values.len() as f64 >= DENSE_FROM * (states * count) as f64 {
            (abi::DENSE, with_zeros(&table, states))
        } else {
            (abi::SPARSE, features)
        };
        Arc::new(Self { features: Arc::new(features), layout, projection: OnceLock::new() })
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
        table.row(state).for_each(|(index, value)| values[index as usize] = value);
        (0..).zip(values)
    };
    Features::new(table.count() as u32, (0..states).map(row))
        .starting_from(table.initial_weights.get())
}

/// Gives each run its features.
pub struct FeatureSource {
    example: Arc<FeatureSet>,
    /// For features that each run draws anew: the states, the count, and how many are active.
    drawn: Option<[u32; 3]>,
}

impl FeatureSource {
    /// The environment's own table.
    pub fn own(description: &Description<'_>) -> Self {
        let table = &description.features;
        let rows = (0..description.states as usize)
            .map(|state| table.row(state).filter(|entry| entry.1 != 0.0));
        let features =
            Features::new(table.count() as u32, rows).starting_from(table.initial_weights.get());
        Self { example: FeatureSet::new(features), drawn: None }
    }

    pub fn new(
        description: &Description<'_>,
        kind: FeatureKind,
        settings: &[Setting],
    ) -> Result<Self> {
        let setting = |name: &str| {
            let position = kind.parameters().iter().position(|it| it.name.get() == name);
            &settings[position.expect("the kind declares it")]
        };
        let number = |name: &str| setting(name).number().expect("it has a default") as u32;
        let (states, places, mut drawn) = (description.states, Places(description), None);
        let needs_places =
            matches!(kind, FeatureKind::Aggregation | FeatureKind::Tiles | FeatureKind::Fourier);
        if needs_places
            && description.dimensions == 0
            && let [first, ..] = description.state_names.get()
        {
            refuse!(
                "these features go by a state's number, but here states have names, such as `{}`; \
                     number them all from 0, or use a file of features",
                first.get()
            );
        }
        let features = match kind {
            FeatureKind::Tabular => Features::new(states, (0..states).map(|state| [(state, 1.0)])),
            FeatureKind::File => {
                let Setting::File(file) = setting("file") else { unreachable!("it is required") };
                feature_file::read(description, file).map_err(refusal)?
            }
            FeatureKind::Aggregation => places.tiles(1, number("groups"), number("groups"))?,
            // An offset tiling needs one more tile to cover the far edge.
            FeatureKind::Tiles => {
                places.tiles(number("tilings"), number("tiles"), number("tiles") + 1)?
            }
            FeatureKind::Fourier => places.fourier(number("count"))?,
            FeatureKind::RandomBinary => {
                let (count, active) = (number("count"), number("active"));
                if active > count {
                    refuse!("{active} features cannot be active out of {count}");
                }
                FEATURE_ENTRIES.check(f64::from(states) * f64::from(active))?;
                draw(*drawn.insert([states, count, active]), 0)
            }
        };
        Ok(Self { example: FeatureSet::new(features), drawn })
    }

    /// A table with the size and layout of every run's.
    pub fn example(&self) -> &FeatureSet {
        &self.example
    }

    pub fn for_run(&self, seed: impl FnOnce() -> u64) -> Arc<FeatureSet> {
        self.drawn
            .map_or_else(|| self.example.clone(), |sizes| FeatureSet::new(draw(sizes, seed())))
    }
}

fn draw([states, count, active]: [u32; 3], seed: u64) -> Features {
    let mut generator = Generator::seed_from_u64(seed);
    let row = |_| {
        let mut indices = sample(&mut generator, count as usize, active as usize).into_vec();
        indices.sort_unstable();
        indices.into_iter().map(|index| (index as u32, 1.0))
    };
    Features::new(count, (0..states).map(row))
}

/// Where states lie: at their coordinates, or else along a line by their numbers.
#[derive(Clone, Copy)]
struct Places<'a>(&'a Description<'a>);

impl Places<'_> {
    fn dimensions(self) -> u32 {
        self.0.dimensions.max(1)
    }

    fn coordinate(self, state: u32, dimension: u32) -> Option<f64> {
        self.0
            .coordinates
            .get()
            .get(state as usize * self.0.dimensions as usize + dimension as usize)
            .copied()
    }

    /// Sutton and Barto, section 9.5.4. Each tiling has `side` tiles, of width 1 / `tiles`, along
    /// each coordinate, and is offset from the last by 1, 3, 5… steps of a tile over `tilings`.
    fn tiles(self, tilings: u32, tiles: u32, side: u32) -> Result<Features> {
        let (states, dimensions) = (self.0.states, self.dimensions());
        FEATURES.check(f64::from(tilings) * f64::from(side).powf(dimensions.into()))?;
        FEATURE_ENTRIES.check(f64::from(states) * f64::from(tilings))?;
        let steps = u64::from(tiles) * u64::from(tilings);
        let tile = move |state: u32, tiling: u32, dimension: u32| {
            let step = match self.coordinate(state, dimension) {
                Some(coordinate) => ((coordinate * steps as f64) as u64).min(steps - 1),
                None => u64::from(state) * steps / u64::from(states),
            };
            let offset = u64::from(tiling) * u64::from(2 * dimension + 1) % u64::from(tilings);
            ((step + offset) / u64::from(tilings)) as u32
        };
        let index = move |state, tiling| {
            (0..dimensions).fold(tiling, |index, at| index * side + tile(state, tiling, at))
        };
        let rows =
            (0..states).map(|state| (0..tilings).map(move |tiling| (index(state, tiling), 1.0)));
        Ok(Features::new(tilings * side.pow(dimensions), rows))
    }

    /// cos(π c · s) for every vector c of whole numbers below `count`.
    fn fourier(self, count: u32) -> Result<Features> {
        let (states, dimensions) = (self.0.states, self.dimensions());
        let all = f64::from(count).powf(dimensions.into());
        FEATURES.check(all)?;
        FEATURE_ENTRIES.check(f64::from(states) * all)?;
        let value = move |state: u32, index: u32| {
            let term = |dimension: u32| {
                let frequency = index / count.pow(dimensions - 1 - dimension) % count;
                let along_line = f64::from(state) / f64::from((states - 1).max(1));
                f64::from(frequency) * self.coordinate(state, dimension).unwrap_or(along_line)
            };
            (PI * (0..dimensions).map(term).sum::<f64>()).cos()
        };
        let rows =
            (0..states).map(|state| (0..all as u32).map(move |index| (index, value(state, index))));
        Ok(Features::new(all as u32, rows))
    }
}

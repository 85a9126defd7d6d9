//! The kinds of features, and the table that each makes of an environment's states.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use anyhow::Result;
use rand::SeedableRng;
use rand::seq::index::sample;
use tdlab_plugin_api::abi::{self, Description, FeatureTable, Layout};
use tdlab_plugin_api::{Features, Generator};

use super::encoding::Encoding;
use super::size::check_feature_table;
use super::{Problem, feature_file};
use crate::error::{refusal, refuse};
use crate::plugins::Setting;
use crate::plugins::loader::{CheckedFeatures, Environment};
use crate::scenario::{Declared, FeatureKind};
use crate::truth::{Projection, Truth};

/// From this share of entries that are not 0, it is faster to visit them all than to look them up.
const DENSE_FROM: f64 = 0.4;

/// A place where no wave of the Fourier basis but the first is 0 or 1, to take an example from.
const ORDINARY_COORDINATE: f64 = std::f64::consts::FRAC_1_PI;

/// A feature table, and what has been worked out about it.
pub struct FeatureSet {
    pub features: Arc<CheckedFeatures>,
    pub layout: Layout,
    /// The most entries that a state has, or 1 if none has any.
    pub longest_row: usize,
    /// Whether every state has that many, each with the value 1.
    pub is_full_of_ones: bool,
    projection: OnceLock<Projection>,
}

impl FeatureSet {
    pub(super) fn new(features: Features) -> Result<Arc<Self>> {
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
        let table = features.table();
        let lengths = table.offsets.get().windows(2).map(|span| span[1] - span[0]);
        let longest_row = lengths.fold(1, usize::max);
        let values = table.values.get();
        Ok(Arc::new(Self {
            is_full_of_ones: values.len() == states * longest_row
                && values.iter().all(|&value| value == 1.0),
            features: Arc::new(features),
            layout,
            longest_row,
            projection: OnceLock::new(),
        }))
    }

    pub fn states(&self) -> usize {
        self.features.table().offsets.get().len() - 1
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
#[derive(Clone)]
pub struct FeatureSource {
    example: Arc<FeatureSet>,
    making: Making,
}

#[derive(Clone, Copy)]
enum Making {
    /// Each state's only feature has its own number.
    Tabular,
    /// Every run has the example's table.
    Table,
    Random(RandomBinary),
    /// Continuous observations have no table.
    Encoded(Encoding),
}

impl FeatureSource {
    /// The environment's own table.
    pub fn own(description: &Description<'_>) -> Result<Self> {
        let table = &description.features;
        let rows = (0..description.states as usize)
            .map(|state| table.row(state).filter(|&(_, value)| value != 0.0));
        let features =
            Features::new(table.count() as u32, rows).starting_from(table.initial_weights.get());
        Ok(Self { example: FeatureSet::new(features)?, making: Making::Table })
    }

    pub fn new(problem: &Problem, kind: FeatureKind, settings: &[Setting]) -> Result<Self> {
        let environment = &*problem.environment;
        let setting = |name: &str| {
            let position =
                kind.parameters().iter().position(|parameter| parameter.name.get() == name);
            &settings[position.expect("the kind declares it")]
        };
        let number = |name: &str| setting(name).number().expect("it has a default") as u32;
        let states = environment.description().states;
        let dimensions = dimensions(environment);
        let (features, making) = match kind {
            FeatureKind::Aggregation => {
                encoded(environment, Encoding::aggregation(dimensions, number("groups"))?)?
            }
            FeatureKind::Tiles => {
                let tiles = Encoding::tiles(dimensions, number("tilings"), number("tiles"))?;
                encoded(environment, tiles)?
            }
            FeatureKind::Fourier => {
                encoded(environment, Encoding::fourier(dimensions, number("count"))?)?
            }
            _ if let Some(need) = unmet_need(environment) => {
                refuse!("{kind} features need {need}")
            }
            FeatureKind::Tabular => {
                (Features::new(states, (0..states).map(|state| [(state, 1.0)])), Making::Tabular)
            }
            FeatureKind::Inverted => (inverted(states)?, Making::Table),
            FeatureKind::Dependent => (dependent(states)?, Making::Table),
            FeatureKind::File => {
                let Setting::File(file) = setting("file") else { unreachable!("it is required") };
                let columns = match setting("columns") {
                    Setting::Mapping(columns) => columns,
                    Setting::Unset => &Arc::default(),
                    _ => refuse!("`columns` must be a mapping, such as `{{state: id}}`"),
                };
                (feature_file::read(problem, file, columns).map_err(refusal)?, Making::Table)
            }
            FeatureKind::RandomBinary => {
                let binary = RandomBinary::new(states, number("count"), number("active"))?;
                (binary.draw(0), Making::Random(binary))
            }
        };
        Ok(Self { example: FeatureSet::new(features)?, making })
    }

    /// A table with the features and layout of every run's.
    pub fn example(&self) -> &Arc<FeatureSet> {
        &self.example
    }

    pub fn is_tabular(&self) -> bool {
        matches!(self.making, Making::Tabular)
    }

    /// `None` unless observations are continuous.
    pub fn encoding(&self) -> Option<Encoding> {
        if let Making::Encoded(encoding) = self.making { Some(encoding) } else { None }
    }

    pub fn for_run(&self, seed: impl FnOnce() -> u64) -> Result<Arc<FeatureSet>> {
        match self.making {
            Making::Random(random) => FeatureSet::new(random.draw(seed())),
            _ => Ok(self.example.clone()),
        }
    }
}

/// States that have no coordinates lie along a line.
fn dimensions(environment: &Environment) -> u32 {
    let observed = environment.dimensions() as u32;
    observed.max(environment.description().dimensions).max(1)
}

/// Continuous observations have no table, so one ordinary point stands for them.
fn encoded(environment: &Environment, encoding: Encoding) -> Result<(Features, Making)> {
    if environment.is_continuous() {
        let point = vec![ORDINARY_COORDINATE; dimensions(environment) as usize];
        return Ok((encoding.table(&point)?, Making::Encoded(encoding)));
    }
    let points = points(environment, encoding)?;
    Ok((encoding.table(&points)?, Making::Table))
}

/// What features with a row for each state need, if the environment lacks it.
fn unmet_need(environment: &Environment) -> Option<String> {
    let name = environment.plugin.name;
    if environment.is_continuous() {
        return Some(format!(
            "numbered states, and {name} is observed continuously; use tiles, fourier or \
             aggregation, or see whether `tdlab plugin show {name}` has a parameter that numbers them"
        ));
    }
    let place =
        environment.first_observation().filter(|_| environment.has_unique_observations())?;
    Some(format!(
        "discrete states, but from {place} the log has real-valued observations that seldom \
         repeat; use tiles, fourier or aggregation"
    ))
}

/// Where numbered states lie: at their coordinates, or else along a line.
fn points(environment: &Environment, encoding: Encoding) -> Result<Cow<'_, [f64]>> {
    let description = environment.description();
    if description.dimensions > 0 {
        return Ok(description.coordinates.get().into());
    }
    if let [first, ..] = description.state_names.get() {
        refuse!(
            "these features go by a state's number, but here states have names, such as `{}`; \
             number them all from 0, or use a file of features",
            first.get()
        );
    }
    let first = environment.first_state();
    let place =
        |state: u32| encoding.along_line(state.saturating_sub(first), description.states - first);
    Ok((0..description.states).map(place).collect())
}

/// Each state has every feature but its own (Sutton and others, 2009).
fn inverted(states: u32) -> Result<Features> {
    if states < 2 {
        refuse!("inverted features need two states or more");
    }
    check_feature_table(f64::from(states).powi(2))?;
    let row = |state| of_length_one((0..states).filter(|&feature| feature != state).collect());
    Ok(Features::new(states, (0..states).map(row)))
}

/// Too few features for exact values. They come on one by one up to the middle state, and then go
/// off in the same order (Sutton and others, 2009).
fn dependent(states: u32) -> Result<Features> {
    let count = states / 2 + 1;
    check_feature_table(f64::from(count).powi(2))?;
    let row = |state: u32| {
        of_length_one(((state + 1).saturating_sub(count)..=state.min(count - 1)).collect())
    };
    Ok(Features::new(count, (0..states).map(row)))
}

fn of_length_one(active: Vec<u32>) -> impl Iterator<Item = (u32, f64)> {
    let value = 1.0 / (active.len() as f64).sqrt();
    active.into_iter().map(move |feature| (feature, value))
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
        check_feature_table(f64::from(states) * f64::from(active))?;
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

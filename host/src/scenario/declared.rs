//! What `use:` can name: a plugin, or a kind of features.

use std::sync::LazyLock;

use strum::{Display, IntoStaticStr, VariantArray};
use tdlab_plugin_api::abi::{self, Parameter};
use tdlab_plugin_api::{Field, Mapping};

use crate::plugins::{Kind, Plugin};

/// The bound of every whole-number parameter of features.
const LARGEST_COUNT: u32 = 100_000_000;

pub trait Declared: Copy {
    fn name(self) -> &'static str;
    fn parameters(self) -> &'static [Parameter];

    fn is_learner(self) -> bool {
        false
    }
}

impl Declared for &'static Plugin {
    fn name(self) -> &'static str {
        self.name
    }

    fn parameters(self) -> &'static [Parameter] {
        self.parameters
    }

    fn is_learner(self) -> bool {
        self.kind == Kind::Learner
    }
}

#[derive(Clone, Copy, PartialEq, Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum FeatureKind {
    Tabular,
    Inverted,
    Dependent,
    Aggregation,
    Tiles,
    Fourier,
    RandomBinary,
    File,
}

impl FeatureKind {
    fn declare_parameters(self) -> Vec<Parameter> {
        let count = |name, help, default: u32| {
            Parameter::new(name, help, abi::INTEGER).between(1, LARGEST_COUNT).default(default)
        };
        match self {
            Self::Tabular | Self::Inverted | Self::Dependent => vec![],
            Self::Aggregation => vec![count("groups", "Groups along each coordinate.", 10)],
            Self::Tiles => vec![
                count("tilings", "Tilings, each offset from the last.", 8),
                count("tiles", "Tiles of one tiling along each coordinate.", 8),
            ],
            Self::Fourier => vec![count("count", "Frequencies along each coordinate, from 0.", 8)],
            Self::RandomBinary => vec![
                count("count", "The number of features.", 6),
                count("active", "The features that are 1 in each state.", 3),
            ],
            Self::File => {
                let columns =
                    "The file's own name for `state`, its `features`, and those to `ignore`.";
                vec![
                    Parameter::new("file", "A table with a row for each state.", abi::TEXT_FILE),
                    Option::<Mapping>::declare("columns", columns),
                ]
            }
        }
    }
}

impl Declared for FeatureKind {
    fn name(self) -> &'static str {
        self.into()
    }

    fn parameters(self) -> &'static [Parameter] {
        static PARAMETERS: LazyLock<Vec<Vec<Parameter>>> = LazyLock::new(|| {
            FeatureKind::VARIANTS.iter().map(|kind| kind.declare_parameters()).collect()
        });
        &PARAMETERS[self as usize]
    }
}

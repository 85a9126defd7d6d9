//! A plugin that has been loaded and checked.

use std::any::Any;
use std::path::PathBuf;

use tdlab_plugin_api::ExtensionType;
use tdlab_plugin_api::abi::{
    self, ControlTable, Curves, Opaque, Parameter, PluginContext, ProbabilitiesTable, SearchTable,
    SteeringTable,
};

use super::crash::Culprit;

/// The structure of an extension, of any type.
pub(super) type AnyExtension = &'static (dyn Any + Send + Sync);

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    serde::Serialize,
    serde::Deserialize,
    strum::Display,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[strum(serialize_all = "lowercase")]
pub enum Kind {
    Environment,
    Learner,
    Strategy,
}

/// How a plugin's code runs, and so how it is best given its work.
#[derive(Clone, Copy, PartialEq)]
pub enum Execution {
    Compiled,
    /// A call costs so much that it should have many lanes.
    Interpreted,
    /// The same, and it holds its interpreter's lock, so a second thread would only slow it.
    InterpretedSerially,
}

pub struct Plugin {
    pub name: &'static str,
    pub version: &'static str,
    pub summary: &'static str,
    pub kind: Kind,
    pub parameters: &'static [Parameter],
    pub file: PathBuf,
    /// What its runs are keyed by: `revision N` if it is bundled, or else a hash of its code.
    pub identity: String,
    pub execution: Execution,
    pub(super) culprit: Culprit,
    pub(super) raw: &'static abi::Plugin,
    pub(super) extensions: Vec<AnyExtension>,
}

impl Plugin {
    /// Whether a learner or a strategy has one of the ABI's flags.
    pub fn has(&self, flag: u32) -> bool {
        let of_control = self.extension::<ControlTable>().map(|table| table.flags);
        of_control
            .or(self.extension::<SearchTable>().map(|table| table.flags))
            .or(self.raw.learner.map(|table| table.flags))
            .is_some_and(|flags| flags & flag != 0)
    }

    /// Whether it is a learner that chooses its actions.
    pub fn acts(&self) -> bool {
        self.extension::<ControlTable>().is_some()
    }

    /// Whether it is a learner whose lanes can each be changed, and can take over another's weights.
    pub fn can_be_steered(&self) -> bool {
        let can_create = |table: &SteeringTable| {
            if self.acts() { table.create_control.is_some() } else { table.create.is_some() }
        };
        self.extension().is_some_and(can_create)
    }

    /// Whether it is a learner that must be told the probability of each action.
    pub fn needs_probabilities(&self) -> bool {
        self.extension::<ProbabilitiesTable>().is_some()
    }

    /// The names of a learner's own curves, in the order of their statistics.
    pub fn curves(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.extension::<Curves>()
            .into_iter()
            .flat_map(|curves| curves.names.get())
            .map(|name| name.get())
    }

    /// What the place for a handle must hold when any `create` is called.
    pub(super) fn context(&self) -> *mut Opaque {
        let context = self.extension::<PluginContext>();
        context.map_or(std::ptr::null_mut(), |context| context.pointer.cast_mut())
    }

    /// Its extension of this type, if it offers one and the host supports it.
    pub fn extension<T: ExtensionType>(&self) -> Option<&'static T> {
        self.extensions.iter().find_map(|&extension| extension.downcast_ref())
    }
}

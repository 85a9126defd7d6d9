//! What a library says of one plugin.

use crate::abi::{Curves, Extension, Parameter, Plugin, Requires, Slice, Text};
use crate::{ExtensionType, Parameters};

/// One plugin in [`export!`](crate::export!), where these methods can follow its name.
pub struct Declaration {
    /// Still without its version and extensions.
    pub(crate) plugin: Plugin,
    extensions: Vec<Extension>,
    required: Vec<Text<'static>>,
}

impl Declaration {
    /// A plugin that still has no table.
    pub(crate) fn new(
        name: &'static str,
        summary: &'static str,
        parameters: Vec<Parameter>,
    ) -> Self {
        let plugin = Plugin {
            name: Text::new(name),
            version: Text::new(""),
            summary: Text::new(summary),
            parameters: Slice::new(parameters.leak()),
            environment: None,
            learner: None,
            strategy: None,
            extensions: Slice::new(&[]),
        };
        Self { plugin, extensions: Vec::new(), required: Vec::new() }
    }

    /// Adds an extension that a host may ignore.
    pub fn offers(mut self, extension: impl ExtensionType) -> Self {
        self.extensions.push(Extension::new(extension));
        self
    }

    /// Adds an extension without which a host must skip the plugin.
    pub fn requires<T: ExtensionType>(mut self, extension: T) -> Self {
        self.required.push(Text::new(T::NAME));
        self.offers(extension)
    }

    /// Has the plugin skipped unless [`host_extension`](crate::host_extension) will find a `T`.
    pub fn requires_of_host<T: ExtensionType>(mut self) -> Self {
        self.required.push(Text::new(T::NAME));
        self.extensions.push(Extension::expecting::<T>());
        self
    }

    /// Names a learner's own curves, if it has any.
    pub(crate) fn with_curves(self, curves: &[&'static str]) -> Self {
        if curves.is_empty() {
            return self;
        }
        let names = Vec::from_iter(curves.iter().map(|name| Text::new(name)));
        self.offers(Curves { names: Slice::new(names.leak()) })
    }

    /// Whether a host that reads no extensions would misuse it, or refuse its whole library.
    pub(crate) fn depends_on_extensions(&self) -> bool {
        let Plugin { environment, learner, strategy, .. } = self.plugin;
        let has_table = environment.is_some() || learner.is_some() || strategy.is_some();
        !has_table || !self.required.is_empty()
    }

    pub(crate) fn finish(mut self, version: &'static str) -> Plugin {
        if !self.required.is_empty() {
            let names = Slice::new(self.required.leak());
            self.extensions.push(Extension::new(Requires { names }));
        }
        let extensions = Slice::new(self.extensions.leak());
        Plugin { version: Text::new(version), extensions, ..self.plugin }
    }
}

/// A plugin that has none of the ABI's three tables, so that an extension must say what it does.
pub trait OtherPlugin {
    /// What a scenario writes after `use:`.
    const NAME: &str;
    /// One line for `tdlab plugin list`.
    const SUMMARY: &str;
    /// A structure from [`parameters!`](crate::parameters), or `()`.
    type Settings: Parameters;
}

/// Declares a plugin with no table.
pub fn other<T: OtherPlugin>() -> Declaration {
    Declaration::new(T::NAME, T::SUMMARY, T::Settings::declare())
}

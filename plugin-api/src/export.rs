//! A library's entry point, and all that [`export!`](crate::export!) expands to.

use std::sync::OnceLock;

use crate::abi::{self, Host, Library, Plugin, Slice, Supported};
pub use crate::control::glue::{declare as control, info as control_info};
pub use crate::control::{BankFactory, ControlFamily};
pub use crate::declaration::other;
pub use crate::environment::glue::declare as environment;
pub use crate::lanes::AnyShape;
pub use crate::learner::glue::declare as learner;
pub use crate::learner::{BlockFactory, LearnerFamily, LearnerInfo, family_constants};
pub use crate::strategy::glue::declare as strategy;
use crate::{Declaration, HasLayout, boundary};

/// Makes the crate a plugin library. Use it once, with every plugin that the crate holds:
///
/// ```text
/// export!(learner Emphatic, control DoubleQ, environment Maze, strategy Bisection);
/// ```
///
/// The methods of [`Declaration`] give a plugin extensions. The kind `other` is for an
/// [`OtherPlugin`](crate::OtherPlugin).
///
/// ```text
/// export!(learner Emphatic.offers(Citation::new("Hallak and others (2016)")));
/// ```
#[macro_export]
macro_rules! export {
    ($(
        $kind:ident $($path:ident)::+ $(.$method:ident $(::<$type:ty>)? ($($argument:expr)?))*
    ),+ $(,)?) => {
        /// The entry point of this plugin library.
        #[unsafe(no_mangle)]
        pub extern "C" fn tdlab_library(
            host: &'static $crate::abi::Host,
        ) -> Option<&'static $crate::abi::Library> {
            $crate::export::library(host, env!("CARGO_PKG_VERSION"), || {
                vec![$(
                    $crate::export!(@$kind $($path)::+) $(.$method $(::<$type>)? ($($argument)?))*
                ),+]
            })
        }
    };
    (@learner $($path:ident)::+) => {{
        const CONSTANTS: ($crate::Shapes, bool) =
            $crate::export::family_constants::<$($path)::+<$crate::export::AnyShape>, _>();
        struct Exported;
        impl $crate::export::LearnerFamily for Exported {
            const SHAPES: $crate::Shapes = CONSTANTS.0;
            const LEARNS_FROM_RETURNS: bool = CONSTANTS.1;

            fn info() -> $crate::export::LearnerInfo {
                $crate::export::LearnerInfo::of::<$($path)::+<$crate::export::AnyShape>, _>()
            }

            fn factory<S: $crate::Shape>() -> $crate::export::BlockFactory {
                $crate::export::BlockFactory::of::<S, $($path)::+<S>, _>()
            }
        }
        $crate::export::learner::<Exported>()
    }};
    (@control $($path:ident)::+) => {{
        struct Exported;
        impl $crate::export::ControlFamily for Exported {
            fn info() -> $crate::export::LearnerInfo {
                $crate::export::control_info::<$($path)::+<$crate::export::AnyShape>>()
            }

            fn factory<S: $crate::Shape>() -> $crate::export::BankFactory {
                $crate::export::BankFactory::of::<S, $($path)::+<S>>()
            }
        }
        $crate::export::control::<Exported>()
    }};
    (@$kind:ident $($path:ident)::+) => {
        $crate::export::$kind::<$($path)::+>()
    };
}

/// The body of the entry point.
pub fn library(
    host: &'static Host,
    version: &'static str,
    declare: fn() -> Vec<Declaration>,
) -> Option<&'static Library> {
    static LIBRARY: OnceLock<Option<Library>> = OnceLock::new();
    let build = || {
        boundary::connect(host);
        let mut plugins = Vec::new();
        let status = boundary::guard(|| {
            plugins = plugins_for_host(declare(), version);
            Ok(())
        });
        (status == abi::OK).then(|| Library {
            abi_version: abi::ABI_VERSION,
            size: size_of::<Library>() as u32,
            layout: Library::layout(),
            plugins: Slice::new(plugins.leak()),
        })
    };
    LIBRARY.get_or_init(build).as_ref()
}

/// A host that reads no extensions cannot skip a plugin for what it requires, so that is done here.
fn plugins_for_host(declarations: Vec<Declaration>, version: &'static str) -> Vec<Plugin> {
    let host_reads_extensions = boundary::host_entry::<Supported>().is_some();
    let mut plugins = Vec::new();
    for declaration in declarations {
        if host_reads_extensions || !declaration.depends_on_extensions() {
            plugins.push(declaration.finish(version));
        } else {
            let name = declaration.plugin.name.get();
            boundary::log(abi::WARNING, &format!("skipped `{name}`: it needs a newer tdlab"));
        }
    }
    plugins
}

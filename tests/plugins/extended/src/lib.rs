//! Plugins with extensions, of which a host can serve only some.

use abi_stable::StableAbi;
use tdlab_plugin_api::abi::{self, Supported};
use tdlab_plugin_api::prelude::*;
use tdlab_plugin_api::{ExtensionType, OtherPlugin, host_extension, log};

/// Structures as large as the real extensions, but of other types.
macro_rules! extensions {
    ($($type:ident: $name:expr),+) => {$(
        #[repr(C)]
        #[derive(Default, StableAbi)]
        struct $type([usize; 2]);

        impl ExtensionType for $type {
            const NAME: &str = $name;
        }
    )+};
}

extensions!(
    Unknown: "example.org/teleport/1",
    WrongCitation: Citation::NAME,
    WrongSupported: Supported::NAME
);

/// Environments of one state, whose only move pays 7. They log what the host supports.
macro_rules! environments {
    ($($type:ident: $name:literal),+) => {$(
        struct $type;

        impl Environment for $type {
            const NAME: &str = $name;
            const SUMMARY: &str = "Pays 7";
            type Settings = ();

            fn build((): ()) -> Result<World> {
                log_host_extensions();
                Ok(World::from_model(1, 1, |_, _| [Outcome::end().paying(7.0)]))
            }
        }
    )+};
}

environments!(
    Cited: "cited",
    NeedsHost: "needs-host",
    NeedsUnknown: "needs-unknown",
    NeedsUnknownOfHost: "needs-unknown-of-host",
    NeedsWrong: "needs-wrong",
    NeedsWrongOfHost: "needs-wrong-of-host",
    OffersWrong: "offers-wrong"
);

fn log_host_extensions() {
    assert!(host_extension::<Unknown>().is_none() && host_extension::<WrongSupported>().is_none());
    let names = host_extension::<Supported>().map_or(&[][..], |it| it.names.get());
    for name in names {
        log(abi::WARNING, &format!("the host supports {}", name.get()));
    }
}

struct Tableless;

impl OtherPlugin for Tableless {
    const NAME: &str = "tableless";
    const SUMMARY: &str = "Of a kind that no host knows";
    type Settings = ();
}

export!(
    environment NeedsUnknown.requires(Unknown::default()),
    environment Cited.offers(Unknown::default()).offers(Citation::new("Nobody, Sevens (2007)")),
    environment NeedsHost.requires_of_host::<Supported>().requires(Citation::new("Somebody")),
    environment NeedsUnknownOfHost.requires_of_host::<Unknown>(),
    environment NeedsWrong.requires(WrongCitation::default()),
    environment NeedsWrongOfHost.requires_of_host::<WrongSupported>(),
    environment OffersWrong.offers(WrongCitation::default()),
    other Tableless.offers(Unknown::default()),
);

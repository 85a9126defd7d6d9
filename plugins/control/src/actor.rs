//! What the actor-critics have in common.

use tdlab_plugin_api::prelude::*;

parameter! {
    /// Step size of the policy.
    pub struct ActorAlpha<S>(Lanes<S>) = default(0.1).at_least(0).adjustable();
}

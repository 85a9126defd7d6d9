//! Boyan, *Least-squares temporal difference learning* (1999).

use tdlab_plugin_api::prelude::*;

const START: u32 = 12;

pub struct BoyanChain;

impl Environment for BoyanChain {
    const NAME: &str = "boyan-chain";
    const SUMMARY: &str = "Boyan's chain of 13 states, with 4 features that interpolate";
    type Settings = ();

    fn build((): ()) -> Result<World> {
        // The terminal 0 is kept, never to be reached, so that states have Boyan's numbers.
        let to = |next| if next == 0 { Outcome::end() } else { Outcome::to(next) };
        let outcomes = |state, _| match state {
            0 => vec![],
            1 => vec![to(0).paying(-2.0)],
            _ => [1, 2].map(|hop| to(state - hop).paying(-3.0).with_chance(0.5)).to_vec(),
        };
        // Feature i is 1 at state 12 - 4i, and falls to 0 four states away.
        let value = |state: u32, feature: u32| {
            let distance = state.abs_diff(START - 4 * feature);
            f64::from(4_u32.saturating_sub(distance)) / 4.0
        };
        let row = |state| (0..4).map(move |feature| (feature, value(state, feature)));
        let features = Features::new(4, (0..=START).map(row));
        Ok(World::from_model(START + 1, 1, outcomes).start_in([START]).features(features))
    }
}

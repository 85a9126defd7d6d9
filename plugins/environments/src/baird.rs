//! Baird's counterexample: Sutton and Barto, figure 11.1.

use tdlab_plugin_api::prelude::*;

const STATES: u32 = 7;
const LOWER_STATE: u32 = 6;
/// Each state has a feature of its own, and all have this one.
const SHARED_FEATURE: u32 = 7;
const DASHED: u32 = 0;

pub struct Baird;

impl Environment for Baird {
    const NAME: &str = "baird";
    const SUMMARY: &str = "Baird's counterexample, on which off-policy TD diverges";
    type Settings = ();

    fn build((): ()) -> Result<World> {
        let outcomes = |_, action| match action {
            DASHED => {
                (0..LOWER_STATE).map(|next| Outcome::to(next).with_chance(1.0 / 6.0)).collect()
            }
            _ => vec![Outcome::to(LOWER_STATE)],
        };
        let row = |state| match state {
            LOWER_STATE => [(state, 1.0), (SHARED_FEATURE, 2.0)],
            _ => [(state, 2.0), (SHARED_FEATURE, 1.0)],
        };
        let weights = [1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 10.0, 1.0];
        Ok(World::from_model(STATES, 2, outcomes)
            .start_in(0..STATES)
            .discount(0.99)
            .target([0.0, 1.0])
            .behaviour([6.0 / 7.0, 1.0 / 7.0])
            .features(Features::new(STATES + 1, (0..STATES).map(row)).starting_from(&weights)))
    }
}

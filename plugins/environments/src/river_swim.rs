//! Ian Osband's version of the RiverSwim task.

use tdlab_plugin_api::prelude::*;

const MOUTH: u32 = 0;
const SOURCE: u32 = 5;
const LEFT: u32 = 0;

pub struct RiverSwim;

impl Environment for RiverSwim {
    const NAME: &str = "river-swim";
    const SUMMARY: &str = "A continuing chain: drifting pays a little, and swimming upstream more";
    type Settings = ();

    fn build((): ()) -> Result<World> {
        let to = |next, chance| Outcome::to(next).with_chance(chance);
        let outcomes = |state, action| match (state, action) {
            (MOUTH, LEFT) => vec![Outcome::to(MOUTH).paying(0.005)],
            (_, LEFT) => vec![Outcome::to(state - 1)],
            (MOUTH, _) => vec![to(MOUTH, 0.4), to(MOUTH + 1, 0.6)],
            (SOURCE, _) => vec![to(SOURCE - 1, 0.4).paying(1.0), to(SOURCE, 0.6).paying(1.0)],
            _ => vec![to(state - 1, 0.05), to(state, 0.6), to(state + 1, 0.35)],
        };
        Ok(World::from_model(SOURCE + 1, 2, outcomes))
    }
}

//! A ball to stop in the middle of a track, to turn into a problem of your own. Write `reset` and
//! `step`: the host makes the features, and the SDK steps many copies at once.

use tdlab_plugin_api::prelude::*;

parameters! {
    pub struct Settings {
        /// The change of velocity from one push.
        push: f64 = default(0.01).between(0.001, 0.1),
    }
}

#[derive(Clone)]
pub struct MyPlugin {
    push: f64,
    position: f64,
    velocity: f64,
}

impl Environment for MyPlugin {
    const NAME: &str = "my-plugin";
    const SUMMARY: &str = "A ball to stop in the middle of a track; each step costs 1";
    type Settings = Settings;

    fn build(Settings { push }: Settings) -> Result<World> {
        let ball = Self { push, position: 0.0, velocity: 0.0 };
        Ok(World::from_continuous([-1.0..1.0, -0.1..0.1], 3, ball).time_limit(1000))
    }
}

impl ContinuousSimulator<2> for MyPlugin {
    fn reset(&mut self, generator: &mut Generator) -> [f64; 2] {
        self.position = generator.random_range(-1.0..1.0);
        self.velocity = 0.0;
        [self.position, self.velocity]
    }

    #[inline(always)]
    fn step(&mut self, action: u32, _: &mut Generator) -> Feedback<2> {
        self.velocity = (self.velocity + self.push * (f64::from(action) - 1.0)).clamp(-0.1, 0.1);
        self.position = (self.position + self.velocity).clamp(-1.0, 1.0);
        let is_terminal = self.position.abs() < 0.1 && self.velocity.abs() < 0.02;
        Feedback { observation: [self.position, self.velocity], reward: -1.0, is_terminal }
    }
}

export!(environment MyPlugin);

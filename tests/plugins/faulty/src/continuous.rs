use tdlab_plugin_api::prelude::*;

parameters! {
    pub struct Settings {
        /// What is wrong with it.
        fault: Option<String>,
    }
}

/// Jumps about the unit square until it ends.
#[derive(Clone)]
pub struct Faulty {
    fault: String,
}

impl Environment for Faulty {
    const NAME: &str = "faulty-continuous";
    const SUMMARY: &str = "A continuous simulator, with a fault";
    type Settings = Settings;

    fn build(Settings { fault }: Settings) -> Result<World> {
        let fault = fault.unwrap_or_default();
        let width = if fault == "empty-range" { 0.0 } else { 1.0 };
        Ok(World::from_continuous([0.0..width, 0.0..1.0], 2, Self { fault }))
    }
}

impl ContinuousSimulator<2> for Faulty {
    fn reset(&mut self, generator: &mut Generator) -> [f64; 2] {
        let [x, y]: [f64; 2] = generator.random();
        match self.fault.as_str() {
            "global" => [x, 1.0 / (1 + crate::calls()) as f64],
            "wrong-units" => [x, 100.0 * y],
            "nan" => [x, f64::NAN],
            _ => [x, y],
        }
    }

    fn step(&mut self, _: u32, generator: &mut Generator) -> Feedback<2> {
        let is_terminal = generator.random_bool(0.1);
        Feedback { observation: self.reset(generator), reward: 1.0, is_terminal }
    }

    fn policy(&self, chances: &mut [f64]) {
        if self.fault == "policy" {
            chances[0] = 0.0;
        }
    }
}

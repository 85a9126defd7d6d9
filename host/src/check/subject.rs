//! The plugin under test, and the values to try its parameters at.

use anyhow::{Context, Result};
use tdlab_plugin_api::abi::{self, Parameter};

use crate::error::Refusal;
use crate::plugins::{Plugin, Setting};

/// A far bound is a limit on size, which would take too long to try. One beyond this is far.
const FARTHEST_BOUND: f64 = 1000.0;

/// A plugin, with the values to check it at.
pub(super) struct Subject {
    pub plugin: &'static Plugin,
    pub settings: Vec<Setting>,
}

impl Subject {
    /// One parameter's setting, moved by a little that depends on `lane`, if it allows that.
    pub fn nudged(&self, position: usize, lane: u32) -> Setting {
        let parameter = &self.plugin.parameters[position];
        let setting = &self.settings[position];
        let Some(number) = setting.number() else { return setting.clone() };
        let lane = f64::from(lane);
        let nudged = if parameter.kind == abi::INTEGER {
            number + lane % 7.0
        } else if number == 0.0 {
            lane / 2000.0
        } else {
            number * (1.0 - lane / 200.0)
        };
        if parameter.allows(nudged) { Setting::Number(nudged) } else { setting.clone() }
    }

    /// Settings for `count` lanes, in which each parameter that may differ between lanes does.
    pub fn varied_lanes(&self, count: u32, vary_grouped: bool) -> Vec<Vec<Setting>> {
        let mut lanes = vec![Vec::new(); count as usize];
        for (position, parameter) in self.plugin.parameters.iter().enumerate() {
            let differs =
                parameter.has(abi::PER_LANE) && (vary_grouped || !parameter.has(abi::GROUPED));
            for (lane, settings) in (0..).zip(&mut lanes) {
                settings.push(self.nudged(position, if differs { lane } else { 0 }));
            }
        }
        lanes
    }

    /// Tries `attempt` at the subject's settings, which must work, and then with one parameter
    /// after another at each of its extremes, which may be refused.
    pub fn try_extremes(&self, attempt: impl Fn(&[Setting]) -> Result<()>) -> Result<()> {
        attempt(&self.settings)?;
        for (position, parameter) in self.plugin.parameters.iter().enumerate() {
            for value in extremes(parameter) {
                let context = format!("with {}={value}", parameter.name.get());
                let mut settings = self.settings.clone();
                settings[position] = value;
                unless_refused(attempt(&settings)).context(context)?;
            }
        }
        Ok(())
    }
}

/// A parameter's choices, or its bounds and the numbers that often trip code up.
fn extremes(parameter: &Parameter) -> Vec<Setting> {
    match parameter.kind {
        abi::BOOLEAN => vec![Setting::Flag(false), Setting::Flag(true)],
        abi::TEXT => {
            let choices = parameter.choices.get();
            choices.iter().map(|choice| Setting::Text(choice.get().into())).collect()
        }
        abi::REAL | abi::INTEGER => [parameter.minimum, parameter.maximum, 0.0, -1.0]
            .into_iter()
            .filter(|&number| number.abs() <= FARTHEST_BOUND && parameter.allows(number))
            .map(Setting::Number)
            .collect(),
        _ => Vec::new(),
    }
}

/// A refusal is a plugin's right, so it becomes `None`.
pub(super) fn unless_refused<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(error) if error.is::<Refusal>() => Ok(None),
        Err(error) => Err(error),
    }
}

//! A recording: its episodes, and the stretch of it that a run replays.

use std::sync::OnceLock;

use anyhow::Result;
use fixedbitset::FixedBitSet;
use tdlab_plugin_api::abi::{self, Slice, StreamSetup, Transition};

use crate::plugins::loader::Environment;
use crate::scenario::{Length, Unit};

const CHUNK_STEPS: usize = 4096;

pub struct Recording {
    pub steps: u64,
    /// The number of steps up to the end of each whole episode.
    pub episode_ends: Vec<u64>,
    /// Whether any episode ends without being truncated.
    pub terminates: bool,
    /// Whether any reward is not 0.
    pub has_reward: bool,
    /// The states that a step starts in, or takes a value from.
    pub(super) visited: FixedBitSet,
    /// A copy, made only if some run starts later than the first step.
    transitions: OnceLock<Vec<Transition>>,
}

impl Recording {
    pub(super) fn scan(environment: &Environment) -> Result<Self> {
        let mut recording = Self {
            steps: 0,
            episode_ends: Vec::new(),
            terminates: false,
            has_reward: false,
            visited: FixedBitSet::with_capacity(environment.description().states as usize),
            transitions: OnceLock::new(),
        };
        replay(environment, |steps| {
            for step in steps {
                recording.steps += 1;
                recording.terminates |= step.ending == abi::TERMINATED;
                recording.has_reward |= step.reward != 0.0;
                recording.visited.insert(step.state as usize);
                if step.ending != abi::TERMINATED {
                    recording.visited.insert(step.next as usize);
                }
                if step.ending != abi::CONTINUING {
                    recording.episode_ends.push(recording.steps);
                }
            }
        })?;
        Ok(recording)
    }

    pub fn length_in(&self, unit: Unit) -> u64 {
        match unit {
            Unit::Steps => self.steps,
            Unit::Episodes => self.episode_ends.len() as u64,
        }
    }

    /// How many runs of this length fit side by side.
    pub fn disjoint_runs(&self, length: Length) -> f64 {
        self.length_in(length.unit) as f64 / length.count as f64
    }

    /// The steps in the first so many steps or episodes.
    pub fn steps_in(&self, length: Length) -> u64 {
        match length.unit {
            Unit::Steps => length.count,
            Unit::Episodes => self.episode_ends[length.count as usize - 1],
        }
    }

    /// The first step of a run: any that leaves enough, but where there are episodes, one's first.
    pub fn random_start(&self, length: Length, draw: u64) -> u64 {
        let spare = self.length_in(length.unit) - length.count;
        let later_episodes = match length.unit {
            Unit::Episodes => spare,
            Unit::Steps if self.terminates => {
                self.episode_ends.partition_point(|&end| end <= spare) as u64
            }
            Unit::Steps => return draw % (spare + 1),
        };
        match draw % (later_episodes + 1) {
            0 => 0,
            skipped => self.episode_ends[skipped as usize - 1],
        }
    }

    pub(super) fn transitions(&self, environment: &Environment) -> Result<&[Transition]> {
        if let Some(transitions) = self.transitions.get() {
            return Ok(transitions);
        }
        let mut transitions = Vec::with_capacity(self.steps as usize);
        replay(environment, |steps| transitions.extend_from_slice(steps))?;
        Ok(self.transitions.get_or_init(|| transitions))
    }
}

fn replay(environment: &Environment, mut visit: impl FnMut(&[Transition])) -> Result<()> {
    let no_policy = Slice::new(&[]);
    let setup = StreamSetup {
        seed: 0,
        max_episode_steps: u64::MAX,
        target: no_policy,
        behaviour: no_policy,
    };
    let mut stream = environment.open(&setup)?;
    let mut buffer = vec![Transition::default(); CHUNK_STEPS];
    let mut remaining = environment.description().recorded_steps;
    while remaining > 0 {
        let room = remaining.min(CHUNK_STEPS as u64) as usize;
        let steps = stream.fill(&mut buffer[..room], u64::MAX)?;
        anyhow::ensure!(
            steps > 0,
            "{}: its recording is shorter than it says",
            environment.plugin.name
        );
        visit(&buffer[..steps]);
        remaining -= steps as u64;
    }
    Ok(())
}

/// Fills `out` from the front of `remaining`, but stops after `episodes` ends.
pub(super) fn fill(remaining: &mut &[Transition], out: &mut [Transition], episodes: u64) -> usize {
    let mut written = 0;
    let mut ended = 0;
    while ended < episodes && written < out.len().min(remaining.len()) {
        out[written] = remaining[written];
        ended += u64::from(out[written].ending != abi::CONTINUING);
        written += 1;
    }
    *remaining = &remaining[written..];
    written
}

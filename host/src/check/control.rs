//! The checks of a control learner. One rounding can change an action, so results must agree exactly.

use anyhow::{Result, ensure};
use strum::VariantArray;
use tdlab_plugin_api::abi::{self, Ending};

use super::definition::{Check, Finding, nanoseconds_per_unit, pass_unless_all_refused};
use super::rig::{Learned, Rig, Variant};
use super::subject::{Subject, unless_refused};
use crate::plugins::Setting;
use crate::text::rounded;

const MOVES: usize = 600;
const TIMED_LANES: usize = 64;

pub(super) const CHECKS: &[Check] = &[
    Check::parameters(parameters),
    Check {
        name: "actions",
        rule: "it takes only actions that the state offers",
        likely_cause: "an action that is made up, and not drawn from the state's own values",
        run: actions,
    },
    Check {
        likely_cause: "state that outlives a run, such as a field that `memory` leaves out; or randomness that is not from `step.draw`",
        ..Check::repeatability(|subject| each_variant(subject, repeatability))
    },
    Check::instances(|subject| each_variant(subject, instances)),
    Check {
        name: "lanes",
        rule: "a run in any lane of a bank is exactly as it is alone",
        likely_cause: "one lane's number is used for all, or decides how often all of them draw",
        run: |subject| each_variant(subject, lanes),
    },
    Check {
        name: "endings",
        rule: "termination does not bootstrap, truncation does, and nothing is learned across episodes",
        likely_cause: "`gamma` in place of `discount`; or a step size or a trace of its own that also acts in lanes that have taken no step",
        run: endings,
    },
    Check::speed(speed),
];

fn each_variant(subject: &Subject, check: fn(&Subject, Variant) -> Result<()>) -> Result<Finding> {
    pass_unless_all_refused(Variant::VARIANTS.iter().map(|&variant| check(subject, variant)))
}

fn started(subject: &Subject, settings: &[Setting], variant: Variant, seed: u64) -> Result<Rig> {
    let mut rig = Rig::new(subject, settings, variant, 1)?;
    rig.start(0, seed, settings)?;
    Ok(rig)
}

fn alone(subject: &Subject, settings: &[Setting], variant: Variant, seed: u64) -> Result<Learned> {
    let mut rig = started(subject, settings, variant, seed)?;
    rig.play(MOVES)?;
    rig.learned(0)
}

fn parameters(subject: &Subject) -> Result<Finding> {
    subject.try_extremes(|settings| alone(subject, settings, Variant::Table, 0).map(drop))?;
    Ok(Finding::Passed)
}

/// The loader refuses any other action.
fn actions(subject: &Subject) -> Result<Finding> {
    each_variant(subject, |subject, variant| {
        alone(subject, &subject.settings, variant, 0).map(drop)
    })
}

fn repeatability(subject: &Subject, variant: Variant) -> Result<()> {
    let settings = &subject.settings;
    let mut rig = started(subject, settings, variant, 1)?;
    rig.play(MOVES)?;
    rig.start(0, 0, settings)?;
    rig.play(MOVES)?;
    ensure!(
        rig.learned(0)? == alone(subject, settings, variant, 0)?,
        "a lane's second run differs"
    );
    Ok(())
}

fn instances(subject: &Subject, variant: Variant) -> Result<()> {
    let learn_beside = |other_moves: usize| {
        let mut ours = started(subject, &subject.settings, variant, 0)?;
        let mut other = started(subject, &subject.settings, variant, 1)?;
        for _ in 0..MOVES {
            ours.play(1)?;
            other.play(other_moves)?;
        }
        ours.learned(0)
    };
    ensure!(learn_beside(1)? == learn_beside(0)?, "beside another bank, a run differs");
    Ok(())
}

fn lanes(subject: &Subject, variant: Variant) -> Result<()> {
    for count in [8, 16] {
        let lanes = subject.varied_lanes(count, true);
        let mut rig = Rig::new(subject, &subject.settings, variant, lanes.len())?;
        // Each lane starts a move after the last, and so is also read a move after it.
        for (lane, settings) in lanes.iter().enumerate() {
            rig.start(lane, lane as u64, settings)?;
            rig.play(1)?;
        }
        rig.play(MOVES - lanes.len())?;
        for (lane, settings) in lanes.iter().enumerate() {
            let is_same = rig.learned(lane)? == alone(subject, settings, variant, lane as u64)?;
            ensure!(is_same, "in lane {lane} of {count}, a run differs");
            rig.play(1)?;
        }
    }
    Ok(())
}

/// An episode of one step.
#[derive(Clone, Copy)]
struct Episode {
    state: u32,
    reward: f64,
    next: u32,
    ending: Ending,
}

fn endings(subject: &Subject) -> Result<Finding> {
    if subject.plugin.has(abi::AVERAGE_REWARD) {
        return Ok(Finding::Skipped("average-reward problems have no episodes".to_owned()));
    }
    // Only a step from `VALUED` pays, and none starts from `UNVALUED` or `TERMINAL`.
    const WATCHED: u32 = 0;
    const VALUED: u32 = 1;
    const UNVALUED: u32 = 2;
    const TERMINAL: u32 = 3;
    let weights = |paid: f64, next: u32, ending: Ending| -> Result<Vec<f64>> {
        let mut rig = started(subject, &subject.settings, Variant::Table, 0)?;
        let watched = Episode { state: WATCHED, reward: 0.0, next, ending };
        let paying =
            Episode { state: VALUED, reward: paid, next: TERMINAL, ending: abi::TERMINATED };
        for episode in [watched, paying].repeat(20) {
            rig.dictate(abi::STARTING, 0.0, episode.state)?;
            rig.dictate(episode.ending, episode.reward, episode.next)?;
        }
        Ok(rig.learned(0)?.weights)
    };
    let watched = |paid, next, ending| -> Result<Vec<f64>> {
        Ok(weights(paid, next, ending)?[..Variant::Table.actions() as usize].to_vec())
    };

    ensure!(
        weights(1.0, UNVALUED, abi::TERMINATED)? == weights(1.0, TERMINAL, abi::TERMINATED)?,
        "it learns from the move between one episode and the next"
    );
    ensure!(
        watched(1.0, VALUED, abi::TERMINATED)? == watched(1.0, UNVALUED, abi::TERMINATED)?,
        "when a terminal step names a valued state, a weight changes"
    );
    ensure!(
        watched(1.0, VALUED, abi::TRUNCATED)? != watched(1.0, UNVALUED, abi::TRUNCATED)?,
        "the value of the state where an episode is truncated has no effect"
    );
    for ending in [abi::TERMINATED, abi::TRUNCATED] {
        ensure!(
            watched(1.0, UNVALUED, ending)? == watched(0.0, UNVALUED, ending)?,
            "when only the next episode's reward changes, a weight changes"
        );
    }
    Ok(Finding::Passed)
}

fn speed(subject: &Subject) -> Result<Finding> {
    let time = |lanes: usize| {
        let mut rig = Rig::new(subject, &subject.settings, Variant::Table, lanes)?;
        nanoseconds_per_unit(|| {
            (0..lanes).try_for_each(|lane| rig.start(lane, lane as u64, &subject.settings))?;
            rig.play(10 * MOVES)?;
            Ok(10 * MOVES * lanes)
        })
    };
    let Some(alone) = unless_refused(time(1))? else {
        return Ok(Finding::Skipped("it diverges on the test problem".to_owned()));
    };
    Ok(Finding::Timed(format!(
        "{} ns a step alone, {} ns for each of {TIMED_LANES} lanes, with the test problem",
        rounded(alone, 2),
        rounded(time(TIMED_LANES)?, 2)
    )))
}

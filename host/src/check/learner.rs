//! The checks of a learner, on made-up experience with each layout of features.

use anyhow::{Result, bail, ensure};
use itertools::Itertools;
use tdlab_plugin_api::abi::{self, Transition};

use super::definition::{Check, Finding, nanoseconds_per_unit};
use super::subject::{Subject, unless_refused};
use super::synthetic::{SyntheticTask, results};
use crate::plugins::loader::Bank;
use crate::text::rounded;

/// Results agree within this share of their size, or of 1 if they are smaller.
const TOLERANCE: f64 = 1e-9;
const CHUNK_STEPS: usize = 50;
const TIMED_LANES: u32 = 80;

pub(super) const CHECKS: &[Check] = &[
    Check::parameters(parameters),
    Check::repeatability(|subject| each_layout(subject, repeatability)),
    Check::instances(|subject| each_layout(subject, instances)),
    Check {
        name: "lanes",
        rule: "a lane of a bank learns exactly as its configuration does alone",
        likely_cause: "one lane's number is used for all, a parameter that must be shared is per lane, or a change for a return is no multiple of its `alpha`",
        run: |subject| each_layout(subject, lanes),
    },
    Check::chunks(|subject| each_layout(subject, chunks)),
    Check {
        name: "endings",
        rule: "termination does not bootstrap, truncation does, and no trace outlives its episode",
        likely_cause: "the next value is discounted by `gamma`, or by `is_last`, and not by `discount`; or a trace of its own is not cleared",
        run: endings,
    },
    Check {
        name: "steering",
        rule: "a lane that takes over another's weights predicts as that one does, and the others are unchanged",
        likely_cause: "its weights have no `set_lane`, or its reward rate no `set_reward_rate`",
        run: steering,
    },
    Check::speed(speed),
];

fn agree(found: &[f64], expected: &[f64], when: &str) -> Result<()> {
    for (found, expected) in found.iter().zip(expected) {
        let allowed = TOLERANCE * expected.abs().max(1.0);
        if found.is_finite() != expected.is_finite() || (found - expected).abs() > allowed {
            bail!("{when}, a result is {found} and not {expected}");
        }
    }
    Ok(())
}

fn each_layout(subject: &Subject, check: fn(&SyntheticTask<'_>) -> Result<()>) -> Result<Finding> {
    let mut finding = Finding::Skipped("it refuses the test problem, or diverges on it".to_owned());
    for layout in [abi::ONE_HOT, abi::SPARSE, abi::DENSE] {
        let task = SyntheticTask::new(subject, layout);
        let outcome = task.expected().and_then(|_| check(&task));
        if unless_refused(outcome)?.is_some() {
            finding = Finding::Passed;
        }
    }
    Ok(finding)
}

fn parameters(subject: &Subject) -> Result<Finding> {
    let task = SyntheticTask::new(subject, abi::ONE_HOT);
    let experience = task.experience(0);
    subject.try_extremes(|settings| task.results_alone(settings, &experience).map(drop))?;
    for (position, parameter) in subject.plugin.parameters.iter().enumerate() {
        if !parameter.has(abi::ADJUSTABLE) {
            continue;
        }
        let mut settings = subject.settings.clone();
        settings[position] = subject.nudged(position, 20);
        let mut bank = task.single_lane()?;
        bank.adjust(&settings)?;
        bank.learn(&experience)?;
        let when = format!("when {} is adjusted before the first step", parameter.name.get());
        agree(&results(&mut bank)?, &task.results_alone(&settings, &experience)?, &when)?;
    }
    Ok(Finding::Passed)
}

fn repeatability(task: &SyntheticTask<'_>) -> Result<()> {
    let expected = task.expected()?;
    let mut bank = task.single_lane()?;
    bank.learn(&task.experience(1))?;
    bank.reset(&task.features)?;
    bank.learn(&task.experience(0))?;
    agree(&results(&mut bank)?, &expected, "in a second run")
}

fn instances(task: &SyntheticTask<'_>) -> Result<()> {
    let learn_beside = |other_experience: &[Transition]| {
        let mut ours = task.single_lane()?;
        let mut other = task.single_lane()?;
        for chunk in task.experience(0).chunks(CHUNK_STEPS) {
            ours.learn(chunk)?;
            other.learn(other_experience)?;
        }
        results(&mut ours)
    };
    agree(&learn_beside(&task.experience(1))?, &learn_beside(&[])?, "beside another bank")
}

fn lanes(task: &SyntheticTask<'_>) -> Result<()> {
    let experience = task.experience(0);
    for (count, vary_grouped) in [(5, false), (19, true), (43, false)] {
        let lanes = task.subject.varied_lanes(count, vary_grouped);
        let mut bank = task.bank(&lanes)?;
        // In chunks, because lanes that differ in n are out of step at each chunk's end.
        for chunk in experience.chunks(CHUNK_STEPS) {
            bank.learn(chunk)?;
        }
        let together = results(&mut bank)?;
        for (lane, settings) in lanes.iter().enumerate() {
            let found = together[lane..].iter().copied().step_by(lanes.len()).collect_vec();
            let alone = task.results_alone(settings, &experience)?;
            agree(&found, &alone, &format!("in lane {lane} of {count}"))?;
        }
    }
    Ok(())
}

fn chunks(task: &SyntheticTask<'_>) -> Result<()> {
    for length in [1, 7, 250] {
        let mut bank = task.single_lane()?;
        for chunk in task.experience(0).chunks(length) {
            bank.learn(chunk)?;
            // Being read must not change it.
            results(&mut bank)?;
        }
        agree(&results(&mut bank)?, &task.expected()?, &format!("in chunks of {length}"))?;
    }
    Ok(())
}

fn endings(subject: &Subject) -> Result<Finding> {
    let task = SyntheticTask::new(subject, abi::ONE_HOT);
    if !task.problem.is_episodic() {
        return Ok(Finding::Skipped("average-reward problems have no episodes".to_owned()));
    }
    // Every episode is one step. Only a step from `VALUED` pays, and none starts from `UNVALUED`.
    const WATCHED: u32 = 0;
    const VALUED: u32 = 1;
    const UNVALUED: u32 = 2;
    const TERMINAL: u32 = 3;
    let step = |state, reward, next, ending| Transition {
        state,
        action: 0,
        next,
        ending,
        reward,
        rho: 1.0,
    };
    let paid_episode = |reward| step(VALUED, reward, TERMINAL, abi::TERMINATED);
    let watched_value = |transitions: &[Transition]| -> Result<f64> {
        Ok(task.results_alone(&subject.settings, transitions)?[WATCHED as usize])
    };

    let ending_at = |next, ending| {
        watched_value(&[paid_episode(1.0), step(WATCHED, 0.0, next, ending)].repeat(20))
    };
    agree(
        &[ending_at(VALUED, abi::TERMINATED)?],
        &[ending_at(UNVALUED, abi::TERMINATED)?],
        "when a terminal step names a valued state",
    )?;
    ensure!(
        ending_at(VALUED, abi::TRUNCATED)? != ending_at(UNVALUED, abi::TRUNCATED)?,
        "the value of the state where an episode is truncated has no effect"
    );

    for ending in [abi::TERMINATED, abi::TRUNCATED] {
        let before = |reward| {
            watched_value(&[step(WATCHED, 0.0, UNVALUED, ending), paid_episode(reward)].repeat(3))
        };
        agree(&[before(1.0)?], &[before(0.0)?], "when only the next episode's reward changes")?;
    }
    Ok(Finding::Passed)
}

fn steering(subject: &Subject) -> Result<Finding> {
    if !subject.plugin.can_be_steered() {
        return Ok(Finding::Skipped("it cannot be steered".to_owned()));
    }
    each_layout(subject, |task| {
        const SOURCES: [u32; 5] = [2, 1, 2, 2, 1];
        let settings = task.subject.varied_lanes(SOURCES.len() as u32, true).concat();
        let mut bank = Bank::steered(task.subject.plugin, &task.problem, SOURCES.len(), &settings)?;
        bank.reset(&task.features)?;
        bank.learn(&task.experience(0))?;
        let before = results(&mut bank)?;
        bank.steer(&settings, &SOURCES)?;
        let taken_over = |row: &[f64]| SOURCES.map(|source| row[source as usize]);
        let expected = before.chunks(SOURCES.len()).flat_map(taken_over).collect_vec();
        agree(&results(&mut bank)?, &expected, "after taking over")
    })
}

fn speed(subject: &Subject) -> Result<Finding> {
    let mut task = SyntheticTask::new(subject, abi::ONE_HOT);
    task.problem.flags &= !(abi::OFF_POLICY | abi::REPORTS_ERRORS);
    let experience = task.experience(0);
    let time = |lanes: u32| {
        let mut bank = task.bank(&task.subject.varied_lanes(lanes, false))?;
        nanoseconds_per_unit(|| {
            bank.learn(&experience)?;
            Ok(experience.len() * lanes as usize)
        })
    };
    let alone = time(1)?;
    let together = time(TIMED_LANES)?;
    let hint = if alone < together {
        "; is it a release build, with #[inline(always)] on update?"
    } else {
        ""
    };
    Ok(Finding::Timed(format!(
        "{} ns a step alone, {} ns for each of {TIMED_LANES} lanes{hint}",
        rounded(alone, 2),
        rounded(together, 2)
    )))
}

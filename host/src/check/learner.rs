//! The checks of a learner, on made-up experience with each layout of features.

use anyhow::{Result, bail, ensure};
use itertools::Itertools;
use tdlab_plugin_api::abi::{self, Transition};

use super::definition::{Check, Finding, nanoseconds_per_unit, pass_unless_all_refused};
use super::subject::{Subject, unless_refused};
use super::synthetic::{LAYOUTS, SyntheticTask, learn, results};
use crate::error::Refusal;
use crate::plugins::loader::Bank;
use crate::text::rounded;

/// Results agree within this share of their size, or of 1 if they are smaller.
const TOLERANCE: f64 = 1e-9;
const CHUNK_STEPS: usize = 50;
const TIMED_LANES: u32 = 80;

pub(super) const CHECKS: &[Check] = &[
    Check::parameters(|subject| on_any_task(subject, parameters)),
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
        rule: "termination does not bootstrap, and truncation does",
        likely_cause: "the next value is discounted by `gamma`, or by `is_last`, and not by `discount`",
        run: |subject| on_episodes(subject, endings),
    },
    Check {
        name: "traces",
        rule: "no trace outlives its episode",
        likely_cause: "a trace of its own is not cleared when `step.is_last`",
        run: |subject| on_episodes(subject, traces),
    },
    Check {
        name: "steering",
        rule: "a lane that takes over another's weights has them, and the others are unchanged",
        likely_cause: "`set_lane` leaves out a part of the weights",
        run: steering,
    },
    Check {
        name: "curves",
        rule: "each curve that it names has a value",
        likely_cause: "it names one that it does not give",
        run: |subject| on_any_task(subject, curves),
    },
    Check::speed(|subject| on_any_task(subject, speed)),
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
    let attempt = |layout| {
        let task = SyntheticTask::new(subject, layout)?;
        // A learner that diverges on it is refused here.
        task.expected()?;
        check(&task)
    };
    pass_unless_all_refused(LAYOUTS.into_iter().map(attempt))
}

fn on_any_task(
    subject: &Subject,
    check: fn(SyntheticTask<'_>) -> Result<Finding>,
) -> Result<Finding> {
    match SyntheticTask::any(subject) {
        Err(error) if error.is::<Refusal>() => {
            Ok(Finding::Skipped(format!("it refuses every test problem: {error:#}")))
        }
        task => check(task?),
    }
}

fn on_episodes(subject: &Subject, check: fn(&SyntheticTask<'_>) -> Result<()>) -> Result<Finding> {
    match unless_refused(SyntheticTask::new(subject, abi::ONE_HOT))? {
        Some(task) if task.problem.is_episodic() => check(&task).map(|()| Finding::Passed),
        _ => Ok(Finding::Skipped("it is not for episodic problems with a table".to_owned())),
    }
}

fn curves(task: SyntheticTask<'_>) -> Result<Finding> {
    let mut bank = task.single_lane()?;
    learn(&mut bank, &task.experience(0))?;
    let has_diverged = !results(&mut bank)?.iter().all(|result| result.is_finite());
    for (statistic, name) in (abi::FIRST_CURVE..).zip(task.subject.plugin.curves()) {
        let mut values = Vec::new();
        bank.statistic(statistic, &mut values)?;
        ensure!(has_diverged || !values[0].is_nan(), "`{name}` has none");
    }
    Ok(Finding::Passed)
}

fn parameters(task: SyntheticTask<'_>) -> Result<Finding> {
    let subject = task.subject;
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
        learn(&mut bank, &experience)?;
        let when = format!("when {} is adjusted before the first step", parameter.name.get());
        agree(&results(&mut bank)?, &task.results_alone(&settings, &experience)?, &when)?;
    }
    Ok(Finding::Passed)
}

fn repeatability(task: &SyntheticTask<'_>) -> Result<()> {
    let expected = task.expected()?;
    let mut bank = task.single_lane()?;
    learn(&mut bank, &task.experience(1))?;
    bank.reset(&task.features)?;
    learn(&mut bank, &task.experience(0))?;
    agree(&results(&mut bank)?, &expected, "in a second run")
}

fn instances(task: &SyntheticTask<'_>) -> Result<()> {
    let learn_beside = |other_experience: &[Transition]| {
        let mut ours = task.single_lane()?;
        let mut other = task.single_lane()?;
        for chunk in task.experience(0).chunks(CHUNK_STEPS) {
            learn(&mut ours, chunk)?;
            learn(&mut other, other_experience)?;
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
            learn(&mut bank, chunk)?;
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
            learn(&mut bank, chunk)?;
            // Being read must not change it.
            results(&mut bank)?;
        }
        agree(&results(&mut bank)?, &task.expected()?, &format!("in chunks of {length}"))?;
    }
    Ok(())
}

// In the checks of endings every episode is one step. Only a step from `VALUED` pays, and none
// starts from `UNVALUED`.
const WATCHED: u32 = 0;
const VALUED: u32 = 1;
const UNVALUED: u32 = 2;
const TERMINAL: u32 = 3;
const BYSTANDER: u32 = 4;

fn episode(state: u32, next: u32, ending: abi::Ending) -> Transition {
    Transition { state, action: 0, next, ending, reward: f64::from(state == VALUED), rho: 1.0 }
}

fn watched_value(task: &SyntheticTask<'_>, transitions: &[Transition]) -> Result<f64> {
    Ok(task.results_alone(&task.subject.settings, transitions)?[WATCHED as usize])
}

fn endings(task: &SyntheticTask<'_>) -> Result<()> {
    let paid = episode(VALUED, TERMINAL, abi::TERMINATED);
    let ending_at =
        |next, ending| watched_value(task, &[paid, episode(WATCHED, next, ending)].repeat(20));
    agree(
        &[ending_at(VALUED, abi::TERMINATED)?],
        &[ending_at(UNVALUED, abi::TERMINATED)?],
        "when a terminal step names a valued state",
    )?;
    ensure!(
        ending_at(VALUED, abi::TRUNCATED)? != ending_at(UNVALUED, abi::TRUNCATED)?,
        "the value of the state where an episode is truncated has no effect"
    );
    Ok(())
}

/// A reward may rightly change a rate or an offset that all states share. But two episodes that teach
/// nothing can come before it in either order, unless it reaches back into the later one.
fn traces(task: &SyntheticTask<'_>) -> Result<()> {
    for ending in [abi::TERMINATED, abi::TRUNCATED] {
        let unpaid = |state| episode(state, UNVALUED, ending);
        let paid = episode(VALUED, TERMINAL, abi::TERMINATED);
        let after = |first, second| {
            watched_value(task, &[unpaid(first), unpaid(second), paid, unpaid(WATCHED)])
        };
        let when = "when a state's episode comes just before the next episode's reward";
        agree(&[after(BYSTANDER, WATCHED)?], &[after(WATCHED, BYSTANDER)?], when)?;
    }
    Ok(())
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
        learn(&mut bank, &task.experience(0))?;
        let before = results(&mut bank)?;
        bank.steer(&settings, &SOURCES)?;
        let taken_over = |row: &[f64]| SOURCES.map(|source| row[source as usize]);
        // The last row is the reward rate, which a learner may keep as its own.
        let rows = before.chunks(SOURCES.len()).dropping_back(1);
        let expected = rows.flat_map(taken_over).collect_vec();
        agree(&results(&mut bank)?, &expected, "after taking over")
    })
}

fn speed(mut task: SyntheticTask<'_>) -> Result<Finding> {
    let accepted = task.problem;
    task.problem.flags &= !(abi::OFF_POLICY | abi::REPORTS_ERRORS);
    if unless_refused(task.single_lane())?.is_none() {
        task.problem = accepted;
    }
    let experience = task.experience(0);
    let time = |lanes: u32| {
        let mut bank = task.bank(&task.subject.varied_lanes(lanes, false))?;
        nanoseconds_per_unit(|| {
            learn(&mut bank, &experience)?;
            Ok(experience.len() * lanes as usize)
        })
    };
    let alone = time(1)?;
    let together = time(TIMED_LANES)?;
    let hint = if alone < together { "; has update got #[inline(always)]?" } else { "" };
    Ok(Finding::Timed(format!(
        "{} ns a step alone, {} ns for each of {TIMED_LANES} lanes{hint}",
        rounded(alone, 2),
        rounded(together, 2)
    )))
}

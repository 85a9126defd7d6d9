//! The checks of a learner, on made-up experience with each layout of features.

use std::sync::Arc;

use anyhow::{Result, ensure};
use itertools::Itertools;
use rand::{RngExt, SeedableRng};
use tdlab_plugin_api::abi::{self, Layout, Problem, Transition};
use tdlab_plugin_api::{Features, Generator};

use super::{Check, Finding, Subject, nanoseconds, unless_refused};
use crate::error::refuse;
use crate::plugins::Setting;
use crate::plugins::loader::Bank;
use crate::text::rounded;

const STATES: u32 = 20;
const STEPS: usize = 600;

pub(super) const CHECKS: &[Check] = &[
    Check::parameters(parameters),
    Check::repeatability(|it| each_layout(it, repeatability)),
    Check::instances(|it| each_layout(it, instances)),
    Check {
        name: "lanes",
        rule: "a lane of a bank learns exactly as its configuration does alone",
        likely_cause: "one lane's number is used for all, a parameter that must be shared is per lane, or a change for a return is no multiple of its `alpha`",
        run: |it| each_layout(it, lanes),
    },
    Check::chunks(|it| each_layout(it, chunks)),
    Check {
        name: "endings",
        rule: "termination does not bootstrap, truncation does, and no trace outlives its episode",
        likely_cause: "the next value is discounted by `gamma`, or by `is_last`, and not by `discount`; or a trace of its own is not cleared",
        run: endings,
    },
    Check::speed(speed),
];

struct Bench<'a> {
    subject: &'a Subject,
    problem: Problem,
    features: Arc<Features>,
}

impl<'a> Bench<'a> {
    fn new(subject: &'a Subject, layout: Layout) -> Self {
        let row = |state: u32| match layout {
            abi::ONE_HOT => vec![(state, 1.0)],
            abi::SPARSE => vec![(state / 3, 1.0), (10 + state % 7, 1.0)],
            _ => (0..STATES).map(|at| (at, f64::from(state * at).cos() / 5.0)).collect(),
        };
        let inherited = [abi::AVERAGE_REWARD, abi::OFF_POLICY, abi::REPORTS_ERRORS]
            .into_iter()
            .filter(|&flag| subject.plugin.has(flag));
        let (gamma, episodic) =
            if subject.plugin.has(abi::AVERAGE_REWARD) { (1.0, 0) } else { (0.9, abi::EPISODIC) };
        let flags = inherited.sum::<u32>()
            | episodic
            | if layout == abi::DENSE { 0 } else { abi::BINARY_FEATURES };
        let problem = Problem { gamma, flags, states: STATES, features: STATES, layout };
        Self { subject, problem, features: Arc::new(Features::new(STATES, (0..STATES).map(row))) }
    }

    fn bank(&self, lanes: &[Vec<Setting>]) -> Result<Bank> {
        let mut bank = Bank::new(self.subject.plugin, &self.problem, lanes.len(), &lanes.concat())?;
        bank.reset(&self.features)?;
        Ok(bank)
    }

    fn plain(&self) -> Result<Bank> {
        self.bank(std::slice::from_ref(&self.subject.settings))
    }

    /// One parameter's setting, moved by an amount that grows with `lane`.
    fn moved(&self, position: usize, lane: u32) -> Setting {
        let (parameter, setting) =
            (&self.subject.plugin.parameters[position], &self.subject.settings[position]);
        let lane = f64::from(lane);
        let moved = setting.number().map(|it| match it {
            _ if parameter.kind == abi::INTEGER => it + lane % 7.0,
            0.0 => lane / 2000.0,
            _ => it * (1.0 - lane / 200.0),
        });
        moved.filter(|&it| parameter.allows(it)).map_or(setting.clone(), Setting::Number)
    }

    /// Settings in which each parameter that may differ between lanes does.
    fn varied(&self, lane: u32, grouped_too: bool) -> Vec<Setting> {
        let vary = |(position, it): (usize, &abi::Parameter)| {
            let differs = it.has(abi::PER_LANE) && (grouped_too || !it.has(abi::GROUPED));
            self.moved(position, if differs { lane } else { 0 })
        };
        self.subject.plugin.parameters.iter().enumerate().map(vary).collect()
    }

    fn experience(&self, seed: u64) -> Vec<Transition> {
        let (mut generator, mut state) = (Generator::seed_from_u64(seed), 0);
        let step = |_| {
            let next = (state + generator.random_range(STATES - 2..STATES + 3)) % STATES;
            let ends = self.problem.is_episodic() && generator.random_bool(0.04);
            let ending = if ends {
                generator.random_range(abi::TERMINATED..=abi::TRUNCATED)
            } else {
                abi::CONTINUING
            };
            let rho =
                if self.problem.is_off_policy() { generator.random_range(0.7..1.3) } else { 1.0 };
            Transition {
                state: std::mem::replace(&mut state, next),
                action: 0,
                next,
                ending,
                reward: generator.random(),
                rho,
            }
        };
        (0..STEPS).map(step).collect()
    }

    fn result_alone(&self, settings: &[Setting], transitions: &[Transition]) -> Result<Vec<f64>> {
        let mut bank = self.bank(&[settings.to_vec()])?;
        bank.learn(transitions)?;
        result(&mut bank)
    }

    fn expected(&self) -> Result<Vec<f64>> {
        let result = self.result_alone(&self.subject.settings, &self.experience(0))?;
        // Results that are not numbers would agree with anything.
        if !result[..STATES as usize].iter().any(|prediction| prediction.is_finite()) {
            refuse!("it diverges");
        }
        Ok(result)
    }
}

/// A row of lanes for each prediction, each weight and the reward rate.
fn result(bank: &mut Bank) -> Result<Vec<f64>> {
    let mut parts = [Vec::new(), Vec::new(), Vec::new()];
    bank.predict(&Vec::from_iter(0..STATES), &mut parts[0])?;
    bank.weights(0..STATES, &mut parts[1])?;
    bank.statistic(abi::REWARD_RATE, &mut parts[2])?;
    Ok(parts.concat())
}

fn agree(found: &[f64], expected: &[f64], when: &str) -> Result<()> {
    let differs = |(a, b): &(&f64, &f64)| {
        a.is_finite() != b.is_finite() || (*a - *b).abs() > 1e-9 * b.abs().max(1.0)
    };
    let first = found.iter().zip(expected).find(differs);
    first.map_or(Ok(()), |(found, expected)| {
        Err(anyhow::anyhow!("{when}, a result is {found} and not {expected}"))
    })
}

fn each_layout(subject: &Subject, check: fn(&Bench<'_>) -> Result<()>) -> Result<Finding> {
    let tried: Vec<_> = [abi::ONE_HOT, abi::SPARSE, abi::DENSE]
        .map(|layout| Bench::new(subject, layout))
        .map(|bench| unless_refused(bench.expected().and_then(|_| check(&bench))))
        .into_iter()
        .try_collect()?;
    if tried.iter().any(Option::is_some) {
        return Ok(Finding::Passed);
    }
    Ok(Finding::Skipped("it refuses the test problem, or diverges on it".to_owned()))
}

fn parameters(subject: &Subject) -> Result<Finding> {
    let bench = Bench::new(subject, abi::ONE_HOT);
    subject
        .try_extremes(|settings| bench.result_alone(settings, &bench.experience(0)).map(drop))?;
    for (position, parameter) in
        subject.plugin.parameters.iter().enumerate().filter(|it| it.1.has(abi::ADJUSTABLE))
    {
        let (mut settings, mut bank) = (subject.settings.clone(), bench.plain()?);
        settings[position] = bench.moved(position, 20);
        bank.adjust(&settings)?;
        bank.learn(&bench.experience(0))?;
        let when = format!("when {} is adjusted before the first step", parameter.name.get());
        agree(&result(&mut bank)?, &bench.result_alone(&settings, &bench.experience(0))?, &when)?;
    }
    Ok(Finding::Passed)
}

fn repeatability(bench: &Bench<'_>) -> Result<()> {
    let (expected, mut bank) = (bench.expected()?, bench.plain()?);
    bank.learn(&bench.experience(1))?;
    bank.reset(&bench.features)?;
    bank.learn(&bench.experience(0))?;
    agree(&result(&mut bank)?, &expected, "in a second run")
}

fn instances(bench: &Bench<'_>) -> Result<()> {
    let learn_beside = |others: &[Transition]| {
        let (mut ours, mut other) = (bench.plain()?, bench.plain()?);
        bench
            .experience(0)
            .chunks(50)
            .try_for_each(|chunk| ours.learn(chunk).and_then(|()| other.learn(others)))?;
        result(&mut ours)
    };
    agree(&learn_beside(&bench.experience(1))?, &learn_beside(&[])?, "beside another bank")
}

fn lanes(bench: &Bench<'_>) -> Result<()> {
    for (count, grouped_too) in [(5, false), (19, true), (43, false)] {
        let settings = (0..count).map(|lane| bench.varied(lane, grouped_too)).collect_vec();
        let mut bank = bench.bank(&settings)?;
        // In pieces, because lanes that differ in n are out of step at each piece's end.
        bench.experience(0).chunks(50).try_for_each(|piece| bank.learn(piece))?;
        let all = result(&mut bank)?;
        for (lane, settings) in settings.iter().enumerate() {
            let found = all[lane..].iter().copied().step_by(count as usize).collect_vec();
            agree(
                &found,
                &bench.result_alone(settings, &bench.experience(0))?,
                &format!("in lane {lane} of {count}"),
            )?;
        }
    }
    Ok(())
}

fn chunks(bench: &Bench<'_>) -> Result<()> {
    for length in [1, 7, 250] {
        let mut bank = bench.plain()?;
        bench
            .experience(0)
            .chunks(length)
            .try_for_each(|chunk| bank.learn(chunk).and_then(|()| result(&mut bank).map(drop)))?;
        agree(&result(&mut bank)?, &bench.expected()?, &format!("in chunks of {length}"))?;
    }
    Ok(())
}

fn endings(subject: &Subject) -> Result<Finding> {
    let bench = Bench::new(subject, abi::ONE_HOT);
    if !bench.problem.is_episodic() {
        return Ok(Finding::Skipped("average-reward problems have no episodes".to_owned()));
    }
    let step = |state, reward, next, ending| Transition {
        state,
        action: 0,
        next,
        ending,
        reward,
        rho: 1.0,
    };
    // State 1 learns a value and state 2 never does. Then state 0 ends episodes by reaching one.
    let value_of_first = |next, ending| -> Result<f64> {
        let steps = [step(1, 1.0, 3, abi::TERMINATED), step(0, 0.0, next, ending)].repeat(20);
        Ok(bench.result_alone(&subject.settings, &steps)?[0])
    };
    agree(
        &[value_of_first(1, abi::TERMINATED)?],
        &[value_of_first(2, abi::TERMINATED)?],
        "when a terminal step names a valued state",
    )?;
    ensure!(
        value_of_first(1, abi::TRUNCATED)? != value_of_first(2, abi::TRUNCATED)?,
        "the value of the state where an episode is truncated has no effect"
    );
    for ending in [abi::TERMINATED, abi::TRUNCATED] {
        let after = |reward| {
            bench.result_alone(
                &subject.settings,
                &[step(0, 0.0, 2, ending), step(1, reward, 3, abi::TERMINATED)].repeat(3),
            )
        };
        agree(&after(1.0)?[..1], &after(0.0)?[..1], "when only the next episode's reward changes")?;
    }
    Ok(Finding::Passed)
}

fn speed(subject: &Subject) -> Result<Finding> {
    let mut bench = Bench::new(subject, abi::ONE_HOT);
    bench.problem.flags &= !(abi::OFF_POLICY | abi::REPORTS_ERRORS);
    let experience = bench.experience(0);
    let time = |lanes: u32| {
        let mut bank =
            bench.bank(&(0..lanes).map(|lane| bench.varied(lane, false)).collect_vec())?;
        nanoseconds(|| bank.learn(&experience).map(|()| STEPS * lanes as usize))
    };
    let (alone, together) = (time(1)?, time(80)?);
    let hint = if alone < together {
        "; is it a release build, with #[inline(always)] on update?"
    } else {
        ""
    };
    let [alone, together] = [alone, together].map(|it| rounded(it, 2));
    Ok(Finding::Timed(format!("{alone} ns a step alone, {together} ns for each of 80 lanes{hint}")))
}

//! Each real library learns as its equations say from the actions that it chooses, and chooses them
//! with the chances that they say.

use itertools::Itertools;
use proptest::prelude::*;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use tdlab::plugins::Setting;
use tdlab::plugins::loader::{ControlBank, Environment, Moves, States};
use tdlab_plugin_api::Generator;
use tdlab_plugin_api::abi::{self, ControlProblem, Problem, Slice};

use super::plain::{ALPHA_OFFSET, Parameters, Plain, State, Step};
use super::{DIFFERENTIAL, DISCOUNTED, bundled, settings};
use crate::support::*;

const STATES: u32 = 6;
const FEATURES: usize = 7;
const MOVES: usize = 300;

#[derive(Clone, Copy, Debug)]
struct Case {
    actions: usize,
    entries: usize,
    has_values: bool,
    limits_actions: bool,
    lanes: usize,
    seed: u64,
}

impl Case {
    fn entry(self, state: u32, entry: usize) -> (u32, f64) {
        let feature = (state * (entry as u32 + 1) / 2) % 2 + 2 * entry as u32;
        let value = if self.has_values { f64::from(state * 7 + feature).sin() } else { 1.0 };
        (if self.entries == 1 { state } else { feature }, value)
    }

    fn offers(self, state: u32, action: usize) -> bool {
        !self.limits_actions
            || action == state as usize % self.actions
            || (state as usize + action) % 3 == 1
    }

    fn state(self, state: u32) -> State {
        let mut features = vec![0.0; FEATURES];
        for (feature, value) in (0..self.entries).map(|entry| self.entry(state, entry)) {
            features[feature as usize] = value;
        }
        State {
            features,
            offered: (0..self.actions).map(|action| self.offers(state, action)).collect(),
        }
    }

    fn observe(self, states: &[u32]) -> States {
        let entries = itertools::iproduct!(0..self.entries, states);
        let (indices, values) = entries.map(|(entry, &state)| self.entry(state, entry)).unzip();
        let offers = itertools::iproduct!(0..self.actions, states)
            .map(|(action, &state)| self.offers(state, action).into());
        States {
            indices,
            values: if self.has_values { values } else { Vec::new() },
            offered: if self.limits_actions { offers.collect() } else { Vec::new() },
        }
    }

    fn problem(self, is_differential: bool, gamma: f64) -> ControlProblem<'static> {
        let flags = [
            if is_differential { abi::AVERAGE_REWARD } else { abi::EPISODIC },
            if self.has_values { abi::HAS_VALUES } else { abi::BINARY_FEATURES },
            if self.limits_actions { abi::LIMITS_ACTIONS } else { 0 },
        ];
        let layout = if self.entries == 1 && !self.has_values { abi::ONE_HOT } else { abi::SPARSE };
        ControlProblem {
            problem: Problem {
                gamma,
                flags: flags.iter().sum(),
                states: STATES,
                features: FEATURES as u32,
                layout,
            },
            actions: self.actions as u32,
            entries: self.entries as u32,
            initial_weights: Slice::new(&[0.0; FEATURES]),
        }
    }
}

/// The last three are the same in all lanes.
fn draw_parameters(case: Case, generator: &mut Generator) -> Parameters {
    let mut one_of = |values: &[f64]| *values.choose(generator).unwrap();
    Parameters {
        alpha: one_of(&[0.013, 0.031]),
        alpha_decay: one_of(&[1.0, 1.0, 0.997]),
        actor_alpha: one_of(&[0.0, 0.07]),
        eta: one_of(&[0.0, 0.4]),
        epsilon: one_of(&[0.0, 0.1, 0.5, 1.0]),
        lambda: one_of(&[0.0, 0.001, 0.5, 0.9]),
        actor_lambda: one_of(&[0.0, 0.7]),
        n: one_of(&[1.0, 2.0, 5.0, 40.0]) as usize,
        initial: one_of(&[0.0, 0.25]),
        alpha_power: [0.0, 0.0, 0.6, 1.0][case.seed as usize % 4],
        replacing: !case.has_values && case.seed.is_multiple_of(3),
        rate_trace: case.seed.is_multiple_of(5),
    }
}

fn as_settings(name: &str, given: Parameters) -> Vec<Setting> {
    let Parameters {
        alpha,
        alpha_decay,
        actor_alpha,
        eta,
        epsilon,
        lambda,
        actor_lambda,
        initial,
        ..
    } = given;
    let mut numbers = vec![
        ("alpha", alpha),
        ("alpha_decay", alpha_decay),
        ("actor_alpha", actor_alpha),
        ("eta", eta),
        ("epsilon", epsilon),
        ("lambda", lambda),
        ("actor_lambda", actor_lambda),
        ("initial", initial),
        ("n", given.n as f64),
    ];
    if given.alpha_power > 0.0 {
        numbers.extend([("alpha_offset", ALPHA_OFFSET), ("alpha_power", given.alpha_power)]);
    }
    let mut all =
        numbers.into_iter().map(|(key, number)| (key, Setting::Number(number))).collect_vec();
    all.push((
        "trace",
        Setting::Text(if given.replacing { "replacing" } else { "accumulating" }.into()),
    ));
    all.push(("rate_trace", Setting::Flag(given.rate_trace)));
    settings(bundled(name), &all)
}

/// For each action, how much more often it was chosen than its chances say, and the variance of that.
struct Surplus(Vec<(f64, f64)>);

impl Surplus {
    fn add(&mut self, chances: &[f64], chosen: usize) {
        assert!(chances[chosen] > 0.0, "action {chosen} has no chance in {chances:?}");
        for (action, ((surplus, variance), chance)) in self.0.iter_mut().zip(chances).enumerate() {
            *surplus += f64::from(action == chosen) - chance;
            *variance += chance * (1.0 - chance);
        }
    }
}

fn follows_its_equations(name: &'static str, case: Case) {
    let is_differential = DIFFERENTIAL.contains(&name);
    let gamma = if is_differential || case.seed.is_multiple_of(7) { 1.0 } else { 0.9 };
    let generator = &mut Generator::seed_from_u64(case.seed);
    let walk = bundled("random-walk");
    let mut moves = Moves::new(&Environment::new(walk, &settings(walk, &[])).unwrap(), case.lanes);
    moves.states.fill(0);
    let problem = case.problem(is_differential, gamma);
    let any = as_settings(name, draw_parameters(case, generator));
    let mut bank =
        ControlBank::new(bundled(name), &problem, case.observe(&moves.states), &any).unwrap();
    let mut plains = Vec::new();
    for lane in 0..case.lanes {
        let given = draw_parameters(case, generator);
        bank.start(lane, generator.random(), &as_settings(name, given)).unwrap();
        plains.push(Plain::new(name, given, gamma, FEATURES, case.actions));
    }

    let mut surplus = Surplus(vec![(0.0, 0.0); case.actions]);
    for _ in 0..MOVES {
        let states = moves.states.to_vec();
        let actions = bank.actions().to_vec();
        for lane in 0..case.lanes {
            let goes_on = matches!(moves.phases[lane], abi::STARTING | abi::CONTINUING);
            let has_ended = !is_differential && generator.random_bool(0.06);
            let ending = if has_ended {
                generator.random_range(abi::TERMINATED..=abi::TRUNCATED)
            } else {
                abi::CONTINUING
            };
            moves.phases[lane] = if goes_on { ending } else { abi::STARTING };
            moves.rewards[lane] = if goes_on { generator.random_range(-1.0..1.0) } else { 0.0 };
            moves.states[lane] = generator.random_range(0..STATES);
        }
        bank.act(&moves, |next| *next = case.observe(&moves.states), &mut Vec::new()).unwrap();
        for (lane, plain) in plains.iter_mut().enumerate() {
            let phase = moves.phases[lane];
            let step = Step {
                state: case.state(states[lane]),
                action: actions[lane] as usize,
                reward: moves.rewards[lane],
                next: case.state(moves.states[lane]),
                next_action: bank.actions()[lane] as usize,
                terminated: phase == abi::TERMINATED,
                is_last: phase != abi::CONTINUING,
            };
            let before = plain.policy(&step.next);
            if phase != abi::STARTING {
                plain.learn(&step);
            }
            surplus.add(
                &if plain.acts_first() { before } else { plain.policy(&step.next) },
                step.next_action,
            );
            plain.note_choice(&step.next, step.next_action);
        }
    }

    for (lane, plain) in plains.iter().enumerate() {
        let mut weights = Vec::new();
        bank.weights(lane, &mut weights).unwrap();
        assert_close(&weights, &plain.w, 1e-10);
        if is_differential {
            assert_close(&[bank.statistic(lane, abi::REWARD_RATE).unwrap()], &[plain.rate], 1e-10);
        }
    }
    for (surplus, variance) in surplus.0 {
        assert!(
            surplus.abs() <= 5.0 * variance.max(0.0).sqrt() + 1.0,
            "{surplus} too many, of variance {variance}"
        );
    }
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn every_control_learner_follows_its_equations(
        actions in prop::sample::select(vec![1, 2, 3, 4, 4, 5, 9]),
        entries in 1..=3_usize,
        has_values in prop::bool::weighted(0.25),
        limits_actions in prop::bool::weighted(0.25),
        lanes in prop::sample::select(vec![1, 3, 8, 16]),
        seed: u64,
    ) {
        for name in DISCOUNTED.into_iter().chain(DIFFERENTIAL) {
            let case = Case { actions, entries, has_values, limits_actions, lanes, seed };
            println!("{name} on {case:?}");
            follows_its_equations(name, case);
        }
    }
}

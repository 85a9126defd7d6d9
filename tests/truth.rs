//! Exact values, against closed forms and against what learners converge to.

use crate::support::*;

#[test]
fn the_walks_are_right_to_the_last_digit() {
    let lab = Lab::new();
    let values: Vec<f64> = (-9..=9).map(|i| f64::from(i) / 10.0).collect();
    let weights: Vec<f64> = (-9..=9_i32).map(|i| f64::from(10 - i.abs()) / 100.0).collect();
    for environment in ["random-walk", "continuing-random-walk"] {
        let solution = lab.solve(&format!("environment: {environment}"));
        assert_eq!(
            (solution.numbers("value"), solution.numbers("weight")),
            (values.clone(), weights.clone())
        );
    }
    assert_eq!(lab.tdlab("solve s.yaml").stderr, "reward rate: 0\n");
}

#[test]
fn the_benchmarks_have_their_known_values() {
    let lab = Lab::new();
    assert_close(
        &lab.solve("environment: two-loop").numbers("value"),
        &[-0.2, -1.4, -1.1, -0.8, -0.5, 0.6, 0.9, 1.2, 1.5],
        1e-15,
    );
    assert_eq!(lab.tdlab("solve s.yaml").stderr, "reward rate: 0.3\n");
    let grid = lab.solve("environment: grid-world");
    assert_close(&grid.numbers("value")[..1], &[0.0119716791437], 1e-13);
    // An episode leaves once, from either neighbour of the goal with chance 1/4.
    let exits =
        (grid.with("state", 254).number("weight") + grid.with("state", 239).number("weight")) / 4.0;
    assert_close(&[1.0 / exits], &[1847.562], 1e-6);
    assert_eq!(
        lab.solve("environment: boyan-chain").numbers("value"),
        Vec::from_iter((1..=12).map(|it| -2.0 * f64::from(it)))
    );
    assert_close(
        &lab.solve("environment: collision").numbers("value"),
        &Vec::from_iter((0..8).map(|it| 0.9_f64.powi(7 - it))),
        1e-15,
    );
    assert_close(&lab.solve("environment: baird").numbers("weight"), &[1.0 / 7.0; 7], 1e-15);
}

#[test]
fn gymnasiums_tables_have_their_known_values() {
    for (file, start, value, reachable) in [
        ("frozen-lake.csv", 0, 0.012356137325, 11),
        ("cliff-walking-slippery.csv", 36, -1072.236026683, 37),
    ] {
        let solution = Lab::new().write("m.csv", data(file)).solve(&format!(
            "{{gamma: 0.99, environment: {{use: finite-mdp, file: m.csv, start: {start}}}}}"
        ));
        assert_close(&[solution.with("state", start).number("value")], &[value], 1e-12);
        assert_eq!(solution.0.len(), reachable);
    }
}

#[test]
fn a_large_grid_with_one_way_moves_satisfies_its_equations() {
    const SIDE: usize = 90;
    const GAMMA: f64 = 0.95;
    // Right, down, and back along the diagonal. Leaving the grid ends the episode.
    let moves = |state: usize| {
        [(0.4, 0, 1), (0.25, 1, 0), (0.35, -1, -1)].map(|(chance, down, right)| {
            let step = |at: usize, by| at.checked_add_signed(by).filter(|&to| to < SIDE);
            let cell = step(state / SIDE, down).zip(step(state % SIDE, right));
            (chance, cell.map(|(row, column)| row * SIDE + column))
        })
    };
    let reward = |state: usize| (state % 7) as f64;
    let mut table = "state,action,probability,reward,next_state,terminated\n".to_owned();
    for state in 0..SIDE * SIDE {
        for (chance, next) in moves(state) {
            let (to, ends) = (next.unwrap_or(state), next.is_none());
            table += &format!("{state},0,{chance},{},{to},{ends}\n", reward(state));
        }
    }
    let lab = Lab::new();
    let scenario = format!("{{gamma: {GAMMA}, environment: {{use: finite-mdp, file: m.csv}}}}");
    let solution = lab.write("m.csv", table).solve(&scenario);
    let (values, weights) = (solution.numbers("value"), solution.numbers("weight"));

    let mut backups = Vec::from_iter((0..SIDE * SIDE).map(reward));
    let mut arrivals = vec![0.0; SIDE * SIDE];
    for state in 0..SIDE * SIDE {
        for (chance, next) in moves(state) {
            backups[state] += GAMMA * chance * next.map_or(0.0, |next| values[next]);
            // The next episode starts in state 0.
            arrivals[next.unwrap_or(0)] += chance * weights[state];
        }
    }
    assert_close(&values, &backups, 1e-14);
    assert_close(&weights, &arrivals, 1e-14);
}

#[test]
fn large_chains_of_either_shape_are_solved() {
    let lab = Lab::new();
    let values =
        lab.solve("environment: {use: continuing-random-walk, states: 99999}").numbers("value");
    assert_close(&values, &Vec::from_iter((-49_999..50_000).map(|i| f64::from(i) / 5e4)), 1e-14);
    // As γ nears 1, the weighted mean of (1 - γ)v is the reward rate: here exactly so, for any γ.
    let discounted = lab.solve("environment: {use: random-mdp, states: 20000, gamma: 0.9}");
    let mean: f64 = discounted
        .numbers("value")
        .iter()
        .zip(discounted.numbers("weight"))
        .map(|(v, d)| 0.1 * v * d)
        .sum();
    let rate = lab
        .write("s.yaml", "environment: {use: random-mdp, states: 20000}")
        .tdlab("solve s.yaml")
        .stderr;
    assert_close(&[mean], &[rate.trim().rsplit(' ').next().unwrap().parse().unwrap()], 1e-12);
}

/// So many states that mix fast, each with this reward, and a walk without rewards that hangs off state 0.
fn room_with_corridor(room: usize, corridor: usize, reward: f64) -> String {
    let mut table = "state,action,probability,next_state,reward\n".to_owned();
    // Each is a permutation, so that in the long run all the room's states are equally likely.
    let moves = |state: usize| [state + 1, 7 * state + 3, 101 * state + 5].map(|to| to % room);
    for state in 0..room {
        let door = if state == 0 && corridor > 0 { room } else { state };
        for to in moves(state).into_iter().chain([door]) {
            table += &format!("{state},0,0.25,{to},{reward:e}\n");
        }
    }
    for state in room..room + corridor {
        let back = if state == room { 0 } else { state - 1 };
        let onward = (state + 1).min(room + corridor - 1);
        table += &format!(
            "{state},0,0.25,{back},0\n{state},0,0.25,{onward},0\n{state},0,0.5,{state},0\n"
        );
    }
    table
}

#[test]
fn a_chain_that_mixes_fast_but_for_a_corridor_is_solved() {
    let lab = Lab::new();
    lab.write("m.csv", room_with_corridor(30_000, 2000, 1.0));
    let solved = lab.solve("environment: {use: finite-mdp, file: m.csv}");
    let shares = solved.numbers("weight").iter().map(|it| it * 32_000.0).collect::<Vec<_>>();
    assert_close(&shares, &[1.0; 32_000], 1e-12);
    // The last state earns 15/16 less than the rate, for the four steps that it takes to leave it.
    let values = solved.numbers("value");
    assert_close(&[values[31_998] - values[31_999]], &[3.75], 1e-7);
}

#[test]
fn values_are_right_for_rewards_of_any_size() {
    let lab = Lab::new();
    for reward in [1e-300, 1e-170, 1e155, 1e300] {
        lab.write("m.csv", room_with_corridor(5000, 0, reward));
        let solved = lab.solve("{gamma: 0.5, environment: {use: finite-mdp, file: m.csv}}");
        let ratios = solved.numbers("value").iter().map(|it| it / reward).collect::<Vec<_>>();
        assert_close(&ratios, &[2.0; 5000], 1e-15);
    }
}

#[test]
fn truncation_changes_the_visits() {
    let solution =
        Lab::new().solve("{environment: {use: random-walk, states: 5}, max_episode_steps: 2}");
    assert_eq!(solution.numbers("weight"), [0.0, 0.25, 0.5, 0.25, 0.0]);
}

#[test]
fn lstd_finds_boyans_weights() {
    let study = Lab::new().run("{runs: 1, episodes: 1e5, environment: boyan-chain, learner: {use: lstd-lambda, lambda: 0.5}, sinks: weights}");
    assert_close(&study.weights(), &[-24.0, -16.0, -8.0, 0.0], 0.02);
}

#[test]
fn lstd_reaches_the_computed_fixed_point_with_every_kind_of_features() {
    let lab = Lab::new();
    let dependent: String = (0..15).map(|s| format!("1,{s},{},{}\n", 2 * s + 1, s % 3)).collect();
    lab.write("f.csv", dependent);
    for features in [
        "tabular",
        "{use: aggregation, groups: 2}",
        "{use: tiles, tilings: 3, tiles: 1}",
        "{use: fourier, count: 2}",
        "random-binary",
        "{use: file, file: f.csv}",
    ] {
        let problem = "environment: {use: grid-world, size: 4}, gamma: 0.9, policy: {target: [0.2, 0.3, 0.3, 0.2], behaviour: [0.25, 0.25, 0.25, 0.25]}";
        let summary = lab.run(&format!("{{runs: 2, steps: 4e5, {problem}, features: {features}, learner: {{use: lstd-lambda, lambda: [0, 0.8]}}, measure: {{every: 4e5, metrics: [fixed-point-error, rmspbe, rmsve]}}}}")).summary();
        let errors = |metric| summary.with("metric", metric).numbers("mean");
        assert!(
            errors("fixed-point-error").iter().all(|&it| it < 0.006),
            "{features}: {summary:?}"
        );
        assert!(errors("rmspbe")[0] < 0.002, "{features}: {summary:?}");
        assert!(features == "tabular" || errors("rmsve")[0] > 0.02, "{features}: {summary:?}");
    }
}

#[test]
fn the_projected_bellman_error_of_bairds_first_weights() {
    // Every state can be fitted, so Π = I: values are 3 in six states and 12 in the seventh.
    let expected = ((6.0 * (0.99_f64 * 12.0 - 3.0).powi(2) + 0.12_f64.powi(2)) / 7.0).sqrt();
    let summary = Lab::new().run("{runs: 1, steps: 1, environment: baird, learner: {use: tdc, alpha: 0}, measure: {metrics: rmspbe}}").summary();
    assert_close(&summary.numbers("mean"), &[expected], 1e-12);
}

#[test]
fn a_generous_limit_on_episodes_is_solved_at_once() {
    let lab = Lab::new();
    for (problem, limit) in [
        ("environment: {use: random-walk, states: 1001}", "1e9"),
        ("environment: two-loop, gamma: 0.9", "1e12"),
    ] {
        let weights = |limit| {
            lab.solve(&format!("{{{problem}, max_episode_steps: {limit}}}")).numbers("weight")
        };
        assert_close(&weights(limit), &weights("null"), 1e-12);
    }
    // Twenty laps of five steps, and then states 0, and 1 or 5.
    let weights =
        lab.solve("{environment: two-loop, gamma: 0.9, max_episode_steps: 102}").numbers("weight");
    let visits = [21.0, 10.5, 10.0, 10.0, 10.0, 10.5, 10.0, 10.0, 10.0];
    assert_close(&weights, &visits.map(|it| it / 102.0), 1e-15);
}

#[test]
fn a_projection_does_not_depend_on_the_features_units() {
    let lab = Lab::new();
    let errors = |scale: f64| {
        lab.write(
            "f.csv",
            String::from_iter((1..=5).map(|at| format!("1,{}\n", f64::from(at) * scale))),
        );
        let problem =
            "environment: {use: random-walk, states: 5}, features: {use: file, file: f.csv}";
        let rest =
            "learner: {use: td-lambda, alpha: 0}, measure: {metrics: [rmspbe, fixed-point-error]}";
        lab.run(&format!("{{runs: 1, steps: 1, {problem}, {rest}}}")).summary().numbers("mean")
    };
    assert_close(&errors(1e13), &errors(1.0), 1e-12);
}

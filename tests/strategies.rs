//! Strategies on made-up losses, through their real library.

use std::sync::LazyLock;

use rand::{RngExt, SeedableRng};
use statrs::distribution::{ContinuousCDF, Normal};
use tdlab::plugins::loader::{SearchSetup, Strategy};
use tdlab::plugins::{Registry, Setting};
use tdlab_plugin_api::abi::{OWN_EXPERIENCE, Observation, Request, TRIALS};
use tdlab_plugin_api::{Generator, GridAxis, SearchGrid};

static REGISTRY: LazyLock<Registry> = LazyLock::new(|| Registry::load(&[]).unwrap());

fn start(name: &str, given: &[(&str, Setting)], candidates: u32, budget: u64) -> Strategy {
    start_with_flags(name, given, candidates, budget, 0)
}

fn start_with_flags(
    name: &str,
    given: &[(&str, Setting)],
    candidates: u32,
    budget: u64,
    flags: u32,
) -> Strategy {
    let plugin = REGISTRY.find(None, name).unwrap();
    let setting = |it: &tdlab_plugin_api::Parameter| {
        given
            .iter()
            .find(|given| given.0 == it.name.get())
            .map_or(Setting::default_of(it), |it| it.1.clone())
    };
    let values = Vec::from_iter((1..=candidates).map(f64::from));
    let grid = SearchGrid { axes: vec![GridAxis { name: "n".to_owned(), values }] };
    let search = SearchSetup { mode: TRIALS, grid: &grid, budget, seed: 3, flags };
    Strategy::new(plugin, &Vec::from_iter(plugin.parameters.iter().map(setting)), &search).unwrap()
}

/// Returns every request, and the choice.
fn play(mut strategy: Strategy, mut loss: impl FnMut(Request) -> f64) -> (Vec<Request>, u32) {
    let mut all = Vec::new();
    loop {
        let requests = strategy.ask().unwrap();
        if requests.is_empty() {
            return (all, strategy.recommend().unwrap().candidate);
        }
        strategy
            .tell(&Vec::from_iter(requests.iter().map(|&request| Observation {
                request,
                loss: loss(request),
                weight: 1.0,
            })))
            .unwrap();
        all.extend(requests);
    }
}

#[test]
fn ocba_allocates_as_in_chen_and_lees_example() {
    let mut ocba = start(
        "ocba",
        &[("n0", Setting::Number(2.0)), ("increment", Setting::Number(100.0))],
        5,
        1000,
    );
    for (candidate, (mean, variance, count)) in
        [(1.2, 3.3, 12), (2.1, 2.0, 6), (3.4, 4.5, 5), (4.87, 5.3, 5), (6.05, 6.9, 4)]
            .into_iter()
            .enumerate()
    {
        let reach = f64::sqrt(variance * (count - 1) as f64 / 2.0);
        let losses = [mean - reach, mean + reach].into_iter().chain([mean].repeat(count - 2));
        ocba.tell(&Vec::from_iter(losses.map(|loss| Observation {
            request: Request::new(candidate, 0),
            loss,
            weight: 1.0,
        })))
        .unwrap();
    }
    let requests = ocba.ask().unwrap();
    assert_eq!(
        [0, 1, 2, 3, 4]
            .map(|candidate| requests.iter().filter(|it| it.candidate == candidate).count()),
        [48, 38, 11, 2, 1]
    );
}

#[test]
fn ocba_is_right_as_often_as_that_of_sim_tools() {
    let (mut generator, normal, repeats) =
        (Generator::seed_from_u64(0), Normal::new(0.0, 6.0).unwrap(), 4000);
    for (budget, figure, error) in [(500, 0.928, 0.004), (1100, 0.991, 0.001)] {
        let search = |_: &u32| {
            play(start("ocba", &[], 10, budget), |it| {
                f64::from(it.candidate) + normal.inverse_cdf(generator.random())
            })
            .1 == 0
        };
        let share = (0..repeats).filter(search).count() as f64 / f64::from(repeats);
        assert!(
            (share - figure).abs()
                <= 4.0 * (share * (1.0 - share) / f64::from(repeats)).sqrt().hypot(error),
            "{share}"
        );
    }
}

#[test]
fn ocba_spends_exactly_its_budget_whatever_the_losses() {
    let losses: [fn(Request) -> f64; 5] = [
        |_| 1.0,
        |it| f64::from(it.candidate),
        |it| f64::from(it.place % 2),
        |it| if it.candidate == 0 { f64::INFINITY } else { f64::from(it.place % 7) },
        |it| 1e100 * f64::from(it.place % 3),
    ];
    for (loss, candidates, budget, paired) in
        itertools::iproduct!(losses, [1, 2, 6], [6, 61, 333], [false, true])
    {
        let search =
            || play(start("ocba", &[("paired", Setting::Flag(paired))], candidates, budget), loss);
        let (requests, choice) = search();
        assert_eq!(requests.len() as u64, budget);
        assert_eq!((requests, choice), search());
        assert!(candidates == 1 || loss(Request::new(choice as usize, 0)).is_finite());
    }
}

#[test]
fn searches_need_no_tuning_for_the_scale_or_the_place_of_the_minimum() {
    for (name, scale, best) in
        itertools::iproduct!(["sdpsa", "race"], [1e-9, 1.0, 1e12], [0, 5, 41, 59])
    {
        // Noise that a stream shares, and a cliff of divergence beyond the minimum.
        let loss = |it: Request| match it.candidate {
            candidate if candidate > best + 9 => f64::INFINITY,
            candidate => {
                scale
                    * (f64::from(candidate.abs_diff(best)).powf(1.5)
                        + 50.0 * f64::from(it.place % 5))
            }
        };
        assert_eq!(play(start(name, &[], 60, 600), loss).1, best, "{name} at {scale}");
    }
}

#[test]
fn printed_sdpsa_follows_equations_4_and_5() {
    let numbers = [
        ("start", 5.0),
        ("delta", 1.0),
        ("a", 3.0),
        ("a_power", 1.0),
        ("b", 0.5),
        ("b_power", 0.0),
    ];
    let given = Vec::from_iter(
        numbers
            .map(|(name, value)| (name, Setting::Number(value)))
            .into_iter()
            .chain([("update", Setting::Text("printed".into()))]),
    );
    // Y = 1, so n = 5 - 3 = 2; Y = 2, so n = 2 + 1.5 × 2 = 5; Y = 4, so n = 5 - 4 = 1.
    let mut losses = [2.0, 3.0, 6.0].into_iter();
    let (requests, choice) = play(start("sdpsa", &given, 9, 3), |_| losses.next().unwrap());
    assert_eq!(
        (Vec::from_iter(requests.iter().map(|it| it.candidate + 1)), choice + 1),
        (vec![6, 1, 6], 1)
    );
}

#[test]
fn race_steps_back_from_a_candidate_beside_rare_disasters() {
    // Ordinary losses fall with the candidate, but from the fourth on a growing share are disasters.
    let losses = |seed: u64| {
        move |it: Request| {
            let mut generator = Generator::seed_from_u64(seed << 32 | u64::from(it.place));
            let risk = 0.02 * (f64::from(it.candidate) - 2.0);
            let disaster = if generator.random::<f64>() < risk { 1e5 } else { 0.0 };
            100.0 - f64::from(it.candidate) + generator.random::<f64>() + disaster
        }
    };
    let for_control = || start_with_flags("race", &[], 6, 200, OWN_EXPERIENCE);
    let choices = (0..100).map(|seed| play(for_control(), losses(seed)).1);
    let risky = choices.filter(|&choice| choice > 2).count();
    assert!(risky <= 25, "{risky}");
}

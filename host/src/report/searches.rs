//! Figures of strategies: where their recommendation went, what that cost, and where the budget went.

use std::collections::HashMap;

use anyhow::Result;
use itertools::Itertools;

use super::figure::{Axis, Figure, Kind, MOST_SERIES, Point, Series};
use crate::analysis::{Average, Reference, search_groups};
use crate::format::Role;
use crate::protocol::{Mode, Selection};
use crate::record::Stage;
use crate::results::{Detail, Order, Results};

const MOST_GROUPS: usize = 6;
const MOST_MARKS: usize = 200;

/// One configuration's searches, over its runs.
#[derive(Default)]
struct Paths {
    /// At each mark, how many runs recommended each candidate.
    votes: Vec<Vec<u32>>,
    /// At each mark, the error of the recommendation.
    errors: Average,
    allocation: Average,
}

pub fn figures(results: &Results) -> Result<Vec<Figure>> {
    let (manifest, Some(selection)) = (&results.manifest, &results.manifest.protocol.selection)
    else {
        return Ok(Vec::new());
    };
    let groups = search_groups(results).into_iter().take(MOST_GROUPS).collect_vec();
    let marks = selection.marks(&manifest.protocol);
    let stride = marks.len().div_ceil(MOST_MARKS);
    let shown = groups
        .iter()
        .flat_map(|(first, all)| all.iter().take(MOST_SERIES).map(move |&index| (index, *first)));
    let errors_of = |first| {
        Reference::new(results, first, selection).tallies.iter().map(|it| it.mean(0)).collect_vec()
    };
    let mut paths: HashMap<_, _> =
        shown.map(|(index, first)| (index, (errors_of(first), Paths::default()))).collect();
    results.store(Stage::Study).for_each(Order::ByRun, Detail::Whole, |record| {
        if let Some(((errors, paths), search)) =
            paths.get_mut(&record.id.configuration).zip(record.search.as_ref())
        {
            let chosen = search.path.iter().step_by(stride).map(|&value| selection.position(value));
            paths.votes.resize(chosen.len(), vec![0; errors.len()]);
            paths
                .votes
                .iter_mut()
                .zip(chosen.clone())
                .for_each(|(votes, candidate)| votes[candidate] += 1);
            paths.errors.add(chosen.map(|candidate| errors[candidate]));
            paths
                .allocation
                .add(search.allocation.iter().map(|trials| 100.0 * trials / search.trials as f64));
        }
        Ok(())
    })?;

    let marks = marks.into_iter().step_by(stride).map(|mark| mark as f64).collect_vec();
    let mut figures = vec![reference_figure(results, selection, &groups)];
    for (first, all) in &groups {
        let paths =
            all.iter().filter_map(|index| Some((*index, &paths.get(index)?.1))).collect_vec();
        figures.extend(group_figures(
            results,
            selection,
            &Reference::new(results, *first, selection),
            &marks,
            &paths,
        ));
    }
    figures.retain(|figure| figure.points().next().is_some());
    Ok(figures)
}

fn setting(results: &Results, configuration: usize) -> String {
    let setting = results.manifest.describe(configuration, &Role::OF_SETTING);
    if setting.is_empty() {
        results.manifest.configurations[configuration].learner.clone()
    } else {
        setting
    }
}

fn reference_figure(
    results: &Results,
    selection: &Selection,
    groups: &[(usize, Vec<usize>)],
) -> Figure {
    let series = |(colour, (first, all)): (usize, &(usize, Vec<usize>))| {
        let tallies =
            selection.candidates.iter().zip(Reference::new(results, *first, selection).tallies);
        Series::new(
            setting(results, all[0]),
            colour,
            tallies.map(|(&x, it)| Point::with_error(x, (it.mean(0), it.standard_error(0)))),
        )
    };
    let name = &selection.parameter;
    Figure {
        name: format!("error-against-{name}"),
        caption: format!(
            "Every {name} held fixed: the sweep that regret is measured against. Bars are one standard error."
        ),
        x: Axis::for_values(name, &selection.candidates),
        y: format!("mean {}", results.manifest.protocol.metrics[0]),
        kind: Kind::Sweep,
        family: None,
        series: groups.iter().enumerate().map(series).collect(),
    }
}

fn group_figures(
    results: &Results,
    selection: &Selection,
    reference: &Reference<'_>,
    marks: &[f64],
    paths: &[(usize, &Paths)],
) -> Vec<Figure> {
    let (protocol, name, setting) =
        (&results.manifest.protocol, &selection.parameter, setting(results, paths[0].0));
    let budget = Axis::linear(if selection.mode != Mode::Trials {
        protocol.length.unit.to_string()
    } else {
        "trials".to_owned()
    });
    let figure =
        |stem: &str, caption: &str, x: &Axis, y: String, points: &dyn Fn(&Paths) -> Vec<Point>| {
            let series = |(colour, &(index, paths)): (usize, &(usize, &Paths))| {
                let label = format!(
                    "{} {}",
                    results.manifest.configurations[index].label,
                    results.manifest.describe(index, &[Role::Strategy])
                );
                Series::new(label.trim_end(), colour, points(paths))
            };
            let series = paths
                .iter()
                .enumerate()
                .map(series)
                .filter(|series| !series.points.is_empty())
                .collect();
            let (name, caption) =
                (format!("{stem}-{setting}"), format!("With {setting}: {caption}"));
            Figure { name, caption, x: x.clone(), y, kind: Kind::Curves, family: None, series }
        };
    let quartiles = |(&x, votes): (&f64, &Vec<u32>)| {
        let total = f64::from(votes.iter().sum::<u32>());
        let [low, y, high] = [0.25, 0.5, 0.75].map(|share| {
            let mut so_far = votes
                .iter()
                .scan(0.0, |sum, &count| Some(*sum + f64::from(count)).inspect(|it| *sum = *it));
            selection.candidates[so_far.position(|sum| sum >= share * total).unwrap_or(0)]
        });
        Point { x, y, low, high }
    };
    let errors = |paths: &Paths| {
        marks
            .iter()
            .zip(paths.errors.points())
            .map(|(&x, it)| Point::with_error(x, it))
            .collect_vec()
    };
    let regret = |it: Point| Point {
        y: reference.regret(it.y),
        low: reference.regret(it.low),
        high: reference.regret(it.high),
        ..it
    };
    let shares = |paths: &Paths| {
        selection
            .candidates
            .iter()
            .zip(paths.allocation.points())
            .map(|(&x, it)| Point::with_error(x, it))
            .collect()
    };
    let (metric, candidates) = (protocol.metrics[0], Axis::for_values(name, &selection.candidates));
    let mut figures = vec![
        figure(
            "path",
            "the median recommendation, with a band between the quartiles.",
            &budget,
            format!("recommended {name}"),
            &|it| marks.iter().zip(&it.votes).map(quartiles).collect(),
        ),
        figure(
            "allocation",
            "where the budget went.",
            &candidates,
            "share of the budget, %".to_owned(),
            &shares,
        ),
    ];
    // Online, the learning curves already show what following the recommendation gives.
    if selection.mode == Mode::Trials {
        let band = "with a band of one standard error.";
        figures.insert(
            1,
            figure(
                "error",
                &format!("the error of the recommendation, {band}"),
                &budget,
                format!("mean {metric}"),
                &errors,
            ),
        );
        figures.insert(
            2,
            figure(
                "regret",
                &format!("its excess over the best candidate's, {band}"),
                &budget,
                "regret, %".to_owned(),
                &|it| errors(it).into_iter().map(regret).collect(),
            ),
        );
    }
    figures
}

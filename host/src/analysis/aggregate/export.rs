//! `overall.csv`: each entry's overall score, and then its mean on each problem.

use anyhow::Result;
use itertools::Itertools;

use super::{Row, Score};
use crate::analysis::comparison::Comparison;
use crate::analysis::leaderboard::Standing;
use crate::results::Csv;
use crate::text::exact;

#[rustfmt::skip]
const HEADER: [&str; 14] = [
    "label", "rank", "score", "low", "high", "verdict",
    "shared_rank", "shared_score", "shared_low", "shared_high", "shared_verdict", "shared_settings",
    "metric", "normalisation",
];

/// `None` if there is only one problem.
pub fn to_csv(comparison: &Comparison) -> Result<Option<String>> {
    let of_strategies = comparison.overall.iter().flat_map(|board| &board.standings);
    let of_strategies = of_strategies.map(strategy_row).collect_vec();
    let (rows, normalisation) = match &comparison.aggregate {
        Some(aggregate) => (&aggregate.rows, "share of runs beaten"),
        None if of_strategies.is_empty() => return Ok(None),
        None => (&of_strategies, "mean weighted by 1/best"),
    };
    let metric = comparison.ranking.metric;
    let boards = &comparison.problems;
    let by_label = boards.iter().map(|board| board.by_label()).collect_vec();

    let text = Csv::to_text(|csv| {
        let problems = boards.iter().map(|board| format!("on {}", board.problem));
        csv.text_row(&HEADER.map(str::to_owned).into_iter().chain(problems).collect_vec())?;
        for row in rows {
            let mut cells = vec![row.label.clone()];
            cells.extend(score_cells(row.tuned));
            cells.extend(score_cells(row.shared));
            cells.push(row.shared_settings.clone());
            cells.push(comparison.ranking.to_string());
            cells.push(normalisation.to_owned());
            for standings in &by_label {
                let standing = standings.get(row.label.as_str());
                let mean = standing.map_or(f64::NAN, |standing| metric.for_table(standing.mean));
                cells.push(exact(mean));
            }
            csv.text_row(&cells)?;
        }
        Ok(())
    })?;
    Ok(Some(text))
}

fn strategy_row(standing: &Standing) -> Row {
    let &Standing { rank, mean, interval, verdict, ref contender, .. } = standing;
    let mean = if rank.is_some() { mean } else { f64::NAN };
    Row {
        label: contender.label.clone(),
        tuned: Score { rank, mean, interval, verdict },
        shared_settings: String::new(),
        shared: Score::NOT_RUN,
    }
}

fn score_cells(Score { rank, mean, interval, verdict }: Score) -> [String; 5] {
    let rank = rank.map_or_default(|rank| rank.to_string());
    [rank, exact(mean), exact(interval.low), exact(interval.high), verdict.to_string()]
}

//! The entries of one folder or several, side by side on each problem.

use std::collections::HashSet;

use anyhow::Result;
use itertools::Itertools;

use super::aggregate::{Aggregate, OverallScores};
use super::contender::{Contender, contenders};
use super::leaderboard::Leaderboard;
use super::overall::overall_leaderboards;
use super::problems::{ProblemNamer, compare_values};
use super::reference::{TrialsToNearBest, judging_runs, trials_to_near_best};
use super::remarks::Remarks;
use super::scoring::Scorer;
use crate::error::refuse;
use crate::ranking::Ranking;
use crate::results::Results;
use crate::text;

pub struct Comparison {
    pub ranking: Ranking,
    /// Of strategies, over all the problems.
    pub overall: Vec<Leaderboard>,
    /// Otherwise, over all the problems if there are several.
    pub(super) aggregate: Option<Aggregate>,
    pub problems: Vec<Leaderboard>,
    pub remarks: Remarks,
    pub(super) trials_by_folder: Vec<TrialsToNearBest>,
}

impl Comparison {
    pub fn new(folders: &[&Results], baseline: Option<&str>) -> Result<Self> {
        let ranking = folders[0].manifest.protocol.ranking;
        let metric = ranking.metric;
        let trials_by_folder: Vec<_> =
            folders.iter().map(|results| trials_to_near_best(results)).try_collect()?;
        let groups = contenders_by_problem(folders, &trials_by_folder)?;
        if let Some(label) = baseline {
            check_label(label, &groups)?;
        }
        let mut problems = Vec::new();
        let mut names = HashSet::new();
        for group in groups {
            let name = take_free_name(&group[0].problem.text, &mut names);
            problems.push(Leaderboard::new(name, group, metric, baseline)?);
        }
        let mut overall = Vec::new();
        if folders.iter().all(|results| results.manifest.protocol.selection.is_some()) {
            overall = overall_leaderboards(&problems, metric, baseline)?;
        }
        let aggregate = (overall.is_empty() && problems.len() > 1)
            .then(|| Aggregate::new(&problems, ranking, baseline));
        let mut remarks = Remarks::new(folders, &problems, &overall)?;
        if let Some(aggregate) = &aggregate {
            remarks.notes.extend(aggregate.notes(problems.len()));
        }
        Ok(Self { ranking, overall, aggregate, problems, remarks, trials_by_folder })
    }

    /// Any overall answer, and then each problem's.
    pub fn leaderboards(&self) -> impl Iterator<Item = &Leaderboard> {
        self.overall.iter().chain(&self.problems)
    }

    pub(super) fn telling_aggregate(&self) -> Option<&Aggregate> {
        self.aggregate.as_ref().filter(|aggregate| aggregate.is_telling())
    }

    /// From best to worst. Empty with one problem or one entry, and for strategies.
    pub fn overall_scores(&self) -> Vec<OverallScores<'_>> {
        self.telling_aggregate().into_iter().flat_map(Aggregate::scores).collect()
    }

    /// By the overall answer, or else by the first problem's.
    pub fn labels_best_first(&self) -> Vec<&str> {
        let overall = self.overall_scores().into_iter().map(|entry| entry.label);
        let contenders = self.leaderboards().flat_map(Leaderboard::contenders);
        overall.chain(contenders.map(|contender| contender.label.as_str())).unique().collect()
    }

    /// Whether any entry's winner was picked from several configurations.
    pub fn has_sweep(&self) -> bool {
        let mut contenders = self.problems.iter().flat_map(Leaderboard::contenders);
        contenders.any(|contender| contender.tuning.is_sweep())
    }
}

/// The problems are in the order of their values, whatever order the scenario gave.
fn contenders_by_problem(
    folders: &[&Results],
    trials_by_folder: &[TrialsToNearBest],
) -> Result<Vec<Vec<Contender>>> {
    let namer = ProblemNamer::new(folders)?;
    // To be paired, all must be judged by the same runs of a reference sweep, or none may be.
    let reference_runs = folders.iter().map(|results| judging_runs(results)).min().unwrap_or(0);
    let mut all = Vec::new();
    for (folder, results) in folders.iter().enumerate() {
        let scorer = Scorer::new(results, reference_runs);
        all.extend(contenders(folder, &scorer, &namer, &trials_by_folder[folder])?);
    }
    let by_key = all.into_iter().into_group_map_by(|contender| contender.problem.key.clone());
    let mut groups = by_key.into_values().collect_vec();
    groups.sort_by(|a, b| {
        let ours = &a[0].problem;
        let theirs = &b[0].problem;
        let by_name = (&ours.text, &ours.key).cmp(&(&theirs.text, &theirs.key));
        compare_values(&ours.values, &theirs.values).then(by_name)
    });
    for group in &mut groups {
        distinguish_labels(group, folders);
    }
    Ok(groups)
}

/// Two problems may be called the same, as when their files of features are.
fn take_free_name(wanted: &str, taken: &mut HashSet<String>) -> String {
    let name = text::numbered(wanted, " #").find(|name| !taken.contains(name)).unwrap_or_default();
    taken.insert(name.clone());
    name
}

/// Adds its folder to each label that another folder has too.
fn distinguish_labels(contenders: &mut [Contender], folders: &[&Results]) {
    let labels = contenders.iter().map(|contender| contender.label.clone());
    let shared: HashSet<String> = labels.duplicates().collect();
    for contender in contenders {
        if shared.contains(&contender.label) {
            let folder = folders[contender.folder].folder.display();
            contender.label = format!("{} ({folder})", contender.label);
        }
    }
}

fn check_label(label: &str, groups: &[Vec<Contender>]) -> Result<()> {
    let labels = groups.iter().flatten().map(|contender| contender.label.as_str());
    if !labels.clone().contains(&label) {
        refuse!("no entry is labelled `{label}`; {}", text::suggestion(label, labels.unique()));
    }
    Ok(())
}

//! The docs and the bundled scenarios do what they say.

use std::fs;

use itertools::Itertools;

use crate::support::*;

/// The fenced blocks in one language.
pub fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    page.split("```")
        .skip(1)
        .step_by(2)
        .filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n'))
        .collect()
}

fn pages() -> Vec<(String, String)> {
    let paths = ["docs", "docs/plugins"]
        .into_iter()
        .flat_map(|folder| files_in(format!("{ROOT}/{folder}")));
    let paths = paths
        .chain([format!("{ROOT}/README.md").into()])
        .filter(|path| path.extension().is_some_and(|it| it == "md"));
    paths.map(|path| (path.display().to_string(), fs::read_to_string(path).unwrap())).collect()
}

/// Runs a scenario in small.
fn runs(lab: &Lab, scenario: &str) {
    let search = if scenario.contains("budget:") {
        "--set select.budget=160 --set select.reference_runs=2"
    } else {
        ""
    };
    lab.run_with(scenario, &format!("--set runs=2 {search}"));
}

/// Writes the files that a page shows side by side, under their names.
fn write_tables_shown(lab: &Lab, page: &str) {
    let shown = blocks(page, "text").into_iter().find(|block| block.starts_with("model.csv"));
    let (names, rows) = shown.unwrap().split_once("\n\n").unwrap();
    for (position, name) in names.split_whitespace().enumerate() {
        let mut lines = rows.lines().filter_map(|row| row.split_whitespace().nth(position));
        lab.write(name, lines.join("\n"));
    }
}

#[test]
fn every_bundled_scenario_runs() {
    let lab = Lab::new();
    let listing = lab.tdlab("example").ok();
    for path in files_in(format!("{ROOT}/scenarios")) {
        let name = path.file_stem().unwrap().to_str().unwrap();
        assert!(listing.contains(name));
        runs(&lab, &lab.tdlab(&format!("example {name}")).ok());
    }
}

#[test]
fn every_scenario_in_the_docs_runs() {
    let lab = Lab::new();
    lab.write("lake.csv", data("frozen-lake.csv")).write("log.csv", data("walk-episodes.csv"));
    write_tables_shown(&lab, &fs::read_to_string(format!("{ROOT}/docs/your-data.md")).unwrap());
    // Their scenarios need plugins or Python: see authoring.rs and python/test_manual.py.
    let is_apart = |path: &str| path.ends_with("writing-plugins.md") || path.ends_with("python.md");
    let pages = pages().into_iter().filter(|page| !is_apart(&page.0)).collect_vec();
    let scenarios = pages.iter().flat_map(|page| blocks(&page.1, "yaml")).collect_vec();
    assert!(scenarios.len() > 25);
    scenarios.into_iter().for_each(|scenario| runs(&lab, scenario));
}

#[test]
fn every_plugin_is_documented_with_its_current_parameters() {
    let lab = Lab::new();
    let listing = lab.tdlab("plugin list").ok();
    let plugins = listing.lines().map(|line| line.split_whitespace().next_tuple().unwrap());
    let page_of = |(kind, name): (&str, _)| {
        let acts = lab.tdlab(&format!("plugin show {name}")).ok().contains("For control");
        let kind = if acts { "control-learner".to_owned() } else { kind.replace("gy", "gie") };
        (format!("docs/plugins/{kind}s.md"), name)
    };
    for (path, names) in plugins.map(page_of).into_group_map::<String, &str>() {
        let mut page = fs::read_to_string(format!("{ROOT}/{path}")).unwrap();
        for name in names {
            let section = page
                .find(&format!("\n## {name}\n"))
                .unwrap_or_else(|| panic!("{name} is not in {path}"));
            let start = section
                + page[section..].find("**Parameters**\n\n").unwrap()
                + "**Parameters**\n\n".len();
            let end = start + page[start..].find("\n**Source").unwrap();
            // What all learners share is described once, at the top of their page.
            let table = lab.tdlab(&format!("plugin show {name} --markdown")).ok();
            let own = table
                .lines()
                .filter(|row| !row.starts_with("| alpha") && !row.starts_with("| initial"))
                .collect_vec();
            page.replace_range(
                start..end,
                &if own.len() == 2 {
                    "None of its own.\n".to_owned()
                } else {
                    own.join("\n") + "\n"
                },
            );
        }
        assert_current(&path, &page);
    }
}

#[test]
fn links_between_pages_lead_somewhere() {
    for (path, page) in pages() {
        for link in page
            .split("](")
            .skip(1)
            .map(|rest| rest.split([')', '#']).next().unwrap())
            .filter(|link| !link.contains(':'))
        {
            assert!(
                std::path::Path::new(&path).parent().unwrap().join(link).exists(),
                "{path} links to {link}"
            );
        }
    }
}

#[test]
fn the_schema_and_completions_know_the_loaded_plugins_and_commands() {
    let lab = Lab::new();
    let schema: serde_json::Value =
        serde_json::from_str(&lab.tdlab(&format!("schema {}", faulty())).ok()).unwrap();
    let forms = schema["properties"]["learner"]["anyOf"][0]["anyOf"].as_array().unwrap();
    let level = &forms
        .iter()
        .find(|it| it["properties"]["use"]["const"] == "faulty-learner")
        .unwrap()["properties"]["level"];
    assert_eq!(
        (&level["default"], &level["anyOf"][0]["anyOf"][0]["maximum"]),
        (&1.into(), &9.0.into())
    );
    assert_mentions(&lab.tdlab("completions bash").ok(), &["submit", "--dry-run"]);
}

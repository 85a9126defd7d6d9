//! The report: its figures, and the page in a real browser.

use std::process::Command;

use crate::support::*;

const SWEEP: &str = "{runs: 5, steps: 3000, environment: continuing-random-walk, learner: {use: differential-td-lambda, label: '</script><b>', alpha: [0.1, 0.5, 9], eta: [0.001, 0.01, 0.1, 1], lambda: [0, 0.9]}}";

#[test]
fn every_figure_is_a_file_with_its_data_and_report_rebuilds_them() {
    let lab = Lab::new();
    let study = lab.run(SWEEP);
    let (page, figures) = (study.read("report.html"), files_in(study.folder.join("figures")));
    for name in [
        "curves-rmsve-tvr",
        "sensitivity-eta",
        "family-eta-alpha",
        "heat-map-alpha-lambda",
        "values",
    ] {
        assert!(
            study.read(&format!("figures/{name}.svg")).starts_with("<svg") && page.contains(name)
        );
    }
    let (drawn, summary) = (study.table("figures/sensitivity-alpha.csv"), study.summary());
    let best = summary.with("alpha", 0.5).numbers("mean").into_iter().fold(f64::MAX, f64::min);
    assert_eq!(
        drawn
            .with("series", "</script><b>, best over the rest")
            .with("alpha", 0.5)
            .number("mean rmsve-tvr"),
        best
    );
    assert!(study.read("figures/sensitivity-alpha.svg").contains("diverged"));

    std::fs::remove_dir_all(study.folder.join("figures")).unwrap();
    lab.tdlab(&format!("report {}", study.name)).ok();
    assert_eq!(
        (study.read("report.html"), files_in(study.folder.join("figures"))),
        (page, figures)
    );
}

#[test]
fn a_search_has_figures_of_its_path_regret_and_budget() {
    let study = Lab::new().run("{runs: 9, episodes: 10, environment: random-walk, learner: n-step-td, select: {parameter: n, among: [1, 8, 64, 512], budget: 200}, strategy: [equal, {use: sdpsa, start: 1}]}");
    let figure = |name: &str, label: &str| {
        study.table(&format!("figures/{name}-n-step-td.csv")).with("series", label)
    };
    assert_eq!(figure("allocation", "equal").numbers("share of the budget, %"), [25.0; 4]);
    assert_eq!(figure("path", "sdpsa").with("trials", 0).number("recommended n"), 1.0);
    let regret = study.table("strategies.csv").with("label", "sdpsa").number("regret");
    assert_close(
        &figure("regret", "sdpsa").with("trials", 200).numbers("regret, %"),
        &[regret],
        1e-9,
    );
}

/// Loads a page, and returns what its console said and the page as its scripts left it.
fn browse(lab: &Lab, browser: &str, page: &str) -> (Vec<String>, String) {
    let mut command = lab.write("page.html", page).program(browser);
    command.args([
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
    ]);
    command.args([
        "--disable-component-update",
        "--disable-sync",
        "--enable-logging=stderr",
        "--dump-dom",
    ]);
    // Chromium will not start as root with its sandbox on.
    if Command::new("id").arg("-u").output().is_ok_and(|it| it.stdout == b"0\n") {
        command.arg("--no-sandbox");
    }
    let ended = Ended::of(
        command
            .arg(format!("--user-data-dir={}", lab.path("profile").display()))
            .arg(lab.path("page.html")),
    );
    (
        ended.stderr.lines().filter(|line| line.contains("CONSOLE")).map(str::to_owned).collect(),
        ended.ok(),
    )
}

#[test]
fn in_a_browser_the_page_sorts_and_filters_with_no_error_or_request() {
    let names = ["chromium", "chromium-browser", "google-chrome"];
    let Some(browser) = names.into_iter().find(|name| {
        Command::new(name).arg("--version").output().is_ok_and(|it| it.status.success())
    }) else {
        return skipped("the browser test: no Chromium is on PATH");
    };
    let lab = Lab::new();
    let page = lab.run(SWEEP).read("report.html");
    let user = "<script>addEventListener('load', () => {
        const shown = (column) => [...document.querySelectorAll('#configurations tbody tr')].filter((row) => row.offsetHeight).map((row) => row.cells[column].innerText);
        const input = document.getElementById('filter'), eta = document.querySelectorAll('#configurations th button')[3], seen = [shown(0).length];
        input.value = 'alpha<1 lambda=0.90 script';
        input.dispatchEvent(new Event('input'));
        for (const _ of [1, 2]) { eta.click(); seen.push(shown(3).join()); }
        document.title = [...seen, performance.getEntriesByType('resource').length, document.querySelectorAll('b').length].join(' ');
    })</script>";
    let (console, dom) = browse(&lab, browser, &format!("{page}{user}"));
    assert_eq!(console, [""; 0]);
    assert_mentions(
        &dom[..1000],
        &[
            "<title>24 0.001,0.001,0.01,0.01,0.1,0.1,1,1 1,1,0.1,0.1,0.01,0.01,0.001,0.001 0 0</title>",
        ],
    );
    // The page's policy turns any request into a console error, so the test above would see both.
    assert_eq!(
        browse(&lab, browser, &format!("{page}<img src='other.png'><script>missing()</script>"))
            .0
            .len(),
        2
    );
}

//! Folders that a release stored open whole, and running into one destroys nothing.

use crate::support::*;

#[track_caller]
fn assert_opens_whole(lab: &Lab, folder: &str, fixture: &str) {
    assert_mentions(&lab.tdlab(&format!("status {folder}")).ok(), &["12 done, 0 missing"]);
    let compared = lab.tdlab(&format!("compare {folder} --format csv")).ok();
    lab.tdlab(&format!("report {folder}")).ok();
    let read = |file: &str| lab.read(&format!("{folder}/{file}"));
    assert_eq!(compared, read("comparison.csv"));
    for file in ["summary.csv", "selections.csv", "weights.csv", "curves.csv"] {
        assert_eq!(read(file), data(&format!("{fixture}/{file}")), "{file}");
    }
    let sound = |text: String| Rows::parse(&text).with("alpha", 0.4);
    let stored = sound(data(&format!("{fixture}/strategies.csv")));
    let rebuilt = sound(read("strategies.csv"));
    for column in ["choice", "best", "error", "regret", "chose_best", "trials", "steps", "seconds"]
    {
        assert_close(&rebuilt.numbers(column), &stored.numbers(column), 1e-12);
    }
    let compared = Rows::parse(&compared);
    let of_problem = |name: &str| compared.with("problem", name);
    assert_eq!(of_problem("random-walk alpha=0.4").numbers("mean"), rebuilt.numbers("error"));
    assert_eq!(of_problem("random-walk alpha=1e60").texts("verdict"), ["diverged"; 2]);
    assert!(lab.path(&format!("{folder}/figures/values-random-walk-alpha-0.4.svg")).exists());
}

#[test]
fn folders_of_each_format_open_whole() {
    let lab = Lab::new();
    for fixture in ["format-1", "format-2"] {
        lab.copy_fixture(fixture, fixture);
        assert_opens_whole(&lab, fixture, fixture);

        // The tables are made from the runs, not carried over.
        for table in files_in(lab.path(fixture)) {
            if table.extension().is_some_and(|extension| extension == "csv") {
                std::fs::remove_file(table).unwrap();
            }
        }
        assert_opens_whole(&lab, fixture, fixture);
    }
    lab.write("o/manifest.json", "{\"format\": 3}")
        .tdlab("status o")
        .fails(2, &["format 3", "upgrade"]);
}

#[test]
fn running_into_a_folder_of_format_1_keeps_its_study_whole() {
    let lab = Lab::new();
    lab.copy_fixture("format-1", "o");
    lab.write("o/claims/1.json", data("format-1/manifest.json")).write("o/notes.txt", "mine");
    lab.write("o/events.jsonl", r#"{"event":"progress","stage":"study","runs":1.0}"#);
    let before = contents(&lab.path("o"));
    lab.write("s.yaml", "{runs: 2, episodes: 5, environment: random-walk, learner: td-lambda}");
    lab.tdlab("run s.yaml --out o").ok();
    lab.tdlab("run s.yaml --out new").ok();
    lab.assert_shows_the_same("o", "new");

    let mut kept = contents(&lab.path("o/archive/format-1"));
    kept.insert("notes.txt".into(), lab.read("o/notes.txt").into());
    assert!(kept == before, "{:?}", kept.keys());
    lab.tdlab("compare o o/archive/format-1")
        .fails(2, &["an earlier tdlab made o/archive/format-1"]);
    assert_mentions(&lab.tdlab("status o/archive/format-1").ok(), &["12 done, 0 missing"]);
    // A report adds files, which `prune` would leave.
    for (path, bytes) in contents(&lab.path("o/archive/format-1")) {
        lab.write(&format!("copy/{}", path.display()), bytes);
    }
    assert_opens_whole(&lab, "copy", "format-1");
    lab.tdlab("prune o").ok();
    assert!(!lab.path("o/archive").exists());
}

#[test]
fn a_report_keeps_the_tables_of_format_1_which_may_have_been_edited() {
    let lab = Lab::new();
    lab.copy_fixture("format-1", "o");
    lab.write("o/summary.csv", "mine");
    for _ in 0..2 {
        assert_opens_whole(&lab, "o", "format-1");
        assert_eq!(lab.read("o/old-tables/summary.csv"), "mine");
    }
}

//! Tables that are fit to paste.

use itertools::Itertools;

use crate::support::*;

#[test]
fn no_name_or_number_is_broken_and_every_row_has_its_label() {
    let label = "a-very-long-label-with-hyphens-that-must-stay-in-one-piece";
    let study = Lab::new().run(&format!(
        "{{runs: 3, steps: 100, environment: random-walk, learner: [{{use: gtd2, alpha: 0}}, \
         {{use: tdc, label: {label}, alpha: [2^-4, 2^-5], beta: [2^-18, 2^-17, 2^-16], lambda: [63/64, 31/32]}}]}}"
    ));
    let words = study.stdout.split_whitespace().collect_vec();
    assert!(words.iter().filter(|&&word| word == label).count() > 10, "{}", study.stdout);
    let settings = study.table("comparison.csv").with("label", label).texts("settings").join("");
    assert!(settings.split(' ').all(|setting| words.contains(&setting)), "{}", study.stdout);
}

#[test]
fn an_interval_has_the_digits_to_tell_its_ends_apart() {
    let lab = Lab::new();
    lab.run(
        "{runs: 200, steps: 100, environment: random-walk, learner: [{use: td-lambda, alpha: 0.001}, {use: tdc, alpha: 0.001, initial: 2}]}",
    );
    let table = lab.tdlab("compare study-1 --format markdown").ok();
    let intervals =
        table.split('[').skip(1).map(|rest| rest.split(']').next().unwrap()).collect_vec();
    assert_eq!(intervals.len(), 3);
    assert!(intervals.iter().all(|ends| !ends.split(", ").all_equal()), "{table}");
}

#[test]
fn a_message_shows_the_difference_that_it_names() {
    let lab = Lab::new();
    for last in [0.98, 0.99] {
        let gammas = (10..40).map(|percent| f64::from(percent) / 100.0).chain([last]).join(", ");
        lab.run(&format!(
            "{{runs: 1, steps: 9, environment: random-walk, gamma: [{gammas}], learner: tdc}}"
        ));
    }
    lab.tdlab("compare study-1 study-2").fails(2, &["0.98]", "0.99]"]);
}

#[test]
fn latex_compiles_with_any_label() {
    if !works("pdflatex", &["--version"]) {
        return skipped("LaTeX, which needs pdflatex");
    }
    let characters =
        (' '..'\u{400}').chain('\u{2000}'..'\u{2300}').chain("中😀".chars()).collect_vec();
    let mut labels = characters.chunks(40).map(String::from_iter).collect_vec();
    labels.extend(["Q(σ)", "[1]", "*", "x²³₁", "\\input{nothing}"].map(str::to_owned));
    let learners = labels.iter().map(|label| {
        let escaped = label.chars().map(|character| format!("\\U{:08X}", u32::from(character)));
        format!("{{use: tdc, label: \"{}\"}}", escaped.format(""))
    });
    let lab = Lab::new();
    lab.run(&format!(
        "{{runs: 2, steps: 9, environment: [random-walk, boyan-chain], learner: [{}]}}",
        learners.format(", ")
    ));
    let tables = lab.tdlab("compare study-1 --format latex").ok();
    assert!(tables.contains(r"Q($\sigma$)"));
    let preamble = r"\documentclass{article}\usepackage{booktabs}\begin{document}";
    lab.write("t.tex", format!("{preamble}\n{tables}\\end{{document}}\n"));
    Ended::of(lab.program("pdflatex").args([
        "-halt-on-error",
        "-interaction=nonstopmode",
        "t.tex",
    ]))
    .ok();
}

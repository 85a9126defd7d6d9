//! Extensions, from Rust and from C. A plugin that cannot be served stops nothing else.

use std::fs;

use crate::abi::C_LEARNER;
use crate::support::*;

/// The plugins of `plugins/extended` that are skipped, each with its cause.
const SKIPPED: [(&str, &str); 5] = [
    ("needs-unknown", "requires the extension `example.org/teleport/1`"),
    ("needs-unknown-of-host", "requires the extension `example.org/teleport/1`"),
    ("needs-wrong", "required extension `tdlab/citation/1` has other types"),
    ("needs-wrong-of-host", "required extension `tdlab/supported/1` has other types"),
    ("tableless", "has no table"),
];

fn scenario(environment: &str) -> String {
    format!(
        "{{runs: 1, episodes: 2, environment: {environment}, learner: {{use: td-lambda, alpha: 0.5}}}}"
    )
}

#[test]
fn the_host_shows_a_citation_and_ignores_one_of_the_wrong_layout() {
    let lab = Lab::new();
    let show = |name: &str| lab.tdlab(&format!("plugin show {name} {}", loading("extended")));
    assert_mentions(&show("cited").ok(), &["Source: Nobody, Sevens (2007)."]);
    assert_mentions(&show("sdpsa").ok(), &["Source: Mandal and Bhatnagar"]);
    let wrong = show("offers-wrong");
    assert_mentions(&wrong.stderr, &["`offers-wrong`", "`tdlab/citation/1` is ignored"]);
    assert!(!wrong.ok().contains("Source"));
}

#[test]
fn a_plugin_that_cannot_be_served_is_skipped_and_its_neighbours_run() {
    let lab = Lab::new();
    let plugins = loading("extended");
    for name in ["cited", "needs-host", "offers-wrong"] {
        // Two updates by half take the error from 7 to a quarter of that.
        assert_eq!(lab.run_with(&scenario(name), &plugins).summary().number("final"), 7.0 / 4.0);
    }
    let listing = lab.tdlab(&format!("plugin list {plugins}"));
    assert_eq!(listing.stderr.matches("skipped").count(), SKIPPED.len());
    for (name, cause) in SKIPPED {
        let quoted = format!("`{name}`");
        let warning = listing.stderr.lines().find(|line| line.contains(&quoted)).unwrap();
        assert_mentions(warning, &["skipped", &library_name("tdlab-test-extended"), cause]);
        assert!(!listing.stdout.contains(name));

        lab.write("s.yaml", scenario(name));
        let refused = lab.tdlab(&format!("run s.yaml {plugins}")).fails(2, &[]);
        assert_mentions(refused.stderr.split_once("cannot use").unwrap().1, &[&quoted, cause]);
    }
}

#[test]
fn plugin_check_names_every_plugin_that_would_be_skipped() {
    let check = loading("extended").replace("--plugins", "plugin check");
    let report = Lab::new().tdlab(&check).fails(1, &[]).stdout;
    assert_mentions(&report, &["FAILED loading", "`offers-wrong`"]);
    for (name, cause) in SKIPPED {
        assert_mentions(&report, &[&format!("`{name}`"), cause]);
    }
}

#[test]
fn a_plugin_finds_the_hosts_extension() {
    let lab = Lab::new();
    lab.write("s.yaml", scenario("needs-host"));
    let solved = lab.tdlab(&format!("solve s.yaml {}", loading("extended")));
    solved.fails(0, &["the host supports tdlab/requires/1", "the host supports tdlab/citation/1"]);
}

#[test]
#[cfg(unix)]
fn a_host_that_reads_no_extensions_is_given_only_what_it_can_serve() {
    let lab = Lab::new();
    lab.write("host.c", include_str!("plugins/abi-1-host.c"));
    let include = format!("-I{ROOT}/tests/plugins/abi-1");
    Ended::of(lab.program("cc").args([&include, "host.c", "-ldl", "-o", "host"])).ok();
    let ended = Ended::of(lab.program(lab.path("host")).arg(test_library("extended")));
    assert_mentions(&ended.stderr, &["skipped `needs-host`", "skipped `tableless`"]);
    assert_eq!(ended.ok(), "cited\noffers-wrong\n");
}

#[test]
fn extensions_work_from_c_as_the_docs_show() {
    let page = fs::read_to_string(format!("{ROOT}/docs/abi.md")).unwrap();
    let example = crate::docs::blocks(&page, "c")[0];
    // What `plugin show` says of the C learner, with one change to the example.
    let show = |from: &str, to: &str| {
        assert!(example.contains(from), "{from}");
        let plugin = "static const TDLAB_Plugin plugin = {";
        let extended =
            format!("{}{plugin} .extensions = {{extensions, 2}},", example.replace(from, to));
        let lab = Lab::new();
        lab.compile_against("plugin-api/include", "c", &C_LEARNER.replace(plugin, &extended));
        lab.tdlab("plugin show my-plugin --plugins plugins")
    };
    let sound = show("", "");
    assert_eq!(sound.stderr, "");
    assert_mentions(&sound.ok(), &["Source: Sutton (1988)."]);

    let requires = "{TEXT(TDLAB_REQUIRES), (const TDLAB_Opaque *)&requires_envelope}";
    for data in ["NULL", "(const TDLAB_Opaque *)1"] {
        let unknown = show(requires, &format!("{{TEXT(\"example.org/unknown/1\"), {data}}}"));
        assert_eq!(unknown.stderr, "");
        assert_mentions(&unknown.ok(), &["Source"]);
    }
    for (from, to, cause) in [
        ("= {TEXT(TDLAB_CITATION)}", "= {TEXT(\"tdlab/citation/2\")}", "does not know"),
        ("{TEXT(TDLAB_CITATION), (", "{TEXT(\"example.org/x/1\"), (", "does not offer it"),
        ("sizeof citation", "1", "`tdlab/citation/1` has 1 bytes"),
        ("sizeof requirements", "1", "`tdlab/requires/1` has 1 bytes"),
        ("(const TDLAB_Opaque *)&citation_envelope", "NULL", "has no data"),
        ("(const TDLAB_Opaque *)&citation}", "NULL}", "has no content"),
        ("Sutton (1988)", "", "has no text"),
        ("TEXT(TDLAB_CITATION), (", "TEXT(TDLAB_REQUIRES), (", "is listed twice"),
    ] {
        show(from, to).fails(2, &["cannot use the plugin `my-plugin`", cause]);
    }
}

#[test]
fn a_bad_declaration_in_c_costs_only_its_own_plugin() {
    let lab = Lab::new();
    let code = C_LEARNER.replace("{&plugin, 1}", "{both, 2}").replace(
        "static const TDLAB_Library library",
        "static const TDLAB_Plugin both[] = {
            {.name = TEXT(\"Bad Name\"), .learner = &learner},
            {.name = TEXT(\"good\"), .parameters = {parameters, PARAMETERS}, .learner = &learner},
        };
        static const TDLAB_Library library",
    );
    lab.compile("c", &code);
    lab.write("s.yaml", "{runs: 1, episodes: 2, environment: random-walk, learner: good}");
    lab.tdlab("run s.yaml --plugins plugins").fails(0, &["skipped the plugin `Bad Name`"]);
}

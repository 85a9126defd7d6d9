//! The ABI stays as it was frozen, and libraries that break it get one line and stop nothing else.

use std::fs;

use tdlab_plugin_api::ExtensionType;
use tdlab_plugin_api::abi::{
    Citation, ControlTable, CopiesTable, Curves, EnvironmentDetailsTable, PluginContext,
    ProbabilitiesTable, RecordedProbabilitiesTable, Requires, SearchTable, StateNotesTable,
    SteeringTable, Supported,
};

use crate::support::*;

pub const C_LEARNER: &str = include_str!("plugins/abi-1/learner.c");
const BUNDLED: &str = "{runs: 2, episodes: 5, environment: random-walk, learner: td-lambda}";

#[test]
fn the_c_header_is_current() {
    let mut config = cbindgen::Config {
        language: cbindgen::Language::C,
        usize_is_size_t: true,
        cpp_compat: true,
        ..Default::default()
    };
    config.header = Some("/* tdlab's plugin ABI. Generated from plugin-api/src/abi by `TDLAB_BLESS=1 cargo test`. */".into());
    config.include_guard = Some("TDLAB_H".into());
    config.documentation_style = cbindgen::DocumentationStyle::C99;
    config.export.prefix = Some("TDLAB_".into());
    config.export.include = [
        "Entry",
        "Mode",
        "Envelope",
        "Requires",
        "Supported",
        "Citation",
        "ControlTable",
        "CopiesTable",
        "StateNotesTable",
        "SearchTable",
        "SteeringTable",
        "ProbabilitiesTable",
        "RecordedProbabilitiesTable",
        "Curves",
        "PluginContext",
        "EnvironmentDetailsTable",
    ]
    .map(String::from)
    .into();
    // cbindgen leaves out constants that are text.
    let names = [
        ("REQUIRES", Requires::NAME),
        ("SUPPORTED", Supported::NAME),
        ("CITATION", Citation::NAME),
        ("CONTROL", ControlTable::NAME),
        ("COPIES", CopiesTable::NAME),
        ("STATE_NOTES", StateNotesTable::NAME),
        ("SEARCH", SearchTable::NAME),
        ("STEERING", SteeringTable::NAME),
        ("PROBABILITIES", ProbabilitiesTable::NAME),
        ("RECORDED_PROBABILITIES", RecordedProbabilitiesTable::NAME),
        ("CURVES", Curves::NAME),
        ("CONTEXT", PluginContext::NAME),
        ("ENVIRONMENT_DETAILS", EnvironmentDetailsTable::NAME),
    ];
    let defines = names.map(|(constant, name)| format!("\n#define TDLAB_{constant} {name:?}"));
    config.after_includes = Some(format!("\n// The names of the extensions.{}", defines.concat()));
    let builder = cbindgen::Builder::new()
        .with_config(config)
        .with_src(format!("{ROOT}/plugin-api/src/abi/mod.rs"));
    let mut header = Vec::new();
    builder.generate().unwrap().write(&mut header);
    assert_current("plugin-api/include/tdlab.h", &String::from_utf8(header).unwrap());
}

#[test]
fn the_header_declares_all_that_the_frozen_one_does() {
    let code = |path: &str| {
        let header = fs::read_to_string(format!("{ROOT}/{path}")).unwrap();
        let lines = header.lines().map(str::trim).filter(|line| !line.starts_with('/'));
        lines.map(|line| if line.is_empty() { "\n" } else { line }).collect::<String>()
    };
    let current = code("plugin-api/include/tdlab.h");
    for declaration in code("tests/plugins/abi-1/tdlab.h").lines() {
        assert!(current.lines().any(|line| line == declaration), "{declaration}");
    }
}

#[test]
fn plugins_built_against_abi_1_run_with_their_unknown_extension() {
    let lab = Lab::new();
    lab.compile("c", C_LEARNER);
    fs::copy(test_library("abi-1"), lab.path("plugins").join(library_name("rust"))).unwrap();
    let study = lab.run_with(
        "{runs: 1, episodes: 2, environment: frozen, learner: {use: my-plugin, alpha: 0.5}}",
        "--plugins plugins",
    );
    assert_eq!(study.summary().numbers("final"), [7.0 / 4.0]);

    let ended = Ended::of(lab.command("plugin list --plugins plugins").env("WRONG_LAYOUT", "1"));
    assert_mentions(&ended.stderr, &[&library_name("rust"), "types differ"]);
    assert_eq!((ended.stderr.lines().count(), ended.stdout.contains("frozen")), (1, false));
}

#[test]
fn a_bad_file_gets_one_line_and_stops_nothing() {
    let lab = Lab::new();
    let whole = fs::read(lab.path(&lab.compile("good", C_LEARNER))).unwrap();
    let mut expected = vec![
        ("text", "not a dynamic library"),
        ("empty", "not a dynamic library"),
        ("cut", "cut short"),
    ];
    for (name, bytes) in
        [("text", &b"hello"[..]), ("empty", b""), ("cut", &whole[..whole.len() / 2])]
    {
        lab.write(&format!("plugins/{}", library_name(name)), bytes);
    }
    lab.compile(
        "foreign",
        "#include <stdlib.h>\n__attribute__((constructor)) static void f(void) { abort(); }",
    );
    expected.push(("foreign", "not a tdlab plugin"));
    for (name, from, to, message) in [
        ("newer", "{TDLAB_ABI_VERSION,", "{2,", "built for ABI 2"),
        ("size", "sizeof library", "8", "size"),
        ("null", "create, reset,", "create, NULL,", "null"),
        ("default", "\"Trace decay.\", 0,", "\"Trace decay.\", 2,", "default outside"),
        ("twice", "\"reward_scale\"", "\"alpha\"", "declared twice"),
        ("name", "\"my-plugin\"", "\"My Plugin\"", "lower-case"),
    ] {
        let library = lab.compile(name, &C_LEARNER.replace(from, to));
        assert_mentions(
            &lab.tdlab(&format!("plugin check {library}")).fails(1, &[]).stdout,
            &["FAILED loading", message],
        );
        expected.push((name, message));
    }
    let ended = lab
        .write("s.yaml", BUNDLED.replace("td-lambda", "my-plugin"))
        .tdlab("run s.yaml --plugins plugins");
    assert_eq!(
        (ended.code, ended.stderr.lines().count()),
        (Some(0), expected.len()),
        "{}",
        ended.stderr
    );
    for (name, message) in expected {
        assert!(
            ended
                .stderr
                .lines()
                .any(|line| line.contains(&library_name(name)) && line.contains(message)),
            "{name}: {}",
            ended.stderr
        );
    }
}

#[test]
fn two_plugins_with_one_name_are_an_error_that_names_both_files() {
    let lab = Lab::new();
    let files = ["one", "two"].map(|name| lab.compile(name, C_LEARNER));
    lab.tdlab("plugin list --plugins plugins").fails(2, &[&files[0], &files[1], "my-plugin"]);
}

#[test]
fn plugins_are_found_only_where_the_user_says() {
    let lab = Lab::new();
    let library = lab.path(&lab.compile("c", C_LEARNER));
    fs::copy(&library, lab.path(&library_name("c"))).unwrap();
    let is_found = |path: &str| {
        Ended::of(lab.command("plugin list").env("TDLAB_PLUGINS", path)).ok().contains("my-plugin")
    };
    assert_eq!(
        [is_found(""), is_found(":"), is_found("plugins"), is_found("plugins:./plugins")],
        [false, false, true, true]
    );
    if cfg!(target_os = "linux") {
        lab.write(&format!("data/tdlab/plugins/{}", library_name("c")), fs::read(library).unwrap());
        assert!(is_found(""));
    }
}

#[test]
fn the_bundle_loads_without_a_home_and_in_many_processes_at_once() {
    let lab = Lab::new();
    lab.write("s.yaml", BUNDLED).write("file", "");
    Ended::of(
        lab.command("run s.yaml")
            .env("XDG_CACHE_HOME", lab.path("file"))
            .env("HOME", lab.path("file")),
    )
    .ok();
    Ended::of(lab.command("run s.yaml").env_clear().env("HOME", "/proc/none")).ok();
    let in_new_cache = || {
        Ended::of(lab.command("run s.yaml --out shared").env("XDG_CACHE_HOME", lab.path("cache")))
    };
    let commands = (0..12).map(|_| {
        lab.command("run s.yaml --out shared")
            .env("XDG_CACHE_HOME", lab.path("cache"))
            .stdout(std::process::Stdio::null())
            .spawn()
            .unwrap()
    });
    assert!(commands.collect::<Vec<_>>().iter_mut().all(|child| child.wait().unwrap().success()));
    for folder in fs::read_dir(lab.path("cache/tdlab")).into_iter().flatten() {
        fs::read_dir(folder.unwrap().path())
            .unwrap()
            .for_each(|file| fs::write(file.unwrap().path(), "torn").unwrap());
    }
    in_new_cache().ok();
    assert_eq!(lab.read("shared/summary.csv"), lab.read("results/s/summary.csv"));
}

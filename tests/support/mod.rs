//! A scratch folder in which to run tdlab, and readers for what it writes.

mod folders;
mod libraries;
pub mod logs;
mod mdp;

use std::cell::Cell;
use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::rc::Rc;

pub use folders::*;
pub use libraries::*;
pub use mdp::Mdp;
use proptest::test_runner::{Config, RngSeed};

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");
pub const SCRATCH: &str = env!("CARGO_TARGET_TMPDIR");
pub const TDLAB: &str = env!("CARGO_BIN_EXE_tdlab");

pub fn data(name: &str) -> String {
    fs::read_to_string(format!("{ROOT}/tests/data/{name}")).unwrap()
}

pub fn seeded(cases: u32) -> Config {
    Config {
        cases: std::env::var("TDLAB_FUZZ_CASES").map_or(cases, |it| it.parse().unwrap()),
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        max_shrink_iters: 50,
        ..Config::default()
    }
}

pub fn works(program: &str, arguments: &[&str]) -> bool {
    Command::new(program).args(arguments).output().is_ok_and(|it| it.status.success())
}

pub fn has_python(modules: &str) -> bool {
    works("python3", &["-c", &format!("import {modules}")])
}

/// For a test whose tool is missing.
pub fn skipped(what: &str) {
    assert!(std::env::var_os("TDLAB_TEST_ALL").is_none(), "TDLAB_TEST_ALL forbids skipping {what}");
    announce_skip(what);
}

/// Says so past the test harness, which hides what passing tests print.
pub fn announce_skip(what: &str) {
    std::io::Write::write_all(&mut std::io::stderr(), format!("skipped: {what}\n").as_bytes())
        .unwrap();
}

pub struct Lab {
    folder: Rc<tempfile::TempDir>,
    studies: Cell<u32>,
}

pub struct Ended {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ended {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, Some(0), "{}\n{}", self.stdout, self.stderr);
        self.stdout
    }

    #[track_caller]
    pub fn fails(self, code: i32, mentions: &[&str]) -> Self {
        assert_eq!(self.code, Some(code), "{}\n{}", self.stdout, self.stderr);
        assert_mentions(&self.stderr, mentions);
        self
    }
}

#[track_caller]
pub fn assert_mentions(text: &str, mentions: &[&str]) {
    let flat = text.split_whitespace().collect::<Vec<_>>().join(" ");
    for mention in mentions {
        assert!(flat.contains(mention), "{mention:?} is not in:\n{text}");
    }
}

#[track_caller]
pub fn assert_close(found: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(found.len(), expected.len(), "{found:?} against {expected:?}");
    for (a, b) in found.iter().zip(expected) {
        assert!(
            (a - b).abs() <= tolerance * b.abs().max(1.0),
            "{a} is not {b}, in {found:?} against {expected:?}"
        );
    }
}

impl Lab {
    pub fn new() -> Self {
        Self { folder: Rc::new(tempfile::tempdir().unwrap()), studies: Cell::new(0) }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// A program that sees none of the user's own plugins or settings.
    pub fn program(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command
            .current_dir(self.folder.path())
            .env("XDG_DATA_HOME", self.path("data"))
            .env("XDG_CACHE_HOME", SCRATCH);
        for variable in ["TDLAB_PLUGINS", "TDLAB_SIMD", "RUST_LOG", "RUST_BACKTRACE"] {
            command.env_remove(variable);
        }
        command
    }

    /// `line` is split as a shell would split it.
    pub fn command(&self, line: &str) -> Command {
        let mut command = self.program(TDLAB);
        command.args(shlex::split(line).unwrap());
        command
    }

    pub fn tdlab(&self, line: &str) -> Ended {
        Ended::of(&mut self.command(line))
    }

    /// Runs a scenario into a new folder.
    #[track_caller]
    pub fn run(&self, scenario: &str) -> Study {
        self.run_with(scenario, "")
    }

    #[track_caller]
    pub fn run_with(&self, scenario: &str, options: &str) -> Study {
        self.studies.set(self.studies.get() + 1);
        let name = format!("study-{}", self.studies.get());
        let stdout = self
            .write("s.yaml", scenario)
            .tdlab(&format!("run s.yaml --out {name} {options}"))
            .ok();
        Study { folder: self.path(&name), name, stdout, _lab: self.folder.clone() }
    }

    /// Checks that a scenario is refused, with nothing written.
    #[track_caller]
    pub fn refuses(&self, scenario: &str, mentions: &[&str]) {
        self.write("s.yaml", scenario).tdlab("run s.yaml --out refused").fails(2, mentions);
        assert!(!self.path("refused").exists());
    }

    #[track_caller]
    pub fn solve(&self, scenario: &str) -> Rows {
        Rows::parse(&self.write("s.yaml", scenario).tdlab("solve s.yaml").ok())
    }
}

pub struct Study {
    _lab: Rc<tempfile::TempDir>,
    pub folder: PathBuf,
    pub name: String,
    pub stdout: String,
}

impl Study {
    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(self.folder.join(file)).unwrap()
    }

    pub fn table(&self, file: &str) -> Rows {
        Rows::parse(&self.read(file))
    }

    pub fn summary(&self) -> Rows {
        self.table("summary.csv")
    }

    pub fn weights(&self) -> Vec<f64> {
        self.table("weights.csv").numbers("value")
    }

    pub fn events(&self, kind: &str) -> Vec<serde_json::Value> {
        let events = self.read("events.jsonl");
        let events =
            events.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap());
        events.filter(|event| event["event"] == kind && event["stage"] == "study").collect()
    }
}

#[derive(Clone, Debug)]
pub struct Rows(pub Vec<HashMap<String, String>>);

impl Rows {
    pub fn parse(text: &str) -> Self {
        Self(csv::Reader::from_reader(text.as_bytes()).deserialize().map(Result::unwrap).collect())
    }

    #[track_caller]
    pub fn with(&self, column: &str, value: impl ToString) -> Self {
        let rows: Vec<_> =
            self.0.iter().filter(|row| row[column] == value.to_string()).cloned().collect();
        assert!(!rows.is_empty(), "no row has {column} = {}", value.to_string());
        Self(rows)
    }

    pub fn texts(&self, column: &str) -> Vec<&str> {
        self.0.iter().map(|row| row[column].as_str()).collect()
    }

    pub fn numbers(&self, column: &str) -> Vec<f64> {
        self.texts(column).iter().map(|cell| cell.parse().unwrap()).collect()
    }

    /// The value in the only row.
    #[track_caller]
    pub fn number(&self, column: &str) -> f64 {
        assert_eq!(self.0.len(), 1, "{self:?}");
        self.numbers(column)[0]
    }
}

/// Checks a generated file in the repository, or rewrites it if `TDLAB_BLESS` is set.
#[track_caller]
pub fn assert_current(path: &str, generated: &str) {
    let file = Path::new(ROOT).join(path);
    if fs::read_to_string(&file).unwrap() != generated {
        assert!(
            std::env::var_os("TDLAB_BLESS").is_some(),
            "{path} is out of date; run the tests with TDLAB_BLESS=1"
        );
        fs::write(file, generated).unwrap();
    }
}

/// The files in a folder that are not hidden, in order.
pub fn files_in(folder: impl AsRef<Path>) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().map(Result::unwrap);
    let mut paths: Vec<_> = entries
        .filter(|it| !it.file_name().to_string_lossy().starts_with('.'))
        .map(|it| it.path())
        .collect();
    paths.sort();
    paths
}

/// Waits for something that must soon be so.
#[track_caller]
pub fn eventually(mut is_so: impl FnMut() -> bool) {
    let began = std::time::Instant::now();
    while !is_so() {
        assert!(began.elapsed().as_secs() < 120, "it never happened");
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
}

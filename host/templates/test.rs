//! Builds the library, and has tdlab check it and run its scenario.

use std::path::Path;
use std::process::Command;

#[test]
fn it_keeps_the_rules_and_runs_its_scenario() {
    let succeeds = |command: &mut Command| assert!(command.status().unwrap().success());
    succeeds(Command::new(env!("CARGO")).args(["build", "--release"]));
    let scratch = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let file = format!("{}my_plugin{}", std::env::consts::DLL_PREFIX, std::env::consts::DLL_SUFFIX);
    let library = scratch.join("../release").join(file);

    let tdlab = || Command::new(std::env::var_os("TDLAB").unwrap_or("tdlab".into()));
    succeeds(tdlab().args(["plugin", "check"]).arg(&library));
    let run = ["run", "scenario.yaml", "--out"];
    succeeds(tdlab().args(run).arg(scratch.join("my-plugin")).arg("--plugins").arg(&library));
}

//! Finding what plain `cargo test` recorded, and showing it on the right source.

use crate::annotated::{Annotated, counts, named};
use crate::support::{Printed, Project, gbt_dependency};
use std::path::Path;

/// A package with a doctest, a unit test and an integration test, each of which calls one function once.
fn three_programs(package: &str) -> Project {
    let project = Project::library(&format!(
        "/// ```\n/// {package}::documented();\n/// ```\n\
         #[gbt::instrument] pub fn documented() {{}}\n\
         #[gbt::instrument] pub fn unit() {{}}\n\
         #[gbt::instrument] pub fn integrated() {{}}\n\
         #[test] fn inside() {{ unit() }}\n"
    ));
    project.write("tests/outside.rs", format!("#[test] fn outside() {{ {package}::integrated() }}"));
    project.edit("Cargo.toml", "demo", package).append("Cargo.toml", &gbt_dependency());
    project
}

#[track_caller]
fn each_was_called_once(report: &serde_json::Value) {
    for name in ["::documented", "::unit", "::integrated"] {
        assert_eq!(counts(named(report, "functions", name), "function"), [1], "{name}");
    }
}

#[test]
fn a_run_is_found_when_cargo_builds_outside_the_target_folder() {
    let project = three_programs("built_apart");
    // Only this test records in the store of the folder in which the annotated projects are built.
    let shared = Path::new(env!("CARGO_TARGET_TMPDIR")).join("annotated");
    project.write(".cargo/config.toml", format!("[build]\nbuild-dir = {shared:?}\n"));
    project.cargo("test").success();
    each_was_called_once(&project.gbt("report --json --full").success().json());
    project.gbt("report --html").success();
    project.gbt("who src/lib.rs:5").success().says("inside");
    project.gbt("clean").success();
    project.gbt("report").code(1).warns("there are no results");
}

#[test]
#[cfg(unix)]
#[ignore = "it builds gbt's macros once more"]
fn the_portable_runtime_keeps_every_program_of_a_run_and_drops_the_run_before() {
    let project = Annotated(three_programs("portable_run"));
    for _ in 0..2 {
        let mut command = project.cargo_command("test --target-dir target");
        command.env("RUSTFLAGS", "--cfg gbt_portable").assert().success();
        each_was_called_once(&project.report(""));
        assert_eq!(std::fs::read_dir(project.0.path("store/plain")).unwrap().count(), 1);
    }
}

#[test]
fn gaps_are_drawn_on_todays_source_whatever_mutate_saw() {
    let source = "pub fn is_free(total: u32, member: bool) -> bool {\n    total >= 50 || member\n}\n\
                  #[test] fn both() { assert!(is_free(80, false) && !is_free(10, false)); }\n";
    let project = Annotated(Project::library(source));
    project.0.edit("Cargo.toml", "demo", "redrawn");
    project.gbt("mutate").says("member");
    project.0.write("src/lib.rs", format!("//! Fees.\n\n#[gbt::instrument]\n{source}"));
    project.0.append("Cargo.toml", &gbt_dependency());
    project.cargo("test --lib").success();
    project
        .gbt("report --gaps")
        .success()
        .says("`member` was never true")
        .says("5 |     total >= 50 || member");
}

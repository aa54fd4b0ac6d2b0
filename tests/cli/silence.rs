//! Verdicts, counts and proofs where gbt could have seen nothing. Each expected verdict is that of really making the edit.

use crate::support::{Printed, Project, called, gbt_dependency};

/// The reason or else the status of each mutant in the store, with its description.
fn fates(project: &Project) -> Vec<String> {
    let report = project.report();
    let fate = |mutant: &serde_json::Value| {
        let fate = mutant["reason"].as_str().or(mutant["status"].as_str()).unwrap();
        format!("{fate}: {}", mutant["description"].as_str().unwrap())
    };
    report["mutants"].as_array().unwrap().iter().map(fate).collect()
}

#[test]
fn a_process_is_heard_without_its_variables_and_without_a_free_descriptor() {
    let project = Project::library(
        "pub fn forgetful() -> bool { true }\npub fn crowded() -> bool { true }\npub fn started() -> bool { true }\n\
         #[test] fn clears() { std::env::vars_os().for_each(|(name, _)| unsafe { std::env::remove_var(name) }); assert!(forgetful()) }\n\
         #[test] fn hoards() {\n\
             unsafe extern \"C\" { safe fn setrlimit(resource: i32, limits: &[u64; 2]) -> i32; }\n\
             setrlimit(7, &[128; 2]);\n\
             let _held = Vec::from_iter(std::iter::from_fn(|| std::fs::File::open(\"/dev/null\").ok()));\n\
             assert!(crowded())\n\
         }\n",
    );
    project.write("src/main.rs", "fn main() { assert!(demo::started()) }").write(
        "tests/bare.rs",
        "#[test] fn starts() { assert!(std::process::Command::new(env!(\"CARGO_BIN_EXE_demo\")).env_clear().status().unwrap().success()) }",
    );
    project.gbt("mutate --tests --file lib.rs --operator literal").success();
    assert_eq!(fates(&project), ["killed: replace true with false"; 3]);
    let report = project.gbt("test --tests --json").success().json();
    assert!(called(&report).iter().all(|(_, is_called)| *is_called), "{:?}", called(&report));
}

#[test]
fn a_runner_that_drops_the_variables_is_an_error_and_no_result() {
    let project = Project::library("pub fn one() -> u8 { 1 }\n#[test] fn calls() { assert_eq!(one(), 1) }");
    project.write(".cargo/config.toml", "[target.'cfg(unix)']\nrunner = [\"env\", \"-i\"]\n");
    project.gbt("test --lib").code(1).warns("a runner must pass on");
    project.gbt("mutate --lib").code(1).warns("no mutant can be turned on in calls");
    project.gbt("report").code(1).warns("no results");
}

#[test]
fn tests_meet_a_mutant_together_if_they_share_a_static() {
    let project = Project::library(
        "static SEEN: std::sync::Mutex<Vec<u8>> = std::sync::Mutex::new(Vec::new());\n\
         pub fn visit(id: u8) -> usize { let mut seen = SEEN.lock().unwrap(); seen.push(id); let count = seen.len(); seen.clear(); count }\n\
         static WARM: std::sync::atomic::AtomicBool = std::sync::atomic::AtomicBool::new(false);\n\
         pub fn cached() -> i8 { if WARM.swap(true, std::sync::atomic::Ordering::SeqCst) { -7 } else { i8::MIN } }\n\
         #[test] fn a() { assert_eq!(visit(1), 1); assert!(cached() < 0) }\n\
         #[test] fn b() { assert_eq!(visit(2), 1); assert!(cached() < 0) }\n",
    );
    project.command(&["mutate", "--lib", "--re", "delete seen.clear|delete -"]).assert().success();
    assert!(
        fates(&project).len() == 2 && fates(&project).iter().all(|fate| fate.starts_with("killed")),
        "{:?}",
        fates(&project)
    );
}

#[test]
fn a_child_that_never_ends_is_a_timeout_whatever_its_test_expects() {
    let project = Project::library("");
    project.write("src/main.rs", "fn main() { let mut left = std::env::args().count(); while left > 0 { left -= 1; } std::process::exit(3) }");
    let test = |name: &str| {
        format!(
            "#[test] fn {name}() {{ assert!(!std::process::Command::new(env!(\"CARGO_BIN_EXE_demo\")).status().unwrap().success()) }}"
        )
    };
    project
        .write("tests/cli.rs", test("refuses"))
        .gbt("mutate --tests --operator statement_deletion")
        .success();
    assert_eq!(fates(&project), ["timeout: delete left -= 1"]);
}

#[test]
fn code_that_runs_where_no_switch_is_on_is_not_called_unreached() {
    let project = Project::workspace(&[
        ("table", "", "pub fn built() -> bool { true }\npub fn idle() -> bool { true }"),
        (
            "app",
            "[build-dependencies]\ntable.path = \"../table\"",
            "#[test] fn is_set() { assert_eq!(env!(\"SET\"), \"true\") }",
        ),
    ]);
    project.write("app/build.rs", "fn main() { println!(\"cargo::rustc-env=SET={}\", table::built()) }");
    project.gbt("mutate --lib --operator literal").code(2);
    assert_eq!(fates(&project), ["not_reached: replace true with false"]);
    assert_eq!(project.report()["mutants"][0]["function"], "table::idle");
    project
        .gbt("mutate --lib --operator literal --re built")
        .code(1)
        .warns("that a build script or a procedural macro runs");

    let project = Project::library("pub fn yes() -> bool { true }");
    project.write("src/main.rs", "fn main() { assert!(demo::yes()) }").write(
        "tests/nested.rs",
        "#[test] fn runs() { assert!(std::process::Command::new(env!(\"CARGO\")).arg(\"run\").status().unwrap().success()) }",
    );
    project.gbt("mutate --tests --operator literal").code(2).warns("runs: compiles the workspace for itself");
    assert_eq!(fates(&project), ["unknown: replace true with false"]);
}

#[test]
fn a_claim_is_tried_beyond_its_bounds_and_is_a_proof_only_without_any() {
    let project = Project::library(
        "pub fn larger(a: u8, b: u8) -> u8 { if a > b { a } else { b } }\n\
         pub fn is_long(v: &[u8]) -> bool { v.len() > 9 }\n\
         pub fn is_huge(v: &[u8]) -> bool { v.len() > 9999 }\n\
         pub fn is_wide(text: &str) -> bool { if text.chars().count() == text.len() { false } else { true } }\n\
         #[test] fn calls() { larger(1, 2); larger(2, 1); is_long(&[]); is_huge(&[]); is_wide(\"a\"); }",
    );
    project.gbt("mutate --lib --operator boundary").code(2);
    let report = project.report();
    let ids = Vec::from_iter(
        report["mutants"].as_array().unwrap().iter().map(|mutant| mutant["id"].as_str().unwrap()),
    );
    let printed = project.gbt(&format!("explain --lib --no-search {}", ids.join(" "))).success();
    printed.says("none found within inputs of length up to 4").says("`is_long(&[");
    assert_eq!(printed.out().matches("proved equivalent").count(), 1);
    let equivalent = Vec::from_iter(
        project.report()["mutants"].as_array().unwrap().iter().map(|mutant| mutant["equivalent"] == true),
    );
    assert_eq!(equivalent, [true, false, false]);
    // Only a list of just that length tells `>` from `>=`, and the search has no bound.
    project.gbt(&format!("explain --lib {}", ids[2])).success().says("; 9999])`");
    project.gbt("properties --branches --lib").success().says("1 with an input, 0 infeasible");
}

#[test]
fn a_state_that_is_only_not_found_counts_against_the_score() {
    let project = Project::library(
        "pub fn check(v: &[u8]) { gbt::property!(\"short\", v.len() < 9999 || v.is_empty()); }\n#[test] fn calls() { check(&[]); check(&[1]); }",
    );
    project.edit("Cargo.toml", "demo", "not-found").append("Cargo.toml", &gbt_dependency());
    let project = crate::annotated::Annotated(project);
    project.gbt("properties --lib --no-search").success().says("none found");
    // Of the four states, only a list that is both long and empty cannot be.
    let property = &project.gbt("report --json").success().json()["properties"][0];
    assert_eq!(
        [&property["feasible_true"], &property["feasible_false"], &property["infeasible_count"]],
        [2, 1, 1]
    );
    assert_eq!(property["pbcov_within_bounds"], 1.0);
}

//! `cargo gbt generate`.

use crate::support::{Printed, Project, gbt_dependency, repository};
use serde_json::{Value, json};

const WRITE: &str = "generate --output-path tests/generated.rs --force";

fn generated(project: &Project, flags: &str) -> Value {
    project.gbt(&format!("{WRITE} --json {flags}")).success().json()
}

fn column<'a>(summary: &'a Value, list: &str, key: &str) -> Vec<&'a str> {
    summary[list].as_array().unwrap().iter().map(|entry| entry[key].as_str().unwrap()).collect()
}

/// The example with its own tests, and without its dependency on gbt, which is most of its build.
fn faulty_add() -> Project {
    let source = std::fs::read_to_string(repository().join("examples/faulty-add/src/lib.rs")).unwrap();
    Project::library(&source.replace("#[gbt::instrument]", ""))
}

#[test]
fn direct_calls_find_the_fault_that_branch_coverage_hides() {
    let project = faulty_add();
    project.gbt("generate --fitness branch").success().warns("the existing tests take every branch");
    for fitness in ["direct", "hybrid"] {
        let flags = format!("--fitness {fitness} --evaluations 2000");
        project.edit("src/lib.rs", "if amount <= 0", "if amount == 0");
        generated(&project, &flags);
        let tests = project.read("tests/generated.rs");
        assert!(tests.lines().any(|line| line.contains("(faulty_add(") && line.contains(", -1)")), "{tests}");
        project.cargo("test --test generated").success();
        project.edit("src/lib.rs", "if amount == 0", "if amount <= 0");
        project.cargo("test --test generated").failure().says("1 failed");
    }
}

#[test]
fn every_kind_of_value_and_distance_leads_to_a_test_that_compiles_cleanly() {
    let project = Project::fixture("generate-shapes");
    let summary = generated(&project, "--evaluations 40000");
    assert_eq!(summary["branches"]["after"], summary["branches"]["total"]);
    assert_eq!(summary["dropped"], json!({ "flaky": 0, "uncompilable": 0 }));
    assert_eq!(summary["not_called"], json!([]));

    let tests = project.read("tests/generated.rs");
    assert!(tests.starts_with("// These tests pin today's behaviour"));
    // The only solution of 3x + 1 = 999,994 and y - x = 987,654.
    assert!(tests.contains("assert_eq!(linear(333_331, 1_320_985), 1);"), "{tests}");
    project.write("tests/generated.rs", format!("#![deny(warnings)]\n{tests}"));
    let measured = project.gbt("test --test generated --json").success().json();
    assert_eq!(measured["totals"]["branch"]["covered"], summary["branches"]["total"]);
}

#[test]
fn failures_are_listed_with_their_smallest_inputs_and_risks_are_left_out() {
    let project = Project::fixture("generate-hazards");
    let summary = generated(&project, "--evaluations 1200");
    let bugs: Vec<_> = column(&summary, "possible_bugs", "input")
        .into_iter()
        .zip(column(&summary, "possible_bugs", "what"))
        .collect();
    for bug in [
        ("divide(0, 0);", "attempt to divide by zero (src/lib.rs:6)"),
        ("abort_on(7);", "the process aborted"),
        ("recurse(9);", "the process overflowed its stack"),
        #[cfg(all(target_os = "linux", not(gbt_portable)))]
        ("hoard(3);", "the process ran out of memory"),
    ] {
        assert!(bugs.contains(&bug), "no {bug:?} in {bugs:?}");
    }
    // On a busy machine the clock can run out before the steps do.
    assert!(bugs.iter().any(|(input, _)| *input == "spin(42);"), "{bugs:?}");
    let not_called = column(&summary, "not_called", "name");
    assert_eq!(not_called, ["hazards::save", "hazards::trusted", "hazards::address"]);
    assert!(!project.read("tests/generated.rs").contains("process_id(true)"));
    project.cargo("test --test generated").success();

    project
        .gbt("generate --re save --re trusted$ --evaluations 300")
        .success()
        .says("save(true)")
        .says("unsafe { trusted(4) }");
    assert!(!project.path("written-by-save").exists());
}

#[test]
fn a_seed_and_a_count_repeat_a_run_and_assumptions_bound_it() {
    let project = Project::library(
        "pub fn share(total: i32, people: i32) -> i32 {
             gbt::assume!(people > 1000 && people < 1010);
             if total / people > 5 { 5 } else { total / people }
         }",
    );
    project.append("Cargo.toml", &gbt_dependency());
    let command = "generate --from-scratch --no-rerun --seed 7 --evaluations 3000";
    let first = project.gbt(command).success();
    first.says("share(6006, 1001), 5").warns("2/2 (100.0%) with them");
    assert!(!first.err().contains("Possible bugs"), "{}", first.err());
    assert_eq!(project.gbt(command).success().out(), first.out());
}

#[test]
fn a_service_is_called_through_its_runtime_its_doubles_and_closures() {
    let project = Project::fixture("generate-service");
    let summary = generated(&project, "--budget 4");
    assert_eq!(summary["branches"]["after"], summary["branches"]["total"]);
    assert_eq!(
        (&summary["not_called"], &summary["dropped"]),
        (&json!([]), &json!({ "flaky": 0, "uncompilable": 0 }))
    );
    let tests = project.read("tests/generated.rs");
    for part in [
        "#[tokio::test]",
        "impl Prices for Menu",
        "\"green tea\"",
        "#[should_panic(expected = \"nobody to share with\")]",
    ] {
        assert!(tests.contains(part), "no {part} in {tests}");
    }
    assert!(!tests.contains("{:?}"), "{tests}");
    // Day 36,524 is in 2069.
    let days = tests.split("days_left(").skip(1).map(|call| call.split(')').next().unwrap().replace('_', ""));
    let days = Vec::from_iter(days.filter_map(|day| day.parse::<u32>().ok()));
    assert!(!days.is_empty() && days.iter().all(|day| !(20_000..36_524).contains(day)), "{tests}");
    // Both functions come to one overflow, and the documented panic is no bug.
    assert_eq!(column(&summary, "possible_bugs", "what"), ["attempt to add with overflow (src/lib.rs:26)"]);

    // A budget counts work, so the same one gives the same file.
    generated(&project, "--budget 4");
    assert_eq!(project.read("tests/generated.rs"), tests);

    project.write("tests/generated.rs", format!("#![deny(warnings)]\n{tests}"));
    project.cargo("test --test generated").success();
    // Only the state that a call leaves shows this fault.
    project.edit(
        "src/lib.rs",
        "self.cents += u64::from(cents);\n        self.cents",
        "self.cents + u64::from(cents)",
    );
    project.cargo("test --test generated").failure().says("test result: FAILED");
}

#[cfg(all(target_os = "linux", not(gbt_portable)))]
#[test]
fn a_dependency_is_judged_by_what_it_does_when_it_is_called() {
    let project = Project::library(
        "pub fn digest(text: &str) -> u8 { if text.is_empty() { 0 } else { tools::hash(text) } }
         pub fn save(text: &str) -> bool { tools::write(text) }
         pub fn shout() -> bool { tools::spawn() }
         pub fn serve() -> bool { tools::listen() }",
    );
    project.append("Cargo.toml", "[dependencies]\ntools = { path = \"../tools\" }\n");
    project.write("../tools/Cargo.toml", "[package]\nname = \"tools\"\nedition = \"2024\"\n").write(
        "../tools/src/lib.rs",
        "pub fn hash(text: &str) -> u8 { std::thread::scope(|all| all.spawn(|| text.len() as u8).join().unwrap()) }
         pub fn write(text: &str) -> bool { std::fs::write(\"saved\", text).is_ok() }
         pub fn spawn() -> bool { std::process::Command::new(\"true\").status().is_ok() }
         pub fn listen() -> bool { std::net::TcpListener::bind(\"127.0.0.1:0\").is_ok() }",
    );
    let summary = generated(&project, "--evaluations 600");
    assert_eq!(column(&summary, "not_called", "name"), ["demo::save", "demo::shout", "demo::serve"]);
    assert_eq!((&summary["branches"]["after"], &summary["possible_bugs"]), (&json!(2), &json!([])));
    assert!(!project.read("tests/generated.rs").contains("save("));
    project.gbt("generate --allow save --evaluations 200").success().says("assert!(save(");
}

#[test]
fn wrong_usage_is_explained_and_loses_nothing() {
    let project = Project::library("pub fn f() {}");
    project.write("tests/kept.rs", "// mine");
    project.gbt("generate --output-path tests/kept.rs").code(1).warns("pass --force");
    assert_eq!(project.read("tests/kept.rs"), "// mine");
    project.gbt("generate --output-path tests --force").code(1).warns("is a folder");
    project.gbt("generate --budget 0").code(1).warns("above 0");
    project.gbt("generate --re nothing --from-scratch").code(1).warns("matches no function");
    project.write("tests/kept.rs", "#[test] fn fails() { panic!() }");
    project.gbt("generate").code(4).warns("--from-scratch");

    std::fs::rename(project.path("src/lib.rs"), project.path("src/main.rs")).unwrap();
    project.gbt("generate").code(1).warns("no selected package has a library");
}

#[test]
fn a_file_that_cargo_would_pass_over_is_pointed_out() {
    let project = Project::library("pub fn one() -> u8 { 1 }");
    let write = || project.gbt(&format!("{WRITE} --evaluations 50 --no-rerun")).success();
    project.append("Cargo.toml", "autotests = false\n");
    write().warns("Cargo will not run these tests").warns("name = \"generated\"");
    project.append("Cargo.toml", "[[test]]\nname = \"generated\"\n");
    assert!(!write().err().contains("warning"));
}

#[test]
fn what_is_written_to_a_borrowed_buffer_is_asserted_after_its_borrower_is_gone() {
    let project = Project::library(
        "pub struct Printer<'a, W: std::io::Write>(&'a mut W);
         impl<'a, W: std::io::Write> Printer<'a, W> {
             pub fn new(out: &'a mut W) -> Self { Self(out) }
             pub fn greet(&mut self) { _ = self.0.write_all(\"hello\".as_bytes()); }
         }
         impl<W: std::io::Write> Drop for Printer<'_, W> { fn drop(&mut self) { _ = self.0.write_all(b\".\"); } }",
    );
    generated(&project, "--evaluations 2000");
    let tests = project.read("tests/generated.rs");
    assert!(
        tests.contains("assert_eq!(String::from_utf8_lossy(&out), ") && tests.contains("hello.\");"),
        "{tests}"
    );
    project.cargo("test --test generated").success();
    project.edit("src/lib.rs", "hello", "hallo");
    project.cargo("test --test generated").failure().says("FAILED");
}

//! `cargo gbt mutate`. The expected verdicts follow from the fixture's code and tests.

use crate::support::{Printed, Project, repository};
use assert_cmd::Command;
use gbt_model::mutation::Operator;
use serde_json::{Value, json};
use std::collections::BTreeSet;

fn mutants(project: &Project) -> Vec<Value> {
    project.report()["mutants"].as_array().unwrap().clone()
}

#[track_caller]
fn find<'a>(mutants: &'a [Value], function: &str, replacement: &str) -> &'a Value {
    let is_it = |mutant: &&Value| {
        mutant["function"].as_str().unwrap().ends_with(function) && mutant["replacement"] == replacement
    };
    mutants.iter().find(is_it).unwrap_or_else(|| panic!("no `{replacement}` in {function}"))
}

/// The reason of a survivor, or else the status.
#[track_caller]
fn fate<'a>(mutants: &'a [Value], function: &str, replacement: &str) -> &'a str {
    let mutant = find(mutants, function, replacement);
    mutant["reason"].as_str().or(mutant["status"].as_str()).unwrap()
}

#[test]
fn every_operator_and_verdict() {
    let project = Project::fixture("mutants");
    let source = project.read("src/lib.rs");
    let first = project.gbt("mutate").code(2);
    first.says("src/lib.rs:5:5: replace >= with > in shop::is_adult (not infected)");
    first.says("- age >= 18\n       + age > 18\n").says("1 place not mutated");
    assert_eq!(project.read("src/lib.rs"), source);

    let all = mutants(&project);
    let operators: BTreeSet<_> = all.iter().map(|mutant| mutant["operator"].as_str().unwrap()).collect();
    assert_eq!(operators, Operator::ALL.iter().map(|operator| operator.name()).collect());
    for (function, replacement, expected) in [
        ("is_adult", "age > 18", "not_infected"),
        ("is_adult", "age < 18", "killed"),
        ("is_adult", "19", "unknown"),
        ("untested", "price + 2", "not_reached"),
        ("digits", "number %= 10", "killed"),
        ("digits", "", "timeout"),
        ("greet", "String::from(\"Hello, \") - name", "unviable"),
        ("largest", "usize::MAX / 2 + align", "not_reached"),
        ("mask", "255 >> shift", "killed"),
        ("order", "member || paid != 0", "killed"),
        ("distinct", "true || seen.insert(*item)", "killed"),
    ] {
        assert_eq!(fate(&all, function, replacement), expected, "`{replacement}` in {function}");
    }
    assert_eq!(find(&all, "mask", "255 >> shift")["killed_by"], json!(["src/lib.rs - mask (line 30)"]));
    assert_eq!(fate(&all, "", "value - value"), "killed");
    assert!(
        all.iter().all(|mutant| mutant["replacement"] != "256" && mutant["replacement"] != "usize::MAX % 2")
    );
    assert!(all.iter().all(|mutant| !mutant["function"].as_str().unwrap().contains("phantom")));

    project.gbt("mutate").code(2).warns("Reusing");
    assert_eq!(mutants(&project), all);
    assert_eq!(project.gbt("mutate --list").success().out().lines().count(), all.len());

    project
        .gbt("mutate --matrix --fail-under 50")
        .success()
        .says("Tests that kill no mutant\n  tests::idles");
    assert_eq!(
        find(&mutants(&project), "", "value - value")["killed_by"],
        json!(["tests::overflows", "doubles"])
    );
    project.gbt("report --fail-under mutation=99").code(2).warns("mutation score is under 99%");
    project.gbt("report --html").success();
}

#[test]
fn shards_and_resumed_runs_equal_one_whole_run() {
    let project = Project::fixture("mutants");
    project.gbt("mutate --tests").code(2);
    let whole = project.report();

    // A killed run leaves the start of its journal, perhaps with half an entry at the end.
    let journal = std::fs::read(project.path("target/gbt/verdicts.gbt")).unwrap();
    project.gbt("clean").success();
    project.write("target/gbt/verdicts.gbt", &journal[..journal.len() * 3 / 4]);
    project.gbt("mutate --tests").code(2).warns("Reusing");
    let mut resumed = project.report();
    assert_ne!(std::mem::replace(&mut resumed["mutation"]["reused"], json!(0)), 0);
    assert_eq!(resumed, whole);

    project.gbt("clean").success();
    for shard in 0..3 {
        let mut command =
            project.command(&["mutate", "--tests", "--fail-under=0", &format!("--shard={shard}/3")]);
        command.env("GBT_DIR", project.path(&format!("shard{shard}"))).assert().success();
    }
    project.gbt("merge shard0 shard2").success().warns("shards are missing: 1/3");
    project.gbt("report --fail-under mutation=1").code(1).warns("shards are missing");
    project.gbt("merge shard1").success();
    assert_eq!(project.report(), whole);
}

const CHECKED_AGAINST_A_FILE: &str = "pub fn is_big(n: u32) -> bool {
    n > 10
}

pub fn other(n: u32) -> u32 {
    n / 3
}

#[test]
fn cases() {
    let extra = std::env::var(\"EXTRA_CASE\").unwrap_or_default();
    for line in std::fs::read_to_string(\"data/small\").unwrap().lines().chain(extra.lines()) {
        assert!(!is_big(line.parse().unwrap()));
    }
}
";

#[test]
fn verdicts_follow_edits_to_code_data_and_variables() {
    let project = Project::library(CHECKED_AGAINST_A_FILE);
    let boundary = || fate(&mutants(&project), "is_big", "n >= 10").to_owned();
    let line = "mutate --tests --re is_big --operator boundary";
    project.write("data/small", "3\n").gbt(line).code(2);
    assert_eq!(boundary(), "not_infected");
    project.command(&Vec::from_iter(line.split(' '))).env("EXTRA_CASE", "10").assert().success();
    project.gbt(line).code(2);
    project.write("data/small", "10\n").gbt(line).success();
    assert_eq!(boundary(), "killed");
    let id = mutants(&project)[0]["id"].as_str().unwrap().to_owned();

    project.edit("src/lib.rs", "assert!(!is_big(", "assert!(true | is_big(");
    project.gbt("report").success().warns("changed since `cargo gbt mutate` ran");
    project.gbt(line).code(2).says(&id);
    project.append("src/lib.rs", &format!("// gbt: accept {id}: 10 is never asked for\n"));
    project.gbt(line).success().says("1 accepted");
    assert_eq!(mutants(&project)[0]["accepted"], "10 is never asked for");

    project.write("change.diff", "--- a/src/lib.rs\n+++ b/src/lib.rs\n@@ -6 +6 @@\n-    n / 2\n+    n / 3\n");
    let listed = project.gbt("mutate --tests --list --in-diff change.diff").success().out();
    assert!(listed.contains("replace / with *") && !listed.contains("is_big"), "{listed}");
    project.gbt("mutate --tests --file nothing.rs").code(1).warns("match none");
    project.gbt("mutate --shard 2/2").code(1).warns("count from 0");
}

#[test]
fn a_failing_test_stops_the_run_and_a_flaky_one_kills_nothing() {
    let project = Project::library(
        "pub fn double(n: u32) -> u32 { n * 2 }
         #[test] fn broken() { assert_eq!(double(2), 5); }
         #[test] fn sometimes() {
             double(3);
             let path = concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/target/runs\");
             let runs = std::fs::read(path).unwrap_or_default().len() + 1;
             std::fs::write(path, vec![0; runs]).unwrap();
             assert!(runs % 4 != 0);
         }",
    );
    project.gbt("mutate --tests -- broken").code(4).warns("1 test failed with no mutant on: broken");
    project.gbt("mutate --tests -j1 -- sometimes").code(2).warns("sometimes is flaky");
    assert!(mutants(&project).iter().all(|mutant| mutant["status"] == "survived"));
    assert_eq!(project.report()["mutation"]["flaky_tests"], json!(["sometimes"]));
}

#[test]
fn a_test_with_a_fixed_path_never_meets_itself() {
    let project = Project::library(
        "pub fn unchecked(n: u32) -> u32 { n + 1 }
         #[test] fn owns_a_file() {
             std::fs::File::create_new(\"target/taken\").unwrap();
             std::thread::sleep(std::time::Duration::from_millis(20));
             std::fs::remove_file(\"target/taken\").unwrap();
             unchecked(5);
         }",
    );
    project.gbt("mutate --tests -j4").code(2).says(": 0 killed");
    assert_eq!(project.report()["mutation"]["flaky_tests"], json!([]));
}

#[test]
#[cfg(all(target_os = "linux", not(gbt_portable)))]
fn runaway_mutants_are_ended_with_all_that_they_started() {
    let project = Project::library(
        "pub fn no() -> bool { false }
         pub fn never() -> bool { false }
         pub fn idle(n: u32) -> u32 { n + 1 }
         #[test] fn hangs() {
             if no() {
                 let child = std::process::Command::new(\"sleep\").arg(\"600\").spawn().unwrap();
                 std::fs::write(\"target/child\", child.id().to_string()).unwrap();
                 std::thread::park();
             }
         }
         #[test] fn hoards() { if never() { std::hint::black_box(Vec::<u8>::with_capacity(1 << 30)); } }
         #[test] fn idles() { idle(1); }",
    );
    project.gbt("mutate --tests --operator literal -E idle --timeout 3 --max-memory 256").success();
    let all = mutants(&project);
    assert_eq!([fate(&all, "::no", "true"), fate(&all, "::never", "true")], ["timeout", "killed"]);
    let state =
        std::fs::read_to_string(format!("/proc/{}/stat", project.read("target/child"))).unwrap_or_default();
    assert!(state.is_empty() || state.contains(") Z "), "{state}");

    project
        .gbt("mutate --tests --re idle --max-steps 1")
        .code(2)
        .says("no score, because nearly all timed out");
}

#[test]
#[ignore = "reads ../shared"]
fn with_no_mutant_on_the_hazards_hold() {
    let project = Project::copy_of(&repository().join("../shared/hazards"));
    // Switches shift columns, as probes do.
    project.gbt("mutate --tests --fail-under 0 --shard 0/20 -- --skip source_column_holds").success();
    assert_eq!(project.report()["mutation"]["flaky_tests"], json!([]));
}

#[test]
#[ignore = "needs python3"]
fn really_editing_the_source_gives_the_same_verdicts() {
    let project = Project::fixture("mutants");
    let mut check = project.process("python3");
    check.arg(repository().join("benches/mutation_truth.py")).args([".", "--sample=24"]);
    Command::from_std(check)
        .env("CARGO_GBT", env!("CARGO_BIN_EXE_cargo-gbt"))
        .assert()
        .success()
        .says("| 24 |");
}

#[test]
#[ignore = "needs npm, and python3 with jsonschema"]
fn the_exchange_format_meets_its_schema() {
    const VALIDATE: &str = "import json, jsonschema
schema = json.load(open('node_modules/mutation-testing-report-schema/dist/src/mutation-testing-report-schema.json'))
jsonschema.validate(json.load(open('mutants.json')), schema)";
    let project = Project::fixture("mutants");
    let run =
        |program, arguments: &[&str]| Command::from_std(project.process(program)).args(arguments).assert();
    let printed = project.gbt("mutate --tests --mutation-json").code(2).json();
    project.gbt("report --mutation-json --output-path mutants.json").success();
    assert_eq!(serde_json::from_str::<Value>(&project.read("mutants.json")).unwrap(), printed);
    run("npm", &["install", "--no-save", "--prefix=.", "mutation-testing-report-schema@3"]).success();
    run("python3", &["-c", VALIDATE]).success();
}

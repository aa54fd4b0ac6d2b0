//! The store: replacing and adding runs, merging, and files that cannot be trusted.

use crate::support::{Printed, Project};
use serde_json::json;
use std::fs;
use std::path::PathBuf;

const SOURCE: &str = "\
pub fn sign(x: i32) -> i32 { if x < 0 { -1 } else { 1 } }
#[cfg(feature = \"more\")] pub fn more() {}
#[test] fn negative() { assert_eq!(sign(-2), -1); }
#[test] fn positive() { assert_eq!(sign(2), 1); }
#[cfg(feature = \"more\")] #[test] fn extra() { more(); }
";

fn project() -> Project {
    let project = Project::library(SOURCE);
    project.append("Cargo.toml", "[features]\nmore = []\n");
    project
}

fn files_in(folder: PathBuf) -> Vec<PathBuf> {
    let mut files: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    files.sort();
    files
}

fn test_count(project: &Project) -> usize {
    project.report()["tests"].as_array().unwrap().len()
}

#[test]
fn an_empty_store_says_what_to_do() {
    project().gbt("report").code(1).warns("cargo gbt test").warns("features = [\"enable\"]");
}

#[test]
fn runs_add_up_until_one_replaces_them() {
    let project = project();
    for line in ["-- negative", "--features more -- positive extra", "-- negative"] {
        assert_eq!(project.gbt(&format!("test --lib --no-report {line}")).success().out(), "");
    }
    let totals = &project.report()["totals"];
    assert_eq!([&totals["branch"], &totals["function"]], [&json!({"covered": 2, "total": 2}); 2]);
    assert_eq!(files_in(project.path("target/gbt/runs")).len(), 2);

    project.append("src/lib.rs", "pub fn new() {}\n");
    project.gbt("test --lib --no-report -- positive").success().warns("src/lib.rs differs");
    assert_eq!(test_count(&project), 1);

    project.gbt("test --lib negative").success();
    assert_eq!((test_count(&project), files_in(project.path("target/gbt/runs")).len()), (1, 1));
    project.gbt("clean").success();
    project.gbt("report").code(1);
}

#[test]
fn shards_merge_only_if_they_measured_the_same_code() {
    let project = project();
    let shard = |store: &str, test: &str| {
        project
            .command(&["test", "--lib", "--no-report", "--", test])
            .env("GBT_DIR", store)
            .assert()
            .success();
    };
    shard("a", "negative");
    shard("b", "positive");
    project.edit("src/lib.rs", "x < 0", "x <= 0");
    shard("edited", "positive");
    project.edit("src/lib.rs", "x <= 0", "x < 0");

    project.gbt("merge a edited").code(1).warns("different code: src/lib.rs differs");
    project.gbt("merge a nowhere").code(1).warns("nowhere is not a folder");
    project.gbt("report").code(1);
    project.gbt("merge a b").success().warns("2 new test runs");
    project.gbt("merge b").success().warns("0 new test runs");
    assert_eq!(project.report()["totals"]["branch"], json!({"covered": 2, "total": 2}));
}

#[test]
fn a_bad_file_is_named_and_the_rest_is_reported() {
    let project = project();
    project.gbt("test --lib --no-report -- negative").success();
    project.gbt("test --lib --no-report -- positive").success();
    let second = files_in(project.path("target/gbt/runs")).pop().unwrap();
    let whole = fs::read(&second).unwrap();
    let cases: [(&[u8], _); 3] = [
        (&whole[..whole.len() - 1], "is cut short"),
        (b"hello\n", "is not a file"),
        (b"gbt run 999\n", "was written by a newer"),
    ];
    for (content, complaint) in cases {
        fs::write(&second, content).unwrap();
        let report = project.gbt("report --json").success();
        report.warns(&format!("{} {complaint}", second.display()));
        assert_eq!(report.json()["totals"]["branch"], json!({"covered": 1, "total": 2}));
    }
}

#[test]
fn two_runs_at_once_leave_one_whole_run() {
    let project = project();
    std::thread::scope(|scope| {
        for line in ["test --lib", "test --lib --states"] {
            scope.spawn(|| project.gbt(line).success());
        }
    });
    assert_eq!((test_count(&project), files_in(project.path("target/gbt/runs")).len()), (2, 1));
}

#[test]
fn plain_cargo_test_and_the_command_line_share_the_store() {
    let project = Project::library(&format!("#[gbt::instrument] {SOURCE}pub fn bare() {{}}\n"));
    project.append("Cargo.toml", &format!("[features]\nmore = []\n{}", crate::support::gbt_dependency()));
    project.cargo("test --lib").success();
    let plain = project.report();
    assert_eq!(plain["totals"]["branch"], json!({"covered": 2, "total": 2}));

    let files = files_in(files_in(project.path("target/gbt/plain")).remove(0));
    let trace = files.iter().find(|file| file.extension().unwrap() == "trace").unwrap();
    fs::write(trace.with_file_name("cut.trace"), &fs::read(trace).unwrap()[..70]).unwrap();
    fs::write(trace.with_file_name("foreign.sites"), "hello").unwrap();
    let report = project.gbt("report --json").success();
    let mut damaged = report.warns("cut.trace: it is truncated").warns("foreign.sites").json();
    assert_eq!(std::mem::replace(&mut damaged["caveats"], json!([]))[0]["kind"], "missing");
    assert_eq!(damaged, plain);

    let annotated = project.gbt("test --lib --annotated --json").success().json();
    assert_eq!(annotated["functions"], plain["functions"]);
    assert_eq!(annotated["tests"][0]["outcome"], "passed");

    project.cargo("test --lib negative").success();
    assert_eq!(project.report()["totals"]["branch"], json!({"covered": 1, "total": 2}));
    project.edit("src/lib.rs", "x < 0", "x <= 0");
    assert_eq!(project.report()["functions"], json!([]));
}

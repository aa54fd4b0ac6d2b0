//! `report`, `who` and `reduce`, on the `shop` fixture.
//!
//! Its four functions have 4, 3, 3 and 2 lines, of which the tests run 4, 2, 3 and 0. They take both branches
//! of the `if`, and one of each `?`. `member` never decides the outcome while true.

use crate::support::{Printed, Project};
use serde_json::{Value, json};
use std::process::Stdio;

/// The fixture, with its tests run.
pub fn tested() -> Project {
    let project = Project::fixture("shop");
    project.gbt("test --tests --no-report").success();
    project
}

pub fn git(project: &Project, line: &str) -> String {
    let identity =
        ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"];
    let output = project.process("git").args(identity).args(line.split(' ')).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Makes the project a repository with one commit on `main`.
pub fn commit(project: &Project) {
    project.write(".gitignore", "target\n");
    ["init -q -b main", "add .", "commit -qm start"].iter().for_each(|line| _ = git(project, line));
}

/// Covered and total functions, lines, branches and MC/DC items.
fn totals(project: &Project, flags: &str) -> Value {
    let totals = &project.gbt(&format!("report --json {flags}")).success().json()["totals"];
    ["function", "line", "branch", "mcdc"]
        .iter()
        .map(|criterion| json!([totals[criterion]["covered"], totals[criterion]["total"]]))
        .collect()
}

#[test]
fn a_report_answers_for_any_tests_and_in_any_format() {
    let project = tested();
    assert_eq!(totals(&project, ""), json!([[3, 4], [9, 12], [4, 6], [3, 4]]));
    assert_eq!(totals(&project, "--only-tests *large"), json!([[1, 4], [3, 12], [1, 6], [1, 4]]));
    assert_eq!(totals(&project, "--exclude-format-errors")[2], json!([4, 5]));
    assert_eq!(totals(&project, "--ignore-filename-regex /src/")[0], json!([0, 0]));
    project.gbt("report --only-tests large").code(1).warns("try '*large*'");

    let report = project.report();
    assert_eq!(report["totals"].as_object().unwrap().len(), 15);
    assert_eq!(
        report["skipped"],
        json!([{ "name": "shop::size", "file": "src/lib.rs", "line": 33, "lines": [33, 34], "reason": "excluded by a comment", "whole": true, "blind_spot": false }])
    );
    assert_eq!((&report["mutants"], &report["messages"]["pairs"]), (&json!([]), &json!([])));

    insta::assert_snapshot!("terminal", project.gbt("report --gaps --show-missing-lines").success().out());
    insta::assert_snapshot!("markdown", project.gbt("report --markdown").success().out());
    project
        .gbt("report --github")
        .success()
        .says("::warning file=src/lib.rs,line=9,endLine=9,col=26,endColumn=32,");
    project
        .gbt("report --lcov")
        .success()
        .says("FNF:4\nFNH:3\n")
        .says("BRF:6\nBRH:4\n")
        .says("LF:12\nLH:9\n");
    assert!(!project.gbt("report --lcov").out().contains("MCDC"));
    project
        .gbt("report --lcov --lcov-mcdc")
        .success()
        .says("MCDC:9,2,t,2,0,E1\n")
        .says("MCDC:9,2,t,0,1,E2\n");
    project.gbt("report --lcov --lcov-per-test").success().says("TN:tests__large\nSF:src/lib.rs\n");
    assert_eq!(project.gbt("report --cobertura --output-path out/c.xml").success().out(), "");
    assert!(project.read("out/c.xml").contains(r#"lines-covered="9" lines-valid="12" branches-covered="4""#));
    project
        .gbt("report --cobertura --cobertura-branches")
        .success()
        .says(r#"number="16" hits="1" branch="true" condition-coverage="50% (1/2)""#);

    assert_eq!(project.gbt("who src/lib.rs:10").success().out(), "tests::both\ntests::large\n");
    assert_eq!(project.gbt("who ./src/lib.rs:17:5").success().out(), "");
    let from_src = project.command(&["who", "lib.rs:12"]).current_dir(project.path("src")).assert();
    assert_eq!(from_src.success().out(), "tests::both\ntests::small\n");
    project
        .command(&["who", "src/lib.rs:12"])
        .env("CARGO_TARGET_DIR", "other")
        .assert()
        .code(1)
        .warns("no results");
    project.gbt("who lib.rs:10").code(1).warns("the files that have are: src/lib.rs");
    project.gbt("who src/lib.rs:20").code(1).warns("the nearest function is");
    project.gbt("who src/lib.rs:34").code(1).warns("is not measured");
    project.gbt("who src/lib.rs:999").code(1).warns("its lines are 1 to 60");

    assert_eq!(
        project.gbt("reduce --criterion branch").success().out(),
        "shows\ntests::both\ntests::rejects\n"
    );
    assert_eq!(project.gbt("reduce --criterion mcdc_unique_cause").success().out(), "tests::both\n");
    project.gbt("reduce --criterion c_use").code(1).warns("--data-flow");
    project.gbt("reduce --criterion lanes").code(1).warns("function, line, statement");
}

#[test]
fn a_gate_says_what_was_missed() {
    let project = tested();
    project.gbt("report --fail-under line=75 --fail-under-functions 75").success();
    project
        .gbt("report --fail-under-lines 75.1")
        .code(2)
        .warns("line coverage is under 75.1% at 75% (9/12, 1 short)");
    project
        .gbt("report --json --fail-under-file branch=80")
        .code(2)
        .warns("in src/lib.rs at 66.66% (4/6, 1 short)")
        .json();
    project.gbt("report --fail-under p_use=1").code(1).warns("--data-flow");

    let mut command = project.process(env!("CARGO_BIN_EXE_cargo-gbt"));
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let closed = command.args(["report", "--json"]).stdout(writer).stderr(Stdio::piped()).output().unwrap();
    assert_eq!((closed.status.code(), &closed.stderr[..]), (Some(0), &[][..]));

    project.append(
        "Cargo.toml",
        "[package.metadata.gbt]\nexclude-format-errors = true\nfail-under = { branch = 81 }\n",
    );
    project.gbt("report").code(2).warns("(4/5, 1 short)");
    project.gbt("report --fail-under branch=80").success();
}

#[test]
fn results_follow_code_that_moved_and_leave_code_that_was_edited() {
    let project = tested();
    project.edit("src/lib.rs", "use std::fmt;", "\n\nuse std::fmt;");
    assert_eq!(totals(&project, ""), json!([[3, 4], [9, 12], [4, 6], [3, 4]]));
    assert_eq!(project.gbt("who src/lib.rs:12").success().out(), "tests::both\ntests::large\n");

    project
        .edit("src/lib.rs", "total >= LIMIT", "total <= LIMIT")
        .append("src/lib.rs", "pub fn added() {}\n");
    assert_eq!(totals(&project, ""), json!([[2, 3], [5, 8], [2, 4], [0, 0]]));
    let stale = project.gbt("report").success();
    stale.warns("src/lib.rs changed").says("shop::fee: changed since").says("added: changed since");
    project.gbt("who src/lib.rs:12").code(1).warns("run the tests again");
    project.gbt("report --fail-under line=1").code(1).warns("cannot check the gates");
}

#[test]
fn a_patch_is_covered_by_its_own_lines() {
    let project = Project::fixture("shop");
    commit(&project);
    project.edit("src/lib.rs", "return 0;", "return 0 * 1;").edit(
        "src/lib.rs",
        "    n\n",
        "    extra::same(n)\n",
    );
    project
        .append("src/lib.rs", "mod extra;\n")
        .write("src/extra.rs", "pub fn same(n: u8) -> u8 {\n    n\n}\n");
    project
        .gbt("test --lib --since main --fail-under line=50")
        .code(2)
        .warns("on the changed lines")
        .warns("(1/4, 1 short)");

    for form in ["diff", "diff --no-prefix -U0", "diff --color=always"] {
        project.write("change.diff", git(&project, form).replace('\n', "\r\n"));
        assert_eq!(totals(&project, "--in-diff change.diff"), json!([[1, 2], [1, 2], [0, 0], [0, 0]]));
    }
    project.write("change.diff", git(&project, "diff -R"));
    project
        .gbt("report --in-diff change.diff")
        .code(1)
        .warns("change.diff: it does not fit \"src/lib.rs\": line 10");
    project.gbt("report --since mian").code(1).warns("one of: HEAD, main");
}

#[test]
#[ignore = "needs genhtml, pycobertura and diff-cover"]
fn other_tools_read_the_exports_and_give_the_same_totals() {
    let project = Project::fixture("shop");
    commit(&project);
    project.edit("src/lib.rs", "return 0;", "return 0 * 1;").edit("src/lib.rs", "    n\n", "    n + 0\n");
    project.gbt("test --tests --cobertura --output-path c.xml").success();
    let run = |line: &str| {
        let (program, arguments) = line.split_once(' ').unwrap();
        assert_cmd::Command::from_std(project.process(program)).args(arguments.split(' ')).assert().success()
    };
    for flags in ["--lcov-per-test", ""] {
        project.gbt(&format!("report --lcov {flags} --output-path l.info")).success();
        run("genhtml --branch-coverage -o out l.info")
            .says("9 of 12 lines")
            .says("3 of 4 functions")
            .says("4 of 6 branches");
    }
    let shown = run("pycobertura show --format json c.xml").json();
    assert_eq!((&shown["total"]["Stmts"], &shown["total"]["Cover"]), (&json!(12), &json!("75.00%")));
    for file in ["c.xml", "l.info"] {
        run(&format!("diff-cover {file} --compare-branch main"))
            .says("Total:   2 lines")
            .says("Missing: 1 line");
    }
}

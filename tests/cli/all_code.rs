//! Code outside plain functions: what only the compiler runs, what macros are given, and what is left unmeasured.

use crate::support::{Printed, Project};
use serde_json::{Value, json};

const CONSTANTS: &str = "\
pub const fn square(n: u32) -> u32 {
    if n > 100 {
        return 0;
    }
    n * n
}
pub const NINE: u32 = square(3);
pub const fn triple(n: u32) -> u32 {
    n * 3
}
#[test] fn nine() { assert_eq!(NINE, 9); }
#[test] fn same() { const SIX: u32 = triple(2); assert_eq!(triple(2), SIX); }
";

/// The status of the mutant that has this `replacement`.
fn status<'a>(report: &'a Value, replacement: &str) -> &'a Value {
    let mut mutants = report["mutants"].as_array().unwrap().iter();
    &mutants.find(|mutant| mutant["replacement"] == replacement).unwrap_or_else(|| panic!("no {replacement}"))
        ["status"]
}

#[test]
fn what_only_the_compiler_runs_is_shown_as_that_and_what_nothing_runs_is_a_gap() {
    let project = Project::library(CONSTANTS);
    // The second build is incremental, and must not forget what the first has evaluated.
    for edit in ["", "pub fn more() {} // gbt: skip\n"] {
        let mut test = project.append("src/lib.rs", edit).command(&["test", "--lib", "--json"]);
        let report = test.env("CARGO_INCREMENTAL", "1").assert().success().json();
        assert_eq!(
            report["compile_time"],
            json!([{ "name": "demo::square", "file": "src/lib.rs", "lines": [1, 2, 5] }])
        );
        assert_eq!(report["files"][0]["lines"], json!([[3, 0], [8, 1], [9, 1]]));
    }
    assert_eq!(project.gbt("who src/lib.rs:5").success().warns("only the compiler runs").out(), "");
    assert_eq!(
        project.edit("src/lib.rs", "n * n", "n * n * 1").gbt("affected").success().out(),
        "nine\nsame\n"
    );
}

#[test]
fn what_a_procedural_macro_runs_in_the_build_is_the_compilers_too() {
    let derive = "macro_rules! literal { ($n:expr) => {{ let n: u8 = $n; n.to_string().parse().unwrap() }} }
#[proc_macro] pub fn one(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    if !input.is_empty() {
        return input;
    }
    literal!(1)
}";
    let user = "#[test] fn one() { assert_eq!(made::one!(), 1); }";
    let project = Project::workspace(&[
        ("made", "[lib]\nproc-macro = true", derive),
        ("user", "[dependencies]\nmade.path = \"../made\"", user),
    ]);
    let report = project.gbt("test --workspace --tests --json").success().json();
    let lines = Vec::from_iter(report["compile_time"].as_array().unwrap().iter().map(|code| &code["lines"]));
    assert_eq!(
        (lines, &report["files"][0]["lines"]),
        (vec![&json!([1]), &json!([2, 3, 6])], &json!([[4, 0]]))
    );
}

#[test]
fn a_mutant_that_the_compiler_reaches_is_really_made() {
    let project = Project::library(CONSTANTS);
    project.gbt("mutate --lib --operator arithmetic").code(2);
    let report = project.report();
    // No switch is ever passed in `square`, and one in `triple` would leave `SIX` as it was.
    assert_eq!([status(&report, "n + n"), status(&report, "n + 3")], ["killed", "survived"]);
    assert_eq!(status(&report, "n - 3"), "unviable");
}

#[test]
fn too_many_mutants_that_need_builds_get_no_verdict_until_asked() {
    let padding = format!("// {}\n", "x".repeat(100)).repeat(20_000);
    let project = Project::library(&format!("{CONSTANTS}{padding}"));
    project.gbt("mutate --lib --operator arithmetic").code(1).warns("--rebuild");
    assert_eq!(project.report()["mutants"], json!([]));
    project.gbt("mutate --lib --operator arithmetic --re square --rebuild").success();
    assert_eq!(status(&project.report(), "n + n"), "killed");
}

#[test]
fn an_exported_macro_is_counted_and_mutated_by_the_crates_that_expand_it() {
    let project = Project::library(
        "#[macro_export] macro_rules! distance { ($a:expr, $b:expr) => {\nif $a > $b {\n$a - $b\n} else {\n$b - $a\n} } }",
    );
    project.write(
        "tests/far.rs",
        "#[test] fn far() { assert_eq!(demo::distance!(std::hint::black_box(9), 2), 7); }",
    );
    let report = project.gbt("test --tests --json").success().json();
    assert_eq!(report["files"][0]["lines"], json!([[2, 1], [3, 1], [5, 0]]));
    project.gbt("mutate --tests --operator boundary --operator forced_condition").code(2);
    let report = project.report();
    assert_eq!(
        ["$a >= $b", "true", "false"].map(|text| status(&report, text)),
        ["survived", "survived", "killed"]
    );
}

#[test]
fn alternatives_and_the_arguments_of_macros_have_mutants() {
    let project = Project::library(
        "macro_rules! twice { ($e:expr) => { [$e, $e] } }
         pub enum State { Idle, Paused, Running(u8), Done(u8) }
         pub fn next(state: State) -> u8 {
             match state { State::Idle | State::Paused => 1, State::Running(n) | State::Done(n) if n > 0 => n, _ => 0 }
         }
         pub fn is_vowel(letter: char) -> bool { matches!(letter, 'a' | 'e' | 'a'..='b') }
         pub fn both(n: u8) -> [u8; 2] { twice!(n * 2) }
         #[test] fn some() {
             assert_eq!([next(State::Idle), next(State::Done(5)), next(State::Running(0))], [1, 5, 0]);
             assert!(is_vowel('a') && is_vowel('e'));
             assert_eq!(both(2), [4, 4]);
         }",
    );
    project.gbt("mutate --lib --operator alternative_deletion --operator arithmetic").code(2);
    let report = project.report();
    for (replacement, expected) in [
        ("State::Paused", "killed"),
        ("State::Idle", "survived"),
        ("State::Running(n)", "killed"),
        ("State::Done(n)", "survived"),
        ("'e' | 'a'..='b'", "survived"),
        ("'a' | 'a'..='b'", "killed"),
        ("n + 2", "survived"),
        ("n - 2", "killed"),
    ] {
        assert_eq!(status(&report, replacement), expected, "{replacement}");
    }
}

#[test]
fn what_is_left_is_listed_in_every_format_and_fails_a_gate_on_the_change() {
    let project = Project::library(
        "macro_rules! shown { ($e:expr) => { (stringify!($e), $e).1 } }
pub fn sign(n: i8) -> i8 {
    shown!({
        // Why.
        let sign = n.signum() * 1;
        sign
    })
}
#[test] fn positive() { assert_eq!(sign(3), 1); }
",
    );
    let report = project.gbt("test --lib --json").success().json();
    assert_eq!(
        [&report["skipped"][0]["lines"], &report["skipped"][0]["blind_spot"]],
        [&json!([5, 6]), &json!(true)]
    );
    for (flag, text) in [
        ("", "src/lib.rs:5-6 demo::sign"),
        ("--markdown", "`src/lib.rs:5-6`"),
        ("--github", "line=5,endLine=6,title=Not measured"),
        ("--lcov", "TN:Not_measured__src_lib_rs_lines_5_to_6"),
        ("--cobertura", "<!-- Not measured: src/lib.rs:5-6"),
    ] {
        project.gbt(&format!("report {flag}")).success().says(text);
    }
    assert_eq!(project.gbt("who src/lib.rs:5").code(1).warns("is not measured").out(), "");

    let change = |line: usize| {
        let text = project.read("src/lib.rs").lines().nth(line - 1).unwrap().to_owned();
        project.write(
            "target/change.diff",
            format!("--- a/src/lib.rs\n+++ b/src/lib.rs\n@@ -{line} +{line} @@\n-old\n+{text}\n"),
        )
    };
    let (covered, mutated) = (
        "--in-diff target/change.diff --fail-under line=100",
        "mutate --lib --in-diff target/change.diff --fail-under 0",
    );
    change(4).gbt(&format!("report {covered}")).success();
    change(5).gbt(&format!("report {covered}")).code(2).warns("cannot measure 1 line (src/lib.rs:5)");
    project.gbt(mutated).code(2).warns("cannot measure 1 line (src/lib.rs:5)");
    project
        .gbt("report --in-diff target/change.diff --fail-under mutation=0")
        .code(2)
        .warns("cannot measure");
    project.edit("src/lib.rs", "* 1;", "* 1; // gbt: skip");
    change(5).gbt(&format!("test --lib {covered}")).success();
    project.gbt(mutated).success();
}

#[cfg(unix)]
#[test]
fn a_toolchain_that_fails_the_check_skips_each_const_fn() {
    use std::os::unix::fs::PermissionsExt;
    let project = Project::library(CONSTANTS);
    let rustc =
        project.write("target/rustc", "#!/bin/sh\nexec env -u RUSTC_LOG rustc \"$@\"\n").path("target/rustc");
    std::fs::set_permissions(&rustc, std::fs::Permissions::from_mode(0o755)).unwrap();
    let mut test = project.command(&["test", "--lib", "--json"]);
    let report =
        test.env("RUSTC", rustc).env("GBT_CACHE_DIR", project.path("target/cache")).assert().success().json();
    assert_eq!([&report["skipped"][0]["reason"], &report["skipped"][1]["reason"]], ["const fn"; 2]);
    assert_eq!(report["functions"], json!([]));
}

#[test]
fn a_mutant_that_makes_a_constant_endless_is_unviable() {
    let project = Project::library(
        "pub const fn count() -> u8 { let mut n = 0; while n < 3 { n += 1; } n }
         pub static ONE: u8 = count();
         pub static OTHER: u8 = count();",
    );
    project.gbt("mutate --lib --operator statement_deletion").success();
    let mutant = &project.report()["mutants"][0];
    assert_eq!(
        [&mutant["status"], &mutant["detail"]],
        ["unviable", "constant evaluation is taking a long time"]
    );
}

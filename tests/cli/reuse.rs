//! Verdicts and coverage after an edit. Each must be what a run gives that reuses nothing.

use crate::support::{Printed, Project};
use serde_json::Value;
use std::collections::BTreeMap;

/// Only a mutant of `route` leads its test into `fallback`.
const ROUTES: &str = "pub fn route(n: u8) -> u8 {
    if n > 5 { fallback() } else { 1 }
}
pub fn fallback() -> u8 {
    1
}
pub fn is_even(n: u8) -> bool {
    n % 2 == 0
}
#[test] fn routes() { assert_eq!(route(5), 1); }
#[test] fn evens() { assert!(is_even(4)); }
";

/// The fate of each mutant that compiles, by its function and replacement, and how many verdicts were reused.
fn judged(project: &Project, flags: &str) -> (BTreeMap<String, String>, u64) {
    assert!(matches!(project.gbt(&format!("mutate {flags}")).get_output().status.code(), Some(0 | 2)));
    let report = project.report();
    let viable = report["mutants"].as_array().unwrap().iter().filter(|mutant| mutant["status"] != "unviable");
    let fates = viable.map(|mutant| {
        let text = |key: &str| mutant[key].as_str().unwrap_or_default();
        (
            format!("{} {} {}", text("function"), text("replacement"), text("id")),
            format!("{} {}", text("status"), text("reason")),
        )
    });
    (fates.collect(), report["mutation"]["reused"].as_u64().unwrap())
}

fn fate<'a>(fates: &'a BTreeMap<String, String>, start: &str) -> &'a str {
    fates.iter().find(|(mutant, _)| mutant.starts_with(start)).unwrap().1.trim()
}

fn count(fates: &BTreeMap<String, String>, function: &str) -> u64 {
    fates.keys().filter(|mutant| mutant.starts_with(function)).count() as u64
}

#[test]
fn a_verdict_lapses_with_code_that_only_its_mutant_leads_to() {
    let project = Project::library(ROUTES);
    let (before, reused) = judged(&project, "--lib");
    assert_eq!((fate(&before, "demo::route n >= 5"), reused), ("survived unknown", 0));

    project.edit("src/lib.rs", "u8 {\n    1", "u8 {\n    2");
    let (after, reused) = judged(&project, "--lib");
    assert_eq!(fate(&after, "demo::route n >= 5"), "killed");
    assert!(reused >= count(&after, "demo::is_even"), "{reused}");

    project.edit("src/lib.rs", "u8 {\n    2", "u8 {\n    1");
    assert_eq!(judged(&project, "--lib").0, before);
}

#[test]
fn a_new_test_leaves_all_but_the_survivors_that_it_reaches() {
    let project = Project::library(ROUTES);
    let (before, _) = judged(&project, "--lib");
    project.append("src/lib.rs", "#[test] fn odds() { assert!(!is_even(3)); }\n");
    let (after, reused) = judged(&project, "--lib");
    assert_eq!(fate(&after, "demo::is_even { true }"), "killed");
    let open = before
        .iter()
        .filter(|(mutant, fate)| mutant.starts_with("demo::is_even") && fate.starts_with("survived"));
    assert!(reused >= (after.len() - open.count()) as u64 && reused < after.len() as u64, "{reused}");
    assert_eq!(judged(&project, "--lib --no-cache"), (after, 0));
}

#[test]
fn a_change_is_followed_through_tests_aliases_doctests_and_constants() {
    let example = |name: &str| format!("/// ```\n/// assert_eq!(demo::{name}(), 1);\n/// ```\n");
    let documented =
        format!("{}pub fn a() -> u8 {{ 1 }}\n{}pub fn b() -> u8 {{ 1 }}", example("a"), example("b"));
    let cases = [
        (
            "pub fn f() -> u8 { 1 }\n#[test] fn base() { assert_eq!(f(), 1); }\n#[test] fn twice() { base() }\n#[test] fn again() { twice() }",
            ["assert_eq!(f(), 1)", "f()"],
            ["demo::f 2", "survived unknown"],
        ),
        (
            "mod old { pub fn f() -> u8 { 1 } }\npub use old::*;\n#[cfg(test)] use crate::f as it;\n#[test] fn t() { assert_eq!(it(), 1); }",
            ["pub use old::*;", "pub use old::*; pub fn f() -> u8 { 1 }"],
            ["demo::f 2", "killed"],
        ),
        (&documented, ["demo::b()", "demo::a()"], ["demo::b 2", "survived not_reached"]),
        (
            "pub const fn size() -> usize { 4 }\npub const N: usize = size();\nconst _: () = assert!(N == 4);",
            ["const _: () = assert!(N == 4);", ""],
            ["demo::size 5", "survived unknown"],
        ),
    ];
    for (source, [from, to], [mutant, deserved]) in cases {
        let project = Project::library(source);
        judged(&project, "--operator literal");
        assert_eq!(
            fate(&judged(project.edit("src/lib.rs", from, to), "--operator literal").0, mutant),
            deserved,
            "{source}"
        );
    }
}

#[test]
fn an_edit_to_code_that_is_not_compiled_leaves_every_verdict() {
    let project = Project::library(&format!("{ROUTES}#[cfg(absent)] mod absent;"));
    let (before, _) = judged(project.write("src/absent.rs", "fn one() {}"), "--lib");
    assert_eq!(
        judged(project.write("src/absent.rs", "struct Two;"), "--lib"),
        (before.clone(), before.len() as u64)
    );
}

#[test]
fn a_store_serves_a_checkout_at_another_path() {
    let first = Project::library(ROUTES);
    first.gbt("test --no-report").success();
    let (verdicts, _) = judged(&first, "");
    let (second, store) = (Project::copy_of(&first.path("")), Project::copy_of(&first.path("target/gbt")));
    std::fs::create_dir(second.path("target")).unwrap();
    std::fs::rename(store.path(""), second.path("target/gbt")).unwrap();
    second.edit("src/lib.rs", "pub fn route", "// Moved.\npub fn route");
    assert_eq!(judged(&second, ""), (verdicts.clone(), verdicts.len() as u64));
    assert_eq!(second.edit("src/lib.rs", "n % 2", "n & 1").gbt("affected --run").success().out(), "evens\n");
    second.gbt("report --fail-under line=0").success();
}

#[test]
fn an_explanation_follows_its_function_until_its_test_changes() {
    let project = Project::library(ROUTES);
    let explanation = || {
        let report = project.report();
        let mut mutants = report["mutants"].as_array().unwrap().iter();
        mutants.find(|mutant| mutant["replacement"] == "n >= 5").unwrap()["explanation"].clone()
    };
    project.gbt("mutate --lib --explain --operator boundary").code(2);
    let before = explanation();
    project.edit("src/lib.rs", "n % 2", "n & 1").gbt("mutate --lib").code(2);
    assert_eq!((explanation(), before.is_null()), (before, false));
    project.edit("src/lib.rs", "assert_eq!(route(5), 1)", "route(5)").gbt("mutate --lib").code(2);
    assert_eq!(explanation(), Value::Null);
}

/// Runs `affected --run` with `flags`, checks that the store is then as `test` leaves it, and gives what the first said.
fn update(project: &Project, flags: &str, recorded: &str) -> String {
    let without_times = || {
        let mut report = project.report();
        report["tests"]
            .as_array_mut()
            .unwrap()
            .iter_mut()
            .for_each(|test| test.as_object_mut().unwrap().retain(|key, _| !key.contains("duration")));
        report
    };
    let (said, updated) = (project.gbt(&format!("affected --run {flags}")).success().err(), without_times());
    project.gbt(&format!("test --no-report {recorded}")).success();
    assert_eq!(updated, without_times());
    said
}

#[test]
fn the_affected_tests_bring_the_store_up_to_date() {
    let project = Project::library(
        &ROUTES.replace("pub fn is_even", "/// ```\n/// demo::is_even(1);\n/// ```\npub fn is_even"),
    );
    let flags = "--states --data-flow";
    project.gbt(&format!("test --no-report {flags}")).success();
    project.edit("src/lib.rs", "    if n > 5", "    let n = n.min(9);\n    if n > 5");
    assert!(update(&project, "", flags).contains("1 passed"));
    project.edit(
        "src/lib.rs",
        "#[test] fn evens() { assert!(is_even(4)); }",
        "#[test] #[ignore] fn later() {}",
    );
    assert!(update(&project, "", flags).contains("0 passed; 0 failed; 1 ignored"));

    project.edit("src/lib.rs", "n % 2", "n & 1");
    project
        .gbt("affected --run --lib")
        .success()
        .warns("the recorded run stays as it is, since it is of what Cargo selects with no flag");
    project.gbt("report --fail-under line=0").code(1);
}

#[test]
fn the_affected_tests_are_built_without_the_members_that_they_do_not_need() {
    let uses = |name: &str| format!("[dependencies]\n{name} = {{ path = \"../{name}\" }}");
    let project = Project::workspace(&[
        ("base", "", "pub fn one() -> u8 { 1 }\n#[test] fn of_base() { one(); }"),
        (
            "middle",
            &uses("base"),
            "pub fn two() -> u8 { base::one() + 1 }\n#[test] fn of_middle() { two(); }",
        ),
        (
            "top",
            &uses("middle"),
            "pub fn three() -> u8 { middle::two() + 1 }\n#[test] fn of_top() { three(); let _own = \"src/lib.rs\"; }",
        ),
        ("apart", "", "pub fn four() -> u8 { 4 }\n#[test] fn of_apart() { four(); }"),
    ]);
    project.gbt("test --no-report").success();
    std::fs::remove_dir_all(project.path("target/gbt-build")).unwrap();
    let said = update(project.append("middle/src/lib.rs", "\n#[test] fn more() { two(); }"), "", "");
    let compiled =
        ["base", "middle", "top", "apart"].map(|name| said.contains(&format!("Compiling {name} ")));
    assert_eq!((compiled, said.contains("1 passed")), ([true, true, false, false], true), "{said}");

    let said = update(project.edit("middle/src/lib.rs", "+ 1", "* 2"), "", "");
    assert!(said.contains("3 passed"), "{said}");

    // The tests of a member that the run left out are run, and not stored.
    project.gbt("test -p top").success();
    let said = update(project.edit("middle/src/lib.rs", "* 2", "+ 1"), "", "-p top");
    assert!(said.contains("3 passed"), "{said}");
}

#[test]
fn an_update_follows_the_recorded_flags_and_todays_members() {
    let project = Project::workspace(&[
        (
            "a",
            "[features]\nmore = []",
            "pub fn one() -> u8 { 1 }\n#[cfg(feature = \"more\")] pub fn more() {}\n#[test] fn of_a() { assert!(one() == 1 && !cfg!(broken)); }",
        ),
        (
            "b",
            "[dependencies]\na = { path = \"../a\", features = [\"more\"] }",
            "#[test] fn of_b() { a::one(); }",
        ),
    ]);
    let flags = "--workspace --exclude b";
    project
        .edit("Cargo.toml", "\"b\"]", "\"b\", \"c*\"]")
        .write("c0/Cargo.toml", "[package]\nname = \"c0\"\n")
        .write("c0/src/lib.rs", "");
    project.gbt(&format!("test {flags}")).success();
    project.edit("a/src/lib.rs", "{ 1 }", "{ 0 + 1 }");
    for other in ["", "--workspace --exclude b --release"] {
        project
            .gbt(&format!("affected --run {other}"))
            .success()
            .warns("stays as it is, since it was made with `--workspace --exclude=b`");
    }
    update(&project, flags, flags);
    project
        .write("c1/Cargo.toml", "[package]\nname = \"c1\"\n")
        .write("c1/src/lib.rs", "#[test] fn new() {}");
    project.gbt(&format!("affected --run {flags}")).success().says("new");
    project.write("a/build.rs", "fn main() { println!(\"cargo::rustc-cfg=broken\"); }");
    project.gbt(&format!("affected --run {flags}")).code(4).says("of_a");
}

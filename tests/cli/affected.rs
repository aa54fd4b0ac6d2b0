//! `affected`, mostly on the `shop` fixture.

use crate::annotated::Annotated;
use crate::report::commit;
use crate::support::{Printed, Project, gbt_dependency};

const DOCTEST: &str = "src/lib.rs - fee (line 5)";
const UNIT_TESTS: [&str; 4] = ["tests::both", "tests::large", "tests::rejects", "tests::small"];

/// What `affected` prints while `old` is `new` in `file`: the names, and the notes.
fn after(project: &Project, file: &str, old: &str, new: &str) -> (Vec<String>, String) {
    let before = project.read(file);
    let printed = project.edit(file, old, new).gbt("affected --since HEAD").success();
    project.write(file, before);
    (printed.out().lines().map(str::to_owned).collect(), printed.err())
}

#[test]
fn a_change_selects_the_tests_that_it_can_affect() {
    let project = Project::fixture("shop");
    project.write("README.md", "# shop\n").write("tests/prices.txt", "3\n").gbt("test --no-report").success();
    commit(&project);
    let selected = |old: &str, new: &str| after(&project, "src/lib.rs", old, new).0;
    let none = [""; 0];

    assert_eq!(selected("use std::fmt;", "\n/// Moved.\nuse  std::fmt; // down"), none);
    assert_eq!(selected("    n\n", "    n + 1\n"), none);
    assert_eq!(selected("pub fn unused", "pub fn added() {}\npub fn unused"), none);
    assert_eq!(after(&project, "README.md", "shop", "Shop").0, none);
    assert_eq!(selected("digits.parse().ok()", "None"), ["tests::rejects"]);
    assert_eq!(selected("return 0", "return 1"), [DOCTEST, "tests::both", "tests::large", "tests::small"]);
    assert_eq!(selected("fee(100, false)", "fee(101, false)"), ["tests::large"]);
    assert_eq!(selected("fn rejects", "fn refuses"), ["tests::refuses"]);
    assert_eq!(
        selected("/// ```\n/// assert_eq!(shop::fee(1,", "///\n/// ```\n/// assert_eq!(shop::fee(2,"),
        ["src/lib.rs - fee (line 6)"]
    );
    assert_eq!(selected("use super::*;", "use super::{fee, parse};"), UNIT_TESTS);
    assert_eq!(after(&project, "tests/display.rs", "Price(cents)", "Price(cents + 1)").0, ["shows"]);
    // An inherent method takes the place of `ToString`'s, in a test's helper that was not edited.
    assert_eq!(
        selected(
            "pub fn unused",
            "impl Price { pub fn to_string(&self) -> String { todo!() } }\npub fn unused"
        ),
        ["shows"]
    );

    let all = [&["shows", DOCTEST][..], &UNIT_TESTS].concat();
    for (file, old, new, why) in [
        ("src/lib.rs", "= 100", "= 101", "the constant `LIMIT` changed in src/lib.rs"),
        ("src/lib.rs", "Price(pub u32)", "Price(pub u64)", "the type `Price`"),
        ("src/lib.rs", "    4\n", "    5\n", "`shop::size` changed, and is not measured (excluded by"),
        ("src/lib.rs", "pub fn unused", "macro_rules! m { () => {} }\npub fn unused", "the macro `m`"),
        ("src/lib.rs", "pub fn unused(", "pub fn unused((", "cannot be read as Rust"),
        ("Cargo.toml", "2021", "2018", "the manifest Cargo.toml"),
        ("tests/prices.txt", "3", "4", "a test can read it"),
    ] {
        let (names, notes) = after(&project, file, old, new);
        assert!(names == all && notes.contains(why), "{new}: {names:?}\n{notes}");
    }
}

#[test]
fn new_tests_are_named_and_affected_ones_are_run() {
    let project = Project::fixture("shop");
    project.gbt("test --no-report").success();
    assert_eq!(project.gbt("affected").success().out(), "");

    project.write(
        "tests/made.rs",
        "macro_rules! make { ($it:ident) => { #[test] fn $it() {} } }\nmake!(made);\n",
    );
    project.edit("src/lib.rs", "pub fn unused", "/// ```\n/// shop::unused(1);\n/// ```\npub fn unused");
    project.edit("src/lib.rs", "digits.parse().ok()", "None").edit(
        "src/lib.rs",
        ">\")?",
        ">\").or(Some(\"\"))?; return Some(1)",
    );
    let ran = project.gbt("affected --run").code(4);
    assert_eq!(
        ran.warns("2 passed; 1 failed").out(),
        "made\nsrc/lib.rs - unused (line 29)\ntests::rejects\n"
    );
    assert_eq!(project.report()["tests"].as_array().unwrap().len(), 8);
}

#[test]
fn a_run_that_already_saw_the_change_still_knows_what_it_affects() {
    let project = Project::fixture("shop");
    commit(&project);
    project
        .edit("src/lib.rs", "digits.parse().ok()", "digits.trim().parse().ok()")
        .gbt("test --tests --no-report")
        .success();
    assert_eq!(project.gbt("affected --since main").success().out(), "tests::rejects\n");
}

#[test]
fn a_change_reaches_the_members_that_depend_on_it_and_no_others() {
    let project = Project::empty();
    project.write(
        "Cargo.toml",
        "[workspace]\nresolver = \"3\"\nmembers = [\"base\", \"user\", \"builder\", \"apart\"]\n",
    );
    for (name, dependencies, code) in [
        ("base", "", "pub const ONE: u8 = 1;\npub fn two() -> u8 { 2 }\n#[test] fn of_base() {}"),
        ("user", "[dependencies]", "#[test] fn calls() { base::two(); }\n#[test] fn of_user() {}"),
        ("builder", "[build-dependencies]", "#[test] fn of_builder() {}"),
        ("apart", "", "#[test] fn of_apart() {}"),
    ] {
        let base = if dependencies.is_empty() { "" } else { "base.path = \"../base\"" };
        let manifest = format!("[package]\nname = \"{name}\"\nedition = \"2024\"\n{dependencies}\n{base}\n");
        project.write(&format!("{name}/Cargo.toml"), manifest).write(&format!("{name}/src/lib.rs"), code);
    }
    project.write("builder/build.rs", "fn main() { base::two(); }").gbt("test --lib --no-report").success();
    commit(&project);
    let selected = |file: &str, old: &str, new: &str| after(&project, file, old, new).0;
    assert_eq!(selected("base/src/lib.rs", "{ 2 }", "{ 3 }"), ["calls", "of_builder"]);
    assert_eq!(selected("base/src/lib.rs", "= 1", "= 0"), ["calls", "of_base", "of_builder", "of_user"]);
    assert_eq!(selected("builder/build.rs", "base::two();", ""), ["of_builder"]);
    assert_eq!(selected("user/Cargo.toml", "2024", "2021"), ["calls", "of_user"]);
}

#[test]
fn a_plain_run_is_compared_with_a_revision() {
    let project = Project::library(
        "#[gbt::instrument]\npub fn measured() -> u8 { 1 }\npub fn other() -> u8 { 2 }\n\
         #[test] fn first() { measured(); }\n#[test] fn second() { other(); }\n",
    );
    project.edit("Cargo.toml", "demo", "plainly-affected").append("Cargo.toml", &gbt_dependency());
    let project = Annotated(project);
    project.cargo("test --lib").success();
    commit(&project.0);
    project.gbt("affected").code(1).warns("--since");
    project.0.edit("src/lib.rs", "#[gbt", "// Moved.\n#[gbt");
    assert_eq!(project.gbt("who src/lib.rs:3").success().out(), "first\n");
    project.0.edit("src/lib.rs", "{ 1 }", "{ 3 }");
    assert_eq!(project.gbt("affected --since HEAD").success().warns("Affected 1 test;").out(), "first\n");
    project.0.edit("src/lib.rs", "{ 2 }", "{ 4 }");
    let all = project.gbt("affected --since HEAD").success();
    assert_eq!(all.warns("is not measured").warns("Affected 2 tests;").out(), "first\nsecond\n");
}

//! Selection, on a package that is never built and a run that is made by hand.

use super::{Affected, EarlierFile, EarlierSources, RecordedRun};
use crate::runs::Snapshot;
use camino::Utf8Path;
use gbt_analysis::Run;
use gbt_model::{ContentHash, Outcome, Recording, Test};
use gbt_program::Program;
use gbt_runner::Workspace;
use gbt_syntax::{Cfg, CoveragePlan, Recorded, Role};
use serde_json::{Map, json};

const LIBRARY: &str = "const LIMIT: u8 = 9;
/// ```
/// demo::add(1);
/// ```
pub fn add(a: u8) -> u8 { a + 1 }
pub fn sub(a: u8) -> u8 { a - 1 }
pub fn unused() {}
#[cfg(test)]
mod tests {
    fn helper() -> u8 { 2 }
    #[test] fn adds() { super::add(1); }
    #[test] fn subtracts() { super::sub(helper()); }
}";

const FILES: [(&str, &str); 3] = [
    ("Cargo.toml", "[package]\nname = \"demo\"\nedition = \"2021\"\n[workspace]\n"),
    ("src/lib.rs", LIBRARY),
    ("tests/outer.rs", "#[test] fn both() { demo::add(demo::sub(1)); }"),
];

const DOCTEST: &str = "src/lib.rs - add (line 2)";

/// Each test's target and name, and the functions that it entered.
const TESTS: [(&str, &str, &[&str]); 4] = [
    ("demo", "tests::adds", &["demo::add"]),
    ("demo", "tests::subtracts", &["demo::sub"]),
    ("demo::doc", DOCTEST, &["demo::add"]),
    ("demo::test/outer", "both", &["demo::add", "demo::sub"]),
];

const ALL: [&str; 4] = ["tests::adds", "tests::subtracts", DOCTEST, "both"];

/// A package with [`FILES`], just after [`TESTS`] ran.
struct RecordedPackage {
    _folder: tempfile::TempDir,
    workspace: Workspace,
    run: Run,
    snapshot: Snapshot,
}

impl RecordedPackage {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = Utf8Path::from_path(folder.path()).unwrap();
        for (file, text) in FILES {
            std::fs::create_dir_all(root.join(file).parent().unwrap()).unwrap();
            std::fs::write(root.join(file), text).unwrap();
        }
        let workspace = Workspace::locate(Some(&root.join("Cargo.toml")), None).unwrap();
        let files = FILES
            .map(|(file, text)| (file.to_owned(), json!({ "hash": ContentHash::of(text), "text": text })));
        let targets = workspace.targets().map(|target| {
            let (name, kind, file) = (target.crate_name(), target.kind, workspace.relative(&target.root_file));
            let entry = json!({ "package": "demo", "crate_name": name, "kind": kind, "root_file": file, "inputs": [file] });
            (target.label(), entry)
        });
        let snapshot = json!({ "files": Map::from_iter(files), "targets": Map::from_iter(targets) });
        let snapshot = serde_json::from_value(snapshot).unwrap();
        Self { _folder: folder, workspace, run: run(), snapshot }
    }

    fn edit(self, file: &str, from: &str, to: &str) -> Self {
        let path = self.workspace.root.join(file);
        let text = std::fs::read_to_string(&path).unwrap();
        assert!(text.contains(from), "{file} has no {from}");
        std::fs::write(path, text.replacen(from, to, 1)).unwrap();
        self
    }

    fn affected(&self, since: Option<&EarlierSources>) -> Affected {
        let is_edited = |(file, text): &(&str, &str)| {
            std::fs::read_to_string(self.workspace.root.join(file)).unwrap() != *text
        };
        let edited = FILES
            .into_iter()
            .filter(is_edited)
            .map(|(file, text)| (file.to_owned(), EarlierFile::Text(text.into())));
        let sources = EarlierSources { files: edited.collect() };
        let recorded =
            RecordedRun { run: &self.run, scopes: &[], snapshot: Some(&self.snapshot), sources: &sources };
        Affected::new(&self.workspace, recorded, since)
    }
}

fn run() -> Run {
    let (program, mut run) = (Program::from_text(LIBRARY, &Cfg::from_lines(["test"])), Run::default());
    let (file, recorded) = (&program.files[0], Recorded { states: false, data_flow: false });
    let measured = file.functions.iter().filter(|function| function.role == Role::Product);
    run.sites.functions = measured.map(|function| CoveragePlan::of(file, function, recorded).map).collect();
    for (target, name, entered) in TESTS {
        let entered = run.sites.functions.iter().filter(|function| entered.contains(&function.name.as_str()));
        let functions = entered.map(|function| (function.key, Default::default())).collect();
        let (name, target) = (name.into(), target.into());
        let test = Test { name, target, outcome: Outcome::Passed, duration: None, shared: false };
        run.add(test, Recording { functions, ..Recording::default() });
    }
    run
}

fn after_edit(from: &str, to: &str) -> Affected {
    RecordedPackage::new().edit("src/lib.rs", from, to).affected(None)
}

fn names(affected: &Affected) -> Vec<&str> {
    affected.tests.iter().map(|(_, name)| name.as_str()).collect()
}

#[test]
fn an_edited_function_selects_the_tests_that_entered_it() {
    let affected = after_edit("a - 1", "a - 2");
    assert_eq!(names(&affected), ["tests::subtracts", "both"]);
    assert!(affected.reasons.is_empty());
    assert_eq!(names(&after_edit("unused() {}", "unused() { 1; }")), [""; 0]);
}

#[test]
fn layout_and_comments_select_nothing() {
    assert_eq!(names(&after_edit("{ a - 1 }", "{\n    // One less.\n    a - 1\n}")), [""; 0]);
}

#[test]
fn what_no_test_enters_selects_all_that_can_depend_on_it() {
    let affected = after_edit("u8 = 9", "u8 = 8");
    assert_eq!(names(&affected), ALL);
    assert_eq!(Vec::from_iter(affected.reasons), [("the constant `LIMIT` changed in src/lib.rs".into(), 4)]);
    assert_eq!(names(&after_edit("pub fn unused()", "pub fn unused)")), ALL);
    assert_eq!(names(&RecordedPackage::new().edit("Cargo.toml", "2021", "2018").affected(None)), ALL);
}

#[test]
fn test_code_selects_only_within_its_target() {
    assert_eq!(names(&after_edit("{ 2 }", "{ 3 }")), ["tests::adds", "tests::subtracts"]);
    assert_eq!(names(&after_edit("super::add(1)", "super::add(2)")), ["tests::adds"]);
    assert_eq!(names(&after_edit("fn adds", "fn sums")), ["tests::sums"]);
}

#[test]
fn tests_that_only_a_build_can_name_leave_their_target_unlisted() {
    let mut affected = after_edit("fn helper", "cases!(a, b); fn helper");
    assert_eq!(Vec::from_iter(&affected.unlisted), ["demo"]);
    let listed = [("demo", "tests::a"), ("demo::test/outer", "other")];
    affected.add_listed(listed.map(|(target, name)| (target.into(), name.into())), false);
    assert_eq!(names(&affected), ["tests::a", "tests::adds", "tests::subtracts"]);
    let documented = after_edit("pub fn sub", "/// ```\n/// demo::sub(1);\n/// ```\npub fn sub");
    assert_eq!(Vec::from_iter(&documented.unlisted), ["demo::doc"]);
}

#[test]
fn a_doctest_is_selected_under_the_name_that_it_has_now() {
    let moved = RecordedPackage::new().edit("src/lib.rs", "9;", "9;\n");
    assert_eq!(names(&moved.affected(None)), [""; 0]);
    let edited = moved.edit("src/lib.rs", "demo::add(1)", "demo::add(2)");
    assert_eq!(names(&edited.affected(None)), ["src/lib.rs - add (line 3)"]);
}

#[test]
fn a_function_that_shared_threads_ran_selects_every_test() {
    let mut package = RecordedPackage::new().edit("src/lib.rs", "a - 1", "a - 2");
    let pool = Test { name: "pool".into(), shared: true, ..package.run.tests[1].clone() };
    package.run.add(pool, package.run.recordings[1].clone());
    assert_eq!(names(&package.affected(None)), ALL);
}

#[test]
fn a_revision_adds_what_changed_before_the_run() {
    let package = RecordedPackage::new();
    let since = |file: &str, text: Option<String>| {
        package.affected(Some(&EarlierSources {
            files: [(file.to_owned(), text.map_or(EarlierFile::Absent, EarlierFile::Text))].into(),
        }))
    };
    assert_eq!(names(&package.affected(None)), [""; 0]);
    assert_eq!(
        names(&since("src/lib.rs", Some(LIBRARY.replace("a + 1", "a")))),
        ["tests::adds", DOCTEST, "both"]
    );
    assert_eq!(names(&since("tests/data.txt", None)), ALL);
    assert_eq!(names(&since("README.md", None)), [""; 0]);
}

#[test]
fn what_a_macro_is_given_counts_with_its_documentation() {
    let since = |then: &str, now: &str| {
        let package = RecordedPackage::new().edit("src/lib.rs", "pub fn unused() {}", now);
        let then = EarlierFile::Text(LIBRARY.replace("pub fn unused() {}", then));
        let (sources, run) = (EarlierSources { files: [("src/lib.rs".into(), then)].into() }, &package.run);
        let recorded = RecordedRun { run, scopes: &[], snapshot: Some(&package.snapshot), sources: &sources };
        Affected::new(&package.workspace, recorded, None).tests.len()
    };
    for (code, selected) in [
        ("#[derive(Clone, serde::Serialize)] enum E { /** @ */ A }", 0),
        ("#[derive(Clone, Display)] enum E { /** @ */ A }", 4),
        ("/** @ */ #[inline] pub fn unused() {}", 0),
        ("/** @ */ #[route] pub fn unused() {}", 4),
        ("#[route(\"@\")] pub fn unused() {}", 4),
        ("declare! { /** @ */ A }", 4),
        ("pub fn unused() { impl Named for u8 { const NAME: &str = \"@\"; } }", 4),
        ("pub fn unused() { struct Own; impl Named for Own { const NAME: &str = \"@\"; } }", 0),
    ] {
        assert_eq!(since(&code.replace('@', "one"), &code.replace('@', "another")), selected, "{code}");
    }
    assert_eq!(since("pub mod inner {}", "mod inner {}"), 4);
    assert_eq!(since("count!(); count!();", "count!();"), 4);
    let (one, another) = ("macro_rules! m { () => { 1 } }", "macro_rules! m { () => { 2 } }");
    assert_eq!(since(&format!("{one} {another}"), &format!("{another} {one}")), 4);
}

#[test]
fn layout_counts_for_a_test_that_reads_the_file_or_compiles_it() {
    for body in ["read(\"src/lib.rs\")", "trybuild::TestCases::new()", "Command::new(env!(\"CARGO\"))"] {
        let package = RecordedPackage::new().edit("tests/outer.rs", "demo::add(demo::sub(1))", body);
        let then = EarlierFile::Text(format!("{LIBRARY} // Once."));
        let sources = EarlierSources { files: [("src/lib.rs".into(), then)].into() };
        let recorded = RecordedRun {
            run: &package.run,
            scopes: &[],
            snapshot: Some(&package.snapshot),
            sources: &sources,
        };
        assert_eq!(names(&Affected::new(&package.workspace, recorded, None)), ["both"], "{body}");
    }
}

#[test]
fn a_test_that_failed_is_selected_whatever_has_changed() {
    let mut package = RecordedPackage::new();
    package.run.tests[1].outcome = Outcome::Failed;
    assert_eq!(names(&package.affected(None)), ["tests::subtracts"]);
}

#[test]
fn a_new_function_selects_the_doctests_that_may_now_mean_it() {
    let shadowing = |name: &str| format!("mod other {{ pub fn {name}() {{}} }}\npub fn unused");
    assert!(names(&after_edit("pub fn unused", &shadowing("add"))).contains(&DOCTEST));
    assert!(!names(&after_edit("pub fn unused", &shadowing("sub"))).contains(&DOCTEST));
    assert_eq!(names(&after_edit("pub fn unused", &shadowing("minus"))), [""; 0]);
}

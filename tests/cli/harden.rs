//! `cargo gbt harden`. Cargo, rustfmt, git and a fresh run of `mutate` judge what it writes.

use crate::support::{Printed, Project, repository};
use serde_json::Value;

/// Each function has survivors for one reason.
const SHOP: &str = r#"//! A shop.

#[derive(Debug, Default)]
pub struct Cart {
    items: Vec<u32>,
    edits: u32,
}

impl Cart {
    pub fn add(&mut self, price: u32) {
        self.items.push(price);
        self.edits += 1;
    }

    pub fn edits(&self) -> u32 {
        self.edits
    }

    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }
}

fn points(total: u32) -> u32 {
    total / 10
}

pub fn has_points(total: u32) -> bool {
    points(total) > 0
}

pub fn larger(a: u8, b: u8) -> u8 {
    if a > b { a } else { b }
}

pub fn greeting(is_known: bool) -> &'static str {
    if is_known { "hi" } else { "say \"{who}\" \\ */\n" }
}

pub fn share(total: u32, people: u32) -> u32 {
    total / people
}

macro_rules! sizes {
    ($($name:ident: $least:expr),*) => {$(
        pub fn $name(items: u32) -> bool {
            items >= $least
        }
    )*};
}

sizes!(is_bulk: 50);

pub fn check(items: u32) {
    if items == 1000 {
        panic!("that is a code, and no count");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn adding() {
        let mut cart = Cart::default();
        cart.add(3); // a pen
        assert!(!cart.is_empty());
    }

    #[test]
    fn the_rest() {
        assert!(has_points(734));
        assert_eq!([larger(1, 2), larger(2, 1)], [2, 2]);
        assert_eq!(greeting(true), "hi");
    }
}
"#;

fn formatted(source: &str) -> Project {
    let project = Project::library(source);
    project.cargo("fmt").success();
    project
}

/// The ids of the survivors, in a run that reuses nothing.
fn survivors(project: &Project) -> Vec<Value> {
    project.gbt("mutate --no-cache --fail-under 0").success();
    let mutants = project.report()["mutants"].as_array().unwrap().clone();
    mutants
        .into_iter()
        .filter(|mutant| mutant["status"] == "survived")
        .map(|mutant| mutant["id"].clone())
        .collect()
}

/// Checks that the tests pass with no warning, and that just those survive for which `hardened` has no test.
fn check_claims(project: &Project, hardened: &Value) {
    let tested = project.cargo("test").success();
    assert!(!tested.err().contains("warning"), "{}", tested.err());
    project.cargo("fmt --check").success();
    let left = hardened["survivors"].as_array().unwrap().iter().filter(|survivor| survivor["test"].is_null());
    assert_eq!(survivors(project), Vec::from_iter(left.map(|survivor| survivor["id"].clone())));
}

/// Whether `new` has all the lines of `old`, in order.
fn only_adds(old: &str, new: &str) -> bool {
    let mut lines = new.split_inclusive('\n');
    old.split_inclusive('\n').all(|line| lines.any(|other| other == line))
}

#[test]
fn each_reason_gets_its_kind_of_test() {
    let project = formatted(SHOP);
    let old = project.read("src/lib.rs");
    let done = project.gbt("harden --apply --json --budget 600").success();
    let (hardened, new) = (done.json(), project.read("src/lib.rs"));
    assert!(only_adds(&old, &new), "{new}");
    // Not asserted: after one `add`, there has been one edit.
    let adding = new.split_once("fn adding").unwrap().1.split_once("#[test]").unwrap().0;
    assert!(
        adding.contains("cart.add(3); // a pen\n") && adding.contains("assert_eq!(cart.edits(), 1);"),
        "{new}"
    );
    // Masked: the value that the test passes, straight to the private function.
    assert!(new.contains("assert_eq!(points(734), 73);"), "{new}");
    // Not reached.
    assert!(new.contains(r#"assert_eq!(greeting(false), "say \"{who}\" \\ */\n");"#), "{new}");

    // A function that a macro defines, and a panic that is meant.
    assert!(new.contains("assert!(is_bulk(50));"), "{new}");
    assert!(new.contains("#[should_panic(expected = \"that is a code, and no count\")]"), "{new}");

    // `a >= b` differs only where the two are equal, and then either will do.
    let left =
        Vec::from_iter(hardened["survivors"].as_array().unwrap().iter().filter(|it| it["test"].is_null()));
    assert!(left.len() == 1 && left[0]["equivalent"] == true, "{left:#?}");
    done.warns(&format!("// gbt: accept {}: proved equivalent", left[0]["id"].as_str().unwrap()));
    done.warns("attempt to divide by zero").warns("share(0, 0);");
    assert_eq!(done.err().matches("which may be wrong").count(), 1);
    check_claims(&project, &hardened);

    project.gbt("harden --apply").success().warns("0 killed, 1 proved equivalent, 0 open");
    assert_eq!(project.read("src/lib.rs"), new);
}

#[test]
fn the_patch_fits_a_file_with_a_mark_and_windows_line_ends() {
    let example = std::fs::read_to_string(repository().join("examples/survivor/src/lib.rs")).unwrap();
    let old = format!(
        "\u{feff}{}}}",
        example.split_once("\n    /// The test that").unwrap().0.replace('\n', "\r\n")
    );
    let project = Project::library(&old);
    let patch = project.gbt("harden --budget 600").success().out();
    assert_eq!(project.read("src/lib.rs"), old);
    assert_eq!(project.gbt("harden --budget 600").success().out(), patch);

    // The report has the tests that were found, and `explain` prints one whole.
    let report = project.report();
    let boundary =
        report["mutants"].as_array().unwrap().iter().find(|it| it["replacement"] == "total > 50").unwrap();
    assert!(boundary["test"]["text"].as_str().unwrap().contains("assert_eq!(shipping(50), 0);"));
    let explained = project.gbt(&format!("explain {}", boundary["id"].as_str().unwrap())).success();
    explained.says("#[test]\nfn shipping_").says("() {\n    assert_eq!(shipping(50), 0);\n}\n");

    project.write("tests.patch", patch);
    assert_cmd::Command::from_std(project.process("git")).args(["apply", "tests.patch"]).assert().success();
    let new = project.read("src/lib.rs");
    assert!(only_adds(&old, &new) && new.matches('\n').count() == new.matches("\r\n").count(), "{new:?}");
    assert_eq!(survivors(&project), [] as [Value; 0]);
}

#[test]
fn tests_go_where_the_crate_keeps_its_others_and_where_they_see_what_they_call() {
    let library = "#![no_std]\nmod rate;\npub fn double(x: u8) -> u16 { u16::from(x) * 2 }\npub fn is_dear(x: u8) -> bool { rate::tax(x) > 100 }";
    let project = Project::library(library);
    project.append("Cargo.toml", "[dev-dependencies]\ndemo = { path = \".\" }\n");
    project.write("src/rate.rs", "pub(crate) fn tax(x: u8) -> u8 { x / 5 }");
    project.write("tests/api.rs", "use demo::is_dear;\n#[test] fn cheap() { assert!(!is_dear(70)); }");
    // The glob would bring the module's own `Option` if that were public.
    let program = "mod names { enum Option {} impl Option { fn none() -> bool { let _: core::option::Option<Self> = None; true } }
                   pub fn is_set() -> bool { Option::none() } } use names::*;
                   struct Flags { level: u8 }
                   fn is_loud(flags: Option<&Flags>) -> bool { flags.is_some_and(|flags| flags.level == 7) }
                   fn main() { std::process::exit(i32::from(is_set() && is_loud(Some(&Flags { level: 1 })))) }";
    project.write("src/main.rs", program).cargo("fmt").success();

    let hardened = project.gbt("harden --apply --json --budget 600").success().json();
    assert!(project.read("tests/api.rs").contains("demo::double("), "{hardened:#}");
    let (rate, main) = (project.read("src/rate.rs"), project.read("src/main.rs"));
    assert!(
        rate.contains("#[cfg(test)]\nmod tests {") && rate.contains("assert_eq!(tax(70), 14);"),
        "{rate}"
    );
    assert!(main.contains("level: 7") && main.contains("A caller may never pass this."), "{main}");
    check_claims(&project, &hardened);
}

#[test]
fn a_library_without_unit_tests_gets_an_integration_test() {
    let project =
        formatted("#![no_std]\npub fn label(on: bool) -> &'static str { if on { \"on\" } else { \"off\" } }");
    project.append("Cargo.toml", "autotests = false\n[lib]\ntest = false\n");
    let hardened = project.gbt("harden --apply --json --budget 600").success().json();
    assert!(
        project.read("tests/survivors.rs").contains("assert_eq!(demo::label(true), \"on\");"),
        "{hardened:#}"
    );
    check_claims(&project, &hardened);
}

#[test]
fn a_crate_of_2015_without_std_gets_imports_that_it_can_resolve() {
    let project = Project::library(
        "#![no_std]\nuse core::cmp;\npub struct Id(pub u8);\npub fn order(a: u8) -> cmp::Ordering { a.cmp(&7) }
         impl ::core::fmt::Display for Id { fn fmt(&self, f: &mut ::core::fmt::Formatter) -> ::core::fmt::Result { write!(f, \"#{}\", self.0) } }
         #[cfg(test)] mod tests { extern crate std; #[test] fn runs() { let _ = std::vec![super::order(1)]; } }",
    );
    project.edit("Cargo.toml", "2024", "2015").cargo("fmt").success();
    let hardened = project.gbt("harden --apply --json --budget 600").success().json();
    check_claims(&project, &hardened);
    assert!(
        hardened["survivors"].as_array().unwrap().iter().all(|it| it["test"].is_object()),
        "{hardened:#}"
    );
}

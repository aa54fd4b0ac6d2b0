//! What is seen of values: from the command line with no edit, and under the attribute.

use crate::annotated::{Annotated, named};
use crate::support::{Printed, Project, gbt_dependency, repository};
use serde_json::{Value, json};

/// Checks each function of `fixtures/values` against its comment, which has the figures of the definition.
fn check_figures(project: &Project, report: &Value) {
    let (source, mut checked) = (project.read("src/lib.rs"), 0);
    for function in report["functions"].as_array().unwrap() {
        let line = source.lines().nth(function["line"].as_u64().unwrap() as usize - 1).unwrap();
        let mut expected = line.split_once("// ").unwrap().1.splitn(3, ' ');
        let [inputs, bits] = [(); 2].map(|()| expected.next().unwrap().parse::<f64>().unwrap());
        let found = &function["squeeziness"];
        assert_eq!(
            (found["inputs"].as_f64(), &found["unseen"]),
            (Some(inputs), &json!(Vec::from_iter(expected))),
            "{line}"
        );
        assert!((found["bits"].as_f64().unwrap() - bits).abs() < 1e-9, "{line}: {found}");
        checked += 1;
    }
    assert_eq!(checked, source.matches(" fn ").count());
}

/// A package `name` that depends on gbt, with `source` as its library.
fn annotated(name: &str, source: &str) -> Annotated {
    let project = Project::library(source);
    project.edit("Cargo.toml", "demo", name).append("Cargo.toml", &gbt_dependency());
    Annotated(project)
}

#[test]
fn the_command_line_sees_every_type_with_no_edit() {
    let project = Project::fixture("values");
    project.gbt("test --states --tests").success();
    check_figures(&project, &project.report());
}

#[test]
fn the_attribute_on_a_module_sees_the_same() {
    let project = Annotated(Project::fixture("values"));
    project.0.append("Cargo.toml", &gbt_dependency());
    project.0.edit("src/lib.rs", "mod all", "#[gbt::instrument] mod all");
    project.0.edit("tests/calls.rs", "struct OfTheTest", "#[gbt::instrument] struct OfTheTest");
    project.cargo("test --tests").success();
    check_figures(&project.0, &project.report(""));
}

#[test]
fn edition_2015_and_macros_that_take_no_attribute_lose_no_function() {
    let project = Project::library(
        "macro_rules! unit { (struct $name:ident;) => { pub type $name = u8; } }
         unit! { struct Byte; }
         #[macro_export] macro_rules! wrapper { ($name:ident) => { pub struct $name(pub u8); } }
         wrapper!(Wrapped);
         /// ```
         /// #[macro_use] extern crate demo; wrapper!(Other); fn main() { let _ = Other(1); }
         /// ```
         pub fn half(x: Wrapped) -> Byte { x.0 / 2 }
         #[test] fn all() { for x in 0..8 { half(Wrapped(x)); } }",
    );
    project.edit("Cargo.toml", "2024", "2015").gbt("test --states").success();
    assert_eq!(named(&project.report(), "functions", "::half")["squeeziness"]["bits"], 1.0);
}

#[test]
fn derives_hand_written_states_and_skipped_fields_work_together_in_every_build() {
    let project = annotated(
        "together",
        r#"#[gbt::instrument]
        pub mod all {
            #[derive(gbt::State)] pub struct Derived<T>(pub T, pub std::fs::Metadata);
            #[derive(gbt::State)] pub struct Skipping { pub kept: u8, #[gbt::skip] pub left_out: u8 }
            pub struct ByHand(pub u8, pub u8);
            pub fn one(_: &Skipping, _: &[ByHand], _: (super::Above, super::Alone)) -> bool { true }
        }
        #[derive(gbt::State)] #[gbt::instrument] pub struct Above(#[gbt::skip] pub u8);
        #[derive(gbt::State)] pub struct Alone(#[gbt(skip)] pub u8);
        #[cfg(test)] impl gbt::State for all::ByHand {
            fn fingerprint(&self, digest: &mut gbt::__runtime::Digest) { self.0.fingerprint(digest); digest.word(7); }
        }
        pub fn is_state(_: &impl gbt::State) {}
        #[test] fn four_of_sixteen() {
            is_state(&Above(0));
            for n in 0..16 {
                all::one(&all::Skipping { kept: n & 1, left_out: n }, &[all::ByHand(n & 2, n)], (Above(n), Alone(n)));
            }
        }"#,
    );
    let inputs = || named(&project.report(""), "functions", "::one")["squeeziness"]["inputs"].clone();
    project.cargo("check").success();
    project.cargo("test --lib").success();
    assert_eq!(inputs(), 4);
    project.gbt("test --lib --states").success();
    assert_eq!(inputs(), 4);
}

#[test]
fn the_report_names_the_types_that_would_gain_most() {
    let project = annotated(
        "gaining",
        "pub struct Often(pub u8); pub struct Once<T>(pub T);
         #[gbt::instrument] pub fn a(_: &Often, _: Vec<Once<u8>>, _: &std::thread::Thread) {}
         #[gbt::instrument] pub fn b() -> Option<Often> { Some(Often(0)) }
         #[test] fn both() { a(&b().unwrap(), vec![Once(0)], &std::thread::current()); }",
    );
    project.cargo("test --lib").success();
    let out = project.gbt("report").success().out();
    assert!(
        out.contains("modules:\n  gaining::Often: 2 functions\n  gaining::Once: 1 function\n\n"),
        "{out}"
    );
}

#[test]
fn a_place_where_a_fault_could_hide_comes_with_two_calls_that_gave_one_output() {
    let project = Project::library(
        "pub fn late(x: u32) -> u32 { x % 100 }
         pub fn coarse(x: u32) -> bool { let tripled = x * 3; tripled > 40 }
         pub fn long(x: u32) -> u32 { let y = x; let z = y; z.max(1) }
         pub fn parity(x: u32) -> u32 { x % 2 }
         pub fn few(_: u32) -> bool { true }
         pub fn exact(x: u32) -> u32 { x + 1 }
         #[test] fn all() { for x in 0..200 { late(x); coarse(x); long(x); parity(x); few(x % 3); exact(x); } }",
    );
    let out = project.gbt("test --states --lib").success().out();
    let places = project.report()["hiding"].as_array().unwrap().clone();
    let ranked = Vec::from_iter(places.iter().map(|place| &place["function"]));
    assert_eq!(ranked, ["demo::long", "demo::coarse", "demo::parity", "demo::late"]);
    let places = [&places[1], &places[3]];
    let arguments =
        |place: &Value| [0, 1].map(|at| place["inputs"][at].as_str().unwrap()[4..].parse::<u32>().unwrap());
    let ([a, b], [c, d]) = (arguments(places[0]), arguments(places[1]));
    assert!(a != b && (a * 3 > 40) == (b * 3 > 40) && places[0]["output"] == json!((a * 3 > 40).to_string()));
    assert_eq!(places[0]["expression"]["values"], json!([a, b].map(|x| (x * 3).to_string())));
    assert!(c != d && c % 100 == d % 100 && places[1]["output"] == json!((c % 100).to_string()));
    assert!(out.contains("Where a fault could hide") && out.contains("assert on `x * 3`"), "{out}");
}

#[test]
fn the_service_example_has_a_figure_for_every_function_under_cargo_test() {
    let project = Annotated(Project::copy_of(&repository().join("examples/checkout")));
    project.cargo("test --lib").success();
    let report = project.report("");
    for function in report["functions"].as_array().unwrap() {
        assert!(function["squeeziness"].is_object(), "{function}");
    }
    let unseen = &named(&report, "functions", "::place")["squeeziness"]["unseen"];
    assert_eq!(*unseen, json!(["UnboundedSender<Receipt>", "dyn Stock"]));
    assert_eq!(report["hiding"][0]["function"], "checkout::pricing::shipping");
}

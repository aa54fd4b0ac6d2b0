//! `cargo gbt properties`.

mod assertions;
mod tcas;

use crate::annotated::{Annotated, named};
use crate::support::{Printed, Project, gbt_dependency, repository};
use serde_json::{Value, json};

/// A copy of an example, under a package name that no other test uses.
fn example(name: &str, copy: &str) -> Annotated {
    let project = Project::copy_of(&repository().join("examples").join(name));
    project.edit("Cargo.toml", &format!("name = \"{name}\""), &format!("name = \"{copy}\""));
    Annotated(project)
}

fn figures(property: &Value) -> Value {
    ["covered_true", "covered_false", "feasible_true", "feasible_false", "feasibility"]
        .map(|key| property[key].clone())
        .into()
}

/// Appendix B of the PBCOV paper.
#[test]
fn the_sort_scores_63_percent_until_the_emitted_test_shows_its_bug() {
    let project = example("selection-sort", "solved-sort");
    project
        .gbt("properties --emit-tests tests/missing.rs")
        .success()
        .says("TTF")
        .says("infeasible")
        .says("length up to 4");
    let before = project.report("");
    let sorted = named(&before, "properties", "sorted");
    assert_eq!(figures(sorted), json!([1, 0, 1, 1, "bounded"]));
    assert!((sorted["pbcov"].as_f64().unwrap() - 0.6309).abs() < 1e-4);
    let call = sorted["missing"][0]["input"].as_str().unwrap();
    assert!(
        project.0.read("tests/missing.rs").contains(&format!("    use solved_sort::sort;\n    {call};\n"))
    );

    project.gbt("test").success().says("violated").says("sorted_violated_ttf");
    assert_eq!(named(&project.report(""), "properties", "sorted")["pbcov"], 1.0);

    project.0.edit("src/lib.rs", "a[j] < a[i]", "a[j] < a[least]");
    project.gbt("test").success().warns("feasibility is assumed until it runs again");
    project.gbt("properties").success();
    // No short input violates it now, which says nothing of long ones.
    let after = project.report("");
    assert_eq!(figures(named(&after, "properties", "sorted")), json!([1, 0, 1, 1, "bounded"]));
    assert_eq!(named(&after, "properties", "sorted")["pbcov_within_bounds"], 1.0);
}

#[test]
fn what_cannot_be_decided_is_named_and_stays_feasible() {
    let project = Annotated(Project::fixture("properties"));
    (project
        .gbt("properties --no-search --timeout 2 --max-states 20 --emit-tests tests/missing.rs")
        .success())
    .warns("two properties are named `twin`, at src/lib.rs:4 and src/lib.rs:8")
    .warns("no test reached the property `twin` at src/lib.rs:4")
    .says("`f64::from` at src/lib.rs:12")
    .says("the solver ran out of time on 1 state")
    .says("more than 20 feasible states")
    .says("gbt's model of this code is wrong")
    .warns("tests/missing.rs cannot see what 2 tests would call");
    let report = project.report("");
    let of = |name| figures(named(&report, "properties", name));
    assert_eq!(of("twin"), json!([0, 0, 1, 1, "exact"]));
    assert_eq!(of("float"), json!([1, 0, 1, 1, "over_approximate"]));
    assert_eq!(of("hard"), json!([1, 0, 1, 1, "over_approximate"]));
    assert_eq!(of("just beyond"), json!([0, 1, 1, 1, "bounded"]));
    assert_eq!(of("beyond"), json!([0, 1, 1, 1, "bounded"]));
    assert_eq!(of("ruled out"), json!([0, 1, 1, 1, "assumed"]));
    assert_eq!(of("forty"), json!([1, 0, (1u64 << 40) - 1, 1, "over_approximate"]));
    assert_eq!(named(&report, "properties", "float")["missing"][0]["input"], Value::Null);

    // Tests of private code go into its own file, and a violated `assert_property!` makes one fail.
    project.gbt("properties --re private --emit-tests src/lib.rs").success().warns("2 tests to src/lib.rs");
    project.gbt("test --lib").code(4).says("bank::missing_states::private_violated_f");
    assert_eq!(figures(named(&project.report(""), "properties", "private")), json!([1, 1, 1, 1, "exact"]));
}

#[test]
fn probes_on_a_propertys_own_line_do_not_move_it() {
    let project = Project::library(
        "pub fn a(x: u8) { gbt::property!(\"a\", x < 9); } pub fn b(x: u8) { gbt::property!(\"b\", x <= 255); }\n",
    );
    project.edit("Cargo.toml", "demo", "one-line").append("Cargo.toml", &gbt_dependency());
    project.write("tests/both.rs", "#[test] fn both() { one_line::a(1); one_line::b(1); }");
    let project = Annotated(project);
    project.gbt("properties --tests").success();
    let report = project.report("");
    let found: Vec<_> = report["properties"].as_array().unwrap().iter().map(figures).collect();
    assert_eq!(found, [json!([1, 0, 1, 1, "exact"]), json!([1, 0, 1, 0, "exact"])]);
}

#[test]
fn missing_branches_and_vectors_get_an_input_or_a_proof() {
    let project = Project::library(
        "pub fn grade(x: i32, v: &[u8]) -> Option<u8> {
            if x > 10 && x < 5 { return None; }
            let first = *v.first()?;
            Some(match x { 1234 => 1, _ if x > 0 && first == 77 => 2, _ => 3 })
        }
        #[test] fn plain() { grade(0, &[0]); }",
    );
    project.gbt("properties").code(1).warns("have no `gbt::property!`");
    // Infeasible: the `if` is true, and each of its conditions decides as true.
    let solved = project.gbt("properties --branches --emit-tests tests/gaps.rs").success();
    solved
        .says("grade(1234, &[0])")
        .says("grade(1, &[77])")
        .says("7 with an input, 3 infeasible, 0 undecided");
    project.gbt("properties --branches").success().says("0 with an input, 3 infeasible");
}

#[test]
fn wrong_flags_and_a_missing_z3_are_refused_before_anything_is_built() {
    let project = Project::library("");
    project.gbt("properties --bound 0").code(1).warns("--bound");
    project.gbt("properties --timeout soon").code(1).warns("a number of seconds");
    project.gbt("properties --emit-tests src").code(1).warns("needs a Rust file");
    let path = std::env::var_os("PATH").unwrap();
    let without_z3 =
        std::env::join_paths(std::env::split_paths(&path).filter(|folder| !folder.join("z3").exists()));
    let mut command = project.command(&["properties", "--solver", "z3"]);
    command
        .env("PATH", without_z3.unwrap())
        .assert()
        .code(1)
        .warns("cannot run `z3`")
        .warns("built-in solver");
    assert!(!project.path("target/gbt-build").exists());
}

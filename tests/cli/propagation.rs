//! `mutate --explain`, `explain` and `propagation`.

use crate::support::{Printed, Project, repository};
use serde_json::Value;

/// The mutant with this description whose span starts on `line` of `file`.
#[track_caller]
fn mutant<'a>(report: &'a Value, file: &str, line: usize, description: &str) -> &'a Value {
    let is_it = |mutant: &&Value| {
        mutant["file"] == file && mutant["line"] == line && mutant["description"] == description
    };
    let found = report["mutants"].as_array().unwrap().iter().find(is_it);
    found.unwrap_or_else(|| panic!("no mutant `{description}` at {file}:{line}"))
}

/// What is wrong with the explanation of the mutant that `comment` is about.
fn mismatch(report: &Value, file: &str, line: usize, comment: &str) -> Option<String> {
    let (description, expected) = comment.split_once(" => ")?;
    let (reason, text) = expected.split_once(": ").unwrap();
    let (text, lost) = text.split_once(" (lost at +").unwrap_or((text, ""));
    let lost = lost.trim_end_matches(')').parse::<usize>().ok().map(|below| line + below);
    let mutant = mutant(report, file, line, description);
    let explanation = &mutant["explanation"];
    let says_it = explanation["text"]
        .as_array()
        .into_iter()
        .flatten()
        .any(|sentence| sentence.as_str().unwrap().contains(text));
    let found_lost =
        explanation["evidence"]["lost"]["span"]["start"]["line"].as_u64().map(|number| number as usize);
    let holds = mutant["reason"] == reason && says_it && found_lost == lost;
    (!holds)
        .then(|| format!("{file}:{line}: {comment}\n  but {}: {:#}", mutant["reason"], explanation["text"]))
}

#[test]
fn each_reason_is_found_through_each_kind_of_output() {
    let project = Project::fixture("survivors");
    project.gbt("mutate").code(2);
    let statuses = |report: &Value| {
        Vec::from_iter(report["mutants"].as_array().unwrap().iter().map(|mutant| mutant["status"].clone()))
    };
    let unexplained = project.report();
    project.gbt("mutate --explain").code(2).says("the same test leads to").says("the same test kills");
    let report = project.report();
    assert_eq!(statuses(&report), statuses(&unexplained));

    let (mut checked, mut wrong) = (0, Vec::new());
    for module in ["arguments", "exits", "loops", "methods", "options", "results", "returns", "unknown"] {
        let file = format!("src/{module}.rs");
        for (text, line) in project.read(&file).lines().zip(1..) {
            if let Some((_, comment)) = text.split_once(" // ") {
                checked += 1;
                wrong.extend(mismatch(&report, &file, line, comment));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    assert!(checked > 35);
}

#[track_caller]
fn assert_figures(found: &Value, expected: &Value, keys: &[(&str, &str)]) {
    for (key, golden_key) in keys {
        let difference = found[key].as_f64().unwrap() - expected[golden_key].as_f64().unwrap();
        assert!(difference.abs() < 1e-12, "{key} is {}, and not {}", found[key], expected[golden_key]);
    }
}

#[test]
fn the_golden_example_has_its_classes_and_five_metrics() {
    let golden = repository().join("gbt-analysis/tests/data/squeeziness-golden.json");
    let golden: Value = serde_json::from_slice(&std::fs::read(golden).unwrap()).unwrap();
    let project = Project::fixture("golden");
    let run = project.gbt("propagation --operator arithmetic").success();
    assert!(!run.says("Where a fault could hide").says("sampled").out().contains("Spearman"));
    project.gbt("report --full").success().says("Spearman");
    let report = project.report();
    let propagation = |line, description| &mutant(&report, "src/lib.rs", line, description)["propagation"];

    let found = propagation(4, "replace + with *");
    for class in ["EP", "FEP", "CC1", "CC2"] {
        let rows = golden["rows"].as_array().unwrap().iter().filter(|row| row["class"] == class);
        assert_eq!(found[class.to_lowercase()], rows.count(), "{class}");
    }
    let keys = [
        ("inputs", "n"),
        ("p_fep", "p_fep"),
        ("squeeziness", "sq_Q"),
        ("with_upper", "sum"),
        ("lower_path", "sq_lower"),
    ];
    assert_figures(found, &golden["scopes"]["all"], &keys[..4]);
    let paths = found["paths"].as_array().unwrap();
    assert_eq!(
        Vec::from_iter(paths.iter().map(|path| &path["branches"][0])),
        ["`y < 6` is false", "`y < 6` is true"]
    );
    assert_figures(&paths[0], &golden["scopes"]["F"], &keys);
    assert_figures(&paths[1], &golden["scopes"]["T"], &keys);
    assert_eq!((&paths[0]["test"], &paths[0]["input"]), (&"every_input".into(), &"golden(6)".into()));

    let counts = |figures: &Value| {
        (
            figures["inputs"].as_u64().unwrap(),
            figures["left_out"].as_u64().unwrap(),
            figures["sampled"] == true,
        )
    };
    assert_eq!(counts(propagation(18, "replace + with -")), (2, 2, false));
    assert_eq!(counts(propagation(28, "replace * with /")), (2, 1, false));
    assert!(counts(propagation(37, "replace + with -")).2);

    project.gbt("report --html").success();
    assert!(project.read("target/gbt/html/gbt-data/index.js").contains("EXP3: Spearman"));
}

#[test]
fn the_example_goes_from_a_survivor_to_a_kill() {
    let project = Project::copy_of(&repository().join("examples/survivor"));
    let run = project.gbt("mutate --explain -- --skip at_the_limit").code(2);
    run.says("not_infected").says("saw 20 and 80 for `total`").says("add `total` = 50");
    let report = project.report();
    let survivors: Vec<_> = report["mutants"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|mutant| mutant["status"] == "survived")
        .collect();
    let id = survivors[0]["id"].as_str().unwrap();
    project
        .gbt(&format!("explain {id} -- --skip at_the_limit"))
        .success()
        .says("`shipping(50)` gives `0`, and the mutant gives `4`");

    project.gbt(&format!("explain {id}")).success().says("killed by tests::at_the_limit");
    project.gbt("mutate --explain").success();
    project.gbt("explain 0123456789ab").code(1).warns("there is no mutant 0123456789ab");
    project.gbt("explain nonsense").code(1).warns("is not a mutant's id");
}

#[test]
fn the_solvers_input_is_shown_only_if_running_it_shows_a_difference() {
    let project = Project::library(
        "pub fn cap(x: &mut u8) { if *x > 9 { *x = 0; } }\n\
         pub struct Opaque(pub Box<dyn Send>);\n\
         pub fn wrap(x: u8) -> Opaque { Opaque(Box::new(x > 9)) }\n\
         #[test] fn runs() { cap(&mut 1); wrap(1); }\n",
    );
    let listed = project.gbt("mutate --lib --list --json --operator boundary").success().json();
    let explain =
        |index: usize| project.gbt(&format!("explain --lib {}", listed[index]["id"].as_str().unwrap()));
    explain(0).success().says("`cap(&mut 9)` leaves `9`, and the mutant leaves `0`");
    assert!(!explain(1).success().says("shows no difference").out().contains("wrap(9)"));
}

#[test]
fn a_mutant_that_a_setting_leaves_out_is_not_explained() {
    let project = Project::library("pub fn is_big(x: u8) -> bool { x > 9 }\n");
    let listed = project.gbt("mutate --lib --list --json").success().json();
    project.append("Cargo.toml", "[package.metadata.gbt.mutate]\nexclude-re = [\"is_big\"]\n");
    let id = listed[0]["id"].as_str().unwrap();
    project
        .gbt(&format!("explain --lib {id}"))
        .code(1)
        .warns(&format!("an attribute leaves mutant {id} out"));
}

//! The noise rules, and the settings that skip mutants.

use crate::support::{Printed, Project};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};

const RULES: [&str; 6] = ["capacity", "debug", "hash", "logging", "message", "sleep"];

fn rules_in(mutants: &Value) -> BTreeSet<&str> {
    mutants.as_array().unwrap().iter().filter_map(|mutant| mutant["noise"].as_str()).collect()
}

#[test]
fn each_rule_takes_its_own_lines_and_hides_no_fault_in_logic() {
    let project = Project::fixture("noise");
    let folded = project.gbt("mutate --lib").code(2);
    let report = project.report();
    let mut by_line = BTreeMap::<_, Vec<_>>::new();
    for mutant in report["mutants"].as_array().unwrap() {
        by_line
            .entry((mutant["file"].as_str().unwrap(), mutant["line"].as_u64().unwrap()))
            .or_default()
            .push(mutant["noise"].as_str());
        // The fixture's test pins the logic alone, so what it catches is no noise.
        assert!(mutant["noise"].is_null() || mutant["status"] != "killed", "{mutant}");
    }
    for file in ["src/lib.rs", "src/hidden.rs"] {
        for (line, text) in (1..).zip(project.read(file).lines()) {
            let found = by_line.remove(&(file, line)).unwrap_or_default();
            let holds = match text.rsplit_once(" // ").map(|(_, mark)| mark) {
                Some("mixed") => found.contains(&None) && found.iter().any(Option::is_some),
                Some(rule) if RULES.contains(&rule) => {
                    !found.is_empty() && found.iter().all(|it| *it == Some(rule))
                }
                _ => found.iter().all(Option::is_none),
            };
            assert!(holds, "{file}:{line}: {text}\n{found:?}");
        }
    }

    let listed = project.gbt("mutate --lib --show-noise").code(2);
    let score = |run: &assert_cmd::assert::Assert| {
        run.out().lines().find(|line| line.contains("; score")).unwrap().to_owned()
    };
    assert_eq!(score(&folded), score(&listed));
    assert!(folded.says("folded as noise").out().lines().all(|line| !line.contains("reserve(4)")));
    listed.says("reserve(4)");

    project.append("Cargo.toml", "[package.metadata.gbt.noise]\nlogging = false\nsleep = true\n");
    let mutants = project.gbt("mutate --lib --list --json").success().json();
    assert_eq!(rules_in(&mutants), RULES.into_iter().filter(|rule| *rule != "logging").collect());
    project.edit("Cargo.toml", "logging", "loging").gbt("report").code(1).warns("`logging`");
}

#[test]
fn settings_skip_calls_and_operators() {
    let project = Project::library(
        "pub fn f(a: u8) -> u8 {\n    audit(a + a);\n    a.pow(2) * a\n}\nfn audit(_: u8) {}\n",
    );
    project.append(
        "Cargo.toml",
        "[package.metadata.gbt.mutate]\nskip-calls = ['audit']\nskip-operators = ['function_body']\n",
    );
    let changes = |flags: &str| {
        let listed = project.gbt(&format!("mutate --lib --list --json{flags}")).success().json();
        BTreeSet::from_iter(
            listed
                .as_array()
                .unwrap()
                .iter()
                .map(|it| format!("{} {}", it["line"], it["operator"].as_str().unwrap())),
        )
    };
    assert!(changes("").iter().eq(["3 arithmetic", "3 literal"]));
    assert!(changes(" --skip-calls pow").iter().eq(["3 arithmetic"]));
}

//! `review`, and the report's choice of what matters.

use crate::report::{commit, git, tested};
use crate::support::{Printed, Project};
use serde_json::{Value, json};

const BEFORE: &str = "pub fn old(a: u32) -> u32 {\n    a + 1\n}\n";

/// Its lines follow those of `BEFORE`.
const ADDED: &str = r#"pub fn fee(total: u32) -> u32 {
    if total >= 50 { 0 } else { 4 }
}
pub fn parse(text: &str) -> Result<u32, String> {
    let mut digits = String::with_capacity(text.len() + 1);
    digits.push_str(text);
    if text.starts_with('`') {
        return Ok(7);
    }
    let number = digits.parse::<u32>().map_err(|_| "not a number".to_owned())?;
    Ok(number)
}
#[cfg(test)]
mod tests {
    use super::*;
    #[test]
    fn fees() {
        assert_eq!((fee(1), fee(100), parse("12")), (4, 0, Ok(12)));
    }
}
"#;

/// A repository whose change has a branch that never runs, a boundary that is not tested, and noise.
pub fn changed() -> Project {
    let project = Project::library(BEFORE);
    commit(&project);
    project.append("src/lib.rs", ADDED);
    project
}

fn places(review: &Value) -> Value {
    review["findings"].as_array().unwrap().iter().map(|it| json!([it["kind"], it["line"]])).collect()
}

#[test]
fn a_review_gives_one_finding_for_each_cause_and_tests_that_mend_them() {
    let project = changed();
    let review =
        project.gbt("review --since main --json --markdown=review.md --github=review.txt").code(2).json();
    assert_eq!(places(&review), json!([["gap", 11], ["survivor", 5]]));
    assert_eq!(
        review["findings"][0]["message"],
        "this statement never ran: ``text.starts_with('`')`` was never true"
    );
    assert!(review["noise"]["capacity"].as_u64().unwrap() > 0);
    assert!(project.read("review.md").contains("```rust\n"));
    assert!(project.read("review.txt").starts_with("::warning file=src/lib.rs,line=11,endLine=11,col=9,"));
    project.gbt("review --since main --limit 1").code(2).says("most important of 2").says("#[test]");
    project.gbt("review --since main --show-noise").code(2).says("text.len() + 1");
    project.gbt("report --since main --fail-under mutation=1").success();

    let tests =
        review["findings"].as_array().unwrap().iter().map(|finding| finding["test"].as_str().unwrap());
    let tests = String::from_iter(std::collections::BTreeSet::from_iter(tests));
    project.edit("src/lib.rs", "    #[test]", &format!("{tests}\n    #[test]"));
    let after = project.gbt("review --since main --json --no-search").json();
    assert!(after["findings"].as_array().unwrap().iter().all(|it| it["kind"] == "survivor"), "{after}");
    assert!(!after.to_string().contains("total > 50"), "{after}");
}

#[test]
fn a_review_says_what_it_could_not_judge() {
    let project = Project::workspace(&[("first", "", BEFORE), ("second", "[features]\nextra = []", BEFORE)]);
    project.edit("Cargo.toml", "[workspace]", "[workspace]\ndefault-members = ['first']");
    commit(&project);
    project.gbt("review").code(1).warns("--since origin/main");
    project.gbt("review --since main --json --sarif").code(1).warns("--sarif=");
    project.edit("first/src/lib.rs", "    a", "    // A remark.\n    a");
    project.gbt("review --since main").success().says("No finding");

    project.append("second/src/lib.rs", "#[cfg(feature = \"extra\")]\npub fn extra() {}\n").edit(
        "second/src/lib.rs",
        "+ 1",
        "+ 2",
    );
    project.write("change.diff", git(&project, "diff"));
    let review = project.gbt("review --in-diff change.diff --json --no-search").code(2).json();
    assert_eq!(places(&review), json!([["gap", 2]]));
    assert!(
        review["caveats"].to_string().contains("does not compile the change at second/src/lib.rs:5"),
        "{review}"
    );

    project.append("first/src/lib.rs", "#[test]\nfn fails() {\n    panic!()\n}\n");
    for _ in 0..2 {
        project.gbt("review --since main").code(4).warns("a test fails");
    }
}

#[test]
fn changed_code_that_cannot_be_measured_is_a_finding() {
    let project = Project::library(BEFORE);
    commit(&project);
    project.append(
        "src/lib.rs",
        "macro_rules! bring {\n    ($file:literal) => { include!($file); };\n}\nbring!(\"more.rs\");\n",
    );
    project.write("src/more.rs", "pub fn more(a: u8) -> u8 {\n    a / 2\n}\n");
    let review = project.gbt("review --since main --json --no-search").code(2).json();
    assert_eq!(
        (places(&review), &review["findings"][0]["file"]),
        (json!([["unmeasured", 1]]), &json!("src/more.rs"))
    );
}

#[test]
fn a_report_shows_the_most_important_gaps_of_the_code_that_is_asked_for() {
    let large = "pub fn large(a: u8) -> u8 {\n    let b = a / 2;\n    if b > 1 { b } else { a }\n}\n";
    let debug = "pub struct S(u8);\nimpl std::fmt::Debug for S {\n    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {\n        \
                 let (a, b) = (self.0, 1);\n        let c = a + b;\n        if c > 1 { c.fmt(f) } else { a.fmt(f) }\n    }\n}\n";
    let project = Project::workspace(&[("first", "", &format!("{BEFORE}{debug}")), ("second", "", large)]);
    project.gbt("test --no-report").success();
    let top = project.gbt("report --top 1").success().says("2 lesser gaps not shown").out();
    assert!(top.contains("second::large") && !top.contains("first::"), "{top}");
    assert!(!project.gbt("report").success().says("first::old").out().contains("fmt"));
    project.gbt("report --gaps --full").success().says("fmt");
    assert_eq!(project.gbt("report --github --top 2").success().out().lines().count(), 2);

    let names = |flags: &str| {
        let report = project.gbt(&format!("report --json {flags}")).success().json();
        Vec::from_iter(crate::support::called(&report).into_iter().map(|(name, _)| name.to_owned()))
    };
    for flags in ["-p second", "--file second/**", "--re large$", "--exclude-from-report first"] {
        assert_eq!(names(flags), ["second::large"], "{flags}");
    }
    project.gbt("report -p third").code(1).warns("the members are: first, second");
    project.gbt("report --re nothing").code(1).warns("no code that matches --re=nothing");
    assert!(!tested().gbt("report --summary-only").success().out().contains("important"));
}

#[test]
fn the_arms_of_a_match_and_the_statements_of_a_branch_are_one_finding_each() {
    let project = Project::library(BEFORE);
    commit(&project);
    let added = "pub fn name(n: u8, log: &mut Vec<u8>) -> char {
    if n == 9 {
        log.push(1);
        if log.is_empty() {
            log.push(2);
        }
    }
    match n {
        0 => '0',
        1 => '1',
        2 => '2',
        _ => 'x',
    }
}
pub fn kind(n: u8) -> bool {
    if cfg!(any()) {
        return false;
    }
    matches!(n, 1
        | 2
        | 3)
}
#[test]
fn kinds() {
    assert!(kind(1) && !kind(0));
}
#[test]
fn zero() {
    assert_eq!(name(0, &mut Vec::new()), '0');
}
";
    let review =
        project.append("src/lib.rs", added).gbt("review --since main --json --no-search").code(2).json();
    let messages = Vec::from_iter(
        review["findings"].as_array().unwrap().iter().map(|it| it["message"].as_str().unwrap()),
    );
    let expected = [
        "these 2 statements never ran: `n == 9` was never true",
        "this statement never ran: the arm `1` was never taken, like those on lines 14-15",
        "the alternative `2` never matched, like that on line 24",
    ];
    assert_eq!(messages, expected);
}

#[test]
fn code_that_has_only_moved_is_not_reviewed() {
    let moved = "pub fn untested(first: u8, second: u8) -> u8 {\n    let larger = first.max(second);\n    larger / 2\n}\n";
    let project = Project::library("mod old;\n");
    project.write("src/old.rs", moved);
    commit(&project);
    std::fs::remove_file(project.path("src/old.rs")).unwrap();
    project.write("src/lib.rs", "mod new;\n").write("src/new.rs", format!("{moved}{BEFORE}"));
    let review = project.gbt("review --since main --json --no-search").code(2).json();
    assert_eq!((places(&review), &review["moved_lines"]), (json!([["gap", 5]]), &json!(4)));
}

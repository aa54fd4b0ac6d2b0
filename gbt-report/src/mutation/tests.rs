use super::*;
use gbt_model::mutation::{Mutant, MutantId, Operator, Switch, Verdict};
use gbt_model::{FunctionKey, Position, Span};
use serde_json::Value;

const SOURCE: &str = "fn f() {\n    if a < b {\n        g();\n    }\n}\n";

fn judged([line, column, end_line, end_column]: [u32; 4], replacement: &str, verdict: Verdict) -> Judged {
    let span =
        Span { start: Position { line, column }, end: Position { line: end_line, column: end_column } };
    let mutant = Mutant {
        id: MutantId(0xabc),
        function: "demo::f".into(),
        function_key: FunctionKey(0),
        file: "src/lib.rs".into(),
        span,
        operator: Operator::Boundary,
        replacement: replacement.into(),
        description: "replace < with <=".into(),
        switch: Switch { site: 1, arm: 1 },
        accepted: None,
        noise: None,
    };
    Judged { mutant, verdict }
}

fn survivor(span: [u32; 4], replacement: &str) -> Judged {
    judged(span, replacement, Verdict::survived(Reason::NotReached))
}

#[test]
fn a_diff_has_only_the_lines_that_change() {
    let lines = |span, replacement| -> Vec<String> {
        let lines = diff::lines(&survivor(span, replacement).mutant, SOURCE);
        lines.iter().map(|(sign, line)| format!("{sign}{line}")).collect()
    };
    assert_eq!(lines([2, 8, 2, 13], "a <= b"), ["-if a < b {", "+if a <= b {"]);
    assert_eq!(lines([3, 9, 3, 13], ""), ["-g();"]);
    assert_eq!(
        lines([1, 8, 5, 2], "{}"),
        ["-fn f() {", "-    if a < b {", "-        g();", "-… 2 more lines", "+fn f() {}"]
    );
}

#[test]
fn a_run_of_timeouts_says_so_and_has_no_score() {
    let mutants = vec![judged([2, 8, 2, 13], "", Verdict::timeout(String::new())); 9];
    let summary = summary(&MutationRun { mutants, ..MutationRun::default() });
    assert_eq!(
        summary.headline,
        "9 mutants: 0 killed, 0 survived, 9 timed out; no score, because nearly all timed out"
    );
    assert_eq!(summary.score, None);
}

#[test]
fn the_schema_tells_unreached_and_accepted_survivors_apart() {
    let (unreached, mut accepted) = (survivor([2, 8, 2, 13], ""), survivor([3, 9, 3, 13], ""));
    accepted.mutant.accepted = Some("only logs".into());
    let mut text = Vec::new();
    write_schema(
        &MutationRun { mutants: vec![unreached, accepted], ..MutationRun::default() },
        &[],
        &mut text,
    )
    .unwrap();
    let mutants = &serde_json::from_slice::<Value>(&text).unwrap()["files"]["src/lib.rs"]["mutants"];
    assert_eq!([&mutants[0]["status"], &mutants[1]["status"]], ["NoCoverage", "Ignored"]);
    assert_eq!(mutants[1]["statusReason"], "only logs");
    assert_eq!(mutants[0]["location"]["end"], serde_json::json!({ "line": 2, "column": 13 }));
}

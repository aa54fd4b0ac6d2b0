//! Mutants in gbt's own JSON.

use crate::export::{skipped_json, with_span};
use gbt_analysis::{CoverageScope, UnmeasuredCode};
use gbt_model::mutation::{Judged, Mutant, MutationRun, Status, TestName};
use serde_json::{Value, json};

/// What is known about `mutant` before any test has run.
pub fn listing(mutant: &Mutant) -> Value {
    let listed = json!({
        "id": mutant.id.to_string(),
        "function": mutant.function,
        "file": mutant.file,
        "operator": mutant.operator,
        "description": mutant.description,
        "replacement": mutant.replacement,
        "noise": mutant.noise,
    });
    with_span(mutant.span, listed)
}

pub(crate) fn judged_json(Judged { mutant, verdict }: &Judged) -> Value {
    let mut value = listing(mutant);
    value["status"] = json!(verdict.status);
    value["reason"] = json!(verdict.reason);
    value["killed_by"] = names(&verdict.killed_by);
    value["detail"] = json!(verdict.detail);
    value["accepted"] = json!(mutant.accepted.as_ref().filter(|_| verdict.status == Status::Survived));
    value
}

pub(crate) fn overview_json(run: &MutationRun) -> Value {
    let mut value = json!(run.score());
    value["score"] = json!(run.score().fraction());
    value["flaky_tests"] = names(&run.flaky);
    value["idle_tests"] = run.idle_tests().map_or(Value::Null, names);
    value["shards"] = run.shards.iter().map(ToString::to_string).collect();
    value["unjudged"] = run.unjudged.len().into();
    value["lapsed"] = run.lapsed.into();
    value["reused"] = run.reused.into();
    value["skipped"] = not_mutated(run);
    value
}

/// The places that have no mutants, each with its lines.
pub(super) fn not_mutated(run: &MutationRun) -> Value {
    let text_of = |file: &str| run.sources.get(file).map_or("", String::as_str);
    UnmeasuredCode::all(&run.skipped, &CoverageScope::default(), text_of).iter().map(skipped_json).collect()
}

fn names<'a>(tests: impl IntoIterator<Item = &'a TestName>) -> Value {
    tests.into_iter().map(|test| test.name.as_str()).collect()
}

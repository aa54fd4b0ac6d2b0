//! The mutation-testing-report-schema, which Stryker's viewer and dashboard read.

use gbt_analysis::caveat::{Caveat, ResultKind};
use gbt_model::mutation::{Judged, MutationRun, Reason, Status, TestName};
use serde_json::{Map, Value, json};
use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

/// Writes `run` in version 2 of the schema, with its `caveats` and what it skipped in the part that is free in form.
pub fn write_schema(run: &MutationRun, caveats: &[Caveat], out: &mut dyn Write) -> io::Result<()> {
    let mut mutants: BTreeMap<&str, Vec<Value>> = BTreeMap::new();
    run.mutants
        .iter()
        .for_each(|judged| mutants.entry(&judged.mutant.file).or_default().push(mutant(judged)));
    let files = mutants.into_iter().map(|(file, mutants)| {
        let source = run.sources.get(file).map_or("", |text| text.trim_start_matches('\u{feff}'));
        (file.to_owned(), json!({ "language": "rust", "source": source, "mutants": mutants }))
    });
    let killers = run.mutants.iter().flat_map(|judged| &judged.verdict.killed_by);
    let mut targets = Map::new();
    for test in run.tests.iter().chain(killers).collect::<BTreeSet<_>>() {
        let target = targets.entry(&test.target).or_insert_with(|| json!({ "tests": [] }));
        if let Some(tests) = target["tests"].as_array_mut() {
            tests.push(json!({ "id": test_id(test), "name": test.name }));
        }
    }
    let of_mutants =
        Vec::from_iter(caveats.iter().filter(|caveat| caveat.about() == ResultKind::Mutants).cloned());
    let report = json!({
        "schemaVersion": "2",
        "thresholds": { "high": 80, "low": 60 },
        "framework": { "name": "gbt", "version": env!("CARGO_PKG_VERSION") },
        "config": { "caveats": crate::caveats::json(&of_mutants), "skipped": super::json::not_mutated(run) },
        "files": files.collect::<Map<_, _>>(),
        "testFiles": targets,
    });
    serde_json::to_writer(&mut *out, &report)?;
    writeln!(out)
}

fn mutant(judged: &Judged) -> Value {
    let Judged { mutant, verdict } = judged;
    let status = match verdict.status {
        Status::Killed => "Killed",
        Status::Timeout => "Timeout",
        Status::Unviable => "CompileError",
        Status::Survived if mutant.accepted.is_some() => "Ignored",
        Status::Survived if verdict.reason == Some(Reason::NotReached) => "NoCoverage",
        Status::Survived => "Survived",
    };
    let mut value = json!({
        "id": mutant.id.to_string(),
        "mutatorName": mutant.operator,
        "description": mutant.description,
        "replacement": mutant.replacement,
        "location": mutant.span,
        "status": status,
        "killedBy": verdict.killed_by.iter().map(test_id).collect::<Value>(),
    });
    if let Some(remark) = super::remark(judged) {
        value["statusReason"] = remark.into();
    }
    value
}

fn test_id(test: &TestName) -> String {
    format!("{} {}", test.target, test.name)
}

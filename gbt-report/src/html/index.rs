//! The data that the page needs before any file is opened.

use super::{file_coverage, place};
use crate::text::{self, printable};
use crate::{Finding, Report};
use gbt_analysis::caveat::CaveatKind;
use gbt_analysis::properties::PropertyCoverage;
use gbt_analysis::{FunctionCoverage, Squeeziness, Totals, UnmeasuredCode};
use gbt_model::{ContentHash, Criterion, PropertyState, TestId};
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};

/// The most missing states of one property that the page lists.
const MAX_MISSING: usize = 256;

pub(super) fn data(
    report: &Report,
    title: &str,
    paths: &[&str],
    scripts: &[String],
    findings: &[Vec<Finding>],
) -> Value {
    let id = |path: &str| paths.binary_search(&path).ok();
    let criteria = Criterion::ALL
        .map(|criterion| json!({ "key": criterion, "name": text::heading(criterion), "measured": report.measures(criterion) }));
    let skipped = report.unmeasured.iter().map(|UnmeasuredCode { skipped, lines }| {
        let reason = skipped.reason.to_string();
        json!({ "name": printable(&skipped.name), "file": id(&skipped.file), "at": place(skipped.span), "lines": text::line_ranges(lines), "reason": printable(&reason) })
    });
    let finding = |finding: &Finding| {
        json!({
            "id": finding.id.clone().unwrap_or_else(|| short_hash((&finding.file, finding.span, &finding.message))),
            "file": id(&finding.file),
            "function": finding.function,
            "labels": finding.labels,
            "uncut": finding.uncut,
            "witnesses": finding.witnesses,
            "at": place(finding.span),
            "tone": finding.tone,
            "status": finding.status,
            "message": printable(&finding.message),
            "details": finding.details,
            "code": finding.code,
        })
    };
    let sections = report.sections.iter().zip(findings).map(|(section, findings)| {
        let findings: Value = findings.iter().map(finding).collect();
        json!({ "key": section.key(), "summary": section.summary(), "diagrams": section.diagrams(), "plots": section.plots(), "findings": findings })
    });
    json!({
        "title": printable(title),
        "version": env!("CARGO_PKG_VERSION"),
        "summary": report.test_summary(),
        "patch": report.scope.patch.is_some(),
        "stale": report.caveats.iter().filter(|caveat| caveat.kind() == CaveatKind::Stale).map(|caveat| json!(caveat.about())).collect::<Value>(),
        "scripts": scripts,
        "criteria": criteria,
        "tests": tests(report, paths),
        "files": paths.iter().map(|path| file(report, path)).collect::<Value>(),
        "skipped": skipped.collect::<Value>(),
        "properties": report.properties.iter().map(|found| property(found, id(&found.map.file))).collect::<Value>(),
        "sections": sections.collect::<Value>(),
    })
}

/// A name for an address. It stays the same when the report is written again.
fn short_hash(identity: impl std::fmt::Debug) -> String {
    format!("{:08x}", ContentHash::of(format!("{identity:?}")).0 >> 32)
}

/// Each test with the files that it ran: those are all that the page must load to show its coverage.
fn tests(report: &Report, paths: &[&str]) -> Value {
    let mut files: BTreeMap<TestId, BTreeSet<usize>> = BTreeMap::new();
    for (id, path) in paths.iter().enumerate() {
        let functions = file_coverage(report, path).into_iter().flat_map(|file| &file.functions);
        functions
            .flat_map(|function| &function.visits)
            .for_each(|(test, _)| _ = files.entry(*test).or_default().insert(id));
    }
    let test = |(id, test): (TestId, &gbt_model::Test)| {
        json!({
            "id": id.0,
            "key": short_hash((&test.target, &test.name)),
            "name": printable(&test.name),
            "target": printable(&test.target),
            "outcome": test.outcome,
            "shared": test.shared,
            "files": files.remove(&id).unwrap_or_default(),
        })
    };
    report.tests().map(test).collect()
}

fn file(report: &Report, path: &str) -> Value {
    let Some(file) = file_coverage(report, path) else {
        return json!({ "path": printable(path), "functions": [] });
    };
    // Whether such an item counts depends on the tests that are ticked, so the page must load the file.
    let ran_exempt =
        file.functions.iter().any(|function| function.items().iter().any(|item| report.scope.exempts(item)));
    json!({
        "path": printable(path),
        "crate": file.functions[0].map.crate_name(),
        "totals": totals(&file.totals),
        "ranExempt": ran_exempt,
        "functions": file.functions.iter().map(function).collect::<Value>(),
    })
}

fn function(function: &FunctionCoverage) -> Value {
    let loss = Squeeziness::of(function)
        .and_then(|found| found.function)
        .map(|loss| json!([loss.bits as f32, loss.observations]));
    json!([printable(&function.map.name), function.map.span.start.line, totals(&function.totals), loss])
}

/// Covered and total for each criterion in turn.
fn totals(totals: &Totals) -> Vec<u64> {
    totals.iter().flat_map(|(_, ratio)| [ratio.covered, ratio.total]).collect()
}

fn property(property: &PropertyCoverage, file: Option<usize>) -> Value {
    let state = |state: &PropertyState, tests: &[(TestId, u64)], input: Option<&str>| {
        let tests: Vec<_> = tests.iter().map(|(test, _)| test.0).collect();
        json!({ "letters": property.letters(state), "holds": state.holds, "tests": tests, "input": input })
    };
    let covered = property.states.iter().map(|(reached, tests)| state(reached, tests, None));
    let missing = property.missing.iter().take(MAX_MISSING);
    let missing = missing.map(|(missing, input)| state(missing, &[], input.as_deref()));
    json!({
        "name": printable(&property.map.name),
        "file": file,
        "at": place(property.map.span),
        "atoms": property.map.atoms,
        "feasibleTrue": property.feasible.holding,
        "feasibleFalse": property.feasible.violating,
        "feasibility": text::feasibility(property.feasibility),
        "states": covered.chain(missing).collect::<Value>(),
        "isSolved": property.is_solved,
        "infeasible": property.infeasible.iter().map(|infeasible| state(infeasible, &[], None)).collect::<Value>(),
        "infeasibleCount": property.infeasible_count,
        "notes": property.notes,
    })
}

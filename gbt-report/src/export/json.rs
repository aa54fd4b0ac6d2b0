//! The JSON report. Its keys are a contract: add to them, and change none.

use crate::gaps::{self, wording};
use crate::{Report, SourceText};
use gbt_analysis::properties::PropertyCoverage;
use gbt_analysis::{
    FileCoverage, FunctionCoverage, Goal, Hiding, InformationLoss, Item, Squeeziness, UnmeasuredCode,
};
use gbt_model::{Criterion, PointId, PropertyState, SkipReason, Skipped, Span, TestId};
use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::{Value, json};
use std::io::{self, Write};

const FORMAT: u32 = 1;

/// Writes `report` as JSON. With `with_items`, each function also lists every item and its count.
pub fn json(report: &Report, with_items: bool, out: &mut dyn Write) -> io::Result<()> {
    let mut serializer = serde_json::Serializer::new(&mut *out);
    let mut map = serializer.serialize_map(None)?;
    map.serialize_entry("format", &FORMAT)?;
    map.serialize_entry("caveats", &crate::caveats::json(&report.caveats))?;
    let tests = report.tests().map(
        |(_, test)| json!({ "name": test.name, "outcome": test.outcome, "target": test.target, "shared": test.shared }),
    );
    map.serialize_entry("tests", &tests.collect::<Value>())?;
    map.serialize_entry("totals", &report.coverage.totals)?;
    map.serialize_entry("files", &report.coverage.files.iter().map(file).collect::<Value>())?;
    map.serialize_entry("functions", &Functions { report, with_items })?;
    let hiding = Hiding::ranked(report.coverage.functions());
    let hiding: Value = hiding.iter().map(|place| hiding_place(place, report)).collect();
    map.serialize_entry("hiding", &hiding)?;
    map.serialize_entry("skipped", &report.unmeasured.iter().map(skipped_json).collect::<Value>())?;
    let compile_time = report.coverage.compile_time.iter();
    let compile_time =
        compile_time.map(|code| json!({ "name": code.map.name, "file": code.map.file, "lines": code.lines }));
    map.serialize_entry("compile_time", &compile_time.collect::<Value>())?;
    let properties: Value = report.properties.iter().map(|found| property(report, found)).collect();
    map.serialize_entry("properties", &properties)?;
    for section in &report.sections {
        map.serialize_entry(section.key(), &section.json())?;
        section.more_json().iter().try_for_each(|(key, value)| map.serialize_entry(key, value))?;
    }
    for (key, empty) in [("mutants", json!([])), ("messages", json!({ "pairs": [], "failures": [] }))] {
        if report.sections.iter().all(|section| section.key() != key) {
            map.serialize_entry(key, &empty)?;
        }
    }
    map.end()?;
    writeln!(out)
}

/// A place that was not measured, or not mutated.
pub(crate) fn skipped_json(UnmeasuredCode { skipped, lines }: &UnmeasuredCode) -> Value {
    let Skipped { name, file, span, reason } = skipped;
    json!({
        "name": name, "file": file, "line": span.start.line, "lines": lines, "reason": reason.to_string(),
        "whole": !matches!(reason, SkipReason::Part(_)), "blind_spot": reason.is_blind_spot(),
    })
}

fn file(file: &FileCoverage) -> Value {
    json!({ "file": file.path, "totals": file.totals, "lines": file.lines.iter().collect::<Vec<_>>() })
}

/// Writes the functions one at a time: together they can be most of the memory that a report needs.
struct Functions<'r, 'a> {
    report: &'r Report<'a>,
    with_items: bool,
}

impl Serialize for Functions<'_, '_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let functions = self.report.coverage.functions();
        serializer.collect_seq(
            functions.map(|found| function(found, self.report.source(&found.map.file), self.with_items)),
        )
    }
}

fn function(function: &FunctionCoverage, source: &SourceText, with_items: bool) -> Value {
    let map = &function.map;
    let gaps = gaps::of(function, source, &gaps::DEFAULT_CRITERIA).into_iter();
    let excluded = function.excluded().into_iter();
    let first_block = map.blocks.first().map(|block| &block.entered);
    let entered = if map.is_function() { Some(&map.entered) } else { first_block };
    let mut value = json!({
        "name": map.name,
        "file": map.file,
        "line": map.span.start.line,
        "end_line": map.span.end.line,
        "is_function": map.is_function(),
        "calls": entered.map_or(0, |entered| entered.of(&function.sum.counters)),
        "totals": function.totals,
        "gaps": gaps.map(|gap| with_span(gap.span, json!({ "criterion": gap.criterion, "message": gap.message }))).collect::<Value>(),
        "excluded": excluded.map(|item| with_span(item.span, json!({ "criterion": item.criterion }))).collect::<Value>(),
        "squeeziness": null,
        "squeeziness_limits": [],
        "points": [],
    });
    if let Some(found) = Squeeziness::of(function) {
        let point = |(point, loss): &(&gbt_model::Point, Option<InformationLoss>)| {
            let limits = wording::state_limits(&found, Some(point.id));
            let figure = figure(*loss, Some(point.id), &found);
            let value = json!({ "id": point.id.to_string(), "squeeziness": figure, "limits": limits });
            with_span(point.span, value)
        };
        value["squeeziness"] = figure(found.function, None, &found);
        value["squeeziness_limits"] = wording::state_limits(&found, None).into();
        value["points"] = found.points.iter().map(point).collect();
    }
    if with_items {
        value["items"] = function.items().iter().map(|counted| item(counted, function)).collect();
    }
    value
}

fn figure(loss: Option<InformationLoss>, point: Option<PointId>, of: &Squeeziness) -> Value {
    let values = if point.is_some() { "values" } else { "inputs" };
    json!(loss.map(|loss| json!({
        values: loss.values,
        "outputs": loss.outputs,
        "observations": loss.observations,
        "bits": loss.bits,
        "share": loss.share(),
        "bounded": of.is_bounded(),
        "unseen": of.unseen(point),
    })))
}

fn hiding_place(place: &Hiding, report: &Report) -> Value {
    let (map, wording) = (&place.function.map, crate::hiding::HidingWording::of(place, report));
    let expression = place.expression.as_ref().map(|expression| {
        let value = json!({ "share": expression.loss.share(), "values": expression.values });
        with_span(expression.point.span, value)
    });
    json!({
        "function": map.name, "file": map.file, "line": map.span.start.line, "share": place.loss.share(),
        "inputs": place.inputs, "output": place.output, "expression": expression, "advice": wording.advice,
    })
}

fn item(item: &Item, function: &FunctionCoverage) -> Value {
    let counters = &function.sum.counters;
    let abrupt = |completed: &Option<gbt_model::Count>| {
        completed.as_ref().map(|completed| item.count.saturating_sub(completed.of(counters)))
    };
    let mut value = match item.goal {
        Goal::Statement(statement) => {
            json!({ "id": statement.id.to_string(), "abrupt": abrupt(&statement.completed) })
        }
        Goal::Block(block) => json!({ "id": block.id.to_string(), "abrupt": abrupt(&block.completed) }),
        Goal::Value(decision, index, _)
        | Goal::Effective(decision, index, _)
        | Goal::Independent(decision, index) => {
            let condition = &decision.conditions[index];
            let mut value = json!({ "id": condition.id.to_string() });
            if item.criterion == Criterion::Condition {
                value["abrupt"] =
                    (condition.entered.clone() - condition.when_true.clone() - condition.when_false.clone())
                        .of(counters)
                        .into();
            }
            value
        }
        _ => json!({}),
    };
    value["criterion"] = json!(item.criterion);
    value["goal"] = wording::goal(item).into();
    value["count"] = item.count.into();
    with_span(item.span, value)
}

/// `object` with the keys that say where `span` is.
pub(crate) fn with_span(span: Span, mut object: Value) -> Value {
    object["line"] = span.start.line.into();
    object["column"] = span.start.column.into();
    object["end_line"] = span.end.line.into();
    object["end_column"] = span.end.column.into();
    object
}

fn property(report: &Report, property: &PropertyCoverage) -> Value {
    let covered = |(state, tests): (&PropertyState, &Vec<(TestId, u64)>)| {
        let names: Vec<_> = tests.iter().map(|(id, _)| &report.test(*id).name).collect();
        json!({ "state": property.letters(state), "holds": state.holds, "tests": names })
    };
    let missing = |(state, input): &(PropertyState, Option<String>)| {
        let letters = property.letters(state);
        json!({ "state": letters, "holds": state.holds, "input": input })
    };
    json!({
        "name": property.map.name,
        "file": property.map.file,
        "line": property.map.span.start.line,
        "atoms": property.map.atoms,
        "covered_true": property.covered.holding,
        "covered_false": property.covered.violating,
        "feasible_true": property.feasible.holding,
        "feasible_false": property.feasible.violating,
        "feasibility": property.feasibility,
        "pbcov": property.pbcov(),
        "pbcov_optimistic": property.pbcov_optimistic(),
        "pbcov_within_bounds": property.pbcov_within_bounds(),
        "covered": property.states.iter().map(covered).collect::<Value>(),
        "violations": property.violations().map(covered).collect::<Value>(),
        "missing": property.missing.iter().map(missing).collect::<Value>(),
        "infeasible": property.infeasible.iter().map(|state| property.letters(state)).collect::<Value>(),
        "infeasible_count": property.infeasible_count,
        "notes": property.notes,
    })
}

//! The data of one source file: its text, its items, and what each test did.
//!
//! Counts add up over tests, so the page gets each test's counts and sums those of the tests that are ticked.
//! Most items of a function always have the count of some other one, and share its *column*.

use super::{file_coverage, place};
use crate::Report;
use crate::gaps::wording;
use crate::text::is_hidden;
use gbt_analysis::{
    FunctionCoverage, InformationLoss, Item, Squeeziness, TestVisits, evaluations, line_witnesses, mcdc,
};
use gbt_model::{Count, Criterion, Decision, FunctionKey, Span, Vector, Vectors};
use serde::Serialize;
use std::collections::{BTreeMap, HashMap};
use std::hash::Hash;

/// A truth table with more rows than this shows only those that were seen or would close a gap.
const FULL_TABLE_ROWS: usize = 24;

#[derive(Serialize)]
pub(super) struct FileData {
    id: usize,
    lines: Vec<String>,
    changed: Vec<u32>,
    /// The lines that only the compiler runs.
    compiled: Vec<u32>,
    /// For each line, its place in `runners`, unless no measured code is on it.
    who: Vec<Option<usize>>,
    /// Each test that ran some lines, and how often.
    runners: Vec<Vec<(u32, u64)>>,
    goals: Vec<String>,
    functions: Vec<FunctionData>,
}

#[derive(Serialize)]
struct FunctionData {
    at: [u32; 4],
    /// The criterion, the place, the goal, the column, whether it is exempt, and whether its line counts.
    items: Vec<(usize, [u32; 4], usize, usize, u8, u8)>,
    decisions: Vec<TruthTable>,
    /// Each test that ran the function, and its count in each column.
    visits: Vec<(u32, Vec<u64>)>,
    squeeziness: Vec<Squeeze>,
}

#[derive(Serialize)]
struct TruthTable {
    at: [u32; 4],
    conditions: Vec<[u32; 4]>,
    /// The values, the outcome, the conditions that are effective, and the column.
    rows: Vec<(String, bool, Vec<usize>, usize)>,
}

#[derive(Serialize)]
struct Squeeze {
    at: [u32; 4],
    point: bool,
    /// Bits, their share of the most that could be seen, observations, and outputs.
    loss: Option<(f32, f32, usize, usize)>,
    limits: Vec<String>,
}

pub(super) fn data(
    report: &Report,
    visits: &HashMap<FunctionKey, TestVisits>,
    id: usize,
    path: &str,
) -> FileData {
    let mut goals = Numbering::default();
    let functions = file_coverage(report, path).into_iter().flat_map(|file| &file.functions);
    let compile_time = report.coverage.compile_time.iter().filter(|code| code.map.file == path);
    // One character for one, so that columns hold.
    let visible = |character: char| {
        if is_hidden(character) && character != '\t' { char::REPLACEMENT_CHARACTER } else { character }
    };
    let mut witnesses = line_witnesses(report.run.sites.functions.iter().filter(|map| map.file == path));
    let mut distinct = Numbering::default();
    let lines = 1..=witnesses.last_key_value().map_or(0, |(line, _)| *line);
    let who = lines.map(|line| witnesses.remove(&line).map(|counts| distinct.number(counts))).collect();
    FileData {
        id,
        who,
        runners: distinct.into_values().iter().map(|counts| runners(counts, visits)).collect(),
        lines: report.source(path).text().lines().map(|line| line.chars().map(visible).collect()).collect(),
        changed: report.scope.patch.iter().flat_map(|patch| patch.lines(path)).collect(),
        compiled: compile_time.flat_map(|code| code.lines.iter().copied()).collect(),
        functions: functions.map(|found| function(report, found, &mut goals)).collect(),
        goals: goals.into_values(),
    }
}

fn runners(counts: &[(FunctionKey, Count)], visits: &HashMap<FunctionKey, TestVisits>) -> Vec<(u32, u64)> {
    let mut highest = BTreeMap::<u32, u64>::new();
    for (function, count) in counts {
        for (test, visit) in visits.get(function).into_iter().flatten() {
            let known = highest.entry(test.0).or_default();
            *known = count.of(&visit.counters).max(*known);
        }
    }
    highest.into_iter().filter(|(_, count)| *count > 0).collect()
}

fn function(report: &Report, function: &FunctionCoverage, goals: &mut Numbering<String>) -> FunctionData {
    let file = &function.map.file;
    let items = function.candidates(&function.sum);
    let mut by_item = vec![Vec::with_capacity(function.visits.len()); items.len()];
    for (_, visit) in &function.visits {
        by_item.iter_mut().zip(function.candidates(visit)).for_each(|(counts, item)| counts.push(item.count));
    }
    let mut columns = Numbering::default();
    let item = |(item, counts): (&Item, Vec<u64>)| {
        let counts_for_line = item.line().is_some_and(|line| report.scope.has_line(file, line));
        let (goal, column) = (goals.number(wording::goal(item)), columns.number(counts));
        let exempt = report.scope.exempts(item);
        (item.criterion as usize, place(item.span), goal, column, exempt.into(), counts_for_line.into())
    };
    let paired = |decision: &&Decision| {
        items.iter().any(|item| item.criterion == Criterion::Mcdc && decision.span.contains(item.span.start))
    };
    let items = items.iter().zip(by_item).map(item).collect();
    let decisions =
        function.map.decisions.iter().filter(|decision| decision.vectors != Vectors::TooWide).filter(paired);
    let decisions = decisions.map(|decision| truth_table(decision, function, &mut columns)).collect();
    let columns = columns.into_values();
    let tests = function.visits.iter().enumerate();
    let visits =
        tests.map(|(row, (test, _))| (test.0, columns.iter().map(|column| column[row]).collect())).collect();
    FunctionData {
        at: place(function.map.span),
        items,
        decisions,
        visits,
        squeeziness: squeeziness(function),
    }
}

fn truth_table(
    decision: &Decision,
    function: &FunctionCoverage,
    columns: &mut Numbering<Vec<u64>>,
) -> TruthTable {
    let (formula, width) = (&decision.formula, decision.conditions.len());
    let vectors =
        formula.vectors(FULL_TABLE_ROWS).map(|all| all.into_iter().map(|(vector, _)| vector).collect());
    let vectors: Vec<Vector> = vectors.unwrap_or_else(|| telling_vectors(decision, function));
    let by_visit: Vec<HashMap<_, _>> =
        function.visits.iter().map(|(_, visit)| evaluations(decision, visit).into_iter().collect()).collect();
    let row = |vector: Vector| {
        let mask = mcdc::effective(formula, vector);
        let counts = by_visit.iter().map(|seen| seen.get(&vector).copied().unwrap_or(0)).collect();
        let effective = (0..width).filter(|index| mask >> index & 1 == 1).collect();
        Some((vector.letters(width), formula.value(vector)?, effective, columns.number(counts)))
    };
    TruthTable {
        at: place(decision.span),
        conditions: decision.conditions.iter().map(|condition| place(condition.span)).collect(),
        rows: vectors.into_iter().filter_map(row).collect(),
    }
}

/// The evaluations that were seen, and enough others to satisfy both MC/DC rules.
fn telling_vectors(decision: &Decision, function: &FunctionCoverage) -> Vec<Vector> {
    let (formula, seen) = (&decision.formula, function.vectors(decision));
    let mut all = seen.clone();
    for index in 0..decision.conditions.len() {
        all.extend(
            [true, false].into_iter().filter_map(|value| mcdc::making_effective(formula, index, value)),
        );
        all.extend(mcdc::making_independent(formula, index, &seen));
    }
    all.sort();
    all.dedup();
    all
}

fn squeeziness(function: &FunctionCoverage) -> Vec<Squeeze> {
    let Some(found) = Squeeziness::of(function) else { return Vec::new() };
    let squeeze = |span: Span, point, loss: Option<InformationLoss>| Squeeze {
        at: place(span),
        point: Option::is_some(&point),
        loss: loss.map(|loss| (loss.bits as f32, loss.share() as f32, loss.observations, loss.outputs)),
        limits: wording::state_limits(&found, point),
    };
    let points = found.points.iter().map(|(point, loss)| squeeze(point.span, Some(point.id), *loss));
    let all = [squeeze(function.map.span, None, found.function)].into_iter().chain(points);
    all.filter(|squeeze| squeeze.loss.is_some() || !squeeze.limits.is_empty()).collect()
}

/// Numbers distinct values in the order in which they are first seen.
#[derive(Default)]
struct Numbering<T>(HashMap<T, usize>);

impl<T: Hash + Eq> Numbering<T> {
    fn number(&mut self, value: T) -> usize {
        let next = self.0.len();
        *self.0.entry(value).or_insert(next)
    }

    fn into_values(self) -> Vec<T> {
        let mut all: Vec<_> = self.0.into_iter().collect();
        all.sort_by_key(|(_, number)| *number);
        all.into_iter().map(|(value, _)| value).collect()
    }
}

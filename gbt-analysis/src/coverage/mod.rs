//! Structural coverage of a run, for any selection of its tests.

mod compile_time;
mod items;
mod totals;

use items::items;
pub use items::{Goal, Item, LoopRounds, evaluations};
pub use totals::{Ratio, Totals};

use crate::diff::ChangedLines;
use crate::loss::Losses;
use crate::{Run, SelectedTests, TestVisits};
use gbt_model::{Criterion, Decision, Exemption, FunctionMap, FunctionRecording, Span, Vector, add_counters};
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::OnceLock;

/// Which items count.
#[derive(Clone, Debug)]
pub struct CoverageScope {
    /// Items with one of these exemptions count only if they ran.
    pub exemptions: Vec<Exemption>,
    /// If given, only the items that start on these lines count, and the functions that hold one.
    pub patch: Option<ChangedLines>,
}

impl Default for CoverageScope {
    fn default() -> Self {
        Self { exemptions: vec![Exemption::Unreachable], patch: None }
    }
}

impl CoverageScope {
    /// Whether any of `span` is in scope.
    pub fn touches(&self, file: &str, span: Span) -> bool {
        self.patch.as_ref().is_none_or(|patch| patch.touches(file, span))
    }

    /// Whether `line` is in scope.
    pub fn has_line(&self, file: &str, line: u32) -> bool {
        self.patch.as_ref().is_none_or(|patch| patch.contains(file, line))
    }

    /// Whether `item` counts only if it is covered.
    pub fn exempts(&self, item: &Item) -> bool {
        item.exemption.is_some_and(|exemption| {
            exemption == Exemption::CompileTime || self.exemptions.contains(&exemption)
        })
    }
}

/// The coverage of some files.
#[derive(Debug)]
pub struct Coverage<'a> {
    /// The files that have a function in scope, in order.
    pub files: Vec<FileCoverage<'a>>,
    /// The sum over the files.
    pub totals: Totals,
    /// The code in scope that only the compiler runs, by file and in source order.
    pub compile_time: Vec<CompileTimeCode<'a>>,
}

/// The part of a function or an initialiser that only the compiler runs.
#[derive(Debug)]
pub struct CompileTimeCode<'a> {
    /// The function or the initialiser.
    pub map: &'a FunctionMap,
    /// The lines on which its statements start, in order.
    pub lines: Vec<u32>,
}

/// The coverage of one file.
#[derive(Debug)]
pub struct FileCoverage<'a> {
    /// The file, relative to the workspace root.
    pub path: &'a str,
    /// Its functions that are in scope, in source order.
    pub functions: Vec<FunctionCoverage<'a>>,
    /// Each line that counts, with the highest count of the items that start on it.
    pub lines: BTreeMap<u32, u64>,
    /// The sum over the functions, except that a line which several share counts once.
    pub totals: Totals,
}

/// The coverage of one function.
#[derive(Debug)]
pub struct FunctionCoverage<'a> {
    /// Its pruned site map.
    pub map: Cow<'a, FunctionMap>,
    /// What each selected test did in it.
    pub visits: TestVisits<'a>,
    /// The counters and vectors of those visits, summed.
    pub sum: FunctionRecording,
    /// Its items, counted.
    pub totals: Totals,
    pub(crate) losses: OnceLock<Losses>,
    scope: &'a CoverageScope,
    /// For each item, whether only the compiler ran it. It is empty if that ran none.
    compiler_only: Vec<bool>,
}

impl<'a> Coverage<'a> {
    /// The coverage that the selected tests of a normalized run reach.
    pub fn new(run: &'a Run, selection: &SelectedTests, scope: &'a CoverageScope) -> Self {
        let visits = run.visits(selection);
        let (mut files, mut compile_time) = (Vec::new(), Vec::new());
        for maps in run.sites.functions.chunk_by(|a, b| a.file == b.file) {
            let mut functions = Vec::new();
            for map in maps.iter().filter(|map| scope.touches(&map.file, map.span)) {
                let (visits, evaluated) = (visits.get(&map.key).cloned(), run.sites.evaluated.get(&map.key));
                let function = FunctionCoverage::new(map, visits.unwrap_or_default(), evaluated, scope);
                if evaluated.is_some() || !map.is_function() {
                    let mut items = function.excluded();
                    items.retain(|item| item.exemption == Some(Exemption::CompileTime));
                    let lines = Vec::from_iter(function.lines_of(&items).into_keys());
                    compile_time.extend((!lines.is_empty()).then_some(CompileTimeCode { map, lines }));
                }
                if map.is_function() || !function.items().is_empty() {
                    functions.push(function);
                }
            }
            if !functions.is_empty() {
                files.push(FileCoverage::new(&maps[0].file, functions));
            }
        }
        Self { totals: files.iter().map(|file| &file.totals).sum(), files, compile_time }
    }

    /// Every function, by file and in source order.
    pub fn functions(&self) -> impl Iterator<Item = &FunctionCoverage<'a>> {
        self.files.iter().flat_map(|file| &file.functions)
    }
}

impl<'a> FileCoverage<'a> {
    fn new(path: &'a str, mut functions: Vec<FunctionCoverage<'a>>) -> Self {
        let mut lines = BTreeMap::new();
        for function in &mut functions {
            let items = function.items();
            let own_lines = function.lines_of(&items);
            let mut totals = Totals::default();
            items.iter().for_each(|item| totals[item.criterion].count(item.is_covered()));
            totals[Criterion::Line] = own_lines.values().map(|count| *count > 0).collect();
            function.totals = totals;
            keep_highest(&mut lines, own_lines);
        }
        let mut totals: Totals = functions.iter().map(|function| &function.totals).sum();
        totals[Criterion::Line] = lines.values().map(|count| *count > 0).collect();
        Self { path, functions, lines, totals }
    }
}

impl<'a> FunctionCoverage<'a> {
    fn new(
        map: &'a FunctionMap,
        visits: TestVisits<'a>,
        evaluated: Option<&Vec<u64>>,
        scope: &'a CoverageScope,
    ) -> Self {
        let mut sum = FunctionRecording::default();
        for (_, visit) in &visits {
            add_counters(&mut sum.counters, &visit.counters);
            add_counters(&mut sum.direct, &visit.direct);
            for (vector, count) in &visit.vectors {
                let sum = sum.vectors.entry(*vector).or_default();
                *sum = sum.saturating_add(*count);
            }
        }
        let map = pruned(map);
        let compiler_only =
            evaluated.map_or_else(Vec::new, |counts| compile_time::compiler_only(&map, &sum, counts));
        Self { map, visits, sum, totals: Totals::default(), losses: OnceLock::new(), scope, compiler_only }
    }

    /// The items that count.
    pub fn items(&self) -> Vec<Item<'_>> {
        let mut items = self.candidates(&self.sum);
        items.retain(|item| self.counts(item));
        items
    }

    /// The same items as [`FunctionCoverage::items`], with the counts that they have in `recording`.
    pub fn items_of_sum_in(&self, recording: &FunctionRecording) -> Vec<Item<'_>> {
        let pairs = self.candidates(recording).into_iter().zip(self.candidates(&self.sum));
        pairs.filter(|(_, in_sum)| self.counts(in_sum)).map(|(item, _)| item).collect()
    }

    /// The items that are exempt and did not run.
    pub fn excluded(&self) -> Vec<Item<'_>> {
        let mut items = self.candidates(&self.sum);
        items.retain(|item| !self.counts(item));
        items
    }

    fn counts(&self, item: &Item) -> bool {
        item.is_covered() || !self.scope.exempts(item)
    }

    /// The distinct evaluations of `decision` that the selected tests made.
    pub fn vectors(&self, decision: &Decision) -> Vec<Vector> {
        evaluations(decision, &self.sum).into_iter().map(|(vector, _)| vector).collect()
    }

    /// The items in scope, exempt or not, counted from `recording`. Their order does not depend on it.
    pub fn candidates(&self, recording: &FunctionRecording) -> Vec<Item<'_>> {
        let mut items = items(&self.map, recording);
        for (item, _) in items.iter_mut().zip(&self.compiler_only).filter(|(_, is_compilers)| **is_compilers)
        {
            item.exemption = Some(Exemption::CompileTime);
        }
        // A function in scope always counts, wherever it starts.
        items.retain(|item| {
            item.criterion == Criterion::Function || self.scope.has_line(&self.map.file, item.span.start.line)
        });
        items
    }

    /// The lines in scope on which one of `items` starts, each with their highest count.
    pub fn lines_of(&self, items: &[Item]) -> BTreeMap<u32, u64> {
        let starts = items.iter().filter_map(|item| Some((item.line()?, item.count)));
        let mut lines = BTreeMap::new();
        keep_highest(&mut lines, starts.filter(|(line, _)| self.scope.has_line(&self.map.file, *line)));
        lines
    }
}

/// `map` without the items of removed or excluded code.
pub(crate) fn pruned(map: &FunctionMap) -> Cow<'_, FunctionMap> {
    let mut map = Cow::Borrowed(map);
    if !map.cfg_regions.is_empty() || !map.excluded.is_empty() {
        map.to_mut().prune();
    }
    map
}

fn keep_highest(lines: &mut BTreeMap<u32, u64>, more: impl IntoIterator<Item = (u32, u64)>) {
    for (line, count) in more {
        let highest = lines.entry(line).or_default();
        *highest = count.max(*highest);
    }
}

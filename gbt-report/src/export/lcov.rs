//! LCOV trace files.

use super::counted_line;
use crate::Report;
use crate::text::{line_ranges, printable};
use gbt_analysis::caveat::ResultKind;
use gbt_analysis::{FileCoverage, Goal, Item, Ratio, UnmeasuredCode};
use gbt_model::{Criterion, FunctionRecording, Test, TestId};
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::io::{self, Write};

/// What an LCOV file holds beyond lines, functions and branches.
#[derive(Clone, Debug, Default)]
pub struct LcovOptions {
    /// One `TN` record for each test and file, in place of their sum.
    pub per_test: bool,
    /// `MCDC` records, which lcov reads from release 2.3.
    pub mcdc: bool,
    /// What goes before each path.
    pub prefix: String,
}

/// Writes `report` in the format of `geninfo`.
pub fn lcov(report: &Report, options: &LcovOptions, out: &mut dyn Write) -> io::Result<()> {
    let mut taken = HashSet::new();
    let word = |character: char| if character.is_ascii_alphanumeric() { character } else { '_' };
    let name = |(id, test): (TestId, &Test)| (id, unique(test.name.chars().map(word).collect(), &mut taken));
    let names: BTreeMap<TestId, String> = report.tests().map(name).collect();
    // Some readers refuse a comment, and all take the name of a test.
    let caveats =
        report.caveats.iter().filter(|caveat| caveat.about() == ResultKind::Coverage && !caveat.is_chosen());
    let blind = report.blind_spots().map(|UnmeasuredCode { skipped, lines }| {
        format!(
            "Not measured: {} lines {}",
            skipped.file,
            line_ranges(lines).replace('-', " to ").replace(',', "")
        )
    });
    for remark in caveats.map(|caveat| format!("{}: {caveat}", crate::caveats::heading(caveat))).chain(blind)
    {
        writeln!(out, "TN:{}", remark.chars().map(word).collect::<String>())?;
    }
    for file in &report.coverage.files {
        let visitors =
            file.functions.iter().flat_map(|function| &function.visits).map(|(test, _)| Some(*test));
        let mut tests: BTreeSet<_> = visitors.filter(|_| options.per_test).collect();
        if tests.is_empty() {
            tests.insert(None);
        }
        for test in tests {
            writeln!(out, "TN:{}", test.map_or("", |id| &names[&id]))?;
            writeln!(out, "SF:{}", printable(&format!("{}{}", options.prefix, file.path)))?;
            LcovRecord::new(file, test).write(options.mcdc, out)?;
        }
    }
    Ok(())
}

/// Readers join what has the same name, so a repeated name gets a number.
fn unique(name: String, taken: &mut HashSet<String>) -> String {
    let (mut free, mut number) = (name.clone(), 1);
    while !taken.insert(free.clone()) {
        number += 1;
        free = format!("{name}_{number}");
    }
    free
}

/// One file's counts, for one test or for all.
#[derive(Default)]
struct LcovRecord<'a> {
    functions: Vec<(String, u32, u64)>,
    lines: BTreeMap<u32, u64>,
    branches: BTreeMap<u32, Vec<Item<'a>>>,
    conditions: BTreeMap<u32, Vec<Item<'a>>>,
}

impl<'a> LcovRecord<'a> {
    fn new(file: &'a FileCoverage, test: Option<TestId>) -> Self {
        let mut record =
            Self { lines: file.lines.keys().map(|line| (*line, 0)).collect(), ..Self::default() };
        let (mut taken, nothing) = (HashSet::new(), FunctionRecording::default());
        for function in &file.functions {
            let visit = |test| {
                function.visits.iter().find(|(id, _)| *id == test).map_or(&nothing, |(_, visit)| visit)
            };
            let items = function.items_of_sum_in(test.map_or(&function.sum, visit));
            for (line, count) in function.lines_of(&items) {
                record.lines.entry(line).and_modify(|highest| *highest = count.max(*highest));
            }
            for item in items {
                let by_line = match item.criterion {
                    Criterion::Branch => &mut record.branches,
                    Criterion::Mcdc => &mut record.conditions,
                    Criterion::Function => {
                        // Older readers cut a name at its first comma.
                        let name = unique(printable(&function.map.name).replace(',', ";"), &mut taken);
                        record.functions.push((name, item.span.start.line, item.count));
                        continue;
                    }
                    _ => continue,
                };
                by_line.entry(counted_line(function, &item)).or_default().push(item);
            }
        }
        record
    }

    fn write(&self, mcdc: bool, out: &mut dyn Write) -> io::Result<()> {
        for (name, line, _) in &self.functions {
            writeln!(out, "FN:{line},{name}")?;
        }
        for (name, _, count) in &self.functions {
            writeln!(out, "FNDA:{count},{name}")?;
        }
        write_totals("FN", self.functions.iter().map(|(.., count)| *count), out)?;
        self.write_branches(out)?;
        if mcdc {
            self.write_conditions(out)?;
        }
        for (line, count) in &self.lines {
            writeln!(out, "DA:{line},{count}")?;
        }
        write_totals("L", self.lines.values().copied(), out)?;
        writeln!(out, "end_of_record")
    }

    fn write_branches(&self, out: &mut dyn Write) -> io::Result<()> {
        let same_fork = |a: &Item, b: &Item| matches!((a.goal, b.goal), (Goal::Branch(a, _), Goal::Branch(b, _)) if std::ptr::eq(a, b));
        let mut counts = Vec::new();
        for (line, branches) in &self.branches {
            let runs = self.lines.get(line).copied();
            let mut forks = Vec::from_iter(
                branches
                    .chunk_by(same_fork)
                    .map(|fork| Vec::from_iter(fork.iter().map(|branch| branch.count))),
            );
            // lcov refuses a line that ran while none of its branches did, so the way past them is one more.
            forks.extend(
                runs.filter(|runs| *runs > 0 && !branches.iter().any(Item::is_covered))
                    .map(|runs| vec![runs]),
            );
            for (block, fork) in forks.iter().enumerate() {
                for (index, count) in fork.iter().enumerate() {
                    let taken = if runs == Some(0) { "-".to_owned() } else { count.to_string() };
                    writeln!(out, "BRDA:{line},{block},{index},{taken}")?;
                }
            }
            counts.extend(forks.concat());
        }
        write_totals("BR", counts.into_iter(), out)
    }

    /// Readers tell the groups of a line apart by their size alone, so a line's decisions form one group.
    fn write_conditions(&self, out: &mut dyn Write) -> io::Result<()> {
        for (line, items) in &self.conditions {
            for (index, item) in items.iter().enumerate() {
                let Goal::Effective(decision, condition, value) = item.goal else { continue };
                let (size, sense) = (items.len() / 2, if value { 't' } else { 'f' });
                let id = decision.conditions[condition].id;
                writeln!(out, "MCDC:{line},{size},{sense},{},{},{id}", item.count, index / 2)?;
            }
        }
        write_totals("MC", self.conditions.values().flatten().map(|item| item.count), out)
    }
}

fn write_totals(kind: &str, counts: impl Iterator<Item = u64>, out: &mut dyn Write) -> io::Result<()> {
    let ratio: Ratio = counts.map(|count| count > 0).collect();
    writeln!(out, "{kind}F:{}\n{kind}H:{}", ratio.total, ratio.covered)
}

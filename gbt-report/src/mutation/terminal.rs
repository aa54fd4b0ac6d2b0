//! Mutants in a terminal.

use super::{diff, fate, headline, is_missed, needs_attention, remark};
use crate::terminal::{Align, BAD, Cell, DIM, GOOD, HEADING, MIDDLING, Table, write_rows};
use crate::text::{printable, score, tally};
use gbt_analysis::gaps::Weight;
use gbt_model::Skipped;
use gbt_model::mutation::{Judged, MutationRun, Reason, Score, Status, TestName};
use gbt_model::words::counted;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Write};

/// How many rows of a list are shown, unless all are asked for.
const SHORT_LIST: usize = 10;

/// Writes one line about `judged`, and for a survivor the change to `source`.
pub fn write_mutant(judged: &Judged, source: &str, out: &mut dyn Write) -> io::Result<()> {
    let style = if is_missed(judged) { BAD } else { MIDDLING };
    let remark = remark(judged).map(|remark| format!(" ({})", printable(&remark))).unwrap_or_default();
    let (fate, what) = (fate(judged), judged.mutant.to_string());
    writeln!(out, "{style}{fate:<8}{style:#} {DIM}{}{DIM:#} {}{remark}", judged.mutant.id, printable(&what))?;
    if is_missed(judged) {
        for (sign, line) in diff::lines(&judged.mutant, source) {
            let style = if sign == '-' { BAD } else { GOOD };
            writeln!(out, "       {style}{sign} {}{style:#}", printable(&line))?;
        }
    }
    Ok(())
}

/// Writes what there is to say about `run` besides its single mutants, ending with the score.
pub fn write_summary(run: &MutationRun, full: bool, out: &mut dyn Write) -> io::Result<()> {
    write_tests("Flaky tests, which kill nothing", run.flaky.iter().collect(), out)?;
    write_tests("Tests that kill no mutant", run.idle_tests().unwrap_or_default(), out)?;
    write_skipped(run, full, out)?;
    let noise =
        run.mutants.iter().filter(|judged| is_missed(judged)).filter_map(|judged| judged.mutant.noise);
    let rules = Vec::from_iter(
        tally(noise.map(|rule| rule.to_string())).iter().map(|(rule, count)| format!("{count} {rule}")),
    );
    if !rules.is_empty() && !full {
        writeln!(
            out,
            "Survivors folded as noise: {}; they count in the score, and --show-noise lists them",
            rules.join(", ")
        )?;
    }
    let shards: Vec<_> = run.shards.iter().map(ToString::to_string).collect();
    let part = if shards.is_empty() { String::new() } else { format!(" (shard {} only)", shards.join(", ")) };
    writeln!(out, "{HEADING}{}{HEADING:#}{part}", headline(run))
}

pub(crate) fn write_section(
    run: &MutationRun,
    full: bool,
    top: Option<usize>,
    out: &mut dyn Write,
) -> io::Result<()> {
    writeln!(out, "{HEADING}Mutants{HEADING:#}\n")?;
    by_file(run).write(out)?;
    writeln!(out)?;
    let notable = |judged: &&Judged| {
        needs_attention(judged) || full && matches!(judged.verdict.status, Status::Survived | Status::Timeout)
    };
    let mut notable: Vec<_> = run.mutants.iter().filter(notable).collect();
    let rows = top.unwrap_or(if full { usize::MAX } else { SHORT_LIST });
    if notable.len() > rows {
        // Where no test comes, the gaps have said so.
        notable.sort_by_key(|judged| {
            (
                judged.verdict.reason == Some(Reason::NotReached),
                Reverse(Weight::of_survivor(judged.mutant.operator)),
            )
        });
    }
    write_rows(&notable, rows, out, |out, judged| {
        write_mutant(judged, run.sources.get(&judged.mutant.file).map_or("", String::as_str), out)
    })?;
    write_summary(run, full, out)
}

fn by_file(run: &MutationRun) -> Table {
    let numbers = ["Killed", "Timed out", "Survived", "Accepted", "Unviable", "Score"]
        .map(|heading| (heading, Align::Right));
    let mut table = Table::new([("File", Align::Left)].into_iter().chain(numbers));
    let row = |name: &str, tally: Score| {
        let counts = [tally.killed, tally.timeout, tally.survived, tally.accepted, tally.unviable]
            .map(|count| count.to_string());
        [name.to_owned()].into_iter().chain(counts).chain([score(tally.fraction())]).map(Cell::from)
    };
    for mutants in run.mutants.chunk_by(|a, b| a.mutant.file == b.mutant.file) {
        table.row(row(&mutants[0].mutant.file, mutants.iter().collect()));
    }
    table.rule();
    table.row(row("TOTAL", run.score()).take(if run.lapsed > 0 { 6 } else { 7 }));
    table
}

fn write_tests(heading: &str, tests: Vec<&TestName>, out: &mut dyn Write) -> io::Result<()> {
    if !tests.is_empty() {
        writeln!(out, "{HEADING}{heading}{HEADING:#}")?;
    }
    tests.iter().try_for_each(|test| {
        writeln!(out, "  {} {DIM}{}{DIM:#}", printable(&test.name), printable(&test.target))
    })
}

fn write_skipped(run: &MutationRun, full: bool, out: &mut dyn Write) -> io::Result<()> {
    if run.skipped.is_empty() {
        return Ok(());
    }
    if full {
        writeln!(out, "{HEADING}Not mutated{HEADING:#}")?;
        return run.skipped.iter().try_for_each(|Skipped { file, span, name, reason }| {
            writeln!(out, "  {}", printable(&format!("{file}:{}: {name}: {reason}", span.start)))
        });
    }
    let mut reasons: BTreeMap<String, usize> = BTreeMap::new();
    for skipped in &run.skipped {
        let reason = skipped.reason.to_string();
        *reasons.entry(reason.split(": ").next().unwrap_or_default().to_owned()).or_default() += 1;
    }
    let reasons: Vec<_> = reasons.iter().map(|(reason, count)| format!("{reason}: {count}")).collect();
    let (places, reasons) = (counted(run.skipped.len(), "place"), reasons.join("; "));
    writeln!(out, "{places} not mutated ({reasons}); `cargo gbt report --full` lists them")
}

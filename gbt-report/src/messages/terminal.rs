//! Message passing in the terminal.

use super::{MessageSection, status, tone};
use crate::Tone;
use crate::terminal::{Align, BAD, Cell, DIM, GOOD, HEADING, MIDDLING, Table, write_left_out, write_rows};
use crate::text::{self, printable};
use gbt_analysis::Ratio;
use gbt_analysis::messages::{Communication, Exploration, Reached, Route};
use gbt_model::words::counted;
use std::io::{self, Write};
use std::time::Duration;

/// How many rows of a list are shown, unless all are asked for.
const ROWS: usize = 20;

/// How many of the orders that were not tried are.
const UNTRIED: usize = 3;

/// A delay that an idle machine is unlikely to cause.
const LONG_DELAY: Duration = Duration::from_millis(100);

pub fn write(section: &MessageSection, out: &mut dyn Write, full: bool) -> io::Result<()> {
    let (rows, coverage) = (if full { usize::MAX } else { ROWS }, &section.coverage);
    let (outcomes, contention) =
        (coverage.outcome_score(Reached::is_covered), coverage.contention_score(Reached::is_covered));
    writeln!(out, "{HEADING}Messages{HEADING:#}: {}", section.headline())?;
    writeln!(out, "  outcomes {}, contention {}", out_of(outcomes), out_of(contention))?;
    write_rows(&coverage.events, rows, out, |out, event| communication(section, event, rows, out))?;
    outcomes_table(section, rows, out)?;
    tests_table(section, rows, out)?;
    unreached(section, rows, out)?;
    exploration(section, full, out)?;
    failures(section, out)?;
    for spot in &section.results.blind_spots {
        writeln!(out, "\n{MIDDLING}Note:{MIDDLING:#} {}", printable(spot))?;
    }
    Ok(())
}

fn out_of(score: Ratio) -> String {
    if score.total == 0 { "-".to_owned() } else { text::out_of(score) }
}

fn table<const N: usize>(
    out: &mut dyn Write,
    columns: [(&str, Align); N],
    all: Vec<[Cell; N]>,
    rows: usize,
) -> io::Result<()> {
    if all.is_empty() {
        return Ok(());
    }
    let (mut table, left_out) = (Table::new(columns), all.len().saturating_sub(rows));
    all.into_iter().take(rows).for_each(|row| table.row(row));
    writeln!(out)?;
    table.write(out)?;
    write_left_out(left_out, out)
}

fn communication(
    section: &MessageSection,
    event: &Communication,
    rows: usize,
    out: &mut dyn Write,
) -> io::Result<()> {
    let channel = event.channel.to_string();
    writeln!(out, "\n{HEADING}Channel {}{HEADING:#}: {}", printable(&channel), event.protocol())?;
    let pairs = section.coverage.pairs.iter();
    let own =
        pairs.filter(|((send, receive), _)| event.sends.contains(send) && event.receives.contains(receive));
    write_rows(&own.collect::<Vec<_>>(), rows, out, |out, ((send, receive), pair)| {
        let (word, reached) = (status(pair), &pair.reached);
        let style = match tone(pair) {
            Tone::Good => GOOD,
            Tone::Neutral => DIM,
            Tone::Bad => BAD,
        };
        let tests = if reached.tests.is_empty() { &reached.explored } else { &reached.tests };
        let by = match &section.names(tests)[..] {
            [] => String::new(),
            [only] => format!("  {only}"),
            many => format!("  {}", counted(many.len(), "test")),
        };
        let sites = format!("{send} -> {receive}");
        writeln!(out, "  {style}{word:9}{style:#}  {}{DIM}{}{DIM:#}", printable(&sites), printable(&by))
    })
}

fn outcomes_table(section: &MessageSection, rows: usize, out: &mut dyn Write) -> io::Result<()> {
    let all = section.coverage.sites.iter().map(|((at, op), outcomes)| {
        let words = |covered: bool| {
            let some = outcomes.iter().filter(|(_, reached)| reached.is_covered() == covered);
            some.map(|(effect, _)| effect.word()).collect::<Vec<_>>().join(", ")
        };
        let (seen, unseen) = (Cell::styled(words(true), GOOD), Cell::styled(words(false), BAD));
        [at.to_string().into(), op.word().into(), seen, unseen]
    });
    table(out, ["Site", "Operation", "Seen", "Not seen"].map(|name| (name, Align::Left)), all.collect(), rows)
}

fn tests_table(section: &MessageSection, rows: usize, out: &mut dyn Write) -> io::Result<()> {
    let coverage = &section.coverage;
    let all = section.tests().map(|(id, test, log)| {
        let covers = |reached: &Reached| reached.includes(id);
        let explored = section.results.explorations.iter().find(|explored| explored.is_of(test));
        let cells = [
            test.name.clone(),
            log.threads.len().to_string(),
            out_of(coverage.pair_score(covers)),
            out_of(coverage.outcome_score(covers)),
            out_of(coverage.contention_score(covers)),
            explored.map_or("-".to_owned(), |explored| explored.runs.to_string()),
        ];
        cells.map(Cell::from)
    });
    let names = ["Test", "Threads", "Pairs", "Outcomes", "Contention", "Explored runs"];
    let columns = names.map(|name| (name, if name == "Test" { Align::Left } else { Align::Right }));
    table(out, columns, all.collect(), rows)
}

fn unreached(section: &MessageSection, rows: usize, out: &mut dyn Write) -> io::Result<()> {
    write_rows(&section.results.unreached, rows, out, |out, unreached| {
        let send = unreached.send.to_string();
        writeln!(out, "\n{HEADING}No test reaches the send at {}{HEADING:#}", printable(&send))?;
        route_lines(&unreached.route).iter().try_for_each(|line| writeln!(out, "  {}", printable(line)))
    })
}

pub(super) fn route_lines(route: &Route) -> Vec<String> {
    match route {
        Route::Found { condition, input } => {
            vec![format!("path condition: {condition}"), format!("input: {input}")]
        }
        Route::None => vec!["no input and no message reaches it".to_owned()],
        Route::Unknown(reason) => vec![format!("its path condition is unknown: {reason}")],
    }
}

fn exploration(section: &MessageSection, full: bool, out: &mut dyn Write) -> io::Result<()> {
    let explorations = &section.results.explorations;
    let Some(budget) = explorations.first().map(|_| &section.results.budget) else { return Ok(()) };
    let runs = counted(explorations.iter().map(|explored| explored.runs).sum::<u32>(), "run");
    let tests = counted(explorations.len(), "test");
    writeln!(out, "\n{HEADING}Explored{HEADING:#} {tests} in {runs} (budget: {budget})")?;
    let complete = explorations.iter().filter(|test| test.complete).count();
    match explorations.len() - complete {
        0 => writeln!(out, "  all orders of what gbt watches were tried")?,
        _ if complete == 0 => writeln!(out, "  other orders may be left")?,
        rest => writeln!(
            out,
            "  all orders of what gbt watches were tried for {}; others may be left for {rest}",
            counted(complete, "test")
        )?,
    }
    if let count @ 1.. = explorations.iter().filter(|test| test.one_thread).count() {
        let remedy = "with `flavor = \"multi_thread\"` gbt tries more";
        writeln!(
            out,
            "  in {}, tasks share one thread, in tokio's own order; {remedy}",
            counted(count, "test")
        )?;
    }
    let gaps = explorations.iter().map(|test| (test, gaps(test, full)));
    let gaps: Vec<_> = gaps.filter(|(_, gaps)| !gaps.is_empty()).collect();
    write_rows(&gaps, if full { usize::MAX } else { ROWS }, out, |out, (test, gaps)| {
        writeln!(out, "  {}", printable(&test.test))?;
        gaps.iter().try_for_each(|gap| writeln!(out, "    {}", printable(gap)))
    })
}

/// What the exploration of `test` left open.
fn gaps(test: &Exploration, full: bool) -> Vec<String> {
    let mut lines = Vec::new();
    if test.untried > 0 {
        lines.push(format!("{} not tried within the budget, such as:", counted(test.untried, "order")));
        let examples = test.untried_examples.iter().take(if full { usize::MAX } else { UNTRIED });
        lines.extend(examples.map(|order| format!("  {order}")));
    }
    lines.extend(test.long_waits.iter().map(|wait| format!("not tried, as it is over --max-wait: {wait}")));
    if test.undecided > 0 {
        lines.push(format!(
            "{} ran out of time while still at work, or failed in a way that did not repeat",
            counted(test.undecided, "run")
        ));
    }
    if test.partial {
        lines.push("it has too many events to search them all; only the first were reordered".to_owned());
    }
    if test.real_time {
        lines.push("its waits took their real time, since it fails if they are skipped".to_owned());
    }
    if !test.unwatched.is_empty() {
        lines.push(format!(
            "not watched: {}",
            Vec::from_iter(test.unwatched.iter().map(String::as_str)).join("; ")
        ));
    }
    lines
}

fn failures(section: &MessageSection, out: &mut dyn Write) -> io::Result<()> {
    for (test, failure) in section.failures().filter(|(_, failure)| failure.log.is_some()) {
        writeln!(out, "\n{BAD}{}{BAD:#} in {}", failure.kind.word(), printable(&test.test))?;
        super::told(failure).iter().try_for_each(|line| writeln!(out, "    {}", printable(line)))?;
        write!(out, "  {}", printable(&super::replay_command(failure)))?;
        match test.failures.iter().filter(|other| other.resembles(failure)).count() - 1 {
            0 => writeln!(out)?,
            more => writeln!(out, "{DIM}  # and {} like it{DIM:#}", counted(more, "script"))?,
        }
    }
    if let count @ 1.. = section.failures().filter(|(_, failure)| failure.held_up >= LONG_DELAY).count() {
        let remedy = "`--max-delay` leaves such orders out";
        writeln!(
            out,
            "\nIn {}, a thread is held up for {LONG_DELAY:?} or more, as on a very busy machine; {remedy}",
            counted(count, "failing order")
        )?;
    }
    Ok(())
}

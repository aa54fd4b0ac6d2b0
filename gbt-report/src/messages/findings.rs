//! Message passing at its places in the source.

use super::terminal::route_lines;
use super::{MessageSection, replay_command, status, told, tone};
use crate::{Finding, Tone, Witnesses};
use gbt_analysis::messages::{Reached, Unreached};
use gbt_model::messages::Place;
use gbt_model::words::code;
use gbt_model::{Position, Span};

pub fn all(section: &MessageSection) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (test, failure) in section.failures().filter(|(_, failure)| failure.log.is_some()) {
        let message = format!("{} fails in the order of {}", code(&test.test), code(&failure.script));
        findings.extend(failure.at.iter().map(|at| Finding {
            id: Some(failure.script.clone()),
            details: told(failure).iter().map(code).collect(),
            code: Some(replay_command(failure)),
            witnesses: Some(Witnesses { tests: section.ids_of(test), without: None, scores: false }),
            ..finding(at, Tone::Bad, failure.kind.word(), message.clone())
        }));
    }
    for Unreached { send, route } in &section.results.unreached {
        let missing = finding(send, Tone::Bad, "missing", "no test reaches this send".to_owned());
        findings.push(Finding { details: route_lines(route), ..missing });
    }
    let witnesses = |reached: &Reached, without, scores| {
        Some(Witnesses {
            tests: reached.tests.union(&reached.explored).copied().collect(),
            without: Some(without),
            scores,
        })
    };
    for ((send, receive), pair) in &section.coverage.pairs {
        let tests = section.names(pair.reached.tests.union(&pair.reached.explored));
        let without =
            if pair.reached.is_covered() { (Tone::Bad, "missing") } else { (tone(pair), status(pair)) };
        findings.push(Finding {
            details: tests.iter().map(code).collect(),
            witnesses: witnesses(&pair.reached, without, true),
            ..finding(
                receive,
                tone(pair),
                status(pair),
                format!("a message from {} is received here", code(send)),
            )
        });
    }
    for ((at, op), outcomes) in &section.coverage.sites {
        for (effect, reached) in outcomes {
            let never = (Tone::Neutral, "never seen");
            let (tone, status) = if reached.is_covered() { (Tone::Good, "seen") } else { never };
            let outcome = finding(at, tone, status, format!("`{op}` has the outcome `{effect}`"));
            findings.push(Finding { witnesses: witnesses(reached, never, false), ..outcome });
        }
    }
    findings.extend(
        section
            .coverage
            .events
            .iter()
            .map(|event| finding(&event.channel, Tone::Neutral, "channel", event.protocol())),
    );
    for thread in &section.results.graph.threads {
        let message = if thread.repeated { "threads are spawned here" } else { "a thread is spawned here" };
        findings.push(finding(&thread.at, Tone::Neutral, "thread", message.to_owned()));
    }
    // A site in another crate, such as an iterator that std's `zip` made, has no source to show.
    findings.retain(|finding| !finding.file.starts_with('/'));
    findings
}

fn finding(at: &Place, tone: Tone, status: &str, message: String) -> Finding {
    let start = Position { line: at.line, column: 1 };
    Finding {
        file: at.file.clone(),
        span: Span { start, end: start },
        tone,
        status: status.to_owned(),
        message,
        ..Finding::default()
    }
}

//! Message passing at its places in the source.

use super::terminal::route_lines;
use super::{MessageSection, status, tone};
use crate::{Finding, Tone};
use gbt_analysis::messages::Unreached;
use gbt_model::messages::Place;
use gbt_model::{Position, Span};

pub fn all(section: &MessageSection) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut add = |at: &Place, tone, status: &str, message, details| {
        let start = Position { line: at.line, column: 1 };
        let (file, span) = (at.file.clone(), Span { start, end: start });
        findings.push(Finding { file, span, tone, status: status.to_owned(), message, details, code: None });
    };
    for (test, failure) in section.failures().filter(|(_, failure)| failure.log.is_some()) {
        let message = format!("`{}` fails in the order of `{}`", test.test, failure.script);
        if let Some(at) = &failure.at {
            add(at, Tone::Bad, failure.kind.word(), message, failure.details.clone());
        }
    }
    for Unreached { send, route } in &section.results.unreached {
        add(send, Tone::Bad, "missing", "no test reaches this send".to_owned(), route_lines(route));
    }
    for ((send, receive), pair) in &section.coverage.pairs {
        let tests = section.names(pair.reached.tests.union(&pair.reached.explored));
        let details = tests.iter().map(|name| format!("`{name}`")).collect();
        add(receive, tone(pair), status(pair), format!("a message from `{send}` is received here"), details);
    }
    for ((at, op), outcomes) in &section.coverage.sites {
        let unseen = outcomes.iter().filter(|(_, reached)| !reached.is_covered());
        let unseen: Vec<_> = unseen.map(|(effect, _)| format!("`{effect}`")).collect();
        let (tone, message) = match unseen.is_empty() {
            true => (Tone::Good, format!("`{op}` had every outcome")),
            false => (Tone::Neutral, format!("`{op}` was never {}", unseen.join(" or "))),
        };
        add(at, tone, "outcomes", message, Vec::new());
    }
    for event in &section.coverage.events {
        add(&event.channel, Tone::Neutral, "channel", event.protocol(), Vec::new());
    }
    for thread in &section.results.graph.threads {
        let message = if thread.repeated { "threads are spawned here" } else { "a thread is spawned here" };
        add(&thread.at, Tone::Neutral, "thread", message.to_owned(), Vec::new());
    }
    // A site in another crate, such as an iterator that std's `zip` made, has no source to show.
    findings.retain(|finding| !finding.file.starts_with('/'));
    findings
}

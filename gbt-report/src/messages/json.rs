//! Message passing as JSON: for other tools, and for the diagrams of the HTML report.

use super::{MessageSection, replay_command, status, told};
use gbt_analysis::messages::{Communication, Pair, Reached, Route, Unreached};
use gbt_model::messages::{Log, Op, Place, ThreadEvent};
use serde_json::{Value, json};
use std::collections::BTreeMap;

pub fn results(section: &MessageSection) -> Value {
    let (coverage, results) = (&section.coverage, &section.results);
    let sites = coverage.sites.iter().map(|((at, op), outcomes)| {
        let outcomes = outcomes
            .iter()
            .map(|(effect, reached)| with_tests(section, json!({ "outcome": effect }), reached));
        json!({ "at": at, "op": op, "outcomes": outcomes.collect::<Value>() })
    });
    let tests = section.tests().map(|(id, test, log)| {
        let threads: Vec<_> = log.threads.values().collect();
        json!({ "name": test.name, "threads": threads, "totals": totals(section, |reached| reached.includes(id)) })
    });
    let failures = section.failures().map(|(test, failure)| {
        json!({ "test": test.test, "script": failure.script, "kind": failure.kind, "at": failure.at, "details": failure.details, "story": failure.story, "held_up_ms": failure.held_up.as_millis() as u64 })
    });
    let explorations = results.explorations.iter().map(|explored| {
        json!({
            "test": explored.test, "runs": explored.runs, "runs_for_pairs": explored.runs_for_pairs, "undecided": explored.undecided,
            "untried": explored.untried, "untried_examples": explored.untried_examples, "long_waits": explored.long_waits,
            "partial": explored.partial, "complete": explored.complete, "first_failure": explored.first_failure,
            "unwatched": explored.unwatched, "real_time": explored.real_time, "one_thread": explored.one_thread,
        })
    });
    json!({
        "totals": totals(section, Reached::is_covered),
        "pairs": coverage.pairs.iter().map(|entry| pair(section, entry)).collect::<Value>(),
        "failures": failures.collect::<Value>(),
        "events": coverage.events,
        "threads": results.graph.threads,
        "sites": sites.collect::<Value>(),
        "tests": tests.collect::<Value>(),
        "explorations": explorations.collect::<Value>(),
        "unreached": results.unreached.iter().map(unreached).collect::<Value>(),
        "blind_spots": results.blind_spots,
    })
}

fn totals(section: &MessageSection, covers: impl Fn(&Reached) -> bool + Copy) -> Value {
    json!({
        "pairs": section.coverage.pair_score(covers),
        "outcomes": section.coverage.outcome_score(covers),
        "contention": section.coverage.contention_score(covers),
    })
}

fn with_tests(section: &MessageSection, mut item: Value, reached: &Reached) -> Value {
    item["covered"] = reached.is_covered().into();
    item["tests"] = section.names(&reached.tests).into();
    item["explored_by"] = section.names(&reached.explored).into();
    item
}

fn pair(section: &MessageSection, ((send, receive), pair): (&(Place, Place), &Pair)) -> Value {
    let item =
        json!({ "send": send, "receive": receive, "predicted": pair.predicted, "ruled_out": pair.ruled_out });
    with_tests(section, item, &pair.reached)
}

fn unreached(Unreached { send, route }: &Unreached) -> Value {
    match route {
        Route::Found { condition, input } => {
            json!({ "send": send, "reachable": true, "condition": condition, "input": input })
        }
        Route::None => json!({ "send": send, "reachable": false }),
        Route::Unknown(reason) => json!({ "send": send, "reachable": null, "reason": reason }),
    }
}

pub fn diagrams(section: &MessageSection) -> Value {
    let failing = section.failures().filter_map(|(test, failure)| {
        let mut run = space_time(&format!("{}: {}", test.test, failure.kind.word()), failure.log.as_ref()?);
        let alike = test.failures.iter().filter(|other| other.resembles(failure)).count();
        (run["id"], run["tests"]) = (json!(failure.script), json!(section.ids_of(test)));
        run["failure"] =
            json!({ "details": told(failure), "command": replay_command(failure), "orders": alike });
        Some(run)
    });
    let plain = section.tests().map(|(id, test, log)| {
        let mut run = space_time(&test.name, log);
        (run["id"], run["tests"]) = (json!(format!("{} {}", test.target, test.name)), json!([id]));
        run
    });
    let pairs = section.coverage.pairs.iter().map(|((send, receive), pair)| {
        json!([send, receive, status(pair), Vec::from_iter(pair.reached.tests.union(&pair.reached.explored))])
    });
    let channels = section.coverage.events.iter().map(|event| {
        let Communication { channel, sends, receives, .. } = event;
        json!({ "at": channel, "protocol": event.protocol(), "sends": sends, "receives": receives })
    });
    json!({
        "runs": failing.chain(plain).collect::<Value>(),
        "flows": section.results.graph.flows,
        "pairs": pairs.collect::<Value>(),
        "channels": channels.collect::<Value>(),
    })
}

/// The events of `log` that are worth a row, each with its thread's column and the rows that it waited for.
fn space_time(name: &str, log: &Log) -> Value {
    let shown = |event: &&ThreadEvent| {
        !matches!(event.fact.op, Op::Yield | Op::DropSender | Op::DropReceiver | Op::Hold | Op::Resume)
    };
    let events: Vec<_> = log.events.values().filter(shown).collect();
    let (mut columns, mut threads) = (BTreeMap::new(), Vec::new());
    let row = |event: &&ThreadEvent| {
        // A timer has no column of its own.
        let setter = event
            .causes
            .first()
            .and_then(|cause| log.events.get(cause))
            .filter(|_| event.fact.op == Op::Expire);
        let thread = setter.unwrap_or(event).thread;
        let column = *columns.entry(thread).or_insert_with(|| {
            threads.push(log.name(thread));
            threads.len() - 1
        });
        let causes =
            event.causes.iter().filter_map(|cause| events.binary_search_by_key(cause, |other| other.id).ok());
        let fact = &event.fact;
        json!({ "thread": column, "op": fact.op, "at": fact.at, "outcome": fact.effect, "causes": causes.collect::<Value>() })
    };
    let rows: Value = events.iter().map(row).collect();
    json!({ "name": name, "threads": threads, "events": rows, "truncated": log.truncated })
}

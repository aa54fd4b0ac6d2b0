//! Tells a failing run in a few events: its script's steps, and what they race with.

use super::history::has_begun;
use gbt_model::messages::{Effect, Log, Op, Place, ThreadEvent};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// The most events of a story. Of more, the last are told.
const LENGTH: usize = 12;

/// One event of a story.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scene {
    /// The name of its thread.
    pub thread: String,
    /// What that does, as words that follow the name.
    pub does: String,
    /// The site.
    pub at: Place,
    /// The text of that line.
    pub code: String,
}

/// The story of `log`, which is of a run under a shrunk script. `code` gives the text of a line.
pub fn story(log: &Log, code: impl Fn(&Place) -> String) -> Vec<Scene> {
    let events: Vec<_> =
        log.events.values().filter(|event| has_begun(event) && event.fact.op != Op::Exit).collect();
    let is_telling = |index: &usize| {
        let event = events[*index];
        event.object.is_some()
            && !matches!(event.fact.op, Op::Hold | Op::Unlock | Op::Select | Op::DropSender)
    };
    let mut told = BTreeSet::new();
    for (index, step) in events.iter().enumerate().filter(|(_, event)| event.step.is_some()) {
        let own = |other: &usize| events[*other].thread == step.thread;
        // A step that only lets a thread go on stands for what the thread does next.
        let is_opening = matches!(step.fact.op, Op::Start | Op::Resume);
        let is_closing = matches!(step.fact.op, Op::Hold | Op::Unlock);
        let next = (index..events.len()).filter(own).find(is_telling).filter(|_| is_opening);
        let index =
            next.or((0..index).rev().filter(own).find(is_telling).filter(|_| is_closing)).unwrap_or(index);
        let is_rival =
            |other: &usize| is_telling(other) && !own(other) && events[*other].object == events[index].object;
        let earlier = (0..index).rev().filter(own).find(is_telling);
        let rivals = [(0..index).rev().find(is_rival), (index..events.len()).find(is_rival)];
        told.extend(rivals.into_iter().chain([Some(index), earlier]).flatten());
    }
    let scene = |event: &ThreadEvent| {
        let setter = event
            .causes
            .first()
            .and_then(|cause| log.events.get(cause))
            .filter(|_| event.fact.op == Op::Expire);
        let at = event.fact.at.clone();
        Scene {
            thread: log.name(setter.unwrap_or(event).thread).to_owned(),
            does: words(event),
            code: code(&at),
            at,
        }
    };
    told.iter().skip(told.len().saturating_sub(LENGTH)).map(|index| scene(events[*index])).collect()
}

fn words(event: &ThreadEvent) -> String {
    let fact = &event.fact;
    let words = match (fact.op, fact.effect) {
        (op, Effect::Received) if op.receives() => {
            return fact
                .from
                .as_ref()
                .map_or("receives".to_owned(), |from| format!("receives what was sent at {from}"));
        }
        (Op::Select, _) => {
            let branch = event.cases.iter().position(|case| Some(*case) == event.object).unwrap_or(0);
            return format!("polls branch {} first", branch + 1);
        }
        (Op::Expire, Effect::TimedOut) => "has its timeout run out",
        (Op::Expire, _) => "has its timer run out",
        (_, Effect::TimedOut) => "times out",
        (_, Effect::Empty) => "finds nothing",
        (_, Effect::Full) => "finds the channel full",
        (_, Effect::Disconnected) => "finds the other end gone",
        (_, Effect::Lagged) => "finds that it has missed messages",
        (_, Effect::WouldBlock) => "finds it taken",
        (_, Effect::Unchanged) => "changes nothing",
        (Op::Acquire | Op::Share, Effect::Waiting) => "has to wait for it",
        (_, Effect::Waiting) | (Op::Wait, _) => "begins to wait",
        (Op::Send | Op::TrySend | Op::SendTimeout, _) => "sends",
        (Op::Lock | Op::TryLock | Op::Relock | Op::Acquire | Op::TryAcquire | Op::Hold, _) => "takes it",
        (Op::Share, _) => "takes it for reading",
        (Op::Unlock, _) => "releases it",
        (Op::Load | Op::Ready, _) => "reads",
        (Op::Store, _) => "writes",
        (Op::Update, _) => "updates",
        (Op::Notify, _) => "notifies",
        (Op::Sleep | Op::Wake | Op::Resume, _) => "wakes",
        (Op::Start, _) => "starts",
        (Op::Spawn, _) => "spawns",
        (Op::Join, _) => "joins",
        (Op::Abort, _) => "aborts a task",
        (Op::Cancel, _) => "is cancelled",
        (Op::SetTimer, _) => "sets a timer",
        (Op::DropSender, _) => "drops a sender",
        (Op::DropReceiver, _) => "drops a receiver",
        _ => "goes on",
    };
    words.to_owned()
}

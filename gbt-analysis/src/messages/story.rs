//! Tells a failing run in a few events: its script's steps, and what they race with.

use super::history::has_begun;
use gbt_model::messages::{Effect, HeldUp, Log, Op, Place, ThreadEvent};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// The most events of a story.
const LENGTH: usize = 11;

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
    let told = Narrator { events: &events }.told();
    let cause_of = |op: Op, event: &ThreadEvent| {
        event.causes.first().filter(|_| event.fact.op == op).and_then(|cause| log.events.get(cause))
    };
    let joined = |event: &ThreadEvent| {
        cause_of(Op::Join, event).map(|exit| format!("joins {}", log.name(exit.thread)))
    };
    let scene = |event: &ThreadEvent| {
        let setter = cause_of(Op::Expire, event);
        let at = event.fact.at.clone();
        Scene {
            thread: log.name(setter.unwrap_or(event).thread).to_owned(),
            does: joined(event).unwrap_or_else(|| words(event)),
            code: code(&at),
            at,
        }
    };
    let mut scenes: Vec<_> = told.iter().map(|index| scene(events[*index])).collect();
    if let Some(HeldUp { id, thread, at, time }) = log.notes.held_up.clone() {
        let does = format!("is held up for {} ms", time.as_millis());
        let position = told.iter().take_while(|index| events[**index].id < id).count();
        scenes.insert(position, Scene { thread, does, code: code(&at), at });
    }
    scenes
}

/// It names events by their indexes.
struct Narrator<'a> {
    events: &'a [&'a ThreadEvent],
}

impl Narrator<'_> {
    /// Whether an event does something that other threads can see. A wait that ends is told when it does.
    fn is_telling(&self, index: usize) -> bool {
        let event = self.events[index];
        let ends_it = |later: &&ThreadEvent| {
            later.thread == event.thread && later.fact.at == event.fact.at && later.fact.op == event.fact.op
        };
        let is_minor =
            matches!(event.fact.op, Op::Hold | Op::Unlock | Op::Select | Op::DropSender | Op::DropReceiver);
        match event.fact.effect {
            Effect::Waiting => !is_minor && !self.events[index + 1..].iter().any(ends_it),
            _ => event.object.is_some() && !is_minor || event.fact.op == Op::Wake,
        }
    }

    /// The telling events before and after `index` of which `holds`.
    fn around(&self, index: usize, holds: impl Fn(&ThreadEvent) -> bool) -> [Option<usize>; 2] {
        let fits = |other: &usize| holds(self.events[*other]) && self.is_telling(*other);
        [(0..index).rev().find(fits), (index + 1..self.events.len()).find(fits)]
    }

    /// The steps, then what their threads do around them, and then what races with any of that, while there is room.
    fn told(&self) -> BTreeSet<usize> {
        let events = self.events;
        let steps: Vec<_> = (0..events.len()).filter(|index| events[*index].step.is_some()).collect();
        let is_plain = |index: &usize| {
            events[*index].fact.op == Op::Wait && events[*index].object.is_none()
                || matches!(
                    events[*index].fact.op,
                    Op::Start | Op::Resume | Op::Spawn | Op::Hold | Op::Unlock | Op::SetTimer
                )
        };
        let own = |index: usize| {
            let setter = events.iter().find(|other| {
                events[index].fact.op == Op::Expire && events[index].causes.contains(&other.id)
            });
            let thread = setter.unwrap_or(&events[index]).thread;
            self.around(index, move |other| other.thread == thread)
        };
        let rivals = |index: usize| {
            let event = events[index];
            self.around(index, |other| {
                other.thread != event.thread && event.object.is_some() && other.object == event.object
            })
        };
        let mut wanted: Vec<_> = steps.iter().rev().copied().filter(|index| !is_plain(index)).collect();
        wanted.extend(steps.iter().rev().flat_map(|step| own(*step)).flatten());
        let racing: Vec<_> = wanted.iter().flat_map(|index| rivals(*index)).flatten().collect();
        wanted.extend(racing);
        let mut told = BTreeSet::new();
        for index in wanted {
            if told.len() < LENGTH {
                told.insert(index);
            }
        }
        // A story with no gaps is easier to follow.
        let span = told.first().copied().unwrap_or(0)..told.last().copied().unwrap_or(0);
        let between: Vec<_> =
            span.filter(|index| !told.contains(index) && self.is_telling(*index)).take(LENGTH).collect();
        if told.len() + between.len() < LENGTH {
            told.extend(between);
        }
        told
    }
}

fn words(event: &ThreadEvent) -> String {
    let fact = &event.fact;
    let words = match (fact.op, fact.effect) {
        (op, Effect::Received) if op.receives() => {
            return fact.from.as_ref().map_or("receives".to_owned(), |from| format!("receives from {from}"));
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
        (Op::Acquire | Op::Share, Effect::Waiting) => "has to wait",
        (_, Effect::Waiting) | (Op::Wait, _) => "begins to wait",
        (Op::Send | Op::TrySend | Op::SendTimeout, _) => "sends",
        (Op::Lock | Op::TryLock | Op::Relock, _) => "locks",
        (Op::Acquire | Op::TryAcquire, _) => "acquires",
        (Op::Share, _) => "locks for reading",
        (Op::Load | Op::Ready, _) => "reads",
        (Op::Store, _) => "writes",
        (Op::Update, _) => "updates",
        (Op::Notify, _) => "notifies",
        (Op::Sleep | Op::Wake | Op::Resume, _) => "wakes",
        (Op::Join, _) => "joins",
        (Op::Abort, _) => "aborts a task",
        (Op::Cancel, _) => "is cancelled",
        (Op::DropSender, _) => "drops a sender",
        (Op::DropReceiver, _) => "drops a receiver",
        _ => "goes on",
    };
    words.to_owned()
}

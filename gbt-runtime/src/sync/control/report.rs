//! Writes to the log what no thread does for itself: the ends of timers, what was left waiting, and what was not watched.

use super::LOGGED_EVENTS;
use crate::platform::{Census, Host, ProcessClock};
use crate::sync::ids::{CallLocation, fresh_number, place};
use crate::sync::request::{OpRequest, Turnout};
use crate::sync::world::World;
use crate::sync::write;
use gbt_model::messages::{
    Effect, EventId, Fact, HeldUp, LogEntry, OUTSIDE_THREAD, RunSummary, ThreadEvent, ThreadId,
};
use std::collections::BTreeSet;
use std::time::{Duration, Instant};

/// The shortest delay of a thread that is worth telling.
const NOTABLE: Duration = Duration::from_millis(1);

#[derive(Default)]
pub(in crate::sync) struct RunReport {
    unwatched: BTreeSet<String>,
    longest_hold: Duration,
    /// Whether a thread of the test has polled a task.
    pub has_local_tasks: bool,
    /// Whether an executor is at work, whose threads sleep out of sight as a matter of course.
    pub has_executor: bool,
}

impl RunReport {
    pub fn unwatched(&mut self, what: &str) {
        if !self.unwatched.contains(what) {
            self.unwatched.insert(what.to_owned());
            write(&LogEntry::Unwatched(what.to_owned()));
        }
    }

    /// Notes for how long the thread has not gone on that has been `ready` for longest.
    pub fn held_up(&mut self, world: &World, ready: Option<(Instant, ThreadId)>) {
        if let Some((since, id, request)) =
            ready.and_then(|(since, id)| Some((since, id, world.request(id)?)))
        {
            self.delay(world.name(id), request.at, since);
        }
    }

    /// Notes that a wait which ends `at` some site has overtaken the `alarm` of a thread out of sight. An executor's are
    /// those of its timers, which are known.
    pub fn overslept(&mut self, alarm: Option<Instant>, at: CallLocation) {
        if let Some(alarm) = alarm.filter(|_| !self.has_executor) {
            self.delay("a thread that sleeps out of sight", at, alarm);
        }
    }

    fn delay(&mut self, thread: &str, at: CallLocation, since: Instant) {
        let time = since.elapsed();
        if time >= self.longest_hold + NOTABLE && Host::is_stopped() {
            self.longest_hold = time;
            let (id, thread, at) = (EventId(fresh_number()), thread.to_owned(), place(at));
            write(&LogEntry::HeldUp(HeldUp { id, thread, at, time }));
        }
    }

    /// Notes that `id` has lost its turn, because it `sleeps` or works on where the scheduler does not see it.
    pub fn left_sight(&mut self, world: &World, id: ThreadId, sleeps: bool) {
        let thread = &world.threads[&id];
        if thread.name.starts_with(OUTSIDE_THREAD) {
            self.unwatched("threads or tasks that a dependency starts");
        } else if let Some(at) =
            thread.last_seen.filter(|_| sleeps && thread.awaits.is_none() && !self.has_executor)
        {
            self.unwatched(&format!("what a thread waits for after {}", place(at)));
        }
    }

    /// Writes the event of the timer `id`, which has run out as the so-manyth of the `operations`, and removes it.
    pub fn expired(&mut self, world: &mut World, id: ThreadId, operations: u64) {
        let Some(timer) = world.threads.remove(&id) else { return };
        let Some(grant) = timer.grant else { return };
        if operations < LOGGED_EVENTS.into() || grant.step.is_some() {
            write(&LogEntry::Thread(id, timer.name.clone()));
            let event = event(id, &grant.request, grant.choice);
            write(&LogEntry::Event(ThreadEvent {
                id: grant.id,
                causes: grant.causes,
                step: grant.step,
                ..event
            }));
        }
        world.ended.insert(id, (timer.name, grant.id));
    }

    /// Writes what each thread still waits for, now that the run is over, and whether it `had_choice`. The process should
    /// have so many `others` besides those threads.
    pub fn finish(&mut self, world: &World, had_choice: bool, others: usize) {
        for (id, request) in world.pending().filter(|(_, request)| request.object(0).is_some()) {
            write(&LogEntry::Event(event(id, request, Turnout::of(Effect::Waiting))));
        }
        let is_exact =
            !world.is_inexact && world.pending().all(|(_, request)| request.patience.deadline().is_none());
        write(&LogEntry::Finished(RunSummary {
            is_only_order: !had_choice,
            is_exact,
            has_local_tasks: self.has_local_tasks,
        }));
        let has_strangers = Host::thread_count().is_some_and(|count| count > world.threads.len() + others);
        // A runtime that has not shut down still has its threads.
        if has_strangers && !self.has_executor
            || world.threads.values().any(|thread| thread.name.starts_with(OUTSIDE_THREAD))
        {
            self.unwatched("threads or tasks that a dependency starts");
        }
    }
}

fn event(thread: ThreadId, request: &OpRequest, choice: Turnout) -> ThreadEvent {
    let (op, object) = (request.op(choice.case), request.object(choice.case));
    let (channel, bounded) =
        (object.and_then(|object| object.made_at).map(place), object.is_some_and(|object| object.bounded));
    ThreadEvent {
        id: EventId(fresh_number()),
        thread,
        fact: Fact { at: place(request.at), op, effect: choice.effect, channel, bounded, from: None },
        object: object.map(|object| object.id),
        causes: Vec::new(),
        met: None,
        timeout: request.patience.duration(),
        cases: Vec::new(),
        step: None,
    }
}

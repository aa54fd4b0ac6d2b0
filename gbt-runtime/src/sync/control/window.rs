//! Opens and closes the test window, and checks that nothing in it talks to a thread outside it.

use super::script::{find, fits, names};
use crate::sync::ids::place;
use crate::sync::request::Turnout;
use crate::sync::world::World;
use gbt_model::messages::{Effect, EventId, Marker, ObjectId, Op, ThreadId, Window};
use std::collections::BTreeMap;

pub(super) struct WindowWatch {
    window: Option<&'static Window>,
    phase: WindowPhase,
    /// How often the event of the next edge has happened.
    count: u32,
    /// An event from before the window opened, and one from after it closed.
    span: (EventId, EventId),
    /// Who has taken each mutex while the window was open.
    lockers: BTreeMap<ObjectId, ThreadId>,
}

#[derive(Clone, Copy, PartialEq)]
enum WindowPhase {
    Before,
    Open,
    Closed,
}

impl WindowWatch {
    pub fn new(window: Option<&'static Window>) -> Self {
        let phase = if window.is_some_and(|window| window.from.is_some()) {
            WindowPhase::Before
        } else {
            WindowPhase::Open
        };
        let start = if phase == WindowPhase::Open { 0 } else { u64::MAX };
        Self { window, phase, count: 0, span: (EventId(start), EventId(u64::MAX)), lockers: BTreeMap::new() }
    }

    fn edge(&self) -> Option<&'static Marker> {
        match self.phase {
            WindowPhase::Before => self.window?.from.as_ref(),
            WindowPhase::Open => self.window?.to.as_ref(),
            WindowPhase::Closed => None,
        }
    }

    /// Whether the window is open. It opens as soon as a thread comes to its first event.
    pub fn is_open(&mut self, world: &World) -> bool {
        if self.phase == WindowPhase::Before
            && let Some(Marker { step, nth }) = self.edge()
            && self.count + 1 == *nth
            && find(world, &step.thread)
                .and_then(|id| world.request(id))
                .is_some_and(|request| names(step, request))
        {
            (self.phase, self.count, self.span.0) = (WindowPhase::Open, 0, now());
        }
        self.phase == WindowPhase::Open
    }

    fn includes(&self, thread: &str) -> bool {
        self.window.is_none_or(|window| window.threads.iter().any(|name| name == thread))
    }

    /// Whether what `thread` does now is in the window.
    pub fn covers(&self, thread: &str) -> bool {
        self.phase == WindowPhase::Open && self.includes(thread)
    }

    /// Refuses an operation that would cross the window's side.
    pub fn admit(&mut self, world: &World, id: ThreadId, choice: Turnout) -> Result<(), String> {
        let Some(request) = self.window.and(world.request(id)) else { return Ok(()) };
        let (name, at) = (world.name(id), place(request.at));
        let leak = |outsider: &str, what: String| {
            Err(format!("the window is not closed: {what}; add \"{outsider}\" to its threads, or narrow it"))
        };
        if let Some(message) = world.incoming(id, choice) {
            let sender = world.name(message.sender);
            let sent_inside =
                (self.span.0..self.span.1).contains(&message.stamp.event) && self.includes(sender);
            let what =
                || format!("{name} receives at {at} what {sender} sent at {}", place(message.stamp.at));
            if sent_inside && !self.includes(name) {
                return leak(name, what());
            } else if self.covers(name) && !self.includes(sender) {
                return leak(sender, what());
            }
        }
        let takes = request.op(0).locks() && choice.effect != Effect::WouldBlock;
        if let Some(mutex) = request.object(0).filter(|_| takes && self.phase == WindowPhase::Open) {
            let other = world.name(*self.lockers.entry(mutex.id).or_insert(id));
            if self.includes(other) != self.includes(name) {
                let outsider = if self.includes(name) { other } else { name };
                return leak(outsider, format!("{name} takes at {at} a mutex that {other} took"));
            }
        }
        if let Some((receiver, _)) = choice.meets.filter(|_| request.op(choice.case) != Op::Ready) {
            let receiver = world.name(receiver);
            if self.covers(name) && !self.includes(receiver) {
                return leak(receiver, format!("{name} sends at {at} to {receiver}"));
            }
        }
        Ok(())
    }

    /// Notes an operation that is about to happen. Returns whether it closes the window.
    pub fn pass(&mut self, world: &World, id: ThreadId, choice: Turnout) -> bool {
        let Some(Marker { step, nth }) = self.edge() else { return false };
        let named =
            step.thread == world.name(id) && world.request(id).is_some_and(|request| names(step, request));
        self.count += u32::from(named && fits(step, world, id, choice));
        let closes = self.phase == WindowPhase::Open && self.count == *nth;
        if closes {
            // The closing event takes the next number, and belongs to the window.
            (self.phase, self.span.1) = (WindowPhase::Closed, EventId(now().0 + 2));
        }
        closes
    }

    /// What is wrong with the window, now that the run is over.
    pub fn complaint(&self) -> Option<String> {
        let Marker { step, nth } = self.edge()?;
        let (key, verb) =
            if self.phase == WindowPhase::Before { ("from", "opened") } else { ("to", "closed") };
        Some(format!("the window never {verb}: its `{key}` ({step}) happened {} of {nth} times", self.count))
    }
}

fn now() -> EventId {
    EventId(crate::sync::ids::fresh_number())
}

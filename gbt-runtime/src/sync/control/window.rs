//! Opens and closes the test window, and checks that nothing in it talks to a thread outside it.

use super::script::{find, fits, names};
use crate::sync::ids::{CallLocation, place};
use crate::sync::request::{Message, Turnout};
use crate::sync::world::World;
use gbt_model::messages::{Effect, EventId, Marker, ObjectId, Op, ThreadId, Window};
use std::collections::BTreeMap;

pub(super) struct WindowWatch {
    window: Option<&'static Window>,
    phase: WindowPhase,
    /// How often the event of the next edge has happened.
    count: u32,
    /// Which of its kind the last direct call was that has been counted.
    counted: Option<u32>,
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
        Self {
            window,
            phase,
            count: 0,
            counted: None,
            span: (EventId(start), EventId(u64::MAX)),
            lockers: BTreeMap::new(),
        }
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
            && find(world, &step.thread).is_some_and(|id| names(step, world, id))
        {
            (self.phase, self.count, self.counted, self.span.0) = (WindowPhase::Open, 0, None, now());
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
        if let Some(message) = world.incoming(id, choice) {
            self.admit_message(world, id, request.at, message)?;
        }
        let is_lock = request.op(0).locks() || matches!(request.op(0), Op::Acquire | Op::Share);
        let takes = is_lock && choice.effect != Effect::WouldBlock;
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

    /// Refuses a `message` that reaches `id` across the window's side.
    pub fn admit_message(
        &self,
        world: &World,
        id: ThreadId,
        at: CallLocation,
        message: &Message,
    ) -> Result<(), String> {
        let (name, sender) = (world.name(id), world.name(message.sender));
        let sent_inside = (self.span.0..self.span.1).contains(&message.stamp.event) && self.includes(sender);
        let what =
            || format!("{name} receives at {} what {sender} sent at {}", place(at), place(message.stamp.at));
        if sent_inside && !self.includes(name) {
            leak(name, what())
        } else if self.covers(name) && !self.includes(sender) {
            leak(sender, what())
        } else {
            Ok(())
        }
    }

    /// Notes an operation that is about to happen. Returns whether it closes the window.
    pub fn pass(&mut self, world: &World, id: ThreadId, choice: Turnout) -> bool {
        let Some(Marker { step, nth }) = self.edge() else { return false };
        let named = step.thread == world.name(id) && names(step, world, id);
        // Whether a direct call has to wait is not known yet, so each counts when it first begins.
        let is_new = named
            && (choice.effect != Effect::Waiting
                || self.counted.replace(world.nth(id, step.op)) != Some(world.nth(id, step.op)));
        self.count += u32::from(is_new && fits(step, world, id, choice));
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

fn leak(outsider: &str, what: String) -> Result<(), String> {
    Err(format!("the window is not closed: {what}; add \"{outsider}\" to its threads, or narrow it"))
}

fn now() -> EventId {
    EventId(crate::sync::ids::fresh_number())
}

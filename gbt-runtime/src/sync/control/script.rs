//! Follows the steps of a plan.
//!
//! A thread that comes to its next step is held until all earlier steps have happened. Operations that no step
//! names happen only as they are needed: first those of the thread whose step is next, and when that cannot
//! move, those of the others. So a recorded script is followed exactly, and a short one fixes only what it names.

use super::describe::state;
use super::time::real_now;
use crate::sync::ids::place;
use crate::sync::request::{OpRequest, Turnout};
use crate::sync::world::World;
use gbt_model::messages::{Effect, SchedulePlan, Step, ThreadId};
use std::collections::{BTreeMap, VecDeque};
use std::time::Instant;

/// How many operations may happen between two steps, in a script and in a lenient plan.
const DETOUR: (u32, u32) = (200_000, 500);

pub(super) struct ScriptCursor {
    plan: &'static SchedulePlan,
    /// The index of the next step.
    next: usize,
    /// The steps that each thread has still to take.
    agenda: BTreeMap<&'static str, VecDeque<&'static Step>>,
    /// How many operations have happened since the last step, and when the first of them did.
    detour: (u32, Instant),
}

/// What the next step needs.
pub(super) enum ScriptProgress {
    /// It can happen now; the number is its index.
    Step(ThreadId, Turnout, u32),
    /// Its thread must do this first.
    Toward(ThreadId, Turnout),
    /// Another thread must do something first.
    Blocked,
    Impossible,
}

impl ScriptCursor {
    pub fn new(plan: &'static SchedulePlan) -> Self {
        let mut agenda = BTreeMap::<_, VecDeque<_>>::new();
        for step in &plan.steps {
            agenda.entry(step.thread.as_str()).or_default().push_back(step);
        }
        Self { plan, next: 0, agenda, detour: (0, real_now()) }
    }

    pub fn has_steps(&self) -> bool {
        self.next < self.plan.steps.len()
    }

    /// Whether there are steps left that must happen.
    pub fn is_binding(&self) -> bool {
        self.has_steps() && !self.plan.lenient
    }

    pub fn abandon(&mut self) {
        self.next = self.plan.steps.len();
    }

    pub fn progress(&self, world: &World) -> ScriptProgress {
        let step = &self.plan.steps[self.next];
        if self.has_strayed() {
            return ScriptProgress::Impossible;
        }
        let Some(id) = find(world, &step.thread) else {
            return if has_ended(world, &step.thread) {
                ScriptProgress::Impossible
            } else {
                ScriptProgress::Blocked
            };
        };
        let Some(request) = world.request(id) else { return ScriptProgress::Blocked };
        if !names(step, world, id) {
            return world
                .natural_choice(id)
                .map_or(ScriptProgress::Blocked, |choice| ScriptProgress::Toward(id, choice));
        }
        let choices = world.choices(id);
        if let Some(choice) = choices.iter().find(|choice| fits(step, world, id, **choice)) {
            return ScriptProgress::Step(id, *choice, self.next as u32);
        }
        // A wait runs out at once only if the step asks for that; else the others get their chance first.
        let give_up = request.give_up();
        let wanted = step.effect.is_some() || request.cases().is_empty();
        match request.patience.deadline().filter(|_| choices.is_empty() && fits(step, world, id, give_up)) {
            Some(deadline) if wanted || deadline <= Instant::now() || self.nobody_can_help(world) => {
                ScriptProgress::Step(id, give_up, self.next as u32)
            }
            _ => ScriptProgress::Blocked,
        }
    }

    fn nobody_can_help(&self, world: &World) -> bool {
        let idle =
            |id, request: &OpRequest| request.patience.deadline().is_none() && world.choices(id).is_empty();
        world.pending().all(|(id, request)| self.holds(world, id) || idle(id, request))
    }

    fn has_strayed(&self) -> bool {
        let (operations, since) = self.detour;
        let limit = if self.plan.lenient { DETOUR.1 } else { DETOUR.0 };
        operations > limit
            || (operations > DETOUR.1 / 5 && !self.plan.stepping && real_now() - since > self.plan.patience)
    }

    /// Whether `id` must stand still for now.
    pub fn holds(&self, world: &World, id: ThreadId) -> bool {
        let name = world.name(id);
        match self.agenda.get(name).and_then(VecDeque::front) {
            Some(step) => names(step, world, id),
            None => self.plan.hold.as_deref() == Some(name),
        }
    }

    /// Whether `id` is about to send, though the next step wants another thread's message.
    pub fn might_spoil(&self, world: &World, id: ThreadId) -> bool {
        let is_rival = self.plan.steps[self.next].from.as_ref().is_some_and(|from| from != world.name(id));
        is_rival && world.request(id).is_some_and(|request| request.op(0).sends())
    }

    /// Notes an operation of the thread called `name`.
    pub fn note(&mut self, name: &str, scripted: bool, in_window: bool) {
        if scripted {
            self.agenda.get_mut(name).and_then(VecDeque::pop_front);
            self.next += 1;
            self.detour.0 = 0;
        } else if self.has_steps() && (in_window || self.detour.0 > 0) {
            self.detour = (self.detour.0 + 1, if self.detour.0 == 0 { real_now() } else { self.detour.1 });
        }
    }

    /// Learns how the direct call turned out that was taken for the last step, and whose message it got. If it only
    /// began, or ended otherwise than the step says, that step is the next again. Says whether it ended otherwise.
    pub fn review(&mut self, effect: Effect, sender: Option<&str>) -> bool {
        let step = &self.plan.steps[self.next - 1];
        let differs = step.effect.is_some_and(|wanted| wanted != effect)
            || step.from.as_deref().is_some_and(|from| sender != Some(from));
        if step.effect == Some(Effect::Waiting) || !(differs || effect == Effect::Waiting) {
            return false;
        }
        self.next -= 1;
        self.agenda.entry(&step.thread).or_default().push_front(step);
        effect != Effect::Waiting
    }

    /// Why the next step cannot happen.
    pub fn complaint(&self, world: &World) -> String {
        let name = &self.plan.steps[self.next].thread;
        let why = match find(world, name) {
            Some(_) if self.has_strayed() => format!("{} other operations passed without it", self.detour.0),
            Some(id) => format!("{name} {}", state(world, id)),
            None if has_ended(world, name) => format!("{name} ended without doing that"),
            None => {
                let living = world.threads.values().map(|thread| thread.name.as_str());
                let ended = world.ended.values().map(|(name, _)| name.as_str());
                let known: Vec<_> = ended.chain(living).take(12).collect();
                format!("no thread has that name; there are {}", known.join(", "))
            }
        };
        self.cannot_happen(&why)
    }

    pub fn cannot_happen(&self, why: &str) -> String {
        format!("step {} ({}) cannot happen: {why}", self.next + 1, self.plan.steps[self.next])
    }
}

pub(super) fn find(world: &World, name: &str) -> Option<ThreadId> {
    world.threads.iter().find(|(_, thread)| thread.name == name).map(|(id, _)| *id)
}

fn has_ended(world: &World, name: &str) -> bool {
    world.ended.values().any(|(ended, _)| ended == name)
}

/// Whether `step` speaks of the request of `id`, however that turns out.
pub(super) fn names(step: &Step, world: &World, id: ThreadId) -> bool {
    let Some(request) = world.request(id) else { return false };
    (0..request.cases().len().max(1)).any(|case| request.op(case) == step.op)
        && step.at.as_ref().is_none_or(|at| at.line == request.at.line() && *at == place(request.at))
        && step.nth.is_none_or(|nth| nth == world.nth(id, step.op))
}

/// Whether the request of `id` may turn out as `step` says, given `choice`.
pub(super) fn fits(step: &Step, world: &World, id: ThreadId, choice: Turnout) -> bool {
    let Some(request) = world.request(id).filter(|request| request.op(choice.case) == step.op) else {
        return false;
    };
    let sender = world.incoming(id, choice).map(|message| world.name(message.sender));
    request.is_open()
        || step.effect.is_none_or(|effect| effect == choice.effect)
            && step.case.is_none_or(|case| case as usize == choice.case + 1 && !choice.effect.gave_up())
            && step.from.as_deref().is_none_or(|from| sender == Some(from))
}

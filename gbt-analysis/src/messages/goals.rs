//! Finds what a run did, and what it could have done instead, one channel or lock at a time.
//!
//! A goal speaks of two operations on one object and of nothing else in the run. So once any run has met it, it
//! is met, and the orders of independent objects add up and do not multiply.

use super::cycles::lock_cycles;
use super::history::{Reordering, RunHistory, Twist};
use gbt_model::Hasher;
use gbt_model::messages::{Effect, ObjectId, Op, Place, ThreadEvent};
use std::collections::{BTreeMap, BTreeSet};

/// How many times an operation is told apart when one thread repeats it on one object. Its last time is too.
const REPEATS: usize = 3;

/// How many distinct operations on one object are compared with each other.
const WIDTH: usize = 160;

/// Something that a run can do.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum OrderGoal {
    /// A message from the first site reaches the second.
    Pair(Place, Place),
    /// An operation at a site turns out so.
    Outcome(Place, Op, Effect),
    /// An operation at the first site comes before one at the second, on one object.
    SiteOrder(u64, u64),
    /// The first actor comes before the second.
    Order(Actor, Actor),
    /// The first actor's message reaches the second.
    Match(Actor, Actor),
    /// These actors all wait for a mutex that another of them holds.
    Cycle(BTreeSet<Actor>),
    /// A selection takes this case.
    Case(Actor, usize),
}

/// An operation as it can be known in another run: a hash of its thread, site, object and repetition.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Actor(u64);

/// A way to meet a goal.
pub(super) struct Proposal {
    pub goal: OrderGoal,
    /// The goal of coverage, or between sites, that it would meet as well.
    pub gain: Option<OrderGoal>,
    pub change: Reordering,
}

/// What one run shows.
#[derive(Default)]
pub(super) struct Alternatives {
    pub met: BTreeSet<OrderGoal>,
    pub proposals: Vec<Proposal>,
    /// The pairs of sites whose messages and receives were on one channel, and whether any of them could match.
    pub pairs: BTreeMap<(Place, Place), bool>,
    /// Whether some object had too many distinct operations to compare them all.
    pub narrowed: bool,
}

struct AlternativeFinder<'a> {
    history: &'a RunHistory,
    /// The events of each object.
    objects: &'a BTreeMap<ObjectId, Vec<usize>>,
    /// The events that stand for their repetitions.
    actors: BTreeMap<usize, Actor>,
    survey: Alternatives,
}

pub(super) fn survey(history: &RunHistory) -> Alternatives {
    let mut objects = BTreeMap::<_, Vec<_>>::new();
    for (index, event) in history.events.iter().enumerate() {
        event
            .object
            .into_iter()
            .filter(|object| !object.is_direct())
            .for_each(|object| objects.entry(object).or_default().push(index));
    }
    let survey = Alternatives::default();
    let mut finder = AlternativeFinder { history, objects: &objects, actors: actors(history), survey };
    objects.values().for_each(|events| finder.object(events));
    finder.cycles();
    finder.survey
}

pub(super) fn site(event: &ThreadEvent) -> u64 {
    let fact = &event.fact;
    Hasher::new().text(&fact.at.file).word(fact.at.line.into()).word(fact.op as u64).finish()
}

fn actors(history: &RunHistory) -> BTreeMap<usize, Actor> {
    let mut groups = BTreeMap::<_, Vec<usize>>::new();
    let mut objects_used = BTreeMap::<_, u64>::new();
    let mut keys = BTreeMap::new();
    for (index, event) in history
        .events
        .iter()
        .enumerate()
        .filter(|(_, event)| event.object.is_some_and(|object| !object.is_direct()))
    {
        let key = *keys.entry((event.thread, site(event), event.object)).or_insert_with(|| {
            let ordinal = objects_used.entry((event.thread, site(event))).or_default();
            *ordinal += 1;
            Hasher::new().text(history.thread(index)).word(site(event)).word(*ordinal).finish()
        });
        groups.entry(key).or_default().push(index);
    }
    let mut actors = BTreeMap::new();
    for (key, events) in groups {
        let kept = events.iter().take(REPEATS).chain(events.last().filter(|_| events.len() > REPEATS));
        actors.extend(
            kept.zip(0..).map(|(index, nth)| (*index, Actor(Hasher::new().word(key).word(nth).finish()))),
        );
    }
    actors
}

/// Whether the order of two operations on one object can change what either does. That of two sends can too,
/// but is the business of [`OrderGoal::Match`].
fn conflict(a: &ThreadEvent, b: &ThreadEvent) -> bool {
    let impatient =
        |event: &ThreadEvent| event.timeout.is_some() || matches!(event.fact.op, Op::TrySend | Op::TryRecv);
    let one_way = |a: &ThreadEvent, b: &ThreadEvent| match (a.fact.op, b.fact.op) {
        (Op::DropReceiver, other) => other.sends(),
        (Op::DropSender, other) => other.receives() && impatient(b),
        (Op::Notify, Op::Wake) => impatient(b),
        (one, other) if one.locks() => other.locks(),
        (one, other) if one.receives() => {
            other.receives() || (other.sends() && impatient(b) && b.fact.bounded)
        }
        (one, other) if one.sends() => {
            impatient(b) && (other.receives() || (other.sends() && b.fact.bounded))
        }
        _ => false,
    };
    a.thread != b.thread && (one_way(a, b) || one_way(b, a))
}

impl<'a> AlternativeFinder<'a> {
    fn object(&mut self, all: &[usize]) {
        let mut kept: Vec<_> = all.iter().copied().filter(|index| self.actors.contains_key(index)).collect();
        self.survey.narrowed |= kept.len() > WIDTH;
        kept.truncate(WIDTH);
        for (position, later) in kept.iter().enumerate() {
            kept[..position].iter().for_each(|earlier| self.order(*earlier, *later));
            self.selection(*later);
        }
        self.matches(all, &kept);
        self.empty_handed(&kept);
    }

    fn propose(&mut self, goal: OrderGoal, gain: Option<OrderGoal>, change: Reordering) {
        self.survey.proposals.push(Proposal { goal, gain, change });
    }

    fn order(&mut self, earlier: usize, later: usize) {
        let (a, b) = (&self.history.events[earlier], &self.history.events[later]);
        if !conflict(a, b) {
            return;
        }
        let actors = (self.actors[&earlier], self.actors[&later]);
        if self.is_next(earlier, later) {
            self.survey
                .met
                .extend([OrderGoal::Order(actors.0, actors.1), OrderGoal::SiteOrder(site(a), site(b))]);
        }
        if self.history.precedes(earlier, later) {
            return;
        }
        if a.fact.op.locks() {
            self.contention(earlier, later);
        }
        let Some((twist, outcome)) = self.reversal(earlier, later) else { return };
        let gain =
            outcome.map(|(event, effect)| OrderGoal::Outcome(event.fact.at.clone(), event.fact.op, effect));
        let gain = gain.unwrap_or(OrderGoal::SiteOrder(site(b), site(a)));
        let change = Reordering { held: earlier, first: Vec::new(), then: later, twist };
        self.propose(OrderGoal::Order(actors.1, actors.0), Some(gain), change);
    }

    /// Whether the thread of `later` did nothing that matters to `earlier` between the two. One thread running
    /// wholly before another puts all its operations first, yet tries none of them in the other's midst.
    fn is_next(&self, earlier: usize, later: usize) -> bool {
        let (events, a) = (&self.history.events, &self.history.events[earlier]);
        let matters = |between: &ThreadEvent| match a.fact.op.locks() {
            true => between.object.is_some(),
            false => between.object == a.object && conflict(a, between),
        };
        let before =
            std::iter::successors(self.history.previous(later), |index| self.history.previous(*index));
        !before.take_while(|index| *index > earlier).any(|index| matters(&events[index]))
    }

    fn cycles(&mut self) {
        let (cycles, cut_short) = lock_cycles(self.history, self.actors.keys().copied());
        self.survey.narrowed |= cut_short;
        for (waiting, change) in cycles {
            let goal = OrderGoal::Cycle(waiting.iter().map(|index| self.actors[index]).collect());
            self.propose(goal.clone(), Some(goal), change);
        }
    }

    /// What putting `later` before `earlier` needs and may bring, or `None` if it would change nothing.
    fn reversal(&self, earlier: usize, later: usize) -> Option<(Twist, Option<(&'a ThreadEvent, Effect)>)> {
        use Effect::{Disconnected, Empty, Full, Received, Sent, TimedOut};
        let (a, b) = (&self.history.events[earlier], &self.history.events[later]);
        let gives_up = |otherwise| match b.timeout {
            Some(_) => (Twist::TimeOut, Some((b, TimedOut))),
            None => (Twist::None, Some((b, otherwise))),
        };
        let caused = self.history.causes(later).any(|cause| cause == earlier);
        let patient = b.timeout.is_none() && b.fact.op != Op::TrySend;
        Some(match (a.fact.op, a.fact.effect, b.fact.op, b.fact.effect) {
            (op, ..) if op.locks() => (Twist::None, None),
            (Op::Notify, ..) | (_, Sent, _, Received) if caused => gives_up(Empty),
            (Op::DropSender, _, _, Disconnected) => gives_up(Empty),
            (_, Received, _, Sent) if !patient => gives_up(Full),
            (_, Sent, Op::DropReceiver, _) => (Twist::None, Some((a, Disconnected))),
            (Op::DropReceiver, _, _, Disconnected) => (Twist::None, Some((b, Sent))),
            (op, Empty | TimedOut, Op::DropSender, _) if op.receives() => {
                (Twist::None, Some((a, Disconnected)))
            }
            (op, Empty | TimedOut, _, Sent) if op.receives() => (Twist::None, Some((a, Received))),
            (op, Full | TimedOut, _, Received) if op.sends() => (Twist::None, Some((a, Sent))),
            (Op::Wake, TimedOut, ..) => (Twist::None, None),
            (_, Received, op, _) if op.receives() => (Twist::None, None),
            (_, Sent, op, _) if op.sends() => (Twist::None, None),
            _ => return None,
        })
    }

    /// Proposes that one of two threads ask for a mutex while the other holds it.
    fn contention(&mut self, earlier: usize, later: usize) {
        let (a, b) = (&self.history.events[earlier].fact, &self.history.events[later].fact);
        let inside = self.history.release_of(earlier).map(|held| (held, Vec::new(), later));
        let mut wanted = Vec::new();
        match b.op {
            Op::TryLock => wanted.push((b, Effect::WouldBlock, inside)),
            Op::Lock if a.at == b.at => wanted
                .extend([Effect::OneOther, Effect::ManyOthers].map(|effect| (b, effect, inside.clone()))),
            _ => {}
        }
        if a.op == Op::TryLock {
            wanted.push((a, Effect::WouldBlock, Some((earlier, vec![later], earlier))));
        }
        for (fact, effect, change) in wanted {
            let Some((held, first, then)) = change else { continue };
            let goal = OrderGoal::Outcome(fact.at.clone(), fact.op, effect);
            if effect != Effect::ManyOthers || self.threads_at(later) > 2 {
                let change = Reordering { held, first, then, twist: Twist::Contend };
                self.propose(goal.clone(), Some(goal), change);
            }
        }
    }

    /// How many threads do what `index` does, to its object at its site.
    fn threads_at(&self, index: usize) -> usize {
        let event = &self.history.events[index];
        let others = event.object.iter().flat_map(|object| self.objects[object].iter().take(WIDTH * REPEATS));
        let alike =
            others.map(|other| &self.history.events[*other]).filter(|other| other.fact.at == event.fact.at);
        alike.map(|other| other.thread).collect::<BTreeSet<_>>().len()
    }

    fn with_effect(&self, events: &[usize], effect: Effect) -> Vec<usize> {
        events.iter().copied().filter(|index| self.history.events[*index].fact.effect == effect).collect()
    }

    /// Proposes each message for each receive. A channel is a queue, so its n-th receive gets its n-th message.
    fn matches(&mut self, all: &[usize], kept: &[usize]) {
        let events = &self.history.events;
        let (sends, receives) =
            (self.with_effect(all, Effect::Sent), self.with_effect(all, Effect::Received));
        // A send that came too late for the receiver can be brought forward as well.
        let offers: Vec<_> = kept.iter().copied().filter(|index| events[*index].fact.op.sends()).collect();
        let one_receiver = receives.iter().all(|index| events[*index].thread == events[receives[0]].thread);
        for (position, receive) in receives.iter().enumerate().filter(|(_, index)| kept.contains(index)) {
            for send in &offers {
                let goal = OrderGoal::Match(self.actors[send], self.actors[receive]);
                let pair = (events[*send].fact.at.clone(), events[*receive].fact.at.clone());
                let matched = sends.get(position) == Some(send);
                let change = self.queue_at(&sends, *send, position, *receive).filter(|_| !matched);
                *self.survey.pairs.entry(pair.clone()).or_default() |=
                    matched || change.is_some() || !one_receiver;
                match change {
                    Some(change) => self.propose(goal, Some(OrderGoal::Pair(pair.0, pair.1)), change),
                    None => self.survey.met.extend(matched.then_some(goal)),
                }
            }
        }
    }

    /// Notes which sends were not too late for the receives that got nothing.
    fn empty_handed(&mut self, kept: &[usize]) {
        let facts = || kept.iter().map(|index| (*index, &self.history.events[*index].fact));
        for (receive, at) in facts().filter(|(_, fact)| fact.op.receives() && fact.effect != Effect::Received)
        {
            for (send, from) in facts().filter(|(_, fact)| fact.op.sends()) {
                let possible = self.survey.pairs.entry((from.at.clone(), at.at.clone())).or_default();
                *possible |= !self.history.precedes(receive, send);
            }
        }
    }

    /// The change that puts exactly `position` of `sends` before `send`, none of which needs `receive`.
    fn queue_at(&self, sends: &[usize], send: usize, position: usize, receive: usize) -> Option<Reordering> {
        let precedes = |earlier, later| self.history.precedes(earlier, later);
        let others = || sends.iter().copied().filter(|other| *other != send);
        let mut first: Vec<_> = others().filter(|other| precedes(*other, send)).collect();
        let free =
            |other: &usize| !(precedes(*other, send) || precedes(send, *other) || precedes(receive, *other));
        first.extend(others().filter(free).take(position.checked_sub(first.len())?));
        first.sort_unstable();
        let held = sends.iter().copied().find(|other| first.binary_search(other).is_err())?.min(send);
        let is_possible = first.len() == position && !precedes(receive, send);
        is_possible.then_some(Reordering { held, first, then: send, twist: Twist::None })
    }

    /// Proposes the other cases of a selection, each with the first message that it could get.
    fn selection(&mut self, index: usize) {
        let (event, actor) = (&self.history.events[index], self.actors[&index]);
        for (case, object) in event.cases.iter().enumerate() {
            if Some(*object) == event.object && !event.fact.effect.gave_up() {
                self.survey.met.insert(OrderGoal::Case(actor, case));
                continue;
            }
            let Some(events) = self.objects.get(object) else { continue };
            let taken = self.with_effect(events, Effect::Received).partition_point(|other| *other < index);
            let mut sends =
                events.iter().copied().filter(|other| self.history.events[*other].fact.op.sends());
            if let Some(send) = sends.nth(taken).filter(|send| !self.history.precedes(index, *send)) {
                let gain = OrderGoal::Pair(self.history.events[send].fact.at.clone(), event.fact.at.clone());
                let change =
                    Reordering { held: index, first: vec![send], then: index, twist: Twist::Case(case) };
                self.propose(OrderGoal::Case(actor, case), Some(gain), change);
            }
        }
    }
}

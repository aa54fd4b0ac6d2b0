//! Every order of a small test, by partial-order reduction.
//!
//! Two runs are the same *interleaving* if they differ only in the order of neighbours that do not depend on each other.
//! For each race in a run, there is a prefix that keeps all that does not follow from its first event, and then takes the
//! second. Once every such prefix has been tried, or is that of some run, no interleaving is left.

use super::history::{has_begun, numbered_steps};
use gbt_model::Hasher;
use gbt_model::messages::{Effect, Log, ObjectId, Op, SchedulePlan, Step, ThreadEvent};
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::rc::Rc;
use std::time::Duration;

/// The most events of a run whose interleavings may be few enough to try.
const MOST_EVENTS: usize = 300;

/// How many events of each thread something holds. Threads are numbered alike in all runs.
type Counts = Vec<usize>;

/// One run, as a partial order. Its events are named by their indexes.
struct Interleaving {
    events: Vec<ThreadEvent>,
    steps: Vec<Step>,
    /// The events of each thread.
    lanes: Vec<Vec<usize>>,
    /// The thread of each event, and its place among that thread's.
    places: Vec<(usize, usize)>,
    /// What each event's thread had behind it when it came to the event.
    arrivals: Vec<Counts>,
    /// All that each event depends on, itself included.
    pasts: Vec<Counts>,
    /// A hash of each event with its past, which is the same in every run that has both.
    hashes: Vec<u64>,
    /// The condition variable that each `wait` joins.
    condvars: BTreeMap<usize, ObjectId>,
}

/// Some events of a run that need no others, and the one to take after them.
struct Prefix {
    run: Rc<Interleaving>,
    counts: Counts,
    then: usize,
    times_out: bool,
}

/// The interleavings that have been run, and the prefixes of others.
pub(super) struct Interleavings {
    max_wait: Duration,
    threads: BTreeMap<String, usize>,
    runs: Vec<Rc<Interleaving>>,
    known: BTreeSet<u64>,
    waiting: VecDeque<Prefix>,
    /// Whether the events of every run have shown all that could have gone otherwise.
    is_exact: bool,
}

fn merge(counts: &mut Counts, other: &Counts) {
    counts.resize(counts.len().max(other.len()), 0);
    counts.iter_mut().zip(other).for_each(|(own, other)| *own = (*own).max(*other));
}

fn count(counts: &Counts, lane: usize) -> usize {
    counts.get(lane).copied().unwrap_or(0)
}

impl Interleavings {
    pub fn new(max_wait: Duration) -> Self {
        let (threads, runs, known, waiting) = Default::default();
        Self { max_wait, threads, runs, known, waiting, is_exact: true }
    }

    pub fn learn(&mut self, log: &Log) {
        self.is_exact &= log.notes.summary.is_some_and(|summary| summary.is_exact)
            && log.notes.unwatched.is_empty()
            && log.events.len() <= MOST_EVENTS;
        if !self.is_exact {
            (self.runs, self.waiting) = Default::default();
            return;
        }
        let run = Rc::new(Interleaving::new(log, &mut self.threads));
        for (earlier, later) in run.races() {
            let times_out = run.gives_up_without(earlier, later) && run.events[later].timeout.is_some();
            let prefix = Prefix { run: run.clone(), counts: run.not_after(earlier), then: later, times_out };
            let is_in_reach = !times_out || run.events[later].timeout <= Some(self.max_wait);
            if is_in_reach && self.known.insert(prefix.hash()) {
                self.waiting.push_back(prefix);
            }
        }
        self.waiting.retain(|prefix| !run.begins_with(prefix));
        let earlier = &self.runs;
        self.waiting.retain(|prefix| {
            !(Rc::ptr_eq(&prefix.run, &run) && earlier.iter().any(|other| other.begins_with(prefix)))
        });
        self.runs.push(run);
    }

    /// How many prefixes are still to be tried, if trying them leads to every interleaving.
    pub fn untried(&self) -> Option<usize> {
        self.is_exact.then_some(self.waiting.len())
    }

    pub fn next_plan(&mut self) -> Option<SchedulePlan> {
        let Prefix { run, counts, then, times_out } = self.waiting.pop_front()?;
        let kept = (0..run.events.len())
            .filter(|index| run.is_within(*index, &counts) && run.events[*index].fact.op != Op::Exit);
        let last =
            Step { effect: times_out.then_some(Effect::TimedOut), from: None, ..run.steps[then].clone() };
        let steps = kept.map(|index| run.steps[index].clone()).chain([last]).collect();
        Some(SchedulePlan { steps, ..SchedulePlan::default() })
    }
}

impl Prefix {
    fn hash(&self) -> u64 {
        Hasher::new().word(self.run.hash_of(&self.counts)).word(self.run.places[self.then].0 as u64).finish()
    }
}

impl Interleaving {
    fn new(log: &Log, threads: &mut BTreeMap<String, usize>) -> Self {
        let (events, steps): (Vec<_>, Vec<_>) =
            numbered_steps(log).map(|(event, step)| (event.clone(), step)).unzip();
        let (lanes, places, arrivals, pasts, hashes, condvars) = Default::default();
        let mut run = Self { events, steps, lanes, places, arrivals, pasts, hashes, condvars };
        for (index, wait) in run.events.iter().enumerate().filter(|(_, event)| event.fact.op == Op::Wait) {
            let wake = run.events[index + 1..].iter().find(|later| later.thread == wait.thread);
            run.condvars.extend(wake.and_then(|wake| Some((index, wake.object?))));
        }
        for index in 0..run.events.len() {
            let next = threads.len();
            run.add(index, *threads.entry(run.steps[index].thread.clone()).or_insert(next));
        }
        run
    }

    fn add(&mut self, index: usize, lane: usize) {
        self.lanes.resize(self.lanes.len().max(lane + 1), Vec::new());
        let arrival =
            self.lanes[lane].last().map(|previous| self.pasts[*previous].clone()).unwrap_or_default();
        let mut past = arrival.clone();
        (0..index)
            .filter(|earlier| self.depends(*earlier, index))
            .for_each(|earlier| merge(&mut past, &self.pasts[earlier]));
        let fact = &self.events[index].fact;
        let hash = Hasher::new()
            .word(self.hash_of(&past))
            .word(lane as u64)
            .word(fact.op as u64)
            .word(fact.effect.gave_up().into())
            .finish();
        self.places.push((lane, self.lanes[lane].len()));
        self.lanes[lane].push(index);
        past.resize(past.len().max(lane + 1), 0);
        past[lane] = self.lanes[lane].len();
        self.arrivals.push(arrival);
        self.pasts.push(past);
        self.hashes.push(hash);
    }

    /// A hash of the first `counts` events of each thread.
    fn hash_of(&self, counts: &Counts) -> u64 {
        let last = counts.iter().zip(&self.lanes).filter_map(|(count, lane)| lane.get(count.checked_sub(1)?));
        last.fold(Hasher::new(), |mut hasher, index| *hasher.word(self.hashes[*index])).finish()
    }

    fn is_within(&self, index: usize, counts: &Counts) -> bool {
        self.places[index].1 < count(counts, self.places[index].0)
    }

    /// Whether `later` could turn out otherwise, or not happen, if it came before `earlier`.
    fn depends(&self, earlier: usize, later: usize) -> bool {
        let (a, b) = (&self.events[earlier], &self.events[later]);
        let objects = |index: usize| {
            [self.events[index].object, self.condvars.get(&index).copied()].into_iter().flatten()
        };
        let is_look =
            |event: &ThreadEvent| event.fact.op == Op::Load || event.fact.effect == Effect::Unchanged;
        let got_nothing =
            |event: &ThreadEvent| event.fact.op.receives() && event.fact.effect != Effect::Received;
        let one_way = |a: &ThreadEvent, b: &ThreadEvent| match a.fact.op {
            Op::DropSender => got_nothing(b),
            Op::DropReceiver => b.fact.op.sends(),
            op if op.sends() => b.fact.op.sends() || got_nothing(b) || b.fact.op.receives() && b.fact.bounded,
            op if op.receives() => b.fact.op.receives(),
            Op::Wake => b.fact.op == Op::Notify && a.fact.effect != Effect::Done,
            _ => b.fact.op != Op::Wake && !(is_look(a) && is_look(b)),
        };
        b.causes.contains(&a.id)
            || has_begun(a)
                && objects(earlier).any(|object| objects(later).any(|other| other == object))
                && (one_way(a, b) || one_way(b, a))
    }

    /// Whether `later` has nothing to go on with before `earlier`.
    fn gives_up_without(&self, earlier: usize, later: usize) -> bool {
        let (a, b) = (&self.events[earlier], &self.events[later]);
        b.causes.contains(&a.id)
            || b.fact.effect.gave_up() && !a.fact.op.receives()
            || a.fact.op == Op::DropSender
            || matches!(a.fact.op, Op::Unlock | Op::Wait) && b.fact.op.locks()
    }

    /// The pairs of events of which the later could have come first.
    fn races(&self) -> Vec<(usize, usize)> {
        let mut races = Vec::new();
        for (later, event) in self.events.iter().enumerate() {
            let can_give_up =
                event.timeout.is_some() || matches!(event.fact.op, Op::TrySend | Op::TryRecv | Op::TryLock);
            let mut behind = self.arrivals[later].clone();
            for earlier in (0..later).rev().filter(|earlier| self.depends(*earlier, later)) {
                if self.is_within(earlier, &behind) || !can_give_up && self.gives_up_without(earlier, later) {
                    continue;
                }
                races.push((earlier, later));
                // What lies behind `earlier` races with `later` in the run that puts that first, if there is such a run.
                let is_sure = event.fact.op.locks() == self.events[earlier].fact.op.locks()
                    && !event.fact.op.receives()
                    && !event.fact.bounded;
                if is_sure && has_begun(event) && event.timeout.is_none() {
                    merge(&mut behind, &self.pasts[earlier]);
                }
            }
        }
        races
    }

    /// The events that have happened and do not follow from `index`.
    fn not_after(&self, index: usize) -> Counts {
        let is_kept =
            |other: &&usize| has_begun(&self.events[**other]) && !self.is_within(index, &self.pasts[**other]);
        self.lanes.iter().map(|lane| lane.iter().take_while(is_kept).count()).collect()
    }

    /// Whether this run is the same interleaving as one that begins with `prefix`.
    fn begins_with(&self, prefix: &Prefix) -> bool {
        let (counts, lane) = (&prefix.counts, prefix.run.places[prefix.then].0);
        let has_all =
            counts.iter().enumerate().all(|(lane, count)| *count <= self.lanes.get(lane).map_or(0, Vec::len));
        let next = self.lanes.get(lane).and_then(|events| events.get(count(counts, lane)));
        let needs_no_more = |next: &usize| {
            self.pasts[*next]
                .iter()
                .enumerate()
                .all(|(other, needed)| other == lane || *needed <= count(counts, other))
        };
        has_all && self.hash_of(counts) == prefix.run.hash_of(counts) && next.is_some_and(needs_no_more)
    }
}

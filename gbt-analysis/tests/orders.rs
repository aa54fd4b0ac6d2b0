//! The explorer, against a small simulated machine whose every schedule can be listed.

use gbt_analysis::messages::{Anchor, Explorer, ExplorerLimits, Relocation, shrink};
use gbt_model::messages::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use std::collections::{BTreeSet, VecDeque};
use std::time::Duration;

const MUTEX: u64 = 2;
const CHANNEL: u64 = 3;
const CONDVAR: u64 = 4;

/// An operation, and the number of its object. Objects 0 and 1 are atomics.
type Instruction = (Op, u64);

/// What each thread has seen, and how far it has come.
type Observed = Vec<(usize, Vec<usize>)>;

#[derive(Clone)]
struct Machine<'a> {
    program: &'a [Vec<Instruction>],
    capacity: usize,
    threads: Observed,
    atomics: [usize; 2],
    /// Who holds the mutex, and who has held it.
    holder: Option<usize>,
    holders: usize,
    queue: VecDeque<(usize, EventId)>,
    senders: usize,
    /// The threads that wait on the condition variable, each with its notice.
    waiters: Vec<(usize, Option<EventId>)>,
    log: Log,
}

impl<'a> Machine<'a> {
    fn new(program: &'a [Vec<Instruction>], capacity: usize) -> Self {
        let mut log = Log {
            notes: ControlNotes {
                summary: Some(RunSummary { is_exact: true, ..RunSummary::default() }),
                ..ControlNotes::default()
            },
            ..Log::default()
        };
        (0..program.len())
            .for_each(|thread| log.add(0, LogEntry::Thread(ThreadId(thread as u64), thread.to_string())));
        let senders = program.iter().filter(|code| code.contains(&(Op::DropSender, CHANNEL))).count();
        let (threads, (queue, waiters)) = (vec![(0, Vec::new()); program.len()], Default::default());
        Self {
            program,
            capacity,
            threads,
            atomics: [0; 2],
            holder: None,
            holders: 0,
            queue,
            senders,
            waiters,
            log,
        }
    }

    fn next(&self, thread: usize) -> Option<Instruction> {
        self.program[thread].get(self.threads[thread].0).copied()
    }

    /// How the next operation of `thread` turns out now, unless it has to wait. A timeout can always run out.
    fn effect(&self, thread: usize) -> Option<Effect> {
        let (op, is_notified) =
            (self.next(thread)?.0, self.waiters.iter().any(|(id, notice)| *id == thread && notice.is_some()));
        Some(match op {
            Op::Lock | Op::Relock if self.holder.is_some() => return None,
            Op::TryLock if self.holder.is_some() => Effect::WouldBlock,
            Op::Wake if !is_notified => return None,
            Op::Send if self.queue.len() >= self.capacity => return None,
            Op::TrySend if self.queue.len() >= self.capacity => Effect::Full,
            _ if op.sends() => Effect::Sent,
            _ if op.receives() && !self.queue.is_empty() => Effect::Received,
            _ if op.receives() && self.senders == 0 => Effect::Disconnected,
            Op::Recv => return None,
            Op::TryRecv => Effect::Empty,
            Op::RecvTimeout => Effect::TimedOut,
            _ => Effect::Done,
        })
    }

    fn record(&mut self, thread: usize, effect: Effect, causes: Vec<EventId>) {
        let (op, object) = self.next(thread).unwrap();
        let at = Place::new(&format!("{thread}.rs"), self.threads[thread].0 as u32 + 1);
        let event = ThreadEvent {
            id: EventId(self.log.events.len() as u64 + 1),
            thread: ThreadId(thread as u64),
            fact: Fact {
                at,
                op,
                effect,
                channel: None,
                bounded: object == CHANNEL && self.capacity < 9,
                from: None,
            },
            object: Some(if object < MUTEX {
                ObjectId::direct(object as usize + 1)
            } else {
                ObjectId(object)
            }),
            causes,
            met: None,
            timeout: (op == Op::RecvTimeout).then_some(Duration::from_millis(1)),
            cases: Vec::new(),
            step: None,
        };
        self.log.add(0, LogEntry::Event(event));
    }

    fn step(&mut self, thread: usize) {
        let ((op, object), effect) = (self.next(thread).unwrap(), self.effect(thread).unwrap());
        let (id, own) = (EventId(self.log.events.len() as u64 + 1), 1 + thread + 4 * self.threads[thread].0);
        let (mut seen, mut causes) = (effect as usize, Vec::new());
        match (op, effect) {
            (Op::Load, _) => seen = self.atomics[object as usize],
            (Op::Store, _) => self.atomics[object as usize] = own,
            (_, Effect::Done) if op.locks() => {
                (seen, self.holder, self.holders) = (self.holders, Some(thread), own)
            }
            (Op::Unlock, _) => self.holder = None,
            (Op::Wait, _) => (self.holder, _) = (None, self.waiters.push((thread, None))),
            (Op::Notify, _) => self.waiters.iter_mut().for_each(|(_, notice)| _ = notice.get_or_insert(id)),
            (Op::Wake, _) => causes.extend(
                self.waiters.extract_if(.., |(id, _)| *id == thread).filter_map(|(_, notice)| notice),
            ),
            (Op::DropSender, _) => self.senders -= 1,
            (_, Effect::Sent) => self.queue.push_back((100 + own, id)),
            (_, Effect::Received) => {
                (seen, causes) = self.queue.pop_front().map(|(value, send)| (value, vec![send])).unwrap()
            }
            _ => {}
        }
        self.record(thread, effect, causes);
        // A failed `try_lock` skips its `unlock`, and an atomic that was written skips a store that follows.
        let skips = effect == Effect::WouldBlock
            || op == Op::Load
                && seen != 0
                && self.program[thread]
                    .get(self.threads[thread].0 + 1)
                    .is_some_and(|next| next.0 == Op::Store);
        self.threads[thread].0 += 1 + usize::from(skips);
        self.threads[thread].1.push(seen);
    }

    fn ready(&self) -> impl Iterator<Item = usize> {
        (0..self.program.len()).filter(|thread| self.effect(*thread).is_some())
    }

    fn all_outcomes(self, found: &mut BTreeSet<Observed>) {
        for thread in self.ready() {
            let mut next = self.clone();
            next.step(thread);
            next.all_outcomes(found);
        }
        if self.ready().next().is_none() {
            found.insert(self.threads);
        }
    }

    /// Follows `plan` as far as it can, and then runs the first thread that is ready.
    fn run(mut self, plan: &SchedulePlan) -> Self {
        for step in &plan.steps {
            let thread = step.thread.parse().unwrap();
            if self.effect(thread).is_none() || self.next(thread).unwrap().0 != step.op {
                break;
            }
            self.step(thread);
        }
        while let Some(thread) = { self.ready().next() } {
            self.step(thread);
        }
        let waiting: Vec<_> = (0..self.program.len()).filter(|thread| self.next(*thread).is_some()).collect();
        waiting.into_iter().for_each(|thread| self.record(thread, Effect::Waiting, Vec::new()));
        self
    }
}

fn code() -> impl Strategy<Value = Vec<Instruction>> {
    let simple = prop::sample::select(vec![
        vec![(Op::Load, 0)],
        vec![(Op::Load, 1)],
        vec![(Op::Store, 0)],
        vec![(Op::Store, 1)],
        vec![(Op::Lock, MUTEX), (Op::Unlock, MUTEX)],
        vec![(Op::TryLock, MUTEX), (Op::Unlock, MUTEX)],
        vec![
            (Op::Lock, MUTEX),
            (Op::Wait, MUTEX),
            (Op::Wake, CONDVAR),
            (Op::Relock, MUTEX),
            (Op::Unlock, MUTEX),
        ],
        vec![(Op::Notify, CONDVAR)],
        vec![(Op::Send, CHANNEL)],
        vec![(Op::TrySend, CHANNEL)],
        vec![(Op::Recv, CHANNEL)],
        vec![(Op::TryRecv, CHANNEL)],
        vec![(Op::RecvTimeout, CHANNEL)],
    ]);
    prop::collection::vec(simple, 1..3).prop_map(|parts| {
        let mut code = parts.concat();
        code.extend(code.iter().any(|(op, _)| op.sends()).then_some((Op::DropSender, CHANNEL)));
        code
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn all_orders_give_every_outcome_of_every_schedule(program in prop::collection::vec(code(), 2..4), is_bounded: bool) {
        let start = Machine::new(&program, if is_bounded { 1 } else { 9 });
        let (mut expected, mut found) = (BTreeSet::new(), BTreeSet::new());
        start.clone().all_outcomes(&mut expected);
        let mut explorer = Explorer::new(ExplorerLimits { runs: 100_000, max_wait: Duration::from_secs(1), seed: 0 });
        let mut plan = Some(SchedulePlan::default());
        while let Some(next) = plan {
            let run = start.clone().run(&next);
            explorer.learn(&run.log, true);
            found.insert(run.threads);
            plan = explorer.next_plan();
        }
        prop_assert!(explorer.finish().complete);
        prop_assert_eq!(found, expected);
    }

    #[test]
    fn shrinking_keeps_exactly_the_steps_that_are_needed(length in 1..40u32, needed in prop::collection::btree_set(0..40u32, 0..4)) {
        let step = |nth: u32| Step { thread: (nth / 3).to_string(), op: Op::Send, at: None, effect: None, from: None, case: None, nth: Some(nth) };
        let needed: Vec<_> = needed.into_iter().filter(|nth| *nth < length).map(step).collect();
        let short = shrink((0..length).map(step).collect(), |steps| Some(needed.iter().all(|step| steps.contains(step))));
        prop_assert_eq!(short, needed);
    }
}

const SOURCE: &str = "\
fn first() {
    tx.send(1);
}

fn second(
    tx: Sender,
) {
    fn nested() {
        tx.send(1);
    }
    tx.send(1);
    tx.send(1);
}
";

#[test]
fn a_line_is_found_again_after_edits_to_others() {
    let anchor = Anchor::of(SOURCE, 12).unwrap();
    assert_eq!((anchor.function.as_str(), anchor.nth), ("second", 2));
    let edited = format!("fn new() {{\n    tx.send(1);\n}}\n{SOURCE}")
        .replace("    fn nested", "    let a = 1;\n    fn nested");
    assert_eq!(anchor.find(&edited), Relocation::Found(16));
    assert_eq!(anchor.find(&edited.replace('\n', "\r\n").replace("    ", "\t")), Relocation::Found(16));
    assert_eq!(anchor.find(&SOURCE.replace("send(1)", "send(2)")), Relocation::Lost);
}

#[test]
fn the_only_line_of_its_text_is_found_in_a_renamed_function() {
    let anchor = Anchor::of(SOURCE, 6).unwrap();
    assert_eq!(anchor.find(&SOURCE.replace("fn second", "\nfn other")), Relocation::Found(7));
    assert_eq!(
        Anchor::of(SOURCE, 11).unwrap().find(&SOURCE.replace("fn second", "fn other")),
        Relocation::Lost
    );
}

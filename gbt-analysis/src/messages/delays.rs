//! One change at a time, for operations of any kind: a thread is delayed at one site while all the others go on.
//!
//! This needs no model of the objects, so it serves atomics, tokio and timers, and whatever gbt does not see between them.

use super::goals::site;
use super::history::RunHistory;
use gbt_model::messages::{Effect, Haste, Op, SchedulePlan, Step, ThreadEvent};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::time::Duration;

/// How many later events on its object are looked at for one that races with an event.
const LOOKAHEAD: usize = 32;

/// The changes that are waiting to be tried.
#[derive(Default)]
pub(super) struct Delays {
    /// What is known of those that have been proposed: their sites, their rivals' sites and what they change.
    known: BTreeSet<(u64, Option<u64>, Change)>,
    /// How often each site has been tried.
    tried: BTreeMap<(u64, Change), u32>,
    waiting: Vec<Delay>,
    /// The places where a run with priorities can demote a thread, by their sites.
    pub points: BTreeMap<u64, BTreeSet<Step>>,
    /// The timeouts of tokio's that are too long to make run out.
    pub long_waits: BTreeSet<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Change {
    Delay(Haste),
    /// A `select!` polls this branch first.
    Branch(usize),
}

struct Delay {
    history: Rc<RunHistory>,
    event: usize,
    change: Change,
    /// The lowest is tried first.
    doubt: u32,
}

fn is_look(event: &ThreadEvent) -> bool {
    matches!(event.fact.op, Op::Load | Op::Share) || event.fact.effect == Effect::Unchanged
}

/// Whether another thread can tell when `event` happens.
fn is_visible(event: &ThreadEvent) -> bool {
    event.object.is_some()
        && !matches!(event.fact.op, Op::Hold | Op::Unlock | Op::Select | Op::Join | Op::DropSender)
}

impl Delays {
    /// Proposes what is new in `history`.
    pub fn learn(&mut self, history: &Rc<RunHistory>, max_wait: Duration) {
        let events = &history.events;
        let mut objects = BTreeMap::<_, Vec<usize>>::new();
        events
            .iter()
            .enumerate()
            .for_each(|(index, event)| objects.entry(event.object).or_default().push(index));
        let timeouts = || {
            events
                .iter()
                .filter(|event| !matches!(event.fact.op, Op::Sleep | Op::Expire))
                .filter_map(|event| Some((event, event.timeout?)))
        };
        let has_timeouts = timeouts().any(|(_, timeout)| timeout <= max_wait);
        let long = timeouts().filter(|(event, timeout)| event.fact.op == Op::SetTimer && *timeout > max_wait);
        self.long_waits.extend(long.map(|(event, timeout)| {
            format!("the timeout at {} running out after {timeout:.0?}", event.fact.at)
        }));
        for (index, event) in events.iter().enumerate() {
            let is_concurrent =
                |later: &usize| events[*later].thread != event.thread && !history.precedes(index, *later);
            let same_object = &objects[&event.object];
            let later = same_object[same_object.partition_point(|other| *other <= index)..]
                .iter()
                .copied()
                .take(LOOKAHEAD);
            let races =
                |later: &usize| is_visible(event) && is_concurrent(later) && conflict(event, &events[*later]);
            let rival = later.clone().find(races).map(|later| site(&events[later]));
            let mut changes = Vec::new();
            match event.fact.op {
                Op::Exit | Op::Expire | Op::Unlock | Op::DropSender => continue,
                Op::Select => {
                    let next = events[index + 1..]
                        .iter()
                        .filter(|later| later.thread == event.thread)
                        .take(event.cases.len());
                    let may_matter = next.into_iter().any(|later| later.fact.effect != Effect::Waiting);
                    let others =
                        (0..event.cases.len()).filter(|case| Some(event.cases[*case]) != event.object);
                    changes.extend(others.map(|case| (Change::Branch(case), if may_matter { 1 } else { 4 })));
                }
                _ => {}
            }
            // The first of a thread's operations can come late, and a later one ends a window that an earlier one opened.
            let is_in_window = history
                .previous(index)
                .is_some_and(|previous| !matches!(events[previous].fact.op, Op::Start | Op::Spawn));
            let doubt = match (rival, event.fact.op) {
                (Some(_), _) => u32::from(!is_in_window),
                (None, Op::Abort | Op::SetTimer | Op::Start | Op::Wait) => 2,
                (None, _) if is_visible(event) => 3,
                (None, _) => 4,
            };
            if (index + 1..events.len()).take(LOOKAHEAD * 8).any(|later| is_concurrent(&later))
                || has_timeouts
            {
                changes.push((Change::Delay(Haste::Sleeps), doubt));
                changes.extend(has_timeouts.then_some((Change::Delay(Haste::Timeouts), doubt + 1)));
            }
            if is_visible(event) || matches!(event.fact.op, Op::Resume | Op::SetTimer | Op::Wait | Op::Yield)
            {
                let point = Step { effect: None, from: None, case: None, ..history.steps[index].clone() };
                self.points.entry(site(event)).or_default().insert(point);
            }
            for (change, doubt) in changes {
                if self.known.insert((site(event), rival, change)) {
                    self.waiting.push(Delay { history: history.clone(), event: index, change, doubt });
                }
            }
        }
    }

    fn rank(&self, delay: &Delay) -> u32 {
        delay.doubt
            + 2 * self.tried.get(&(site(&delay.history.events[delay.event]), delay.change)).unwrap_or(&0)
    }

    /// How unlikely the best of them is to show something.
    pub fn best_rank(&self) -> Option<u32> {
        self.waiting.iter().map(|delay| self.rank(delay)).min()
    }

    /// The plan for the most promising.
    pub fn next_plan(&mut self) -> Option<SchedulePlan> {
        let best = (0..self.waiting.len()).min_by_key(|index| self.rank(&self.waiting[*index]))?;
        let Delay { history, event, change, .. } = self.waiting.remove(best);
        *self.tried.entry((site(&history.events[event]), change)).or_default() += 1;
        Some(match change {
            Change::Delay(haste) => history.delay(event, haste),
            Change::Branch(case) => {
                let mut plan = SchedulePlan { hold: None, ..history.delay(event, Haste::Ready) };
                plan.steps.push(Step { case: Some(case as u32 + 1), ..history.steps[event].clone() });
                plan
            }
        })
    }
}

/// Whether the order of two events on one object may matter.
fn conflict(earlier: &ThreadEvent, later: &ThreadEvent) -> bool {
    // A receive that waits gets the same message, whenever it begins.
    let only_waits =
        |event: &ThreadEvent, other: &ThreadEvent| event.fact.op == Op::Recv && other.fact.op.sends();
    let commute =
        is_look(earlier) && is_look(later) || only_waits(earlier, later) || only_waits(later, earlier);
    is_visible(later) && !commute
}

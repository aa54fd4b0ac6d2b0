//! One controlled run, with its happens-before order, and the plans that change it in one place.
//!
//! An event happens before another if the second could not have happened without it: they are on one thread, or
//! joined by a spawn, a join, a message, a notification, a barrier or a disconnection. That a mutex passed from
//! one thread to another orders nothing, since it could have gone the other way.

use gbt_model::messages::{Effect, Haste, Log, ObjectId, Op, SchedulePlan, Step, ThreadEvent, ThreadId};
use std::collections::{BTreeMap, BTreeSet};

/// For each thread, one more than the index of its latest event that is in some event's past.
#[derive(Clone, Default)]
struct Clock(Vec<u32>);

impl Clock {
    fn merge(&mut self, other: &Clock) {
        self.0.resize(self.0.len().max(other.0.len()), 0);
        self.0.iter_mut().zip(&other.0).for_each(|(own, other)| *own = (*own).max(*other));
    }

    fn advance(&mut self, lane: usize, index: usize) {
        self.0.resize(self.0.len().max(lane + 1), 0);
        self.0[lane] = index as u32 + 1;
    }
}

/// The events of a run. They are named by their indexes.
pub(super) struct RunHistory {
    pub events: Vec<ThreadEvent>,
    pub steps: Vec<Step>,
    /// The number of each event's thread.
    lanes: Vec<usize>,
    /// The past of each event's thread when it came to the event.
    arrivals: Vec<Clock>,
    /// The past of each event, itself included.
    pasts: Vec<Clock>,
    /// The event that gave up the mutex that each acquisition took.
    releases: BTreeMap<usize, Option<usize>>,
}

/// A change to a run: it is the same up to `held`; then come `first`, with all that they need, and then `then`.
#[derive(Clone)]
pub(super) struct Reordering {
    pub held: usize,
    pub first: Vec<usize>,
    pub then: usize,
    pub twist: Twist,
}

/// What else is asked of a change's last event.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Twist {
    None,
    /// It runs out of time.
    TimeOut,
    /// It asks for a mutex while that is taken.
    Contend,
    /// It receives on this case of its selection.
    Case(usize),
}

/// The steps that repeat the run of `log`.
pub fn steps_of(log: &Log) -> Vec<Step> {
    numbered_steps(log)
        .filter(|(event, _)| event.fact.op != Op::Exit && has_begun(event))
        .map(|(_, step)| step)
        .collect()
}

/// Whether `event` happened. At the end of a log stands what each thread was still waiting to do.
pub(super) fn has_begun(event: &ThreadEvent) -> bool {
    event.fact.effect != Effect::Waiting || is_direct(event)
}

/// Whether there is no model of the object of `event`, if it has one.
pub(super) fn is_direct(event: &ThreadEvent) -> bool {
    event.object.is_none_or(ObjectId::is_direct)
}

/// A step for each event of `log`.
pub(super) fn numbered_steps(log: &Log) -> impl Iterator<Item = (&ThreadEvent, Step)> {
    let mut counts = BTreeMap::<_, u32>::new();
    log.events.values().map(move |event| {
        let count = counts.entry((event.thread, event.fact.op, &event.fact.at)).or_default();
        let step = Step { nth: Some(*count + 1), ..step_of(log, event) };
        *count += u32::from(event.fact.effect != Effect::Waiting);
        (event, step)
    })
}

fn step_of(log: &Log, event: &ThreadEvent) -> Step {
    let fact = &event.fact;
    let send = event.causes.last().and_then(|cause| log.events.get(cause)).filter(|_| fact.from.is_some());
    let case =
        event.cases.iter().position(|case| Some(*case) == event.object).filter(|_| !fact.effect.gave_up());
    Step {
        thread: log.name(event.thread).to_owned(),
        op: fact.op,
        at: Some(fact.at.clone()),
        // How many others wait for a mutex is a result of the order, and not a choice.
        effect: Some(fact.effect).filter(|effect| *effect != Effect::Done && fact.op != Op::Lock),
        from: send.map(|send| log.name(send.thread).to_owned()),
        case: case.map(|case| case as u32 + 1),
        nth: None,
    }
}

impl RunHistory {
    /// The first `limit` events of `log`.
    pub fn new(log: &Log, limit: usize) -> Self {
        let begun = numbered_steps(log).filter(|(event, _)| has_begun(event)).take(limit);
        let (events, steps): (Vec<_>, _) = begun.map(|(event, step)| (event.clone(), step)).unzip();
        let mut numbers = BTreeMap::new();
        let lane = |event: &ThreadEvent| {
            let next = numbers.len();
            *numbers.entry(event.thread).or_insert(next)
        };
        let lanes = events.iter().map(lane).collect();
        let releases = releases(&events);
        let mut history = Self { events, steps, lanes, arrivals: Vec::new(), pasts: Vec::new(), releases };
        history.order();
        history
    }

    fn order(&mut self) {
        let mutexes: BTreeSet<_> = self.releases.keys().map(|index| self.events[*index].object).collect();
        let mut threads = BTreeMap::<ThreadId, Clock>::new();
        // The pasts of all drops of each kind of end, and of all arrivals at a barrier.
        let mut gathered = BTreeMap::<(Option<ObjectId>, Op), Clock>::new();
        for (index, event) in self.events.iter().enumerate() {
            let (op, arrival) = (event.fact.op, threads.remove(&event.thread).unwrap_or_default());
            let mut past = arrival.clone();
            past.advance(self.lanes[index], index);
            self.causes(index).for_each(|cause| past.merge(&self.pasts[cause]));
            let at_barrier = op == Op::Wait && !is_direct(event) && !mutexes.contains(&event.object);
            if at_barrier || matches!(op, Op::DropSender | Op::DropReceiver) {
                gathered.entry((event.object, op)).or_default().merge(&past);
            }
            let awaited = match event.fact.effect {
                Effect::Disconnected => Some(if op.sends() { Op::DropReceiver } else { Op::DropSender }),
                _ => at_barrier.then_some(op),
            };
            if let Some(clock) = awaited.and_then(|op| gathered.get(&(event.object, op))) {
                past.merge(clock);
            }
            // A send on a channel with no room ends only once its receiver has come.
            let mut after = past.clone();
            if let Some(clock) = event.met.and_then(|receiver| threads.get(&receiver)) {
                after.merge(clock);
            }
            threads.insert(event.thread, after);
            self.arrivals.push(arrival);
            self.pasts.push(past);
        }
    }

    /// The earlier events that `index` waited for.
    pub fn causes(&self, index: usize) -> impl Iterator<Item = usize> + use<> {
        let find = |id| self.events[..index].binary_search_by_key(id, |event| event.id).ok();
        self.events[index].causes.iter().filter_map(find).collect::<Vec<_>>().into_iter()
    }

    pub fn thread(&self, index: usize) -> &str {
        &self.steps[index].thread
    }

    fn within(&self, index: usize, clock: &Clock) -> bool {
        clock.0.get(self.lanes[index]).is_some_and(|latest| index < *latest as usize)
    }

    /// Whether the thread of `later` could not have come to it without `earlier`.
    pub fn precedes(&self, earlier: usize, later: usize) -> bool {
        self.within(earlier, &self.arrivals[later])
    }

    /// The event that gave up the mutex that `index` took.
    pub fn release_of(&self, index: usize) -> Option<usize> {
        *self.releases.get(&index)?
    }

    /// The acquisitions of the mutexes that the thread of `index` holds when it comes to it, the latest first.
    pub fn held_at(&self, index: usize) -> impl Iterator<Item = usize> {
        let holds = move |(taken, release): &(&usize, &Option<usize>)| {
            self.lanes[**taken] == self.lanes[index] && release.is_none_or(|release| release >= index)
        };
        self.releases.range(..index).rev().filter(holds).map(|(taken, _)| *taken)
    }

    /// The event of the same thread before `index`.
    pub fn previous(&self, index: usize) -> Option<usize> {
        (*self.arrivals[index].0.get(self.lanes[index])? as usize).checked_sub(1)
    }

    /// The plan that makes `change`, unless happens-before rules it out.
    pub fn plan(&self, change: &Reordering) -> Option<SchedulePlan> {
        let mut first = Clock::default();
        change.first.iter().for_each(|index| first.merge(&self.pasts[*index]));
        let (then, same_thread) =
            (&self.arrivals[change.then], self.lanes[change.held] == self.lanes[change.then]);
        let overtakes = |index: usize| {
            self.within(index, &first) || (!same_thread && (index == change.then || self.within(index, then)))
        };
        let held = if change.twist == Twist::Contend {
            change.held
        } else {
            self.outside_locks(change.held, overtakes)
        };
        if overtakes(held) {
            return None;
        }
        let later = || held..self.events.len();
        let needed = later().filter(|index| self.within(*index, &first));
        let needed =
            needed.chain(later().filter(|index| self.within(*index, then) && !self.within(*index, &first)));
        let mut steps = self.steps[..held].to_vec();
        steps.extend(needed.map(|index| self.loose_step(index)));
        steps.push(self.last_step(change));
        steps.retain(|step| step.op != Op::Exit);
        // The thread that was overtaken goes on last, which shows the most of the new order.
        let hold = (!same_thread).then(|| self.thread(held).to_owned());
        Some(SchedulePlan { steps, hold, ..SchedulePlan::default() })
    }

    /// The plan that repeats the run up to `held`, and then delays that event's thread for as long as `haste` allows.
    pub fn delay(&self, held: usize, haste: Haste) -> SchedulePlan {
        let steps = self.steps[..held].iter().filter(|step| step.op != Op::Exit).cloned().collect();
        SchedulePlan { steps, hold: Some(self.thread(held).to_owned()), haste, ..SchedulePlan::default() }
    }

    /// `held`, or where its thread took a mutex that it holds then and that an overtaking event needs.
    fn outside_locks(&self, mut held: usize, overtakes: impl Fn(usize) -> bool) -> usize {
        let needed = |taken: usize, from: usize| {
            let mut later = self.releases.range(from..).map(|(index, _)| *index);
            later.any(|index| self.events[index].object == self.events[taken].object && overtakes(index))
        };
        while let Some(taken) = self.held_at(held).find(|taken| needed(*taken, held)) {
            held = taken;
        }
        held
    }

    /// The step for an event that is moved, and so may turn out otherwise.
    fn loose_step(&self, index: usize) -> Step {
        let step = self.steps[index].clone();
        Step { effect: step.effect.filter(|effect| *effect == Effect::TimedOut), from: None, ..step }
    }

    fn last_step(&self, change: &Reordering) -> Step {
        let step = Step { effect: None, from: None, case: None, ..self.steps[change.then].clone() };
        match change.twist {
            Twist::None | Twist::Contend => step,
            Twist::TimeOut => Step { effect: Some(Effect::TimedOut), ..step },
            Twist::Case(case) => {
                Step { op: receiving(step.op), nth: None, case: Some(case as u32 + 1), ..step }
            }
        }
    }
}

/// The receive that waits as long as `op` does.
fn receiving(op: Op) -> Op {
    match op {
        Op::Send => Op::Recv,
        Op::TrySend => Op::TryRecv,
        Op::SendTimeout => Op::RecvTimeout,
        other => other,
    }
}

fn releases(events: &[ThreadEvent]) -> BTreeMap<usize, Option<usize>> {
    let (mut releases, mut holders) = (BTreeMap::new(), BTreeMap::new());
    for (index, event) in events.iter().enumerate() {
        if event.fact.op.locks() && !event.fact.effect.gave_up() {
            holders.insert(event.object, index);
            releases.insert(index, None);
        } else if matches!(event.fact.op, Op::Unlock | Op::Wait)
            && let Some(taken) = holders.remove(&event.object)
        {
            releases.insert(taken, Some(index));
        }
    }
    releases
}

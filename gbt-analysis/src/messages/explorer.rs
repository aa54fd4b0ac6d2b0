//! Chooses the next order in which to run one test.
//!
//! First come orders that change one thing: the paper's, from the model of channels and mutexes, and delays at single
//! sites. Then come combinations: all of them where they are few, and else random priorities with a few demotions, as in PCT.

use super::delays::Delays;
use super::goals::{OrderGoal, Proposal, survey};
use super::history::{RunHistory, Twist};
use super::interleavings::Interleavings;
use super::results::Exploration;
use gbt_model::Hasher;
use gbt_model::messages::{Choosing, Effect, Haste, Log, Place, SchedulePlan};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::time::Duration;

/// How many events of a run are searched for other orders.
const DEPTH: usize = 5_000;

/// How many of the orders that were not tried are spelled out.
const LISTED: usize = 20;

/// The ranks of the paper's changes, on the scale of the delays'.
const NEW_PAIR: u32 = 0;
const NEW_OUTCOME: u32 = 1;
const CONTENTION: u32 = 3;

/// For how many runs single changes have the budget to themselves.
const HEAD_START: u32 = 8;

/// The most demotions in one run. A fault that needs one choice more than that is within reach.
const DEMOTIONS: u64 = 3;

/// What an [`Explorer`] keeps to.
#[derive(Clone, Copy, Debug)]
pub struct ExplorerLimits {
    /// How many runs it will get, at most.
    pub runs: u32,
    /// The longest timeout that it makes run out.
    pub max_wait: Duration,
    /// It decides all that is random.
    pub seed: u64,
}

/// The exploration of one test. Run it with an empty plan, [`learn`](Self::learn) from that, and go on with each
/// [`next_plan`](Self::next_plan).
pub struct Explorer {
    limits: ExplorerLimits,
    delays: Delays,
    interleavings: Interleavings,
    /// Whether any run had a choice, or used something that could have made one.
    had_choice: bool,
    /// How many random numbers have been drawn.
    draws: u64,
    met: BTreeSet<OrderGoal>,
    /// The goals that have been tried or are waiting to be.
    known: BTreeSet<OrderGoal>,
    waiting: Vec<(Proposal, Rc<RunHistory>)>,
    /// The timeouts that are too long to wait out.
    too_slow: Vec<(Proposal, Rc<RunHistory>)>,
    pairs: BTreeMap<(Place, Place), bool>,
    result: Exploration,
}

impl Explorer {
    /// Starts on a test.
    pub fn new(limits: ExplorerLimits) -> Self {
        let (delays, met, known, waiting, too_slow, pairs, result) = Default::default();
        let interleavings = Interleavings::new(limits.max_wait);
        Self {
            limits,
            delays,
            interleavings,
            had_choice: false,
            draws: 0,
            met,
            known,
            waiting,
            too_slow,
            pairs,
            result,
        }
    }

    /// How many runs it has learned from.
    pub fn runs(&self) -> u32 {
        self.result.runs
    }

    /// Takes in a controlled run. Single changes are derived only from the first run and from those that passed,
    /// since a change after a failure's cause would only repeat the failure.
    pub fn learn(&mut self, log: &Log, passed: bool) {
        self.result.runs += 1;
        let summary = log.notes.summary.unwrap_or_default();
        self.had_choice |= !summary.is_only_order || !log.notes.unwatched.is_empty();
        self.result.one_thread |= summary.has_local_tasks;
        self.result.unwatched.extend(log.notes.unwatched.iter().cloned());
        self.interleavings.learn(log);
        for fact in &log.facts {
            self.met.insert(OrderGoal::Outcome(fact.at.clone(), fact.op, fact.effect));
            if let Some(from) = &fact.from
                && self.met.insert(OrderGoal::Pair(from.clone(), fact.at.clone()))
            {
                self.result.runs_for_pairs = self.result.runs;
            }
        }
        self.result.facts.extend(log.facts.iter().cloned());
        let history = Rc::new(RunHistory::new(log, DEPTH));
        let mut survey = survey(&history);
        self.result.partial |= survey.narrowed || log.truncated || log.events.len() > DEPTH;
        self.met.append(&mut survey.met);
        for (pair, possible) in survey.pairs {
            *self.pairs.entry(pair).or_default() |= possible;
        }
        if !(passed || self.result.runs == 1) {
            return;
        }
        self.delays.learn(&history, self.limits.max_wait);
        for proposal in survey.proposals {
            if !self.met.contains(&proposal.goal) && self.known.insert(proposal.goal.clone()) {
                let timeout = history.events[proposal.change.then].timeout;
                let slow = proposal.change.twist == Twist::TimeOut && timeout > Some(self.limits.max_wait);
                if slow { &mut self.too_slow } else { &mut self.waiting }.push((proposal, history.clone()));
            }
        }
    }

    /// Whether every order has been tried, but for timeouts that are too long.
    fn is_complete(&self) -> bool {
        self.result.runs > 0 && (!self.had_choice || self.interleavings.untried() == Some(0))
    }

    /// The plan for the next run, unless no order is left.
    pub fn next_plan(&mut self) -> Option<SchedulePlan> {
        self.waiting.retain(|(proposal, _)| !self.met.contains(&proposal.goal));
        let (runs, budget) = (self.result.runs, self.limits.runs);
        if self.is_complete() {
            // Who waits for a mutex meanwhile makes no other order, but counts for coverage.
            return self.next_of_paper(CONTENTION).filter(|_| self.had_choice);
        }
        let untried =
            self.interleavings.untried().filter(|untried| *untried <= budget.saturating_sub(runs) as usize);
        let is_small = untried.is_some_and(|untried| runs as usize + untried <= budget as usize / 2);
        let is_turn_of_many = runs >= HEAD_START && runs.is_multiple_of(2);
        let mut plan = (runs < budget / 2).then(|| self.next_of_paper(NEW_PAIR)).flatten();
        if plan.is_none() && !is_turn_of_many {
            plan = self.next_single(if is_small { 1 } else { u32::MAX });
        }
        if plan.is_none() && (is_small || untried.is_some() && runs % 4 != 0) {
            plan = self.interleavings.next_plan();
        }
        Some(SchedulePlan { seed: self.draw(), ..plan.unwrap_or_else(|| self.random_plan()) })
    }

    /// The most promising change of one thing, if it has this rank at `most`.
    fn next_single(&mut self, most: u32) -> Option<SchedulePlan> {
        let delay = self.delays.best_rank().filter(|rank| *rank <= most);
        let paper = self.next_of_paper(delay.map_or(most, |rank| rank.max(NEW_OUTCOME)));
        paper.or_else(|| delay.and_then(|_| self.delays.next_plan()))
    }

    /// The best of the paper's changes, if it has this rank at `most`. New pairs come first, then new outcomes, then new
    /// orders of sites.
    fn next_of_paper(&mut self, most: u32) -> Option<SchedulePlan> {
        loop {
            let rank =
                |proposal: &Proposal| match proposal.gain.as_ref().filter(|gain| !self.met.contains(gain)) {
                    Some(OrderGoal::Pair(..)) => NEW_PAIR,
                    Some(OrderGoal::Outcome(_, _, Effect::OneOther | Effect::ManyOthers)) => CONTENTION,
                    Some(OrderGoal::Outcome(..) | OrderGoal::Cycle(_)) => NEW_OUTCOME,
                    Some(_) => CONTENTION - 1,
                    None => CONTENTION + 1,
                };
            let best = (0..self.waiting.len()).min_by_key(|index| rank(&self.waiting[*index].0));
            let (proposal, history) =
                self.waiting.remove(best.filter(|best| rank(&self.waiting[*best].0) <= most)?);
            match history.plan(&proposal.change) {
                Some(plan) => return Some(plan),
                // Another run may yet allow it.
                None => _ = self.known.remove(&proposal.goal),
            }
        }
    }

    fn draw(&mut self) -> u64 {
        self.draws += 1;
        Hasher::new().word(self.limits.seed).word(self.draws).finish()
    }

    /// Random priorities, for operations or for threads. Each demotion is at a site drawn first, so that a loop does not take them all.
    fn random_plan(&mut self) -> SchedulePlan {
        let haste = [Haste::Ready, Haste::Sleeps, Haste::Sleeps, Haste::Timeouts][self.draw() as usize % 4];
        if self.draw().is_multiple_of(2) {
            return SchedulePlan { choosing: Choosing::ByOperation, haste, ..SchedulePlan::default() };
        }
        let mut demotions = Vec::new();
        for _ in 0..=self.draw() % DEMOTIONS {
            let (site, point) = (self.draw() as usize, self.draw() as usize);
            let points = self.delays.points.values().nth(site % self.delays.points.len().max(1));
            demotions.extend(points.and_then(|points| points.iter().nth(point % points.len())).cloned());
        }
        SchedulePlan { choosing: Choosing::ByThread(demotions), haste, ..SchedulePlan::default() }
    }

    /// What was found, and what was not tried.
    pub fn finish(self) -> Exploration {
        let open = |proposals: &[(Proposal, Rc<RunHistory>)]| -> Vec<String> {
            let unmet = proposals.iter().filter(|(proposal, _)| !self.met.contains(&proposal.goal));
            unmet.map(|(proposal, history)| describe(proposal, history)).collect()
        };
        let (unbudgeted, slow) = (
            if self.is_complete() { Vec::new() } else { open(&self.waiting) },
            BTreeSet::from_iter(open(&self.too_slow)),
        );
        let mut listed = BTreeSet::new();
        let examples = unbudgeted.iter().filter(|order| listed.insert(*order)).take(LISTED);
        let pairs =
            self.pairs.clone().into_iter().map(|(pair, possible)| (pair, possible || self.result.partial));
        Exploration {
            untried: unbudgeted.len() as u32,
            untried_examples: examples.cloned().collect(),
            complete: self.is_complete() && slow.is_empty() && self.delays.long_waits.is_empty(),
            long_waits: slow.into_iter().chain(self.delays.long_waits).collect(),
            pairs: pairs.collect(),
            ..self.result
        }
    }
}

fn describe(proposal: &Proposal, history: &RunHistory) -> String {
    let name = |index: usize| {
        let fact = &history.events[index].fact;
        format!("{} at {} on {}", fact.op, fact.at, history.thread(index))
    };
    let (change, then) = (&proposal.change, name(proposal.change.then));
    match change.twist {
        Twist::TimeOut => {
            format!("{then} timing out after {:?}", history.events[change.then].timeout.unwrap_or_default())
        }
        Twist::Contend => format!("{then} while the mutex is held"),
        Twist::Case(case) => format!("{then} taking case {}", case + 1),
        Twist::None => match change.first.last().filter(|_| change.held == change.then) {
            Some(first) => format!("{then} after {}", name(*first)),
            None => format!("{then} before {}", name(change.held)),
        },
    }
}

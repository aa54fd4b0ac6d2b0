//! Chooses the next order in which to run one test.

use super::goals::{OrderGoal, Proposal, survey};
use super::history::{RunHistory, Twist};
use super::results::Exploration;
use gbt_model::messages::{Log, Place, SchedulePlan};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::time::Duration;

/// How many events of a run are searched for other orders.
const DEPTH: usize = 5_000;

/// How many of the orders that were not tried are spelled out.
const LISTED: usize = 20;

/// The exploration of one test. Run it with an empty plan, [`learn`](Self::learn) from that, and go on with each
/// [`next_plan`](Self::next_plan).
pub struct Explorer {
    /// The longest timeout that is waited out.
    max_wait: Duration,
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
    /// Starts on a test, waiting out no timeout longer than `max_wait`.
    pub fn new(max_wait: Duration) -> Self {
        let (met, known, waiting, too_slow, pairs, result) = Default::default();
        Self { max_wait, met, known, waiting, too_slow, pairs, result }
    }

    /// How many runs it has learned from.
    pub fn runs(&self) -> u32 {
        self.result.runs
    }

    /// Takes in a controlled run. Other orders are derived only from the first run and from those that passed,
    /// since a change after a failure's cause would only repeat the failure.
    pub fn learn(&mut self, log: &Log, passed: bool) {
        self.result.runs += 1;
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
        for proposal in survey.proposals.into_iter().filter(|_| passed || self.result.runs == 1) {
            if !self.met.contains(&proposal.goal) && self.known.insert(proposal.goal.clone()) {
                let timeout = history.events[proposal.change.then].timeout;
                let slow = proposal.change.twist == Twist::TimeOut && timeout > Some(self.max_wait);
                if slow { &mut self.too_slow } else { &mut self.waiting }.push((proposal, history.clone()));
            }
        }
    }

    /// The plan for the next run. New pairs come first, then new outcomes, then new orders of sites.
    pub fn next_plan(&mut self) -> Option<SchedulePlan> {
        self.waiting.retain(|(proposal, _)| !self.met.contains(&proposal.goal));
        loop {
            let rank =
                |proposal: &Proposal| match proposal.gain.as_ref().filter(|gain| !self.met.contains(gain)) {
                    Some(OrderGoal::Pair(..)) => 0,
                    Some(OrderGoal::Outcome(..) | OrderGoal::Cycle(_)) => 1,
                    Some(_) => 2,
                    None => 3,
                };
            let best = (0..self.waiting.len()).min_by_key(|index| rank(&self.waiting[*index].0))?;
            let (proposal, history) = self.waiting.remove(best);
            match history.plan(&proposal.change) {
                Some(plan) => return Some(plan),
                // Another run may yet allow it.
                None => _ = self.known.remove(&proposal.goal),
            }
        }
    }

    /// What was found, and what was not tried.
    pub fn finish(self) -> Exploration {
        let open = |proposals: &[(Proposal, Rc<RunHistory>)]| -> Vec<String> {
            let unmet = proposals.iter().filter(|(proposal, _)| !self.met.contains(&proposal.goal));
            unmet.map(|(proposal, history)| describe(proposal, history)).collect()
        };
        let (unbudgeted, slow) = (open(&self.waiting), BTreeSet::from_iter(open(&self.too_slow)));
        let mut listed = BTreeSet::new();
        let examples = unbudgeted.iter().filter(|order| listed.insert(*order)).take(LISTED);
        let pairs = self.pairs.into_iter().map(|(pair, possible)| (pair, possible || self.result.partial));
        Exploration {
            untried: unbudgeted.len() as u32,
            untried_examples: examples.cloned().collect(),
            long_waits: slow.into_iter().collect(),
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

//! What the search has found: a candidate for each covered goal, and one for each way of going wrong.

use super::bulk;
use crate::goals::{Cost, ObjectivePurpose};
use crate::{Api, BranchId, Candidate, Execution, Goals};
use gbt_model::FunctionKey;
use gbt_model::generation::CandidateEnding;
use std::collections::{BTreeMap, BTreeSet};

pub(crate) struct Archive<'a> {
    api: &'a Api,
    goals: &'a Goals,
    states: Vec<ObjectiveState>,
    kept: Vec<Kept>,
    /// How many objectives of each function are open, or covered only by a candidate that was refused.
    open_in: Vec<usize>,
    /// How many objectives are open that are to be covered, and how many boundaries.
    open: [usize; 2],
    branches: BTreeSet<BranchId>,
    /// The smallest candidate seen with each symptom.
    pub suspects: BTreeMap<Symptom, Candidate>,
}

pub(crate) struct Kept {
    pub candidate: Candidate,
    pub bulk: u32,
    /// Whether it ended in an error. A candidate that succeeds makes a better test, and takes its place.
    refused: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum ObjectiveState {
    Dormant,
    Active,
    /// Taken, but only by candidates that did not return.
    Touched,
    /// By the candidate at this index.
    Covered(usize),
}

/// What tells one possible bug from another.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Symptom {
    /// A panic at this place. One outside the workspace says little, so the function that the test called is added.
    Panic(String, Option<FunctionKey>),
    Crash(Option<FunctionKey>),
    Endless(Option<FunctionKey>),
    Stuck(Option<FunctionKey>),
}

impl Symptom {
    pub fn of(api: &Api, candidate: &Candidate, ending: &CandidateEnding) -> Option<Self> {
        let called = api[candidate.last().callable].key();
        Some(match ending {
            CandidateEnding::Panicked { place, .. } => {
                Self::Panic(place.clone(), place.starts_with('/').then_some(called).flatten())
            }
            CandidateEnding::Crashed(_) => Self::Crash(called),
            CandidateEnding::OutOfSteps => Self::Endless(called),
            CandidateEnding::TimedOut => Self::Stuck(called),
            CandidateEnding::Returned | CandidateEnding::Unbuilt(_) | CandidateEnding::Discarded => {
                return None;
            }
        })
    }

    /// The same symptom, once it is a call of `called` that shows it.
    pub fn moved_to(&self, called: Option<FunctionKey>) -> Self {
        match self {
            Self::Panic(..) => self.clone(),
            Self::Crash(_) => Self::Crash(called),
            Self::Endless(_) => Self::Endless(called),
            Self::Stuck(_) => Self::Stuck(called),
        }
    }

    /// Whether `other`, which `candidate` shows, is likely to be this one again, in a call that builds an argument.
    pub fn explains(&self, api: &Api, other: &Self, candidate: &Candidate) -> bool {
        candidate.all_calls().into_iter().any(|call| *self == other.moved_to(api[call.callable].key()))
    }

    /// Whether `ending` is this symptom, whichever call it was that had it.
    pub fn shows_in(&self, ending: &CandidateEnding) -> bool {
        match (self, ending) {
            (Self::Panic(expected, _), CandidateEnding::Panicked { place, .. }) => expected == place,
            (Self::Crash(_), CandidateEnding::Crashed(_)) => true,
            (Self::Endless(_), CandidateEnding::OutOfSteps) | (Self::Stuck(_), CandidateEnding::TimedOut) => {
                true
            }
            _ => false,
        }
    }
}

impl<'a> Archive<'a> {
    pub fn new(api: &'a Api, goals: &'a Goals) -> Self {
        let count =
            |purpose| goals.objectives.iter().filter(|objective| objective.purpose == purpose).count();
        Self {
            api,
            goals,
            states: vec![ObjectiveState::Dormant; goals.objectives.len()],
            kept: Vec::new(),
            open_in: goals.functions.iter().map(|function| function.objectives.len()).collect(),
            open: [count(ObjectivePurpose::Cover), count(ObjectivePurpose::Boundary)],
            branches: goals.already_taken(),
            suspects: BTreeMap::new(),
        }
    }

    /// Takes note of an execution, and leaves in `costs` the objectives that are still open and active.
    /// Says whether it took an edge that nothing had taken in that way before.
    pub fn record(
        &mut self,
        candidate: &Candidate,
        execution: &Execution,
        costs: &mut Vec<(usize, Cost)>,
    ) -> bool {
        let mut news = false;
        costs.retain_mut(|(objective, cost)| {
            let covers = *cost == Cost::COVERED && execution.returned();
            let old = self.states[*objective];
            self.states[*objective] = match old {
                ObjectiveState::Covered(kept)
                    if !(covers && self.kept[kept].refused && !execution.refused) =>
                {
                    return false;
                }
                _ if covers => ObjectiveState::Covered(self.kept.len()),
                _ if *cost == Cost::COVERED => ObjectiveState::Touched,
                ObjectiveState::Dormant if cost.level() > 0 => return false,
                ObjectiveState::Dormant => ObjectiveState::Active,
                _ => old,
            };
            if covers {
                self.count(*objective, !matches!(old, ObjectiveState::Covered(_)), execution.refused);
            }
            news |= *cost == Cost::COVERED && old != self.states[*objective];
            *cost = Cost::ALMOST.max(*cost);
            !covers
        });
        if news && execution.returned() {
            let (bulk, refused) = (bulk(candidate.size(), execution), execution.refused);
            self.kept.push(Kept { candidate: candidate.clone(), bulk, refused });
        }
        if let Some(symptom) = Symptom::of(self.api, candidate, &execution.ending) {
            let kept = self.suspects.entry(symptom).or_insert_with(|| candidate.clone());
            if candidate.size() < kept.size() {
                *kept = candidate.clone();
            }
        }
        news
    }

    /// Counts an objective that has been covered, for the `first` time or by a better candidate.
    fn count(&mut self, index: usize, first: bool, refused: bool) {
        let objective = self.goals.objectives[index];
        self.open_in[objective.function] -= usize::from(!refused);
        if first && objective.purpose != ObjectivePurpose::Guide {
            self.open[objective.purpose as usize] -= 1;
            self.branches.extend(self.goals.branch_of(index));
        }
    }

    pub fn is_open(&self, objective: usize) -> bool {
        !matches!(self.states[objective], ObjectiveState::Covered(_))
    }

    pub fn is_open_function(&self, function: usize) -> bool {
        self.open_in[function] > 0
    }

    /// Whether there is nothing left to find. Boundaries count only until the search is `impatient`.
    pub fn is_complete(&self, impatient: bool) -> bool {
        self.open[0] == 0 && (impatient || self.open[1] == 0)
    }

    /// The functions in which something that would get a test is still open.
    pub fn open_functions(&self) -> BTreeSet<FunctionKey> {
        let open = self.goals.objectives.iter().enumerate().filter(|(at, _)| self.is_open(*at));
        let wanted = open.filter(|(_, objective)| objective.purpose != ObjectivePurpose::Guide);
        wanted.map(|(_, objective)| self.goals.functions[objective.function].key).collect()
    }

    pub fn branches(&self) -> usize {
        self.branches.len()
    }

    pub fn kept(&self) -> &[Kept] {
        &self.kept
    }

    pub fn candidate_for(&self, objective: usize) -> Option<&Candidate> {
        let ObjectiveState::Covered(index) = self.states[objective] else { return None };
        Some(&self.kept[index].candidate)
    }
}

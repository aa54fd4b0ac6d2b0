//! What the search has found: a candidate for each covered goal, and one for each way of going wrong.

use super::bulk;
use crate::api::CallableId;
use crate::goals::{Cost, ObjectivePurpose};
use crate::suspects::Symptom;
use crate::{Api, BranchId, Candidate, Execution, Goals, WantedStates};
use gbt_model::generation::CandidateEnding;
use gbt_model::{Count, FunctionKey, PropertyKey, PropertyState};
use std::collections::{BTreeMap, BTreeSet, HashMap};

pub(crate) struct Archive<'a> {
    api: &'a Api,
    goals: &'a Goals,
    states: Vec<ObjectiveState>,
    kept: Vec<Kept>,
    /// How many objectives of each function are open, or covered only by a candidate that was refused.
    open_in: Vec<usize>,
    /// How many objectives are open that are to be covered.
    open: usize,
    branches: BTreeSet<BranchId>,
    /// The smallest candidate seen with each symptom.
    pub suspects: BTreeMap<Symptom, Candidate>,
    /// The last calls of the candidates that tried to reach outside their process.
    pub escapes: BTreeSet<CallableId>,
    /// A candidate for each state of a property that was wanted.
    pub states_found: BTreeMap<(PropertyKey, PropertyState), Candidate>,
    /// A candidate for each objective that only a panicking call has taken.
    touched: BTreeMap<usize, Candidate>,
    /// For each counter of each function, a bit for each size of count that it has had.
    counts: HashMap<FunctionKey, Vec<u8>, crate::goals::Unhashed>,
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
            open: count(ObjectivePurpose::Cover),
            branches: goals.already_taken(),
            suspects: BTreeMap::new(),
            escapes: BTreeSet::new(),
            states_found: BTreeMap::new(),
            touched: BTreeMap::new(),
            counts: HashMap::default(),
        }
    }

    /// Takes note of an execution, and leaves in `costs` the objectives that are still open and active.
    /// Says whether it took an edge that nothing had taken in that way before, or gave a property a new state.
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
            if *cost == Cost::COVERED && matches!(execution.ending, CandidateEnding::Panicked(_)) {
                self.touched.entry(*objective).or_insert_with(|| candidate.clone());
            }
            news |= *cost == Cost::COVERED && old != self.states[*objective];
            *cost = Cost::ALMOST.max(*cost);
            !covers
        });
        let counts = matches!(execution.ending, CandidateEnding::Returned | CandidateEnding::Panicked(_));
        for &(property, state) in execution.states.iter().filter(|_| counts) {
            if self.goals.states.get(&property).is_some_and(|wanted| !wanted.known.contains(&state)) {
                self.states_found.entry((property, state)).or_insert_with(|| {
                    news = true;
                    candidate.clone()
                });
            }
        }
        if execution.returned() && self.has_new_count(execution) | news {
            let (bulk, refused) = (bulk(candidate.size(), execution), execution.refused);
            self.kept.push(Kept { candidate: candidate.clone(), bulk, refused });
        }
        self.escapes
            .extend((execution.ending == CandidateEnding::Escaped).then_some(candidate.last().callable));
        if let Some(symptom) = Symptom::of(self.api, candidate, &execution.ending) {
            let kept = self.suspects.entry(symptom).or_insert_with(|| candidate.clone());
            if candidate.size() < kept.size() {
                *kept = candidate.clone();
            }
        }
        news
    }

    /// Whether some code ran a number of times that is new for it. Such a candidate covers nothing, but is a good parent.
    fn has_new_count(&mut self, execution: &Execution) -> bool {
        let mut is_new = false;
        for visit in &execution.visits {
            let sizes = self.counts.entry(visit.function).or_default();
            sizes.resize(visit.counters.len(), 0);
            for (seen, count) in sizes.iter_mut().zip(&execution.counters[visit.counters.clone()]) {
                let size = 1 << if *count < 4 { *count } else { 4 + u64::from(*count >= 8) };
                is_new |= *seen & size == 0;
                *seen |= size;
            }
        }
        is_new
    }

    /// Counts an objective that has been covered, for the `first` time or by a better candidate.
    fn count(&mut self, index: usize, first: bool, refused: bool) {
        let objective = self.goals.objectives[index];
        self.open_in[objective.function] -= usize::from(!refused);
        if first && objective.purpose == ObjectivePurpose::Cover {
            self.open -= 1;
            self.branches.extend(self.goals.branch_of(index));
        }
    }

    pub fn is_open(&self, objective: usize) -> bool {
        !matches!(self.states[objective], ObjectiveState::Covered(_))
    }

    /// The function in which `objective` lies.
    pub fn function_of(&self, objective: usize) -> FunctionKey {
        self.goals.edge_of(objective).0.key
    }

    pub fn is_open_function(&self, function: usize) -> bool {
        self.open_in[function] > 0
    }

    /// Whether there is nothing left that must be found.
    pub fn is_complete(&self) -> bool {
        self.open == 0
    }

    /// The branches that are to be covered and are not, each as a count in a function.
    pub fn stalled(&self) -> Vec<(FunctionKey, Count)> {
        let is_stalled = |at: &usize| self.is_open(*at) && self.states[*at] != ObjectiveState::Touched;
        let wanted =
            (0..self.states.len()).filter(|at| self.goals.objectives[*at].purpose == ObjectivePurpose::Cover);
        wanted.filter(is_stalled).filter_map(|at| self.goals.count_of(self.goals.branch_of(at)?)).collect()
    }

    /// A panicking candidate that takes `objective`, if nothing else does.
    pub fn toucher_of(&self, objective: usize) -> Option<&Candidate> {
        self.touched.get(&objective).filter(|_| self.is_open(objective))
    }

    /// The functions in which something that would get a test is still open.
    pub fn open_functions(&self) -> BTreeSet<FunctionKey> {
        let open = self.goals.objectives.iter().enumerate().filter(|(at, _)| self.is_open(*at));
        let wanted = open.filter(|(_, objective)| objective.purpose != ObjectivePurpose::Guide);
        let functions = wanted.map(|(_, objective)| self.goals.functions[objective.function].key);
        // A violation is worth more than any other state.
        let is_violated = |key: &PropertyKey, wanted: &WantedStates| {
            let found =
                self.states_found.keys().filter(|(property, _)| property == key).map(|(_, state)| state);
            wanted.known.iter().chain(found).any(|state| !state.holds)
        };
        let unbroken = self.goals.states.iter().filter(|(key, wanted)| !is_violated(key, wanted));
        functions.chain(unbroken.flat_map(|(_, wanted)| &wanted.holders).copied()).collect()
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

//! From an archive to tests: minimising, dropping what is redundant, and observing what to assert.

use crate::api::{Callable, CallableId, Type};
use crate::candidate::{PlannedCall, Value, ValueSlot};
use crate::evaluator::evaluate_one;
use crate::goals::{ObjectivePurpose, Scorer};
use crate::minimise::{Minimiser, has_passed};
use crate::search::{Archive, EvolutionarySearch, Symptom};
use crate::{Api, BranchId, Candidate, Evaluator, Execution, Goals, Scrutiny, SearchOptions, SearchTally};
use gbt_model::generation::{CandidateEnding, Check, Part, Stated};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::time::{Duration, Instant};

/// The most values of one candidate that are tried as something other than 0.
const MAX_TELLING: usize = 40;

/// Under a budget of time, minimising the tests may take as long again, and at least this long. So may the bugs.
const LEAST_FINISHING: Duration = Duration::from_secs(20);

/// What a search found.
#[derive(Debug, Default)]
pub struct Suite {
    /// The tests, in the order of the source that they cover.
    pub tests: Vec<FoundTest>,
    /// The inputs on which the crate panicked, crashed or did not finish.
    pub suspects: Vec<Suspect>,
    /// How many tests were dropped because they did not do the same twice.
    pub unsteady: usize,
    /// Whether minimising ran out of time, so that some inputs are larger than they need be.
    pub hurried: bool,
    /// Where the search stopped.
    pub progress: SearchTally,
}

/// A generated test.
#[derive(Clone, Debug)]
pub struct FoundTest {
    /// The branches of the selected functions that it takes.
    pub branches: Vec<BranchId>,
    pub(crate) candidate: Candidate,
    /// The callable that it is about. A getter may follow, to show the result.
    pub(crate) subject: CallableId,
    /// The objective that it is named after.
    pub(crate) objective: usize,
    pub(crate) checks: Vec<Check>,
}

/// A possible bug.
#[derive(Clone, Debug)]
pub struct Suspect {
    /// What happened.
    pub ending: CandidateEnding,
    pub(crate) candidate: Candidate,
}

impl FoundTest {
    /// How many calls it makes.
    pub fn calls(&self) -> usize {
        self.candidate.all_calls().len()
    }
}

/// Searches for candidates that reach `goals`, and makes tests of them. `report` hears of the search's progress.
pub fn generate(
    api: &Api,
    goals: &Goals,
    options: SearchOptions,
    evaluator: &mut dyn Evaluator,
    report: &mut dyn FnMut(SearchTally),
) -> io::Result<Suite> {
    let (archive, progress) = EvolutionarySearch::new(api, goals, options, evaluator, report).run()?;
    let deadline = || options.time.and_then(|time| Instant::now().checked_add(time.max(LEAST_FINISHING)));
    let mut finisher =
        Finisher { api, goals, evaluator, deadline: deadline(), scorer: Scorer::new(goals, options.fitness) };
    let mut suite = Suite { progress, ..Suite::default() };
    let drafts = finisher.drafts(&archive)?;
    suite.hurried = has_passed(finisher.deadline);
    for draft in without_redundant(drafts) {
        match finisher.observe(draft)? {
            Some(test) => suite.tests.push(test),
            None => suite.unsteady += 1,
        }
    }
    suite.tests.sort_by_key(|test| {
        (goals.objectives[test.objective].function, goals.edge_of(test.objective).1.line)
    });
    finisher.deadline = deadline();
    suite.suspects = finisher.suspects(&archive)?;
    suite.hurried |= has_passed(finisher.deadline);
    Ok(suite)
}

/// A minimised candidate.
struct Draft {
    candidate: Candidate,
    objective: usize,
    /// The objectives that it covers, other than guides.
    covers: Vec<usize>,
}

struct Finisher<'a> {
    api: &'a Api,
    goals: &'a Goals,
    evaluator: &'a mut dyn Evaluator,
    scorer: Scorer<'a>,
    /// When minimising stops.
    deadline: Option<Instant>,
}

impl Finisher<'_> {
    fn drafts(&mut self, archive: &Archive<'_>) -> io::Result<Vec<Draft>> {
        let objectives = &self.goals.objectives;
        let is_wanted = |objective: &usize| objectives[*objective].purpose != ObjectivePurpose::Guide;
        let mut wanted: Vec<usize> = (0..objectives.len()).filter(is_wanted).collect();
        // Late edges first, since the way to them covers the early ones.
        wanted.sort_by_key(|&objective| (objectives[objective].edge == 0, Reverse(objective)));
        let (mut drafts, mut covered) = (Vec::new(), BTreeSet::new());
        for objective in wanted {
            let Some(candidate) = archive.candidate_for(objective).filter(|_| !covered.contains(&objective))
            else {
                continue;
            };
            // An error is the smallest way through most parsers, and says the least about them.
            let may_refuse = evaluate_one(self.evaluator, candidate, Scrutiny::Search)?.refused;
            let mut minimiser = Minimiser::new(self.api, self.evaluator, self.deadline);
            let mut passes = |run: &Execution| {
                (may_refuse || !run.refused) && self.scorer.covered(run).contains(&objective)
            };
            let candidate = minimiser.minimise(candidate.clone(), &mut passes)?;
            let mut covers =
                self.scorer.covered(&evaluate_one(self.evaluator, &candidate, Scrutiny::Search)?);
            covers.retain(is_wanted);
            covered.extend(covers.iter().copied());
            drafts.push(Draft { candidate, objective, covers });
        }
        Ok(drafts)
    }

    /// Runs a draft in two new processes, and keeps the checks on which they agree.
    fn observe(&mut self, draft: Draft) -> io::Result<Option<FoundTest>> {
        let subject = draft.candidate.last().callable;
        let candidate = self.with_getter(draft.candidate)?;
        let candidate = self.telling(candidate, &draft.covers)?;
        let first = evaluate_one(self.evaluator, &candidate, Scrutiny::Confirm)?;
        let second = evaluate_one(self.evaluator, &candidate, Scrutiny::Confirm)?;
        let covers = [&first, &second].map(|run| self.scorer.covered(run).contains(&draft.objective));
        let steady: Vec<Check> =
            first.checks.iter().filter(|check| second.checks.contains(check)).cloned().collect();
        // A `Debug` text may differ for no better reason than the order of a hash map.
        let is_debug = |check: &Check| matches!(check.seen, Stated::Debug(_));
        let varies = first.checks.iter().any(|check| !steady.contains(check) && !is_debug(check));
        let emptied = steady.len() < first.checks.len() && !steady.iter().any(says_something);
        if covers != [true; 2] || varies || emptied {
            return Ok(None);
        }
        let branches = self.scorer.branches(&first);
        Ok(Some(FoundTest { branches, candidate, subject, objective: draft.objective, checks: steady }))
    }

    /// Puts small distinct numbers in place of the zeros that reach the result. Minimising makes every input 0
    /// that no branch constrains, and `area(0, 0) == 0` would hold for almost any formula.
    fn telling(&mut self, mut candidate: Candidate, covers: &[usize]) -> io::Result<Candidate> {
        let original = candidate.clone();
        let Some(mut checks) = self.checks_if_covering(&candidate, covers)? else { return Ok(candidate) };
        let (mut changed, mut numbers) = (Vec::new(), [2, 3, 5, 7, 11, 13].into_iter().cycle().peekable());
        for (index, slot) in original.slots(self.api).into_iter().enumerate().take(MAX_TELLING) {
            let Some(value) = numbers.peek().and_then(|number| fuller(slot, *number)) else { continue };
            let trial = candidate.with(index, value);
            if let Some(seen) =
                self.checks_if_covering(&trial, covers)?.filter(|seen| same_parts(seen, &checks))
            {
                (candidate, checks) = (trial, seen);
                changed.push((index, slot.value));
                numbers.next();
            }
        }
        for (index, value) in changed {
            let trial = candidate.with(index, value.clone());
            if self.checks_if_covering(&trial, covers)?.as_ref() == Some(&checks) {
                candidate = trial;
            }
        }
        Ok(candidate)
    }

    fn checks_if_covering(
        &mut self,
        candidate: &Candidate,
        objectives: &[usize],
    ) -> io::Result<Option<Vec<Check>>> {
        let execution = evaluate_one(self.evaluator, candidate, Scrutiny::Observe)?;
        let covered = self.scorer.covered(&execution);
        Ok(objectives.iter().all(|objective| covered.contains(objective)).then_some(execution.checks))
    }

    /// Where the last call shows nothing through the public interface, follows it with a getter that does.
    fn with_getter(&mut self, candidate: Candidate) -> io::Result<Candidate> {
        let execution = evaluate_one(self.evaluator, &candidate, Scrutiny::Observe)?;
        let last = candidate.all_calls().len() as u32 - 1;
        let shows = |check: &Check| {
            let public = says_something(check) && !matches!(check.seen, Stated::Debug(_));
            check.call == last && (public || matches!(check.part, Part::Err | Part::None))
        };
        let Some((object, after)) = candidate.last().aftermath(self.api).into_iter().next() else {
            return Ok(candidate);
        };
        if execution.checks.iter().any(shows) || !self.api[object].variants.is_empty() {
            return Ok(candidate);
        }
        let before =
            self.api[candidate.last().callable].receiver().map(|_| candidate.last().arguments[0].clone());
        let mut fallback = None;
        let api = self.api;
        for &getter in api[object].methods.iter().filter(|method| is_getter(&api[**method])).take(8) {
            let Some((extended, seen)) = self.get(&candidate, getter, &after)? else { continue };
            match &before {
                Some(before)
                    if self.get(&candidate, getter, before)?.is_some_and(|(_, earlier)| earlier == seen) =>
                {
                    fallback.get_or_insert(extended);
                }
                _ => return Ok(extended),
            }
        }
        Ok(fallback.unwrap_or(candidate))
    }

    /// `candidate` with `getter` called on `instance` in place of its last call, and the literal that this gives.
    fn get(
        &mut self,
        candidate: &Candidate,
        getter: CallableId,
        instance: &Value,
    ) -> io::Result<Option<(Candidate, Stated)>> {
        let mut calls = candidate.calls[..candidate.calls.len() - 1].to_vec();
        calls.push(PlannedCall { callable: getter, arguments: vec![instance.clone()] });
        let extended = Candidate { calls };
        let execution = evaluate_one(self.evaluator, &extended, Scrutiny::Observe)?;
        let check =
            execution.checks.iter().rfind(|check| check.argument.is_none()).filter(|_| execution.returned());
        let literal = check.filter(|check| says_something(check) && matches!(check.seen, Stated::Literal(_)));
        Ok(literal.map(|check| (extended, check.seen.clone())))
    }

    fn suspects(&mut self, archive: &Archive<'_>) -> io::Result<Vec<Suspect>> {
        let mut found: BTreeMap<Symptom, Suspect> = BTreeMap::new();
        let mut pending: Vec<_> = archive.suspects.iter().collect();
        pending.sort_by_cached_key(|(_, candidate)| candidate.size());
        let mut examined: Vec<Symptom> = Vec::new();
        for (symptom, candidate) in pending {
            // A constructor that hangs or crashes shows in every method's candidates, and each try is slow.
            if examined.iter().any(|known| known.explains(self.api, symptom, candidate)) {
                continue;
            }
            let mut minimiser = Minimiser::new(self.api, self.evaluator, self.deadline);
            let smallest = minimiser.minimise(candidate.clone(), &mut |run| symptom.shows_in(&run.ending))?;
            examined.push(symptom.moved_to(self.api[smallest.last().callable].key()));
            // With more steps, an input that was merely slow finishes.
            for candidate in [smallest, candidate.clone()] {
                let ending = evaluate_one(self.evaluator, &candidate, Scrutiny::Confirm)?.ending;
                if let Some(symptom) = Symptom::of(self.api, &candidate, &ending) {
                    if found.get(&symptom).is_none_or(|known| candidate.size() < known.candidate.size()) {
                        found.insert(symptom, Suspect { ending, candidate });
                    }
                    break;
                }
            }
        }
        Ok(found.into_values().collect())
    }
}

fn is_getter(method: &Callable) -> bool {
    method.parameters.len() == 1 && !method.template.starts_with("format!")
}

/// Whether the same calls succeed and fail.
fn same_parts(a: &[Check], b: &[Check]) -> bool {
    a.iter().map(|check| check.part).eq(b.iter().map(|check| check.part))
}

fn says_something(check: &Check) -> bool {
    !matches!(&check.seen, Stated::Opaque) && check.seen != Stated::Literal("()".into())
}

/// A value to try in place of one that minimising has emptied. `number` differs from slot to slot.
fn fuller(slot: ValueSlot<'_>, number: i128) -> Option<Value> {
    match (slot.ty, slot.value) {
        (Type::Int(int), Value::Int(0)) => Some(Value::Int(number.min(int.max))),
        (_, Value::Float(0.0)) => Some(Value::Float(number as f64)),
        (_, Value::Text(text)) if text.is_empty() => Some(Value::Text("a".into())),
        _ => None,
    }
}

/// Drops, largest first, each draft whose objectives others cover too, and names the rest after one of their own.
fn without_redundant(mut drafts: Vec<Draft>) -> Vec<Draft> {
    let mut coverers: BTreeMap<usize, usize> = BTreeMap::new();
    for objective in drafts.iter().flat_map(|draft| &draft.covers) {
        *coverers.entry(*objective).or_default() += 1;
    }
    drafts.sort_by_cached_key(|draft| Reverse(draft.candidate.size()));
    drafts.retain(|draft| {
        let needed = draft.covers.iter().any(|objective| coverers[objective] == 1);
        if !needed {
            draft.covers.iter().for_each(|objective| *coverers.entry(*objective).or_default() -= 1);
        }
        needed
    });
    for draft in drafts.iter_mut().filter(|draft| coverers.get(&draft.objective) != Some(&1)) {
        let own = draft.covers.iter().copied().rfind(|objective| coverers[objective] == 1);
        draft.objective = own.unwrap_or(draft.objective);
    }
    drafts
}

//! The states that a property's atoms can take.

use std::collections::{BTreeMap, BTreeSet};

use gbt_model::{PropertyMap, PropertyState, Vector};
use gbt_program::{FnId, Items};

use super::NOT_IN_A_FUNCTION;
use super::execution::SymbolicRun;
use super::reach::timed_out;
use crate::input::ScalarRole;
use crate::machine::{Atom, WatchAim, WatchVisit, Watchpoint};
use crate::solver::SatAnswer;
use crate::term::{Cone, Model, Term};
use crate::{Codebase, Limit, SolvedInput, SolverError, SolverOptions, Unmodelled};

/// The inputs that are offered for a state that depends on unknown values.
const ATTEMPTS: usize = 4;

/// What the solver found out about one property. Unless the list is incomplete, no input within `limits` reaches a
/// state that is not in `states`, and no input at all reaches one that is not `beyond` either.
#[derive(Clone, Debug, Default)]
pub struct PropertyStates {
    /// The states that could not be ruled out, each with the inputs to try. A covered state gets none.
    pub states: BTreeMap<PropertyState, Vec<SolvedInput>>,
    /// Why there may be other states as well.
    pub incomplete: Option<String>,
    /// The states of `states` on which the solver ran out of time.
    pub timed_out: BTreeSet<PropertyState>,
    /// The bounds that were reached.
    pub limits: BTreeSet<Limit>,
    /// If there are any: the states that could not be ruled out without them, unless no state could.
    pub beyond: Option<BTreeSet<PropertyState>>,
    /// The constructs that were not understood, and that the states depend on.
    pub unknowns: Vec<Unmodelled>,
    /// Why no call can be written for some states.
    pub unwritable: Option<String>,
}

impl PropertyStates {
    /// Whether none of `states` is ruled out.
    pub fn allows(&self, states: &BTreeSet<PropertyState>) -> bool {
        self.incomplete.is_some() || states.iter().all(|state| self.states.contains_key(state))
    }
}

/// Finds the feasible states of a property, and inputs for those that are not `covered`.
pub fn property_states(
    codebase: &Codebase,
    property: &PropertyMap,
    covered: &BTreeSet<PropertyState>,
    options: &SolverOptions,
) -> Result<PropertyStates, SolverError> {
    let in_all_copies = |options: &SolverOptions| {
        let mut found = None;
        for (program, function) in codebase.copies(&property.file, |_| Some(property.span.start)) {
            found =
                Some(states_in(program, function, property, covered, options, found.unwrap_or_default())?);
        }
        let unreadable =
            || PropertyStates { incomplete: Some(NOT_IN_A_FUNCTION.into()), ..PropertyStates::default() };
        Ok(found.unwrap_or_else(unreadable))
    };
    let mut found = in_all_copies(options)?;
    if found.incomplete.is_none() && !found.limits.is_empty() {
        let all = in_all_copies(&options.without_bounds())?;
        found.beyond =
            (all.incomplete.is_none() && all.limits.is_empty()).then(|| all.states.into_keys().collect());
    }
    Ok(found)
}

/// Adds to `known` the states that one compiled copy of the property's function can take.
fn states_in(
    program: &Items,
    function: FnId,
    property: &PropertyMap,
    covered: &BTreeSet<PropertyState>,
    options: &SolverOptions,
    known: PropertyStates,
) -> Result<PropertyStates, SolverError> {
    let search_all = |executions: Vec<SymbolicRun>| {
        let mut found = known.clone();
        for execution in executions {
            let mut search = StateSearch::new(execution, property, options.max_states);
            let ending = search.enumerate(&found.states)?;
            search.conclude(ending, covered, &mut found)?;
        }
        Ok(found)
    };
    let aim = WatchAim::Property(property.name.clone(), property.span);
    let watch = Watchpoint::new(function, property.span.start, aim);
    // Callers may need a longer input than the bound allows, to do what the tests did.
    match SymbolicRun::from_callers(program, options, &watch)?.map(search_all).transpose()? {
        Some(found) if found.allows(covered) => Ok(found),
        _ => search_all(SymbolicRun::alone(program, options, &watch)?),
    }
}

enum Enumerated {
    Complete,
    TooMany,
    TimedOut,
}

struct StateSearch<'p> {
    execution: SymbolicRun<'p>,
    property: &'p PropertyMap,
    max_states: usize,
    /// Variables that stand for the state at some visit.
    atoms: Vec<Atom>,
    /// That there is a visit with that state.
    visited: Term,
    models: BTreeMap<PropertyState, Model>,
}

impl<'p> StateSearch<'p> {
    fn new(mut execution: SymbolicRun<'p>, property: &'p PropertyMap, max_states: usize) -> StateSearch<'p> {
        let width = property.atoms.len().min(Vector::MAX_CONDITIONS);
        execution.record.exhausted |= execution.record.visits.iter().any(|visit| visit.atoms.len() != width);
        let (terms, visits) = (&execution.terms, &execution.record.visits);
        let atoms: Vec<Atom> = (0..width)
            .map(|index| {
                let may_lack = visits
                    .iter()
                    .any(|visit| visit.atoms.get(index).is_some_and(|atom| atom.has_value != Term::TRUE));
                Atom { has_value: if may_lack { terms.var(1) } else { Term::TRUE }, is_true: terms.var(1) }
            })
            .collect();
        let agree = |(a, b): (&Atom, &Atom)| {
            terms.and(terms.eq(a.has_value, b.has_value), terms.eq(a.is_true, b.is_true))
        };
        let has_state = |visit: &WatchVisit| terms.all(atoms.iter().zip(&visit.atoms).map(agree));
        let visited = terms.any(visits.iter().map(|visit| terms.and(visit.guard, has_state(visit))));
        StateSearch { execution, property, max_states, atoms, visited, models: BTreeMap::new() }
    }

    /// That some visit has a state, in terms of the input alone.
    fn goal(&self, state: Vector) -> Term {
        let (terms, visits) = (&self.execution.terms, self.execution.record.visits.iter());
        terms.any(visits.map(|visit| terms.and(visit.guard, Atom::have(&visit.atoms, state, terms))))
    }

    fn state(&self, atoms: Vector) -> Option<PropertyState> {
        Some(PropertyState { atoms, holds: self.property.formula.value(atoms)? })
    }

    /// The states of all the visits that a model makes.
    fn states_in(&self, cone: &mut Cone, model: &Model) -> Vec<Vector> {
        let values = cone.assign(model);
        let made = self.execution.record.visits.iter().filter(|visit| values.holds(visit.guard));
        let vector = |atoms: &[Atom]| {
            let atoms = atoms.iter().take(self.atoms.len());
            let valued = atoms.enumerate().filter(|(_, atom)| values.holds(atom.has_value));
            valued.fold(Vector::default(), |vector, (index, atom)| {
                vector.with(index, values.holds(atom.is_true))
            })
        };
        made.map(|visit| vector(&visit.atoms)).collect()
    }

    /// Asks for one more state until there is none, so the work follows the feasible states and not all 2^n.
    fn enumerate(
        &mut self,
        known: &BTreeMap<PropertyState, Vec<SolvedInput>>,
    ) -> Result<Enumerated, SolverError> {
        let exclude = |search: &Self, state| {
            search.execution.terms.not(Atom::have(&search.atoms, state, &search.execution.terms))
        };
        let mut is_new = self.execution.terms.all(known.keys().map(|state| exclude(self, state.atoms)));
        let roots = self.execution.observed();
        // Small numbers are tried first, because hard formulas are often easy on them.
        for among in [Some(self.execution.modest(9)), None] {
            loop {
                let answer = match among {
                    Some(small) => self.execution.check_briefly(&[self.visited, is_new, small])?,
                    None => self.execution.check(&[self.visited, is_new])?,
                };
                let model = match answer {
                    SatAnswer::Sat(_) if known.len() + self.models.len() >= self.max_states => {
                        return Ok(Enumerated::TooMany);
                    }
                    SatAnswer::Sat(model) => model,
                    SatAnswer::Undecided if among.is_none() => return Ok(Enumerated::TimedOut),
                    _ => break,
                };
                for atoms in self.states_in(&mut Cone::new(&self.execution.terms, &roots), &model) {
                    is_new = self.execution.terms.and(is_new, exclude(self, atoms));
                    if let Some(state) = self.state(atoms).filter(|state| !known.contains_key(state)) {
                        self.models.entry(state).or_insert_with(|| model.clone());
                    }
                }
            }
        }
        Ok(Enumerated::Complete)
    }

    /// Every state that the form of the atoms allows, if there are few enough to list.
    fn conceivable(&self) -> Option<Vec<PropertyState>> {
        let mut vectors = vec![Vector::default()];
        for (index, atom) in self.atoms.iter().enumerate() {
            let extend = |vector: &Vector| {
                let lacking = (atom.has_value != Term::TRUE).then_some(*vector);
                [Some(vector.with(index, true)), Some(vector.with(index, false)), lacking]
            };
            vectors = vectors.iter().flat_map(extend).flatten().collect();
            if vectors.len() > self.max_states {
                return None;
            }
        }
        Some(vectors.into_iter().filter_map(|atoms| self.state(atoms)).collect())
    }

    /// After a time-out, asks about each remaining state alone, so that one hard state does not hide the rest.
    fn try_each(
        &mut self,
        candidates: Vec<PropertyState>,
        found: &mut PropertyStates,
    ) -> Result<(), SolverError> {
        for state in candidates {
            if self.models.contains_key(&state) || found.states.contains_key(&state) {
                continue;
            }
            match self.execution.check_briefly(&[self.goal(state.atoms)])? {
                SatAnswer::Sat(model) => drop(self.models.insert(state, model)),
                SatAnswer::Unsat => {}
                SatAnswer::Undecided => {
                    found.timed_out.insert(state);
                    found.states.insert(state, Vec::new());
                }
            }
        }
        Ok(())
    }

    fn conclude(
        mut self,
        ending: Enumerated,
        covered: &BTreeSet<PropertyState>,
        found: &mut PropertyStates,
    ) -> Result<(), SolverError> {
        let incomplete = match ending {
            Enumerated::Complete => None,
            Enumerated::TooMany => Some(format!(
                "it has more than {} feasible states, the most that are listed",
                self.max_states
            )),
            Enumerated::TimedOut => match self.conceivable() {
                Some(candidates) => self.try_each(candidates, found).map(|()| None)?,
                None => Some(timed_out(self.execution.options)),
            },
        };
        found.incomplete = found.incomplete.take().or(self.execution.gap()).or(incomplete);
        found.limits.extend(self.execution.limits()?);
        let unknowns = self.execution.unknowns(&self.execution.observed());
        let attempts = if unknowns.is_empty() { 1 } else { ATTEMPTS };
        let is_new = |note: &Unmodelled| !found.unknowns.contains(note);
        found.unknowns.extend(Vec::from_iter(unknowns.into_iter().filter(is_new)));
        for (state, model) in std::mem::take(&mut self.models) {
            let is_wanted = !covered.contains(&state) && !self.execution.options.unbounded;
            let inputs = self.inputs(state, model, if is_wanted { attempts } else { 0 })?;
            found.unwritable =
                found.unwritable.take().or(inputs.iter().find_map(|input| input.clone().err()));
            found.states.insert(state, inputs.into_iter().flatten().collect());
        }
        Ok(())
    }

    /// Inputs for a state that differ from each other.
    fn inputs(
        &mut self,
        state: PropertyState,
        mut model: Model,
        attempts: usize,
    ) -> Result<Vec<Result<SolvedInput, String>>, SolverError> {
        let (mut goal, mut inputs) = (self.goal(state.atoms), Vec::new());
        for attempt in 0..attempts {
            model = self.execution.simplest(goal, model)?;
            let SymbolicRun { program, terms, inputs: free, .. } = &self.execution;
            inputs.push(free.render(program, terms, &model, attempt));
            let is_last = attempt + 1 == attempts;
            let numbers = free.scalars.iter().filter(|scalar| {
                !is_last && matches!(scalar.role, ScalarRole::Number(_) | ScalarRole::Character)
            });
            let others =
                terms.all(numbers.map(|scalar| {
                    terms.not(terms.is(scalar.var, model.get(&scalar.var).copied().unwrap_or(0)))
                }));
            let narrower = terms.and(goal, others);
            if narrower != goal
                && let SatAnswer::Sat(other) = self.execution.check_briefly(&[narrower])?
            {
                (goal, model) = (narrower, other);
            }
        }
        inputs.dedup();
        Ok(inputs)
    }
}

//! One property: from the solver's answer, through real runs, to what is stored and emitted.

use super::finding::{FoundInput, TriedInput};
use crate::confirm::{InputEnding, InputRun};
use gbt_analysis::Run;
use gbt_analysis::properties::{Feasibility, Feasible};
use gbt_model::words::counted;
use gbt_model::{PropertyMap, PropertyState};
use gbt_symbolic::{Codebase, PropertyStates, SolvedInput, SolverError, SolverOptions};
use std::collections::{BTreeMap, BTreeSet};

/// The most constructs that are named as not understood.
const MOST_NAMED: usize = 4;

/// A call of so many bytes is not worth making shorter.
const READABLE: usize = 24;

pub struct SolvedProperty<'a> {
    pub map: &'a PropertyMap,
    covered: BTreeSet<PropertyState>,
    found: PropertyStates,
    /// For each missing state that a real run reached, the input and whether the run then failed.
    reached: BTreeMap<PropertyState, (TriedInput, bool)>,
}

impl<'a> SolvedProperty<'a> {
    pub fn new(
        program: &Codebase,
        map: &'a PropertyMap,
        run: &Run,
        options: &SolverOptions,
    ) -> Result<Self, SolverError> {
        let covered = super::covered::states(map, run);
        let mut found = gbt_symbolic::property_states(program, map, &covered, options)?;
        // The tests show that the bound is too small, and twice as much is often enough.
        if !found.allows(&covered) && !found.limits.is_empty() {
            let wider = SolverOptions { bound: 2 * options.bound, ..options.clone() };
            let again = gbt_symbolic::property_states(program, map, &covered, &wider)?;
            if again.incomplete.is_none() {
                found = again;
            }
        }
        Ok(Self { map, covered, found, reached: BTreeMap::new() })
    }

    /// Whether the solver claims that some states cannot be reached.
    pub fn rules_out(&self) -> bool {
        self.found.incomplete.is_none()
    }

    pub fn inputs(&self) -> impl Iterator<Item = &SolvedInput> {
        self.found.states.values().flatten()
    }

    /// Gives each state an input that reached it: the one that the solver made for it, or else the shortest.
    pub fn confirm(&mut self, confirmed: &[(TriedInput, InputRun)]) {
        for (input, run) in confirmed {
            let states =
                run.recording.properties.get(&self.map.key).into_iter().flat_map(|states| states.keys());
            for state in states.filter(|state| !self.covered.contains(state)) {
                let is_better = |(known, _): &(TriedInput, bool)| {
                    !self.is_made_for(state, known) && input.call.len() < known.call.len()
                };
                if self.is_made_for(state, input) || self.reached.get(state).is_none_or(is_better) {
                    self.reached.insert(*state, (input.clone(), run.ending == InputEnding::Failed));
                }
            }
        }
    }

    fn is_made_for(&self, state: &PropertyState, input: &TriedInput) -> bool {
        self.found.states.get(state).is_some_and(|own| input.is(own.first()))
    }

    /// The inputs that reached some state by chance, and are too long to read.
    pub fn chance_finds(&self) -> impl Iterator<Item = (&PropertyState, &String)> {
        let is_chance = |(state, (input, _)): &(&_, &(TriedInput, _))| {
            !self.is_made_for(state, input) && input.call.len() > READABLE
        };
        self.reached.iter().filter(is_chance).map(|(state, (input, _))| (state, &input.call))
    }

    /// The states that need no input, if others want a better one, or the solver has neither reached nor ruled them out.
    pub fn known_if_open(&self) -> Option<BTreeSet<PropertyState>> {
        let (found, by_chance) =
            (&self.found, BTreeSet::from_iter(self.chance_finds().map(|(state, _)| state)));
        let mut possible =
            found.states.keys().chain(found.beyond.iter().flatten().filter(|state| self.is_whole(state)));
        let is_open = found.incomplete.is_some()
            || !found.limits.is_empty() && found.beyond.is_none()
            || possible.any(|state| self.is_unconfirmed(state));
        let known = self.covered.iter().chain(self.reached.keys()).filter(|state| !by_chance.contains(state));
        (is_open || !by_chance.is_empty()).then(|| known.copied().collect())
    }

    /// Whether every atom has a value in `state`.
    fn is_whole(&self, state: &PropertyState) -> bool {
        (0..self.map.atoms.len()).all(|atom| state.atoms.get(atom).is_some())
    }

    fn is_unconfirmed(&self, state: &PropertyState) -> bool {
        !self.covered.contains(state) && !self.reached.contains_key(state)
    }

    pub fn feasible(&self) -> Feasible {
        let found = &self.found;
        let mut states: BTreeMap<_, _> = found.states.keys().map(|state| (*state, None)).collect();
        let undecided = states.keys().filter(|state| self.is_unconfirmed(state)).count();
        // A state that is ruled out only within the bounds counts. One in which an atom has no value counts once it is seen.
        let is_complete = found.incomplete.is_none() && (found.limits.is_empty() || found.beyond.is_some());
        let counts = |state: &&PropertyState| !self.is_unconfirmed(state) || self.is_whole(state);
        states.extend(found.beyond.iter().flatten().filter(counts).map(|state| (*state, None)));
        let refuted = self.reached.keys().find(|state| is_complete && !states.contains_key(state));
        states.extend(self.reached.iter().map(|(state, (input, _))| (*state, Some(input.call.clone()))));
        let feasibility = match () {
            () if undecided > 0 || found.incomplete.is_some() => Feasibility::OverApproximate,
            () if found.limits.is_empty() => Feasibility::Exact,
            () => Feasibility::Bounded,
        };
        let limits = found.limits.iter().map(ToString::to_string).collect();
        let feasible = Feasible { feasibility, states, is_complete, limits, notes: self.notes(undecided) };
        match refuted {
            Some(state) => feasible.refuted_by(&state.atoms.letters(self.map.atoms.len())),
            None => feasible,
        }
    }

    fn notes(&self, undecided: usize) -> Vec<String> {
        let found = &self.found;
        let mut notes = Vec::from_iter(
            found.incomplete.iter().map(|why| format!("every state counts as feasible, since {why}")),
        );
        if !found.unknowns.is_empty() {
            let named: Vec<String> = found.unknowns.iter().map(ToString::to_string).collect();
            let named = gbt_model::words::some_of(named.iter().map(String::as_str), MOST_NAMED);
            notes.push(format!("not understood, and so taken to be anything: {named}"));
        }
        let timed_out = found.timed_out.iter().filter(|state| self.is_unconfirmed(state)).count();
        if timed_out > 0 {
            let states = counted(timed_out, "state");
            notes.push(format!(
                "the solver ran out of time on {states}; raise --timeout, lower --bound, or try --solver z3"
            ));
        }
        if undecided > timed_out {
            notes.push(match &found.unwritable {
                Some(why) => format!("no call can be written, since {why}"),
                None => format!(
                    "{} not reached when the solver's inputs were run",
                    counted(undecided - timed_out, "state")
                ),
            });
        }
        notes
    }

    pub fn found(&self) -> impl Iterator<Item = FoundInput> {
        self.reached.iter().map(|(state, (input, panics))| {
            let (name, letters) = (&self.map.name, state.atoms.letters(self.map.atoms.len()));
            let outcome = if state.holds { "holds" } else { "is violated" };
            let mut comment = vec![format!("`{name}` {outcome} in state {letters}:")];
            comment.extend(self.map.atoms.iter().enumerate().map(
                |(index, atom)| match state.atoms.get(index) {
                    Some(value) => format!("- `{atom}` is {value}"),
                    None => format!("- `{atom}` has no value"),
                },
            ));
            FoundInput {
                name: format!(
                    "{name}_{}_{}",
                    if state.holds { "holds" } else { "violated" },
                    letters.replace('-', "x")
                ),
                summary: format!("`{name}` {outcome} in the missing state {letters}"),
                comment,
                input: input.clone(),
                is_violation: !state.holds,
                panics: *panics,
            }
        })
    }
}

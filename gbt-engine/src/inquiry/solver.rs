//! Asks the symbolic engine for an input that kills a survivor, or for proof that there is none.
//!
//! Neither is believed as it comes. The input is run, and the proof is tried against what the tests saw and against
//! random inputs.

use crate::confirm::{Evidence, InputEnding, Patience, PlantedCalls};
use crate::hardening::SolvedCalls;
use crate::rewriting::Build;
use crate::{Engine, Event, Phase, symbolic};
use gbt_analysis::propagation::{Explanation, Solved};
use gbt_model::mutation::{Mutant, Switch};
use gbt_model::words::code;
use gbt_runner::{Result, Selection, in_parallel};
use gbt_symbolic::{Codebase, SolvedInput, SolverOptions, TrialStart, WorkAllowance, kill, trials};
use std::collections::BTreeMap;
use std::time::Duration;

/// The time for one query. Someone is waiting for the answer.
const TIMEOUT: Duration = Duration::from_secs(3);

/// The work for one mutant, in all the compiled copies of its function.
const PER_MUTANT: Duration = Duration::from_secs(18);

/// What the solver says of one mutant, before anything has run.
struct Claim<'a> {
    mutant: &'a Mutant,
    /// The answer, unless one of the inputs tells the mutant from the original.
    otherwise: Solved,
    inputs: Vec<SolvedInput>,
    patience: Patience,
}

/// The answer for each of `survivors`, which come with what the tests showed of them, and the calls that were tried.
pub fn solve(
    engine: &Engine,
    build: &Build,
    selection: &Selection,
    survivors: &[(&Mutant, &Explanation)],
    bound: Option<usize>,
) -> Result<(Vec<Solved>, SolvedCalls)> {
    let claims = gbt_syntax::with_stack(|| {
        let (program, defaults) =
            (symbolic::load(&engine.workspace, &build.units), symbolic::options(&build.units));
        let options = SolverOptions { timeout: TIMEOUT, bound: bound.unwrap_or(defaults.bound), ..defaults };
        let claim = |&(mutant, seen)| {
            engine.token.check()?;
            let options = SolverOptions { allowance: WorkAllowance::of(PER_MUTANT), ..options.clone() };
            let claim = Claim::about(mutant, seen, &program, &options);
            engine.events.advance(&mutant.function);
            Ok(claim)
        };
        engine.events.phase(Phase::Solving, survivors.len(), || {
            survivors.iter().map(claim).collect::<Result<Vec<_>>>()
        })
    })?;
    let mut inputs = Vec::new();
    for input in claims.iter().flat_map(|claim| &claim.inputs) {
        inputs.extend((!inputs.contains(input)).then(|| input.clone()));
    }
    if inputs.is_empty() {
        return Ok((claims.into_iter().map(|claim| claim.otherwise).collect(), BTreeMap::new()));
    }
    engine.events.emit(Event::ConfirmingKill);
    let ids = claims.iter().filter(|claim| !claim.inputs.is_empty()).map(|claim| claim.mutant.id).collect();
    let calls = PlantedCalls::build(engine, selection, &inputs, Evidence::Values(ids))?;
    let settle =
        |claim: &Claim<'_>| claim.settle(&calls).inspect(|_| engine.events.advance(&claim.mutant.function));
    let solved = engine
        .events
        .phase(Phase::Confirming, claims.len(), || in_parallel(&claims, calls.jobs(), settle))?;
    let tried =
        |claim: &Claim<'_>| (claim.mutant.id, claim.inputs.iter().map(|input| input.call.clone()).collect());
    Ok((solved, claims.iter().map(tried).collect()))
}

impl<'a> Claim<'a> {
    fn about(mutant: &'a Mutant, seen: &Explanation, program: &Codebase, options: &SolverOptions) -> Self {
        let verdict = kill(program, &mutant.file, mutant.span, &mutant.replacement, options);
        let (otherwise, inputs, patience) = match symbolic::answer(verdict) {
            (otherwise, Some(input)) => (otherwise, vec![input], Patience::ForSolvedInput),
            (Solved::Equivalent(_), _) if matches!(seen, Explanation::NotAsserted(_)) => {
                let why = "its model of this code is wrong, since a test sees a difference that it rules out";
                (Solved::Undecided(why.into()), Vec::new(), Patience::ForRandomInput)
            }
            (undecided @ Solved::Undecided(_), _) => (undecided, Vec::new(), Patience::ForRandomInput),
            (claimed, _) => (
                claimed,
                trials(program, &mutant.file, mutant.span.start, TrialStart::Function),
                Patience::ForRandomInput,
            ),
        };
        Self { mutant, otherwise, inputs, patience }
    }

    /// Runs its inputs on the original and on the mutant. One is shown only if they really differ, the shortest first.
    fn settle(&self, calls: &PlantedCalls<'_>) -> Result<Solved> {
        let mut inputs = Vec::from_iter(&self.inputs);
        inputs.sort_by_key(|input| input.call.len());
        let (is_random, has_switch) =
            (self.patience == Patience::ForRandomInput, calls.has_switch(self.mutant));
        for input in inputs {
            let run = |switch: Option<Switch>| -> Result<_> {
                let run = calls.run(input, switch, self.patience)?.filter(|_| has_switch);
                Ok(run.filter(|run| run.recording.broken_assumptions == 0).map(|run| run.ending))
            };
            let (Some(original), Some(changed)) = (run(None)?, run(Some(self.mutant.switch))?) else {
                if is_random {
                    continue;
                }
                return Ok(Solved::Undecided("it found an input, but the call does not compile".into()));
            };
            let is_cut_short = is_random && [&original, &changed].contains(&&InputEnding::Hung);
            // A result that varies by itself tells nothing.
            if original != changed
                && !is_cut_short
                && (original == InputEnding::Hung || run(None)?.as_ref() == Some(&original))
            {
                return Ok(Solved::Kills {
                    call: input.call.clone(),
                    original: in_words(original),
                    mutant: in_words(changed),
                });
            }
        }
        Ok(self.otherwise.clone())
    }
}

fn in_words(ending: InputEnding) -> String {
    match ending {
        InputEnding::Returned(values) => {
            match &Vec::from_iter(values.into_iter().map(|value| code(value.text)))[..] {
                [result] => format!("gives {result}"),
                [result, left @ ..] if result == "`()`" => format!("leaves {}", left.join(", ")),
                [result, left @ ..] => format!("gives {result} and leaves {}", left.join(", ")),
                [] => "exits".into(),
            }
        }
        InputEnding::Failed => "panics".into(),
        InputEnding::Hung => "does not end".into(),
    }
}

//! Asks the symbolic engine for an input that kills a survivor, or for proof that there is none.

use crate::confirm::{Confirmation, Evidence, InputEnding};
use crate::rewriting::Build;
use crate::{Engine, symbolic};
use gbt_analysis::propagation::Solved;
use gbt_model::mutation::Mutant;
use gbt_passes::PlantedEdit;
use gbt_runner::{Result, Selection};
use gbt_symbolic::{SolvedInput, SolverOptions, SolverVerdict, kill};
use std::time::Duration;

/// The time for one query. Someone is waiting for the answer.
const TIMEOUT: Duration = Duration::from_secs(3);

/// An input that kills `mutant` in the model, or else the final answer.
pub fn solve(
    engine: &Engine,
    build: &Build,
    mutant: &Mutant,
    bound: Option<usize>,
) -> Result<SolvedInput, Solved> {
    let (workspace, units) = (&engine.workspace, &build.units);
    gbt_syntax::with_stack(|| {
        let (program, defaults) = (symbolic::load(workspace, units), symbolic::options(units));
        let options = SolverOptions { timeout: TIMEOUT, bound: bound.unwrap_or(defaults.bound), ..defaults };
        match kill(&program, &mutant.file, mutant.span, &mutant.replacement, &options) {
            Ok(SolverVerdict::Found(witness)) => witness.input.map_err(|why| {
                Solved::Undecided(format!("it is not equivalent, but no call can be written: {why}"))
            }),
            Ok(SolverVerdict::Impossible(limits)) => {
                Err(Solved::Equivalent(limits.iter().map(ToString::to_string).collect()))
            }
            Ok(SolverVerdict::Unknown(why)) => Err(Solved::Undecided(why)),
            Err(error) => Err(Solved::Undecided(error.to_string())),
        }
    })
}

/// Runs `input` on the original and on `mutant`. It is shown only if they really differ.
pub fn confirm(
    engine: &Engine,
    selection: &Selection,
    mutant: &Mutant,
    input: &SolvedInput,
) -> Result<Solved> {
    engine.events.emit(crate::Event::ConfirmingKill);
    let rehearse = |edit| -> Result<_> {
        let confirmation =
            Confirmation { inputs: std::slice::from_ref(input), evidence: Evidence::Values(edit) };
        Ok(confirmation.run(engine, selection)?.pop().flatten().map(|run| run.ending))
    };
    let edit =
        PlantedEdit { file: input.home.file.clone(), span: mutant.span, text: mutant.replacement.clone() };
    let undecided = |why| Ok(Solved::Undecided(format!("it found an input, but {why}")));
    let Some(original) = rehearse(None)? else { return undecided("the call does not compile") };
    match rehearse(Some(edit))? {
        None => undecided("the call does not compile with the mutant"),
        Some(changed) if changed == original => {
            undecided("running it shows no difference in what gbt can see")
        }
        Some(changed) => Ok(Solved::Kills {
            call: input.call.clone(),
            original: in_words(original),
            mutant: in_words(changed),
        }),
    }
}

fn in_words(ending: InputEnding) -> String {
    match ending {
        InputEnding::Returned(values) => {
            match &Vec::from_iter(values.into_iter().map(|value| value.text))[..] {
                [result] => format!("gives `{result}`"),
                [result, left @ ..] if result == "()" => format!("leaves `{}`", left.join("`, `")),
                [result, left @ ..] => format!("gives `{result}` and leaves `{}`", left.join("`, `")),
                [] => "exits".into(),
            }
        }
        InputEnding::Failed => "panics".into(),
        InputEnding::Hung => "does not end".into(),
    }
}

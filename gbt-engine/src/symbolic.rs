//! Gives the symbolic engine the code that a build compiled, and reads its answers.

use crate::rewriting::{BuiltUnit, compilations};
use gbt_analysis::propagation::Solved;
use gbt_runner::{TargetKind, Workspace};
use gbt_symbolic::{Codebase, SolvedInput, SolverError, SolverOptions, SolverVerdict};

/// Reads the crates of a build. Call it, and use the result, inside [`gbt_syntax::with_stack`].
pub fn load(workspace: &Workspace, units: &[BuiltUnit]) -> Codebase {
    Codebase::load(workspace.root.as_std_path(), &compilations(&workspace.root, units))
}

/// The default options, for the profile of a build.
pub fn options(units: &[BuiltUnit]) -> SolverOptions {
    let mut tested = units.iter().filter(|unit| unit.target.kind != TargetKind::BuildScript);
    SolverOptions { overflow_checks: tested.all(|unit| unit.overflow_checks), ..SolverOptions::default() }
}

/// What a `verdict` on a mutant says before anything has run, and the input that it has found.
pub fn answer(verdict: Result<SolverVerdict, SolverError>) -> (Solved, Option<SolvedInput>) {
    let undecided = |why: String| (Solved::Undecided(why), None);
    match verdict {
        Ok(SolverVerdict::Found(witness)) => match witness.input {
            Ok(input) => {
                let why = "it found an input, but running it shows no difference in what gbt can see";
                (Solved::Undecided(why.into()), Some(input))
            }
            Err(why) => undecided(format!("it is not equivalent, but no call can be written: {why}")),
        },
        Ok(SolverVerdict::Impossible(limits)) => {
            let limits = Vec::from_iter(limits.iter().map(ToString::to_string));
            (if limits.is_empty() { Solved::Equivalent(limits) } else { Solved::NoneWithin(limits) }, None)
        }
        Ok(SolverVerdict::Unknown(why)) => undecided(why),
        Err(error) => undecided(error.to_string()),
    }
}

//! Asks the symbolic engine for an input that kills a survivor, or for proof that there is none.

use crate::context::Context;
use crate::symbolic;
use gbt_analysis::propagation::Solved;
use gbt_model::mutation::Mutant;
use gbt_runner::BuiltUnit;
use gbt_symbolic::{Options, Verdict, kill};
use std::time::Duration;

/// The time for one query. Someone is waiting for the answer.
const TIMEOUT: Duration = Duration::from_secs(3);

/// What the solver says about `mutant`, which `units` compiled, for inputs up to `bound` in size.
pub fn solve<O: Sync>(
    context: &Context,
    units: &[BuiltUnit<O>],
    mutant: &Mutant,
    bound: Option<usize>,
) -> Solved {
    let workspace = &context.workspace;
    gbt_syntax::with_stack(|| {
        let (program, defaults) = (symbolic::load(workspace, units), symbolic::options(units));
        let options = Options { timeout: TIMEOUT, bound: bound.unwrap_or(defaults.bound), ..defaults };
        match kill(&program, &mutant.file, mutant.span, &mutant.replacement, &options) {
            Ok(Verdict::Found(witness)) => match witness.input {
                Ok(input) => Solved::Kills(input.call),
                Err(why) => {
                    Solved::Undecided(format!("it is not equivalent, but no call can be written: {why}"))
                }
            },
            Ok(Verdict::Impossible(limits)) => {
                Solved::Equivalent(limits.iter().map(ToString::to_string).collect())
            }
            Ok(Verdict::Unknown(why)) => Solved::Undecided(why),
            Err(error) => Solved::Undecided(error.to_string()),
        }
    })
}

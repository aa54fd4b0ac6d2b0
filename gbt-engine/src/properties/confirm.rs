//! Runs the solver's inputs. None is shown or written before its run has done what the model says.

use crate::Engine;
use crate::{CounterOptions, Trial, TrialRun, Trials, symbolic};
use gbt_runner::Result;
use gbt_runner::Selection;
use gbt_symbolic::Input;
use std::collections::BTreeSet;

/// The inputs that compiled, came to an end and met every `assume!`, with what they did.
pub type Confirmed = Vec<(Input, TrialRun)>;

pub fn run(
    engine: &Engine,
    selection: &Selection,
    coverage: CounterOptions,
    mut inputs: Vec<Input>,
) -> Result<Confirmed> {
    let mut seen = BTreeSet::new();
    inputs.retain(|input| seen.insert((input.home.clone(), input.call.clone())));
    if inputs.is_empty() {
        return Ok(Vec::new());
    }
    let trials =
        inputs.iter().map(|input| symbolic::trial(input, &format!("let _ = {};", input.call))).collect();
    let mode = Trials { coverage, trials };
    let selection = Trial::selection(&mode.trials, &engine.workspace, selection);
    let runs = mode.run(&engine.build(&selection, &mode)?, &engine.events)?;
    let ran = inputs.into_iter().zip(runs).filter_map(|(input, run)| Some((input, run?)));
    Ok(ran.filter(|(_, run)| run.recording.broken_assumptions == 0).collect())
}

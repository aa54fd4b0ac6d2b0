//! Runs the solver's inputs. None is shown or written before its run has done what the model says.

use crate::context::Context;
use crate::error::Result;
use gbt_runner::{Coverage, Selection, TargetKind, Trial, TrialRun, Trials};
use gbt_symbolic::Input;
use std::collections::BTreeSet;

/// The inputs that compiled, came to an end and met every `assume!`, with what they did.
pub type Confirmed = Vec<(Input, TrialRun)>;

pub fn run(
    context: &Context,
    selection: &Selection,
    coverage: Coverage,
    mut inputs: Vec<Input>,
) -> Result<Confirmed> {
    let mut seen = BTreeSet::new();
    inputs.retain(|input| seen.insert((input.home.clone(), input.call.clone())));
    if inputs.is_empty() {
        return Ok(Vec::new());
    }
    let mode = Trials { coverage, trials: inputs.iter().map(trial).collect() };
    let selection = Selection {
        target_flags: target_flags(context, &mode.trials),
        test_arguments: vec![Trials::FILTER.into()],
        ..selection.clone()
    };
    let runs = mode.run(&context.build(&selection, &mode)?, &context.ui)?;
    let ran = inputs.into_iter().zip(runs).filter_map(|(input, run)| Some((input, run?)));
    Ok(ran.filter(|(_, run)| run.recording.broken_assumptions == 0).collect())
}

fn trial(input: &Input) -> Trial {
    let imports: String = input.imports.iter().map(|import| format!("use {}; ", import.internal)).collect();
    Trial {
        crate_root: input.home.crate_root.to_string_lossy().into_owned(),
        file: input.home.file.clone(),
        end: input.home.end,
        code: format!("{imports}let _ = {};", input.call),
    }
}

/// The flags that build only the targets that hold trials.
fn target_flags(context: &Context, trials: &[Trial]) -> Vec<String> {
    let roots: BTreeSet<&String> = trials.iter().map(|trial| &trial.crate_root).collect();
    let holding =
        context.workspace.targets().filter(|it| roots.contains(&context.workspace.relative(&it.root_file)));
    let flags = holding.map(|target| match target.kind {
        TargetKind::Bin => format!("--bin={}", target.name),
        TargetKind::Test => format!("--test={}", target.name),
        TargetKind::Bench => format!("--bench={}", target.name),
        TargetKind::Example => format!("--example={}", target.name),
        TargetKind::Lib | TargetKind::ProcMacro | TargetKind::BuildScript => "--lib".to_owned(),
    });
    flags.collect::<BTreeSet<_>>().into_iter().collect()
}

//! Calls that a solver proposed are compiled as unit tests, and really run.

mod probed;
mod rehearsal;

pub use probed::{TrialRun, Trials};
pub use rehearsal::{Rehearsal, Rehearsed, Sighted};

use gbt_model::Position;
use gbt_passes::{CALL_PREFIX, PlantedCall};
use gbt_runner::{Limits, RunOptions, Selection, Setting, TargetKind, Workspace};
use std::collections::BTreeSet;
use std::time::Duration;

/// A solver's input may make the code loop or allocate without end.
const LIMITS: Limits = Limits { time: Some(Duration::from_secs(10)), memory: Some(2 << 30) };

/// Statements to run inside a module of the workspace, where they can see its private items.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trial {
    /// The root file of the module's crate, relative to the workspace root.
    pub crate_root: String,
    /// The module's file, relative to the workspace root.
    pub file: String,
    /// The module's closing brace, unless it is the whole file.
    pub end: Option<Position>,
    /// The statements, on one line.
    pub code: String,
}

impl Trial {
    /// `selection`, narrowed to `trials` and the targets that hold them.
    pub fn selection(trials: &[Self], workspace: &Workspace, selection: &Selection) -> Selection {
        let roots: BTreeSet<&String> = trials.iter().map(|trial| &trial.crate_root).collect();
        let holding =
            workspace.targets().filter(|target| roots.contains(&workspace.relative(&target.root_file)));
        let flags = holding.map(|target| match target.kind {
            TargetKind::Bin => format!("--bin={}", target.name),
            TargetKind::Test => format!("--test={}", target.name),
            TargetKind::Bench => format!("--bench={}", target.name),
            TargetKind::Example => format!("--example={}", target.name),
            TargetKind::Lib | TargetKind::ProcMacro | TargetKind::BuildScript => "--lib".to_owned(),
        });
        Selection {
            target_flags: Vec::from_iter(BTreeSet::from_iter(flags)),
            test_arguments: vec![CALL_PREFIX.into()],
            ..selection.clone()
        }
    }

    fn planted(&self) -> PlantedCall {
        let Self { crate_root, file, end, code } = self.clone();
        PlantedCall { crate_root, file, end, code }
    }
}

fn run_options(trace: bool) -> RunOptions {
    let env = vec![("RUST_BACKTRACE".into(), "0".into())];
    RunOptions { env, limits: LIMITS, trace, setting: Setting::Confined, after: Vec::new() }
}

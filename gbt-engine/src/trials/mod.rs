//! Calls that a solver proposed are compiled as unit tests, and really run.

mod probed;
mod rehearsal;

pub use probed::{TrialRun, Trials};
pub use rehearsal::{Rehearsal, Rehearsed, Sighted};

use gbt_model::Position;
use gbt_rewrite::Edits;
use gbt_runner::{Limits, RunOptions, Selection, Setting, TargetKind, Unit, Workspace};
use gbt_store::files;
use gbt_syntax::Source;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::time::Duration;

/// What the name of each trial's test holds, before its index.
const PREFIX: &str = "gbt_trial_";

/// What ends each trial in the rewritten text.
const END: &str = "/*end of trial*/";

/// A solver's input may make the code loop or allocate without end.
const LIMITS: Limits = Limits { time: Some(Duration::from_secs(10)), memory: Some(2 << 30) };

/// Statements to run inside a module of the workspace, where they can see its private items.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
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
        let holding = workspace.targets().filter(|it| roots.contains(&workspace.relative(&it.root_file)));
        let flags = holding.map(|target| match target.kind {
            TargetKind::Bin => format!("--bin={}", target.name),
            TargetKind::Test => format!("--test={}", target.name),
            TargetKind::Bench => format!("--bench={}", target.name),
            TargetKind::Example => format!("--example={}", target.name),
            TargetKind::Lib | TargetKind::ProcMacro | TargetKind::BuildScript => "--lib".to_owned(),
        });
        Selection {
            target_flags: Vec::from_iter(BTreeSet::from_iter(flags)),
            test_arguments: vec![PREFIX.into()],
            ..selection.clone()
        }
    }

    fn belongs_in(&self, unit: &Unit) -> bool {
        unit.is_test && self.crate_root == files::relative(unit.workspace_root(), &unit.target.root_file)
    }

    /// Adds its test to the `edits` of its file.
    fn plant(&self, index: usize, source: &Source, edits: &mut Edits) -> Option<()> {
        // The imports serve crates that are `no_std`.
        let (imports, code) =
            ("extern crate __gbt; extern crate std; use self::std::{prelude::v1::*, vec};", &self.code);
        let module = format!("mod {PREFIX}{index} {{ {imports} #[test] fn run() {{ {code} }} }}{END}");
        match self.end {
            Some(brace) => edits.insert(source.offset(brace)?, module),
            None => edits.insert(source.text().len(), format!("\n{module}")),
        };
        Some(())
    }
}

fn read_source(unit: &Unit, file: &str) -> Option<Source> {
    std::fs::read_to_string(unit.workspace_root().join(file)).ok().map(Source::new)
}

fn run_options(trace: bool) -> RunOptions {
    let env = vec![("RUST_BACKTRACE".into(), "0".into())];
    RunOptions { env, limits: LIMITS, trace, setting: Setting::Confined, after: Vec::new() }
}

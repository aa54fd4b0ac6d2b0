//! Gives the symbolic engine the code that a build compiled, and takes its inputs back there.

use crate::Trial;
use gbt_runner::{BuiltUnit, TargetKind, Workspace};
use gbt_symbolic::{Crate, CrateKind, Input, Options, Program};

/// Reads the crates of a build, with its features. Call it, and use the result, inside [`gbt_syntax::with_stack`].
pub fn load<O>(workspace: &Workspace, units: &[BuiltUnit<O>]) -> Program {
    let mut crates: Vec<Crate> = Vec::new();
    for unit in units {
        let kind = match unit.target.kind {
            TargetKind::Lib => CrateKind::Library,
            TargetKind::Bin | TargetKind::ProcMacro => CrateKind::Binary,
            TargetKind::Test | TargetKind::Bench | TargetKind::Example => CrateKind::Test,
            TargetKind::BuildScript => continue,
        };
        let root_file = workspace.relative(&unit.target.root_file).into();
        if crates.iter().all(|it| it.root_file != root_file) {
            let (name, features) = (unit.target.crate_name(), unit.features.clone());
            crates.push(Crate { name, root_file, features, debug_assertions: unit.debug_assertions, kind });
        }
    }
    Program::load(workspace.root.as_std_path(), &crates)
}

/// The default options, for the profile of a build.
pub fn options<O>(units: &[BuiltUnit<O>]) -> Options {
    let mut tested = units.iter().filter(|unit| unit.target.kind != TargetKind::BuildScript);
    Options { overflow_checks: tested.all(|unit| unit.overflow_checks), ..Options::default() }
}

/// `statements`, run where the call of `input` can be made.
pub fn trial(input: &Input, statements: &str) -> Trial {
    let imports: String = input.imports.iter().map(|import| format!("use {}; ", import.internal)).collect();
    Trial {
        crate_root: input.home.crate_root.to_string_lossy().into_owned(),
        file: input.home.file.clone(),
        end: input.home.end,
        code: imports + statements,
    }
}

//! Gives the symbolic engine the code that a build compiled.

use crate::rewriting::BuiltUnit;
use gbt_program::{Compilation, CratePurpose};
use gbt_runner::{TargetKind, Workspace};
use gbt_symbolic::{Codebase, SolverOptions};
use gbt_syntax::Cfg;

/// Reads the crates of a build. Call it, and use the result, inside [`gbt_syntax::with_stack`].
pub fn load(workspace: &Workspace, units: &[BuiltUnit]) -> Codebase {
    Codebase::load(workspace.root.as_std_path(), &compilations(workspace, units))
}

/// How each of `units` was compiled, build scripts aside.
pub fn compilations(workspace: &Workspace, units: &[BuiltUnit]) -> Vec<Compilation> {
    let compilation = |unit: &BuiltUnit| {
        let kind = match unit.target.kind {
            TargetKind::Lib => CratePurpose::Library,
            TargetKind::Bin | TargetKind::ProcMacro => CratePurpose::Binary,
            TargetKind::Test | TargetKind::Bench | TargetKind::Example => CratePurpose::Test,
            TargetKind::BuildScript => return None,
        };
        let root_file = workspace.relative(&unit.target.root_file).into();
        Some(Compilation { name: unit.target.crate_name(), root_file, cfg: Cfg::from_lines(&unit.cfg), kind })
    };
    units.iter().filter_map(compilation).collect()
}

/// The default options, for the profile of a build.
pub fn options(units: &[BuiltUnit]) -> SolverOptions {
    let mut tested = units.iter().filter(|unit| unit.target.kind != TargetKind::BuildScript);
    SolverOptions { overflow_checks: tested.all(|unit| unit.overflow_checks), ..SolverOptions::default() }
}

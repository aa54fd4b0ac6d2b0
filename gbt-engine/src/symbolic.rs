//! Gives the symbolic engine the code that a build compiled.

use crate::rewriting::{BuiltUnit, compilations};
use gbt_runner::{TargetKind, Workspace};
use gbt_symbolic::{Codebase, SolverOptions};

/// Reads the crates of a build. Call it, and use the result, inside [`gbt_syntax::with_stack`].
pub fn load(workspace: &Workspace, units: &[BuiltUnit]) -> Codebase {
    Codebase::load(workspace.root.as_std_path(), &compilations(&workspace.root, units))
}

/// The default options, for the profile of a build.
pub fn options(units: &[BuiltUnit]) -> SolverOptions {
    let mut tested = units.iter().filter(|unit| unit.target.kind != TargetKind::BuildScript);
    SolverOptions { overflow_checks: tested.all(|unit| unit.overflow_checks), ..SolverOptions::default() }
}

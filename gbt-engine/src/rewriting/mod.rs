//! Builds whose members are rewritten by a [`Recipe`]: what the runner is told, and the compiler wrapper's part.

mod compiler;
mod unseen;
mod wrapper;

pub(crate) use compiler::with_callers;
pub(crate) use unseen::UNSEEN;
pub(crate) use wrapper::compile;

use camino::Utf8Path;
use gbt_model::RuntimePart;
use gbt_model::mutation::Mutant;
use gbt_model::switches::LOG_VAR;
use gbt_passes::{CrateFindings, Recipe};
use gbt_program::{Compilation, CratePurpose, Program};
use gbt_runner::{Error, Instrumentation, Package, Result, Target, TargetKind, Workspace};
use gbt_syntax::Cfg;
use std::collections::BTreeSet;

/// A finished build.
pub type Build = gbt_runner::Build<CrateFindings>;

/// One compilation in it.
pub type BuiltUnit = gbt_runner::BuiltUnit<CrateFindings>;

/// Whether `mutant` can be turned on in every copy of its code that `build` has.
pub(crate) fn has_switch(build: &Build, mutant: &Mutant) -> bool {
    let found = || build.units.iter().filter_map(|unit| Some(&unit.output.as_ref()?.mutants));
    found().any(|found| {
        found.viable.iter().any(|viable| viable.id == mutant.id) && !found.switchless.contains(&mutant.id)
    }) && !found().any(|found| found.left_out.contains(&mutant.id))
}

/// How a build of `workspace` with `recipe` differs from Cargo's own.
pub(crate) fn instrumentation(recipe: &Recipe, workspace: &Workspace) -> Result<Instrumentation> {
    Ok(Instrumentation {
        folder: recipe.folder(),
        orders: serde_json::to_string(recipe).map_err(|error| Error::Invalid(error.to_string()))?,
        runtime: recipe.runtime(),
        backtraces: recipe.counters().is_some(),
        variables: recipe.variables(),
        log_variable: (recipe.runtime().parts.last() == Some(&RuntimePart::Mutation)).then_some(LOG_VAR),
        without_std: members_without_std(workspace),
    })
}

/// How each of `units` was compiled, build scripts aside.
pub(crate) fn compilations(root: &Utf8Path, units: &[BuiltUnit]) -> Vec<Compilation> {
    let tested = units.iter().filter(|unit| unit.target.kind != TargetKind::BuildScript);
    tested.map(|unit| compilation(root, &unit.target, &unit.cfg)).collect()
}

/// Reads and parses `target`, of the workspace at `root`, as it is compiled under `cfg`. Call this inside
/// [`gbt_syntax::with_stack`].
pub(crate) fn load_program(root: &Utf8Path, target: &Target, cfg: Cfg) -> Program {
    // If a link leads to the workspace, `..` from there misses a member that lies beside it.
    let absolute =
        Compilation { root_file: target.root_file.clone().into(), cfg, ..compilation(root, target, &[]) };
    Program::of(absolute, root.as_std_path(), |path| std::fs::read_to_string(path))
}

fn compilation(root: &Utf8Path, target: &Target, cfg: &[String]) -> Compilation {
    let kind = match target.kind {
        TargetKind::Lib => CratePurpose::Library,
        TargetKind::Bin | TargetKind::ProcMacro | TargetKind::BuildScript => CratePurpose::Binary,
        TargetKind::Test | TargetKind::Bench | TargetKind::Example => CratePurpose::Test,
    };
    let root_file = gbt_store::files::relative(root, &target.root_file).into();
    Compilation { name: target.crate_name(), root_file, cfg: Cfg::from_lines(cfg), kind }
}

/// The members that have a program without std, and the members that those depend on.
fn members_without_std(workspace: &Workspace) -> BTreeSet<String> {
    let lacks_std = |target: &Target| {
        let root = || std::fs::read_to_string(&target.root_file).unwrap_or_default();
        target.is_linked && gbt_program::may_lack_std(root())
    };
    let has_program = |package: &&Package| package.targets.iter().any(lacks_std);
    let programs = workspace.packages.iter().filter(has_program);
    Package::closure(&workspace.packages, programs, |found, other| found.dependencies.contains(&other.name))
}

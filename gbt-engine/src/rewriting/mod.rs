//! Builds whose members are rewritten by a [`Recipe`]: what the runner is told, and the compiler wrapper's part.

mod compiler;
mod unseen;
mod wrapper;

pub(crate) use unseen::UNSEEN;
pub(crate) use wrapper::compile;

use camino::Utf8Path;
use gbt_passes::{CrateFindings, Recipe};
use gbt_program::Program;
use gbt_runner::{Error, Instrumentation, Package, Result, Target, Workspace};
use gbt_syntax::Cfg;
use std::collections::BTreeSet;

/// A finished build.
pub type Build = gbt_runner::Build<CrateFindings>;

/// One compilation in it.
pub type BuiltUnit = gbt_runner::BuiltUnit<CrateFindings>;

/// The options of a feature, which stand for a list of passes.
pub trait Passes {
    /// The list.
    fn recipe(&self) -> Recipe;
}

/// How a build of `workspace` with `recipe` differs from Cargo's own.
pub(crate) fn instrumentation(recipe: &Recipe, workspace: &Workspace) -> Result<Instrumentation> {
    Ok(Instrumentation {
        folder: recipe.folder(),
        orders: serde_json::to_string(recipe).map_err(|error| Error::Invalid(error.to_string()))?,
        runtime: recipe.runtime(),
        backtraces: recipe.counters().is_some(),
        variables: recipe.variables(),
        without_std: members_without_std(workspace),
    })
}

/// Reads and parses `target`, of the workspace at `root`, as it is compiled under `cfg`. Call this inside
/// [`gbt_syntax::with_stack`].
pub(crate) fn load_program(root: &Utf8Path, target: &Target, cfg: &[String]) -> Program {
    Program::read(
        target.root_file.as_std_path(),
        root.as_std_path(),
        &target.crate_name(),
        &Cfg::from_lines(cfg),
    )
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

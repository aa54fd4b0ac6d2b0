//! The compiler wrapper. Cargo runs it in place of rustc for the workspace's members.

pub(crate) mod arguments;
mod attempt;
mod dep_info;
mod history;
mod shadow;
mod unit;

pub(crate) use arguments::expand_arguments;
pub use attempt::{RustcAttempt, ShadowCompiler};
pub use unit::Unit;

use crate::build::BuildPlan;
use crate::helper::{delegate, is_nested};
use crate::{Error, Result};
use camino::Utf8Path;
use std::ffi::OsString;
use std::process::{Command, ExitCode};

/// Plays the wrapper. `command_line` is the compiler and its arguments.
pub(crate) fn run(
    build_dir: &Utf8Path,
    command_line: Vec<OsString>,
    compile: fn(Unit) -> Result<ExitCode>,
) -> Result<ExitCode> {
    let plan = BuildPlan::load(build_dir)?;
    let Some((rustc, arguments)) = command_line.split_first() else {
        return Err(Error::Invalid("only Cargo should run gbt's compiler wrapper".into()));
    };
    let compiler =
        plan.toolchain.workspace_wrapper.clone().into_iter().chain([rustc.to_string_lossy().into()]);
    let compiler: Vec<String> = compiler.collect();
    match Unit::recognize(plan, compiler.clone(), expand_arguments(arguments)?).filter(|_| !is_nested()) {
        Some(unit) if unit.plan.spares(&unit.target, unit.is_test) => unit.pass_over(),
        Some(unit) => compile(unit.prepare()?),
        None => delegate(Command::new(&compiler[0]).args(&compiler[1..]).args(arguments)),
    }
}

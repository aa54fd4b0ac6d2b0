//! The compiler wrapper. Cargo runs it in place of rustc for the workspace's members.

pub(crate) mod arguments;
mod attempt;
mod dep_info;
mod diagnostics;
mod shadow;
mod unit;

pub(crate) use arguments::expand_arguments;
pub use unit::Unit;

use crate::build::{Outputs, Plan, UnitRecord, is_nested};
use crate::helper::delegate;
use crate::{Error, Mode, Registered, Result, Rewriter, TargetKind};
use attempt::Attempts;
use camino::Utf8Path;
use std::ffi::OsString;
use std::process::{Command, ExitCode};

/// Plays the wrapper. `command_line` is the compiler and its arguments.
pub(crate) fn run(
    build_dir: &Utf8Path,
    command_line: Vec<OsString>,
    modes: &[Registered],
) -> Result<ExitCode> {
    let plan = Plan::load(build_dir)?;
    let Some((rustc, arguments)) = command_line.split_first() else {
        return Err(Error::Invalid("only Cargo should run gbt's compiler wrapper".into()));
    };
    let Some(mode) = modes.iter().find(|mode| mode.name == plan.mode) else {
        return Err(Error::Invalid(format!("the mode `{}` is not registered", plan.mode)));
    };
    let compiler =
        plan.toolchain.workspace_wrapper.clone().into_iter().chain([rustc.to_string_lossy().into()]);
    let compiler: Vec<String> = compiler.collect();
    match Unit::recognize(plan, compiler.clone(), expand_arguments(arguments)?).filter(|_| !is_nested()) {
        Some(unit) => (mode.compile)(unit),
        None => delegate(Command::new(&compiler[0]).args(&compiler[1..]).args(arguments)),
    }
}

/// Compiles `unit` in the mode `M`.
pub(crate) fn compile<M: Mode>(mut unit: Unit) -> Result<ExitCode> {
    if M::BACKTRACES {
        unit.keep_only_line_tables();
    } else {
        unit.drop_debug_information();
    }
    unit.skip_first_incremental();
    gbt_syntax::with_stack(move || {
        let mode: M =
            serde_json::from_str(&unit.plan.options).map_err(|it| Error::Invalid(it.to_string()))?;
        // Doctests and crates outside the workspace look for the runtime among the other dependencies.
        if unit.can_link_runtime() && matches!(unit.target.kind, TargetKind::Lib | TargetKind::ProcMacro) {
            unit.plan.runtime.link_into(&unit.out_dir)?;
        }
        let runs_in_compiler = unit.target.kind == TargetKind::ProcMacro && !unit.is_test;
        let wanted = mode.rewrites(unit.target.kind) && !runs_in_compiler && unit.can_link_runtime();
        let mut rewriter = wanted.then(|| mode.rewriter(&unit)).transpose()?;
        let attempts = match &mut rewriter {
            // A rewriter gives up on what it has rewritten, so it has to do that first.
            Some(rewriter) if unit.lacks_std() => {
                rewriter.rewrite();
                Attempts::Failed("it is part of a program without std".into())
            }
            Some(rewriter) => attempt::compile_rewritten(&unit, rewriter)?,
            None => Attempts::NothingRewritten,
        };
        if !matches!(attempts, Attempts::Compiled) {
            // A rewritten macro of another member can bring probes into any crate.
            let runtime =
                if unit.can_link_runtime() { unit.plan.runtime.search_arguments() } else { Vec::new() };
            let exit = delegate(unit.command(&unit.arguments).args(runtime))?;
            if exit != ExitCode::SUCCESS {
                return Ok(exit);
            }
        }
        dep_info::redirect(&unit.dep_info(), &unit.shadow_root())?;
        let rewritten = if let Attempts::Failed(reason) = attempts { Err(reason) } else { Ok(()) };
        let output = rewriter.map(|rewriter| rewriter.finish(rewritten));
        let (inputs, search_paths, lacks_std) = (unit.inputs()?, unit.search_paths(), unit.lacks_std());
        let outputs = Outputs { folder: unit.out_dir.clone(), stem: unit.stem.clone() };
        let cfg = if unit.target.kind == TargetKind::BuildScript { Vec::new() } else { unit.cfg_lines()? };
        UnitRecord { inputs, cfg, search_paths, lacks_std, output }.save(
            &unit.plan,
            &unit.target,
            &outputs,
        )?;
        Ok(ExitCode::SUCCESS)
    })
}

//! What the compiler wrapper does with each of the members' crates.

use super::compiler::{descriptions, drive, name_of};
use super::{load_program, unseen};
use gbt_model::SkipReason;
use gbt_passes::{CrateFindings, CrateRole, Driver, Hindsight, Recipe, Rewriting, RewrittenCrate};
use gbt_program::Program;
use gbt_runner::{Result, RustcAttempt, TargetKind, Unit};
use std::process::ExitCode;

/// Compiles `unit`, rewritten as the build's recipe says, and records what was learnt.
pub(crate) fn compile(mut unit: Unit) -> Result<ExitCode> {
    let recipe: Recipe = unit.orders()?;
    if recipe.opens(test_root(&unit).as_deref()) {
        unit.make_library()?;
    }
    // rustc tells its `cfg` only if the root file parses. If not, its errors on the original are the ones to show.
    if let Some(role) = role_of(&unit, &recipe).filter(|role| recipe.rewrites(*role) && unit.cfg().is_ok()) {
        return gbt_syntax::with_stack(move || compile_rewritten(&unit, &recipe, role));
    }
    let exit = unit.compile_original()?;
    if exit == ExitCode::SUCCESS {
        unit.record(inputs(&unit)?, None::<CrateFindings>)?;
    }
    Ok(exit)
}

fn test_root(unit: &Unit) -> Option<String> {
    unit.is_test.then(|| gbt_store::files::relative(unit.workspace_root(), &unit.target.root_file))
}

/// What `unit` is for, unless it runs during the build, where `recipe` has nothing to learn.
fn role_of(unit: &Unit, recipe: &Recipe) -> Option<CrateRole> {
    match unit.target.kind {
        _ if !unit.can_link_runtime() => None,
        TargetKind::Lib | TargetKind::Bin => Some(CrateRole::Product),
        TargetKind::ProcMacro => {
            (unit.is_test || recipe.counters().is_some()).then_some(CrateRole::ProcMacro)
        }
        TargetKind::Test | TargetKind::Bench | TargetKind::Example => Some(CrateRole::TestCode),
        TargetKind::BuildScript => None,
    }
}

fn compile_rewritten(unit: &Unit, recipe: &Recipe, role: CrateRole) -> Result<ExitCode> {
    let test_root = test_root(unit);
    let (has_constants, test_root) = (unit.has_constants(), test_root.as_deref());
    let program = if recipe.reads(role, test_root) {
        load(unit, role, recipe.skips(role))?
    } else {
        Program::default()
    };
    let earlier = recipe.learns().then(|| unit.earlier_output::<CrateFindings>());
    let hindsight = earlier.as_ref().map(|earlier| Hindsight {
        lessons: earlier.as_ref().map(|earlier| &earlier.mutants.lessons[..]),
        surroundings: unit.surroundings(|theirs: CrateFindings| theirs.mutants.interface),
    });
    let mut driver =
        Driver::new(recipe, RewrittenCrate { program: &program, has_constants, role, test_root, hindsight });
    let (rewriting, attempt) = match unit.lacks_std() {
        true => (Rewriting::Failed("it is part of a program without std".into()), None),
        false => drive(&mut driver, unit)?,
    };
    let exit = if rewriting == Rewriting::Compiled { ExitCode::SUCCESS } else { unit.compile_original()? };
    if exit == ExitCode::SUCCESS {
        let (mut findings, inputs) = (driver.finish(rewriting, &|| descriptions(unit)), inputs(unit)?);
        if role != CrateRole::TestCode && recipe.counters().is_some_and(|options| !options.annotated) {
            findings.counted.sites.skipped.extend(unseen::files(unit, &program, &inputs)?);
        }
        unit.record(inputs, Some(findings))?;
    }
    // This starts the crates that depend on it, which read its record.
    attempt.iter().for_each(RustcAttempt::publish);
    Ok(exit)
}

/// The source of `unit`. Its functions are marked as skipped if there is a `reason`, or a setting leaves their file out.
fn load(unit: &Unit, role: CrateRole, reason: Option<SkipReason>) -> Result<Program> {
    let mut program =
        load_program(unit.workspace_root(), &unit.target, gbt_syntax::Cfg::from_lines(unit.cfg()?));
    for file in &mut program.files {
        if let Some(reason) =
            reason.clone().or(unit.is_excluded(&file.context.file).then_some(SkipReason::Setting))
        {
            file.functions.iter_mut().for_each(|function| function.skip = Some(reason.clone()));
        }
    }
    if role != CrateRole::TestCode {
        program.linked_macros = linked_macros(unit);
    }
    Ok(program)
}

fn inputs(unit: &Unit) -> Result<Vec<String>> {
    Ok(unit.inputs()?.iter().map(|path| name_of(unit, path)).collect())
}

/// The text of the files in which the members that `unit` depends on may define macros for it.
fn linked_macros(unit: &Unit) -> Vec<String> {
    let mut pending = Vec::from_iter(
        unit.member_dependencies().filter_map(|target| Some(target.root_file.parent()?.to_owned())),
    );
    let mut texts = Vec::new();
    while let Some(path) = pending.pop() {
        if path.extension() == Some("rs") {
            let exports = |text: &String| text.contains("macro_export") || text.contains("#[proc_macro]");
            texts.extend(std::fs::read_to_string(&path).ok().filter(exports));
        } else if !path.is_symlink() && !path.join("CACHEDIR.TAG").exists() {
            pending.extend(gbt_store::files::entries(&path));
        }
    }
    texts
}

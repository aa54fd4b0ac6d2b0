//! Compiling rewritten code, and asking for less of it until it compiles.

use super::arguments::without;
use super::shadow::Shadow;
use super::{Unit, dep_info, diagnostics};
use crate::{CompileError, ErrorSpan, IoContext, Result, Rewriter, RewrittenFile};
use camino::{Utf8Path, Utf8PathBuf};
use gbt_store::files;
use std::collections::BTreeSet;
use std::io::Write;
use std::process::Output;

/// The most compilations of one crate. Each round reports all the errors of one compiler pass.
const MAX_ROUNDS: usize = 40;

const NO_LINTS: &str = "--cap-lints=allow";
const DENIED_LINTS_ONLY: &str = "-Awarnings";

/// What came of the attempts.
pub enum Attempts {
    /// Rewritten code compiled.
    Compiled,
    /// There was nothing, or nothing left, to rewrite.
    NothingRewritten,
    /// No rewriting compiled; the last error.
    Failed(String),
}

pub fn compile_rewritten(unit: &Unit, rewriter: &mut impl Rewriter) -> Result<Attempts> {
    let mut shadow = Shadow::new(unit.shadow_root())?;
    let (mut written, mut reason) = (Vec::new(), String::new());
    let mut lints = if rewriter.keeps_denied_lints() { DENIED_LINTS_ONLY } else { NO_LINTS };
    for _ in 0..MAX_ROUNDS {
        let files = rewriter.rewrite();
        if files.is_empty() {
            return Ok(Attempts::NothingRewritten);
        }
        written.iter().try_for_each(|path: &Utf8PathBuf| shadow.restore(path))?;
        written = files.iter().map(|it| files::normalize(&unit.plan.root.join(&it.file))).collect();
        written.iter().zip(&files).try_for_each(|(path, file)| shadow.write(path, &file.text))?;
        let mut extra = rewriter.rustc_arguments();
        extra.push(lints.into());
        let errors = match attempt(unit, &mut shadow, &files, &extra)? {
            Ok(output) => {
                rewriter.warned(&diagnostics_in(unit, &shadow, &output));
                // Cargo learns from these lines that the crate is ready, so they had to wait until now.
                _ = std::io::stdout().write_all(&output.stdout);
                let text = String::from_utf8_lossy(&output.stderr);
                for line in text.lines().filter(|line| !line.starts_with(r#"{"$message_type":"diagnostic""#))
                {
                    _ = writeln!(std::io::stderr(), "{line}");
                }
                return Ok(Attempts::Compiled);
            }
            Err(errors) => errors,
        };
        reason = errors.first().map_or("the compiler crashed", |error| &error.message).to_owned();
        if lints != NO_LINTS && errors.iter().any(is_lint) {
            // Only the original can tell whether the user's code or a probe offends.
            if !original_passes_checks(unit)? {
                break;
            }
            lints = NO_LINTS;
        } else if errors.is_empty() || !rewriter.retreat(&errors) {
            break;
        }
    }
    Ok(Attempts::Failed(reason))
}

fn is_lint(error: &CompileError) -> bool {
    error.code.as_ref().is_some_and(|code| !code.starts_with('E'))
}

fn original_passes_checks(unit: &Unit) -> Result<bool> {
    let mut check = unit.command(&without(&unit.arguments, &["--emit", "--out-dir"]));
    check.args(["--emit=metadata", "--out-dir"]).arg(unit.shadow_root().with_extension("check"));
    let output = check.args(unit.plan.runtime.search_arguments()).output();
    Ok(output.context("run", &unit.compiler[0])?.status.success())
}

pub fn compiles(unit: &Unit, files: &[RewrittenFile]) -> Result<bool> {
    let mut shadow = Shadow::new(unit.shadow_root().with_extension("trial"))?;
    for file in files {
        shadow.write(&files::normalize(&unit.plan.root.join(&file.file)), &file.text)?;
    }
    Ok(attempt(unit, &mut shadow, files, &[NO_LINTS.into()])?.is_ok())
}

fn attempt(
    unit: &Unit,
    shadow: &mut Shadow,
    files: &[RewrittenFile],
    extra: &[String],
) -> Result<Result<Output, Vec<CompileError>>> {
    shadow.open(&unit.folder)?;
    shadow.open(unit.target.root_file.parent().unwrap_or(&unit.folder))?;
    loop {
        let output = run_compiler(unit, shadow, extra)?;
        if !output.status.success() {
            keep_for_debugging(unit, files, &String::from_utf8_lossy(&output.stderr));
            return Ok(Err(diagnostics_in(unit, shadow, &output)));
        }
        let inputs = dep_info::inputs(&unit.dep_info())?;
        let bypassed = bypassed(unit, shadow, files, &inputs);
        if bypassed.is_empty() {
            return Ok(Ok(output));
        }
        // A `..` after a linked folder leads out of the tree. Making that folder real mends it.
        let mut opened = false;
        for folder in inputs.iter().filter(|path| path.is_relative()).filter_map(|path| path.parent()) {
            opened |= shadow.open(&unit.folder.join(folder))?;
        }
        if !opened {
            return Ok(Err(bypassed));
        }
    }
}

fn diagnostics_in(unit: &Unit, shadow: &Shadow, output: &Output) -> Vec<CompileError> {
    let original = |path: &str| unit.folder.join(path.strip_prefix(shadow.root().as_str()).unwrap_or(path));
    let locate = |path: &str| unit.name_of(&original(path));
    diagnostics::errors(&String::from_utf8_lossy(&output.stderr), output.status.success(), locate)
}

fn run_compiler(unit: &Unit, shadow: &Shadow, extra: &[String]) -> Result<Output> {
    let mut arguments = unit.arguments.clone();
    let root_file = Utf8Path::new(&unit.arguments[unit.root_argument]);
    if root_file.is_absolute() {
        arguments[unit.root_argument] = shadow.path(root_file).into();
    }
    let mut arguments = without(&arguments, &["--cap-lints"]);
    arguments.push(format!("--remap-path-prefix={}=/", shadow.root()));
    arguments.extend(unit.plan.runtime.arguments());
    arguments.extend_from_slice(extra);
    // In the shadow of Cargo's folder, relative paths keep their spelling, in `file!()` as in panics.
    unit.command(&arguments).current_dir(shadow.path(&unit.folder)).output().context("run", &unit.compiler[0])
}

/// An error for each rewritten file whose original the compiler read instead. Its code would look as if it
/// never ran.
fn bypassed(
    unit: &Unit,
    shadow: &Shadow,
    files: &[RewrittenFile],
    inputs: &[Utf8PathBuf],
) -> Vec<CompileError> {
    let folder = shadow.path(&unit.folder);
    let read: BTreeSet<_> = inputs.iter().filter_map(|path| folder.join(path).canonicalize().ok()).collect();
    let was_read = |path: Utf8PathBuf| path.canonicalize().is_ok_and(|path| read.contains(&path));
    let bypassed = files.iter().filter(|file| {
        let original = files::normalize(&unit.plan.root.join(&file.file));
        !was_read(shadow.path(&original)) && was_read(original)
    });
    bypassed
        .map(|file| CompileError {
            message: "the file is named by an absolute path".into(),
            code: None,
            spans: vec![ErrorSpan { file: file.file.clone(), bytes: 0..file.text.len(), primary: true }],
        })
        .collect()
}

/// With `GBT_KEEP_FAILED` set, keeps each failed attempt's text and errors in the folder that it names.
fn keep_for_debugging(unit: &Unit, files: &[RewrittenFile], errors: &str) {
    let Ok(base) = std::env::var("GBT_KEEP_FAILED") else { return };
    let mut folders = (1..).map(|round| Utf8PathBuf::from(format!("{base}/{}-{round}", unit.stem)));
    let Some(folder) = folders.find(|folder| !folder.exists()) else { return };
    _ = std::fs::create_dir_all(&folder);
    let rendered = errors.lines().filter_map(|line| serde_json::from_str::<serde_json::Value>(line).ok());
    let rendered: String = rendered.filter_map(|it| Some(it["rendered"].as_str()?.to_owned())).collect();
    _ = std::fs::write(folder.join("errors.txt"), rendered);
    for file in files {
        _ = std::fs::write(folder.join(file.file.replace('/', "-")), &file.text);
    }
}

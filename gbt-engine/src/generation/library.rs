//! The library under test, and compiling and running further programs against it.

use crate::rewriting::{Build, load_program, with_callers};
use camino::{Utf8Path, Utf8PathBuf};
use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel};
use gbt_model::ContentHash;
use gbt_program::Program;
use gbt_runner::{
    Confinement, Error, Exit, Finished, IoContext, Launch, Limits, Needs, Result, Target, Task, Testbed,
    Transcript, run_tool,
};
use gbt_store::files;
use std::collections::BTreeSet;
use std::fs;
use std::time::Duration;

/// The limits of one run of the generated tests, each of which took far less in the harness.
const TEST_LIMITS: Limits = Limits { time: Some(Duration::from_secs(60)), memory: Some(4 << 30) };

/// The threads of each run of the generated tests. Tests that share a static fail only in some orders.
const RERUNS: [usize; 4] = [1, 4, 8, 16];

/// A compiled library with probes.
pub struct Library<'a> {
    build: &'a Build,
    pub target: &'a Target,
    rlib: &'a Utf8Path,
    cfg: &'a [String],
}

/// A compiler error in a generated program.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LineError {
    /// The line, from 1; or 0 if the error names none.
    pub line: usize,
    pub message: String,
}

impl<'a> Library<'a> {
    /// The library of `package`, if `build` compiled it for others to link.
    pub fn find(build: &'a Build, package: &str) -> Option<Self> {
        build.units.iter().filter(|unit| unit.target.package == package && !unit.is_test).find_map(|unit| {
            let rlib = unit.artifacts.iter().find(|file| file.extension() == Some("rlib"))?;
            Some(Self { build, target: &unit.target, rlib, cfg: &unit.cfg })
        })
    }

    /// Reads and parses it, as it was compiled. Call this inside [`gbt_syntax::with_stack`].
    pub fn load(&self) -> Program {
        load_program(&self.build.workspace.root, self.target, self.cfg)
    }

    /// Compiles a harness, unless the last one was the same.
    pub fn compile_harness(&self, text: &str) -> Result<Result<Utf8PathBuf, Vec<LineError>>> {
        let folder = self.build.folder().join("harness");
        let key = ContentHash::of(format!("{text} {} {:?}", self.rlib, files::stamp(self.rlib)));
        let kept = folder.join(format!("harness-{key}"));
        if !kept.exists() {
            let compiled = match self.compile("harness", text, &["--edition=2021"])? {
                Ok(compiled) => compiled,
                errors => return Ok(errors),
            };
            files::empty_folder(&folder)?;
            fs::rename(&compiled, &kept).context("create", &kept)?;
        }
        Ok(Ok(kept))
    }

    /// Compiles a file of tests, in the library's edition.
    pub fn compile_tests(&self, text: &str) -> Result<Result<Utf8PathBuf, Vec<LineError>>> {
        self.compile("generated", text, &["--test", &format!("--edition={}", self.target.edition)])
    }

    fn compile(&self, name: &str, text: &str, flags: &[&str]) -> Result<Result<Utf8PathBuf, Vec<LineError>>> {
        let program = self.build.scratch_dir().join(name);
        let source = program.with_extension("rs");
        fs::write(&source, text).context("write", &source)?;
        let mut rustc = self.build.rustc();
        rustc.args(flags).args([
            "--error-format=json",
            "--cap-lints=allow",
            "-Cdebuginfo=0",
            "-Ccodegen-units=2",
        ]);
        rustc.arg(format!("--crate-name=gbt_{name}")).arg(format!(
            "--extern={}={}",
            self.target.crate_name(),
            self.rlib
        ));
        rustc.args(["-o", program.as_str(), source.as_str()]).current_dir(&self.build.workspace.root);
        let Finished { exit, output: printed, .. } = run_tool(rustc, &self.testbed().token)?;
        if exit == Exit::Code(0) {
            return Ok(Ok(program));
        }
        let errors: Vec<LineError> =
            printed.lines().filter_map(|line| line_error(line, source.as_str())).collect();
        if errors.is_empty() {
            Err(Error::Invalid(format!("rustc failed on {source}:\n{printed}")))
        } else {
            Ok(Err(errors))
        }
    }

    pub(super) fn testbed(&self) -> &'a Testbed {
        &self.build.testbed
    }

    /// Those of the tests `names` in `program` that pass every time: all in one process, as `cargo test` runs them.
    pub fn steady_tests(&self, program: &Utf8Path, mut names: BTreeSet<String>) -> Result<BTreeSet<String>> {
        let mut reruns = RERUNS.iter();
        while let Some(threads) = reruns.next().filter(|_| !names.is_empty()) {
            let count = names.len();
            names = match self.passing(program, &names, *threads)? {
                Some(passed) => passed,
                None => self.passing_alone(program, names)?,
            };
            // Without the tests that failed, the rest meet another state.
            if names.len() < count {
                reruns = RERUNS.iter();
            }
        }
        Ok(names)
    }

    /// The tests that pass, unless the process did not get to the end.
    fn passing(
        &self,
        program: &Utf8Path,
        names: &BTreeSet<String>,
        threads: usize,
    ) -> Result<Option<BTreeSet<String>>> {
        let options = ["--exact", "--color=never", "--format=terse", &format!("--test-threads={threads}")];
        let arguments = options.map(String::from).into_iter().chain(names.iter().cloned()).collect();
        let run = self.testbed().launcher.run(&generated(program, arguments, TEST_LIMITS))?;
        let Some(failed) = Transcript(&run.output).failed() else { return Ok(None) };
        Ok(Some(names.iter().filter(|name| !failed.contains(&name.as_str())).cloned().collect()))
    }

    fn passing_alone(&self, program: &Utf8Path, names: BTreeSet<String>) -> Result<BTreeSet<String>> {
        let mut passed = BTreeSet::new();
        for name in &names {
            passed.extend(self.passing(program, &BTreeSet::from([name.clone()]), 1)?.unwrap_or_default());
        }
        // If each passes alone, they end the process only together, and nothing says which to keep.
        Ok(if passed.len() == names.len() { BTreeSet::new() } else { passed })
    }
}

/// The launch of a program that makes generated calls.
pub(super) fn generated(path: &Utf8Path, arguments: Vec<String>, limits: Limits) -> Launch<'_> {
    Launch {
        env: vec![("RUST_BACKTRACE", "0".into())],
        limits,
        confinement: Confinement::Confined(Needs::NOTHING),
        ..Launch::of(Task::Program { path, arguments })
    }
}

/// The error on one line of rustc's JSON, placed in `file` even if a macro from elsewhere holds it.
fn line_error(json: &str, file: &str) -> Option<LineError> {
    let error: Diagnostic = serde_json::from_str(json).ok()?;
    if error.level != DiagnosticLevel::Error || error.message.starts_with("aborting due to") {
        return None;
    }
    let primary = error.spans.iter().find(|span| span.is_primary);
    let mut callers = primary.into_iter().flat_map(with_callers);
    let line = callers.find(|span| span.file_name == file).map_or(0, |span| span.line_start);
    Some(LineError { line, message: error.message })
}

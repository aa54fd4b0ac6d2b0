//! The library under test, and compiling and running further programs against it.

use crate::Engine;
use crate::rewriting::{Build, load_program, with_callers};
use camino::{Utf8Path, Utf8PathBuf};
use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel};
use gbt_model::ContentHash;
use gbt_passes::Recipe;
use gbt_program::Program;
use gbt_runner::{
    Confinement, Error, Exit, Finished, IoContext, Launch, Limits, Needs, Package, Result, Selection, Target,
    TargetKind, Task, Testbed, Transcript, run_tool,
};
use gbt_search::{Api, Harness, INSIDE_CRATE};
use gbt_store::files;
use gbt_syntax::Cfg;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

/// The limits of one run of the generated tests, each of which took far less in the harness.
const TEST_LIMITS: Limits = Limits { time: Some(Duration::from_secs(60)), memory: Some(4 << 30) };

/// The threads of each run of the generated tests. Tests that share a static fail only in some orders.
const RERUNS: [usize; 4] = [1, 4, 8, 16];

/// The most times that a harness is cut down. The compiler reports all the errors of one phase at once, so more would be one fault.
const MOST_ROUNDS: usize = 24;

/// A build in which a package's library is compiled for others to link.
pub struct Library {
    pub build: Arc<Build>,
    pub target: Target,
    /// Whether generated calls are killed if they try to reach outside their process.
    pub is_sealed: bool,
    rlib: Utf8PathBuf,
    cfg: Vec<String>,
    /// What Cargo takes for its unit tests, if it was made of those.
    executable: Option<Utf8PathBuf>,
}

/// What the compiler has against a line of a generated program.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LineError {
    /// The line, from 1; or 0 if the error names none.
    pub line: usize,
    pub message: String,
    /// The lint, if it is only a warning.
    pub lint: Option<String>,
}

impl Library {
    /// Builds the library of `package` with `recipe`, unless the `earlier` build has done so.
    pub fn build(
        engine: &Engine,
        package: &Package,
        selection: &Selection,
        recipe: &Recipe,
        earlier: Option<Build>,
    ) -> Result<Self> {
        // `--doc` is the one way to have `cargo test` build a library, and nothing else, for others to link.
        let alone =
            Selection { target_flags: vec!["--doc".into()], test_arguments: Vec::new(), ..selection.clone() };
        let build = earlier
            .filter(|build| build.rustc(&package.name).is_some())
            .map_or_else(|| engine.build(&alone, recipe), Ok)?;
        let mut units =
            build.units.iter().filter(|unit| unit.target.package == package.name && !unit.is_test);
        let found = units.find_map(|unit| {
            let rlib = unit.artifacts.iter().find(|file| file.extension() == Some("rlib"))?;
            Some((unit.target.clone(), rlib.clone(), unit.cfg.clone()))
        });
        let (target, rlib, cfg) = found.ok_or_else(|| unlinkable(&package.name))?;
        Ok(Self { build: Arc::new(build), target, is_sealed: false, rlib, cfg, executable: None })
    }

    /// The library that `build` has made of the unit tests of `target`.
    pub fn inside(build: Arc<Build>, target: &Target) -> Result<Self> {
        let unit = build.units.iter().find(|unit| unit.target == *target && unit.is_test);
        let found = unit.and_then(|unit| Some((build.rustc_beside(unit.executable.as_ref()?, &[])?.1, unit)));
        let (rlib, unit) = found
            .ok_or_else(|| Error::invalid(format!("the unit tests of {} were not built", target.label())))?;
        let (cfg, executable) = (unit.cfg.clone(), unit.executable.clone());
        Ok(Self { build, target: target.clone(), is_sealed: false, rlib, cfg, executable })
    }

    pub fn is_inside(&self) -> bool {
        self.executable.is_some()
    }

    fn rustc(&self) -> Option<Command> {
        let Some(executable) = &self.executable else { return self.build.rustc(&self.target.package) };
        // A program may have the name of its package's library.
        let names = [INSIDE_CRATE, &self.target.crate_name()];
        Some(
            self.build
                .rustc_beside(executable, &names[..if self.target.kind == TargetKind::Lib { 2 } else { 1 }])?
                .0,
        )
    }

    /// Reads and parses it with its unit tests, the members that it was built with, and the integration tests of its `package`.
    /// Call this inside [`gbt_syntax::with_stack`].
    pub fn load(&self, package: &Package) -> Vec<Program> {
        let libraries =
            self.build.units.iter().filter(|unit| unit.target.kind == TargetKind::Lib && !unit.is_test);
        let used = Package::closure(&self.build.workspace.packages, [package].into_iter(), |user, other| {
            user.dependencies.contains(&other.name)
        });
        let others = BTreeMap::from_iter(
            libraries
                .filter(|unit| unit.target != self.target && used.contains(&unit.target.package))
                .map(|unit| (&unit.target.name, (&unit.target, Cfg::from_lines(&unit.cfg)))),
        );
        let own = Cfg::from_lines(&self.cfg);
        let own = if self.is_inside() { own } else { own.with_and_without_tests() };
        let tests = package
            .targets
            .iter()
            .filter(|target| target.kind == TargetKind::Test && self.target.kind == TargetKind::Lib)
            .map(|target| (target, own.clone()));
        let all = [(&self.target, own.clone())].into_iter().chain(others.into_values()).chain(tests);
        all.map(|(target, cfg)| load_program(&self.build.workspace.root, target, cfg)).collect()
    }

    /// Compiles the harness of `api`, each time without what the compiler refused. There is none if nothing can be called.
    pub fn harness(&self, api: &mut Api, observes: bool) -> Result<Option<Utf8PathBuf>> {
        let mut rounds = 0..MOST_ROUNDS;
        while api.callable_functions() > 0 {
            let harness = Harness::new(api, observes);
            let errors = match self.compile_harness(&harness.text)? {
                Ok(program) => return Ok(Some(program)),
                Err(errors) => errors,
            };
            if rounds.next().is_none()
                || !harness.refuse(api, errors.iter().map(|error| (error.line, &*error.message)))
            {
                return Err(not_compiled("the harness", &errors));
            }
        }
        Ok(None)
    }

    /// Compiles a harness, unless the last one was the same.
    fn compile_harness(&self, text: &str) -> Result<Result<Utf8PathBuf, Vec<LineError>>> {
        let folder =
            self.build.folder().join("harness").join(ContentHash::of(self.target.label()).to_string());
        let key = ContentHash::of(format!("{text} {} {:?}", self.rlib, files::stamp(&self.rlib)));
        let kept = folder.join(format!("harness-{key}"));
        if !kept.exists() {
            let compiled = match self.compile("harness", text, &["--edition=2021", "--cap-lints=allow"])? {
                Ok(compiled) => compiled,
                errors => return Ok(errors),
            };
            files::empty_folder(&folder)?;
            fs::rename(&compiled, &kept).context("create", &kept)?;
        }
        Ok(Ok(kept))
    }

    /// Compiles a file of tests, in the library's edition. A warning counts as an error.
    pub fn compile_tests(&self, text: &str) -> Result<Result<Utf8PathBuf, Vec<LineError>>> {
        self.compile(
            "generated",
            text,
            &["--test", "-Dwarnings", &format!("--edition={}", self.target.edition)],
        )
    }

    fn compile(&self, name: &str, text: &str, flags: &[&str]) -> Result<Result<Utf8PathBuf, Vec<LineError>>> {
        let program = self.build.scratch_dir().join(name);
        let source = program.with_extension("rs");
        fs::write(&source, text).context("write", &source)?;
        let mut rustc = self.rustc().ok_or_else(|| unlinkable(&self.target.package))?;
        rustc.args(flags).args([
            "--error-format=json",
            "-Cdebuginfo=0",
            "-Cstrip=debuginfo",
            "-Ccodegen-units=4",
        ]);
        rustc.arg(format!("--crate-name=gbt_{name}"));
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

    pub(super) fn testbed(&self) -> &Testbed {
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
        let run = self.testbed().launcher.run(&self.launch(program, arguments, TEST_LIMITS, false))?;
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

    /// The launch of a program that makes generated calls.
    pub(super) fn launch<'p>(
        &self,
        path: &'p Utf8Path,
        arguments: Vec<String>,
        limits: Limits,
        lasts: bool,
    ) -> Launch<'p> {
        Launch {
            env: vec![("RUST_BACKTRACE", "0".into())],
            limits,
            confinement: if self.is_sealed {
                Confinement::Sealed
            } else {
                Confinement::Confined(Needs::NOTHING)
            },
            ..Launch::of(Task::Program { path, arguments, lasts })
        }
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
    let lint = error.code.map(|code| code.code).filter(|code| !code.starts_with('E'));
    Some(LineError { line, message: error.message, lint })
}

fn unlinkable(package: &str) -> Error {
    Error::invalid(format!("tests cannot link `{package}`; add \"rlib\" to its crate-type"))
}

/// The error for a generated program that no retreat can mend.
pub fn not_compiled(what: &str, errors: &[LineError]) -> Error {
    let first = errors.first().map_or("", |error| &error.message);
    Error::invalid(format!("{what} does not compile against this crate: {first}"))
}

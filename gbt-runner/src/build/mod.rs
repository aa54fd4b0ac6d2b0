//! Building the workspace's tests with the members' code rewritten.

mod bare;
mod calls;
mod cargo;
pub(crate) mod config;
mod exclusions;
mod plan;
mod runtime;
mod stub;
mod toolchain;
mod units;

pub(crate) use calls::{CargoCall, report_rustdoc_call, report_test_call};
pub use exclusions::Exclusions;
pub(crate) use plan::{BuildPlan, FINGERPRINT_VAR, SCRIPT_FINGERPRINT_VAR};
pub use units::BuiltUnit;
pub(crate) use units::Outputs;

use crate::helper::Helper;
use crate::isolation::{NextestSettings, Sandbox};
use crate::sys::Terminal;
use crate::{
    ConstMarks, IoContext, Listener, Package, Result, Selection, TestArguments, TestKey, Testbed, Workspace,
};
use camino::{Utf8Path, Utf8PathBuf};
use gbt_model::store::RUN_VAR;
use gbt_model::{ContentHash, RuntimeNeeds};
use gbt_store::files;
use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use std::collections::BTreeSet;
use std::fs::{self, File};
use std::process::Command;
use std::sync::{Arc, Weak};
use std::time::SystemTime;

/// The most tests at once. Each takes a few threads and descriptors.
const MOST_JOBS: usize = 256;

/// It is never emptied, since Cargo does not run a build script again that is up to date.
const BUILD_LOG: &str = "log";

/// What to build.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs, reason = "the names say the rest")]
pub struct BuildRequest<'a> {
    pub workspace: &'a Workspace,
    pub selection: &'a Selection,
    pub exclusions: &'a Exclusions,
    /// The paths that mutants and made-up inputs may write to, besides their own folders.
    pub writable: &'a [Utf8PathBuf],
    /// Members of which only what the others link is compiled. They stay selected, so Cargo unites the same features.
    pub spared: &'a BTreeSet<String>,
    /// Whether the members are compiled again, with no use of what their last compilations have found.
    pub afresh: bool,
    /// Whether the members get `--cfg coverage`, as under cargo-llvm-cov.
    pub cfg_coverage: bool,
    pub style: CargoStyle,
    /// Calls off the build, and the runs of its tests.
    pub token: &'a crate::CancelToken,
}

/// The form of Cargo's messages.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say the rest")]
pub enum CargoStyle {
    #[default]
    Plain,
    Colored,
    /// Plain, but the compiler's are [data](crate::Notice::CompilerMessage).
    Json,
}

/// How a build differs from Cargo's own.
#[derive(Clone, Debug)]
pub struct Instrumentation {
    /// The name of its folder. Builds that share one, and have one runtime, compile dependencies once.
    pub folder: &'static str,
    /// How to rewrite each crate, as JSON for [`Unit::orders`](crate::Unit::orders). When it changes, the members are
    /// compiled again.
    pub orders: String,
    /// What the rewritten code calls.
    pub runtime: RuntimeNeeds,
    /// Whether anyone reads its tests' backtraces. If not, the members get no debug information.
    pub backtraces: bool,
    /// Further variables for Cargo.
    pub variables: Vec<(&'static str, &'static str)>,
    /// The variable that names a file to which rewritten code may append while it runs in the build.
    pub log_variable: Option<&'static str>,
    /// The members that a program without std is made of.
    pub without_std: BTreeSet<String>,
}

/// A finished build. While it lives, other commands wait before they build.
///
/// Its tests find the workspace's programs where Cargo put them, and another kind of build puts its own there.
/// So run them before the next build.
#[derive(Debug)]
#[expect(missing_docs, reason = "the names say the rest")]
pub struct Build<O> {
    /// The members' compilations, in the order of their targets' names.
    pub units: Vec<BuiltUnit<O>>,
    /// The manifests, and the files or folders of source, of the dependencies that have a path and are no members.
    pub local_dependencies: BTreeSet<Utf8PathBuf>,
    /// A hash of the compiler, and of the other packages as they were compiled. It is the same in a copy of the workspace.
    pub conditions: ContentHash,
    /// When Cargo was started.
    pub started: SystemTime,
    /// What followed `--`.
    pub test_arguments: TestArguments,
    pub workspace: Workspace,
    pub(crate) plan: BuildPlan,
    pub(crate) calls: Vec<CargoCall>,
    /// Those for all that compiles.
    pub(crate) variables: Vec<(&'static str, String)>,
    /// The packages, targets and features that were built.
    pub selection: Selection,
    pub testbed: Testbed,
    /// The tests that have turned out to pass only after others in their process.
    pub accompanied: Mutex<BTreeSet<TestKey>>,
    /// The tests that have turned out to lose some of their counts.
    pub unheard: Mutex<BTreeSet<TestKey>>,
    /// What the compiler has run for its units, and for the doctests that have been [listed](Build::tests).
    pub evaluated: Mutex<ConstMarks>,
    _lock: Arc<File>,
}

/// Builds the selected tests, with each of the members' crates compiled by the function that
/// [`run_helper`](crate::run_helper) was given. The user's files and usual build cache are not touched, and what is up
/// to date is not compiled again.
///
/// That function records an `O` for each crate.
pub fn build<O: DeserializeOwned>(
    request: &BuildRequest<'_>,
    instrumentation: Instrumentation,
    listener: &dyn Listener,
) -> Result<Build<O>> {
    let Instrumentation { folder, orders, runtime, backtraces, variables, log_variable, without_std } =
        instrumentation;
    let BuildRequest { workspace, selection, token, .. } = *request;
    token.check()?;
    let test_arguments = TestArguments::parse(&selection.test_arguments)?;
    let build_dir = workspace.builds_dir().join(folder);
    let lock = claim(&workspace.builds_dir(), listener)?;
    let terminal = Terminal::open();
    Helper::install(&build_dir)?;
    let toolchain = toolchain::Toolchain::detect(selection)?;
    let plan = BuildPlan {
        orders,
        backtraces,
        cfg_coverage: request.cfg_coverage,
        root: workspace.root.clone(),
        runtime: runtime::provide(
            &build_dir,
            &toolchain,
            &runtime,
            workspace.depends_on_gbt(),
            token,
            listener,
        )?,
        target_dir: target_dir(workspace, &build_dir),
        without_std,
        spared: request.spared.clone(),
        linked: {
            let built = workspace.selected(selection).filter(|member| !request.spared.contains(&member.name));
            Package::closure(&workspace.packages, built, |user, other| {
                user.dependencies.contains(&other.name)
            })
        },
        exclusions: request.exclusions.clone(),
        targets: workspace.targets().cloned().collect(),
        build_dir,
        toolchain,
    };
    plan.save()?;
    if request.afresh {
        fs::write(plan.epoch_file(), format!("{:?}", SystemTime::now()))
            .context("write", plan.epoch_file())?;
    }
    let log = plan.build_dir.join(BUILD_LOG);
    File::options().create(true).append(true).open(&log).context("create", &log)?;
    let variables =
        variables.into_iter().chain([(RUN_VAR, "1")]).map(|(name, value)| (name, value.to_owned()));
    let variables = Vec::from_iter(variables.chain(log_variable.map(|name| (name, log.into_string()))));
    let started = SystemTime::now();
    let cargo::CargoOutput { artifacts, mut calls } = cargo::run(request, &plan, &variables, listener)?;
    calls.retain(|call| !plan.spared.contains(&call.package()));
    let compiler = (&plan.toolchain.version, plan.runtime.folder.file_name(), plan.cfg_coverage);
    let conditions = ContentHash::of(format!("{compiler:?} {}", units::dependencies(workspace, &artifacts)));
    let local_dependencies = units::local_dependencies(workspace, &artifacts);
    let mut units = units::find(workspace, &plan, artifacts)?;
    bare::prefer_copies_with_std(&mut units, listener);
    units.sort_by_cached_key(|unit| (unit.target.label(), unit.is_test, unit.artifacts.clone()));
    let nextest = NextestSettings::load(workspace, listener);
    let jobs = jobs(selection, &test_arguments, &calls, &nextest);
    let sandbox = Sandbox::new(workspace, &plan.scratch_dir(), request.writable);
    let (workspace, selection) = (workspace.clone(), selection.clone());
    let mut evaluated = ConstMarks::default();
    units.iter().for_each(|unit| evaluated.absorb(&unit.evaluated));
    Ok(Build {
        evaluated: Mutex::new(evaluated),
        units,
        local_dependencies,
        conditions,
        started,
        test_arguments,
        workspace,
        plan,
        calls,
        variables,
        selection,
        testbed: Testbed::local(sandbox, terminal, nextest, token, jobs),
        accompanied: Mutex::default(),
        unheard: Mutex::default(),
        _lock: lock,
    })
}

/// `--test-threads`, `RUST_TEST_THREADS`, the lower of `--jobs` and nextest's `test-threads`, or one for each core.
fn jobs(
    selection: &Selection,
    arguments: &TestArguments,
    calls: &[CargoCall],
    nextest: &NextestSettings,
) -> usize {
    let configured = || calls.first()?.variable("RUST_TEST_THREADS")?.parse().ok();
    let cores = || std::thread::available_parallelism().map_or(1, usize::from);
    let lower = selection.jobs.into_iter().chain(nextest.threads).min();
    arguments.threads.or_else(configured).or(lower).unwrap_or_else(cores).clamp(1, MOST_JOBS)
}

impl<O> Build<O> {
    /// A folder for temporary files. The next command that builds empties it.
    pub fn scratch_dir(&self) -> Utf8PathBuf {
        self.plan.scratch_dir()
    }

    /// Its own folder, for files that should last as long as the build does.
    pub fn folder(&self) -> &Utf8Path {
        &self.plan.build_dir
    }

    /// What rewritten code has [logged](Instrumentation::log_variable) in build scripts and procedural macros.
    pub fn log(&self) -> Result<Vec<u8>> {
        let path = self.plan.build_dir.join(BUILD_LOG);
        Ok(fs::read(&path).context("read", &path)?)
    }

    /// `text` as it would be in any copy of the workspace.
    pub fn portable(&self, text: &str) -> String {
        self.plan.portable(text)
    }

    /// The user's rustc, ready to compile a further crate that can name the runtime, and all that a doctest of `package`
    /// can. That is not known unless its doctests were selected.
    pub fn rustc(&self, package: &str) -> Option<Command> {
        let call = self.calls.iter().find(|call| call.is_rustdoc && call.package() == package)?;
        let mut rustc = self.rustc_after(call);
        for flag in ["--extern", "-L"] {
            rustc.args(
                crate::wrapper::arguments::values(&call.arguments, flag).flat_map(|value| [flag, value]),
            );
        }
        Some(rustc)
    }

    /// The same for a crate that can name all that some unit tests can, and those under each of `names`. They were
    /// [made a library](crate::Unit::make_library), and Cargo takes them for `executable`. The library comes too.
    pub fn rustc_beside(&self, executable: &Utf8Path, names: &[&str]) -> Option<(Command, Utf8PathBuf)> {
        let call =
            self.calls.iter().find(|call| call.arguments.first().is_some_and(|first| first == executable))?;
        let library = executable.with_file_name(format!("lib{}.rlib", executable.file_stem()?));
        let mut rustc = self.rustc_after(call);
        rustc
            .arg(format!("@{executable}"))
            .args(names.iter().map(|name| format!("--extern={name}={library}")));
        Some((rustc, library))
    }

    fn rustc_after(&self, call: &CargoCall) -> Command {
        let mut rustc = Command::new(&self.plan.toolchain.rustc);
        rustc.args(self.plan.runtime.arguments());
        rustc.args(self.plan.toolchain.platform.iter().map(|platform| format!("--target={platform}")));
        rustc.envs(call.variables.iter().map(|(name, value)| (name, value)));
        rustc
    }
}

/// Cargo's target directory. All kinds of build share one, and so compile dependencies once: a member's files have the
/// wrapper's path in their hash. That fails for dynamic libraries, whose names have no hash, and for `gbt`
/// itself, which is compiled against one build's runtime.
fn target_dir(workspace: &Workspace, build_dir: &Utf8Path) -> Utf8PathBuf {
    let apart =
        cfg!(windows) || workspace.depends_on_gbt() || workspace.targets().any(|target| target.is_dynamic);
    if apart { build_dir.join("target") } else { workspace.builds_dir().join("target") }
}

/// Removes every kind of build, once no command is using any of them.
pub fn remove_builds(workspace: &Workspace, listener: &dyn Listener) -> Result<()> {
    let _lock = claim(&workspace.builds_dir(), listener)?;
    let entries = files::entries(&workspace.builds_dir());
    Ok(entries.iter().filter(|entry| entry.is_dir()).try_for_each(|folder| files::remove(folder))?)
}

fn scratch_dir(builds_dir: &Utf8Path) -> Utf8PathBuf {
    builds_dir.join("scratch")
}

/// Locks `builds_dir` against other processes, and clears what the last one left. This one may lock it again.
fn claim(builds_dir: &Utf8Path, listener: &dyn Listener) -> Result<Arc<File>> {
    static HELD: Mutex<Vec<(Utf8PathBuf, Weak<File>)>> = Mutex::new(Vec::new());
    let mut held = HELD.lock();
    held.retain(|(_, lock)| lock.strong_count() > 0);
    if let Some(lock) =
        held.iter().filter(|(folder, _)| folder == builds_dir).find_map(|(_, lock)| lock.upgrade())
    {
        return Ok(lock);
    }
    fs::create_dir_all(builds_dir).context("create", builds_dir)?;
    let waiting = || listener.notice(crate::Notice::Blocked(builds_dir.as_str()));
    let lock = Arc::new(files::lock(&builds_dir.join("lock"), waiting)?);
    files::empty_folder(&scratch_dir(builds_dir))?;
    held.push((builds_dir.to_owned(), Arc::downgrade(&lock)));
    Ok(lock)
}

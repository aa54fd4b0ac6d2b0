//! Building the workspace's tests in some mode.

mod calls;
mod cargo;
pub(crate) mod config;
mod exclusions;
mod plan;
mod runtime;
mod toolchain;
mod units;

pub(crate) use calls::{Call, report_rustdoc_call, report_test_call};
pub use exclusions::Exclusions;
pub(crate) use plan::{FINGERPRINT_VAR, Plan};
pub use units::BuiltUnit;
pub(crate) use units::UnitRecord;

use crate::helper::Helper;
use crate::{Error, Events, IoContext, Mode, Result, Selection, TestArguments, Workspace, files};
use camino::{Utf8Path, Utf8PathBuf};
use gbt_model::ContentHash;
use parking_lot::Mutex;
use std::fs::{self, File};
use std::process::Command;
use std::sync::{Arc, Weak};

/// What to build.
#[derive(Clone, Copy, Debug)]
pub struct BuildRequest<'a> {
    /// The workspace.
    pub workspace: &'a Workspace,
    /// Its packages, targets and features.
    pub selection: &'a Selection,
    /// The files to leave as they are.
    pub exclusions: &'a Exclusions,
    /// Whether Cargo's messages are coloured.
    pub color: bool,
}

/// A finished build. While it lives, other commands wait before they build in the same mode.
#[derive(Debug)]
pub struct Build<O> {
    /// The members' compilations, in the order of their targets' names.
    pub units: Vec<BuiltUnit<O>>,
    /// What followed `--`.
    pub test_arguments: TestArguments,
    pub(crate) workspace: Workspace,
    pub(crate) plan: Plan,
    pub(crate) calls: Vec<Call>,
    jobs: Option<usize>,
    _lock: Arc<File>,
}

/// Builds the selected tests with the workspace's members rewritten by `mode`. The user's files and usual
/// build cache are not touched, and what is up to date is not compiled again.
pub fn build<M: Mode>(request: &BuildRequest<'_>, mode: &M, events: &dyn Events) -> Result<Build<M::Output>> {
    let BuildRequest { workspace, selection, .. } = *request;
    let test_arguments = TestArguments::parse(&selection.test_arguments)?;
    let build_dir = workspace.builds_dir().join(M::FOLDER);
    let lock = claim(&build_dir, events)?;
    Helper::install(&build_dir)?;
    let toolchain = toolchain::Toolchain::detect(selection)?;
    let plan = Plan {
        mode: M::NAME.into(),
        options: serde_json::to_string(mode).map_err(|error| Error::Invalid(error.to_string()))?,
        root: workspace.root.clone(),
        runtime: runtime::provide(&build_dir, &toolchain, mode, workspace.depends_on_gbt(), events)?,
        work_dir: work_dir(workspace, &build_dir),
        exclusions: request.exclusions.clone(),
        targets: workspace.targets().cloned().collect(),
        build_dir,
        toolchain,
    };
    plan.save()?;
    let cargo::CargoOutput { artifacts, calls } = cargo::run(request, &plan, mode.build_env(), events)?;
    let units =
        artifacts.into_iter().filter_map(|artifact| units::find(workspace, &plan, artifact).transpose());
    let mut units = units.collect::<Result<Vec<_>>>()?;
    units.sort_by_cached_key(|unit| (unit.target.label(), unit.is_test, unit.artifacts.clone()));
    let (workspace, jobs) = (workspace.clone(), selection.jobs);
    Ok(Build { units, test_arguments, workspace, plan, calls, jobs, _lock: lock })
}

impl<O> Build<O> {
    /// How many tests to run at once: `--test-threads`, `RUST_TEST_THREADS`, `--jobs`, or one for each core.
    pub fn jobs(&self) -> usize {
        let configured = || self.calls.first()?.variable("RUST_TEST_THREADS")?.parse().ok();
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        self.test_arguments.threads.or_else(configured).or(self.jobs).unwrap_or_else(cores).max(1)
    }

    /// A folder for temporary files. The next command that builds in this mode empties it.
    pub fn scratch_dir(&self) -> Utf8PathBuf {
        scratch_dir(&self.plan.build_dir)
    }

    /// The mode's own folder, for files that should last as long as the build does.
    pub fn folder(&self) -> &Utf8Path {
        &self.plan.build_dir
    }

    /// What `rustc -vV` prints.
    pub fn compiler_version(&self) -> &str {
        &self.plan.toolchain.version
    }

    /// A hash of the variables that Cargo gives the tests, `[env]` and build scripts' among them.
    pub fn environment_hash(&self) -> ContentHash {
        ContentHash::of(format!("{:?}", self.calls.iter().map(|call| &call.variables).collect::<Vec<_>>()))
    }

    /// The user's rustc, ready to compile a further crate against this build: it can name `__gbt`, and finds
    /// the dependencies of any [artifact](BuiltUnit::artifacts) that is passed with `--extern`.
    pub fn rustc(&self) -> Command {
        let mut rustc = Command::new(&self.plan.toolchain.rustc);
        rustc.args(self.plan.runtime.arguments());
        rustc.args(self.plan.toolchain.platform.iter().map(|platform| format!("--target={platform}")));
        let folders = self.units.iter().flat_map(|unit| &unit.artifacts).filter_map(|file| file.parent());

        let folders = folders
            .map(|it| self.plan.in_work_dir(it))
            .flat_map(|it| [it.to_owned(), it.join("deps")])
            .filter(|it| it.ends_with("deps"));
        let folders: std::collections::BTreeSet<_> = folders.filter(|folder| folder.is_dir()).collect();
        rustc.args(folders.iter().map(|folder| format!("-Ldependency={folder}")));
        rustc
    }
}

/// Where Cargo keeps intermediate files. Modes share the folder, and so compile dependencies once: a member's
/// files have the wrapper's path in their hash. That fails for dynamic libraries, whose names have no hash,
/// and for `gbt` itself, which is compiled against one mode's runtime.
fn work_dir(workspace: &Workspace, build_dir: &Utf8Path) -> Utf8PathBuf {
    let apart =
        cfg!(windows) || workspace.depends_on_gbt() || workspace.targets().any(|target| target.is_dynamic);
    if apart { build_dir.join("target") } else { workspace.builds_dir().join("shared") }
}

/// Removes every mode's build, once no command is using any of them.
pub fn remove_builds(workspace: &Workspace, events: &dyn Events) -> Result<()> {
    let folders: Vec<_> =
        files::entries(&workspace.builds_dir()).into_iter().filter(|it| it.is_dir()).collect();
    let _locks = folders.iter().map(|folder| claim(folder, events)).collect::<Result<Vec<_>>>()?;
    folders.iter().try_for_each(|folder| files::remove(folder))
}

fn scratch_dir(build_dir: &Utf8Path) -> Utf8PathBuf {
    build_dir.join("scratch")
}

/// Locks `build_dir` against other processes, and clears what the last one left. This one may lock it again.
pub(crate) fn claim(build_dir: &Utf8Path, events: &dyn Events) -> Result<Arc<File>> {
    static HELD: Mutex<Vec<(Utf8PathBuf, Weak<File>)>> = Mutex::new(Vec::new());
    let mut held = HELD.lock();
    if let Some(lock) = held.iter().filter(|(folder, _)| folder == build_dir).find_map(|(_, it)| it.upgrade())
    {
        return Ok(lock);
    }
    let builds = build_dir.parent().unwrap_or(build_dir);
    fs::create_dir_all(builds).context("create", builds)?;
    let waiting =
        || events.status("Blocking", &format!("waiting for another command to finish with {build_dir}"));
    let lock = Arc::new(files::lock(&build_dir.with_extension("lock"), waiting)?);
    files::empty_folder(&scratch_dir(build_dir))?;
    held.push((build_dir.to_owned(), Arc::downgrade(&lock)));
    Ok(lock)
}

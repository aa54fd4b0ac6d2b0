//! Where a platform with files and processes puts its trace. `gbt_model::store` has the layout.

use super::file::{self, OwnFile};
use super::{Host, OpenTrace, Platform};
use gbt_model::{ContentHash, store};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::{env, process};

/// What the note of a loss calls a trace that could not be made.
const TRACE: &str = "trace";

/// A process with its start time, which tells it from a later one with its id.
pub(super) type Started = (u32, u64);

/// The memory of a trace that has a file, and what its platform knows of the run.
pub(super) trait FileBacked: Sized {
    /// The memory of `file`, which is empty, with its first `words` reserved.
    fn map(file: OwnFile, words: usize) -> io::Result<Self>;

    /// The process whose life is one test run: the nearest Cargo above this one, or else this one.
    fn run_process() -> Started;

    /// Whether that process of another run is still there.
    fn is_running(process: Started) -> bool;

    /// The folder in which the run was started.
    fn run_folder() -> Option<PathBuf>;

    /// All the descriptions in this executable, one after another.
    fn descriptions() -> Vec<u8>;

    /// Whether std knows the names of the program's threads.
    fn knows_threads() -> bool;
}

/// Whether a process of this name runs tests.
pub(super) fn is_cargo(name: &str) -> bool {
    matches!(name, "cargo" | "cargo-nextest")
}

/// Opens the trace, in the folder that the command line names or else in that of a plain run.
pub(super) fn open<M: FileBacked>(words: usize) -> Option<OpenTrace<M>> {
    let program = env::current_exe().unwrap_or_default();
    let is_test =
        store::without_cargo_hash(&program.file_stem().unwrap_or_default().to_string_lossy()).is_some();
    let memory = match order(store::TRACE_DIR_VAR).map(PathBuf::from) {
        Some(folder) => create_trace(&folder, words)
            .inspect_err(|error| file::report_loss(&folder.join(TRACE), error))
            .ok()?,
        None if cfg!(gbt_injected) || is_test && env::args_os().any(|argument| argument == "--list") => {
            return None;
        }
        None => open_in_plain_run(&program, words)?,
    };
    let program = program.to_string_lossy().into_owned();
    let test = order(store::TEST_VAR);
    Some(OpenTrace { memory, program, test, has_test_threads: is_test && M::knows_threads() })
}

/// Where nothing runs before `main`, another test may be setting a variable by now, and only std locks against that.
fn order(name: &str) -> Option<String> {
    env::var(name)
        .ok()
        .or_else(|| Host::has_adopted_orders().then(|| Host::order(name, |value| Some(value.into())))?)
}

fn open_in_plain_run<M: FileBacked>(program: &Path, words: usize) -> Option<M> {
    let (store, origin) = match env::var_os(store::DIR_VAR).filter(|chosen| !chosen.is_empty()) {
        // Each package's tests run in its own folder, so a relative path starts where the run did.
        Some(chosen) => (M::run_folder().unwrap_or_default().join(chosen), None),
        None => {
            let store = target_dir(program).join(store::FOLDER);
            let origin = workspace_root().filter(|root| !store.starts_with(root));
            (store, origin)
        }
    };
    let (pid, started) = M::run_process();
    let run = store.join(store::PLAIN_RUNS).join(format!("{pid}-{started}"));
    let opened = join_plain_run::<M>(&run, origin.as_deref()).and_then(|()| create_trace(&run, words));
    if let Err(error) = &opened
        && !file::note_loss(&run.join(TRACE), error)
    {
        warn_unwritable((pid, started), &store, error);
    }
    opened.ok()
}

fn target_dir(program: &Path) -> &Path {
    let built_in = Path::new(option_env!("GBT_PROFILE_DIR").unwrap_or("target/debug"));
    // Where Cargo's layout has that folder, it shows where a test is now, though it was built elsewhere.
    let deps = program.parent().filter(|folder| folder.ends_with("deps"));
    let profile = deps.and_then(Path::parent).unwrap_or(built_in);
    let target = profile.parent().unwrap_or(profile);
    let is_platforms = option_env!("GBT_TARGET").is_some_and(|triple| target.ends_with(triple));
    target.parent().filter(|_| is_platforms).unwrap_or(target)
}

/// Cargo tells a test its package, and keeps the lock file in the root.
fn workspace_root() -> Option<PathBuf> {
    let package = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR")?);
    package.ancestors().find(|folder| folder.join("Cargo.lock").exists()).map(Path::to_owned)
}

/// Makes or finds the folder of this run, leaves the site map there, and deletes the runs that it replaces.
fn join_plain_run<M: FileBacked>(run: &Path, origin: Option<&Path>) -> io::Result<()> {
    if !run.is_dir() {
        fs::create_dir_all(run)?;
        if let Some(origin) = origin {
            write_whole(&run.join(store::ORIGIN), origin.to_string_lossy().as_bytes())?;
        }
        for other in fs::read_dir(run.parent().unwrap_or(run))?.flatten().filter(|other| other.path() != run)
        {
            let has_ended = parse_run(&other.file_name().to_string_lossy())
                .is_some_and(|process| !M::is_running(process));
            let its_origin = fs::read_to_string(other.path().join(store::ORIGIN)).ok().map(PathBuf::from);
            if has_ended && (its_origin.as_deref() == origin || its_origin.is_some_and(|root| !root.exists()))
            {
                // Another process of this run may be deleting it too.
                _ = fs::remove_dir_all(other.path());
            }
        }
    }
    let descriptions = M::descriptions();
    let sites = run.join(ContentHash::of(&descriptions).to_string()).with_extension(store::SITES_EXTENSION);
    if sites.exists() { Ok(()) } else { write_whole(&sites, &descriptions) }
}

/// Writes a file in one step.
fn write_whole(path: &Path, bytes: &[u8]) -> io::Result<()> {
    file::check_size(bytes.len())?;
    let draft = path.with_extension(format!("{}.tmp", process::id()));
    fs::write(&draft, bytes)
        .and_then(|()| fs::rename(&draft, path))
        .inspect_err(|_| _ = fs::remove_file(&draft))
}

fn parse_run(name: &str) -> Option<Started> {
    let (pid, started) = name.split_once('-')?;
    Some((pid.parse().ok()?, started.parse().ok()?))
}

fn create_trace<M: FileBacked>(folder: &Path, words: usize) -> io::Result<M> {
    // A process id comes round again, and `exec` keeps it.
    for attempt in 0.. {
        let path = folder.join(format!("{}-{attempt}.{}", process::id(), store::TRACE_EXTENSION));
        match File::create_new(&path).map(drop) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
            created => {
                let file =
                    created.and_then(|()| OwnFile::open_with(&path, File::options().read(true).write(true)));
                return file.and_then(|file| M::map(file, words)).inspect_err(|_| _ = fs::remove_file(&path));
            }
        }
    }
    Err(io::ErrorKind::AlreadyExists.into())
}

/// Warns once for a whole run: the first of its processes to fail leaves a note for the others.
fn warn_unwritable((pid, started): Started, folder: &Path, error: &io::Error) {
    let note = File::create_new(env::temp_dir().join(format!("gbt-warned-{pid}-{started}")));
    if !note.is_err_and(|error| error.kind() == io::ErrorKind::AlreadyExists) {
        file::warn(format_args!(
            "{}: {error}. The tests run, but nothing is recorded. Set {} to a folder that can be written.",
            folder.display(),
            store::DIR_VAR,
        ));
    }
}

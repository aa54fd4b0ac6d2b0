//! Opening this process's trace. `gbt_model::store` says where it goes.

use crate::arena::Arena;
use crate::guest::{self, OwnFile};
use crate::sys;
use gbt_model::trace::RecordKind;
use gbt_model::{ContentHash, store};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::{env, process};

/// The trace of this process and what it knows about itself.
pub(crate) struct Process {
    pub(crate) arena: Arena,
    /// The test that all of it works for, if the command line said so.
    pub(crate) test: Option<String>,
    /// Whether the threads that `main` starts are tests, and carry their names.
    pub(crate) has_test_threads: bool,
}

/// What the note of a loss calls a trace that could not be made.
const TRACE: &str = "trace";

static PROCESS: OnceLock<Option<Process>> = OnceLock::new();

/// This process, if it records. The first call uses the heap, so make it inside `Local::unless_busy`.
pub(crate) fn current() -> Option<&'static Process> {
    PROCESS.get_or_init(open).as_ref()
}

/// Whether this process has opened a trace.
pub(crate) fn is_open() -> bool {
    matches!(PROCESS.get(), Some(Some(_)))
}

/// The trace, if this process records. The same holds as for [`current`].
pub(crate) fn arena() -> Option<&'static Arena> {
    current().map(|process| &process.arena)
}

fn open() -> Option<Process> {
    let program = env::current_exe().unwrap_or_default();
    let is_test =
        store::without_cargo_hash(&program.file_stem().unwrap_or_default().to_string_lossy()).is_some();
    let arena = match env::var_os(store::TRACE_DIR_VAR).map(PathBuf::from) {
        Some(folder) => {
            create_trace(&folder).inspect_err(|error| guest::report_loss(&folder.join(TRACE), error)).ok()?
        }
        None if cfg!(gbt_injected) || is_test && env::args_os().any(|it| it == "--list") => {
            return None;
        }
        None => open_in_plain_run(&program)?,
    };
    arena.write_text(RecordKind::Program, 0, 0, &[], &program.to_string_lossy());
    Some(Process {
        arena,
        test: env::var(store::TEST_VAR).ok(),
        has_test_threads: is_test && sys::knows_threads(),
    })
}

fn open_in_plain_run(program: &Path) -> Option<Arena> {
    let (store, origin) = match env::var_os(store::DIR_VAR).filter(|chosen| !chosen.is_empty()) {
        // Each package's tests run in its own folder, so a relative path starts where the run did.
        Some(chosen) => (sys::run_folder().unwrap_or_default().join(chosen), None),
        None => {
            let store = target_dir(program).join(store::FOLDER);
            let origin = workspace_root().filter(|root| !store.starts_with(root));
            (store, origin)
        }
    };
    let (pid, started) = sys::run_process();
    let run = store.join(store::PLAIN_RUNS).join(format!("{pid}-{started}"));
    let opened = join_plain_run(&run, origin.as_deref()).and_then(|()| create_trace(&run));
    if let Err(error) = &opened
        && !guest::note_loss(&run.join(TRACE), error)
    {
        warn_unwritable(&store, error);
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
fn join_plain_run(run: &Path, origin: Option<&Path>) -> io::Result<()> {
    if !run.is_dir() {
        fs::create_dir_all(run)?;
        if let Some(origin) = origin {
            write_whole(&run.join(store::ORIGIN), origin.to_string_lossy().as_bytes())?;
        }
        for other in fs::read_dir(run.parent().unwrap_or(run))?.flatten().filter(|other| other.path() != run)
        {
            let has_ended = parse_run(&other.file_name().to_string_lossy())
                .is_some_and(|process| !sys::is_running(process));
            let its_origin = fs::read_to_string(other.path().join(store::ORIGIN)).ok().map(PathBuf::from);
            if has_ended && (its_origin.as_deref() == origin || its_origin.is_some_and(|root| !root.exists()))
            {
                // Another process of this run may be deleting it too.
                _ = fs::remove_dir_all(other.path());
            }
        }
    }
    let descriptions = sys::descriptions();
    let sites = run.join(ContentHash::of(&descriptions).to_string()).with_extension(store::SITES_EXTENSION);
    if sites.exists() { Ok(()) } else { write_whole(&sites, &descriptions) }
}

/// Writes a file in one step.
fn write_whole(path: &Path, bytes: &[u8]) -> io::Result<()> {
    guest::check_size(bytes.len())?;
    let draft = path.with_extension(format!("{}.tmp", process::id()));
    fs::write(&draft, bytes)
        .and_then(|()| fs::rename(&draft, path))
        .inspect_err(|_| _ = fs::remove_file(&draft))
}

fn parse_run(name: &str) -> Option<(u32, u64)> {
    let (pid, started) = name.split_once('-')?;
    Some((pid.parse().ok()?, started.parse().ok()?))
}

fn create_trace(folder: &Path) -> io::Result<Arena> {
    // A process id comes round again, and `exec` keeps it.
    for attempt in 0.. {
        let path = folder.join(format!("{}-{attempt}.{}", process::id(), store::TRACE_EXTENSION));
        match File::create_new(&path).map(drop) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
            created => {
                let file =
                    created.and_then(|()| OwnFile::open(&path, File::options().read(true).write(true)));
                return file.and_then(Arena::create).inspect_err(|_| _ = fs::remove_file(&path));
            }
        }
    }
    Err(io::ErrorKind::AlreadyExists.into())
}

/// Warns once for a whole run: the first of its processes to fail leaves a note for the others.
fn warn_unwritable(folder: &Path, error: &io::Error) {
    let (pid, started) = sys::run_process();
    let note = File::create_new(env::temp_dir().join(format!("gbt-warned-{pid}-{started}")));
    if !note.is_err_and(|error| error.kind() == io::ErrorKind::AlreadyExists) {
        guest::warn(format_args!(
            "{}: {error}. The tests run, but nothing is recorded. Set {} to a folder that can be written.",
            folder.display(),
            store::DIR_VAR,
        ));
    }
}

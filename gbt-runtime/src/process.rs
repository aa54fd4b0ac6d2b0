//! Opening this process's trace. `gbt_model::store` says where it goes.

use crate::arena::Arena;
use crate::sys;
use gbt_model::trace::RecordKind;
use gbt_model::{ContentHash, store};
use std::fs::{self, File};
use std::io::{self, Write};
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
    let has_test_threads = program.parent().is_some_and(|folder| folder.ends_with("deps"));
    let (folder, opened) = match env::var_os(store::TRACE_DIR_VAR).map(PathBuf::from) {
        Some(folder) => (folder.clone(), create_trace(&folder)),
        None if cfg!(gbt_injected) || has_test_threads && env::args_os().any(|it| it == "--list") => {
            return None;
        }
        None => {
            let store = find_store(&program, has_test_threads);
            (store.clone(), join_plain_run(&store).and_then(|run| create_trace(&run)))
        }
    };
    let arena = opened.inspect_err(|error| warn_unwritable(&folder, error)).ok()?;
    arena.write_text(RecordKind::Program, 0, 0, &[], &program.to_string_lossy());
    Some(Process { arena, test: env::var(store::TEST_VAR).ok(), has_test_threads })
}

fn find_store(program: &Path, is_in_deps: bool) -> PathBuf {
    if let Some(chosen) = env::var_os(store::DIR_VAR).filter(|it| !it.is_empty()) {
        // Each package's tests run in its own folder, so a relative path starts where the run did.
        return sys::run_folder().unwrap_or_default().join(chosen);
    }
    let built_in = Path::new(option_env!("GBT_PROFILE_DIR").unwrap_or("target/debug"));
    let profile = program.ancestors().nth(2).filter(|_| is_in_deps).unwrap_or(built_in);
    let mut target = profile.parent().unwrap_or(profile).to_owned();
    if option_env!("GBT_TARGET").is_some_and(|triple| target.ends_with(triple)) {
        target.pop();
    }
    target.join(store::FOLDER)
}

/// Makes or finds the folder of this run, leaves the site map there, and deletes the runs that have ended.
fn join_plain_run(store: &Path) -> io::Result<PathBuf> {
    let runs = store.join(store::PLAIN_RUNS);
    let (pid, started) = sys::run_process();
    let run = runs.join(format!("{pid}-{started}"));
    if !run.is_dir() {
        fs::create_dir_all(&run)?;
        for other in fs::read_dir(&runs)?.flatten().filter(|other| other.path() != run) {
            if parse_run(&other.file_name().to_string_lossy())
                .is_some_and(|process| !sys::is_running(process))
            {
                // Another process of this run may be deleting it too.
                _ = fs::remove_dir_all(other.path());
            }
        }
    }
    let descriptions = sys::descriptions();
    let sites = run.join(ContentHash::of(&descriptions).to_string()).with_extension(store::SITES_EXTENSION);
    if !sites.exists() {
        let draft = sites.with_extension(format!("{}.tmp", process::id()));
        fs::write(&draft, descriptions)
            .and_then(|()| fs::rename(&draft, sites))
            .inspect_err(|_| _ = fs::remove_file(&draft))?;
    }
    Ok(run)
}

fn parse_run(name: &str) -> Option<(u32, u64)> {
    let (pid, started) = name.split_once('-')?;
    Some((pid.parse().ok()?, started.parse().ok()?))
}

fn create_trace(folder: &Path) -> io::Result<Arena> {
    // A process id comes round again, and `exec` keeps it.
    for attempt in 0.. {
        let path = folder.join(format!("{}-{attempt}.{}", process::id(), store::TRACE_EXTENSION));
        match File::options().read(true).write(true).create_new(true).open(&path) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
            file => return Arena::create(file?).inspect_err(|_| _ = fs::remove_file(&path)),
        }
    }
    Err(io::ErrorKind::AlreadyExists.into())
}

/// Warns once for a whole run: the first of its processes to fail leaves a note for the others.
fn warn_unwritable(folder: &Path, error: &io::Error) {
    let (pid, started) = sys::run_process();
    let note = File::create_new(env::temp_dir().join(format!("gbt-warned-{pid}-{started}")));
    if !note.is_err_and(|error| error.kind() == io::ErrorKind::AlreadyExists) {
        _ = writeln!(
            io::stderr(),
            "warning: gbt cannot write to {}: {error}. The tests run, but nothing is recorded. \
             Set {} to a folder that can be written.",
            folder.display(),
            store::DIR_VAR,
        );
    }
}

//! What the runtime and the command line agree on about the store.
//!
//! Under plain `cargo test`, each run gets a folder in [`PLAIN_RUNS`], and deletes those of runs that have
//! ended. Each process writes one trace there, and each test binary one file of descriptions.
//! The command line sets [`TRACE_DIR_VAR`] instead, and reads the descriptions from the compiler's output.

/// The store's folder within Cargo's target directory.
pub const FOLDER: &str = "gbt";

/// The variable that moves the store.
pub const DIR_VAR: &str = "GBT_DIR";

/// The variable that names an existing folder for a process's trace, in place of a plain run's folder.
pub const TRACE_DIR_VAR: &str = "GBT_TRACE_DIR";

/// The variable that the command line sets for all that it starts. A process without it has lost its environment.
pub const RUN_VAR: &str = "GBT_RUN";

/// What an executable holds if it opens its trace before `main`. Only then does a missing trace tell of a fault.
pub const EARLY_TRACE_MARK: &str = "gbt opens its trace before main";

/// The variable that says which test a process and its children belong to. Without it, threads' names say so.
pub const TEST_VAR: &str = "GBT_TEST";

/// The variable that the command line sets for a build. Its value is the folder of the injected runtime's
/// libraries, which the `gbt` facade then uses in place of its own.
pub const INJECTED_VAR: &str = "GBT_INJECTED";

/// The folder, within the store, of runs made by plain `cargo test`. The last one modified is current.
pub const PLAIN_RUNS: &str = "plain";

/// The extension of a [trace](crate::trace).
pub const TRACE_EXTENSION: &str = "trace";

/// The extension of a file of [descriptions](crate::description).
pub const SITES_EXTENSION: &str = "sites";

/// The file, within a plain run's folder, that holds its workspace's root, if the store lies outside that. Workspaces
/// that share a target directory each keep their own last run.
pub const ORIGIN: &str = ".origin";

/// What stands between a file's name and the system's error code, in the name of the folder by which a process says
/// that the file lacks something.
pub const LOST: &str = ".lost-";

/// The name of the target whose tests Cargo compiled to a file with this stem, if it looks like one.
pub fn without_cargo_hash(stem: &str) -> Option<&str> {
    let (name, hash) = stem.rsplit_once('-')?;
    (hash.len() == 16 && hash.bytes().all(|digit| digit.is_ascii_hexdigit())).then_some(name)
}

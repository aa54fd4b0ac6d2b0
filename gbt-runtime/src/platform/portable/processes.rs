//! Which run a process belongs to. std knows nothing of other processes, so this asks `ps`.

use crate::platform::run::{self, Started};
use gbt_model::ContentHash;
use std::collections::BTreeMap;
use std::process::{self, Command};
use std::sync::OnceLock;

/// One line of what `ps` prints.
struct PsLine {
    parent: u32,
    /// A hash of its start time, which tells it from a later process with its id.
    started: u64,
    is_cargo: bool,
}

pub(super) fn run_process() -> Started {
    static RUN: OnceLock<Started> = OnceLock::new();
    *RUN.get_or_init(|| run_of(process::id(), &processes()).unwrap_or((nearest_known(), 0)))
}

/// Whether the process that [`run_process`] gave is still there. Without `ps`, none is taken to be.
pub(super) fn is_running((pid, started): Started) -> bool {
    processes().get(&pid).is_some_and(|status| status.started == started)
}

fn run_of(me: u32, processes: &BTreeMap<u32, PsLine>) -> Option<Started> {
    let with_status = |pid| Some((pid, processes.get(&pid)?));
    let line = std::iter::successors(with_status(me), |(_, status)| with_status(status.parent));
    // The first process of some systems is its own parent.
    let cargo = line.take(processes.len()).find(|(_, status)| status.is_cargo);
    cargo.or(with_status(me)).map(|(pid, status)| (pid, status.started))
}

/// The process that stands for the run where there is no `ps`: the parent, if std can name it.
fn nearest_known() -> u32 {
    #[cfg(unix)]
    return std::os::unix::process::parent_id();
    #[cfg(not(unix))]
    return process::id();
}

fn processes() -> BTreeMap<u32, PsLine> {
    // A test may change its path, language or time zone, and all of a run must read the same start time.
    let columns = ["pid=", "ppid=", "lstart=", "comm="].map(|column| ["-o", column]);
    let output = Command::new("/bin/ps").env_clear().arg("-A").args(columns.as_flattened()).output();
    String::from_utf8_lossy(&output.map(|output| output.stdout).unwrap_or_default())
        .lines()
        .filter_map(parse)
        .collect()
}

/// Reads a line such as `52 51 Mon Mar  2 09:15:00 2026 cargo`. On macOS the name is a whole path.
fn parse(line: &str) -> Option<(u32, PsLine)> {
    let words: Vec<_> = line.split_whitespace().collect();
    let ([pid, parent, time @ ..], name) = words.split_first_chunk::<7>()?;
    let is_cargo = name.join(" ").rsplit('/').next().is_some_and(run::is_cargo);
    let status =
        PsLine { parent: parent.parse().ok()?, started: ContentHash::of(time.join(" ")).0, is_cargo };
    Some((pid.parse().ok()?, status))
}

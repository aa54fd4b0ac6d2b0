//! What the operating system knows about this process's threads. Only Linux says; elsewhere nothing is known.

use std::fs;

const KNOWN: bool = cfg!(all(target_os = "linux", not(gbt_portable)));

/// The system's number for the current thread.
pub(crate) fn current() -> Option<u32> {
    KNOWN.then(|| fs::read_link("/proc/thread-self").ok()?.file_name()?.to_str()?.parse().ok())?
}

/// How many threads the process has.
pub(crate) fn count() -> Option<usize> {
    KNOWN.then(|| Some(fs::read_dir("/proc/self/task").ok()?.count()))?
}

/// Whether the thread `task` waits for something other than a processor or a disk.
pub(crate) fn is_asleep(task: u32) -> bool {
    let status = fs::read_to_string(format!("/proc/self/task/{task}/stat")).unwrap_or_default();
    // The state follows the thread's name, which is in parentheses and can hold anything.
    status.rsplit_once(") ").is_some_and(|(_, rest)| rest.starts_with('S'))
}

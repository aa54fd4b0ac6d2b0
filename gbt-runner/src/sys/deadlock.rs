//! Linux: noticing that a process can never go on.

use std::fs;

/// Whether the only child of `parent` has no children, and each of its threads waits with no time limit for another of them.
pub fn child_is_deadlocked(parent: u32) -> bool {
    let look = || waiting_threads(children(&format!("/proc/{parent}/task/{parent}"))?.trim().parse().ok()?);
    // One thread may have woken another that was looked at earlier. Then it has run since.
    look().is_some_and(|first| Some(first) == look())
}

fn children(thread: &str) -> Option<String> {
    fs::read_to_string(format!("{thread}/children")).ok()
}

/// How often each thread of `process` has been scheduled, if all of them wait so.
fn waiting_threads(process: u32) -> Option<Vec<String>> {
    let threads = gbt_store::files::entries(format!("/proc/{process}/task").as_ref());
    let history = |thread: &camino::Utf8PathBuf| {
        let [call, status] = ["syscall", "status"].map(|name| fs::read_to_string(thread.join(name)).ok());
        let is_stuck = waits_for_ever(process, &call?)? && children(thread.as_str())?.is_empty();
        let status = status.filter(|status| is_stuck && status.contains("State:\tS"))?;
        Some(status.lines().filter(|line| line.contains("ctxt_switches") || line.starts_with("Pid:")).collect())
    };
    threads.iter().map(history).collect::<Option<Vec<_>>>().filter(|all| !all.is_empty())
}

/// Whether `call`, a number and its arguments, is such a wait. No other process can end one on a private futex. Joining a thread
/// waits on a shared one, which holds that thread's id.
fn waits_for_ever(process: u32, call: &str) -> Option<bool> {
    let mut words = call.split(' ');
    let is_futex = words.next()?.parse() == Ok(libc::SYS_futex);
    let mut argument = |skipped| i64::from_str_radix(words.nth(skipped)?.strip_prefix("0x")?, 16).ok();
    let (operation, value, timeout) = (argument(1)? as i32, argument(0)?, argument(0)?);
    let is_own = operation & libc::FUTEX_PRIVATE_FLAG != 0 || fs::exists(format!("/proc/{process}/task/{value}")).ok()?;
    let waits = matches!(operation & libc::FUTEX_CMD_MASK, libc::FUTEX_WAIT | libc::FUTEX_WAIT_BITSET);
    Some(is_futex && waits && is_own && timeout == 0)
}

//! A second process that ends this one's children, however this one ends.
//!
//! It is told of each group through a pipe. When the pipe closes, which the system does even after
//! `SIGKILL`, it kills the groups that are left.

use super::temp::remove_temp_folders;
use crate::helper::Helper;
use crate::sys;
use once_cell::sync::Lazy;
use std::collections::BTreeSet;
use std::io::{self, Read, Write};
use std::process::{Child, Command, ExitCode, Stdio};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

/// An order is a process id, negated to release it. These two values are special.
const STARTING: i32 = i32::MAX;
const NOT_STARTED: i32 = i32::MIN;

static ENABLED: AtomicBool = AtomicBool::new(false);

static WATCHDOG: Lazy<Option<Child>> = Lazy::new(|| {
    let mut command = Command::new(std::env::current_exe().ok()?);
    if !ENABLED.load(Relaxed) || !sys::rename(&mut command, Helper::Watchdog.name()) {
        return None;
    }
    sys::lead_group(&mut command);
    command.arg(std::process::id().to_string());
    let child = command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok()?;
    sys::on_interrupt_await(&child);
    Some(child)
});

/// Notes that this executable can play the watchdog, which a test binary that links this crate cannot.
pub fn enable_watchdog() {
    ENABLED.store(true, Relaxed);
}

/// Starts a group's leader with `spawn`, and puts it under watch.
pub fn guard(spawn: impl FnOnce() -> io::Result<Child>) -> io::Result<Child> {
    if !tell(STARTING) {
        // Ctrl-C is being handled on another thread, or someone killed the watchdog. Starting a process
        // in the first case would leave it behind.
        std::thread::sleep(Duration::from_millis(100));
    }
    let child = spawn();
    tell(child.as_ref().map_or(NOT_STARTED, |child| child.id() as i32));
    child
}

/// Takes a group that has ended off the watch.
pub fn release(leader: &Child) {
    tell(-(leader.id() as i32));
}

fn tell(order: i32) -> bool {
    let pipe = WATCHDOG.as_ref().and_then(|watchdog| watchdog.stdin.as_ref());
    pipe.is_none_or(|mut pipe| pipe.write_all(&order.to_le_bytes()).is_ok())
}

/// The watchdog's own work, for the process whose id is its argument.
pub fn watch() -> ExitCode {
    let end = |groups: BTreeSet<u32>| {
        groups.into_iter().for_each(sys::kill_group);
        std::env::args().nth(1).and_then(|id| id.parse().ok()).into_iter().for_each(remove_temp_folders);
    };
    let (mut groups, mut starting, mut ending) = (BTreeSet::new(), 0, false);
    let (mut orders, mut order) = (io::stdin().lock(), [0; 4]);
    while !(ending && starting == 0) && orders.read_exact(&mut order).is_ok() {
        match i32::from_le_bytes(order) {
            _ if order == sys::LAST_ORDER => {
                ending = true;
                // The thread that is starting a process may be the very one that handles the signal.
                let known = groups.clone();
                std::thread::spawn(move || {
                    std::thread::sleep(Duration::from_millis(200));
                    end(known);
                    std::process::exit(0);
                });
            }
            STARTING => starting += 1,
            NOT_STARTED => starting -= 1,
            leader @ 1.. => {
                starting -= 1;
                groups.insert(leader as u32);
            }
            released => _ = groups.remove(&released.unsigned_abs()),
        }
    }
    end(groups);
    ExitCode::SUCCESS
}

//! Naming what takes long, since a run that hangs would otherwise not say where.

use crate::Listener;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

/// How long something runs before it is named, as a test is under `cargo test`.
pub const SLOW: Duration = Duration::from_secs(60);

/// Does `work`, which runs the test `name`, and meanwhile warns once if that is slow.
pub fn naming_test<T>(name: &str, listener: &dyn Listener, work: impl FnOnce() -> T) -> T {
    naming(name, "; the setting `test-timeout` sets a limit", listener, work)
}

/// Does `work`, and meanwhile warns once, with `advice`, if `what` is slow.
pub(crate) fn naming<T>(what: &str, advice: &str, listener: &dyn Listener, work: impl FnOnce() -> T) -> T {
    let (working, ended) = channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            if ended.recv_timeout(SLOW) == Err(RecvTimeoutError::Timeout) {
                listener
                    .warn(&format!("{what} has been running for over {} seconds{advice}", SLOW.as_secs()));
            }
        });
        let _working = working;
        work()
    })
}

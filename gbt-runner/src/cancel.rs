//! Calling off work from another thread.

use crate::{Error, Result, sys};
use parking_lot::Mutex;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

/// Says whether the work that it was given to is still wanted. Its clones are one token.
#[derive(Clone, Debug, Default)]
pub struct CancelToken(Arc<TokenState>);

#[derive(Debug, Default)]
struct TokenState {
    is_cancelled: AtomicBool,
    /// The leaders of the work's process groups. Killing those wakes whoever waits for them, so nobody has to poll.
    leaders: Mutex<Vec<u32>>,
}

impl CancelToken {
    /// Calls the work off: its processes are killed, and it ends with [`Error::Cancelled`].
    pub fn cancel(&self) {
        // The flag comes first, or a thread that wakes would take the kill for the test's own failure.
        self.0.is_cancelled.store(true, SeqCst);
        self.0.leaders.lock().iter().copied().for_each(sys::kill_group);
    }

    /// Fails once the work has been called off.
    pub fn check(&self) -> Result<()> {
        if self.0.is_cancelled.load(SeqCst) { Err(Error::Cancelled) } else { Ok(()) }
    }

    /// Has the group of `leader` killed when the work is called off, or now if it has been.
    pub(crate) fn enlist(&self, leader: u32) {
        self.0.leaders.lock().push(leader);
        if self.check().is_err() {
            sys::kill_group(leader);
        }
    }

    /// Forgets a group, whose id the system may give to another.
    pub(crate) fn dismiss(&self, leader: u32) {
        self.0.leaders.lock().retain(|enlisted| *enlisted != leader);
    }
}

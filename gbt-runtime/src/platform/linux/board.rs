//! A board as a shared mapping of its file, which survives any end of the process.

use crate::platform::Board;
use gbt_model::switches::BOARD_SLOTS;
use std::ffi::{c_int, c_void};
use std::fs::File;
use std::os::fd::AsRawFd;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

pub(super) const READ_WRITE: c_int = 3;
pub(super) const MAP_SHARED: c_int = 1;

unsafe extern "C" {
    pub(super) fn mmap(
        at: *mut c_void,
        bytes: usize,
        protection: c_int,
        flags: c_int,
        fd: c_int,
        offset: isize,
    ) -> *mut c_void;
}

pub(crate) struct MappedBoard(&'static [AtomicU8; BOARD_SLOTS]);

impl Board for MappedBoard {
    fn open(address: &str) -> Option<Self> {
        let file = File::options().read(true).write(true).open(address).ok()?;
        // SAFETY: a new mapping overlaps nothing.
        let memory =
            unsafe { mmap(std::ptr::null_mut(), BOARD_SLOTS, READ_WRITE, MAP_SHARED, file.as_raw_fd(), 0) };
        // SAFETY: the command line has filled the file to this size, and the mapping is never removed.
        (memory as isize != -1).then(|| Self(unsafe { &*memory.cast() }))
    }

    fn mark(&self, slot: usize) {
        self.0[slot].store(1, Relaxed);
    }
}

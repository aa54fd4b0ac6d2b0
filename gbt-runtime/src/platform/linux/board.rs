//! A board as a shared mapping of its file, which survives any end of the process.

use crate::platform::Board;
use gbt_model::switches::BOARD_MARKS;
use std::ffi::{c_int, c_void};
use std::fs::File;
use std::os::fd::AsRawFd;
use std::sync::atomic::{AtomicU16, AtomicU32, Ordering::Relaxed};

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

pub(crate) struct MappedBoard(&'static BoardLayout);

#[repr(C)]
struct BoardLayout {
    count: AtomicU32,
    marks: [AtomicU16; BOARD_MARKS],
}

impl Board for MappedBoard {
    fn open(address: &str) -> Option<Self> {
        let (file, bytes) =
            (File::options().read(true).write(true).open(address).ok()?, size_of::<BoardLayout>());
        // SAFETY: a new mapping overlaps nothing.
        let memory =
            unsafe { mmap(std::ptr::null_mut(), bytes, READ_WRITE, MAP_SHARED, file.as_raw_fd(), 0) };
        // SAFETY: the command line has filled the file to this size, and the mapping is never removed.
        (memory as isize != -1).then(|| Self(unsafe { &*memory.cast() }))
    }

    fn post(&self, mark: u16) {
        let place = self.0.count.fetch_add(1, Relaxed) as usize;
        self.0.marks[place.min(BOARD_MARKS - 1)].store(mark, Relaxed);
    }
}

//! Memory for records: a shared mapping of the trace's file, which survives any end of the process.

use super::board::{MAP_SHARED, READ_WRITE, mmap};
use super::threads;
use crate::platform::file::{self, OwnFile};
use crate::platform::run::{self, FileBacked, Started};
use crate::platform::{Bank, ErrorCode, OpenTrace, RecordMemory};
use std::ffi::{c_int, c_void};
use std::fs::{self, File};
use std::io;
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::path::PathBuf;
use std::ptr::{null_mut, with_exposed_provenance_mut as pointer};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{AcqRel, Acquire};

const MAP_PRIVATE_ANONYMOUS: c_int = 0x22;

unsafe extern "C" {
    fn munmap(at: *mut c_void, bytes: usize) -> c_int;
    fn posix_fallocate(fd: c_int, offset: isize, bytes: isize) -> c_int;
}

/// A trace file, and the windows through which this process sees it.
///
/// Each window shows the file from its start, eight times as far as the one before. None is closed, so records never
/// move. One window for the largest file would use up a limit on address space that the program may set.
pub(crate) struct MappedTrace {
    file: OwnFile,
    /// The address of each window, or 0 until it is needed.
    windows: [AtomicUsize; 5],
}

impl MappedTrace {
    fn window_words(level: usize) -> usize {
        (1 << 17 << (3 * level)).min(Self::MAX_WORDS)
    }

    /// The smallest window that reaches the word `end`.
    fn window(&self, end: usize) -> io::Result<Bank> {
        let level = (0..self.windows.len()).take_while(|level| Self::window_words(*level) < end).count();
        if self.windows[level].load(Acquire) == 0 {
            let bytes = Self::window_words(level) * 8;
            // SAFETY: a new mapping overlaps nothing. Only words that `back` has backed are ever touched.
            let map = |file: &File| match unsafe {
                mmap(null_mut(), bytes, READ_WRITE, MAP_SHARED, file.as_raw_fd(), 0)
            } {
                failed if failed as isize == -1 => Err(io::Error::last_os_error()),
                memory => Ok(memory.expose_provenance()),
            };
            // Of two threads' windows, one is never used.
            _ = self.windows[level].compare_exchange(0, self.file.with(map)?, AcqRel, Acquire);
        }
        Ok(Bank(self.windows[level].load(Acquire)))
    }

    /// Takes disk space for the words in `range` now: a write to a mapping on a full disk is a SIGBUS.
    fn back(&self, range: Range<usize>) -> io::Result<()> {
        file::check_size(range.end * 8)?;
        let (start, bytes) = (range.start as isize * 8, range.len() as isize * 8);
        // SAFETY: the call reads no memory of ours.
        self.file.with(|file| match unsafe { posix_fallocate(file.as_raw_fd(), start, bytes) } {
            0 => Ok(()),
            code => Err(io::Error::from_raw_os_error(code)),
        })
    }
}

impl RecordMemory for MappedTrace {
    const MAX_WORDS: usize = if size_of::<usize>() == 8 { 1 << 27 } else { 1 << 24 };

    fn is_expected() -> bool {
        cfg!(gbt_injected) || listed_descriptions().len() > 1
    }

    fn open(words: usize) -> Option<OpenTrace<Self>> {
        run::open(words)
    }

    fn reserve(&self, range: Range<usize>) -> Result<(), ErrorCode> {
        Ok(self.back(range)?)
    }

    fn words(&self) -> Bank {
        Bank(self.windows[0].load(Acquire))
    }

    fn words_up_to(&self, end: usize) -> Result<Bank, ErrorCode> {
        Ok(self.window(end)?)
    }

    fn offset(&self, record: Bank) -> u64 {
        let windows = self.windows.iter().map(|window| window.load(Acquire)).enumerate();
        let mut around = windows.filter(|&(level, start)| {
            start != 0 && (start..start + Self::window_words(level) * 8).contains(&record.0)
        });
        around.next().map_or(0, |(_, start)| record.offset_from(Bank(start)))
    }

    fn allocate(bytes: usize) -> usize {
        // SAFETY: a new anonymous mapping overlaps nothing.
        let memory = unsafe { mmap(null_mut(), bytes, READ_WRITE, MAP_PRIVATE_ANONYMOUS, -1, 0) };
        if memory as isize == -1 {
            std::process::abort();
        }
        memory.expose_provenance()
    }

    unsafe fn release(address: usize, bytes: usize) {
        // SAFETY: the caller promises that the mapping is ours and unused.
        unsafe { munmap(pointer(address), bytes) };
    }
}

impl FileBacked for MappedTrace {
    fn map(file: OwnFile, words: usize) -> io::Result<Self> {
        let trace = Self { file, windows: Default::default() };
        trace.window(words)?;
        trace.back(0..words)?;
        Ok(trace)
    }

    fn run_process() -> Started {
        let me = std::process::id();
        let mut pid = me;
        while let Some((name, parent, started)) = status(pid) {
            if run::is_cargo(&name) {
                return (pid, started);
            }
            pid = parent;
        }
        (me, status(me).map_or(0, |(_, _, started)| started))
    }

    fn is_running((pid, started): Started) -> bool {
        status(pid).is_some_and(|(_, _, since)| since == started)
    }

    fn run_folder() -> Option<PathBuf> {
        fs::read_link(format!("/proc/{}/cwd", Self::run_process().0)).ok()
    }

    fn descriptions() -> Vec<u8> {
        listed_descriptions().concat().into_bytes()
    }

    fn knows_threads() -> bool {
        threads::knows_threads()
    }
}

/// The descriptions in this executable, and one blank. The command line finds its own in the compiler's output.
fn listed_descriptions() -> &'static [&'static str] {
    #[cfg(gbt_injected)]
    return &[];
    #[cfg(not(gbt_injected))]
    super::listed!("gbt_sites", &'static str, "")
}

/// The name, parent and start time of a process.
fn status(pid: u32) -> Option<(String, u32, u64)> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    let (name, rest) = stat.split_once('(')?.1.rsplit_once(") ")?;
    let fields: Vec<_> = rest.split(' ').collect();
    (fields[0] != "Z").then_some((
        name.to_owned(),
        fields.get(1)?.parse().ok()?,
        fields.get(19)?.parse().ok()?,
    ))
}

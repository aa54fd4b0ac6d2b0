//! Any system, with std alone: a trace is kept in memory, and written whenever a thread ends.
//!
//! So counts do not survive `abort` or a kill, and under plain `cargo test` the threads that a test starts count
//! for the process.

mod processes;

pub(crate) use processes::{is_running, run_process};

use super::local::Fields;
use super::{Bank, Local};
use crate::guest::OwnFile;
use gbt_model::description::MAGIC;
use gbt_model::trace::header;
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::io::{self, Seek, Write};
use std::sync::{Mutex, PoisonError};

fn layout(bytes: usize) -> Layout {
    Layout::from_size_align(bytes, 16).unwrap_or_else(|_| std::process::abort())
}

/// The address of zeroed memory that does not come from the user's allocator.
pub(super) fn allocate(bytes: usize) -> usize {
    // SAFETY: no caller asks for 0 bytes.
    let memory = unsafe { System.alloc_zeroed(layout(bytes)) };
    if memory.is_null() {
        std::process::abort();
    }
    memory.expose_provenance()
}

/// # Safety
/// The arguments must be those of one [`allocate`], whose memory is no longer used.
pub(super) unsafe fn release(address: usize, bytes: usize) {
    // SAFETY: the caller promises that the memory is ours and unused.
    unsafe { System.dealloc(std::ptr::with_exposed_provenance_mut(address), layout(bytes)) };
}

static OPEN: Mutex<Option<(OwnFile, Bank)>> = Mutex::new(None);

/// The memory of a trace.
pub(crate) struct TraceFile(Bank);

impl TraceFile {
    pub(crate) const MAX_WORDS: usize = 1 << 24;

    pub(crate) fn map(file: OwnFile) -> io::Result<Self> {
        let words = Bank::spare(Self::MAX_WORDS);
        *OPEN.lock().unwrap_or_else(PoisonError::into_inner) = Some((file, words));
        Ok(Self(words))
    }

    pub(crate) fn words(&self) -> Bank {
        self.0
    }

    pub(crate) fn words_up_to(&self, _: usize) -> io::Result<Bank> {
        Ok(self.0)
    }

    pub(crate) fn offset(&self, record: Bank) -> u64 {
        record.offset_from(self.0)
    }

    pub(crate) fn reserve(&self, _: std::ops::Range<usize>) -> io::Result<()> {
        Ok(())
    }
}

fn write_trace() -> io::Result<()> {
    let mut open = OPEN.lock().unwrap_or_else(PoisonError::into_inner);
    let Some((file, words)) = &mut *open else { return Ok(()) };
    let bytes: Vec<u8> =
        (0..words.get(header::RESERVED) as usize).flat_map(|at| words.get(at).to_ne_bytes()).collect();
    file.with(|mut file| file.rewind().and_then(|()| file.write_all(&bytes)))
}

struct AtThreadEnd;

impl Drop for AtThreadEnd {
    fn drop(&mut self) {
        // A trace that cannot be written is short, and the report names it.
        Local::current().unless_busy(write_trace);
        let local = LOCAL.replace(0);
        // SAFETY: a thread-local destructor runs inside no frame, and the way to the state is cleared.
        unsafe { Local::destroy(local) };
    }
}

thread_local! {
    static LOCAL: Cell<usize> = const { Cell::new(0) };
    static AT_THREAD_END: AtThreadEnd = const { AtThreadEnd };
}

/// This thread's state, if it has any. The reference must end before other code runs.
#[inline(always)]
pub(super) fn local() -> Option<&'static mut Fields> {
    // SAFETY: the address is 0 or that of this thread's live state.
    unsafe { std::ptr::with_exposed_provenance_mut::<Fields>(LOCAL.get()).as_mut() }
}

pub(super) fn set_local(address: usize) {
    LOCAL.set(address);
    // After the destructor has run, the new state is leaked, and its counts go out with another thread's.
    _ = AT_THREAD_END.try_with(|_| ());
}

/// All the descriptions in this executable, one after another.
pub(crate) fn descriptions() -> Vec<u8> {
    let program = std::env::current_exe().and_then(std::fs::read).unwrap_or_default();
    let from_magic = |line: &[u8]| {
        let start = line.iter().rposition(|byte| *byte == MAGIC.as_bytes()[0])?;
        line[start..].starts_with(MAGIC.as_bytes()).then(|| line[start..].to_vec())
    };
    program.split_inclusive(|byte| *byte == b'\n').filter_map(from_magic).flatten().collect()
}

/// The folder in which the run was started, if a shell started it.
pub(crate) fn run_folder() -> Option<std::path::PathBuf> {
    std::env::var_os("PWD").map(Into::into)
}

/// Whether std knows the names of the program's threads, as it does but in a library for other languages.
pub(crate) fn knows_threads() -> bool {
    true
}

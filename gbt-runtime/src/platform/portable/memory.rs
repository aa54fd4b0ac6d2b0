//! Memory for records, with std alone: a trace is kept in memory, and written whenever a thread ends.
//!
//! So counts do not survive `abort` or a kill, and under plain `cargo test` the threads that a test starts count
//! for the process.

use super::processes;
use crate::platform::file::OwnFile;
use crate::platform::run::{self, FileBacked, Started};
use crate::platform::{Bank, ErrorCode, OpenTrace, RecordMemory, SlotTenant, ThreadSlot};
use gbt_model::description::MAGIC;
use gbt_model::trace::header;
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::io::{self, Seek, Write};
use std::path::PathBuf;
use std::ptr::with_exposed_provenance_mut as pointer;
use std::sync::{Mutex, PoisonError};

static OPEN: Mutex<Option<(OwnFile, Bank)>> = Mutex::new(None);

/// The words of a trace.
pub(crate) struct BufferedTrace(Bank);

fn layout(bytes: usize) -> Layout {
    Layout::from_size_align(bytes, 16).unwrap_or_else(|_| std::process::abort())
}

impl RecordMemory for BufferedTrace {
    const MAX_WORDS: usize = 1 << 24;

    fn is_expected() -> bool {
        false
    }

    fn open(words: usize) -> Option<OpenTrace<Self>> {
        run::open(words)
    }

    fn reserve(&self, _: std::ops::Range<usize>) -> Result<(), ErrorCode> {
        Ok(())
    }

    fn words(&self) -> Bank {
        self.0
    }

    fn words_up_to(&self, _: usize) -> Result<Bank, ErrorCode> {
        Ok(self.0)
    }

    fn offset(&self, record: Bank) -> u64 {
        record.offset_from(self.0)
    }

    fn allocate(bytes: usize) -> usize {
        // SAFETY: no caller asks for 0 bytes.
        let memory = unsafe { System.alloc_zeroed(layout(bytes)) };
        if memory.is_null() {
            std::process::abort();
        }
        memory.expose_provenance()
    }

    unsafe fn release(address: usize, bytes: usize) {
        // SAFETY: the caller promises that the memory is ours and unused.
        unsafe { System.dealloc(pointer(address), layout(bytes)) };
    }
}

impl FileBacked for BufferedTrace {
    fn map(file: OwnFile, _: usize) -> io::Result<Self> {
        let words = Bank(Self::allocate(Self::MAX_WORDS * 8));
        *OPEN.lock().unwrap_or_else(PoisonError::into_inner) = Some((file, words));
        Ok(Self(words))
    }

    fn run_process() -> Started {
        processes::run_process()
    }

    fn is_running(process: Started) -> bool {
        processes::is_running(process)
    }

    /// It is known only if a shell started the run.
    fn run_folder() -> Option<PathBuf> {
        std::env::var_os("PWD").map(Into::into)
    }

    fn descriptions() -> Vec<u8> {
        let program = std::env::current_exe().and_then(std::fs::read).unwrap_or_default();
        let from_magic = |line: &[u8]| {
            let start = line.iter().rposition(|byte| *byte == MAGIC.as_bytes()[0])?;
            line[start..].starts_with(MAGIC.as_bytes()).then(|| line[start..].to_vec())
        };
        program.split_inclusive(|byte| *byte == b'\n').filter_map(from_magic).flatten().collect()
    }

    /// It does, but in a library for other languages.
    fn knows_threads() -> bool {
        true
    }
}

fn write_trace() {
    let open = OPEN.lock().unwrap_or_else(PoisonError::into_inner);
    let Some((file, words)) = &*open else { return };
    let bytes: Vec<u8> =
        (0..words.get(header::RESERVED) as usize).flat_map(|at| words.get(at).to_ne_bytes()).collect();
    // A trace that cannot be written is short, and the report names it.
    _ = file.with(|mut file| file.rewind().and_then(|()| file.write_all(&bytes)));
}

/// Calls its function when the thread ends.
struct AtThreadEnd(Cell<fn()>);

impl Drop for AtThreadEnd {
    fn drop(&mut self) {
        self.0.get()();
    }
}

thread_local! {
    static TENANT: Cell<usize> = const { Cell::new(0) };
    static AT_THREAD_END: AtThreadEnd = const { AtThreadEnd(Cell::new(|| {})) };
}

pub(crate) enum StdSlot {}

impl ThreadSlot for StdSlot {
    #[inline(always)]
    unsafe fn get<T: SlotTenant>() -> Option<&'static mut T> {
        // SAFETY: the address is 0 or that of this thread's live tenant.
        unsafe { pointer::<T>(TENANT.get()).as_mut() }
    }

    fn set<T: SlotTenant>(tenant: *mut T) {
        TENANT.set(tenant.expose_provenance());
        let end = || {
            T::uncounted(write_trace);
            // SAFETY: a thread-local destructor runs inside no frame, and the way to the tenant is cleared.
            unsafe { T::evict(TENANT.replace(0)) };
        };
        // After the destructor has run, the new tenant is leaked, and its counts go out with another thread's.
        _ = AT_THREAD_END.try_with(|at_end| at_end.0.set(end));
    }
}

//! Linux: a trace is a shared mapping of its file, and threads are followed through pthreads.

use super::local::Fields;
use super::{Bank, Local};
use std::cell::Cell;
use std::ffi::{c_int, c_uint, c_void};
use std::fs::{self, File};
use std::io;
use std::os::fd::AsRawFd;
use std::ptr::{null_mut, with_exposed_provenance_mut as pointer};
use std::sync::Once;

const READ_WRITE: c_int = 3;
const MAP_SHARED: c_int = 1;
const MAP_PRIVATE_ANONYMOUS: c_int = 0x22;

unsafe extern "C" {
    fn mmap(
        at: *mut c_void,
        bytes: usize,
        protection: c_int,
        flags: c_int,
        fd: c_int,
        offset: isize,
    ) -> *mut c_void;
    fn munmap(at: *mut c_void, bytes: usize) -> c_int;
    fn posix_fallocate(fd: c_int, offset: isize, bytes: isize) -> c_int;
    fn pthread_key_create(key: *mut c_uint, destructor: unsafe extern "C" fn(*mut c_void)) -> c_int;
    #[cfg(debug_assertions)]
    #[expect(improper_ctypes, reason = "C only stores the pointer")]
    fn pthread_getspecific(key: c_uint) -> Option<&'static mut Fields>;
    fn pthread_setspecific(key: c_uint, value: *mut c_void) -> c_int;
    fn pthread_atfork(prepare: usize, parent: usize, child: extern "C" fn()) -> c_int;
}

/// The address of zeroed memory that does not come from the user's allocator.
pub(super) fn allocate(bytes: usize) -> usize {
    // SAFETY: a new anonymous mapping overlaps nothing.
    let memory = unsafe { mmap(null_mut(), bytes, READ_WRITE, MAP_PRIVATE_ANONYMOUS, -1, 0) };
    if memory as isize == -1 {
        std::process::abort();
    }
    memory.expose_provenance()
}

/// # Safety
/// The arguments must be those of one [`allocate`], whose memory is no longer used.
pub(super) unsafe fn release(address: usize, bytes: usize) {
    // SAFETY: the caller promises that the mapping is ours and unused.
    unsafe { munmap(pointer(address), bytes) };
}

/// A trace file, mapped once at its largest size so that records never move.
pub(crate) struct TraceFile {
    file: File,
    words: Bank,
}

impl TraceFile {
    pub(crate) const MAX_WORDS: usize = if size_of::<usize>() == 8 { 1 << 27 } else { 1 << 24 };

    pub(crate) fn map(file: File) -> io::Result<Self> {
        // SAFETY: a new mapping overlaps nothing. Only words that `reserve` has backed are ever touched.
        match unsafe { mmap(null_mut(), Self::MAX_WORDS * 8, READ_WRITE, MAP_SHARED, file.as_raw_fd(), 0) } {
            failed if failed as isize == -1 => Err(io::Error::last_os_error()),
            memory => Ok(Self { file, words: Bank(memory.expose_provenance()) }),
        }
    }

    pub(crate) fn words(&self) -> Bank {
        self.words
    }

    /// Takes disk space for the words in `range` now: a write to a mapping on a full disk is a SIGBUS.
    pub(crate) fn reserve(&self, range: std::ops::Range<usize>) -> io::Result<()> {
        // SAFETY: the call reads no memory of ours.
        match unsafe {
            posix_fallocate(self.file.as_raw_fd(), range.start as isize * 8, range.len() as isize * 8)
        } {
            0 => Ok(()),
            code => Err(io::Error::from_raw_os_error(code)),
        }
    }
}

const NO_KEY: c_uint = c_uint::MAX;
static mut KEY: c_uint = NO_KEY;

thread_local! {
    static LOCAL: Cell<usize> = const { Cell::new(0) };
    static DESTRUCTOR_ROUNDS: Cell<u8> = const { Cell::new(0) };
}

/// This thread's state, if it has any. The reference must end before other code runs.
#[inline(always)]
pub(super) fn local() -> Option<&'static mut Fields> {
    // Unoptimised, `thread_local!` is a chain of calls.
    #[cfg(debug_assertions)]
    // SAFETY: the key is written once, before `main` starts any thread, and holds only what `set_local` put there.
    return unsafe { if KEY == NO_KEY { None } else { pthread_getspecific(KEY) } };
    #[cfg(not(debug_assertions))]
    // SAFETY: the address is 0 or that of this thread's live state.
    return unsafe { pointer::<Fields>(LOCAL.get()).as_mut() };
}

pub(super) fn set_local(address: usize) {
    install_hooks();
    LOCAL.set(address);
    // SAFETY: `install_hooks` made the key.
    unsafe { pthread_setspecific(KEY, pointer(address)) };
}

fn install_hooks() {
    static INSTALLED: Once = Once::new();
    INSTALLED.call_once(|| {
        let mut key = 0;
        // SAFETY: the first call comes before `main`, from `at_start` or an earlier constructor.
        unsafe {
            if pthread_key_create(&mut key, at_thread_end) != 0 {
                std::process::abort();
            }
            KEY = key;
            pthread_atfork(0, 0, in_forked_child);
        }
    });
}

unsafe extern "C" fn at_thread_end(local: *mut c_void) {
    // POSIX runs at least four rounds of destructors. Others may run instrumented code, so wait for the last.
    if DESTRUCTOR_ROUNDS.replace(DESTRUCTOR_ROUNDS.get() + 1) < 3 {
        return set_local(local as usize);
    }
    LOCAL.set(0);
    // SAFETY: the thread has left all its frames, and both ways to its state are cleared.
    unsafe { Local::destroy(local as usize) };
}

extern "C" fn in_forked_child() {
    if local().is_some() {
        Local::current().forget();
    }
}

#[used]
#[unsafe(link_section = ".init_array")]
static AT_START: extern "C" fn() = at_start;

/// Opens the trace before `main`, so that a run in which nothing is called is still a run, and so that no test
/// sees the allocations.
extern "C" fn at_start() {
    install_hooks();
    if cfg!(gbt_injected) || !listed_descriptions().is_empty() {
        Local::current().unless_busy(crate::process::arena);
    }
}

#[cfg(gbt_injected)]
fn listed_descriptions() -> Vec<&'static str> {
    Vec::new()
}

#[cfg(not(gbt_injected))]
fn listed_descriptions() -> &'static [&'static str] {
    #[used]
    #[unsafe(link_section = "gbt_sites")]
    static MAKES_THE_SECTION: &str = "";
    unsafe extern "C" {
        static __start_gbt_sites: usize;
        static __stop_gbt_sites: usize;
    }
    let (start, stop) = (&raw const __start_gbt_sites, &raw const __stop_gbt_sites);
    // SAFETY: the linker puts these symbols around the section, which holds nothing but `&'static str`s.
    let all = unsafe {
        std::slice::from_raw_parts(start.cast::<&str>(), (stop.addr() - start.addr()) / size_of::<&str>())
    };
    if all.len() == 1 { &[] } else { all }
}

/// All the descriptions in this executable, one after another.
pub(crate) fn descriptions() -> Vec<u8> {
    listed_descriptions().concat().into_bytes()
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

/// The process whose life is one test run, with its start time: the nearest Cargo above this one, or else this one.
pub(crate) fn run_process() -> (u32, u64) {
    let me = std::process::id();
    let mut pid = me;
    while let Some((name, parent, started)) = status(pid) {
        if name == "cargo" || name == "cargo-nextest" {
            return (pid, started);
        }
        pid = parent;
    }
    (me, status(me).map_or(0, |(_, _, started)| started))
}

/// The folder in which the run was started.
pub(crate) fn run_folder() -> Option<std::path::PathBuf> {
    fs::read_link(format!("/proc/{}/cwd", run_process().0)).ok()
}

/// Whether the process that [`run_process`] gave is still there.
pub(crate) fn is_running((pid, started): (u32, u64)) -> bool {
    status(pid).is_some_and(|(_, _, since)| since == started)
}

/// Passes the current test on to every thread that it starts, whoever calls `pthread_create`.
#[cfg(all(target_env = "gnu", not(target_feature = "crt-static"), not(gbt_injected)))]
mod spawning {
    use crate::owner::{self, Owner};
    use std::alloc::{GlobalAlloc, Layout, System};
    use std::ffi::{c_char, c_int, c_void};

    type Routine = unsafe extern "C-unwind" fn(*mut c_void) -> *mut c_void;
    type Create = unsafe extern "C" fn(*mut c_void, *const c_void, Routine, *mut c_void) -> c_int;
    type Start = (Routine, *mut c_void, Owner);

    const RTLD_NEXT: *mut c_void = std::ptr::without_provenance_mut(usize::MAX);

    unsafe extern "C" {
        fn dlsym(handle: *mut c_void, name: *const c_char) -> Create;
    }

    #[unsafe(no_mangle)]
    unsafe extern "C" fn pthread_create(
        thread: *mut c_void,
        attributes: *const c_void,
        routine: Routine,
        argument: *mut c_void,
    ) -> c_int {
        // SAFETY: glibc defines the next `pthread_create` with this signature, and gets the caller's arguments.
        // The start block is written before the thread exists, and freed by that thread or, failing it, here.
        unsafe {
            let create = dlsym(RTLD_NEXT, c"pthread_create".as_ptr());
            let Some(test) = owner::current_test() else {
                return create(thread, attributes, routine, argument);
            };
            let start = System.alloc(Layout::new::<Start>());
            if start.is_null() {
                return create(thread, attributes, routine, argument);
            }
            start.cast::<Start>().write((routine, argument, test));
            let error = create(thread, attributes, begin, start.cast());
            if error != 0 {
                System.dealloc(start, Layout::new::<Start>());
            }
            error
        }
    }

    unsafe extern "C-unwind" fn begin(start: *mut c_void) -> *mut c_void {
        // SAFETY: `pthread_create` wrote the block for this thread alone, with a routine that takes the argument.
        unsafe {
            let (routine, argument, test) = start.cast::<Start>().read();
            System.dealloc(start.cast(), Layout::new::<Start>());
            owner::inherit(test);
            routine(argument)
        }
    }
}

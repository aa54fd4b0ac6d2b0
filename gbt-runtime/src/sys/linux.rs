//! Linux: a trace is a shared mapping of its file, and threads are followed through pthreads.

use super::local::Fields;
use super::{Bank, Local};
use crate::guest::{self, OwnFile};
use std::cell::Cell;
use std::ffi::{c_int, c_uint, c_ulong, c_void};
use std::fs::{self, File};
use std::io;
use std::os::fd::AsRawFd;
use std::ptr::{null_mut, with_exposed_provenance_mut as pointer};
use std::sync::Once;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicBool, AtomicUsize};

const READ_WRITE: c_int = 3;
const MAP_SHARED: c_int = 1;
const MAP_PRIVATE_ANONYMOUS: c_int = 0x22;
const AT_PHDR: c_ulong = 3;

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
    fn pthread_key_delete(key: c_uint) -> c_int;
    fn pthread_setspecific(key: c_uint, value: *mut c_void) -> c_int;
    fn pthread_atfork(prepare: usize, parent: usize, child: extern "C" fn()) -> c_int;
    fn dladdr(address: *const c_void, found: &mut [usize; 4]) -> c_int;
    safe fn getauxval(kind: c_ulong) -> c_ulong;
    /// The start of the executable or the library that holds this code.
    static __ehdr_start: u8;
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

/// A trace file, and the windows through which this process sees it.
///
/// Each window shows the file from its start, eight times as far as the one before. None is closed, so records never
/// move. One window for the largest file would use up a limit on address space that the program may set.
pub(crate) struct TraceFile {
    file: OwnFile,
    /// The address of each window, or 0 until it is needed.
    windows: [AtomicUsize; 5],
}

impl TraceFile {
    pub(crate) const MAX_WORDS: usize = if size_of::<usize>() == 8 { 1 << 27 } else { 1 << 24 };

    pub(crate) fn map(file: OwnFile) -> io::Result<Self> {
        let trace = Self { file, windows: Default::default() };
        trace.words_up_to(1).map(|_| trace)
    }

    fn window_words(level: usize) -> usize {
        (1 << 17 << (3 * level)).min(Self::MAX_WORDS)
    }

    /// The start of the file.
    pub(crate) fn words(&self) -> Bank {
        Bank(self.windows[0].load(Acquire))
    }

    /// The file from its start, as far as the word `end`, which is at most [`Self::MAX_WORDS`].
    pub(crate) fn words_up_to(&self, end: usize) -> io::Result<Bank> {
        let level = (0..self.windows.len()).take_while(|level| Self::window_words(*level) < end).count();
        if self.windows[level].load(Acquire) == 0 {
            let bytes = Self::window_words(level) * 8;
            // SAFETY: a new mapping overlaps nothing. Only words that `reserve` has backed are ever touched.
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

    /// How many words of the file come before `record`.
    pub(crate) fn offset(&self, record: Bank) -> u64 {
        let windows = self.windows.iter().map(|window| window.load(Acquire)).enumerate();
        let mut around = windows.filter(|&(level, start)| {
            start != 0 && (start..start + Self::window_words(level) * 8).contains(&record.0)
        });
        around.next().map_or(0, |(_, start)| record.offset_from(Bank(start)))
    }

    /// Takes disk space for the words in `range` now: a write to a mapping on a full disk is a SIGBUS.
    pub(crate) fn reserve(&self, range: std::ops::Range<usize>) -> io::Result<()> {
        guest::check_size(range.end * 8)?;
        let (start, bytes) = (range.start as isize * 8, range.len() as isize * 8);
        // SAFETY: the call reads no memory of ours.
        self.file.with(|file| match unsafe { posix_fallocate(file.as_raw_fd(), start, bytes) } {
            0 => Ok(()),
            code => Err(io::Error::from_raw_os_error(code)),
        })
    }
}

const NO_KEY: c_uint = c_uint::MAX;
static mut KEY: c_uint = NO_KEY;

/// Whether the key has been made, and not deleted.
static HAS_KEY: AtomicBool = AtomicBool::new(false);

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
    if let found @ Some(_) = unsafe { if KEY == NO_KEY { None } else { pthread_getspecific(KEY) } } {
        return found;
    }
    // SAFETY: the address is 0 or that of this thread's live state.
    unsafe { pointer::<Fields>(LOCAL.get()).as_mut() }
}

pub(super) fn set_local(address: usize) {
    install_hooks();
    LOCAL.set(address);
    if HAS_KEY.load(Relaxed) {
        // SAFETY: `install_hooks` made the key.
        unsafe { pthread_setspecific(KEY, pointer(address)) };
    }
}

fn install_hooks() {
    static INSTALLED: Once = Once::new();
    INSTALLED.call_once(|| {
        let mut key = 0;
        // SAFETY: the first call comes before `main`, from `at_start` or an earlier constructor.
        unsafe {
            // Without a key, the state of a thread that ends is leaked.
            if pthread_key_create(&mut key, at_thread_end) == 0 {
                KEY = key;
                HAS_KEY.store(true, Relaxed);
            }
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

#[used]
#[unsafe(link_section = ".fini_array")]
static AT_UNLOAD: extern "C" fn() = at_unload;

/// Keeps threads from calling [`at_thread_end`] in a library that `dlclose` has taken away. An executable stays.
extern "C" fn at_unload() {
    if !is_in_executable() && HAS_KEY.swap(false, Relaxed) {
        // SAFETY: the key was made here, and is deleted once.
        unsafe { pthread_key_delete(KEY) };
    }
}

/// The kernel says where the executable's program headers are, which is within its first page.
fn is_in_executable() -> bool {
    (getauxval(AT_PHDR) as usize).wrapping_sub((&raw const __ehdr_start).addr()) < 4096
}

/// Whether std knows the names of the program's threads. A library with a std of its own does not, and to ask it
/// would leave each thread a destructor that `dlclose` takes away.
pub(crate) fn knows_threads() -> bool {
    let mut found = [0; 4];
    // SAFETY: the result is four words, of which the second is the start of the object that holds the address.
    is_in_executable()
        || unsafe { dladdr(std::thread::current as *const c_void, &mut found) } != 0
            && found[1] != (&raw const __ehdr_start).addr()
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

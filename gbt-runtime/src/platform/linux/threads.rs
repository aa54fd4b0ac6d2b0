//! A thread's slot, through pthreads, which also tell when a thread starts, forks and ends.

use crate::platform::{Bank, SlotTenant, ThreadSlot};
use std::cell::Cell;
use std::ffi::{c_int, c_uint, c_ulong, c_void};
use std::ptr::with_exposed_provenance_mut as pointer;
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

const AT_PHDR: c_ulong = 3;

unsafe extern "C" {
    fn pthread_key_create(key: *mut c_uint, destructor: unsafe extern "C" fn(*mut c_void)) -> c_int;
    #[cfg(debug_assertions)]
    fn pthread_getspecific(key: c_uint) -> *mut c_void;
    fn pthread_key_delete(key: c_uint) -> c_int;
    fn pthread_setspecific(key: c_uint, value: *mut c_void) -> c_int;
    fn pthread_atfork(prepare: usize, parent: usize, child: extern "C" fn()) -> c_int;
    fn dladdr(address: *const c_void, found: &mut [usize; 4]) -> c_int;
    safe fn getauxval(kind: c_ulong) -> c_ulong;
    /// The start of the executable or the library that holds this code.
    static __ehdr_start: u8;
}

const NO_KEY: c_uint = c_uint::MAX;
static mut KEY: c_uint = NO_KEY;

/// Whether the key has been made, and not deleted.
static HAS_KEY: AtomicBool = AtomicBool::new(false);

/// The tenant's [`SlotTenant::bequest`], once the hooks are in place.
static BEQUEST: OnceLock<fn() -> Option<Bank>> = OnceLock::new();

thread_local! {
    static TENANT: Cell<usize> = const { Cell::new(0) };
    static INHERITED: Cell<Option<Bank>> = const { Cell::new(None) };
    static DESTRUCTOR_ROUNDS: Cell<u8> = const { Cell::new(0) };
}

pub(crate) enum PthreadSlot {}

impl ThreadSlot for PthreadSlot {
    fn prepare<T: SlotTenant>() {
        BEQUEST.get_or_init(|| {
            let mut key = 0;
            // SAFETY: the first call comes before `main`, from the runtime's constructor or an earlier one.
            unsafe {
                // Without a key, the state of a thread that ends is leaked.
                if pthread_key_create(&mut key, at_thread_end::<T>) == 0 {
                    KEY = key;
                    HAS_KEY.store(true, Relaxed);
                }
                pthread_atfork(0, 0, in_forked_child::<T>);
            }
            T::bequest
        });
    }

    #[inline(always)]
    unsafe fn get<T: SlotTenant>() -> Option<&'static mut T> {
        // Unoptimised, `thread_local!` is a chain of calls, and so is `as_mut`.
        #[cfg(debug_assertions)]
        // SAFETY: the key is written once, before `main` starts any thread, and holds null or what `set` put there.
        if let found @ Some(_) = unsafe {
            if KEY == NO_KEY {
                None
            } else {
                std::mem::transmute::<*mut c_void, Option<&'static mut T>>(pthread_getspecific(KEY))
            }
        } {
            return found;
        }
        // SAFETY: the address is 0 or that of this thread's live tenant.
        unsafe { pointer::<T>(TENANT.get()).as_mut() }
    }

    fn set<T: SlotTenant>(tenant: *mut T) {
        Self::prepare::<T>();
        TENANT.set(tenant.expose_provenance());
        if HAS_KEY.load(Relaxed) {
            // SAFETY: `prepare` made the key.
            unsafe { pthread_setspecific(KEY, tenant.cast()) };
        }
    }

    fn inherited() -> Option<Bank> {
        INHERITED.get()
    }
}

unsafe extern "C" fn at_thread_end<T: SlotTenant>(tenant: *mut c_void) {
    // POSIX runs at least four rounds of destructors. Others may run instrumented code, so wait for the last.
    if DESTRUCTOR_ROUNDS.replace(DESTRUCTOR_ROUNDS.get() + 1) < 3 {
        return PthreadSlot::set::<T>(tenant.cast());
    }
    TENANT.set(0);
    // SAFETY: the thread has left all its frames, and both ways to its tenant are cleared.
    unsafe { T::evict(tenant as usize) };
}

extern "C" fn in_forked_child<T: SlotTenant>() {
    if TENANT.get() != 0 {
        T::forked();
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
pub(super) fn knows_threads() -> bool {
    let mut found = [0; 4];
    // SAFETY: the result is four words, of which the second is the start of the object that holds the address.
    is_in_executable()
        || unsafe { dladdr(std::thread::current as *const c_void, &mut found) } != 0
            && found[1] != (&raw const __ehdr_start).addr()
}

/// Passes the current test on to every thread that it starts, whoever calls `pthread_create`.
#[cfg(all(target_env = "gnu", not(target_feature = "crt-static"), not(gbt_injected)))]
mod spawning {
    use super::{BEQUEST, Bank, INHERITED};
    use std::alloc::{GlobalAlloc, Layout, System};
    use std::ffi::{c_char, c_int, c_void};

    type Routine = unsafe extern "C-unwind" fn(*mut c_void) -> *mut c_void;
    type Create = unsafe extern "C" fn(*mut c_void, *const c_void, Routine, *mut c_void) -> c_int;
    type Start = (Routine, *mut c_void, Bank);

    const RTLD_NEXT: *mut c_void = std::ptr::without_provenance_mut(usize::MAX);

    unsafe extern "C" {
        fn dlsym(handle: *mut c_void, name: *const c_char) -> *mut c_void;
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
            let create =
                std::mem::transmute::<*mut c_void, Create>(dlsym(RTLD_NEXT, c"pthread_create".as_ptr()));
            let Some(test) = INHERITED.get().or_else(|| BEQUEST.get()?()) else {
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
            INHERITED.set(Some(test));
            routine(argument)
        }
    }
}

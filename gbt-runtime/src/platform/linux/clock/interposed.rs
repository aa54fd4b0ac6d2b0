//! The C library's functions that read the time or wait for it. Until the clock is stopped they only pass the call on.

use super::{ELAPSED, FUTEX, IS_REAL, IS_STOPPED, SIGURG, WAITS, alarms, nanoseconds};
use std::ffi::{CStr, c_char, c_int, c_long, c_void};
use std::ptr::{null_mut, with_exposed_provenance, without_provenance_mut};
use std::sync::atomic::{AtomicPtr, AtomicU64, Ordering::SeqCst};
use std::time::Duration;

/// Seconds and nanoseconds.
type Timespec = [i64; 2];

const FUTEX_WAIT: c_long = 0;
const FUTEX_WAIT_BITSET: c_long = 9;
const FUTEX_PRIVATE: c_long = 128;
const FUTEX_REALTIME: c_long = 256;
const CLOCK_REALTIME: c_int = 0;
const CLOCK_MONOTONIC: c_int = 1;
const TIMER_ABSTIME: c_int = 1;
const EINTR: c_int = 4;
const ETIMEDOUT: c_int = 110;

/// The clocks that count real time, by their ids. The others count a processor's.
const CLOCKS: [c_int; 6] = [0, 1, 4, 5, 6, 7];

/// How long a wait goes without looking at the clock, should its thread block the signal.
const SLICE_MS: c_int = 50;
const SLICE: Timespec = [0, SLICE_MS as i64 * 1_000_000];

/// What each clock showed, in nanoseconds, when they were stopped.
static ORIGINS: [AtomicU64; 8] = [const { AtomicU64::new(0) }; 8];

unsafe extern "C" {
    fn dlsym(handle: *mut c_void, name: *const c_char) -> *mut c_void;
    fn signal(number: c_int, handler: extern "C" fn(c_int)) -> usize;
    fn pthread_atfork(prepare: usize, parent: usize, child: extern "C" fn()) -> c_int;
    safe fn pthread_self() -> usize;
    safe fn __errno_location() -> *mut c_int;
}

/// The library's own function `$name`, as a `$type`. It takes no lock, since locks come here to wait.
macro_rules! next {
    ($name:literal, $type:ty) => {{
        static NEXT: AtomicPtr<c_void> = AtomicPtr::new(null_mut());
        std::mem::transmute::<*mut c_void, $type>(find(&NEXT, $name))
    }};
}

fn find(known: &AtomicPtr<c_void>, name: &CStr) -> *mut c_void {
    if known.load(SeqCst).is_null() {
        // SAFETY: the handle is `RTLD_NEXT`, and the name ends in 0.
        known.store(unsafe { dlsym(without_provenance_mut(usize::MAX), name.as_ptr()) }, SeqCst);
    }
    known.load(SeqCst)
}

pub(super) fn install() {
    extern "C" fn interrupt(_: c_int) {}
    // Nobody would move the clock of a forked child.
    extern "C" fn restart() {
        IS_STOPPED.store(false, SeqCst);
    }
    // SAFETY: each call gets what its signature asks for, and neither handler does more than a store.
    unsafe {
        for clock in CLOCKS {
            let mut now = [0; 2];
            clock_gettime(clock, &raw mut now);
            ORIGINS[clock as usize].store(length(now), SeqCst);
        }
        signal(SIGURG, interrupt);
        pthread_atfork(0, 0, restart);
    }
    IS_STOPPED.store(true, SeqCst);
}

fn is_virtual() -> bool {
    IS_STOPPED.load(SeqCst) && !IS_REAL.get()
}

fn length([seconds, rest]: Timespec) -> u64 {
    nanoseconds(Duration::from_secs(seconds.max(0) as u64).saturating_add(Duration::from_nanos(rest as u64)))
}

fn after(time: u64) -> u64 {
    ELAPSED.load(SeqCst) + time
}

fn at(clock: c_int, time: Timespec) -> u64 {
    length(time).saturating_sub(ORIGINS[clock as usize].load(SeqCst))
}

/// Calls `slice` until it gives an answer, or the clock has come to `deadline`.
fn wait_until<T>(deadline: u64, mut slice: impl FnMut() -> Option<T>) -> Option<T> {
    alarms().push((pthread_self(), deadline));
    let answer = loop {
        if ELAPSED.load(SeqCst) >= deadline {
            break None;
        } else if let Some(answer) = counted(&mut slice) {
            break Some(answer);
        }
    };
    alarms().retain(|(thread, _)| *thread != pthread_self());
    answer
}

fn counted<T>(wait: impl FnOnce() -> T) -> T {
    WAITS.fetch_add(1, SeqCst);
    let answer = wait();
    WAITS.fetch_add(1, SeqCst);
    answer
}

/// `result` with its error number, unless it only says that a slice is over.
fn answer_of(result: c_long) -> Option<(c_long, c_int)> {
    // SAFETY: each thread has its error number for as long as it lives.
    let error = unsafe { *__errno_location() };
    (result >= 0 || !matches!(error, EINTR | ETIMEDOUT)).then_some((result, error))
}

fn returning((result, error): (c_long, c_int)) -> c_long {
    // SAFETY: as above.
    unsafe { *__errno_location() = error };
    result
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clock_gettime(clock: c_int, time: *mut Timespec) -> c_int {
    // SAFETY: the library's function has this signature, and the caller gives room for a `timespec`.
    unsafe {
        if !(is_virtual() && CLOCKS.contains(&clock)) {
            return next!(c"clock_gettime", unsafe extern "C" fn(c_int, *mut Timespec) -> c_int)(clock, time);
        }
        // No two readings are equal, as on a real machine.
        let now = Duration::from_nanos(ORIGINS[clock as usize].load(SeqCst) + ELAPSED.fetch_add(1, SeqCst));
        time.write([now.as_secs() as i64, now.subsec_nanos().into()]);
    }
    0
}

/// The library's is variadic, and reads six arguments. On these processors that is the same call.
#[unsafe(no_mangle)]
unsafe extern "C" fn syscall(
    number: c_long,
    a: c_long,
    b: c_long,
    c: c_long,
    d: c_long,
    e: c_long,
    f: c_long,
) -> c_long {
    // SAFETY: the library gets the caller's arguments, or the same futex and value with a timeout that is alive. The
    // fourth argument of a wait is null or a `timespec`.
    unsafe {
        let real = next!(c"syscall", unsafe extern "C" fn(c_long, ...) -> c_long);
        let command = c_long::from(b as c_int) & !(FUTEX_PRIVATE | FUTEX_REALTIME);
        if !(number == FUTEX && matches!(command, FUTEX_WAIT | FUTEX_WAIT_BITSET) && is_virtual()) {
            return real(number, a, b, c, d, e, f);
        }
        let clock = if b & FUTEX_REALTIME == 0 { CLOCK_MONOTONIC } else { CLOCK_REALTIME };
        let deadline = match with_exposed_provenance::<Timespec>(d as usize).as_ref() {
            None => return counted(|| real(number, a, b, c, d, e, f)),
            Some(time) if command == FUTEX_WAIT => after(length(*time)),
            Some(time) => at(clock, *time),
        };
        let slice = || answer_of(real(number, a, b & FUTEX_PRIVATE, c, &SLICE));
        returning(wait_until(deadline, slice).unwrap_or((-1, ETIMEDOUT)))
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn epoll_wait(set: c_int, events: *mut c_void, room: c_int, milliseconds: c_int) -> c_int {
    // SAFETY: the library's function has this signature, and gets the caller's buffer.
    unsafe {
        let real = next!(c"epoll_wait", unsafe extern "C" fn(c_int, *mut c_void, c_int, c_int) -> c_int);
        if !is_virtual() || milliseconds <= 0 {
            return counted(|| real(set, events, room, milliseconds));
        }
        let slice = || answer_of(real(set, events, room, SLICE_MS).into()).filter(|(count, _)| *count != 0);
        returning(wait_until(after(milliseconds as u64 * 1_000_000), slice).unwrap_or((0, 0))) as c_int
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clock_nanosleep(
    clock: c_int,
    flags: c_int,
    time: *const Timespec,
    left: *mut Timespec,
) -> c_int {
    type Sleep = unsafe extern "C" fn(c_int, c_int, *const Timespec, *mut Timespec) -> c_int;
    // SAFETY: the library's function has this signature, and the caller gives a `timespec`.
    unsafe {
        let real = next!(c"clock_nanosleep", Sleep);
        if !(is_virtual() && CLOCKS.contains(&clock)) {
            return real(clock, flags, time, left);
        }
        let deadline = if flags & TIMER_ABSTIME == 0 { after(length(*time)) } else { at(clock, *time) };
        wait_until(deadline, || {
            real(CLOCK_MONOTONIC, 0, &SLICE, null_mut());
            None::<()>
        });
    }
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn nanosleep(time: *const Timespec, left: *mut Timespec) -> c_int {
    // SAFETY: the caller gives what that function asks for.
    match unsafe { clock_nanosleep(CLOCK_MONOTONIC, 0, time, left) } {
        0 => 0,
        error => returning((-1, error)) as c_int,
    }
}

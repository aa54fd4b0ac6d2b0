//! The fork server: a test binary that stops before `main`, and forks a copy of itself for each run.
//!
//! That saves `exec` and dynamic linking, which cost more than most tests. Standard input is a socket. A request
//! is its length as 4 bytes and then C strings: assignments to variables, an empty string, and arguments. The
//! answer is the child's wait status, and whether it left processes behind, 4 bytes each. The server is started
//! with as many arguments as any request has. To end a child, end the server's process group.

use super::HAS_READ_ORDERS;
use crate::platform::unix::{self, _exit, fork, waitpid};
use gbt_model::switches::{GREETING, SERVE_VAR};
use std::ffi::{c_char, c_int, c_ulong};
use std::os::unix::fs::MetadataExt;
use std::sync::atomic::Ordering::Relaxed;

const MAX_REQUEST: usize = 1 << 20;

const WNOHANG: c_int = 1;
const PR_SET_CHILD_SUBREAPER: c_int = 36;

unsafe extern "C" {
    fn read(fd: c_int, buffer: *mut u8, length: usize) -> isize;
    fn write(fd: c_int, buffer: *const u8, length: usize) -> isize;
    fn open(path: *const c_char, flags: c_int, ...) -> c_int;
    fn close(fd: c_int) -> c_int;
    fn putenv(assignment: *mut c_char) -> c_int;
    fn unsetenv(name: *const c_char) -> c_int;
    fn prctl(option: c_int, ...) -> c_int;
}

/// glibc calls this before `main`, with `main`'s arguments. The number puts it before the program's own
/// constructors, which then run in each child, with its mutant on and with the threads that they start.
#[used]
#[unsafe(link_section = ".init_array.00001")]
static START: unsafe extern "C" fn(c_int, *mut *mut c_char) = start;

static mut REQUEST: [u8; MAX_REQUEST] = [0; MAX_REQUEST];

/// Returns at once unless asked to serve, and then only in each child.
unsafe extern "C" fn start(argc: c_int, argv: *mut *mut c_char) {
    if unix::variable(SERVE_VAR, |value| value.parse::<u64>().ok()).is_none() {
        return;
    }
    // A shared library's constructor comes earlier still. If it ran a switch, a child could not be given orders of
    // its own; if it started a thread, a child would lack that.
    if HAS_READ_ORDERS.load(Relaxed) || !has_one_thread() {
        _exit(1);
    }
    // Nobody reads why a forked test failed, and a panic that cannot unwind would take long over its backtrace.
    std::panic::set_hook(Box::new(|_| {}));
    // SAFETY: this runs once and before `main`, so nothing else uses the environment, `REQUEST` or `argv`,
    // which has `argc` entries.
    unsafe {
        unsetenv(unix::terminated(SERVE_VAR).as_ptr());
        prctl(PR_SET_CHILD_SUBREAPER, 1 as c_ulong);
        let request = serve(std::slice::from_raw_parts_mut((&raw mut REQUEST).cast(), MAX_REQUEST));
        become_test(request, std::slice::from_raw_parts_mut(argv, argc as usize));
    }
}

/// That folder has a link for each thread, besides the two of every folder.
fn has_one_thread() -> bool {
    std::fs::metadata("/proc/self/task").is_ok_and(|tasks| tasks.nlink() == 3)
}

/// Answers requests, and returns the request in the child that is to carry it out.
fn serve(buffer: &mut [u8]) -> &mut [u8] {
    send(&GREETING);
    loop {
        let mut length = [0; 4];
        receive(&mut length);
        let length = (u32::from_ne_bytes(length) as usize).min(buffer.len());
        receive(&mut buffer[..length]);
        // SAFETY: the process has one thread.
        let child = unsafe { fork() };
        if child == 0 {
            return &mut buffer[..length];
        }
        let mut status = 0;
        if child < 0 || waitpid(child, &mut status, 0) != child {
            _exit(1);
        }
        // The orphans of the test have become this process's children.
        let left_behind = waitpid(-1, &mut 0, WNOHANG) >= 0;
        send([status, left_behind.into()].map(c_int::to_ne_bytes).as_flattened());
    }
}

/// Gives this process the state that it would have, had it been started for `request`.
///
/// # Safety
///
/// The process must have one thread, and `request` must live as long as it does.
unsafe fn become_test(request: &mut [u8], argv: &mut [*mut c_char]) {
    let mut strings = request.split_inclusive_mut(|byte| *byte == 0);
    // SAFETY: each string ends in 0, nothing owns standard input, and the caller vouches for the rest.
    unsafe {
        close(0);
        open(c"/dev/null".as_ptr(), 0);
        for assignment in strings.by_ref().take_while(|string| string.len() > 1) {
            putenv(assignment.as_mut_ptr().cast());
        }
    }
    // std takes a null pointer for the end of the arguments.
    for argument in argv.iter_mut().skip(1) {
        *argument = strings.next().map_or(std::ptr::null_mut(), |string| string.as_mut_ptr().cast());
    }
}

fn receive(mut buffer: &mut [u8]) {
    while !buffer.is_empty() {
        // SAFETY: the pointer and the length are those of `buffer`.
        match unsafe { read(0, buffer.as_mut_ptr(), buffer.len()) } {
            ..=0 => _exit(0),
            count => buffer = &mut buffer[count as usize..],
        }
    }
}

fn send(bytes: &[u8]) {
    // SAFETY: the pointer and the length are those of `bytes`.
    if unsafe { write(0, bytes.as_ptr(), bytes.len()) } != bytes.len() as isize {
        _exit(1);
    }
}

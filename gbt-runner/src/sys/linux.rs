//! Linux: process groups, limits and waiting.

use std::io::{self, PipeReader, Read};
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::process::Child;
use std::sync::atomic::{AtomicI32, Ordering::SeqCst};
use std::time::{Duration, Instant};

/// Kills every process in the group that `leader` leads.
pub fn kill_group(leader: u32) {
    // SAFETY: `kill` touches no memory.
    unsafe { libc::kill(-(leader as i32), libc::SIGKILL) };
}

/// Caps the heap and other private memory of a process, and turns its core dumps off.
///
/// Doing it from outside lets std start the process with `posix_spawn`, whose cost does not grow with
/// this process's size.
pub fn limit_memory(child: &Child, bytes: u64) {
    for (resource, value) in [(libc::RLIMIT_DATA, bytes as libc::rlim_t), (libc::RLIMIT_CORE, 0)] {
        let limit = libc::rlimit { rlim_cur: value, rlim_max: value };
        // SAFETY: `limit` outlives the call, and the old limit may be null.
        unsafe { libc::prlimit(child.id() as i32, resource, &limit, std::ptr::null_mut()) };
    }
}

/// Makes a named pipe.
pub fn make_pipe(path: &camino::Utf8Path) -> io::Result<()> {
    let path = std::ffi::CString::new(path.as_str())?;
    // SAFETY: the path ends in a zero, and outlives the call.
    if unsafe { libc::mkfifo(path.as_ptr(), 0o600) } == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

/// Passes what arrives on `pipe` to `sink` until `child` ends (true) or `deadline` passes (false).
pub fn wait(
    child: &mut Child,
    mut pipe: PipeReader,
    deadline: Option<Instant>,
    sink: &mut dyn FnMut(&[u8]),
) -> io::Result<bool> {
    // SAFETY: `pidfd_open` touches no memory.
    let raw = unsafe { libc::syscall(libc::SYS_pidfd_open, child.id(), 0) } as i32;
    // SAFETY: the descriptor was just opened, and nothing else owns it.
    let process = (raw >= 0).then(|| unsafe { OwnedFd::from_raw_fd(raw) });
    // Old kernels and some sandboxes have no such descriptors; then only looking often will do.
    let longest = Duration::from_millis(if process.is_some() { 60_000 } else { 1 });
    let mut watched =
        [pipe.as_raw_fd(), raw].map(|fd| libc::pollfd { fd, events: libc::POLLIN, revents: 0 });
    let mut buffer = [0; 1 << 16];
    loop {
        let ended = if process.is_some() { watched[1].revents != 0 } else { child.try_wait()?.is_some() };
        let left =
            deadline.map_or(longest, |end| end.saturating_duration_since(Instant::now()).min(longest));
        let pause = if ended { 0 } else { left.as_micros().div_ceil(1000) as i32 };
        // SAFETY: the pointer and the length are those of `watched`.
        let ready = unsafe { libc::poll(watched.as_mut_ptr(), 2, pause) };
        if ready > 0 && watched[0].revents != 0 {
            match pipe.read(&mut buffer)? {
                0 => watched[0].fd = -1,
                count => sink(&buffer[..count]),
            }
        }
        // One read empties a pipe, so nothing that the child wrote is lost.
        if ended || (left.is_zero() && watched[1].revents == 0) {
            return Ok(ended);
        }
    }
}

static WATCHDOG: AtomicI32 = AtomicI32::new(0);
static WATCHDOG_PIPE: AtomicI32 = AtomicI32::new(-1);

/// Makes Ctrl-C and its like wait until `watchdog` has ended the tests, and only then end this process.
pub fn on_interrupt_await(watchdog: &Child) {
    extern "C" fn handle(signal: i32) {
        let last = super::LAST_ORDER;
        // SAFETY: all four are safe in a signal handler, and `last` outlives the write.
        unsafe {
            libc::write(WATCHDOG_PIPE.load(SeqCst), last.as_ptr().cast(), last.len());
            libc::waitpid(WATCHDOG.load(SeqCst), std::ptr::null_mut(), 0);
            libc::signal(signal, libc::SIG_DFL);
            libc::raise(signal);
        }
    }
    WATCHDOG.store(watchdog.id() as i32, SeqCst);
    WATCHDOG_PIPE.store(watchdog.stdin.as_ref().map_or(-1, AsRawFd::as_raw_fd), SeqCst);
    for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
        // SAFETY: the handler has the right type and does only what a handler may. A signal that was
        // ignored, as under `nohup`, stays so.
        unsafe {
            if libc::signal(signal, handle as *const () as libc::sighandler_t) == libc::SIG_IGN {
                libc::signal(signal, libc::SIG_IGN);
            }
        }
    }
}

/// Does `work` on a thread of its own, which it may restrict for good.
pub(super) fn on_own_thread<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    let ended = std::thread::scope(|scope| scope.spawn(work).join());
    ended.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

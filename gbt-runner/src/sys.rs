//! Every call to the operating system that std does not offer, and all of this crate's `unsafe`.
//!
//! Linux has the full set. Elsewhere, and under `--cfg gbt_portable`, std alone is used: waiting polls,
//! memory is not limited, and process groups are ended by the `kill` program, where there are any.

#[cfg(all(target_os = "linux", not(gbt_portable)))]
pub use linux::*;
#[cfg(not(all(target_os = "linux", not(gbt_portable))))]
pub use portable::*;

use std::io;
use std::path::Path;
use std::process::{Command, ExitStatus};

/// Makes `link` stand for `original`: a symbolic link where anyone may make one, or else a copy.
pub fn link(original: &Path, link: &Path) -> io::Result<()> {
    cfg_select! {
        unix => std::os::unix::fs::symlink(original, link),
        _ => {
            if original.is_dir() {
                std::os::windows::fs::symlink_dir(original, link)
            } else {
                std::fs::copy(original, link).map(drop)
            }
        }
    }
}

/// Makes the process that `command` starts the leader of a new group.
pub fn lead_group(command: &mut Command) {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
}

/// Sets the name that the process sees as its own. Returns false where that cannot be done.
pub fn rename(command: &mut Command, name: &str) -> bool {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::arg0(command, name);
    cfg!(unix)
}

/// This process's end of a two-way connection to a child.
#[cfg(unix)]
pub type Socket = std::os::unix::net::UnixStream;
#[cfg(not(unix))]
pub type Socket = std::fs::File;

/// A socket that waits at most `timeout` to read or write, and its other end as a child's standard input.
pub fn socket_pair(timeout: std::time::Duration) -> io::Result<(Socket, std::process::Stdio)> {
    cfg_select! {
        unix => {
            let (ours, theirs) = Socket::pair()?;
            ours.set_read_timeout(Some(timeout))?;
            ours.set_write_timeout(Some(timeout))?;
            Ok((ours, std::os::fd::OwnedFd::from(theirs).into()))
        }
        _ => Err(io::ErrorKind::Unsupported.into()),
    }
}

/// The signal that ended a process.
pub fn signal(status: ExitStatus) -> Option<i32> {
    cfg_select! {
        unix => std::os::unix::process::ExitStatusExt::signal(&status),
        _ => None,
    }
}

#[cfg(all(target_os = "linux", not(gbt_portable)))]
mod linux {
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
                deadline.map_or(longest, |it| it.saturating_duration_since(Instant::now()).min(longest));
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
            let last = super::super::process::LAST_ORDER;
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
}

#[cfg(not(all(target_os = "linux", not(gbt_portable))))]
mod portable {
    use std::io::{self, PipeReader, Read};
    use std::process::{Child, Command, Stdio};
    use std::sync::mpsc::{RecvTimeoutError, sync_channel};
    use std::time::{Duration, Instant};

    /// Kills every process in the group that `leader` leads.
    pub fn kill_group(leader: u32) {
        if cfg!(unix) {
            let script = format!("kill -s KILL -- -{leader}");
            _ = Command::new("sh").args(["-c", &script]).stderr(Stdio::null()).status();
        }
    }

    /// Does nothing: std cannot limit memory.
    pub fn limit_memory(_: &Child, _: u64) {}

    /// Passes what arrives on `pipe` to `sink` until `child` ends (true) or `deadline` passes (false).
    pub fn wait(
        child: &mut Child,
        mut pipe: PipeReader,
        deadline: Option<Instant>,
        sink: &mut dyn FnMut(&[u8]),
    ) -> io::Result<bool> {
        const PAUSE: Duration = Duration::from_millis(1);
        const LAST_WORDS: Duration = Duration::from_millis(200);
        let (sender, chunks) = sync_channel(4);
        std::thread::spawn(move || {
            let mut buffer = vec![0; 1 << 16];
            while let Ok(count @ 1..) = pipe.read(&mut buffer)
                && sender.send(buffer[..count].to_vec()).is_ok()
            {}
        });
        while child.try_wait()?.is_none() {
            if deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                return Ok(false);
            }
            match chunks.recv_timeout(PAUSE) {
                Ok(chunk) => sink(&chunk),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => std::thread::sleep(PAUSE),
            }
        }
        // A process that the child left behind can hold the pipe open for ever.
        let end = Instant::now() + LAST_WORDS;
        while let Some(Ok(chunk)) =
            end.checked_duration_since(Instant::now()).map(|it| chunks.recv_timeout(it))
        {
            sink(&chunk);
        }
        Ok(true)
    }

    /// Does nothing: the watchdog acts once this process has ended.
    pub fn on_interrupt_await(_: &Child) {}
}

//! Any system, with std alone.

use super::Access;
use camino::Utf8PathBuf;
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

/// Fails: std cannot make a named pipe.
pub fn make_pipe(_: &camino::Utf8Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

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
        end.checked_duration_since(Instant::now()).map(|left| chunks.recv_timeout(left))
    {
        sink(&chunk);
    }
    Ok(true)
}

/// Does nothing: the watchdog acts once this process has ended.
pub fn on_interrupt_await(_: &Child) {}

/// std cannot confine a process.
pub fn can_confine() -> bool {
    false
}

/// Does `work`.
pub fn confined<T>(_: &[Utf8PathBuf], _: bool, work: impl FnOnce() -> T) -> io::Result<T> {
    Ok(work())
}

/// No process dies of it here.
pub const SEAL_SIGNAL: i32 = 0;

/// std cannot seal a process. Nobody asks for that, since it [cannot watch](can_watch) one either.
pub fn seal(_: &mut Command) {}

/// std cannot see what a process does.
pub fn can_watch() -> bool {
    false
}

/// Does `work`.
pub fn watched<T>(_: &mut dyn FnMut(Access) -> bool, work: impl FnOnce() -> T) -> io::Result<T> {
    Ok(work())
}

/// std cannot lend a terminal.
#[derive(Debug)]
pub enum Terminal {}

impl Terminal {
    pub fn open() -> Option<Self> {
        None
    }

    pub fn lend(&self, _: &mut Command) -> bool {
        false
    }

    pub fn take_back(&self, _: Option<i32>) {}
}

/// Only the clock tells of a deadlock here.
#[cfg(unix)]
pub fn child_is_deadlocked(_: u32) -> bool {
    false
}

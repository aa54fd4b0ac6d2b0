//! The terminal. Each test leads a process group of its own, which the terminal takes for a job in the background.

use std::io::{self, IsTerminal};
use std::mem::MaybeUninit;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

/// The terminal that a user is watching. When this is dropped it gets its modes back, which a test that was killed
/// may have changed.
#[derive(Debug)]
pub struct Terminal(libc::termios);

impl Terminal {
    /// Lets the processes that start from now on set the terminal's modes, for which a job in the background would be
    /// stopped for ever. Returns the terminal if this process has it to itself, with no pager beside it.
    pub fn open() -> Option<Self> {
        // Without a terminal, tests keep the signals as they were.
        std::fs::File::open("/dev/tty").ok()?;
        let mut modes = MaybeUninit::uninit();
        let is_alone = io::stdin().is_terminal() && io::stdout().is_terminal() && io::stderr().is_terminal();
        // SAFETY: ignoring a signal runs no code of ours, and `tcgetattr` fills `modes` if it succeeds.
        unsafe {
            libc::signal(libc::SIGTTOU, libc::SIG_IGN);
            libc::signal(libc::SIGTTIN, libc::SIG_IGN);
            (is_alone && is_in_front() && libc::tcgetattr(0, modes.as_mut_ptr()) == 0).then(|| Self(modes.assume_init()))
        }
    }

    /// Gives the process of `command`, which leads a group, the terminal to read, as under `cargo test`.
    /// Returns false if this process is in the background by now, and so has none to lend.
    pub fn lend(&self, command: &mut Command) -> bool {
        if !is_in_front() {
            return false;
        }
        command.stdin(Stdio::inherit());
        // SAFETY: all three calls may be made between `fork` and `exec`.
        unsafe {
            command.pre_exec(|| {
                // Ctrl-Z would stop it without the shell's knowing.
                libc::signal(libc::SIGTSTP, libc::SIG_IGN);
                libc::tcsetpgrp(0, libc::getpid());
                Ok(())
            });
        }
        true
    }

    /// Undoes [`Terminal::lend`], once that process has ended, perhaps by `signal`. A Ctrl-C was meant for gbt too.
    pub fn take_back(&self, signal: Option<i32>) {
        // SAFETY: none of these touches memory.
        unsafe {
            libc::tcsetpgrp(0, libc::getpgrp());
            if signal == Some(libc::SIGINT) {
                libc::raise(libc::SIGINT);
            }
        }
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if is_in_front() {
            // SAFETY: the modes are those that `tcgetattr` gave.
            unsafe { libc::tcsetattr(0, libc::TCSANOW, &self.0) };
        }
    }
}

fn is_in_front() -> bool {
    // SAFETY: neither touches memory.
    unsafe { libc::tcgetpgrp(0) == libc::getpgrp() }
}

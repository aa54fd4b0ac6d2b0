//! Every call to the operating system that std does not offer, and all of this crate's `unsafe`.
//!
//! Linux has the full set. Elsewhere, and under `--cfg gbt_portable`, std alone is used: waiting polls, nothing is
//! limited, confined or watched, and process groups are ended by the `kill` program, where there are any.

cfg_select! {
    all(target_os = "linux", not(gbt_portable)) => {
        mod confine;
        mod deadlock;
        mod linux;
        mod terminal;
        mod watch;

        pub use {confine::*, deadlock::*, linux::*, terminal::*, watch::*};
    }
    _ => {
        mod portable;

        pub use portable::*;
    }
}

use crate::isolation::Access;
use camino::Utf8Path;
use gbt_store::IoContext;
use std::io;
use std::path::Path;
use std::process::{Command, ExitStatus};

/// The order that has the watchdog kill all groups now.
pub const LAST_ORDER: [u8; 4] = [0; 4];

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

/// Makes `link` lead to `original`, whatever was there before.
pub fn relink(original: &Path, link: &Utf8Path) -> gbt_store::Result<()> {
    if std::fs::read_link(link).is_ok_and(|target| target == original) {
        return Ok(());
    }
    gbt_store::files::remove(link)?;
    match self::link(original, link.as_std_path()) {
        // Several compilers can make the same link at once.
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(()),
        linked => linked.context("create", link),
    }
}

/// Lets every user write to a file or a folder, since a test may start its program as another.
pub fn open_to_all(path: &Path) -> io::Result<()> {
    cfg_select! {
        unix => {
            let mode = if path.is_dir() { 0o1777 } else { 0o666 };
            std::fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(mode))
        }
        _ => Ok(()),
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
pub fn socket_pair(timeout: Option<std::time::Duration>) -> io::Result<(Socket, std::process::Stdio)> {
    cfg_select! {
        unix => {
            let (ours, theirs) = Socket::pair()?;
            ours.set_read_timeout(timeout)?;
            ours.set_write_timeout(timeout)?;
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

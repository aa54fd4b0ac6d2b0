//! What keeps a file of gbt's out of the way of the program's own descriptors and limits.

use std::fs::Metadata;

/// What tells one file from every other.
pub(super) type FileIdentity = (u64, u64);

#[cfg(unix)]
pub(super) fn identity(about: &Metadata) -> FileIdentity {
    use std::os::unix::fs::MetadataExt;
    (about.dev(), about.ino())
}

/// Programs on other systems do not close what they have not opened.
#[cfg(not(unix))]
pub(super) fn identity(_: &Metadata) -> FileIdentity {
    (0, 0)
}

#[cfg(all(target_os = "linux", not(gbt_portable)))]
pub(super) use linux::*;
#[cfg(not(all(target_os = "linux", not(gbt_portable))))]
pub(super) use portable::*;

#[cfg(all(target_os = "linux", not(gbt_portable)))]
mod linux {
    use std::ffi::c_int;
    use std::fs::File;
    use std::io;
    use std::os::fd::{AsRawFd, FromRawFd};

    const F_DUPFD_CLOEXEC: c_int = 1030;
    const RLIMIT_FSIZE: c_int = 1;
    const EFBIG: i32 = 27;

    /// From 64 on the kernel must enlarge its table, which takes milliseconds in a process with threads.
    const HIGH_DESCRIPTOR: c_int = 60;

    unsafe extern "C" {
        fn fcntl(fd: c_int, command: c_int, ...) -> c_int;
        #[cfg_attr(all(target_env = "gnu", target_pointer_width = "32"), link_name = "getrlimit64")]
        safe fn getrlimit(resource: c_int, limits: &mut [u64; 2]) -> c_int;
    }

    /// `file` under a number that the program does not expect to get, nor takes for a closed standard stream.
    /// Under a limit that leaves no such number, the program needs all that it has.
    pub fn move_out_of_the_way(file: File) -> Option<File> {
        // SAFETY: this command takes a number, and touches no memory.
        match unsafe { fcntl(file.as_raw_fd(), F_DUPFD_CLOEXEC, HIGH_DESCRIPTOR) } {
            ..0 => None,
            // SAFETY: the descriptor is new, and nothing else owns it.
            high => Some(unsafe { File::from_raw_fd(high) }),
        }
    }

    /// Fails if the process has a limit on the size of files, and `size` passes it.
    pub fn check_size(size: impl FnOnce() -> io::Result<u64>) -> io::Result<()> {
        let mut limits = [u64::MAX; 2];
        getrlimit(RLIMIT_FSIZE, &mut limits);
        if limits[0] == u64::MAX || size()? <= limits[0] {
            Ok(())
        } else {
            Err(io::Error::from_raw_os_error(EFBIG))
        }
    }
}

#[cfg(not(all(target_os = "linux", not(gbt_portable))))]
mod portable {
    use std::fs::File;
    use std::io;

    pub fn move_out_of_the_way(file: File) -> Option<File> {
        Some(file)
    }

    /// std cannot read a limit.
    pub fn check_size(_: impl FnOnce() -> io::Result<u64>) -> io::Result<()> {
        Ok(())
    }
}

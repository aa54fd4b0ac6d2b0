//! The system calls that are watched, and what each asks for.

use crate::isolation::{Access, Address};
use camino::Utf8PathBuf;
use libc::c_long;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use SystemCall::{Bind, Connect, Make, Open, Replace, Unusual};

/// Which argument is a path, and which is the folder that it starts from, if that is not the current one.
#[derive(Clone, Copy)]
pub struct PathOperand(Option<usize>, usize);

#[derive(Clone, Copy)]
pub enum SystemCall {
    Open(PathOperand, Flags),
    /// Makes a name, and fails if that is taken.
    Make(PathOperand),
    /// Removes, moves or links to names, whatever they lead to.
    Replace(&'static [PathOperand]),
    Bind,
    Connect,
    Unusual,
}

/// Where the flags of an [`Open`] are.
#[derive(Clone, Copy)]
pub enum Flags {
    Argument(usize),
    /// In the first word of what this argument points to.
    Behind(usize),
    /// It has none, and acts as if it had these.
    Fixed(i32),
}

const fn at(folder: usize) -> PathOperand {
    PathOperand(Some(folder), folder + 1)
}

const fn plain(path: usize) -> PathOperand {
    PathOperand(None, path)
}

/// The kernel's name for this processor, if its calls are known here.
pub const ARCHITECTURE: Option<u32> = cfg_select! {
    target_arch = "x86_64" => Some(0xc000_003e),
    target_arch = "aarch64" => Some(0xc000_00b7),
    _ => None,
};

pub const ALL: &[(c_long, SystemCall)] = &[
    (libc::SYS_openat, Open(at(0), Flags::Argument(2))),
    (libc::SYS_openat2, Open(at(0), Flags::Behind(2))),
    (libc::SYS_truncate, Open(plain(0), Flags::Fixed(libc::O_WRONLY))),
    (libc::SYS_statx, Open(at(0), Flags::Fixed(libc::O_PATH))),
    (libc::SYS_faccessat, Open(at(0), Flags::Fixed(libc::O_PATH))),
    (libc::SYS_mkdirat, Make(at(0))),
    (libc::SYS_mknodat, Make(at(0))),
    (libc::SYS_symlinkat, Make(at(1))),
    (libc::SYS_unlinkat, Replace(&[at(0)])),
    (libc::SYS_linkat, Replace(&[at(0), at(2)])),
    (libc::SYS_renameat2, Replace(&[at(0), at(2)])),
    (libc::SYS_bind, Bind),
    (libc::SYS_connect, Connect),
    (libc::SYS_kill, Unusual),
    (libc::SYS_pidfd_send_signal, Unusual),
    (libc::SYS_ptrace, Unusual),
    (libc::SYS_mount, Unusual),
    (libc::SYS_io_uring_setup, Unusual),
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    (if cfg!(target_arch = "x86_64") { 264 } else { 38 }, Replace(&[at(0), at(2)])), // `renameat`
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_open, Open(plain(0), Flags::Argument(1))),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_creat, Open(plain(0), Flags::Fixed(libc::O_WRONLY | libc::O_CREAT))),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_mkdir, Make(plain(0))),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_mknod, Make(plain(0))),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_symlink, Make(plain(1))),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_unlink, Replace(&[plain(0)])),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_rmdir, Replace(&[plain(0)])),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_link, Replace(&[plain(0), plain(1)])),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_rename, Replace(&[plain(0), plain(1)])),
];

/// What `call` asks for.
pub fn accesses(call: &libc::seccomp_notif) -> Vec<Access> {
    let Some((_, kind)) = ALL.iter().find(|(number, _)| *number == c_long::from(call.data.nr)) else { return Vec::new() };
    match File::open(format!("/proc/{}/mem", call.pid)) {
        // What cannot be read is a bad pointer or descriptor, or a process that has ended. Then the call does nothing.
        Ok(memory) => Caller { pid: call.pid, memory, arguments: call.data.args }.accesses(*kind).unwrap_or_default(),
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => vec![Access::Hidden],
        Err(_) => Vec::new(),
    }
}

struct Caller {
    pid: u32,
    memory: File,
    arguments: [u64; 6],
}

impl Caller {
    fn accesses(&self, call: SystemCall) -> Option<Vec<Access>> {
        Some(match call {
            Open(operand, flags) => vec![open(&self.path(operand)?, self.flags(flags)?)],
            Make(operand) => vec![make(&self.path(operand)?)],
            Replace(operands) => operands.iter().filter_map(|operand| Some(write(&self.path(*operand)?))).collect(),
            Bind | Connect => vec![self.socket(matches!(call, Bind))?],
            Unusual => vec![Access::Unusual],
        })
    }

    fn read(&self, argument: usize, most: usize) -> Option<Vec<u8>> {
        let mut bytes = vec![0; most];
        let count = self.memory.read_at(&mut bytes, self.arguments[argument]).ok()?;
        bytes.truncate(count);
        Some(bytes)
    }

    fn flags(&self, flags: Flags) -> Option<i32> {
        Some(match flags {
            Flags::Argument(argument) => self.arguments[argument] as i32,
            Flags::Behind(argument) => u64::from_ne_bytes(self.read(argument, 8)?.try_into().ok()?) as i32,
            Flags::Fixed(flags) => flags,
        })
    }

    fn path(&self, PathOperand(folder, path): PathOperand) -> Option<PathBuf> {
        let folder = folder.map(|folder| self.arguments[folder] as i32).filter(|folder| *folder != libc::AT_FDCWD);
        self.absolute(folder, &self.read(path, libc::PATH_MAX as usize)?)
    }

    /// The path in the C string `text`.
    fn absolute(&self, folder: Option<i32>, text: &[u8]) -> Option<PathBuf> {
        let name = text.split(|byte| *byte == 0).next().filter(|name| !name.is_empty())?;
        let path = Path::new(OsStr::from_bytes(name));
        if path.is_absolute() {
            return Some(path.to_owned());
        }
        let start = folder.map_or("cwd".into(), |folder| format!("fd/{folder}"));
        Some(fs::read_link(format!("/proc/{}/{start}", self.pid)).ok()?.join(path))
    }

    fn socket(&self, binds: bool) -> Option<Access> {
        let address = self.read(1, size_of::<libc::sockaddr_storage>().min(self.arguments[2] as u32 as usize))?;
        let (family, rest) = address.split_first_chunk()?;
        match (i32::from(u16::from_ne_bytes(*family)), rest) {
            (libc::AF_INET | libc::AF_INET6, [high, low, ..]) => Some(Access::Use(Address::Port(u16::from_be_bytes([*high, *low])))),
            (libc::AF_UNIX, [0, name @ ..]) => Some(Access::Use(Address::Abstract(name.to_owned()))),
            (libc::AF_UNIX, path) if binds => Some(write(&self.absolute(None, path)?)),
            (libc::AF_UNIX, path) => Some(Access::Use(Address::File(text(&self.absolute(None, path)?.canonicalize().ok()?)))),
            _ => None,
        }
    }
}

fn open(path: &Path, flags: i32) -> Access {
    // These lead elsewhere for each process.
    let is_callers = ["/proc", "/dev/fd", "/dev/stdin", "/dev/stdout", "/dev/stderr"].iter().any(|own| path.starts_with(own));
    let writes = flags & (libc::O_ACCMODE | libc::O_CREAT | libc::O_TRUNC) != 0 && flags & libc::O_PATH == 0;
    if is_callers {
        return if writes { Access::Unusual } else { Access::Read(text(path)) };
    }
    // Most calls are the loader's, looking for libraries that are not there.
    if !writes && !path.exists() {
        return Access::Read(gbt_store::files::normalize(&text(path)));
    }
    match path.canonicalize() {
        Ok(folder) if flags & libc::O_TMPFILE == libc::O_TMPFILE => write(&folder.join("(unnamed)")),
        Ok(file) if writes && !file.is_dir() && flags & libc::O_EXCL == 0 => write(&file),
        Ok(folder) if flags & (libc::O_DIRECTORY | libc::O_PATH) == libc::O_DIRECTORY => Access::List(text(&folder)),
        Ok(file) => Access::Read(text(&file)),
        Err(_) if flags & libc::O_CREAT != 0 => write(path),
        Err(_) => Access::Read(text(path)),
    }
}

fn make(path: &Path) -> Access {
    match write(path) {
        Access::Change(taken) => Access::Read(taken),
        access => access,
    }
}

fn write(path: &Path) -> Access {
    match with_real_folder(path) {
        Some(path) if path.symlink_metadata().is_ok() => Access::Change(text(&path)),
        Some(path) => Access::Make(text(&path)),
        // Nothing can be written in a folder that is not there.
        None => Access::Read(text(path)),
    }
}

/// `path` without links, but for its last name.
fn with_real_folder(path: &Path) -> Option<PathBuf> {
    Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?))
}

fn text(path: &Path) -> Utf8PathBuf {
    path.to_string_lossy().into_owned().into()
}

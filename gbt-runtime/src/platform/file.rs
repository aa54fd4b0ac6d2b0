//! How a platform with files keeps one inside a program that knows nothing of it.
//!
//! The program may close its descriptors, lower its limits or become another user. None of that may harm it or its
//! files. Nothing here uses the heap, since the allocator may be the code under test.

use super::descriptors::{self, FileIdentity};
use super::{ErrorCode, Outlet};
use gbt_model::store::LOST;
use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::path::Path;

/// The longest path that Linux takes.
const PATH_BYTES: usize = 4096;

/// A file of gbt's, which stays open for as long as the process lives.
pub(crate) struct OwnFile {
    /// Its descriptor, if there is one to spare. The program may have closed it, and opened a file of its own there.
    file: Option<File>,
    identity: FileIdentity,
    /// What standard error was, which the program may replace in the same way.
    stderr: Option<FileIdentity>,
    path: StackPath,
    options: OpenOptions,
}

impl OwnFile {
    /// Opens the file at `path`, which exists.
    pub(super) fn open_with(path: &Path, options: &OpenOptions) -> io::Result<Self> {
        let (file, path) = (options.open(path)?, StackPath::of(format_args!("{}", path.display()))?);
        let identity = descriptors::identity(&file.metadata()?);
        Ok(Self {
            file: descriptors::move_out_of_the_way(file),
            identity,
            stderr: stderr(),
            path,
            options: options.clone(),
        })
    }

    /// Calls `work` with this file and no other.
    pub(super) fn with<T>(&self, work: impl FnOnce(&File) -> io::Result<T>) -> io::Result<T> {
        let is_this =
            |file: &File| file.metadata().is_ok_and(|about| descriptors::identity(&about) == self.identity);
        if let Some(file) = self.file.as_ref().filter(|file| is_this(file)) {
            return work(file);
        }
        let reopened = self.options.open(self.path.get())?;
        if is_this(&reopened) { work(&reopened) } else { Err(io::ErrorKind::NotFound.into()) }
    }

    /// Reports that the file lacks something, but not to a standard error that the program has replaced.
    fn report(&self, error: &io::Error) {
        if stderr() == self.stderr {
            report_loss(self.path.get(), error);
        } else {
            note_loss(self.path.get(), error);
        }
    }
}

impl Outlet for OwnFile {
    fn open(address: &str) -> Option<Self> {
        let path = Path::new(address);
        Self::open_with(path, File::options().append(true)).inspect_err(|error| report_loss(path, error)).ok()
    }

    fn send(&self, bytes: &[u8]) {
        let append = |mut file: &File| {
            descriptors::check_size(|| Ok(file.metadata()?.len() + bytes.len() as u64))?;
            file.write_all(bytes)
        };
        _ = self.with(append).inspect_err(|error| self.report(error));
    }

    fn lose(&self, error: ErrorCode) {
        self.report(&io::Error::from_raw_os_error(error.0));
    }
}

impl From<io::Error> for ErrorCode {
    fn from(error: io::Error) -> Self {
        Self(error.raw_os_error().unwrap_or(0))
    }
}

fn stderr() -> Option<FileIdentity> {
    fs::metadata("/dev/stderr").ok().map(|about| descriptors::identity(&about))
}

/// Fails if a file of `bytes` would pass the process's limit. Writing it would end the process with a signal.
pub(super) fn check_size(bytes: usize) -> io::Result<()> {
    descriptors::check_size(|| Ok(bytes as u64))
}

/// Leaves a note beside `path` that it lacks something, and returns whether it could.
///
/// The note is a folder, which takes neither a descriptor nor room under a limit. Standard error is the program's,
/// and its test may well compare it.
pub(super) fn note_loss(path: &Path, error: &io::Error) -> bool {
    let note = StackPath::of(format_args!("{}{LOST}{}", path.display(), error.raw_os_error().unwrap_or(0)));
    let made = note.and_then(|note| fs::create_dir(note.get()));
    !made.is_err_and(|error| error.kind() != io::ErrorKind::AlreadyExists)
}

/// As [`note_loss`], and where no note can be left, says so on standard error, once.
pub(super) fn report_loss(path: &Path, error: &io::Error) {
    static SAID: std::sync::Once = std::sync::Once::new();
    if !note_loss(path, error) {
        SAID.call_once(|| warn(format_args!("{}: {}", path.display(), error.kind())));
    }
}

/// Says on standard error that gbt cannot write to `what`.
pub(super) fn warn(what: std::fmt::Arguments<'_>) {
    // Standard error may be a file, and at its limit.
    if check_size(isize::MAX as usize).is_ok() {
        _ = writeln!(io::stderr(), "warning: gbt cannot write to {what}");
    }
}

struct StackPath {
    bytes: [u8; PATH_BYTES],
    length: usize,
}

impl StackPath {
    fn of(text: std::fmt::Arguments<'_>) -> io::Result<Self> {
        let mut bytes = [0; PATH_BYTES];
        let mut rest = &mut bytes[..];
        rest.write_fmt(text)?;
        let length = PATH_BYTES - rest.len();
        Ok(Self { bytes, length })
    }

    fn get(&self) -> &Path {
        Path::new(std::str::from_utf8(&self.bytes[..self.length]).unwrap_or_default())
    }
}

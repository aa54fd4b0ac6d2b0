//! Small operations on files and paths.

use crate::error::{IoContext, Result};
use camino::{Utf8Component, Utf8Path, Utf8PathBuf};
use std::fs::{self, File, TryLockError};
use std::io;
use std::path::Path;
use std::time::SystemTime;

/// `path` without `.` and `..`, by its text alone.
pub fn normalize(path: &Utf8Path) -> Utf8PathBuf {
    let mut clean = Utf8PathBuf::new();
    for component in path.components() {
        match (component, clean.components().next_back()) {
            (Utf8Component::CurDir, _) | (Utf8Component::ParentDir, Some(Utf8Component::RootDir)) => {}
            (Utf8Component::ParentDir, Some(Utf8Component::Normal(_))) => _ = clean.pop(),
            _ => clean.push(component),
        }
    }
    clean
}

/// `path` without links, if it exists.
pub fn real(path: &Utf8Path) -> Utf8PathBuf {
    path.canonicalize_utf8().unwrap_or_else(|_| normalize(path))
}

/// The way from the absolute folder `root` to `path`, with `/` between folders.
pub fn relative(root: &Utf8Path, path: &Utf8Path) -> String {
    let path = normalize(&root.join(path));
    let shared = root.components().zip(path.components()).take_while(|(a, b)| a == b).count();
    let up = root.components().skip(shared).map(|_| "..");
    up.chain(path.iter().skip(shared)).collect::<Vec<_>>().join("/")
}

/// The entries of `folder`, in order. A folder that cannot be read has none.
pub fn entries(folder: &Utf8Path) -> Vec<Utf8PathBuf> {
    let entries = folder.read_dir_utf8().into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.into_path()).collect();
    paths.sort();
    paths
}

/// A file's length and time of change, which together stand for its content.
pub fn stamp(path: impl AsRef<Path>) -> Option<(u64, SystemTime)> {
    let metadata = fs::metadata(path).ok()?;
    Some((metadata.len(), metadata.modified().ok()?))
}

/// Removes a file or a whole folder, if it is there. Links are not followed.
pub fn remove(path: &Utf8Path) -> Result<()> {
    let removed = fs::symlink_metadata(path)
        .and_then(|found| if found.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) });
    match removed {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed.context("remove", path),
    }
}

/// Makes `folder` exist and be empty.
pub fn empty_folder(folder: &Utf8Path) -> Result<()> {
    remove(folder)?;
    fs::create_dir_all(folder).context("create", folder)
}

/// Takes the exclusive lock on `path`, calling `waiting` first if another process has it. The system
/// releases it when the file is closed, however the process ends.
pub fn lock(path: &Utf8Path, waiting: impl FnOnce()) -> Result<File> {
    let file = File::options().create(true).append(true).open(path).context("create", path)?;
    match file.try_lock() {
        Ok(()) => {}
        Err(TryLockError::WouldBlock) => {
            waiting();
            file.lock().context("lock", path)?;
        }
        // Like Cargo, go on without locks on a file system that has none.
        Err(TryLockError::Error(error)) if error.kind() == io::ErrorKind::Unsupported => {}
        Err(TryLockError::Error(error)) => return Err(error).context("lock", path),
    }
    Ok(file)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_are_made_relative_by_their_text() {
        let from_root = |path: &str| relative("/w/demo".into(), path.into());
        assert_eq!(from_root("/w/demo/src/./a/../lib.rs"), "src/lib.rs");
        assert_eq!(from_root("src/../../other/lib.rs"), "../other/lib.rs");
        assert_eq!(from_root("/../x.rs"), "../../x.rs");
    }
}

//! The folders that runs have for their temporary files.

use camino::Utf8PathBuf;
use gbt_store::{IoContext, Result, files};

/// The temporary folder of one run at a time. It is not in the target directory: tests would find the workspace and
/// its `.gitignore` above it, and the path of a socket in it could be too long.
#[derive(Debug)]
pub struct TempFolder {
    pub path: Utf8PathBuf,
    _removal: tempfile::TempDir,
}

impl TempFolder {
    pub fn new() -> Result<Self> {
        let made =
            tempfile::Builder::new().prefix(&prefix(std::process::id())).tempdir().and_then(|folder| {
                let path = Utf8PathBuf::try_from(folder.path().canonicalize()?)
                    .map_err(|error| error.into_io_error())?;
                Ok(Self { path, _removal: folder })
            });
        made.context("write to", std::env::temp_dir())
    }

    /// Empties it for the next run, and returns whether it could.
    #[cfg_attr(not(unix), expect(dead_code, reason = "only a fork server runs twice in one folder"))]
    pub fn clear(&self) -> bool {
        let remove = |entry: std::io::Result<camino::Utf8DirEntry>| {
            entry.is_ok_and(|entry| files::remove(entry.path()).is_ok())
        };
        self.path.read_dir_utf8().is_ok_and(|mut entries| entries.all(remove))
    }
}

fn prefix(process: u32) -> String {
    format!("gbt-run-{process}-")
}

/// Removes the temporary folders that `process` had when it was killed.
pub fn remove_temp_folders(process: u32) {
    let entries = std::env::temp_dir().read_dir().into_iter().flatten().flatten();
    for entry in entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(&prefix(process))) {
        _ = std::fs::remove_dir_all(entry.path());
    }
}

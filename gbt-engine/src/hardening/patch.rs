//! Changes to the user's files, which are made all together or not at all.

use camino::Utf8Path;
use gbt_runner::{Error, IoContext, Result};
use gbt_store::files;
use std::fs;
use std::io::Write;
use tempfile::NamedTempFile;

/// A file, as it was read and as it is to be.
#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say the rest")]
pub struct FileChange {
    /// Relative to the workspace root.
    pub file: String,
    /// `None` if there was no such file.
    pub old: Option<String>,
    pub new: String,
}

/// Makes the `changes` in the workspace at `root`, unless one of the files is no longer as it was read.
pub fn apply(root: &Utf8Path, changes: &[FileChange]) -> Result<()> {
    // A link stays a link.
    let paths = Vec::from_iter(changes.iter().map(|change| files::real(&root.join(&change.file))));
    let mut staged = Vec::new();
    for (FileChange { file, old, new }, path) in changes.iter().zip(&paths) {
        if fs::read(path).ok().as_deref() != old.as_ref().map(String::as_bytes) {
            return Err(Error::invalid(format!(
                "{file} has changed since it was read, so no file was written; run the command again"
            )));
        }
        if fs::metadata(path).is_ok_and(|found| found.permissions().readonly()) {
            return Err(Error::invalid(format!(
                "{file} is read-only, so no file was written; make it writable"
            )));
        }
        staged.push((beside(path, new)?, old.as_ref().map(|old| beside(path, old)).transpose()?));
    }
    let mut written = Vec::<(Option<NamedTempFile>, &Utf8Path)>::new();
    for ((new, old), path) in staged.into_iter().zip(&paths) {
        if let Err(failure) = new.persist(path) {
            for (old, path) in written {
                _ = old.map_or_else(
                    || fs::remove_file(path),
                    |old| old.persist(path).map(drop).map_err(|failure| failure.error),
                );
            }
            return Ok(Err(failure.error).context("write", path)?);
        }
        written.push((old, path));
    }
    Ok(())
}

/// A file that holds `text`, ready to take the place of the one at `path`.
fn beside(path: &Utf8Path, text: &str) -> gbt_store::Result<NamedTempFile> {
    let write = || {
        let folder = path.parent().unwrap_or(path);
        fs::create_dir_all(folder)?;
        // A new file gets the usual permissions, and not those of a temporary one.
        let mut file = tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
        file.write_all(text.as_bytes())?;
        fs::metadata(path)
            .into_iter()
            .try_for_each(|old| file.as_file().set_permissions(old.permissions()))?;
        std::io::Result::Ok(file)
    };
    write().context("write beside", path)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn workspace() -> (tempfile::TempDir, [FileChange; 2]) {
        let folder = tempfile::tempdir().unwrap();
        let change = |file: &str| {
            fs::write(folder.path().join(file), "old").unwrap();
            FileChange { file: file.into(), old: Some("old".into()), new: "new".into() }
        };
        let changes = ["a.rs", "b.rs"].map(change);
        (folder, changes)
    }

    fn contents(root: &Utf8Path) -> Vec<String> {
        let mut paths = files::entries(root);
        paths.sort();
        paths.iter().map(|path| fs::read_to_string(path).unwrap()).collect()
    }

    #[test]
    fn one_changed_file_keeps_all_from_being_written() {
        let (folder, changes) = workspace();
        let root = Utf8Path::from_path(folder.path()).unwrap();
        fs::write(root.join("b.rs"), "edited").unwrap();
        assert!(apply(root, &changes).unwrap_err().to_string().contains("b.rs has changed"));
        assert_eq!(contents(root), ["old", "edited"]);
    }

    #[cfg(unix)]
    #[test]
    fn a_file_keeps_its_mode_and_a_link_stays_one() {
        use std::os::unix::fs::{PermissionsExt, symlink};
        let (folder, [mut linked, plain]) = workspace();
        let root = Utf8Path::from_path(folder.path()).unwrap();
        symlink("a.rs", root.join("link.rs")).unwrap();
        linked.file = "link.rs".into();
        fs::set_permissions(root.join("b.rs"), fs::Permissions::from_mode(0o754)).unwrap();
        apply(root, &[linked, plain]).unwrap();
        assert_eq!(contents(root), ["new", "new", "new"]);
        assert!(root.join("link.rs").is_symlink());
        assert_eq!(fs::metadata(root.join("b.rs")).unwrap().permissions().mode() & 0o777, 0o754);
    }
}

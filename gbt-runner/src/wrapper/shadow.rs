//! The shadow tree: a view of the whole file system in which some files have other text.
//!
//! Only the folders on the way to those files are real. All else in them is a link to the original, so any
//! relative path that the source holds leads where it did before. A link of the user's leads to its target's
//! shadow, so a file has the same text by every path.

use crate::sys;
use camino::{Utf8Component, Utf8Path, Utf8PathBuf};
use gbt_store::{IoContext, Result, files};
use std::collections::BTreeSet;
use std::fs;

/// A shadow tree. It is removed when dropped, since tools that follow links would get lost in it.
pub struct Shadow {
    root: Utf8PathBuf,
    /// The originals of the folders that are real.
    opened: BTreeSet<Utf8PathBuf>,
}

impl Shadow {
    pub fn new(root: Utf8PathBuf) -> Result<Self> {
        files::empty_folder(&root)?;
        Ok(Self { root, opened: BTreeSet::new() })
    }

    pub fn root(&self) -> &Utf8Path {
        &self.root
    }

    /// Where the absolute path `original` is in the tree.
    pub fn path(&self, original: &Utf8Path) -> Utf8PathBuf {
        let below_root =
            |part: &Utf8Component<'_>| !matches!(part, Utf8Component::Prefix(_) | Utf8Component::RootDir);
        self.root.components().chain(original.components().filter(below_root)).collect()
    }

    /// Makes real every folder that the absolute path `folder` passes through, those before a `..` too.
    /// Returns whether any was still a link.
    pub fn open(&mut self, folder: &Utf8Path) -> Result<bool> {
        let before = self.opened.len();
        for passed in folder.ancestors().map(files::real).collect::<Vec<_>>().iter().rev() {
            // A link can lead anywhere. Below a folder that is not real yet, the tree is the user's own files.
            for original in passed.ancestors().collect::<Vec<_>>().into_iter().rev() {
                if self.opened.insert(original.to_owned()) {
                    self.fill(original)?;
                }
            }
        }
        Ok(self.opened.len() > before)
    }

    fn fill(&self, original: &Utf8Path) -> Result<()> {
        let folder = self.path(original);
        if folder != self.root {
            // Nothing but a link is ever removed here, and a folder in its place is an error.
            if folder.is_symlink() {
                files::remove(&folder)?;
            }
            fs::create_dir(&folder).context("create", &folder)?;
        }
        // An ancestor may be closed to listing, and then nothing in it can be wanted but the way down.
        for entry in fs::read_dir(original).into_iter().flatten().flatten() {
            let link = folder.as_std_path().join(entry.file_name());
            let is_link = entry.file_type().is_ok_and(|kind| kind.is_symlink());
            let target =
                is_link.then(|| Utf8PathBuf::try_from(entry.path().canonicalize().ok()?).ok()).flatten();
            let target = target.map_or_else(|| entry.path(), |target| self.path(&target).into());
            sys::link(&target, &link).context("create", &link)?;
        }
        Ok(())
    }

    /// Gives the file at the absolute path `original` other text.
    pub fn write(&mut self, original: &Utf8Path, text: &str) -> Result<()> {
        // The folders on the way to a link must be real too, or the link would be followed outside the tree.
        self.open(original.parent().unwrap_or(original))?;
        let original = &files::real(original);
        self.open(original.parent().unwrap_or(original))?;
        let path = self.path(original);
        // Writing without this would go through the link, into the user's file.
        files::remove(&path)?;
        fs::write(&path, text).context("write", &path)
    }

    /// Gives a file its own text back.
    pub fn restore(&self, original: &Utf8Path) -> Result<()> {
        let original = files::real(original);
        crate::sys::relink(original.as_std_path(), &self.path(&original))
    }
}

impl Drop for Shadow {
    fn drop(&mut self) {
        _ = files::remove(&self.root);
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_link_to_a_distant_folder_is_followed_within_the_tree() {
        let folder = tempfile::tempdir().unwrap();
        let base = &files::real(Utf8Path::from_path(folder.path()).unwrap());
        fs::create_dir_all(base.join("work")).unwrap();
        fs::create_dir_all(base.join("far/away/member/src")).unwrap();
        fs::write(base.join("far/away/member/src/lib.rs"), "old").unwrap();
        std::os::unix::fs::symlink("../far/away/member", base.join("work/member")).unwrap();

        let (mut shadow, file) =
            (Shadow::new(base.join("work/shadow")).unwrap(), base.join("work/member/src/lib.rs"));
        shadow.write(&file, "new").unwrap();
        assert_eq!(
            [&shadow.path(&file), &file].map(|path| fs::read_to_string(path).unwrap()),
            ["new", "old"]
        );
        drop(shadow);
        assert_eq!(fs::read_to_string(&file).unwrap(), "old");
    }

    #[test]
    fn only_the_written_file_differs_and_the_original_is_untouched() {
        let folder = tempfile::tempdir().unwrap();
        let base = Utf8Path::from_path(folder.path()).unwrap();
        fs::create_dir_all(base.join("work/src/deep")).unwrap();
        fs::write(base.join("work/src/lib.rs"), "old").unwrap();
        fs::write(base.join("outside.txt"), "outside").unwrap();

        let mut shadow = Shadow::new(base.join("work/target/shadow")).unwrap();
        shadow.write(&base.join("work/src/lib.rs"), "new").unwrap();
        shadow.open(&base.join("work/src/deep/..")).unwrap();
        let read = |path: &str| fs::read_to_string(shadow.path(&base.join("work/src")).join(path)).unwrap();
        assert_eq!(
            [read("lib.rs"), read("deep/../lib.rs"), read("../../outside.txt")],
            ["new", "new", "outside"]
        );

        drop(shadow);
        assert_eq!(fs::read_to_string(base.join("work/src/lib.rs")).unwrap(), "old");
        assert!(base.join("outside.txt").exists());
    }
}

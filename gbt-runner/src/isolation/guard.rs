//! Watching over a run that may write in a folder of the user's.
//!
//! Landlock knows only whole folders, so a test that leaves a log beside `Cargo.toml` would open all sources to its
//! mutants. Within such a folder the guard lets a run change only what the original did, or what is new. It then
//! takes back as much as it safely can: a test may set the user's file aside under a new name, and a mutant may end
//! it before that is undone.

use super::{Access, Footprint};
use camino::{Utf8Path, Utf8PathBuf};
use gbt_store::{IoContext, Result, files, write_atomically};
use parking_lot::Mutex;
use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, Permissions};
use std::time::SystemTime;

/// The most bytes that are kept of what one run overwrites.
const MOST_KEPT: u64 = 256 << 20;

/// Folders in which the user's own tools are at work meanwhile.
const OF_TOOLS: [&str; 3] = [".git", ".hg", ".jj"];

/// The guard of one run.
pub struct Guard<'a> {
    original: &'a Footprint,
    workspace: &'a Utf8Path,
    /// What earlier runs made and left. A test may clear it away before it starts.
    left: &'a Mutex<BTreeSet<Utf8PathBuf>>,
    made: BTreeSet<Utf8PathBuf>,
    changed: BTreeMap<Utf8PathBuf, Before>,
    room: u64,
}

/// What was at a path before the run changed it.
enum Before {
    Kept(Vec<u8>, Permissions),
    /// A file or a link that is not kept, with its length and time.
    Stamped(Option<(u64, SystemTime)>),
    EmptyFolder,
    /// It can only have been moved, and from then on no path below it means what it did.
    FullFolder,
}

impl<'a> Guard<'a> {
    pub fn new(
        original: &'a Footprint,
        workspace: &'a Utf8Path,
        left: &'a Mutex<BTreeSet<Utf8PathBuf>>,
    ) -> Self {
        Self { original, workspace, left, made: BTreeSet::new(), changed: BTreeMap::new(), room: MOST_KEPT }
    }

    /// Whether the run may go on with `access`, which is outside the folders that it has to itself.
    pub fn allows(&mut self, access: Access) -> bool {
        match access {
            Access::Make(path) | Access::Change(path)
                if self.changed.contains_key(&path) || is_within(&path, &self.made) => {}
            Access::Make(path) => _ = self.made.insert(path),
            Access::Change(path) => {
                let is_originals = self.original.changed.contains(&path) || self.original.has_made(&path);
                if !is_originals && !is_within(&path, &self.left.lock()) {
                    return false;
                }
                let before = self.before(&path);
                self.changed.insert(path, before);
            }
            _ => {}
        }
        true
    }

    fn before(&mut self, path: &Utf8Path) -> Before {
        match path.symlink_metadata() {
            Ok(about) if about.is_dir() => {
                match path.read_dir().is_ok_and(|mut entries| entries.next().is_none()) {
                    true => Before::EmptyFolder,
                    false => Before::FullFolder,
                }
            }
            Ok(about)
                if about.is_file()
                    && about.len() <= self.room
                    && path.starts_with(self.workspace)
                    && !is_of_tools(path)
                    && let Ok(bytes) = fs::read(path) =>
            {
                self.room -= about.len();
                Before::Kept(bytes, about.permissions())
            }
            _ => Before::Stamped(files::stamp(path)),
        }
    }

    /// Once the run's processes have ended, restores the workspace's files, and removes what is new.
    pub fn undo(self) -> Result<()> {
        let has_moved_a_folder = self.changed.values().any(|before| matches!(before, Before::FullFolder));
        let mut is_whole = !has_moved_a_folder;
        for (path, before) in self.changed.iter().filter(|_| !has_moved_a_folder) {
            match before {
                Before::Kept(bytes, permissions) if !fs::read(path).is_ok_and(|now| now == *bytes) => {
                    write_atomically(path, |out| out.write_all(bytes))?;
                    fs::set_permissions(path, permissions.clone()).context("restore", path)?;
                }
                Before::Stamped(stamp) => is_whole &= stamp.is_some() && files::stamp(path) == *stamp,
                _ => {}
            }
        }
        // Unless all that was there is whole, something new may hold the only copy of it.
        let is_litter = |path: &&Utf8PathBuf| {
            is_whole
                && !is_of_tools(path)
                && (path.starts_with(self.workspace) || self.original.has_made(path))
        };
        self.made.iter().filter(is_litter).for_each(|path| _ = files::remove(path));
        let left =
            self.made.into_iter().filter(|path| !has_moved_a_folder && path.symlink_metadata().is_ok());
        self.left.lock().extend(left);
        Ok(())
    }
}

fn is_within(path: &Utf8Path, folders: &BTreeSet<Utf8PathBuf>) -> bool {
    path.ancestors().any(|folder| folders.contains(folder))
}

fn is_of_tools(path: &Utf8Path) -> bool {
    path.iter().any(|name| OF_TOOLS.contains(&name))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// One step of a run: a path that it writes, or a path and the name that it moves that to.
    type Deed = (&'static str, Option<&'static str>);

    /// Runs `steps` as the original may, in a workspace with `config/a` beside a file `home`, and undoes them.
    /// Returns each file that is there afterwards, with whether it holds the user's text.
    fn after(steps: &[Deed]) -> Vec<(String, bool)> {
        let folder = tempfile::tempdir().unwrap();
        let base = Utf8Path::from_path(folder.path()).unwrap();
        fs::create_dir_all(base.join("work/config")).unwrap();
        ["work/config/a", "home"].iter().for_each(|file| fs::write(base.join(file), "the user's").unwrap());
        let original = Footprint { made: [base.to_owned()].into(), ..Footprint::default() };
        let (workspace, left) = (base.join("work"), Mutex::default());
        let mut guard = Guard::new(&original, &workspace, &left);
        for (from, to) in steps {
            let (from, to) = (base.join(from), to.map(|to| base.join(to)));
            for path in from
                .parent()
                .filter(|folder| !folder.exists())
                .into_iter()
                .chain([&*from])
                .chain(to.as_deref())
            {
                assert!(guard.allows(if path.exists() {
                    Access::Change(path.into())
                } else {
                    Access::Make(path.into())
                }));
            }
            fs::create_dir_all(from.parent().unwrap()).unwrap();
            to.map_or_else(|| fs::write(&from, "new"), |to| fs::rename(&from, to)).unwrap();
        }
        guard.undo().unwrap();
        let (mut pending, mut found) = (vec![base.to_owned()], Vec::new());
        while let Some(path) = pending.pop() {
            pending.extend(files::entries(&path));
            found.extend(
                fs::read_to_string(&path).ok().map(|text| (files::relative(base, &path), text != "new")),
            );
        }
        found.sort();
        found
    }

    #[test]
    fn files_come_back_and_litter_goes() {
        let whole = [("home".to_owned(), true), ("work/config/a".to_owned(), true)];
        assert_eq!(after(&[("work/config/a", Some("work/a.bak")), ("work/config/a", None)]), whole);
        assert_eq!(
            after(&[("work/draft/x", None), ("work/draft", Some("work/final")), ("work/final/x", None)]),
            whole
        );
    }

    #[test]
    fn the_only_copy_of_a_file_is_never_removed() {
        let has = |steps: &[Deed], file: &str| after(steps).contains(&(file.to_owned(), true));
        assert!(has(&[("home", Some("home.bak")), ("home", None)], "home.bak"));
        let aside = [("work/config", Some("work/aside")), ("work/config/a", None)];
        assert!(has(&aside, "work/aside/a"));
        let back = [("work/config", Some("work/used")), ("work/aside", Some("work/config"))];
        assert!(has(&[aside, back].concat(), "work/config/a"));
    }
}

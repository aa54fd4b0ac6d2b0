//! The kinds of value in a store, each with a way to read every version that was ever written.

use crate::error::Result;
use crate::file::{Format, Sections};
use camino::Utf8Path;
use serde::de::DeserializeOwned;

/// Reads a value as an earlier version wrote it. See [`migrate`].
type Migration<T> = fn(&[u8]) -> Option<T>;

/// A kind of value that has a file of its own in the store.
///
/// The encoding is postcard's, which knows no field names: serde's `skip_serializing_if`, `flatten`, `tag` and
/// `untagged` do not work, and any change of `T` but a new last variant needs a new version. To make one, keep the
/// old type under another name, convert it with `From`, and add its [`migrate`] to the list.
#[derive(Debug)]
pub struct Stored<T: 'static> {
    kind: &'static str,
    earlier: &'static [Migration<T>],
}

/// The migration from a version that held an `Old`.
pub fn migrate<Old: DeserializeOwned + Into<T>, T>(bytes: &[u8]) -> Option<T> {
    postcard::from_bytes::<Old>(bytes).ok().map(Old::into)
}

impl<T> Stored<T> {
    /// The values in the file named after `kind`. `earlier` reads versions 1, 2 and so on, and today's version is the
    /// next: so none can be raised without a way to read the one before.
    pub const fn new(kind: &'static str, earlier: &'static [Migration<T>]) -> Self {
        Self { kind, earlier }
    }

    pub(crate) fn format(&self) -> Format {
        Format { kind: self.kind, version: self.earlier.len() as u32 + 1 }
    }

    pub(crate) fn open(&self, path: &Utf8Path) -> Result<Option<Sections>> {
        self.format().open_since(1, path)
    }
}

impl<T: DeserializeOwned> Stored<T> {
    /// The next value of `sections`, brought up to date.
    pub(crate) fn next(&self, sections: &mut Sections) -> Result<T> {
        match self.earlier.get(sections.version as usize - 1) {
            Some(migration) => sections.decode(*migration),
            None => sections.read(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{FileProblem, Store, StoreError};
    use serde::{Deserialize, Serialize};

    /// Today's type. Version 1 held a `u8`, and version 2 a pair of them.
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Sum(String);

    impl From<u8> for Sum {
        fn from(only: u8) -> Self {
            Self(format!("{only}"))
        }
    }

    impl From<(u8, u8)> for Sum {
        fn from((first, second): (u8, u8)) -> Self {
            Self(format!("{first} + {second}"))
        }
    }

    const FIRST: Stored<u8> = Stored::new("sum", &[]);
    const SECOND: Stored<(u8, u8)> = Stored::new("sum", &[|_| None]);
    const THIRD: Stored<Sum> = Stored::new("sum", &[migrate::<u8, _>, migrate::<(u8, u8), _>]);

    fn with_store(check: impl FnOnce(Store)) {
        let folder = tempfile::tempdir().unwrap();
        check(Store::at(Utf8Path::from_path(folder.path()).unwrap()));
    }

    #[test]
    fn every_earlier_version_is_read_as_todays() {
        with_store(|store| {
            assert_eq!(store.read(&THIRD).unwrap(), None);
            store.write(&FIRST, &1).unwrap();
            assert_eq!(store.read(&THIRD).unwrap(), Some(Sum("1".into())));
            store.write(&SECOND, &(1, 2)).unwrap();
            assert_eq!(store.read(&THIRD).unwrap(), Some(Sum("1 + 2".into())));
            store.write(&THIRD, &Sum("all".into())).unwrap();
            assert_eq!(store.read(&THIRD).unwrap(), Some(Sum("all".into())));
            let refusal = store.read(&SECOND).unwrap_err();
            assert!(matches!(refusal, StoreError::Unreadable { problem: FileProblem::Newer(3), .. }));
        });
    }

    #[test]
    fn a_journal_is_migrated_entry_by_entry_as_far_as_it_is_whole() {
        with_store(|store| {
            store.start_journal(&FIRST, &[1, 2]).unwrap().append(&3).unwrap();
            let path = store.path_of(&FIRST);
            let bytes = std::fs::read(&path).unwrap();
            std::fs::write(&path, &bytes[..bytes.len() - 1]).unwrap();
            let (entries, fault) = store.read_journal(&THIRD);
            assert_eq!(entries, [Sum("1".into()), Sum("2".into())]);
            assert!(fault.is_none());
        });
    }
}

//! The kinds of value in a store, each with a way to read every version that was ever written.

use crate::error::Result;
use crate::file::{Format, Sections};
use camino::Utf8Path;
use serde::de::DeserializeOwned;

/// Reads a value as an earlier version wrote it. See [`migrate`].
pub type Migration<T> = fn(&[u8]) -> Option<T>;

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

/// The [`Migration`] from a version that held an `Old`.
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

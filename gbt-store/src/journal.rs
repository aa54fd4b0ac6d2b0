//! A file that grows by one entry at a time, for results that must survive an interruption.

use crate::error::{FileProblem, IoContext, Result, StoreError};
use crate::file::{write_atomically, write_section};
use crate::{Store, Stored};
use camino::Utf8PathBuf;
use parking_lot::Mutex;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::fs::File;
use std::marker::PhantomData;

/// An open file of `T`s. Any thread can append to it.
#[derive(Debug)]
pub struct Journal<T> {
    file: Mutex<File>,
    path: Utf8PathBuf,
    entries: PhantomData<fn(T)>,
}

impl Store {
    /// The entries of a journal, as far as they can be read, and what is wrong with the rest. An entry that a killed
    /// command left half written is no fault.
    pub fn read_journal<T: DeserializeOwned>(&self, kind: &Stored<T>) -> (Vec<T>, Option<StoreError>) {
        let mut entries = Vec::new();
        let read = kind.open(&self.path_of(kind)).and_then(|sections| {
            let Some(mut sections) = sections else { return Ok(()) };
            while !sections.at_end() {
                entries.push(kind.next(&mut sections)?);
            }
            Ok(())
        });
        match read {
            Err(StoreError::Unreadable { problem: FileProblem::Truncated, .. }) => (entries, None),
            read => (entries, read.err()),
        }
    }

    /// Replaces a journal with one that holds `kept`, and opens it for more.
    pub fn start_journal<T: Serialize>(&self, kind: &Stored<T>, kept: &[T]) -> Result<Journal<T>> {
        self.occupy()?;
        let path = self.path_of(kind);
        write_atomically(&path, |out| {
            kind.format().write_head(out)?;
            kept.iter().try_for_each(|entry| write_section(out, entry))
        })?;
        let file = File::options().append(true).open(&path).context("write", &path)?;
        Ok(Journal { file: Mutex::new(file), path, entries: PhantomData })
    }
}

impl<T: Serialize> Journal<T> {
    /// Adds an entry, in one write.
    pub fn append(&self, entry: &T) -> Result<()> {
        write_section(&mut *self.file.lock(), entry).context("write", &self.path)
    }
}

//! A file that grows by one entry at a time, for results that must survive an interruption.

use super::file::write_section;
use super::{FileProblem, Store, Stored, write_atomically};
use crate::{Error, Events, IoContext, Result};
use camino::Utf8PathBuf;
use parking_lot::Mutex;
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
    /// The entries of the journal of `T`s. An entry that a killed command left half written is passed over
    /// in silence; any other fault is named in a warning, and the entries before it are returned. A later version of a
    /// journal only adds kinds of entry.
    pub fn read_journal<T: Stored>(&self, events: &dyn Events) -> Vec<T> {
        let mut entries = Vec::new();
        let read = T::FORMAT.open_since(1, &self.path_of::<T>()).and_then(|sections| {
            let Some(mut sections) = sections else { return Ok(()) };
            while !sections.at_end() {
                entries.push(sections.read()?);
            }
            Ok(())
        });
        match read {
            Ok(()) | Err(Error::Unreadable { problem: FileProblem::Truncated, .. }) => {}
            Err(error) => events.warn(&error.to_string()),
        }
        entries
    }

    /// Replaces the journal of `T`s with one that holds `kept`, and opens it for more.
    pub fn start_journal<T: Stored>(&self, kept: &[T]) -> Result<Journal<T>> {
        self.occupy()?;
        let path = self.path_of::<T>();
        write_atomically(&path, |out| {
            T::FORMAT.write_head(out)?;
            kept.iter().try_for_each(|entry| write_section(out, entry))
        })?;
        let file = File::options().append(true).open(&path).context("write", &path)?;
        Ok(Journal { file: Mutex::new(file), path, entries: PhantomData })
    }
}

impl<T: Stored> Journal<T> {
    /// Adds an entry, in one write.
    pub fn append(&self, entry: &T) -> Result<()> {
        write_section(&mut *self.file.lock(), entry).context("write", &self.path)
    }
}

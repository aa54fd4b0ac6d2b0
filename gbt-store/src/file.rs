//! The form of every binary file that gbt keeps: a kind, a version, and sections that are checked one by one.
//!
//! A file starts with a line of text, `gbt KIND VERSION`. Each section is its length and its hash, both in
//! eight little-endian bytes, and then a value in postcard's encoding.

use crate::error::{FileProblem, IoContext, Result, StoreError};
use camino::{Utf8Path, Utf8PathBuf};
use gbt_model::ContentHash;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};

/// The start of the name of a file that is being written.
pub const UNFINISHED: &str = ".unfinished-";

/// What a file holds. Raise the version whenever the encoding of its values changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    /// One word.
    pub kind: &'static str,
    /// The version that this release writes.
    pub version: u32,
}

/// Writes a file through `fill`, so that a reader sees the old content or the new, and never a part.
pub fn write_atomically(path: &Utf8Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let folder = path.parent().unwrap_or(Utf8Path::new("."));
    fs::create_dir_all(folder).context("create", folder)?;
    // Unlike a temporary file's, these permissions are the usual ones, so another user can read the result.
    let create = |path: &std::path::Path| File::create_new(path);
    let file = tempfile::Builder::new().prefix(UNFINISHED).make_in(folder, create).context("write", path)?;
    let mut writer = BufWriter::new(file.as_file());
    fill(&mut writer).and_then(|()| writer.flush()).context("write", path)?;
    drop(writer);
    file.persist(path).map(drop).map_err(|error| error.error).context("write", path)
}

impl Format {
    /// The first line of a file.
    pub fn write_head(self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "gbt {} {}", self.kind, self.version)
    }

    /// Replaces the file at `path` with one that holds `value`.
    pub fn write<T: Serialize>(self, path: &Utf8Path, value: &T) -> Result<()> {
        write_atomically(path, |out| self.write_head(out).and_then(|()| write_section(out, value)))
    }

    /// The value in the file at `path`, or `None` if there is no such file.
    pub fn read<T: DeserializeOwned>(self, path: &Utf8Path) -> Result<Option<T>> {
        self.open(path)?.map(|mut sections| sections.read()).transpose()
    }

    /// Opens the file at `path`, if there is one, to read section by section.
    pub fn open(self, path: &Utf8Path) -> Result<Option<Sections>> {
        self.open_since(self.version, path)
    }

    /// Opens a file of any version from `oldest` on. The caller must know how each of them is laid out.
    pub fn open_since(self, oldest: u32, path: &Utf8Path) -> Result<Option<Sections>> {
        let file = match File::open(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            file => file.context("read", path)?,
        };
        let length = file.metadata().context("read", path)?.len();
        let (mut reader, mut head) = (BufReader::new(file), Vec::new());
        (&mut reader).take(80).read_until(b'\n', &mut head).context("read", path)?;
        let mut sections =
            Sections { reader, path: path.to_owned(), length, position: head.len() as u64, version: 0 };
        sections.version = self.check_head(oldest, &head).map_err(|problem| sections.error(problem))?;
        Ok(Some(sections))
    }

    fn check_head(self, oldest: u32, head: &[u8]) -> Result<u32, FileProblem> {
        let prefix = format!("gbt {} ", self.kind);
        let Some(rest) = head.strip_prefix(prefix.as_bytes()) else {
            let cut = prefix.as_bytes().starts_with(head);
            return Err(if cut { FileProblem::Truncated } else { FileProblem::Foreign });
        };
        let digits = rest.strip_suffix(b"\n").ok_or(FileProblem::Truncated)?;
        match String::from_utf8_lossy(digits).parse().map_err(|_| FileProblem::Damaged)? {
            version if version > self.version => Err(FileProblem::Newer(version)),
            version if version < oldest => Err(FileProblem::Older(version)),
            version => Ok(version),
        }
    }
}

/// Writes `value` as one section.
pub fn write_section<T: Serialize>(out: &mut dyn Write, value: &T) -> io::Result<()> {
    let bytes = postcard::to_stdvec(value).map_err(io::Error::other)?;
    let prefix = [bytes.len() as u64, ContentHash::of(&bytes).0].map(u64::to_le_bytes);
    out.write_all(&[prefix.as_flattened(), &bytes].concat())
}

/// The sections of an open file, in order.
#[derive(Debug)]
pub struct Sections {
    reader: BufReader<File>,
    path: Utf8PathBuf,
    length: u64,
    position: u64,
    /// The version that the file was written in.
    pub version: u32,
}

impl Sections {
    /// The value in the next section.
    pub fn read<T: DeserializeOwned>(&mut self) -> Result<T> {
        self.decode(|bytes| postcard::from_bytes(bytes).ok())
    }

    pub(crate) fn decode<T>(&mut self, decode: fn(&[u8]) -> Option<T>) -> Result<T> {
        let (length, hash) = self.prefix()?;
        let mut bytes = vec![0; length as usize];
        self.reader.read_exact(&mut bytes).context("read", &self.path)?;
        let value = (ContentHash::of(&bytes) == hash).then(|| decode(&bytes));
        value.flatten().ok_or_else(|| self.error(FileProblem::Damaged))
    }

    /// Passes over the next section.
    pub fn skip(&mut self) -> Result<()> {
        let (length, _) = self.prefix()?;
        self.reader.seek_relative(length as i64).context("read", &self.path)
    }

    pub(crate) fn at_end(&self) -> bool {
        self.position == self.length
    }

    /// Reads the next section's length and hash, and checks that the file is long enough to hold it.
    fn prefix(&mut self) -> Result<(u64, ContentHash)> {
        let mut words = [[0; 8]; 2];
        let left = (self.length - self.position)
            .checked_sub(16)
            .ok_or_else(|| self.error(FileProblem::Truncated))?;
        self.reader.read_exact(words.as_flattened_mut()).context("read", &self.path)?;
        let [length, hash] = words.map(u64::from_le_bytes);
        if length > left {
            return Err(self.error(FileProblem::Truncated));
        }
        self.position += 16 + length;
        Ok((length, ContentHash(hash)))
    }

    fn error(&self, problem: FileProblem) -> StoreError {
        StoreError::Unreadable { path: self.path.clone(), problem }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FORMAT: Format = Format { kind: "demo", version: 2 };

    /// Writes a value, changes the file's bytes, and reads it back.
    fn read_after(change: impl FnOnce(&mut Vec<u8>)) -> Result<Vec<String>, FileProblem> {
        let folder = tempfile::tempdir().unwrap();
        let path = Utf8Path::from_path(folder.path()).unwrap().join("file");
        FORMAT.write(&path, &vec!["one", "two"]).unwrap();
        let mut bytes = fs::read(&path).unwrap();
        change(&mut bytes);
        fs::write(&path, bytes).unwrap();
        match FORMAT.read(&path) {
            Ok(value) => Ok(value.unwrap()),
            Err(StoreError::Unreadable { problem, .. }) => Err(problem),
            Err(error) => panic!("{error}"),
        }
    }

    /// The head line, a section's prefix, and two strings with three lengths.
    const LENGTH: usize = 11 + 16 + 9;

    #[test]
    fn a_value_comes_back() {
        assert_eq!(read_after(|bytes| assert_eq!(bytes.len(), LENGTH)).unwrap(), ["one", "two"]);
    }

    #[test]
    fn every_cut_and_every_changed_byte_is_noticed() {
        for at in 0..LENGTH {
            assert_eq!(read_after(|bytes| bytes.truncate(at)), Err(FileProblem::Truncated), "cut at {at}");
            assert!(read_after(|bytes| bytes[at] ^= 0x41).is_err(), "changed at {at}");
        }
    }

    #[test]
    fn other_writers_are_told_apart() {
        assert_eq!(read_after(|bytes| bytes[9] = b'3'), Err(FileProblem::Newer(3)));
        assert_eq!(read_after(|bytes| bytes[9] = b'1'), Err(FileProblem::Older(1)));
        assert_eq!(read_after(|bytes| *bytes = b"hello\n".to_vec()), Err(FileProblem::Foreign));
    }
}

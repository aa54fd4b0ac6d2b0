//! Splitting a trace into its records.

use super::{ALIGN_WORDS, HEADER_WORDS, MAGIC, RECORD_PREFIX_WORDS, RecordKind, VERSION, header};
use crate::prelude::*;
use core::fmt;

/// Why a file cannot be read as a trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TraceError {
    /// It does not start as a trace does.
    Foreign,
    /// A later release wrote it, in this version.
    Newer(u64),
    /// It is shorter than its header says.
    Truncated,
    /// A record does not have the form of its kind.
    Corrupt,
}

impl fmt::Display for TraceError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Foreign => f.write_str("it is not a gbt trace"),
            Self::Newer(version) => {
                write!(
                    f,
                    "a newer gbt wrote it (format {version}; this one reads {VERSION}), so upgrade cargo-gbt"
                )
            }
            Self::Truncated => f.write_str("it is truncated"),
            Self::Corrupt => f.write_str("it is corrupt"),
        }
    }
}

impl core::error::Error for TraceError {}

/// One record of a trace.
#[derive(Clone, Copy)]
pub(super) struct Record<'a> {
    /// Its word offset, by which other records name an owner.
    pub offset: u64,
    pub kind: RecordKind,
    /// The offset of its owner.
    pub owner: u64,
    /// The key of its function or property.
    pub key: u64,
    pub payload: &'a [u64],
}

/// A trace whose header has been checked.
pub(super) struct Records {
    words: Vec<u64>,
}

impl Records {
    /// Checks the header of the trace in `bytes`.
    pub fn new(bytes: &[u8]) -> Result<Self, TraceError> {
        let (chunks, _) = bytes.as_chunks::<8>();
        let word = |index: usize| chunks.get(index).map(|chunk| u64::from_ne_bytes(*chunk));
        if !MAGIC.to_ne_bytes().starts_with(&bytes[..bytes.len().min(8)]) {
            return Err(TraceError::Foreign);
        }
        match word(header::VERSION) {
            Some(VERSION) if chunks.len() >= HEADER_WORDS => {}
            Some(VERSION) | None => return Err(TraceError::Truncated),
            Some(version) if version > VERSION => return Err(TraceError::Newer(version)),
            Some(_) => return Err(TraceError::Foreign),
        }
        let reserved = word(header::RESERVED).unwrap_or_default();
        if (chunks.len() as u64) < reserved {
            return Err(TraceError::Truncated);
        }
        let used = word(header::CURSOR).unwrap_or_default().min(reserved).max(HEADER_WORDS as u64);
        Ok(Self { words: chunks[..used as usize].iter().map(|chunk| u64::from_ne_bytes(*chunk)).collect() })
    }

    /// If records were lost because the file could not grow, the system's error code, or else 0.
    pub fn overflow(&self) -> Option<i32> {
        let word = self.words[header::OVERFLOWED];
        (word != 0).then_some((word >> 1) as i32)
    }

    /// The whole records, in the order in which they were claimed.
    pub fn iter(&self) -> impl Iterator<Item = Record<'_>> {
        let mut at = HEADER_WORDS;
        core::iter::from_fn(move || {
            loop {
                let offset = at;
                let found = RecordKind::from_head(*self.words.get(offset)?)
                    .and_then(|(kind, words)| Some((kind, self.words.get(offset..offset + words)?)));
                at += found.map_or(1, |(_, words)| words.len()).next_multiple_of(ALIGN_WORDS);
                if let Some((kind, words)) = found {
                    let payload = &words[RECORD_PREFIX_WORDS..];
                    return Some(Record {
                        offset: offset as u64,
                        kind,
                        owner: words[1],
                        key: words[2],
                        payload,
                    });
                }
            }
        })
    }
}

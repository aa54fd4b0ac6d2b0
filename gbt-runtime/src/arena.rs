//! The trace of this process, from which threads claim records. `gbt_model::trace` has the layout.

use crate::guest::OwnFile;
use crate::sys::{Bank, TraceFile};
use gbt_model::trace::{
    self, ALIGN_WORDS, HEADER_WORDS, MAX_RECORD_WORDS, RECORD_PREFIX_WORDS, RecordKind, header,
};
use std::io;
use std::sync::atomic::Ordering;

const FIRST_WORDS: usize = 1 << 10;

/// The most that the file grows by at once.
const LARGEST_STEP: usize = 1 << 17;

pub(crate) struct Arena(TraceFile);

/// A record that no reader sees until it is finished.
pub(crate) struct Draft {
    record: Bank,
    head: u64,
}

impl Arena {
    pub(crate) fn create(file: OwnFile) -> io::Result<Self> {
        let file = TraceFile::map(file)?;
        file.reserve(0..FIRST_WORDS)?;
        let words = file.words();
        words.set(header::CURSOR, HEADER_WORDS as u64);
        words.set(header::RESERVED, FIRST_WORDS as u64);
        words.set(header::VERSION, trace::VERSION);
        words.set(header::MAGIC, trace::MAGIC);
        Ok(Self(file))
    }

    /// Claims a record with a payload of `words` zeros. If there is no room, the trace says so.
    pub(crate) fn claim(&self, kind: RecordKind, owner: u64, key: u64, words: usize) -> Option<Draft> {
        let (trace, length) = (self.0.words(), RECORD_PREFIX_WORDS + words);
        let room = length.next_multiple_of(ALIGN_WORDS);
        let start = trace.atomic(header::CURSOR).fetch_add(room as u64, Ordering::Relaxed) as usize;
        let reserved = if length > MAX_RECORD_WORDS { Err(too_large()) } else { self.reserve(start + room) };
        let record = match reserved.and_then(|()| self.0.words_up_to(start + room)) {
            Ok(words) => words.skip(start),
            Err(error) => {
                trace.set(header::OVERFLOWED, (error.raw_os_error().unwrap_or(0) as u64) << 1 | 1);
                return None;
            }
        };
        record.set(1, owner);
        record.set(2, key);
        Some(Draft { record, head: kind.head(length) })
    }

    /// Claims and finishes a record whose payload is `numbers`, then `text`. Returns the whole record.
    pub(crate) fn write_text(
        &self,
        kind: RecordKind,
        owner: u64,
        key: u64,
        numbers: &[u64],
        text: &str,
    ) -> Option<Bank> {
        let draft = self.claim(kind, owner, key, numbers.len() + 1 + text.len().div_ceil(8))?;
        let word =
            |chunk: &[u8]| u64::from_ne_bytes(std::array::from_fn(|at| chunk.get(at).copied().unwrap_or(0)));
        draft.fill(
            numbers.iter().copied().chain([text.len() as u64]).chain(text.as_bytes().chunks(8).map(word)),
        );
        Some(draft.finish_record())
    }

    /// The offset by which other records name `record`.
    pub(crate) fn offset(&self, record: Bank) -> u64 {
        self.0.offset(record)
    }

    /// Makes sure that the file is `end` words long. Threads and forked children may race: growing twice is harmless.
    fn reserve(&self, end: usize) -> io::Result<()> {
        let reserved = self.0.words().atomic(header::RESERVED);
        let have = reserved.load(Ordering::Acquire) as usize;
        if end <= have {
            return Ok(());
        }
        let want = (end + have.min(LARGEST_STEP)).next_multiple_of(FIRST_WORDS).min(TraceFile::MAX_WORDS);
        if end > want {
            return Err(too_large());
        }
        self.0.reserve(have..want)?;
        reserved.fetch_max(want as u64, Ordering::Release);
        Ok(())
    }
}

/// The error of a record or a trace that passes gbt's own limit. It has no code of the system's.
fn too_large() -> io::Error {
    io::ErrorKind::FileTooLarge.into()
}

impl Draft {
    /// Writes the start of the payload. `words` must be no longer than the payload that was claimed.
    pub(crate) fn fill(&self, words: impl IntoIterator<Item = u64>) {
        for (at, word) in words.into_iter().enumerate() {
            self.record.set(RECORD_PREFIX_WORDS + at, word);
        }
    }

    /// Makes the record visible, and returns its payload, in which counting can go on.
    pub(crate) fn finish(self) -> Bank {
        self.finish_record().skip(RECORD_PREFIX_WORDS)
    }

    /// Makes the record visible, and returns all of it.
    pub(crate) fn finish_record(self) -> Bank {
        self.record.atomic(0).store(self.head, Ordering::Release);
        self.record
    }
}

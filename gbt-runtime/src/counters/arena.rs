//! The trace of this process, from which threads claim records. `gbt_model::trace` has the layout.

use super::HostMemory;
use crate::platform::{Bank, ErrorCode, OpenTrace, RecordMemory};
use core::sync::atomic::Ordering;
use gbt_model::trace::{
    self, ALIGN_WORDS, HEADER_WORDS, MAX_RECORD_WORDS, RECORD_PREFIX_WORDS, RecordKind, header,
};
use gbt_model::wire::text_words;
use std::sync::OnceLock;

const FIRST_WORDS: usize = 1 << 10;

/// The most that the trace grows by at once.
const LARGEST_STEP: usize = 1 << 17;

/// The error of a record or a trace that passes gbt's own limit. It has no code of the system's.
const TOO_LARGE: ErrorCode = ErrorCode(0);

pub(super) struct Arena {
    memory: HostMemory,
    /// The test that all of the process works for, if the command line said so.
    pub test: Option<String>,
    /// Whether the threads that `main` starts are tests, and carry their names.
    pub has_test_threads: bool,
}

/// A record that no reader sees until it is finished.
pub(crate) struct DraftRecord {
    record: Bank,
    head: u64,
}

static ARENA: OnceLock<Option<Arena>> = OnceLock::new();

impl Arena {
    /// The trace, if this process records. The first call uses the heap, so make it inside `Local::unless_busy`.
    pub(super) fn current() -> Option<&'static Self> {
        ARENA.get_or_init(Self::open).as_ref()
    }

    /// Whether this process has opened a trace.
    pub(super) fn is_open() -> bool {
        matches!(ARENA.get(), Some(Some(_)))
    }

    fn open() -> Option<Self> {
        let OpenTrace { memory, program, test, has_test_threads } = HostMemory::open(FIRST_WORDS)?;
        let words = memory.words();
        words.set(header::CURSOR, HEADER_WORDS as u64);
        words.set(header::RESERVED, FIRST_WORDS as u64);
        words.set(header::VERSION, trace::VERSION);
        words.set(header::MAGIC, trace::MAGIC);
        let arena = Self { memory, test, has_test_threads };
        arena.write_text(RecordKind::Program, 0, 0, &[], &program);
        Some(arena)
    }

    /// Claims a record with a payload of `words` zeros. If there is no room, the trace says so.
    pub(crate) fn claim(&self, kind: RecordKind, owner: u64, key: u64, words: usize) -> Option<DraftRecord> {
        let (trace, length) = (self.memory.words(), RECORD_PREFIX_WORDS + words);
        let room = length.next_multiple_of(ALIGN_WORDS);
        let start = trace.atomic(header::CURSOR).fetch_add(room as u64, Ordering::Relaxed) as usize;
        let reserved = if length > MAX_RECORD_WORDS { Err(TOO_LARGE) } else { self.reserve(start + room) };
        let record = match reserved.and_then(|()| self.memory.words_up_to(start + room)) {
            Ok(words) => words.skip(start),
            Err(ErrorCode(code)) => {
                trace.set(header::OVERFLOWED, (code as u64) << 1 | 1);
                return None;
            }
        };
        record.set(1, owner);
        record.set(2, key);
        Some(DraftRecord { record, head: kind.head(length) })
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
        draft.fill(numbers.iter().copied().chain(text_words(text)));
        Some(draft.finish_record())
    }

    /// The offset by which other records name `record`.
    pub(crate) fn offset(&self, record: Bank) -> u64 {
        self.memory.offset(record)
    }

    /// Makes sure that the trace is `end` words long. Threads and forked children may race: growing twice is harmless.
    fn reserve(&self, end: usize) -> Result<(), ErrorCode> {
        let reserved = self.memory.words().atomic(header::RESERVED);
        let have = reserved.load(Ordering::Acquire) as usize;
        if end <= have {
            return Ok(());
        }
        let want = (end + have.min(LARGEST_STEP)).next_multiple_of(FIRST_WORDS).min(HostMemory::MAX_WORDS);
        if end > want {
            return Err(TOO_LARGE);
        }
        self.memory.reserve(have..want)?;
        reserved.fetch_max(want as u64, Ordering::Release);
        Ok(())
    }
}

impl DraftRecord {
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

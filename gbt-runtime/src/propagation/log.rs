//! The request that a process was given, and the file that it answers in.

use super::sys;
use crate::guest::{self, OwnFile};
use gbt_model::propagation::{EVENTS_FILE, Event, FOLDER_VAR, REQUEST_FILE, Request, Site, Wire};
use std::cell::Cell;
use std::fs::File;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

/// How many words are gathered before they are written, unless a call from test code ends first.
const BUFFER_WORDS: usize = 8 * 1024;

static SESSION: OnceLock<Option<(Request, OwnFile)>> = OnceLock::new();
static BUFFER: Mutex<Vec<u64>> = Mutex::new(Vec::new());

/// What this process is to record, if anything.
pub fn request() -> Option<&'static Request> {
    // Opening allocates, and the allocator may have probes of its own.
    thread_local!(static OPENING: Cell<bool> = const { Cell::new(false) });
    if SESSION.get().is_none() && !OPENING.replace(true) {
        SESSION.get_or_init(open);
    }
    SESSION.get()?.as_ref().map(|(request, _)| request)
}

fn open() -> Option<(Request, OwnFile)> {
    let folder = PathBuf::from(std::env::var_os(FOLDER_VAR)?);
    let events = folder.join(EVENTS_FILE);
    let opened = std::fs::read(folder.join(REQUEST_FILE))
        .and_then(|request| Ok((request, OwnFile::open(&events, File::options().append(true))?)));
    let (request, file) = opened.inspect_err(|error| guest::report_loss(&events, error)).ok()?;
    Some((Request::all_in(&request).pop()?, file))
}

fn buffer() -> MutexGuard<'static, Vec<u64>> {
    BUFFER.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Records `event`.
pub fn emit(event: Event) {
    let mut buffer = buffer();
    event.put(&mut buffer);
    if buffer.len() >= BUFFER_WORDS {
        drop(buffer);
        flush();
    }
}

/// Writes what was recorded.
pub fn flush() {
    let mut buffer = buffer();
    let bytes: Vec<u8> = buffer.drain(..).flat_map(u64::to_ne_bytes).collect();
    if let Some(Some((_, file))) = SESSION.get() {
        file.append(&bytes);
    }
}

/// Ends the process, because it has nothing more to tell.
pub fn finish() -> ! {
    emit(Event::Cut(Site::default()));
    flush();
    sys::exit(0)
}

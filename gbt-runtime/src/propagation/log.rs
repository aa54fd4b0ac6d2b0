//! The request that a process was given, and the file that it answers in.

use crate::platform::{Host, Outlet, Platform};
use gbt_model::propagation::{EVENTS_FILE, FOLDER_VAR, REQUEST_FILE, Request, Site, TracedEvent};
use gbt_model::wire::Wire;
use std::cell::Cell;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

/// How many bytes are gathered before they are written, unless a call from test code ends first.
const BUFFER_BYTES: usize = 32 * 1024;

static SESSION: OnceLock<Option<(Request, <Host as Platform>::Outlet)>> = OnceLock::new();
static BUFFER: Mutex<Vec<u8>> = Mutex::new(Vec::new());

/// What this process is to record, if anything.
pub fn request() -> Option<&'static Request> {
    // Opening allocates, and the allocator may have probes of its own.
    thread_local!(static OPENING: Cell<bool> = const { Cell::new(false) });
    if SESSION.get().is_none() && !OPENING.replace(true) {
        SESSION.get_or_init(open);
    }
    SESSION.get()?.as_ref().map(|(request, _)| request)
}

fn open() -> Option<(Request, <Host as Platform>::Outlet)> {
    let address = |file: &str| Host::order(FOLDER_VAR, |folder| Some(format!("{folder}/{file}")));
    let events = <Host as Platform>::Outlet::open(&address(EVENTS_FILE)?)?;
    let request = Host::fetch(&address(REQUEST_FILE)?).inspect_err(|error| events.lose(*error)).ok()?;
    Some((Request::from_bytes(&request)?, events))
}

fn buffer() -> MutexGuard<'static, Vec<u8>> {
    BUFFER.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Records `event`.
pub fn emit(event: TracedEvent) {
    let mut buffer = buffer();
    event.put(&mut *buffer);
    if buffer.len() >= BUFFER_BYTES {
        drop(buffer);
        flush();
    }
}

/// Writes what was recorded.
pub fn flush() {
    let mut buffer = buffer();
    if let Some(Some((_, events))) = SESSION.get() {
        events.send(&buffer);
    }
    buffer.clear();
}

/// Ends the process, because it has nothing more to tell.
pub fn finish() -> ! {
    emit(TracedEvent::Cut(Site::default()));
    flush();
    Host::exit(0)
}

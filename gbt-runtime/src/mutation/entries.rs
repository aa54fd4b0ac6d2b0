//! Tells the command line which functions a run has entered, each once for each thread that begins.
//!
//! libtest gives each test a thread, so the tests that share a process can be told apart.

use crate::platform::{Board, Host, Platform};
use gbt_model::switches::{BOARD_VAR, MARK_LIMIT, OPENED_MARK, THREAD_MARK};
use std::cell::Cell;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

static BOARD: OnceLock<<Host as Platform>::Board> = OnceLock::new();

/// How many threads have begun, as far as it can count.
static THREADS: AtomicU8 = AtomicU8::new(0);

/// For each mark, how many had begun when it was last posted.
static POSTED: [AtomicU8; MARK_LIMIT] = [const { AtomicU8::new(0) }; MARK_LIMIT];

// Without a destructor, this can be reached at any point of a thread's life.
thread_local!(static HAS_BEGUN: Cell<bool> = const { Cell::new(false) });

pub fn open_board() {
    if let Some(board) = Host::order(BOARD_VAR, Board::open) {
        BOARD.get_or_init(|| board).post(OPENED_MARK);
    }
}

#[inline(always)]
pub fn is_marked(mark: u16) -> bool {
    HAS_BEGUN.get() && POSTED[usize::from(mark) % MARK_LIMIT].load(Relaxed) == THREADS.load(Relaxed)
}

#[cold]
pub fn add(mark: u16) {
    if !HAS_BEGUN.replace(true)
        && THREADS.fetch_update(Relaxed, Relaxed, |count| count.checked_add(1)).is_ok()
    {
        post(THREAD_MARK);
    }
    post(mark);
    POSTED[usize::from(mark) % MARK_LIMIT].store(THREADS.load(Relaxed), Relaxed);
}

pub fn post(mark: u16) {
    BOARD.get().inspect(|board| board.post(mark));
}

//! What the command line and the switches of mutants, in the tested process, agree on.
//!
//! A process that observes appends to a log as it learns things, so a crash loses nothing. An entry is two
//! little-endian words: a site and its flags, or [`STEPS`] and a count, or another of the entries below and 1.

/// The variable that turns a mutant on, in a process and its children.
pub const MUTANT_VAR: &str = "GBT_MUTANT";
/// The variable that names the log, and so turns observation on.
pub const LOG_VAR: &str = "GBT_OBSERVE";
/// The variable that holds a process's budget of steps.
pub const STEPS_VAR: &str = "GBT_STEPS";
/// The variable that holds the [`home_of`] the mutant that is on. Functions with another need not ask their switches.
pub const HOME_VAR: &str = "GBT_HOME_OF_MUTANT";
/// The variable that names the board, on which the processes of a run mark each function that they enter.
pub const BOARD_VAR: &str = "GBT_BOARD";
/// How many marks the board has room for.
pub const BOARD_MARKS: usize = 1 << 15;
/// Every mark is less than this.
pub const MARK_LIMIT: usize = 1 << 14;
/// The mark of a process that has found the board.
pub const OPENED_MARK: u16 = 0;
/// The mark of a process that has spent its steps. A test may take the end of a process for granted.
pub const SPENT_MARK: u16 = 1;
/// The mark of a thread that enters its first function. After it, each function is marked again.
pub const THREAD_MARK: u16 = 2;
/// The last mark of a board that had no room for some.
pub const FULL_MARK: u16 = 3;
/// What an executable holds if it opens its log before `main`. Only then does an empty log tell of a fault.
pub const EARLY_LOG_MARK: &str = "gbt opens its log of switches before main";
/// The variable that makes a test binary a fork server.
pub const SERVE_VAR: &str = "GBT_SERVE";
/// What a fork server says first.
pub const GREETING: [u8; 4] = *b"gbt1";
/// The exit code of a process that has spent its steps.
pub const OUT_OF_STEPS: i32 = 113;

/// In place of a mutant's switch: all are off, and what each would do is noted.
pub const OBSERVING: u64 = 1;
/// In place of a mutant's switch: all are off.
pub const OFF: u64 = 2;

/// The mark of the function with this `key`. Where two share one, a run only seems to have entered more than it has.
pub const fn mark_of(key: u64) -> u16 {
    FULL_MARK + 1 + (key % (MARK_LIMIT as u64 - FULL_MARK as u64 - 1)) as u16
}

/// The entry that gives a lower bound of the steps so far. The true count is at most half as much again.
pub const STEPS: u64 = 0;
/// The entry that says that a second thread ran a switch.
pub const THREADS: u64 = 1;
/// The entry with which each process begins.
pub const HEARD: u64 = 2;
/// The entry that says that a process had to take its orders from one above it.
pub const ADOPTED: u64 = 3;

/// The flag of a site that was reached. Bits 1 to 31 say that the arm of that number gave another value.
pub const REACHED: u64 = 1;
/// The flag of a site where the arms' values were compared at least once.
pub const COMPARED: u64 = 1 << 32;
/// The flag of a site where the arms' values could not be compared at least once.
pub const OPAQUE: u64 = 1 << 33;
/// The flag of a site whose original may do more than give its value.
pub const EFFECTS: u64 = 1 << 34;

/// A number, never 0, that all copies of the function with this `path` share, whichever crate they are compiled in.
pub fn home_of(path: &str) -> u32 {
    let name = path.rsplit("::").next().unwrap_or(path);
    name.bytes().fold(0, |hash: u32, byte| hash.wrapping_mul(31).wrapping_add(byte.into())) | 1
}

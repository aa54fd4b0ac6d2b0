//! All that the runtime asks of the machine that it runs on.
//!
//! The traits here say what that is, and name nothing of std's, so that a machine without one can implement them.
//! Linux has shared mappings and hooks. Every other system, and `--cfg gbt_portable`, gets a platform on std alone.

#![allow(dead_code, reason = "each part of the runtime, and each platform, needs a part of it")]

#[cfg(gbt_counters)]
mod bank;
mod descriptors;
mod file;
#[cfg(all(target_os = "linux", not(gbt_portable)))]
mod linux;
#[cfg(not(all(target_os = "linux", not(gbt_portable))))]
mod portable;
#[cfg(gbt_counters)]
mod run;
#[cfg(all(unix, not(gbt_portable)))]
mod unix;

#[cfg(gbt_counters)]
pub use bank::Bank;
#[cfg(gbt_counters)]
pub(crate) use bank::bump;
#[cfg(all(target_os = "linux", not(gbt_portable)))]
pub(crate) use linux::{Linux as Host, before_main, listed};
#[cfg(not(all(target_os = "linux", not(gbt_portable))))]
pub(crate) use portable::{Portable as Host, before_main, listed};

/// A kind of machine. [`Host`] is the one that this build is for.
pub(crate) trait Platform {
    /// Memory for records.
    #[cfg(gbt_counters)]
    type Memory: RecordMemory;

    /// A word of each thread's own.
    #[cfg(gbt_counters)]
    type Slot: ThreadSlot;

    /// A way out for bytes.
    type Outlet: Outlet;

    /// A list of marks.
    type Board: Board;

    /// Applies `read` to the run's order with this name, if there is one. Where the platform can, it does without
    /// the heap, since the allocator may be the code under test.
    fn order<T>(name: &str, read: impl FnOnce(&str) -> Option<T>) -> Option<T>;

    /// Whether the process had no orders, and took those of one that started it.
    fn has_adopted_orders() -> bool {
        false
    }

    /// The bytes at `address`, which an order gives if what it has to say is more than a line.
    fn fetch(address: &str) -> Result<Vec<u8>, ErrorCode>;

    /// Ends the process, where the platform can without running any more of its code.
    fn exit(code: i32) -> !;

    /// Makes a copy of the process, with this thread alone, and gives it some seconds to end.
    fn fork(_seconds: u32) -> Forked {
        Forked::Failed
    }
}

/// What the scheduler asks about the threads that it does not hold. `None` means that the platform cannot tell.
#[cfg(gbt_messages)]
pub(crate) trait Census {
    /// How many threads the process has.
    fn thread_count() -> Option<usize> {
        None
    }

    /// Whether every other thread waits for something other than a processor or a disk.
    fn is_still() -> Option<bool> {
        None
    }

    /// Whether another thread waits in a way that may end by itself, with a time limit that the clock does not know.
    fn has_unseen_wait() -> bool {
        true
    }

    /// What can wake a thread from outside the process, if anything can.
    fn outside_source() -> Option<&'static str> {
        Some("the world outside the process")
    }
}

/// The clock of the whole process, its dependencies included. Unless the platform can stop it, it is the real one.
#[cfg(gbt_messages)]
pub(crate) trait ProcessClock {
    /// Stops it, so that it moves only when it is [advanced](Self::advance). The process must have one thread.
    fn stop() {}

    /// Whether it has been stopped.
    fn is_stopped() -> bool {
        false
    }

    /// Moves it on, if it is stopped.
    fn advance(_time: core::time::Duration) {}

    /// Ends the timed waits that are over, and says how long the shortest has left. That is zero until they have ended.
    fn next_alarm() -> Option<core::time::Duration> {
        None
    }

    /// Runs `work` with the real clock.
    fn really<T>(work: impl FnOnce() -> T) -> T {
        work()
    }
}

/// The system's number for an error, or 0 if it has none.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ErrorCode(pub i32);

/// Where [`Platform::fork`] returns.
pub(crate) enum Forked {
    /// In the copy, which is killed if it has not ended in time.
    Child,
    /// In the original, once the copy has ended, with exit code 0 or not.
    Parent { succeeded: bool },
    /// No copy could be made.
    Failed,
}

/// A stream of bytes to the command line. None is lost in silence, since a hole would pass for a result.
pub(crate) trait Outlet: Sized {
    /// Opens the stream at `address`, which an order gives, or else reports its loss.
    fn open(address: &str) -> Option<Self>;

    /// Sends `bytes` in one piece, without the heap, or else reports their loss.
    fn send(&self, bytes: &[u8]);

    /// Reports that the stream lacks something.
    fn lose(&self, error: ErrorCode);
}

/// A list that all the processes of a run share. The command line sees a mark however its process ends.
pub(crate) trait Board: Sized {
    /// Opens the board at `address`, which an order gives.
    fn open(address: &str) -> Option<Self>;

    /// Adds a mark, without the heap.
    fn post(&self, mark: u16);
}

/// The words of the process's trace, which the command line gets when the process has ended. They never move.
#[cfg(gbt_counters)]
pub(crate) trait RecordMemory: Sized {
    /// The most words that a trace can have.
    const MAX_WORDS: usize;

    /// Whether the trace is worth opening before anything is counted.
    fn is_expected() -> bool;

    /// Opens the trace with its first `words` reserved, unless this run records nothing. A failure is reported.
    /// It may use the heap.
    fn open(words: usize) -> Option<OpenTrace<Self>>;

    /// Backs the words in `range`, which are zeros until they are written.
    fn reserve(&self, range: core::ops::Range<usize>) -> Result<(), ErrorCode>;

    /// The start of the trace.
    fn words(&self) -> Bank;

    /// The trace from its start, as far as the word `end`, which is at most [`Self::MAX_WORDS`].
    fn words_up_to(&self, end: usize) -> Result<Bank, ErrorCode>;

    /// How many words of the trace come before `record`.
    fn offset(&self, record: Bank) -> u64;

    /// The address of zeroed memory outside the trace, which does not come from the user's allocator.
    fn allocate(bytes: usize) -> usize;

    /// # Safety
    /// The arguments must be those of one [`Self::allocate`], whose memory is no longer used.
    unsafe fn release(address: usize, bytes: usize);
}

/// A new trace, and what the platform knows of the program that it is for.
#[cfg(gbt_counters)]
pub(crate) struct OpenTrace<Memory> {
    pub memory: Memory,
    /// The path of the executable.
    pub program: String,
    /// The test that all of the process works for, if the command line said so.
    pub test: Option<String>,
    /// Whether the threads that `main` starts are tests, and carry their names.
    pub has_test_threads: bool,
}

/// A word of each thread's own, which holds the address of its [`SlotTenant`].
#[cfg(gbt_counters)]
pub(crate) trait ThreadSlot {
    /// Gets ready to tell `T` what becomes of threads. Where there is a [`before_main`], that must call it.
    fn prepare<T: SlotTenant>() {}

    /// This thread's tenant, if it has one. Each call of a function comes through here, often unoptimised.
    ///
    /// # Safety
    /// `T` must be the only type that the slot is ever given, and the reference must end before other code runs.
    unsafe fn get<T: SlotTenant>() -> Option<&'static mut T>;

    /// Gives this thread a tenant.
    fn set<T: SlotTenant>(tenant: *mut T);

    /// The [bequest](SlotTenant::bequest) of the thread that started this one, where the platform can follow that.
    fn inherited() -> Option<Bank> {
        None
    }
}

/// The state that a thread keeps in its slot, and what that must be told.
#[cfg(gbt_counters)]
pub(crate) trait SlotTenant: 'static {
    /// The thread ends.
    ///
    /// # Safety
    /// `address` must be that of its tenant, and it must hold no frame and must not find the tenant again.
    unsafe fn evict(address: usize);

    /// The thread is the copy of itself in a forked child.
    fn forked();

    /// What a thread that this one starts is to inherit.
    fn bequest() -> Option<Bank>;

    /// Runs `work` of the platform's own, which may use the heap, and counts nothing that it calls.
    fn uncounted(work: fn());
}

//! Linux: a trace is a shared mapping of its file, threads are followed through pthreads, and the linker gathers lists.

mod board;
#[cfg(gbt_messages)]
mod census;
#[cfg(gbt_messages)]
mod clock;
#[cfg(gbt_counters)]
mod memory;
mod orders;
#[cfg(all(target_env = "gnu", any(gbt_mutation, test)))]
mod server;
#[cfg(gbt_counters)]
mod threads;

use super::file::OwnFile;
use super::{ErrorCode, Forked, Platform, unix};
use orders::Orders;
use std::fs;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Whether any order has been asked for. From then on it is too late to give the process others.
static HAS_READ_ORDERS: AtomicBool = AtomicBool::new(false);

pub(crate) enum Linux {}

impl Platform for Linux {
    #[cfg(gbt_counters)]
    type Memory = memory::MappedTrace;
    #[cfg(gbt_counters)]
    type Slot = threads::PthreadSlot;
    type Outlet = OwnFile;
    type Board = board::MappedBoard;

    fn order<T>(name: &str, read: impl FnOnce(&str) -> Option<T>) -> Option<T> {
        HAS_READ_ORDERS.store(true, Relaxed);
        if cfg!(gbt_injected) { read(Orders::current().get(name)?) } else { unix::variable(name, read) }
    }

    fn has_adopted_orders() -> bool {
        cfg!(gbt_injected) && Orders::current().is_adopted
    }

    fn fetch(address: &str) -> Result<Vec<u8>, ErrorCode> {
        Ok(fs::read(address)?)
    }

    fn exit(code: i32) -> ! {
        unix::_exit(code)
    }

    fn fork(seconds: u32) -> Forked {
        unix::fork_for(seconds)
    }
}

/// Has the loader call `$start` before `main`, while the process has one thread, and leaves `$mark` in the executable.
macro_rules! before_main {
    ($start:path, $mark:path) => {
        #[used]
        static MARK: &str = $mark;
        #[used]
        #[allow(unsafe_code)]
        #[unsafe(link_section = ".init_array")]
        static BEFORE_MAIN: extern "C" fn() = $start;
    };
}
pub(crate) use before_main;

/// Adds a value to a list that the linker gathers, whether or not anything calls the code around it.
#[doc(hidden)]
#[macro_export]
macro_rules! list_in {
    ($section:literal, $type:ty, $value:expr) => {
        const _: () = {
            #[used]
            #[unsafe(link_section = $section)]
            static LISTED: $type = $value;
        };
    };
}

/// The values that [`list_in`] has put in a section. A `$blank` is among them, or the section might not exist.
macro_rules! listed {
    ($section:literal, $type:ty, $blank:expr) => {{
        #[allow(unsafe_code)]
        fn all() -> &'static [$type] {
            #[used]
            #[unsafe(link_section = $section)]
            static BLANK: $type = $blank;
            unsafe extern "C" {
                #[link_name = concat!("__start_", $section)]
                static START: usize;
                #[link_name = concat!("__stop_", $section)]
                static STOP: usize;
            }
            let (start, stop) = (&raw const START, &raw const STOP);
            // SAFETY: the linker puts these symbols around the section, which holds nothing but such values.
            unsafe {
                std::slice::from_raw_parts(start.cast(), (stop.addr() - start.addr()) / size_of::<$type>())
            }
        }
        all()
    }};
}
pub(crate) use listed;

//! Any system with std. On a Unix, unless `--cfg gbt_portable` asks for std alone, the C library helps.

#[cfg(gbt_counters)]
mod memory;
#[cfg(gbt_counters)]
mod processes;

use super::file::OwnFile;
use super::{Board, ErrorCode, Platform};
use std::io::Write;

pub(crate) enum Portable {}

impl Platform for Portable {
    #[cfg(gbt_counters)]
    type Memory = memory::BufferedTrace;
    #[cfg(gbt_counters)]
    type Slot = memory::StdSlot;
    type Outlet = OwnFile;
    type Board = OwnFile;

    fn order<T>(name: &str, read: impl FnOnce(&str) -> Option<T>) -> Option<T> {
        #[cfg(all(unix, not(gbt_portable)))]
        return super::unix::variable(name, read);
        #[cfg(not(all(unix, not(gbt_portable))))]
        read(&std::env::var(name).ok()?)
    }

    fn fetch(address: &str) -> Result<Vec<u8>, ErrorCode> {
        Ok(std::fs::read(address)?)
    }

    fn exit(code: i32) -> ! {
        #[cfg(all(unix, not(gbt_portable)))]
        super::unix::_exit(code);
        #[cfg(not(all(unix, not(gbt_portable))))]
        std::process::exit(code);
    }

    #[cfg(all(unix, not(gbt_portable)))]
    fn fork(seconds: u32) -> super::Forked {
        super::unix::fork_for(seconds)
    }
}

#[cfg(gbt_messages)]
impl super::Census for Portable {}

#[cfg(gbt_messages)]
impl super::ProcessClock for Portable {}

impl Board for OwnFile {
    fn open(address: &str) -> Option<Self> {
        Self::open_with(address.as_ref(), std::fs::File::options().append(true)).ok()
    }

    fn post(&self, mark: u16) {
        _ = self.with(|mut file| file.write_all(&mark.to_ne_bytes()));
    }
}

/// Never calls `$start`: std runs nothing before `main`.
macro_rules! before_main {
    ($start:path, $mark:path) => {
        const _: (extern "C" fn(), &str) = ($start, $mark);
    };
}
pub(crate) use before_main;

/// Adds nothing to a list: only ELF linkers gather one.
#[doc(hidden)]
#[macro_export]
macro_rules! list_in {
    ($section:literal, $type:ty, $value:expr) => {};
}

/// An empty list.
macro_rules! listed {
    ($section:literal, $type:ty, $blank:expr) => {
        &[]
    };
}
pub(crate) use listed;

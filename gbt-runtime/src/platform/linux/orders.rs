//! The orders of a run that the command line started. They are read once, so a program that empties its environment
//! keeps them. A process that was started with an empty one takes those of the nearest process above it.

use gbt_model::store::RUN_VAR;
use std::ffi::{CStr, c_char};
use std::fs::File;
use std::io::{Read, Write};
use std::sync::OnceLock;

const PREFIX: &[u8] = b"GBT_";

/// Room for several paths of the greatest length.
const ROOM: usize = 1 << 14;

unsafe extern "C" {
    static environ: *const *const c_char;
}

/// Assignments to gbt's variables, each ending in 0.
pub(super) struct Orders {
    bytes: [u8; ROOM],
    length: usize,
    /// Where the assignment starts that is being read, and whether it may still be one of gbt's.
    open: (usize, bool),
    /// Whether they are another process's.
    pub is_adopted: bool,
}

impl Orders {
    /// The first call reads them, without the heap.
    pub(super) fn current() -> &'static Self {
        static ORDERS: OnceLock<Orders> = OnceLock::new();
        ORDERS.get_or_init(|| {
            let mut orders = Self { bytes: [0; ROOM], length: 0, open: (0, true), is_adopted: false };
            orders.add_own();
            let mut above = Some(std::os::unix::process::parent_id());
            while let Some(process) = above.filter(|process| *process > 0 && orders.get(RUN_VAR).is_none()) {
                let own = orders.length;
                orders.add_those_of(process);
                orders.is_adopted = orders.get(RUN_VAR).is_some();
                if !orders.is_adopted {
                    (orders.length, orders.open) = (own, (own, true));
                }
                above = parent_of(process);
            }
            orders
        })
    }

    /// The value of the first assignment to `name`.
    pub(super) fn get(&self, name: &str) -> Option<&str> {
        let mut assignments = self.bytes[..self.open.0].split(|byte| *byte == 0);
        let value = assignments
            .find_map(|assignment| assignment.strip_prefix(name.as_bytes())?.strip_prefix(b"="))?;
        std::str::from_utf8(value).ok()
    }

    fn add_own(&mut self) {
        // SAFETY: `environ` is null or a list of C strings that ends in null. Whoever changes it while other threads
        // run has promised, in `unsafe`, that none of them reads it.
        unsafe {
            let mut next = environ;
            while let Some(assignment) = next.as_ref().filter(|assignment| !assignment.is_null()) {
                let bytes = CStr::from_ptr(*assignment).to_bytes_with_nul();
                if bytes.starts_with(PREFIX) {
                    self.add(bytes);
                }
                next = next.add(1);
            }
        }
    }

    fn add_those_of(&mut self, process: u32) {
        let (Some(mut file), mut piece) = (open(process, "environ"), [0; 1024]) else { return };
        while let Ok(count @ 1..) = file.read(&mut piece) {
            self.add(&piece[..count]);
        }
    }

    /// Takes the next piece of an environment.
    fn add(&mut self, piece: &[u8]) {
        for &byte in piece {
            let (start, is_own) = &mut self.open;
            *is_own &= self.length < ROOM
                && PREFIX.get(self.length - *start).is_none_or(|expected| *expected == byte);
            if *is_own {
                self.bytes[self.length] = byte;
                self.length += 1;
            }
            if byte == 0 {
                self.length = if *is_own { self.length } else { *start };
                self.open = (self.length, true);
            }
        }
    }
}

fn open(process: u32, file: &str) -> Option<File> {
    let mut path = [0; 32];
    let mut rest = &mut path[..];
    write!(rest, "/proc/{process}/{file}").ok()?;
    let length = 32 - rest.len();
    File::open(std::str::from_utf8(&path[..length]).ok()?).ok()
}

fn parent_of(process: u32) -> Option<u32> {
    let mut status = [0; 256];
    let length = open(process, "stat")?.read(&mut status).ok()?;
    // The state and then the parent follow the name, which is in parentheses and can hold anything.
    let after_name = status[..length].rsplit(|byte| *byte == b')').next()?;
    std::str::from_utf8(after_name).ok()?.split_ascii_whitespace().nth(1)?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_assignments_to_own_variables_are_kept_however_they_are_cut() {
        let environment = b"HOME=/GBT_A=0\0GBT_A=1\0G\0\0GBT_AB=x=y\0GBT_A=2\0GBT_CUT=3";
        for size in 1..environment.len() {
            let mut orders = Orders { bytes: [0; ROOM], length: 0, open: (0, true), is_adopted: false };
            environment.chunks(size).for_each(|piece| orders.add(piece));
            let found = ["GBT_A", "GBT_AB", "GBT_CUT", "HOME"].map(|name| orders.get(name));
            assert_eq!(found, [Some("1"), Some("x=y"), None, None]);
        }
    }

    #[test]
    fn the_parent_is_the_one_that_std_knows() {
        assert_eq!(parent_of(std::process::id()), Some(std::os::unix::process::parent_id()));
    }
}

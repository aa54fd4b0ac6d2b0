//! What is planted in an existing test, to tell what it could assert at each point.

use super::Session;
use crate::platform::{Host, Platform};
use gbt_model::generation::{AHEAD_VAR, SHOWN_VAR};
use gbt_model::wire::Wire;
use std::io::Write;
use std::panic::{self, AssertUnwindSafe};

/// Tells the value of an expression, under a number. One that panics is not told.
#[doc(hidden)]
#[macro_export]
macro_rules! __show {
    ($number:expr, $value:expr) => {
        $crate::distance::show($number, &mut |session| {
            use $crate::distance::dispatch::*;
            match &$value {
                value => {
                    if !$crate::distance::observe!(literal session, value) {
                        $crate::distance::observe!(text session, value, UseDebug::Always)
                    }
                }
            }
        })
    };
}

/// Starts a test, on the date that the run asks for.
pub fn start_showing() {
    super::clock::set(Host::order(AHEAD_VAR, |_| Some(())).is_some());
}

/// Appends what `look` notes to the run's file, as the checks of the call with this `number`.
pub fn show(number: u32, look: &mut dyn FnMut(&mut Session)) {
    let mut session = Session::default();
    session.calls = number + 1;
    _ = panic::catch_unwind(AssertUnwindSafe(|| look(&mut session)));
    let mut bytes = Vec::new();
    session.checks.iter().for_each(|check| check.put(&mut bytes));
    // A value that is not told is not asserted.
    _ = Host::order(SHOWN_VAR, |path| {
        std::fs::File::options().append(true).open(path).ok()?.write_all(&bytes).ok()
    });
}

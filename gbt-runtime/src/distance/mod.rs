//! Branch distances and steps, and the harness that collects them after each candidate.
//!
//! Only a build for a search holds this module. Its probes do nothing until [`serve`] runs a
//! candidate, so the crate's own tests can run in the same build.

#[cfg(unix)]
mod clock;
mod measure;
mod observe;
#[cfg(unix)]
mod serve;
mod session;
#[cfg(unix)]
mod show;
mod tables;

pub use crate::__observe as observe;
pub use measure::{DistanceTest as Test, Pattern};
#[doc(hidden)]
pub use observe::dispatch;
#[cfg(unix)]
pub use serve::{Harnessed, serve};
pub use session::Session;
#[cfg(unix)]
pub use show::{show, start_showing};
pub use tables::step;
pub(crate) use tables::{break_assumption, note_state};

use crate::state::Seen;
use measure::DistanceTest;

/// Records how near `left` and `right` are to passing `test`.
pub fn test<A: ?Sized, B: ?Sized>(probe: u64, test: DistanceTest, left: &A, right: &B) {
    record_test(probe, test, &Seen::found(left), &Seen::found(right));
}

/// Records how near a place is to each of `patterns`, and gives it back.
pub fn place<'a, T: ?Sized>(patterns: &[(u64, Pattern)], place: &'a T) -> &'a T {
    record_patterns(patterns, &Seen::found(place));
    place
}

/// Records how near a value is to each of `patterns`, and gives it back.
#[inline(always)]
pub fn value<T>(patterns: &[(u64, Pattern)], value: T) -> T {
    place(patterns, &value);
    value
}

#[inline(never)]
fn record_test(probe: u64, test: DistanceTest, left: &Seen<'_>, right: &Seen<'_>) {
    if tables::is_running() {
        tables::record(probe, test.between(left, right));
    }
}

#[inline(never)]
fn record_patterns(patterns: &[(u64, Pattern)], value: &Seen<'_>) {
    if tables::is_running() {
        value.operand(&mut |value| {
            patterns.iter().for_each(|(probe, pattern)| tables::record(*probe, pattern.gap(value)));
        });
    }
}

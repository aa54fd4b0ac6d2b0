//! Where the C library's functions cannot be replaced, the clock is never stopped.

pub(super) fn install() {}

//! The macros where gbt records.

pub use crate::__gbt_assume as assume;
pub use crate::__runtime::State;
#[cfg(not(gbt_injected))]
pub use gbt_macros::instrument;
// The command line has added the probes already.
#[cfg(gbt_injected)]
pub use gbt_macros::instrument_types as instrument;
pub use gbt_macros::{State, assert_property, property, skip};

#[doc(hidden)]
#[macro_export]
macro_rules! __gbt_assume {
    ($condition:expr $(,)?) => {
        $crate::__runtime::assume($condition)
    };
}

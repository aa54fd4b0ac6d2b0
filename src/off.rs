//! The macros where gbt is off. They evaluate nothing, but their arguments are still checked and count as used.

pub use crate::{__gbt_assume as assume, __gbt_property as assert_property, __gbt_property as property};
pub use gbt_macros::{Nothing as State, unchanged as instrument, unchanged as skip};

/// Where gbt is off, every type has it.
pub trait State {}

impl<T: ?Sized> State for T {}

#[doc(hidden)]
#[macro_export]
macro_rules! __gbt_assume {
    ($condition:expr $(,)?) => {
        if false {
            if $condition {}
        }
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __gbt_property {
    ($name:literal, $condition:expr $(,)?) => {
        $crate::__gbt_assume!($condition)
    };
}

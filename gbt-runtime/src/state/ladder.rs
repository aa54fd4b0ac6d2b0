//! Choosing the best way to walk a type that the compiler can prove, by method lookup.

use super::found::ByLookup;
#[cfg(any(gbt_propagation, test))]
use super::found::Debugged;
use super::sight::{Deep, In, See, Whole};
use super::walker::Sight;
use std::marker::PhantomData;

/// Stands for a type.
pub struct Token<T: ?Sized>(PhantomData<fn(&T)>);

/// What [`token`] is asked.
pub trait Pick<T: ?Sized> {
    /// The best way to walk a `T`.
    fn gbt_sight(self) -> Sight<T>;
}

/// Brings [`Pick`] into scope. In edition 2015, a `use` in the user's code cannot name a crate that its block does.
#[doc(hidden)]
#[macro_export]
macro_rules! use_pick {
    () => {
        use $crate::Pick as _;
    };
}

/// Implements [`Pick`] for a token behind one more reference with each way, so that the last is tried first.
macro_rules! ladder {
    ($type:ty, $value:expr; $how:ty, $($rest:ty,)*) => {
        impl<'a, T: See<$how> + ?Sized> Pick<T> for &'a $type {
            fn gbt_sight(self) -> Sight<T> {
                <T as See<$how>>::see
            }
        }
        ladder!(&'a $type, &$value; $($rest,)*);
    };
    ($type:ty, $value:expr;) => {
        /// The token of the type of a value, on which to call [`Pick::gbt_sight`].
        pub fn token<'a, T: ?Sized>(_: &T) -> $type {
            $value
        }

        /// The token of `T`.
        pub fn token_of<'a, T: ?Sized>() -> $type {
            $value
        }
    };
}

type In2<End, Side> = In<In<End, Side>, Side>;
type In3<End, Side> = In<In2<End, Side>, Side>;
type In4<End, Side> = In<In3<End, Side>, Side>;

#[cfg(not(any(gbt_propagation, test)))]
ladder! {
    Token<T>, Token(PhantomData);
    ByLookup,
    In<ByLookup, ByLookup>, In<ByLookup, Whole>,
    In2<ByLookup, ByLookup>, In2<ByLookup, Whole>,
    In3<ByLookup, ByLookup>, In3<ByLookup, Whole>,
    In4<ByLookup, ByLookup>,
    In<Whole, ByLookup>, In2<Whole, ByLookup>, In3<Whole, ByLookup>,
    Whole, Deep,
}

#[cfg(any(gbt_propagation, test))]
ladder! {
    Token<T>, Token(PhantomData);
    ByLookup, Debugged,
    In<ByLookup, ByLookup>, In<ByLookup, Whole>, In<Debugged, Debugged>, In<Debugged, Whole>,
    In2<ByLookup, ByLookup>, In2<ByLookup, Whole>, In2<Debugged, Debugged>, In2<Debugged, Whole>,
    In3<ByLookup, ByLookup>, In3<ByLookup, Whole>, In3<Debugged, Debugged>,
    In4<ByLookup, ByLookup>,
    In<Whole, ByLookup>, In<Whole, Debugged>, In2<Whole, ByLookup>, In2<Whole, Debugged>, In3<Whole, ByLookup>,
    Whole, Deep,
}

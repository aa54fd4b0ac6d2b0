//! Choosing the best way to walk a type that the compiler can prove, by method lookup.

#[cfg(any(gbt_propagation, test))]
use super::found::Debugged;
use super::found::Found;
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
    Found,
    In<Found, Found>, In<Found, Whole>,
    In2<Found, Found>, In2<Found, Whole>,
    In3<Found, Found>, In3<Found, Whole>,
    In4<Found, Found>,
    In<Whole, Found>, In2<Whole, Found>, In3<Whole, Found>,
    Whole, Deep,
}

#[cfg(any(gbt_propagation, test))]
ladder! {
    Token<T>, Token(PhantomData);
    Found, Debugged,
    In<Found, Found>, In<Found, Whole>, In<Debugged, Debugged>, In<Debugged, Whole>,
    In2<Found, Found>, In2<Found, Whole>, In2<Debugged, Debugged>, In2<Debugged, Whole>,
    In3<Found, Found>, In3<Found, Whole>, In3<Debugged, Debugged>,
    In4<Found, Found>,
    In<Whole, Found>, In<Whole, Debugged>, In2<Whole, Found>, In2<Whole, Debugged>, In3<Whole, Found>,
    Whole, Deep,
}

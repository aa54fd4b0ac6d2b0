//! Choosing how to walk a type, without asking anything of it.
//!
//! A bound on a container fails as a whole if one type inside it has no [`State`]. So there are several ways to
//! [`See`] a type, each of which gives up static knowledge at another depth, and method lookup takes the first
//! that holds. A container has a main part, such as a map's values or a tuple's first field, and side parts.

use super::{State, Walker, sys};
use std::marker::PhantomData;

/// How to walk a `T`.
pub type Sight<T> = fn(&T, &mut Walker<'_>);

/// One way to walk a type.
pub trait See<How> {
    /// Walks the value.
    fn see(&self, walker: &mut Walker<'_>);
}

/// Every type inside is known, the arguments of the user's generic types too.
pub struct Deep;
/// By its [`State`].
pub struct Whole;
/// By what is found at run time.
pub struct Found;
/// A container, with one way for its main part and one for the others.
pub struct In<Main, Side>(PhantomData<(Main, Side)>);

/// A way that goes into containers.
pub trait Descent {
    type Main;
    type Side;
}

impl Descent for Deep {
    type Main = Self;
    type Side = Self;
}

impl<Main, Side> Descent for In<Main, Side> {
    type Main = Main;
    type Side = Side;
}

impl<T: State + ?Sized> See<Whole> for T {
    fn see(&self, walker: &mut Walker<'_>) {
        self.fingerprint(walker);
    }
}

impl<T: ?Sized> See<Found> for T {
    fn see(&self, walker: &mut Walker<'_>) {
        if let Err(missed) = sys::walk_found(self, walker) {
            walker.unseen(gbt_model::propagation::GapKind::Opaque, missed);
        }
    }
}

/// As [`Found`], with `Debug` as the last resort. A trait object is left alone: it is the user's own code, which
/// may wait for a lock that the caller holds.
#[cfg(any(gbt_propagation, test))]
pub struct Debugged;

#[cfg(any(gbt_propagation, test))]
impl<T: std::fmt::Debug + ?Sized> See<Debugged> for T {
    fn see(&self, walker: &mut Walker<'_>) {
        if let Err(missed) = sys::walk_found(self, walker) {
            if !missed.contains("dyn ") {
                walker.leaf(super::sink::Leaf::Debugged(&self));
            }
            walker.unseen(gbt_model::propagation::GapKind::Opaque, missed);
        }
    }
}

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

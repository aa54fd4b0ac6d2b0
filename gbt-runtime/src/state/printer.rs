//! Choosing how to fingerprint a type, without asking anything of it.

use super::{Digest, State};
use crate::sys;
use std::marker::PhantomData;
use std::ops::Deref;

/// How to fingerprint a `T`, if it can be.
pub type Printer<T> = Option<fn(&T, &mut Digest)>;

/// Stands for a type. `Token::of(&value).gbt_printer()` finds the method on `Token` if the type is known to be a
/// [`State`], and otherwise goes on, through `Deref`, to the one on [`AnyToken`].
pub struct Token<T: ?Sized>(AnyToken<T>);

/// Stands for a type that is not known to be a [`State`].
pub struct AnyToken<T: ?Sized>(PhantomData<fn(&T)>);

impl<T: ?Sized> Token<T> {
    /// The token of `T`.
    pub const TYPE: Self = Self(AnyToken(PhantomData));

    /// The token of the type of a value.
    pub fn of(_: &T) -> Self {
        Self::TYPE
    }
}

impl<T: State + ?Sized> Token<T> {
    /// The type's own way.
    pub fn gbt_printer(&self) -> Printer<T> {
        Some(T::fingerprint)
    }
}

impl<T: ?Sized> Deref for Token<T> {
    type Target = AnyToken<T>;

    fn deref(&self) -> &AnyToken<T> {
        &self.0
    }
}

impl<T: ?Sized> AnyToken<T> {
    /// A way that works if a generic type turns out to be a common one.
    pub fn gbt_printer(&self) -> Printer<T> {
        let print: fn(&T, &mut Digest) =
            |value, digest| sys::as_common(value).into_iter().for_each(|it| it.fingerprint(digest));
        sys::is_common::<T>().then_some(print)
    }
}

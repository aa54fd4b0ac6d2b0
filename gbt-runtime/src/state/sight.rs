//! The ways to walk a type, without asking anything of it.
//!
//! A bound on a container fails as a whole if one type inside it has no [`State`]. So there are several ways to
//! [`See`] a type, each of which gives up static knowledge at another depth, and method lookup takes the first
//! that holds. A container has a main part, such as a map's values or a tuple's first field, and side parts.

use super::State;
use super::walker::{Known, Sight, Walker, type_id};
use std::any::TypeId;
use std::marker::PhantomData;

/// One way to walk a type.
pub trait See<How> {
    /// Walks the value.
    fn see(&self, walker: &mut Walker<'_>);
}

/// Every type inside is known, the arguments of the user's generic types too.
pub struct Deep;
/// By its [`State`].
pub struct Whole;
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

impl Known {
    /// The entry for `T`.
    pub fn of<T: See<Deep> + ?Sized>() -> Self {
        Self { id: type_id::<T>(), sight: <T as See<Deep>>::see as Sight<T> as *const () }
    }

    pub(super) const fn of_static<T: See<Deep> + ?Sized + 'static>() -> Self {
        Self { id: TypeId::of::<T>(), sight: <T as See<Deep>>::see as Sight<T> as *const () }
    }
}

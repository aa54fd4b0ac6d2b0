//! Picks the best way to view a value, without adding a bound to the code that holds it.
//!
//! Each wrapper has a `seen` method under some bound, and dereferences to the next. Method lookup takes the first
//! whose bound holds.

use super::super::sys::{Erased, as_text};
use super::{Seen, View, Viewer, scalar};
use gbt_model::propagation::GapKind;
use std::any::type_name;
use std::fmt::Debug;
use std::ops::Deref;

macro_rules! chain {
    ($($(#[$doc:meta])* $name:ident => $next:ident;)*) => {$(
        $(#[$doc])*
        pub struct $name<'a, T>($next<'a, T>);

        impl<'a, T> Deref for $name<'a, T> {
            type Target = $next<'a, T>;

            #[inline(always)]
            fn deref(&self) -> &Self::Target {
                &self.0
            }
        }
    )*};
}

chain! {
    /// A value that has a [`View`].
    Viewable => Debuggable;
    /// A value that has `Debug`.
    Debuggable => Container;
    /// A container of values of any type.
    Container => Any;
    /// A value of one of the crate's own types, which `assert_eq!` could compare and show.
    Comparable => Debuggable;
}

/// A value of any type.
pub struct Any<'a, T>(&'a T);

/// Prepares `value` for a call of `seen`.
#[inline(always)]
pub fn look<T>(value: &T) -> Viewable<'_, T> {
    Viewable(Debuggable(Container(Any(value))))
}

/// Prepares `value` for a call of `whole`, which gives a way to view it other than by its fields.
#[inline(always)]
pub fn own<T>(value: &T) -> Comparable<'_, T> {
    Comparable(Debuggable(Container(Any(value))))
}

impl<T: View> Viewable<'_, T> {
    /// The value under `name`.
    pub fn seen(&self, name: &'static str) -> Seen<'_> {
        Seen::new(name, self.value())
    }
}

impl<T: Debug> Debuggable<'_, T> {
    /// The value under `name`.
    pub fn seen(&self, name: &'static str) -> Seen<'_> {
        Seen::new(name, self)
    }
}

impl<T: Elements> Container<'_, T> {
    /// The value under `name`.
    pub fn seen(&self, name: &'static str) -> Seen<'_> {
        Seen::new(name, self)
    }
}

impl<'a, T> Any<'a, T> {
    /// The value under `name`.
    pub fn seen(&self, name: &'static str) -> Seen<'_> {
        Seen::new(name, self)
    }

    /// There is no other way.
    pub fn whole(&self) -> Option<&dyn View> {
        None
    }

    #[inline(always)]
    fn value(&self) -> &'a T {
        self.0
    }
}

impl<T: Debug + PartialEq> Comparable<'_, T> {
    /// The text that a failed assertion would show.
    pub fn whole(&self) -> Option<&dyn View> {
        Some(&self.0)
    }
}

impl<T: Debug> View for Debuggable<'_, T> {
    fn view(&self, viewer: &mut Viewer) {
        viewer.debug(self.value(), type_name::<T>());
    }
}

impl<T: Elements> View for Container<'_, T> {
    fn view(&self, viewer: &mut Viewer) {
        self.value().view_elements(viewer);
    }
}

impl<T> View for Any<'_, T> {
    fn view(&self, viewer: &mut Viewer) {
        match as_text(self.0) {
            Some(text) => viewer.string(text),
            None => view_erased(&Erased::of(self.0), viewer),
        }
    }
}

#[inline(never)]
fn view_erased(value: &Erased<'_>, viewer: &mut Viewer) {
    match scalar(value) {
        Some(scalar) => viewer.scalar(scalar),
        None => viewer.gap(GapKind::Opaque, value.type_name()),
    }
}

/// A container whose elements generic code knows nothing about. At run time they may be primitives or strings.
pub trait Elements {
    /// Shows the container to `viewer`.
    fn view_elements(&self, viewer: &mut Viewer);
}

impl<T> Elements for [T] {
    fn view_elements(&self, viewer: &mut Viewer) {
        let mut elements = self.iter();
        viewer.sequence(self.len(), &mut |viewer| elements.next().map_or((), |it| Any(it).view(viewer)));
    }
}

impl<T> Elements for Vec<T> {
    fn view_elements(&self, viewer: &mut Viewer) {
        self[..].view_elements(viewer);
    }
}

impl<T> Elements for Option<T> {
    fn view_elements(&self, viewer: &mut Viewer) {
        match self {
            Some(value) => viewer.record("Some", &[Any(value).seen("")]),
            None => viewer.record("None", &[]),
        }
    }
}

impl<T, E> Elements for Result<T, E> {
    fn view_elements(&self, viewer: &mut Viewer) {
        match self {
            Ok(value) => viewer.record("Ok", &[Any(value).seen("")]),
            Err(error) => viewer.record("Err", &[Any(error).seen("")]),
        }
    }
}

impl<T: Elements + ?Sized> Elements for &T {
    fn view_elements(&self, viewer: &mut Viewer) {
        (**self).view_elements(viewer);
    }
}

impl<T: Elements + ?Sized> Elements for &mut T {
    fn view_elements(&self, viewer: &mut Viewer) {
        (**self).view_elements(viewer);
    }
}

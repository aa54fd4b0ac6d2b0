//! The types that generic code can meet without a bound: the common ones of std, and the user's own.
//!
//! The list is fixed when the program is linked, so what is seen of a value never depends on what ran before.

use crate::state::sight::{Deep, See};
use crate::state::walker::Known;
use std::any::TypeId;
use std::marker::PhantomData;

/// Makes a type with no type parameters known to generic code. Only ELF linkers gather such a list.
#[doc(hidden)]
#[macro_export]
macro_rules! register {
    ($type:ty) => {
        $crate::list_finder!(|id| {
            #[allow(unused_imports)]
            use $crate::{Family as _, UnsizedFamily as _};
            (&$crate::Of::<$type>::TYPE).gbt_find(id)
        });
    };
}

/// Finds one of the user's types.
pub type TypeFinder = fn(TypeId) -> Option<Known>;

/// Defines the list of finders, in a section of this name. Two runtimes in one program must not share it.
#[rustfmt::skip] // It indents the inner macro further at each run.
macro_rules! finders_in {
    ($section:literal, $dollar:tt) => {
        /// Adds a [`TypeFinder`] to the list.
        #[doc(hidden)]
        #[macro_export]
        macro_rules! list_finder {
            ($dollar finder:expr) => {
                $crate::list_in!($section, $crate::TypeFinder, $dollar finder);
            };
        }

        fn finders() -> &'static [TypeFinder] {
            crate::platform::listed!($section, TypeFinder, |_| None)
        }
    };
}

#[cfg(not(gbt_propagation))]
finders_in!("gbt_types", $);
#[cfg(gbt_propagation)]
finders_in!("gbt_traced_types", $);

/// Stands for a type, so that method lookup can tell whether it has a size.
pub struct Of<T: ?Sized>(PhantomData<fn(&T)>);

impl<T: ?Sized> Of<T> {
    /// The one value.
    pub const TYPE: Self = Self(PhantomData);
}

/// Returns the first of the types that has this id.
macro_rules! among {
    ($id:ident: $($type:ty),* $(,)?) => {$(
        if $id == const { TypeId::of::<$type>() } {
            return Some(const { Known::of_static::<$type>() });
        }
    )*};
}

/// Finds a type, and the usual ways to pass it.
pub trait Family {
    /// The member of the family that has this id.
    fn gbt_find(&self, id: TypeId) -> Option<Known>;
}

impl<T: See<Deep> + 'static> Family for Of<T> {
    fn gbt_find(&self, id: TypeId) -> Option<Known> {
        among!(id: T, &T, &mut T, Option<T>, Vec<T>, &[T]);
        None
    }
}

/// As [`Family`], for a type that has no size.
pub trait UnsizedFamily {
    /// The member of the family that has this id.
    fn gbt_find(&self, id: TypeId) -> Option<Known>;
}

impl<T: See<Deep> + ?Sized + 'static> UnsizedFamily for &Of<T> {
    fn gbt_find(&self, id: TypeId) -> Option<Known> {
        among!(id: T, &T);
        None
    }
}

/// Calls `$then` with the types that most generic code is tested on.
macro_rules! with_primitives {
    ($then:ident) => {
        $then!(
            usize,
            i32,
            u8,
            u64,
            u32,
            bool,
            char,
            i64,
            f64,
            isize,
            u16,
            i16,
            i8,
            f32,
            u128,
            i128,
            &str,
            String,
            ()
        )
    };
}

/// Calls `$then` with the pairs of the commonest of them.
macro_rules! with_pairs {
    ($then:ident) => { with_pairs!($then: usize, i32, u8, u32, u64, bool, char, &str, String) };
    ($then:ident: $($type:ty),*) => { with_pairs!($then [$($type),*] each $($type),*) };
    ($then:ident $all:tt each $($first:ty),*) => { $(with_pairs!($then $all after $first);)* };
    ($then:ident [$($second:ty),*] after $first:ty) => { $then!($(($first, $second)),*) };
}

/// Looks through every list, which is slow.
pub(super) fn search(id: TypeId) -> Option<Known> {
    macro_rules! plain {
        ($($type:ty),*) => { among!(id: $($type, &$type),*) };
    }
    with_primitives!(plain);
    // A mutant's switch reads nothing but primitives.
    return common(id).or_else(|| finders().iter().find_map(|finder| finder(id)));
    #[cfg(not(any(gbt_counters, gbt_propagation)))]
    None
}

/// A primitive, a string or a pair of them by the name of its type, with its size.
pub(super) fn primitive(name: &str) -> Option<(Known, usize)> {
    macro_rules! named {
        ($($type:ty),*) => {$(
            if name == std::any::type_name::<$type>() {
                return Some((const { Known::of_static::<$type>() }, size_of::<$type>()));
            }
        )*};
    }
    with_primitives!(named);
    if name.starts_with('(') {
        with_pairs!(named);
    }
    None
}

fn common(id: TypeId) -> Option<Known> {
    use std::ops::{Range, RangeFrom, RangeInclusive, RangeTo, RangeToInclusive};
    use std::path::{Path, PathBuf};

    macro_rules! held {
        ($($type:ty),*) => { among!(id: $(
            Option<$type>, Option<&$type>, Box<$type>, Vec<$type>, &Vec<$type>, &mut Vec<$type>, Range<$type>,
            RangeInclusive<$type>, std::slice::Iter<$type>, std::vec::IntoIter<$type>
        ),*) };
    }
    macro_rules! listed {
        ($($type:ty),*) => { among!(id: $($type, Vec<$type>),*) };
    }
    macro_rules! borrowed {
        ($($type:ty),*) => { among!(id: $($type, &$type),*) };
    }
    with_primitives!(held);
    with_pairs!(listed);
    borrowed!(
        str,
        Path,
        PathBuf,
        std::ffi::OsStr,
        std::ffi::OsString,
        std::borrow::Cow<str>,
        std::borrow::Cow<[u8]>
    );
    borrowed!(
        std::time::Duration,
        std::time::SystemTime,
        std::cmp::Ordering,
        std::io::Error,
        std::str::Chars
    );
    among!(id: Box<str>, Box<[u8]>, std::rc::Rc<str>, std::sync::Arc<str>, Option<&[u8]>, Option<Vec<u8>>);
    among!(id: Option<std::time::Duration>, Option<std::cmp::Ordering>, Vec<Vec<u8>>, Vec<Vec<i32>>, std::hash::DefaultHasher);
    among!(id: RangeFrom<usize>, RangeTo<usize>, RangeToInclusive<usize>, std::ops::RangeFull, std::str::Bytes);
    among!(id: std::io::Cursor<Vec<u8>>, std::io::Cursor<&[u8]>, std::hash::RandomState, std::net::IpAddr);
    among!(id: std::num::ParseIntError, std::num::ParseFloatError, std::str::Utf8Error, std::net::SocketAddr);
    None
}

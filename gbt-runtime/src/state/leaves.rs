//! [`State`] for the types of std that hold no type of the user's. Equal values look the same, on every run.

use super::sink::{GroupShape, Through, ValueLeaf};
use super::{Deep, Pick, See, State, Walker, seen, token};
use gbt_model::value::{GapKind, Primitive, Scalar};
use std::any::type_name;
use std::num::{self, NonZero};
use std::sync::atomic::{self, Ordering::Relaxed};
use std::sync::mpsc;
use std::{cmp, ffi, io, net, path, str, time};

macro_rules! leaves {
    (@one [$($generics:tt)*] $type:ty => |$value:pat_param, $walker:pat_param| $body:expr) => {
        impl<$($generics)*> State for $type {
            fn fingerprint(&self, $walker: &mut Walker<'_>) {
                let $value = self;
                $body
            }
        }

        impl<$($generics)*> See<Deep> for $type {
            fn see(&self, walker: &mut Walker<'_>) {
                self.fingerprint(walker);
            }
        }
    };
    ($($generics:tt $($type:ty),+ => |$value:pat_param, $walker:pat_param| $body:expr;)*) => {$($(
        leaves!(@one $generics $type => |$value, $walker| $body);
    )+)*};
}

macro_rules! integers {
    ($kind:ident: $($type:ty)*) => {leaves! {$(
        [] $type => |value, walker| walker.integer(Primitive::$kind(<$type>::BITS as u64), *value as i128);
        [] NonZero<$type> => |value, walker| value.get().fingerprint(walker.through(Through::Pointer));
    )*}};
}

macro_rules! atomics {
    ($($type:ident)*) => {leaves! {$(
        [] atomic::$type => |cell, walker| cell.load(Relaxed).fingerprint(walker.through(Through::Cell));
    )*}};
}

integers!(Signed: i8 i16 i32 i64 i128 isize);
integers!(Unsigned: u8 u16 u32 u64 u128 usize);
atomics!(AtomicBool AtomicUsize AtomicIsize AtomicU8 AtomicI8 AtomicU16 AtomicI16 AtomicU32 AtomicI32);
#[cfg(target_has_atomic = "64")]
atomics!(AtomicU64 AtomicI64);

leaves! {
    [] bool => |value, walker| walker.integer(Primitive::Bool, *value as i128);
    [] char => |value, walker| walker.integer(Primitive::Char, *value as i128);
    [] f32 => |value, walker| walker.leaf(ValueLeaf::Scalar(Scalar::of_float(Primitive::Float(32), *value as f64)));
    [] f64 => |value, walker| walker.leaf(ValueLeaf::Scalar(Scalar::of_float(Primitive::Float(64), *value)));
    [] () => |_, walker| walker.fields(GroupShape::Tuple, &[]);
    [] str => |text, walker| walker.text(text);
    [] String => |text, walker| walker.through(Through::String).text(text);
    [] str::Chars<'_> => |rest, walker| walker.through(Through::Pointer).text(rest.as_str());
    [] str::CharIndices<'_> => |rest, walker| (rest.offset(), rest.as_str()).fingerprint(walker.through(Through::Pointer));
    [] str::Bytes<'_> => |rest, walker| {
        let mut bytes = rest.clone();
        let shape = GroupShape::Sequence(super::sink::Sequence::Other, rest.len());
        walker.items(shape, rest.len(), &mut |walker| bytes.next().unwrap_or_default().fingerprint(walker))
    };
    [] ffi::OsStr, ffi::OsString => |text, walker| foreign_text(text.as_encoded_bytes(), walker);
    [] path::Path, path::PathBuf => |path, walker| path.as_os_str().fingerprint(walker);
    [] path::Components<'_>, path::Iter<'_> => |rest, walker| rest.as_path().fingerprint(walker);
    [] path::Component<'_> => |component, walker| component.as_os_str().fingerprint(walker);
    [] std::hash::DefaultHasher => |hasher, walker| std::hash::Hasher::finish(hasher).fingerprint(walker.through(Through::Pointer));
    [] ffi::CStr, ffi::CString => |text, walker| foreign_text(text.to_bytes(), walker);
    [] time::Duration => |value, walker| walker.leaf(ValueLeaf::Duration(*value));
    [] time::SystemTime => |value, walker| walker.leaf(ValueLeaf::Time(*value));
    [] cmp::Ordering => |value, walker| walker.leaf(ValueLeaf::Ordering(*value));
    [] std::convert::Infallible, std::fmt::Error, std::fmt::Alignment, std::ops::RangeFull, std::alloc::Layout,
        std::alloc::LayoutError, std::collections::TryReserveError, std::array::TryFromSliceError,
        std::char::ParseCharError, std::char::CharTryFromError, num::TryFromIntError, num::ParseIntError,
        num::ParseFloatError, num::IntErrorKind, num::FpCategory, str::ParseBoolError, str::Utf8Error,
        net::IpAddr, net::Ipv4Addr, net::Ipv6Addr, net::SocketAddr, net::SocketAddrV4, net::SocketAddrV6,
        net::AddrParseError, io::ErrorKind, io::SeekFrom, time::Instant, time::SystemTimeError, atomic::Ordering,
        mpsc::RecvError, mpsc::TryRecvError, mpsc::RecvTimeoutError, std::process::ExitCode
        => |value, walker| walker.leaf(ValueLeaf::Standard(value));
    [] std::string::FromUtf8Error => |error, walker| error.as_bytes().fingerprint(walker.through(Through::Pointer));
    [] io::Error => |error, walker| {
        let (kind, code, cause) = (error.kind(), error.raw_os_error(), error.get_ref());
        // Only a cause would be the user's code.
        let message: Option<&dyn std::fmt::Debug> = (code.is_none() && cause.is_none()).then_some(error);
        match message {
            Some(message) => walker.leaf(ValueLeaf::Standard(message)),
            None => walker.record("Error", &[
                seen("kind", &kind, State::fingerprint),
                seen("code", &code, State::fingerprint),
                seen("cause", &cause, token(&cause).gbt_sight()),
            ]),
        }
    };
    // Its keys are random, and decide nothing but an order that no fingerprint looks at.
    [] std::hash::RandomState => |_, walker| walker.record("RandomState", &[]);
    [T: ?Sized] std::marker::PhantomData<T> => |_, walker| walker.record("PhantomData", &[]);
    [T: ?Sized] *const T, *mut T, std::ptr::NonNull<T>, std::rc::Weak<T>, std::sync::Weak<T>
        => |_, walker| walker.unseen(GapKind::Address, type_name::<Self>());
}

/// Text of the system's or of C's, which need not be UTF-8.
fn foreign_text(bytes: &[u8], walker: &mut Walker<'_>) {
    match str::from_utf8(bytes) {
        Ok(text) => walker.through(Through::Pointer).text(text),
        Err(_) => walker.bytes(super::sink::Sequence::Other, bytes),
    }
}

//! Reads primitives through references of any type, with no bound on that type.

use super::super::value::Primitive;
use std::marker::PhantomData;

/// A reference with the name of its type in place of the type.
pub struct Erased<'a> {
    address: *const u8,
    type_name: &'static str,
    borrow: PhantomData<&'a ()>,
}

impl<'a> Erased<'a> {
    /// Forgets the type of `value`.
    #[inline(always)]
    pub fn of<T: ?Sized>(value: &'a T) -> Self {
        let type_name = std::any::type_name::<T>();
        Self { address: value as *const T as *const u8, type_name, borrow: PhantomData }
    }

    /// The name of its type.
    #[allow(dead_code, reason = "only the probes that follow errors ask")]
    pub fn type_name(&self) -> &'static str {
        self.type_name
    }

    /// The value, if it is a primitive or a chain of shared references to one.
    pub fn read(&self) -> Option<Primitive> {
        let name = self.type_name.trim_start_matches('&');
        let references = self.type_name.len() - name.len();
        macro_rules! read {
            ($type:ty) => {
                // SAFETY: every other type's name has a path or punctuation, so the borrowed value is this
                // primitive behind that many references, which are thin.
                unsafe {
                    *(0..references).fold(self.address, |it, _| *it.cast::<*const u8>()).cast::<$type>()
                }
            };
        }
        macro_rules! integer {
            ($type:ty) => {
                Primitive::Integer {
                    value: read!($type).try_into().ok()?,
                    bits: <$type>::BITS,
                    signed: <$type>::MIN != 0,
                }
            };
        }
        Some(match name {
            "usize" => integer!(usize),
            "u8" | "bool" => integer!(u8),
            "u16" => integer!(u16),
            "u32" | "char" => integer!(u32),
            "u64" => integer!(u64),
            "u128" => integer!(u128),
            "isize" => integer!(isize),
            "i8" => integer!(i8),
            "i16" => integer!(i16),
            "i32" => integer!(i32),
            "i64" => integer!(i64),
            "i128" => integer!(i128),
            "f32" => Primitive::Single(read!(f32)),
            "f64" => Primitive::Double(read!(f64)),
            _ => return None,
        })
    }
}

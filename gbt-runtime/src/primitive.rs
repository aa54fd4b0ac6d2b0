//! The operands of operators that cannot be overloaded: primitives, and chains of shared references to one.
//!
//! Nothing here needs a walk over the value, so the runtime of the switches is compiled without one.

use gbt_model::value::{Primitive, Scalar};
use std::any::type_name;
use std::marker::PhantomData;

/// A borrowed value of any type.
#[derive(Clone, Copy)]
pub(crate) struct Operand<'a> {
    type_name: &'static str,
    address: *const (),
    borrow: PhantomData<&'a ()>,
}

impl<'a> Operand<'a> {
    #[inline(always)]
    pub fn of<T: ?Sized>(value: &'a T) -> Self {
        Self { type_name: type_name::<T>(), address: value as *const T as *const (), borrow: PhantomData }
    }

    /// Its value, if it is a primitive or leads to one.
    pub fn scalar(self) -> Option<Scalar> {
        let name = self.type_name.trim_start_matches('&');
        macro_rules! by_name {
            ($($primitive:expr => $($type:ident)*, $make:ident as $wide:ty;)*) => {
                match name {
                    $($(stringify!($type) => {
                        // SAFETY: the name of every other type has a path or punctuation.
                        let value = unsafe { self.behind::<$type>(self.type_name.len() - name.len()) };
                        Some(Scalar::$make($primitive(size_of::<$type>() as u64 * 8), value as $wide))
                    })*)*
                    _ => None,
                }
            };
        }
        by_name! {
            Primitive::Unsigned => usize u8 u16 u32 u64 u128, of_integer as i128;
            Primitive::Signed => isize i8 i16 i32 i64 i128, of_integer as i128;
            Primitive::Float => f32 f64, of_float as f64;
            |_| Primitive::Bool => bool, of_integer as i128;
            |_| Primitive::Char => char, of_integer as i128;
        }
    }

    /// # Safety
    /// The value must be a `T` behind that many `references`.
    unsafe fn behind<T: Copy>(self, references: usize) -> T {
        // SAFETY: a reference to a sized value is its address, and all of them are borrowed for `'a`.
        unsafe { *(0..references).fold(self.address, |address, _| *address.cast()).cast::<T>() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_primitive_is_read_behind_shared_references_only() {
        let shown = |operand: Operand<'_>| operand.scalar().map(|scalar| scalar.to_string());
        let read = [Operand::of(&-7i8), Operand::of(&&&u128::MAX), Operand::of(&&'é'), Operand::of(&0.1f32)];
        let expected = ["-7", &u128::MAX.to_string(), "'é'", "0.1"].map(|text| Some(text.to_owned()));
        assert_eq!(read.map(shown), expected);
        for other in
            [Operand::of(&&mut 1u8), Operand::of(&Box::new(1u8)), Operand::of("u8"), Operand::of(&[1u8])]
        {
            assert_eq!(shown(other), None);
        }
    }
}

//! Walking a type that no list holds, where its name tells its layout.

use super::{digest, lists};
use crate::state::sink::{GroupShape, Sequence, Through, ValueLeaf};
use crate::state::walker::Walker;
use gbt_model::value::GapKind;
use std::any::TypeId;
use std::mem::transmute;

/// Walks a type that no list can hold: an empty one, or references, arrays and slices around a primitive.
///
/// # Safety
///
/// `name`, `address` and `size` must be those of one borrowed value.
#[inline(never)]
pub(super) unsafe fn walk_unlisted(
    id: TypeId,
    name: &'static str,
    address: *const u8,
    size: usize,
    is_sized: bool,
    walker: &mut Walker<'_>,
) -> Result<(), &'static str> {
    let length = |element| Some(size / size_by_name(element).filter(|size| *size > 0)?);
    if size_by_name(name).is_some() {
        // SAFETY: the caller promises a value with this name.
        unsafe { walk_by_name(name, address, walker) };
    } else if let Some(element) = slice_element(name)
        && let Some(length) = length(element)
    {
        // SAFETY: a slice of that size has so many elements.
        unsafe { walk_elements(Sequence::Slice, element, address, length, walker) };
    } else if is_sized && size == 0 {
        // It has one value. The closures of one function share a name, so only the id tells them apart.
        walker.leaf(ValueLeaf::Only(name, if name.contains("{{closure}}") { digest(id) } else { 0 }));
    } else if name.starts_with('*') {
        walker.unseen(GapKind::Address, name);
    } else {
        return Err(name);
    }
    Ok(())
}

fn referent(name: &str) -> Option<(Through, &str)> {
    let mutable = name.strip_prefix("&mut ").map(|rest| (Through::Mutable, rest));
    mutable.or_else(|| Some((Through::Reference, name.strip_prefix('&')?)))
}

fn slice_element(name: &str) -> Option<&str> {
    name.strip_prefix('[')?.strip_suffix(']').filter(|_| array_of(name).is_none())
}

fn array_of(name: &str) -> Option<(&str, usize)> {
    let (element, length) = name.strip_prefix('[')?.strip_suffix(']')?.rsplit_once("; ")?;
    Some((element, length.parse().ok()?))
}

/// The size of a type whose layout the language fixes, given that of the primitive in it.
fn size_by_name(name: &str) -> Option<usize> {
    if let Some((_, size)) = lists::primitive(name) {
        return Some(size);
    }
    if let Some((element, length)) = array_of(name) {
        return size_by_name(element)?.checked_mul(length);
    }
    let (_, target) = referent(name)?;
    match slice_element(target) {
        Some(element) => size_by_name(element).map(|_| size_of::<&[u8]>()),
        None => size_by_name(target).map(|_| size_of::<&u8>()),
    }
}

/// # Safety
///
/// `address` must point to a borrowed value whose type has this name, which [`size_by_name`] must accept.
unsafe fn walk_by_name(name: &str, address: *const u8, walker: &mut Walker<'_>) {
    // SAFETY: a name that is made of primitives and punctuation belongs to one type, whose layout each branch follows.
    // A primitive's sight takes a thin reference, which is passed as a pointer is.
    unsafe {
        if let Some((known, _)) = lists::primitive(name) {
            transmute::<*const (), fn(*const u8, &mut Walker<'_>)>(known.sight)(address, walker);
        } else if let Some((element, length)) = array_of(name) {
            walk_elements(Sequence::Array, element, address, length, walker);
        } else if let Some((holder, target)) = referent(name) {
            let walker = walker.through(holder);
            match slice_element(target).map(|element| (element, *address.cast::<*const [u8]>())) {
                Some((element, slice)) => {
                    walk_elements(Sequence::Slice, element, slice.cast(), slice.len(), walker)
                }
                None => walk_by_name(target, *address.cast(), walker),
            }
        }
    }
}

/// # Safety
///
/// As for [`walk_by_name`], for each of `length` elements from `first` on.
unsafe fn walk_elements(
    kind: Sequence,
    element: &str,
    first: *const u8,
    length: usize,
    walker: &mut Walker<'_>,
) {
    if element == "u8" {
        // SAFETY: the caller promises that many bytes.
        return walker.bytes(kind, unsafe { std::slice::from_raw_parts(first, length) });
    }
    let (stride, mut address) = (size_by_name(element).unwrap_or_default(), first);
    walker.items(GroupShape::Sequence(kind, length), length, &mut |walker| {
        // SAFETY: the walker asks for at most `length` elements.
        unsafe { walk_by_name(element, address, walker) };
        address = address.wrapping_add(stride);
    });
}

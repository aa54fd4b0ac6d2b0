//! The output of a function that writes to a `Formatter`, which shows nothing of what it was given.

use super::sink::ValueLeaf;
use super::{Deep, See, State, Walker, type_id};
use gbt_model::value::GapKind;
use std::any::TypeId;
use std::cell::{Cell, RefCell};
use std::fmt::{self, Formatter, Write};

/// How many stand-ins one thread can nest. A deeper call writes to the innermost.
const MAX_NESTED: usize = 8;
/// How many bytes of what is written are kept as text, and how many are hashed.
const KEPT: usize = 400;
const HASHED: usize = 1 << 17;

/// What a stand-in has been given.
#[derive(Clone, Copy)]
struct Formatted {
    /// The stand-in's address.
    formatter: usize,
    length: usize,
    /// FNV-1a, which does not depend on how the text was cut into pieces.
    hash: u64,
    start: [u8; KEPT],
}

const BLANK: Formatted = Formatted { formatter: 0, length: 0, hash: 0xcbf2_9ce4_8422_2325, start: [0; KEPT] };

// Neither has a destructor, so both can be reached at any point of a thread's life.
thread_local! {
    static WRITTEN: RefCell<[Formatted; MAX_NESTED]> = const { RefCell::new([Formatted { hash: 0, ..BLANK }; MAX_NESTED]) };
    static NESTED: Cell<usize> = const { Cell::new(0) };
}

/// Runs `body`, if it is `wanted` with a formatter that passes everything on to `original` and remembers it.
///
/// Options cannot be copied in general. With any but `#`, `body` gets the original, which stays unseen. So it does
/// if `F` is not std's `Formatter` but a type of the same name.
pub fn formatting<F: ?Sized, R>(wanted: bool, original: &mut F, body: impl FnOnce(&mut F) -> R) -> R {
    if !wanted {
        return body(original);
    }
    let (mut body, mut result) = (Some(body), None);
    replace_formatter(original, stand_in, &mut |formatter| result = body.take().map(|body| body(formatter)));
    result.expect("the body is always run")
}

/// Code that writes to the formatter that it is given.
type Writing<'a> = &'a mut dyn FnMut(&mut Formatter<'_>);

/// Gives `body` the formatter that `replace` makes of `original`, or else `original` if that is no `Formatter`.
#[allow(unsafe_code)]
fn replace_formatter<F: ?Sized>(
    mut original: &mut F,
    replace: fn(&mut Formatter<'_>, Writing<'_>),
    body: &mut dyn FnMut(&mut F),
) {
    if type_id::<F>() != const { TypeId::of::<Formatter<'_>>() } {
        return body(original);
    }
    // SAFETY: the two types are the same but for the formatter's lifetime. Probes stand only where that is elided,
    // so `body` has nothing else of that lifetime to exchange it with.
    unsafe {
        let original = &mut **(&raw mut original).cast::<&mut Formatter<'_>>();
        replace(original, &mut |mut other| body(*(&raw mut other).cast::<&mut F>()));
    }
}

#[inline(never)]
fn stand_in(original: &mut Formatter<'_>, body: &mut dyn FnMut(&mut Formatter<'_>)) {
    #[expect(deprecated, reason = "nothing else tells of the `x` in `{:x?}`")]
    let has_flags = original.flags() != if original.alternate() { 1 << 2 } else { 0 };
    let has_options = has_flags || original.width().is_some() || original.precision().is_some();
    let depth = NESTED.get();
    if has_options || original.align().is_some() || depth == MAX_NESTED {
        return body(original);
    }
    let body = Cell::new(Some(body));
    let run = fmt::from_fn(|formatter| {
        WRITTEN.with_borrow_mut(|all| all[depth] = Formatted { formatter: address(formatter), ..BLANK });
        NESTED.set(depth + 1);
        let _forget = Forget(depth);
        body.take().into_iter().for_each(|body| body(formatter));
        Ok(())
    });
    // The body has its own result, which tells of any error.
    _ = match original.alternate() {
        true => write!(Tee { original, depth }, "{run:#}"),
        false => write!(Tee { original, depth }, "{run}"),
    };
}

fn address(formatter: &Formatter<'_>) -> usize {
    std::ptr::from_ref(formatter).addr()
}

struct Tee<'a, 'b> {
    original: &'a mut Formatter<'b>,
    depth: usize,
}

impl Tee<'_, '_> {
    fn note(&self, text: &str) {
        WRITTEN.with_borrow_mut(|all| {
            let Formatted { length, hash, start, .. } = &mut all[self.depth];
            for (at, byte) in (*length..HASHED).zip(text.bytes()) {
                *hash = (*hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
                start.get_mut(at).into_iter().for_each(|kept| *kept = byte);
            }
            *length += text.len();
        });
    }
}

impl Write for Tee<'_, '_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.note(text);
        self.original.write_str(text)
    }

    // The user's own writer can tell this from a string of one character.
    fn write_char(&mut self, character: char) -> fmt::Result {
        self.note(character.encode_utf8(&mut [0; 4]));
        self.original.write_char(character)
    }
}

/// Ends a stand-in, also on a panic.
struct Forget(usize);

impl Drop for Forget {
    fn drop(&mut self) {
        NESTED.set(self.0);
    }
}

impl State for Formatter<'_> {
    fn fingerprint(&self, walker: &mut Walker<'_>) {
        let own = |all: &[Formatted; _]| {
            all[..NESTED.get()].iter().rfind(|written| written.formatter == address(self)).copied()
        };
        let Some(Formatted { length, hash, start, .. }) = WRITTEN.with_borrow(own) else {
            return walker.unseen(GapKind::Opaque, "core::fmt::Formatter");
        };
        walker.leaf(ValueLeaf::Only("", hash ^ u64::from(self.alternate())));
        walker.text(start[..length.min(KEPT)].utf8_chunks().next().map_or("", |chunk| chunk.valid()));
        if length > HASHED {
            walker.unseen(GapKind::TooLarge, "");
        }
    }
}

impl See<Deep> for Formatter<'_> {
    fn see(&self, walker: &mut Walker<'_>) {
        self.fingerprint(walker);
    }
}

#[cfg(test)]
mod tests {
    use super::super::{seen, tests::text};
    use super::*;

    /// Formats `(10,)` with `Debug`, through a stand-in, and adds how the stand-in reads afterwards.
    fn watched() -> impl fmt::Debug {
        fmt::from_fn(|f| {
            formatting(true, f, |f| {
                fmt::Debug::fmt(&(10,), f)?;
                let text = text(seen("f", f, State::fingerprint));
                write!(f, " {text}")
            })
        })
    }

    #[test]
    fn text_is_passed_on_and_remembered_unless_there_are_options() {
        assert_eq!(format!("{:?}", watched()), r#"(10,) "(10,)""#);
        assert_eq!(format!("{:#?}", watched()), "(\n    10,\n) \"(\\n    10,\\n)\"");
        assert_eq!(format!("{:x?}", watched()), "(a,) _");
        assert_eq!(format!("{:3?}", watched()), "( 10,) _");
    }

    #[test]
    fn another_type_of_that_name_is_passed_as_it_is() {
        let mut own = 1;
        formatting(true, &mut own, |own| *own += 1);
        assert_eq!(own, 2);
    }
}

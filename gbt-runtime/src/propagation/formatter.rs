//! The output of a function that writes to a `Formatter`, which shows nothing of what it was given.

use super::view::MAX_PARTS;
use crate::state::{Deep, See, State, Walker};
use gbt_model::propagation::GapKind;
use std::cell::{Cell, RefCell};
use std::fmt::{self, Formatter, Write};

thread_local! {
    /// The formatters that stand in for others, innermost last: each one's address, and what it has been given.
    static WRITTEN: RefCell<Vec<(usize, String)>> = const { RefCell::new(Vec::new()) };
}

/// Runs `body` with a formatter that passes everything on to `original`, and remembers it.
///
/// Options cannot be copied in general. With any but `#`, `body` gets the original, which stays opaque.
pub fn formatting<R>(original: &mut Formatter<'_>, body: impl FnOnce(&mut Formatter<'_>) -> R) -> R {
    let (mut body, mut result) = (Some(body), None);
    stand_in(original, &mut |formatter| result = body.take().map(|body| body(formatter)));
    result.expect("the body is always run")
}

#[inline(never)]
fn stand_in(original: &mut Formatter<'_>, body: &mut dyn FnMut(&mut Formatter<'_>)) {
    #[expect(deprecated, reason = "nothing else tells of the `x` in `{:x?}`")]
    let has_flags = original.flags() != if original.alternate() { 1 << 2 } else { 0 };
    let depth = WRITTEN.try_with(|it| it.borrow().len()).ok();
    let Some(depth) =
        depth.filter(|_| !has_flags && original.width().is_none() && original.precision().is_none())
    else {
        return body(original);
    };
    let body = Cell::new(Some(body));
    let run = fmt::from_fn(|formatter| {
        WRITTEN.with_borrow_mut(|all| all.push((address(formatter), String::new())));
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

impl Write for Tee<'_, '_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        WRITTEN.with_borrow_mut(|all| {
            if let Some((_, written)) = all.get_mut(self.depth).filter(|(_, it)| it.len() / 8 <= MAX_PARTS) {
                written.push_str(text);
            }
        });
        self.original.write_str(text)
    }
}

/// Ends a formatter's entry, also on a panic.
struct Forget(usize);

impl Drop for Forget {
    fn drop(&mut self) {
        WRITTEN.with_borrow_mut(|all| all.truncate(self.0));
    }
}

impl State for Formatter<'_> {
    fn fingerprint(&self, walker: &mut Walker<'_>) {
        let found = WRITTEN.try_with(|all| {
            let all = all.borrow();
            let (_, written) = all.iter().rfind(|(stand_in, _)| *stand_in == address(self))?;
            // The flag is part of the input, and must not show in the text.
            walker.leaf(crate::state::sink::Leaf::Only("", self.alternate().into()));
            walker.text(written);
            Some(())
        });
        if found.ok().flatten().is_none() {
            walker.unseen(GapKind::Opaque, "core::fmt::Formatter");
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
    use super::super::view::Viewed;
    use super::*;

    /// Formats `(10,)` with `Debug`, through a stand-in, and adds how the stand-in reads afterwards.
    fn seen() -> impl fmt::Debug {
        fmt::from_fn(|f| {
            formatting(f, |f| {
                fmt::Debug::fmt(&(10,), f)?;
                let text = Viewed::of(&[crate::state::seen("f", f, State::fingerprint)], true).arguments();
                write!(f, " {text}")
            })
        })
    }

    #[test]
    fn text_is_passed_on_and_remembered_unless_there_are_options() {
        assert_eq!(format!("{:?}", seen()), r#"(10,) "(10,)""#);
        assert_eq!(format!("{:#?}", seen()), "(\n    10,\n) \"(\\n    10,\\n)\"");
        assert_eq!(format!("{:x?}", seen()), "(a,) _");
        assert_eq!(format!("{:3?}", seen()), "( 10,) _");
    }
}

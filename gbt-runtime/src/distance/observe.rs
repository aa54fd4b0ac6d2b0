//! Finding the best way to state a result, by which traits its type has.
//!
//! Method lookup tries the receiver with the most references first, so each trait below is a fallback for those
//! above it. That works only on concrete types, hence the macro.

/// Looks at the `result` of a call, at a `&mut` `argument` after it, or only at whether a result `unwraps`.
#[doc(hidden)]
#[macro_export]
macro_rules! __observe {
    (result $session:ident, $value:ident) => { $crate::__observe!(@ $session, None, $value) };
    (argument $session:ident, $index:literal, $value:ident) => { $crate::__observe!(@ $session, Some($index), $value) };
    (unwraps $session:ident, $value:ident) => {{
        use $crate::distance::dispatch::*;
        $session.check(None, Part::Whole, (&&Inspected(&$value)).unwraps(), Stated::Opaque);
    }};
    (@ $session:ident, $argument:expr, $value:ident) => {{
        use $crate::distance::dispatch::*;
        let (part, seen) = match ((&&Inspected(&$value)).literal(), (&&Inspected(&$value)).parts()) {
            (Some(seen), _) => (Part::Whole, seen),
            (None, ResultParts::First(part, value)) => (part, $crate::__observe!(# $session, value)),
            (None, ResultParts::Error(error)) => (Part::Err, $crate::__observe!(# $session, error)),
            (None, ResultParts::Nothing) => (Part::None, Stated::Opaque),
        };
        $session.check($argument, part, (&&Inspected(&$value)).unwraps(), seen);
    }};
    (# $session:ident, $value:ident) => {
        (&&Inspected($value)).literal().unwrap_or_else(|| (&&&Inspected($value)).see($session))
    };
}

/// What the macro expands to.
#[expect(missing_docs, reason = "only the macro names these")]
pub mod dispatch {
    use crate::distance::Session;
    use crate::state::sink::expression::Unwritten;
    use crate::state::{State, seen};
    pub use gbt_model::generation::{Part, Stated};
    use std::fmt::{Debug, Display};

    /// The longest text that a test states.
    const MAX_TEXT: usize = 400;

    pub struct Inspected<'a, T>(pub &'a T);

    pub enum ResultParts<'a, A, B> {
        First(Part, &'a A),
        Error(&'a B),
        Nothing,
    }

    pub trait VariantParts<'a, A, B> {
        fn parts(&self) -> ResultParts<'a, A, B>;
    }
    impl<'a, T, E> VariantParts<'a, T, E> for &Inspected<'a, Result<T, E>> {
        fn parts(&self) -> ResultParts<'a, T, E> {
            self.0.as_ref().map_or_else(ResultParts::Error, |value| ResultParts::First(Part::Ok, value))
        }
    }
    impl<'a, T> VariantParts<'a, T, ()> for &Inspected<'a, Option<T>> {
        fn parts(&self) -> ResultParts<'a, T, ()> {
            self.0.as_ref().map_or(ResultParts::Nothing, |value| ResultParts::First(Part::Some, value))
        }
    }

    pub trait WholeParts<'a, T> {
        fn parts(&self) -> ResultParts<'a, T, ()>;
    }
    impl<'a, T> WholeParts<'a, T> for Inspected<'a, T> {
        fn parts(&self) -> ResultParts<'a, T, ()> {
            ResultParts::First(Part::Whole, self.0)
        }
    }

    pub trait Unwraps {
        fn unwraps(&self) -> bool {
            true
        }
    }
    impl<T: Debug, E: Debug> Unwraps for &Inspected<'_, Result<T, E>> {}

    pub trait DoesNotUnwrap {
        fn unwraps(&self) -> bool {
            false
        }
    }
    impl<T> DoesNotUnwrap for Inspected<'_, T> {}

    pub trait Comparable {
        fn literal(&self) -> Option<Stated>;
    }
    impl<T: State + PartialEq + Debug> Comparable for &Inspected<'_, T> {
        fn literal(&self) -> Option<Stated> {
            literal(seen("", self.0, T::fingerprint), self.0)
        }
    }

    pub trait Incomparable {
        fn literal(&self) -> Option<Stated> {
            None
        }
    }
    impl<T> Incomparable for Inspected<'_, T> {}

    pub trait SeeDisplay {
        fn see(&self, session: &mut Session) -> Stated;
    }
    impl<T: Display> SeeDisplay for &&Inspected<'_, T> {
        fn see(&self, session: &mut Session) -> Stated {
            formatted(session, format_args!("{}", self.0)).map_or(Stated::Opaque, Stated::Display)
        }
    }

    pub trait SeeDebug {
        fn see(&self, session: &mut Session) -> Stated;
    }
    impl<T: Debug> SeeDebug for &Inspected<'_, T> {
        fn see(&self, session: &mut Session) -> Stated {
            formatted(session, format_args!("{:?}", self.0)).map_or(Stated::Opaque, Stated::Debug)
        }
    }

    pub trait SeeNothing {
        fn see(&self, _: &mut Session) -> Stated {
            Stated::Opaque
        }
    }
    impl<T> SeeNothing for Inspected<'_, T> {}

    fn literal(value: crate::state::Seen<'_>, debug: &dyn Debug) -> Option<Stated> {
        Some(match value.expression(MAX_TEXT) {
            Ok(text) => Stated::Literal(text),
            Err(Unwritten::TooLong(length)) => {
                length.map_or(Stated::Opaque, |length| Stated::Length(length as u64))
            }
            Err(Unwritten::NotANumber) => Some(format!("{debug:?}"))
                .filter(|text| text.len() <= MAX_TEXT)
                .map_or(Stated::Opaque, Stated::Debug),
            Err(Unwritten::Type) => return None,
        })
    }

    fn formatted(session: &mut Session, arguments: std::fmt::Arguments<'_>) -> Option<String> {
        session.formatting = true;
        let text = arguments.to_string();
        session.formatting = false;
        (text.len() <= MAX_TEXT).then_some(text)
    }
}

//! Finding the best way to state a value, by which traits its type has.
//!
//! Method lookup tries the receiver with the most references first, so each trait below is a fallback for those
//! above it. That works only on concrete types, hence the macro.

/// Notes a value as a `literal` and says whether that worked, or notes its `text`; or says whether it `refuses`.
#[doc(hidden)]
#[macro_export]
macro_rules! __observe {
    (literal $session:ident, $value:ident) => {
        (&&&Inspected($value)).literal($session)
    };
    (text $session:ident, $value:ident, $debug:expr) => {
        (&&&Inspected($value)).text($session, $debug)
    };
    (refuses $value:ident) => {
        (&&Inspected(&$value)).refuses()
    };
}

/// What the harness and the macro name.
#[expect(missing_docs, reason = "only the harness names these")]
pub mod dispatch {
    use crate::distance::Session;
    use crate::state::sink::expression::Unwritten;
    use crate::state::{Seen, State, seen};
    pub use gbt_model::generation::{Access, CheckRoot, Stated};
    use std::fmt::{Arguments, Debug, Display, Write};
    use std::panic::{self, AssertUnwindSafe};

    /// The longest text that a test states.
    const MAX_TEXT: usize = 400;

    pub struct Inspected<'a, T: ?Sized>(pub &'a T);

    /// When `Debug` may stand for a value.
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub enum UseDebug {
        Always,
        AtLast,
        Never,
    }

    pub trait MayRefuse {
        fn refuses(&self) -> bool;
    }
    impl<T, E> MayRefuse for &Inspected<'_, Result<T, E>> {
        fn refuses(&self) -> bool {
            self.0.is_err()
        }
    }
    impl<T> MayRefuse for &Inspected<'_, Option<T>> {
        fn refuses(&self) -> bool {
            self.0.is_none()
        }
    }

    pub trait NeverRefuses {
        fn refuses(&self) -> bool {
            false
        }
    }
    impl<T> NeverRefuses for Inspected<'_, T> {}

    pub trait SeeLiteral {
        fn literal(&self, session: &mut Session) -> bool;
    }
    impl<T: State + PartialEq + Debug + ?Sized> SeeLiteral for &&Inspected<'_, T> {
        fn literal(&self, session: &mut Session) -> bool {
            literal(session, seen("", self.0, T::fingerprint))
        }
    }

    pub trait SeeComparable {
        fn literal(&self, session: &mut Session) -> bool {
            session.note(Stated::Comparable);
            false
        }
    }
    impl<T: PartialEq + Debug + ?Sized> SeeComparable for &Inspected<'_, T> {}

    pub trait SeeIncomparable {
        fn literal(&self, _: &mut Session) -> bool {
            false
        }
    }
    impl<T: ?Sized> SeeIncomparable for Inspected<'_, T> {}

    pub trait SeeDisplay {
        fn text(&self, session: &mut Session, debug: UseDebug);
    }
    impl<T: Display + ?Sized> SeeDisplay for &&Inspected<'_, T> {
        fn text(&self, session: &mut Session, _: UseDebug) {
            formatted(session, format_args!("{}", self.0), Stated::Display);
        }
    }

    pub trait SeeDebug {
        fn text(&self, session: &mut Session, debug: UseDebug);
    }
    impl<T: Debug + ?Sized> SeeDebug for &Inspected<'_, T> {
        fn text(&self, session: &mut Session, debug: UseDebug) {
            if debug == UseDebug::Always || debug == UseDebug::AtLast && session.is_thorough {
                formatted(session, format_args!("{:?}", self.0), Stated::Debug);
            }
        }
    }

    pub trait SeeNothing {
        fn text(&self, _: &mut Session, _: UseDebug) {}
    }
    impl<T: ?Sized> SeeNothing for Inspected<'_, T> {}

    fn literal(session: &mut Session, value: Seen<'_>) -> bool {
        match value.expressions(MAX_TEXT) {
            Ok((plain, exact)) => session.note(Stated::Literal(plain, exact)),
            Err(Unwritten::TooLong(Some(length))) => session.note(Stated::Length(length as u64)),
            Err(Unwritten::NotANumber) => return false,
            Err(_) => {
                session.note(Stated::Comparable);
                return false;
            }
        }
        true
    }

    /// A `fmt` that panics is found where it is the call under test.
    fn formatted(session: &mut Session, arguments: Arguments<'_>, stated: fn(String) -> Stated) {
        let mut text = String::new();
        let written = panic::catch_unwind(AssertUnwindSafe(|| text.write_fmt(arguments)));
        if matches!(written, Ok(Ok(()))) && text.len() <= MAX_TEXT {
            session.note(stated(text));
        }
    }
}

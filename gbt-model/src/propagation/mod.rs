//! What is needed to follow a mutant's error from its point up to the test.
//!
//! The command line sends a process a [`Request`], and reads [`TracedEvent`]s back. Both name places
//! by [`Site`], which a [`FunctionPlan`] maps to the source.

mod event;
#[cfg(feature = "serde")]
mod plan;

pub use crate::value::{GapKind, Primitive, Scalar};
pub use event::*;
#[cfg(feature = "serde")]
pub use plan::*;

use crate::Hasher;
use alloc::borrow::Cow;

/// The variable that names a folder with a [`REQUEST_FILE`], and so turns recording on.
pub const FOLDER_VAR: &str = "GBT_PROPAGATION";

/// The file that holds the [`Request`], as bytes.
pub const REQUEST_FILE: &str = "request";

/// The file to which a process appends its [`TracedEvent`]s, as bytes.
pub const EVENTS_FILE: &str = "events";

wire! {
    /// A probe. The high bits name its function, and the low bits count through that function in source order.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    pub struct Site(pub u64);
}

impl Site {
    const INDEX_BITS: u32 = 20;

    /// The site of the function that starts at byte `offset` of `file`.
    #[inline]
    pub fn of_function(file: &str, offset: usize) -> Self {
        Self(Hasher::new().text(file).word(offset as u64).finish()).function()
    }

    /// The site of the function that holds this one.
    #[inline]
    pub fn function(self) -> Self {
        Self(self.0 >> Self::INDEX_BITS << Self::INDEX_BITS)
    }

    /// The site that lies `count` further on.
    #[inline]
    pub fn plus(self, count: u32) -> Self {
        Self(self.0 + u64::from(count))
    }
}

wire! {
    /// A fingerprint of the part of some values that could be seen.
    #[derive(Clone, Debug, Default, PartialEq, Eq)]
    pub struct Print {
        /// The hash of that part.
        pub hash: u64,
        /// What hid the rest, if there is a rest.
        pub gap: Option<Gap>,
    }

    /// Why a value, or part of one, could not be seen.
    #[derive(Clone, Debug, PartialEq, Eq)]
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    pub struct Gap {
        /// The cause.
        pub kind: GapKind,
        /// The type or the variable.
        pub subject: Cow<'static, str>,
    }
}

impl Print {
    /// Appends `next` to the sequence that this print stands for.
    #[inline]
    pub fn append(&mut self, next: &Print) {
        self.hash = Hasher::new().word(self.hash).word(next.hash).finish();
        if self.gap.is_none() || next.is_incomparable() {
            self.gap.clone_from(&next.gap);
        }
    }

    /// Whether the values differ for certain.
    #[inline]
    pub fn differs_from(&self, other: &Print) -> bool {
        self.hash != other.hash && !self.is_incomparable() && !other.is_incomparable()
    }

    /// Two runs use up their budgets, or are suspended, at different moments, so such a hash proves nothing.
    #[inline]
    fn is_incomparable(&self) -> bool {
        self.gap.as_ref().is_some_and(|gap| matches!(gap.kind, GapKind::Budget | GapKind::Suspended))
    }
}

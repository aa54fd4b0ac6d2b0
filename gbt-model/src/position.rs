//! Places in source files.

use core::fmt;

wire! {
    /// A place in a file. Lines and columns start at 1 and count characters.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    pub struct Position {
        /// The line.
        pub line: u32,
        /// The column. A byte-order mark is not a character.
        pub column: u32,
    }
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.line, self.column)
    }
}

wire! {
    /// A stretch of a file.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    pub struct Span {
        /// The first character.
        pub start: Position,
        /// The place after the last character.
        pub end: Position,
    }
}

impl Span {
    /// All of a file, however long it is.
    pub const WHOLE_FILE: Self =
        Self { start: Position { line: 1, column: 1 }, end: Position { line: u32::MAX, column: 1 } };

    /// Whether `position` lies in this span.
    pub fn contains(&self, position: Position) -> bool {
        self.start <= position && position < self.end
    }

    /// Whether all of `inner` lies in this span.
    pub fn holds(&self, inner: Span) -> bool {
        self.start <= inner.start && inner.end <= self.end
    }

    /// Whether any of `line` lies in this span.
    pub fn touches_line(&self, line: u32) -> bool {
        (self.start.line..=self.end.line).contains(&line)
    }
}

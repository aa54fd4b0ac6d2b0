//! The kinds of remark.

/// What a remark on the source is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    /// No test does something.
    Gap,
    /// No test notices a mutant.
    Survivor,
    /// gbt cannot measure some code.
    Unmeasured,
    /// A test violates a property.
    Violation,
    /// An order of messages fails, or never occurs.
    Messages,
}

impl Topic {
    pub(crate) const ALL: [Self; 5] =
        [Self::Gap, Self::Survivor, Self::Unmeasured, Self::Violation, Self::Messages];

    /// Its name in JSON and SARIF.
    pub fn name(self) -> &'static str {
        match self {
            Self::Gap => "gap",
            Self::Survivor => "survivor",
            Self::Unmeasured => "unmeasured",
            Self::Violation => "violation",
            Self::Messages => "messages",
        }
    }

    /// How grave it is, in the word that GitHub and SARIF share.
    pub(crate) fn level(self) -> &'static str {
        if self == Self::Violation { "error" } else { "warning" }
    }
}

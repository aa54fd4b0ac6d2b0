//! What the running of tests has to know of the workspace's source.

use crate::rewriting::{Build, compilations};
use gbt_program::{BuildSource, QuotedNames, StateUsers};
use gbt_runner::{Sharing, SharingGuess};
use once_cell::sync::OnceCell;

/// The source of a build. Each answer errs on the side of running more, or less at once.
#[derive(Debug, Default)]
pub struct SourceFacts {
    source: BuildSource,
    may_share: OnceCell<bool>,
}

impl SourceFacts {
    pub fn of(Build { workspace, units, .. }: &Build) -> Self {
        let inputs = units.iter().flat_map(|unit| &unit.inputs);
        let source =
            BuildSource::read(workspace.root.as_std_path(), compilations(&workspace.root, units), inputs);
        Self { source, may_share: OnceCell::new() }
    }

    /// Which tests to keep apart, before any has been watched.
    pub fn guess(&self) -> SharingGuess {
        match self.may_share() {
            true => SharingGuess::Shared { turn_takers: self.source.turn_takers() },
            false => SharingGuess::Independent,
        }
    }

    /// What is safe to assume besides the tests' footprints, unless the user lets tests `overlap`.
    pub fn sharing(&self, overlap: bool) -> Sharing {
        Sharing { unwatched: !overlap && self.may_share(), with_itself: !overlap }
    }

    /// The variables and files that the code may name.
    pub fn quoted_names(&self) -> QuotedNames {
        self.source.quoted_names()
    }

    /// The code through which tests in one process can affect each other.
    pub fn state_users(&self) -> StateUsers {
        self.source.state_users()
    }

    fn may_share(&self) -> bool {
        *self.may_share.get_or_init(|| self.source.may_share())
    }
}

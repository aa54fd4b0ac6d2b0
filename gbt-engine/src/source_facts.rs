//! What the running of tests has to know of the workspace's source.

use crate::rewriting::Build;
use gbt_runner::{Sharing, SharingGuess};
use std::collections::BTreeSet;

/// What code names if it uses something that processes share.
const SIGNS: [&str; 8] =
    ["fs::", "File::", "OpenOptions", "Listener::", "Socket::", "Command::", "temp_dir", "serial_test"];

/// The source of a build. Each answer errs on the side of running more, or less at once.
#[derive(Debug, Default)]
pub struct SourceFacts {
    /// The text of each file that the compiler read.
    texts: Vec<String>,
}

impl SourceFacts {
    pub fn of(build: &Build) -> Self {
        let inputs: BTreeSet<_> = build.units.iter().flat_map(|unit| &unit.inputs).collect();
        let read = |file| std::fs::read_to_string(build.workspace.root.join(file)).ok();
        Self { texts: inputs.into_iter().filter_map(read).collect() }
    }

    /// Which tests to keep apart, before any has been watched.
    pub fn guess(&self) -> SharingGuess {
        match self.shares_anything() {
            true => SharingGuess::Shared { turn_takers: gbt_program::turn_takers(&self.texts) },
            false => SharingGuess::Independent,
        }
    }

    /// What is safe to assume besides the tests' footprints, unless the user lets tests `overlap`.
    pub fn sharing(&self, overlap: bool) -> Sharing {
        Sharing { unwatched: !overlap && self.shares_anything(), with_itself: !overlap }
    }

    /// Whether the code may read the variable `name`.
    pub fn names_variable(&self, name: &str) -> bool {
        self.holds(&format!("\"{name}\""))
    }

    /// Whether the code may open a file called `name`.
    pub fn names_file(&self, name: &str) -> bool {
        self.holds(name)
    }

    fn shares_anything(&self) -> bool {
        SIGNS.iter().any(|sign| self.holds(sign))
    }

    fn holds(&self, part: &str) -> bool {
        self.texts.iter().any(|text| text.contains(part))
    }
}

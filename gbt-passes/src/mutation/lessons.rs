//! What the compiler has said about a crate's switches, kept so that an edit elsewhere need not ask again.

use super::Switchboard;
use super::blame::{SiteAt, SwitchFault};
use super::sites::{FunctionSites, SiteShape};
use gbt_model::mutation::MutantId;
use gbt_model::{ContentHash, FunctionKey};
use gbt_program::{Declarations, Program};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;

/// What an earlier compilation of a crate has found, and what else this one depends on.
#[derive(Clone, Copy)]
pub struct Hindsight<'a> {
    /// Each holds where its function, and all that is around it, is as it was. There are none the first time.
    pub lessons: Option<&'a [Lesson]>,
    /// A hash of the compiler's flags, and of the [interfaces](crate::CrateMutants::interface) of other crates.
    pub surroundings: ContentHash,
}

/// One thing that did not compile.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lesson {
    /// A hash of its function, and of all that decides what compiles there.
    around: ContentHash,
    /// Any mutant of the code that was at fault.
    mutant: MutantId,
    rejected: Rejected,
    message: String,
}

/// A [`SwitchFault`] without its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
enum Rejected {
    Function,
    Site,
    Mutant,
    Choice,
}

/// The lessons that hold for one compilation.
#[derive(Default)]
pub(super) struct Notebook {
    pub lessons: Vec<Lesson>,
    pub interface: ContentHash,
    /// For each function, the hashes of what is around its signature and around all of it.
    around: HashMap<FunctionKey, [ContentHash; 2]>,
}

impl Notebook {
    fn of(program: &Program, surroundings: ContentHash) -> Self {
        let declared = Declarations::of(program, surroundings);
        let functions =
            program.files.iter().flat_map(|file| file.functions.iter().map(move |one| (file, one)));
        let around = functions
            .map(|(file, one)| (one.key, [declared.around_signature(file, one), declared.around(file, one)]));
        Self { around: around.collect(), interface: declared.interface, ..Self::default() }
    }

    /// A value in place of the body compiles whatever the body is.
    fn around(&self, code: &FunctionSites, site: usize, rejected: Rejected) -> Option<ContentHash> {
        let is_of_signature = rejected == Rejected::Mutant && code.sites[site].shape == SiteShape::Body;
        Some(self.around.get(&code.key)?[usize::from(!is_of_signature)])
    }
}

impl Switchboard<'_> {
    /// Takes out what still cannot compile, and from now on notes what else does not.
    pub fn recall(&mut self, Hindsight { lessons, surroundings }: Hindsight<'_>) {
        self.notebook = Notebook::of(self.program, surroundings);
        let (lessons, mut places) = (lessons.unwrap_or_default(), HashMap::new());
        for (file, sites) in self.files.iter().enumerate().filter(|_| !lessons.is_empty()) {
            for (function, code) in sites.functions.iter().enumerate() {
                for (site, found) in code.sites.iter().enumerate() {
                    let choices = found.choices.iter().enumerate();
                    places.extend(
                        choices
                            .map(|(choice, arm)| (arm.mutant.id, (SiteAt { file, function, site }, choice))),
                    );
                }
            }
        }
        let fault = |lesson: &Lesson| {
            let (at @ SiteAt { file, function, site }, choice) = *places.get(&lesson.mutant)?;
            let around = self.notebook.around(&self.files[file].functions[function], site, lesson.rejected);
            (around == Some(lesson.around)).then_some(match lesson.rejected {
                Rejected::Function => SwitchFault::Function { file, function },
                Rejected::Site => SwitchFault::Site(at),
                Rejected::Mutant => SwitchFault::Unviable(at, choice),
                Rejected::Choice => SwitchFault::Choice(at, choice),
            })
        };
        let faults =
            Vec::from_iter(lessons.iter().filter_map(|lesson| Some((fault(lesson)?, &*lesson.message))));
        self.take_out(&faults);
    }

    /// Notes that `fault` was the cause of an error with this `message`.
    pub(super) fn note(&mut self, fault: SwitchFault, message: &str) {
        let (SiteAt { file, function, site }, choice, rejected) = match fault {
            SwitchFault::Function { file, function } => {
                (SiteAt { file, function, site: 0 }, 0, Rejected::Function)
            }
            SwitchFault::Site(at) => (at, 0, Rejected::Site),
            SwitchFault::Unviable(at, choice) => (at, choice, Rejected::Mutant),
            SwitchFault::Choice(at, choice) => (at, choice, Rejected::Choice),
        };
        let code = &self.files[file].functions[function];
        let lesson = || {
            let mutant = code.sites.get(site)?.choices[choice].mutant.id;
            Some(Lesson {
                around: self.notebook.around(code, site, rejected)?,
                mutant,
                rejected,
                message: message.into(),
            })
        };
        let lesson = lesson();
        self.notebook.lessons.extend(lesson);
    }
}

//! Which switch or arm an error of rustc's is due to.
//!
//! Only an error in an arm's own text proves a mutant unviable. For the rest, the likeliest switch is taken
//! out, and its mutants get no verdict: a wrong guess loses mutants, but never gives a wrong result.

use super::{Complaint, Switchboard};
use crate::mutation::sites::{Shape, Site};
use gbt_rewrite::Origin;
use std::ops::Range;

/// How often single switches of a function are blamed by guess, before all of a kind are.
const GUESSES: u32 = 4;

/// A site, by its indices.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct SiteAt {
    pub file: usize,
    pub function: usize,
    pub site: usize,
}

/// What to take out, the widest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fault {
    Function {
        file: usize,
        function: usize,
    },
    /// The switch does not compile in its present form.
    Site(SiteAt),
    /// The mutant does not compile.
    Unviable(SiteAt, usize),
    /// The arm does not compile, though the mutant might.
    Choice(SiteAt, usize),
}

/// A place that rustc names.
struct Place {
    file: usize,
    /// Its bytes in the original.
    range: Range<usize>,
    start: Start,
}

/// What a [`Place`] starts in.
enum Start {
    Source,
    /// The first statements of a function, or of a loop.
    Prologue(usize),
    Switch(SiteAt),
    Arm {
        at: SiteAt,
        choice: usize,
        whole: bool,
    },
}

impl Switchboard {
    pub(super) fn site(&self, at: SiteAt) -> &Site {
        &self.files[at.file].functions[at.function].sites[at.site]
    }

    pub(super) fn faults(&self, error: &Complaint<'_>) -> Vec<Fault> {
        let places = self.places(error);
        let Some(first) = places.first() else { return Vec::new() };
        let about_borrows = is_about_borrows(error);
        // A borrow that a mutant breaks is reported where it is used.
        let in_arm = places.iter().find(|it| about_borrows && matches!(it.start, Start::Arm { .. }));
        match in_arm.unwrap_or(first).start {
            Start::Arm { at, choice, whole } => {
                vec![self.arm_fault(at, choice, whole && error.code == "E0308", about_borrows)]
            }
            Start::Switch(at) => vec![Fault::Site(at)],
            Start::Prologue(function) => vec![Fault::Function { file: first.file, function }],
            Start::Source => self.guess(error, &places),
        }
    }

    fn arm_fault(&self, at: SiteAt, choice: usize, other_type: bool, about_borrows: bool) -> Fault {
        match self.site(at).shape {
            // All arms must have one type, whereas the code around an edited operator might take another.
            Shape::Arithmetic { .. } | Shape::Unary if other_type => Fault::Choice(at, choice),
            Shape::Alternatives { checked_in: Some(_), .. } if self.has_second_form(at) => Fault::Site(at),
            Shape::Arithmetic { .. } | Shape::Comparison { .. } if about_borrows => Fault::Site(at),
            _ => Fault::Unviable(at, choice),
        }
    }

    /// The arm that `complaint` points into.
    pub(super) fn arm_of(&self, complaint: &Complaint<'_>) -> Option<(SiteAt, usize)> {
        match self.places(complaint).first()?.start {
            Start::Arm { at, choice, .. } => Some((at, choice)),
            _ => None,
        }
    }

    /// The file and offset of the function in which `error` has to be blamed by guess.
    pub(super) fn guessed_function(&self, error: &Complaint<'_>) -> Option<(usize, usize)> {
        let places = self.places(error);
        let (file, function) =
            self.function_of(&places).filter(|_| matches!(places[0].start, Start::Source))?;
        Some((file, self.files[file].functions[function].range.start))
    }

    fn guess(&self, error: &Complaint<'_>, places: &[Place]) -> Vec<Fault> {
        let Some((file, function)) = self.function_of(places) else { return Vec::new() };
        let sites = &self.files[file].functions[function].sites;
        let all = |wanted: &dyn Fn(SiteAt, &Site) -> bool| -> Vec<SiteAt> {
            let all = (0..sites.len()).map(|site| SiteAt { file, function, site });
            all.filter(|at| sites[at.site].shape != Shape::Body && wanted(*at, &sites[at.site])).collect()
        };
        let innermost = |found: Vec<SiteAt>| Vec::from_iter(found.last().copied());
        let ranges: Vec<_> = places.iter().filter(|it| it.file == file).map(|it| &it.range).collect();
        let holds =
            |site: &Site, ranges: &[&Range<usize>]| ranges.iter().any(|it| site.range.contains(&it.start));
        let within =
            |site: &Site| ranges.iter().any(|it| it.start <= site.range.start && site.range.end <= it.end);
        let is_statement = |site: &Site| site.shape == Shape::Statement;
        let source = &self.files[file].source;
        let words = ranges
            .iter()
            .flat_map(|it| source.slice((*it).clone()).split(|it: char| !it.is_alphanumeric() && it != '_'));
        let words: Vec<_> = words.collect();
        let assigns_a_word = |site: &Site| {
            source
                .slice(site.range.clone())
                .split_once(" = ")
                .is_some_and(|(place, _)| words.contains(&place))
        };
        let likeliest = [
            // A skipped assignment leaves a reference with its old borrow.
            all(&|_, it| is_about_borrows(error) && is_statement(it) && assigns_a_word(it)),
            match error.code {
                // A skipped assignment leaves a variable without a value.
                "E0381" | "E0382" => all(&|_, it| is_statement(it) && holds(it, &ranges[1..])),
                // A switch is not promoted to a constant.
                "E0515" | "E0716" => all(&|_, it| !is_statement(it) && within(it)),
                // A skipped call does not diverge.
                "E0308" => innermost(all(&|_, it| is_statement(it) && within(it))),
                _ => innermost(all(&|at, it| self.has_second_form(at) && holds(it, &ranges[..1]))),
            },
            innermost(all(&|_, it| holds(it, &ranges[..1]))),
        ];
        let strikes = self.guessed_function(error).and_then(|it| self.strikes.get(&it)).copied().unwrap_or(0);
        let guesses =
            likeliest.into_iter().filter(|_| strikes < GUESSES).chain([all(&|_, it| is_statement(it))]);
        let guess = guesses.into_iter().find(|it| !it.is_empty());
        guess.map_or(vec![Fault::Function { file, function }], |it| it.into_iter().map(Fault::Site).collect())
    }

    /// The innermost function around the first of `places` that is in one.
    fn function_of(&self, places: &[Place]) -> Option<(usize, usize)> {
        places.iter().find_map(|place| {
            let functions = &self.files[place.file].functions;
            Some((place.file, functions.iter().rposition(|it| it.range.contains(&place.range.start))?))
        })
    }

    fn places(&self, complaint: &Complaint<'_>) -> Vec<Place> {
        complaint.places.iter().filter_map(|(file, bytes)| self.place(file, bytes)).collect()
    }

    fn place(&self, file: &str, bytes: &Range<usize>) -> Option<Place> {
        let placed = self.placed.get(file)?;
        let origin = placed.text.origin(bytes.start);
        let start = match origin {
            Origin::Added { edit, within, closing, .. } if let Some(owner) = placed.owners.get(&edit) => {
                let at = owner.site.map(|site| SiteAt { file: placed.file, function: owner.function, site });
                let arm =
                    owner.arms.iter().position(|it| (closing || owner.inserted) && it.contains(&within));
                match (at, arm) {
                    (Some(at), Some(choice)) => {
                        Start::Arm { at, choice, whole: owner.arms[choice].len() == bytes.len() }
                    }
                    (Some(at), None) => Start::Switch(at),
                    (None, _) => Start::Prologue(owner.function),
                }
            }
            _ => Start::Source,
        };
        Some(Place {
            file: placed.file,
            range: origin.offset()..placed.text.origin(bytes.end).offset(),
            start,
        })
    }
}

fn is_about_borrows(error: &Complaint<'_>) -> bool {
    let codes = ["E0382", "E0499", "E0502", "E0503", "E0505", "E0506", "E0507", "E0509", "E0515", "E0597"];
    codes.contains(&error.code)
}

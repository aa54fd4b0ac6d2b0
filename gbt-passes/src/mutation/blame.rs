//! Which switch or arm an error of rustc's is due to.
//!
//! Only an error in an arm's own text proves a mutant unviable. For the rest, the likeliest switch is taken
//! out, and its mutants get no verdict: a wrong guess loses mutants, but never gives a wrong result.

use super::{SwitchSite, Switchboard};
use crate::draft::{Complaint, Spot};
use crate::mutation::sites::{FunctionSites, MutationSite, SiteShape, SwitchHost};
use proc_macro2::{TokenStream, TokenTree};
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
pub(super) enum SwitchFault {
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

/// What a place that rustc names starts in.
enum SpotStart {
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

impl Switchboard<'_> {
    pub(super) fn site(&self, at: SiteAt) -> &MutationSite {
        &self.files[at.file].functions[at.function].sites[at.site]
    }

    pub(super) fn faults(&self, error: &Complaint<'_>) -> Vec<SwitchFault> {
        let Some(first) = error.spots.first() else { return Vec::new() };
        let rejected = self.rejected_by_macro(error);
        if !rejected.is_empty() {
            return rejected;
        }
        let about_borrows = is_about_borrows(error);
        // A borrow that a mutant breaks is reported where it is used.
        let mut starts = error.spots.iter().map(SpotStart::of);
        let in_arm = starts.find(|start| about_borrows && matches!(start, SpotStart::Arm { .. }));
        match in_arm.unwrap_or_else(|| SpotStart::of(first)) {
            SpotStart::Arm { at, choice, whole } => {
                vec![self.arm_fault(at, choice, whole && error.code == "E0308", about_borrows)]
            }
            SpotStart::Switch(at) => vec![SwitchFault::Site(at)],
            SpotStart::Prologue(function) => vec![SwitchFault::Function { file: first.file, function }],
            SpotStart::Source => self.guess(error),
        }
    }

    /// The pieces that `error` is about, if a macro did not take them with their switches. Such an error has no code.
    fn rejected_by_macro(&self, error: &Complaint<'_>) -> Vec<SwitchFault> {
        let is_piece =
            |code: &FunctionSites| code.is_edited() && matches!(code.host, SwitchHost::Piece { .. });
        let around = self
            .function_of(error)
            .filter(|(file, function)| is_piece(&self.files[*file].functions[*function]));
        let within = |spot: &Spot<'_>| {
            let functions = self.files[spot.file].functions.iter().enumerate();
            let inside =
                functions.filter(|(_, code)| is_piece(code) && spot.range.contains(&code.range.start));
            Vec::from_iter(inside.map(|(function, _)| (spot.file, function)))
        };
        let pieces =
            around.map_or_else(|| error.spots.iter().flat_map(within).collect(), |piece| vec![piece]);
        let faults = pieces.into_iter().map(|(file, function)| SwitchFault::Function { file, function });
        faults.filter(|_| error.code.is_empty()).collect()
    }

    fn arm_fault(&self, at: SiteAt, choice: usize, other_type: bool, about_borrows: bool) -> SwitchFault {
        match self.site(at).shape {
            // All arms must have one type, whereas the code around an edited operator might take another.
            SiteShape::Arithmetic { .. } | SiteShape::Unary if other_type => SwitchFault::Choice(at, choice),
            SiteShape::Alternatives { checked_in: Some(_), .. } if self.has_second_form(at) => {
                SwitchFault::Site(at)
            }
            SiteShape::Arithmetic { .. } | SiteShape::Comparison { .. } if about_borrows => {
                SwitchFault::Site(at)
            }
            _ => SwitchFault::Unviable(at, choice),
        }
    }

    /// The file and offset of the function in which `error` has to be blamed by guess.
    pub(super) fn guessed_function(&self, error: &Complaint<'_>) -> Option<(usize, usize)> {
        let is_unowned = matches!(SpotStart::of(error.spots.first()?), SpotStart::Source);
        let (file, function) = self.function_of(error).filter(|_| is_unowned)?;
        Some((file, self.files[file].functions[function].range.start))
    }

    fn guess(&self, error: &Complaint<'_>) -> Vec<SwitchFault> {
        let Some((file, function)) = self.function_of(error) else { return Vec::new() };
        let sites = &self.files[file].functions[function].sites;
        // A `const fn` cannot drop an argument, and so none of its replaced bodies compiles.
        if let (Some(site @ 0), "E0493") =
            (sites.iter().position(|site| site.shape == SiteShape::Body), error.code)
        {
            let at = SiteAt { file, function, site };
            return (0..sites[site].choices.len()).map(|choice| SwitchFault::Unviable(at, choice)).collect();
        }
        let all = |wanted: &dyn Fn(SiteAt, &MutationSite) -> bool| -> Vec<SiteAt> {
            let all = (0..sites.len()).map(|site| SiteAt { file, function, site });
            all.filter(|at| sites[at.site].shape != SiteShape::Body && wanted(*at, &sites[at.site])).collect()
        };
        let innermost = |found: Vec<SiteAt>| Vec::from_iter(found.last().copied());
        let ranges: Vec<_> =
            error.spots.iter().filter(|spot| spot.file == file).map(|spot| &spot.range).collect();
        let holds = |site: &MutationSite, ranges: &[&Range<usize>]| {
            ranges.iter().any(|range| site.range.contains(&range.start))
        };
        let within = |site: &MutationSite| {
            ranges.iter().any(|range| range.start <= site.range.start && site.range.end <= range.end)
        };
        let is_statement = |site: &MutationSite| site.shape == SiteShape::Statement;
        let source = &self.program.files[file].source;
        // A place can start or end inside a bracket, so its text has words but no tokens.
        let is_gap = |letter: char| !letter.is_alphanumeric() && letter != '_';
        let words: Vec<_> =
            ranges.iter().flat_map(|range| source.slice((*range).clone()).split(is_gap)).collect();
        let assigns_a_word = |site: &MutationSite| {
            assigned_variable(source.slice(site.range.clone())).is_some_and(|name| words.contains(&&*name))
        };
        let likeliest = [
            // A skipped assignment leaves a reference with its old borrow.
            all(&|_, site| is_about_borrows(error) && is_statement(site) && assigns_a_word(site)),
            match error.code {
                // A skipped assignment leaves a variable without a value.
                "E0381" | "E0382" => all(&|_, site| is_statement(site) && holds(site, &ranges[1..])),
                // A switch is not promoted to a constant.
                "E0515" | "E0716" => all(&|_, site| !is_statement(site) && within(site)),
                // A skipped call does not diverge.
                "E0308" => innermost(all(&|_, site| is_statement(site) && within(site))),
                _ => innermost(all(&|at, site| self.has_second_form(at) && holds(site, &ranges[..1]))),
            },
            innermost(all(&|_, site| holds(site, &ranges[..1]))),
        ];
        let strikes = self.guessed_function(error).and_then(|guessed| self.strikes.get(&guessed));
        let may_guess = strikes.is_none_or(|strikes| *strikes < GUESSES);
        let mut guesses =
            likeliest.into_iter().filter(|_| may_guess).chain([all(&|_, site| is_statement(site))]);
        match guesses.find(|sites| !sites.is_empty()) {
            Some(sites) => sites.into_iter().map(SwitchFault::Site).collect(),
            None => vec![SwitchFault::Function { file, function }],
        }
    }

    /// The innermost function around the first place of `error` that is in one.
    fn function_of(&self, error: &Complaint<'_>) -> Option<(usize, usize)> {
        error.spots.iter().find_map(|spot| {
            if let Some(SwitchSite { function, .. }) = spot.site() {
                return Some((spot.file, *function));
            }
            let holds = |code: &FunctionSites| code.is_edited() && code.range.contains(&spot.range.start);
            Some((spot.file, self.files[spot.file].functions.iter().rposition(holds)?))
        })
    }
}

impl SpotStart {
    fn of(spot: &Spot<'_>) -> Self {
        let Some(SwitchSite { function, site, arms, inserted }) = spot.site() else { return Self::Source };
        let Some(site) = *site else { return Self::Prologue(*function) };
        let at = SiteAt { file: spot.file, function: *function, site };
        match arms.iter().position(|arm| (spot.closing || *inserted) && arm.contains(&spot.in_edit.start)) {
            Some(choice) => Self::Arm { at, choice, whole: arms[choice].len() == spot.in_edit.len() },
            None => Self::Switch(at),
        }
    }
}

/// The arm that `complaint` points into.
pub(super) fn arm_of(complaint: &Complaint<'_>) -> Option<(SiteAt, usize)> {
    match SpotStart::of(complaint.spots.first()?) {
        SpotStart::Arm { at, choice, .. } => Some((at, choice)),
        _ => None,
    }
}

/// The variable that `statement` assigns to as a whole.
fn assigned_variable(statement: &str) -> Option<String> {
    let mut tokens = statement.parse::<TokenStream>().ok()?.into_iter();
    match (tokens.next()?, tokens.next()?) {
        (TokenTree::Ident(name), TokenTree::Punct(sign)) if sign.as_char() == '=' => Some(name.to_string()),
        _ => None,
    }
}

fn is_about_borrows(error: &Complaint<'_>) -> bool {
    let codes = ["E0382", "E0499", "E0502", "E0503", "E0505", "E0506", "E0507", "E0509", "E0515", "E0597"];
    codes.contains(&error.code)
}

//! Finds the lines of a script again after the source has been edited.

use gbt_model::messages::{Place, SchedulePlan};
use serde::Deserialize;
use std::collections::{BTreeMap, BTreeSet};

/// What a line is known by, apart from its number.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with `code`, `function` and `nth`")]
pub struct Anchor {
    /// Its text.
    pub code: String,
    /// The name of the function that it stands in, going by indentation.
    pub function: String,
    /// Which of the lines with that text and function it is, from 1.
    pub nth: u32,
}

/// What became of a line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relocation {
    /// It has this number now.
    Found(u32),
    /// No line has its text.
    Lost,
}

/// The number, the function and the text of each line of `source`.
fn lines(source: &str) -> impl Iterator<Item = (u32, &str, &str)> {
    // The functions around a line, each with its indentation.
    let mut around = Vec::<(usize, &str)>::new();
    source.lines().zip(1..).map(move |(line, number)| {
        let (code, indentation) = (line.trim(), line.len() - line.trim_start().len());
        let continues_signature =
            code.is_empty() || code.starts_with([')', '{']) || code.starts_with("where");
        around.retain(|(outer, _)| *outer < indentation || continues_signature);
        let words = code.split(|letter: char| !(letter.is_alphanumeric() || letter == '_'));
        let name = words.skip_while(|word| *word != "fn").nth(1);
        around.extend(
            name.filter(|name| !name.is_empty() && !code.starts_with("//")).map(|name| (indentation, name)),
        );
        (number, around.last().map_or("", |(_, name)| *name), code)
    })
}

fn is_same_code(one: &str, other: &str) -> bool {
    one.split_whitespace().flat_map(str::chars).eq(other.split_whitespace().flat_map(str::chars))
}

impl Anchor {
    /// That of the `line` of `source`.
    pub fn of(source: &str, line: u32) -> Option<Self> {
        let (_, function, code) = lines(source).nth(line.checked_sub(1)? as usize)?;
        let alike = lines(source)
            .take(line as usize)
            .filter(|other| other.1 == function && is_same_code(other.2, code));
        Some(Self { code: code.to_owned(), function: function.to_owned(), nth: alike.count() as u32 })
    }

    /// Where its line is in `source`: in its function, or else, should that have been renamed, the only one with its text.
    pub fn find(&self, source: &str) -> Relocation {
        let alike: Vec<_> = lines(source).filter(|(.., code)| is_same_code(code, &self.code)).collect();
        let own: Vec<_> = alike.iter().filter(|(_, function, _)| *function == self.function).collect();
        let found = own
            .get((self.nth as usize).saturating_sub(1))
            .copied()
            .or(alike.first().filter(|_| alike.len() == 1));
        found.map_or(Relocation::Lost, |(number, ..)| Relocation::Found(*number))
    }

    /// The places that `plan` names, as sites or within the names of threads.
    pub fn places(plan: &SchedulePlan) -> BTreeSet<Place> {
        let mut places = BTreeSet::new();
        each_place(&mut plan.clone(), &mut |place| _ = places.insert(place.clone()));
        places
    }

    /// Gives the places of `plan` the `lines` that they have now.
    pub fn relocate(plan: &mut SchedulePlan, lines: &BTreeMap<Place, u32>) {
        each_place(plan, &mut |place| place.line = lines.get(place).copied().unwrap_or(place.line));
    }
}

fn each_place(plan: &mut SchedulePlan, change: &mut dyn FnMut(&mut Place)) {
    let (mut sites, mut names) = (Vec::new(), Vec::new());
    let mut steps: Vec<_> = plan.steps.iter_mut().collect();
    if let Some(window) = &mut plan.window {
        names.extend(&mut window.threads);
        steps.extend(window.from.iter_mut().chain(&mut window.to).map(|marker| &mut marker.step));
    }
    for step in steps {
        sites.extend(&mut step.at);
        names.extend([&mut step.thread].into_iter().chain(&mut step.from));
    }
    for forced in &mut plan.overrides {
        sites.push(&mut forced.at);
        names.extend(&mut forced.thread);
    }
    sites.into_iter().for_each(&mut *change);
    for name in names {
        let moved = |part: &str| match part
            .rsplit_once('#')
            .and_then(|(place, count)| Some((place.parse::<Place>().ok()?, count)))
        {
            Some((mut place, count)) => {
                change(&mut place);
                format!("{place}#{count}")
            }
            None => part.to_owned(),
        };
        *name = name.split('>').map(moved).collect::<Vec<_>>().join(">");
    }
}

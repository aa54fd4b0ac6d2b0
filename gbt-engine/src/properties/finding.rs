//! An input that a real run has confirmed, and what it is for.

use crate::confirm::case_of;
use gbt_search::{Case, SearchedInput};
use gbt_symbolic::{Home, SolvedInput};

/// An input that has been run, whether the solver or the search found it.
#[derive(Clone, Debug)]
pub struct TriedInput {
    /// One expression that makes its calls.
    pub call: String,
    /// The module from which it can always be made.
    pub home: Home,
    /// Its test in that module.
    inside: Case,
    /// Its test in another crate, if it can have one.
    pub outside: Option<Case>,
}

impl TriedInput {
    pub fn solved(input: &SolvedInput) -> Self {
        let case = |is_outside| {
            case_of(
                input,
                is_outside,
                format!("{}{};", if input.has_result { "let _ = " } else { "" }, input.call),
            )
        };
        Self {
            call: input.call.clone(),
            home: input.home.clone(),
            inside: case(false),
            outside: input.is_public.then(|| case(true)),
        }
    }

    /// One that calls the library `crate_name`, at `home`, from outside.
    pub fn searched(SearchedInput { call, case }: SearchedInput, crate_name: &str, home: Home) -> Self {
        let inside = |tree: &String| {
            tree.strip_prefix(&format!("{crate_name}::"))
                .map_or(tree.clone(), |rest| format!("crate::{rest}"))
        };
        Self {
            call,
            home,
            inside: Case { imports: case.imports.iter().map(inside).collect(), ..case.clone() },
            outside: Some(case),
        }
    }

    /// Whether it is the solver's `input`.
    pub fn is(&self, input: Option<&SolvedInput>) -> bool {
        input.is_some_and(|input| input.call == self.call && input.home == self.home)
    }
}

/// An input that reaches a missing state, branch or vector.
#[derive(Clone, Debug)]
pub struct FoundInput {
    /// What it shows, in a sentence.
    pub summary: String,
    /// Whether it violates a property.
    pub is_violation: bool,
    /// Any words, to name its test by.
    pub(super) name: String,
    pub(super) comment: Vec<String>,
    pub(super) input: TriedInput,
    pub(super) panics: bool,
}

impl FoundInput {
    /// Its test, for the module of the function that it calls or, if it `is_outside`, for another crate.
    pub(super) fn case(&self, is_outside: bool) -> Case {
        let warning = ["", "The call panics, so this test fails."].into_iter().filter(|_| self.panics);
        Case {
            name: identifier(&self.name),
            comment: self.comment.iter().cloned().chain(warning.map(str::to_owned)).collect(),
            ..self.input.outside.as_ref().filter(|_| is_outside).unwrap_or(&self.input.inside).clone()
        }
    }
}

fn identifier(words: &str) -> String {
    let parts: Vec<&str> =
        words.split(|char: char| !char.is_ascii_alphanumeric()).filter(|part| !part.is_empty()).collect();
    let name = parts.join("_").to_lowercase();
    if name.starts_with(|first: char| first.is_ascii_digit()) { format!("property_{name}") } else { name }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_name_becomes_an_identifier() {
        assert_eq!(identifier("Größe ≤ max_holds_TFx"), "gr_e_max_holds_tfx");
        assert_eq!(identifier("2nd law_violated_F"), "property_2nd_law_violated_f");
    }
}

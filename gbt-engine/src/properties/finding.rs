//! An input that a real run has confirmed, and what it is for.

use crate::confirm::case_of;
use gbt_search::Case;
use gbt_symbolic::SolvedInput;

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
    pub(super) input: SolvedInput,
    pub(super) panics: bool,
}

impl FoundInput {
    /// Its test, for the module of the function that it calls or, if it `is_outside`, for another crate.
    pub(super) fn case(&self, is_outside: bool) -> Case {
        let statement =
            format!("{}{};", if self.input.has_result { "let _ = " } else { "" }, self.input.call);
        let warning = ["", "The call panics, so this test fails."].into_iter().filter(|_| self.panics);
        Case {
            name: identifier(&self.name),
            comment: self.comment.iter().cloned().chain(warning.map(str::to_owned)).collect(),
            ..case_of(&self.input, is_outside, statement)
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

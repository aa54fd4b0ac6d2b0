//! Filling in the right side of a rule. Its tokens keep their spans, by which a function is found again in the rule.

use super::matcher::Capture;
use gbt_syntax::{any_token, is_punct, is_word, repeater};
use proc_macro2::{Group, TokenStream, TokenTree};

/// `template`, within the `rounds` of the repetitions around it, with what the rule has captured.
pub(super) fn transcribe(template: TokenStream, captures: &[Capture], rounds: &[usize]) -> TokenStream {
    let (tokens, mut out) = (Vec::from_iter(template), TokenStream::new());
    let mut rest = &tokens[..];
    while let [first, after @ ..] = rest {
        rest = after;
        match (first, after) {
            (_, [name, ..]) if is_punct(first, '$') && is_word(name, "crate") => {}
            (_, [name, tail @ ..])
                if is_punct(first, '$')
                    && let Some(capture) = captures
                        .iter()
                        .find(|it| is_word(name, &it.name) && rounds.starts_with(&it.rounds)) =>
            {
                out.extend(capture.tokens.clone());
                rest = tail;
            }
            (_, [TokenTree::Group(body), tail @ ..])
                if is_punct(first, '$')
                    && let Some(length) = repeater(tail) =>
            {
                let is_used = |it: &&Capture| {
                    it.rounds.starts_with(rounds)
                        && any_token(body.stream(), &|token| is_word(token, &it.name))
                };
                let count = captures
                    .iter()
                    .filter(is_used)
                    .filter_map(|it| Some(it.rounds.get(rounds.len())? + 1))
                    .max();
                for round in 0..count.unwrap_or(0) {
                    out.extend(tail[..length - 1].iter().filter(|_| round > 0).cloned());
                    out.extend(transcribe(body.stream(), captures, &[rounds, &[round]].concat()));
                }
                rest = &tail[length..];
            }
            (TokenTree::Group(group), _) => {
                let mut filled = Group::new(group.delimiter(), transcribe(group.stream(), captures, rounds));
                filled.set_span(group.span());
                out.extend([TokenTree::Group(filled)]);
            }
            _ => out.extend([first.clone()]),
        }
    }
    out
}

#[cfg(test)]
mod tests {
    use crate::macros::WorkspaceMacros;

    fn expanded(rules: &str, call: &str) -> Option<String> {
        let macros = WorkspaceMacros::of([&*format!("macro_rules! m {{ {rules} }}")].into_iter());
        macros.expand(&syn::parse_str(call).unwrap()).map(|tokens| tokens.to_string().replace(' ', ""))
    }

    #[test]
    fn repetitions_nest_and_an_outer_name_serves_each_round() {
        let rules =
            "($v:vis $($name:ident: [$($x:expr),*]);*) => { $($v const $name = $crate::f($($x)|*);)* }";
        assert_eq!(
            expanded(rules, "m!(pub A: [1, 2]; B: [])").unwrap(),
            "pubconstA=crate::f(1|2);pubconstB=crate::f();"
        );
        assert_eq!(expanded(rules, "m!(A: [3])").unwrap(), "constA=crate::f(3);");
    }

    #[test]
    fn the_first_rule_that_matches_is_taken() {
        let rules = "(a) => { 1 }; ($($t:tt)+) => { [$($t)+] }";
        assert_eq!(
            [expanded(rules, "m!(a)"), expanded(rules, "m!(a b)")],
            [Some("1".into()), Some("[ab]".into())]
        );
        assert_eq!(expanded(rules, "other!(a)"), None);
    }
}

//! What the workspace's own macros do with the code that they are given.
//!
//! The compiler's output shows whether a macro has compiled a probe, or made text of it. It does not show that the macro
//! has chosen another rule because of it. So a macro whose rules can be read must take the code whole.

mod matcher;
mod transcriber;

use crate::mentions::{ends_in_macro, lex};
use gbt_syntax::{
    Function, SourceFile, any_token, called_name, is_known_to_quote, is_metavariable, is_punct,
    is_well_known, is_word,
};
use matcher::{Capture, Matcher};
use proc_macro2::{Group, TokenStream, TokenTree};
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use syn::Macro;

/// What probes and switches make of an expression, as far as a rule could tell.
const REWRITTEN_FORMS: [&str; 4] = ["{ x }", "(x)", "x::y(z)", "(x).1"];

/// Whether some code in a call of a macro may be rewritten.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Treatment {
    /// Yes. If the macro does not compile it, it would not have compiled the original either.
    Whole,
    /// Only if the compiler's output then has it as code.
    Unknown,
    /// No. The text ends a sentence that starts "the macro".
    Closed(&'static str),
}

struct Rule {
    matcher: Vec<Matcher>,
    template: TokenStream,
}

/// The macros that a crate defines, and those of the members that it depends on.
#[derive(Default)]
pub(crate) struct WorkspaceMacros {
    /// Each definition of each name.
    declarative: BTreeMap<String, Vec<Vec<Rule>>>,
    procedural: BTreeSet<String>,
    /// Each name that follows an `as`, with the name before it.
    renamed: BTreeMap<String, String>,
    /// The last call that was read, by its file and its offset. Its pieces are asked about in a row.
    last: RefCell<Option<((String, usize), TakenWhole)>>,
}

/// For each definition that a call may mean, the bytes that it takes whole. `None` if the macro is another crate's.
type TakenWhole = Option<Vec<Vec<Range<usize>>>>;

impl WorkspaceMacros {
    /// Those that are defined in `texts`.
    pub fn of<'t>(texts: impl Iterator<Item = &'t str>) -> Self {
        let mut macros = Self::default();
        let defining = texts.filter(|text| text.contains("macro_rules") || text.contains("proc_macro"));
        defining.filter_map(lex).for_each(|tokens| macros.add(tokens));
        macros
    }

    pub fn treatment(
        &self,
        file: &SourceFile,
        function: &Function,
        call: &Macro,
        code: &Range<usize>,
    ) -> Treatment {
        let place = (file.context.file.clone(), call.delimiter.span().join().byte_range().start);
        let mut last = self.last.borrow_mut();
        last.take_if(|(known, _)| *known != place);
        let holds = |whole: &Range<usize>| whole.start <= code.start && code.end <= whole.end;
        match &last.get_or_insert_with(|| (place, self.read(call))).1 {
            _ if function.is_exported => Treatment::Closed("stands in an exported macro"),
            Some(definitions) if definitions.iter().all(|captures| captures.iter().any(holds)) => {
                Treatment::Whole
            }
            Some(_) => Treatment::Closed("may look at the form of its arguments"),
            None if is_known_to_quote(call) => Treatment::Closed("shows the text of its arguments"),
            None if is_well_known(call) => Treatment::Whole,
            None => Treatment::Unknown,
        }
    }

    /// What `call` stands for, by the first rule of that name that it matches.
    pub fn expand(&self, call: &Macro) -> Option<TokenStream> {
        self.declarative.get(self.original(&called_name(call)))?.iter().flatten().find_map(|rule| {
            let captures = Matcher::captures(&rule.matcher, call.tokens.clone())?;
            Some(transcriber::transcribe(rule.template.clone(), &captures, &[]))
        })
    }

    fn add(&mut self, tokens: TokenStream) {
        let tokens = Vec::from_iter(tokens);
        for (at, token) in tokens.iter().enumerate() {
            if let [.., TokenTree::Ident(old), keyword, TokenTree::Ident(new)] = &tokens[..=at]
                && is_word(keyword, "as")
            {
                self.renamed.insert(new.to_string(), old.to_string());
            }
            let TokenTree::Group(group) = token else { continue };
            if let [.., keyword, _, name] = &tokens[..at]
                && is_word(keyword, "macro_rules")
            {
                self.declarative.entry(name.to_string()).or_default().push(rules(group));
            }
            if group.stream().to_string() == "proc_macro" {
                let mut after_fn = tokens[at..].iter().skip_while(|token| !is_word(token, "fn"));
                self.procedural.extend(after_fn.nth(1).map(ToString::to_string));
            }
            self.add(group.stream());
        }
    }

    /// The name of the macro that is called as `name`.
    fn original<'a>(&'a self, name: &'a str) -> &'a str {
        let is_known = |name: &str| self.declarative.contains_key(name) || self.procedural.contains(name);
        self.renamed.get(name).filter(|old| is_known(old) && !is_known(name)).map_or(name, String::as_str)
    }

    fn read(&self, call: &Macro) -> TakenWhole {
        let written = called_name(call);
        let name = self.original(&written).to_owned();
        if self.procedural.contains(&name)
            || call.path.segments.iter().any(|segment| is_metavariable(&segment.ident))
        {
            return Some(vec![Vec::new()]);
        }
        let definitions = self.declarative.get(&name)?;
        let matching =
            Vec::from_iter(definitions.iter().filter_map(|rules| self.taken_whole(rules, &call.tokens)));
        // A macro that wraps `log::info!` is often named `info!` too.
        let is_foreign = call.path.segments.len() > 1 && call.path.segments[0].ident != "crate";
        match matching.is_empty() {
            true => (!is_foreign).then(|| vec![Vec::new()]),
            false => Some(matching),
        }
    }

    /// The code that the matching rule takes whole, if any rule matches.
    fn taken_whole(&self, rules: &[Rule], tokens: &TokenStream) -> Option<Vec<Range<usize>>> {
        let first_match = |tokens: &TokenStream| {
            rules
                .iter()
                .enumerate()
                .find_map(|(index, rule)| Some((index, Matcher::captures(&rule.matcher, tokens.clone())?)))
        };
        let (index, mut captures) = first_match(tokens)?;
        captures.retain(|capture| capture.is_code && !capture.tokens.is_empty());
        let template = &rules[index].template;
        if calls_one_of(template.clone(), &|name| self.procedural.contains(self.original(name))) {
            captures.clear();
        }
        if calls_one_of(template.clone(), &|name| {
            name.starts_with('$') || self.declarative.contains_key(self.original(name))
        }) || !only_forwards(template.clone())
        {
            captures.retain(|capture| !capture.is_tokens);
        }
        let keeps_rule = |form: &&str| {
            let rewritten = replaced(tokens.clone(), &captures, &form.parse().unwrap_or_default());
            first_match(&rewritten).is_none_or(|(other, _)| other >= index)
        };
        let is_steady = index == 0 || REWRITTEN_FORMS.iter().all(keeps_rule);
        Some(captures.iter().filter(|_| is_steady).map(|capture| capture.range.clone()).collect())
    }
}

fn rules(definition: &Group) -> Vec<Rule> {
    let tokens = Vec::from_iter(definition.stream());
    let rule = |tokens: &[TokenTree]| match tokens {
        [TokenTree::Group(matcher), _, _, TokenTree::Group(template)] => {
            Some(Rule { matcher: Matcher::parse(matcher.stream()), template: template.stream() })
        }
        _ => None,
    };
    tokens.split(|token| is_punct(token, ';')).filter_map(rule).collect()
}

/// Whether `tokens` call a macro whose name is `wanted`, other than by the path of another crate. A `$` is a part of its name.
fn calls_one_of(tokens: TokenStream, wanted: &dyn Fn(&str) -> bool) -> bool {
    let tokens = Vec::from_iter(tokens);
    tokens.iter().enumerate().any(|(at, token)| {
        let TokenTree::Group(group) = token else { return false };
        let is_foreign = matches!(&tokens[..at], [.., TokenTree::Ident(root), _, colon, _, _] if is_punct(colon, ':') && root != "crate");
        let name = || format!("{}{}", if at > 2 && is_punct(&tokens[at - 3], '$') { "$" } else { "" }, tokens[at - 2]);
        ends_in_macro(&tokens[..at]) && !is_foreign && wanted(&name()) || calls_one_of(group.stream(), wanted)
    })
}

/// Whether each repetition in `template` only passes on what it has, and so counts and reorders no tokens.
fn only_forwards(template: TokenStream) -> bool {
    let tokens = Vec::from_iter(template);
    tokens.iter().enumerate().all(|(at, token)| match token {
        TokenTree::Group(group) if at > 0 && is_punct(&tokens[at - 1], '$') => {
            // An operator beside it would take a part of what it passes on.
            let is_apart = |beside: Option<&TokenTree>| {
                beside.is_none_or(|token| is_punct(token, ',') || is_punct(token, ';'))
            };
            let is_assigned =
                matches!(&tokens[..at - 1], [.., TokenTree::Ident(_), sign] if is_punct(sign, '='));
            group.stream().into_iter().count() == 2
                && gbt_syntax::repeater(&tokens[at + 1..]) == Some(1)
                && (is_assigned || is_apart(tokens[..at - 1].last()))
                && is_apart(tokens.get(at + 2))
        }
        TokenTree::Group(group) => {
            !any_token(group.stream(), &|token| is_punct(token, '$')) || only_forwards(group.stream())
        }
        _ => true,
    })
}

/// `tokens` with `form` in place of each of `captures`, which are in order.
fn replaced(tokens: TokenStream, captures: &[Capture], form: &TokenStream) -> TokenStream {
    let replace = |token: TokenTree| {
        let start = token.span().byte_range().start;
        let around = captures[..captures.partition_point(|capture| capture.range.start <= start)].last();
        match (around.filter(|capture| start < capture.range.end), token) {
            (Some(capture), _) if capture.range.start == start => form.clone(),
            (Some(_), _) => TokenStream::new(),
            (None, TokenTree::Group(group)) => {
                TokenTree::from(Group::new(group.delimiter(), replaced(group.stream(), captures, form)))
                    .into()
            }
            (None, token) => token.into(),
        }
    };
    tokens.into_iter().map(replace).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use gbt_syntax::{Cfg, FileContext};

    /// What becomes of `f(a) + 1` in a call of `m!` with these `arguments`, if that has these `rules`.
    fn treatment(rules: &str, arguments: &str) -> Treatment {
        let text = format!(
            "macro_rules! m {{ {rules} }} macro_rules! other {{ () => {{}} }} fn g() {{ m!({arguments}); }}"
        );
        let file =
            &SourceFile::parse(&text, &FileContext::new("src/lib.rs", "demo", Cfg::unknown())).unwrap();
        let start = text.find("f(a) + 1").unwrap();
        let code = start..start + "f(a) + 1".len();
        let function = file.functions.last().unwrap();
        let syn::Stmt::Macro(call) = &function.body.stmts[0] else { unreachable!() };
        WorkspaceMacros::of([&*text].into_iter()).treatment(file, function, &call.mac, &code)
    }

    #[test]
    fn an_expression_that_a_rule_takes_whole_may_be_rewritten() {
        for (rules, arguments) in [
            ("($e:expr) => { other!($e) };", "f(a) + 1"),
            (
                "(none) => {}; ($($k:ident: $t:ty = $v:expr),* $(,)?) => { $($v;)* };",
                "x: Vec<u8> = 2, y: u8 = f(a) + 1,",
            ),
            ("($($t:tt)*) => { log::info!($($t)*) };", "\"{}\", f(a) + 1"),
        ] {
            assert_eq!(treatment(rules, arguments), Treatment::Whole, "{rules}");
        }
    }

    #[test]
    fn one_whose_tokens_a_rule_could_see_may_not() {
        for rules in [
            "($f:ident $a:tt + $b:tt) => { $f $a * $b }; ($e:expr) => { $e };",
            "($t:tt) => { 0 }; ($e:expr) => { $e };",
            "($($t:tt)*) => { other!($($t)*) };",
            "($($t:tt)*) => { 10 * $($t)* };",
            "($($t:tt)*) => { ($($t)*, [$(stringify!($t)),*].len()) };",
        ] {
            assert!(matches!(treatment(rules, "f(a) + 1"), Treatment::Closed(_)), "{rules}");
        }
    }
}

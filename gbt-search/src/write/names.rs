//! The names of tests, variables and imports.

use crate::api::{CallableKind, HelperItem, Helpers, template};
use crate::candidate::{Value, ValueSlot};
use crate::{Api, FoundTest, Goals, Quarry};
use gbt_model::generation::{Access, Check, CheckRoot, Stated};
use std::collections::{BTreeMap, BTreeSet};

/// The most words of a condition in a test's name.
const MAX_WORDS: usize = 6;

/// Names that an import would hide, and that tests use.
const PRELUDE: [&str; 13] = [
    "Box",
    "Result",
    "Default",
    "Err",
    "From",
    "IntoIterator",
    "Iterator",
    "None",
    "Ok",
    "Option",
    "Some",
    "String",
    "Vec",
];

/// Words that a name must not end in, once it has been cut short.
const CONNECTIVES: [&str; 16] = [
    "eq", "ne", "le", "ge", "lt", "gt", "to", "and", "or", "mod", "minus", "plus", "times", "not", "if", "is",
];

/// What characters are called, as they stand in a literal.
const LETTERS: [(&str, &str); 24] = [
    (" ", "space"),
    ("\\t", "tab"),
    ("\\n", "newline"),
    ("\\r", "return"),
    ("\\\\", "backslash"),
    ("\\'", "apostrophe"),
    ("\"", "quote"),
    (",", "comma"),
    (".", "dot"),
    ("-", "dash"),
    ("_", "underscore"),
    ("/", "slash"),
    (":", "colon"),
    (";", "semicolon"),
    ("*", "star"),
    ("+", "plus"),
    ("=", "equals"),
    ("#", "hash"),
    ("{", "brace"),
    ("}", "closing brace"),
    ("[", "bracket"),
    ("]", "closing bracket"),
    ("<", "angle"),
    (">", "closing angle"),
];

const OPERATORS: [(&str, &str); 19] = [
    ("*self", "self"),
    ("self.0", "value"),
    ("self.1", "second"),
    (" | ", "or"),
    ("self.", ""),
    (" + ", "plus"),
    (" * ", "times"),
    ("==", "eq"),
    ("!=", "ne"),
    ("<=", "le"),
    (">=", "ge"),
    ("..=", "to"),
    (" < ", "lt"),
    (" > ", "gt"),
    ("&&", "and"),
    ("||", "or"),
    (" % ", "mod"),
    (" -", "minus"),
    ("!", "not"),
];

/// The paths that a file uses, by their last names, and the helpers that it needs.
pub(super) struct Imports {
    helpers: Helpers,
    paths: BTreeMap<String, String>,
    /// The traits whose names are taken.
    unnamed: BTreeSet<String>,
    /// The paths that the place of the tests has otherwise than the harness.
    spelling: BTreeMap<String, String>,
}

impl Imports {
    pub fn new(api: &Api) -> Self {
        Self {
            helpers: api.helpers.clone(),
            paths: BTreeMap::new(),
            unnamed: BTreeSet::new(),
            spelling: BTreeMap::new(),
        }
    }

    /// Those of a test that stands among the crate's own, and so needs no copy of their helpers.
    pub fn spelled(api: &Api, spelling: BTreeMap<String, String>) -> Self {
        let helpers = Helpers(Vec::from_iter(api.executor.helper()));
        Self { helpers, paths: BTreeMap::new(), unnamed: BTreeSet::new(), spelling }
    }

    /// Whether some name is used that its module has without an import.
    pub fn has_bare_names(&self) -> bool {
        self.paths.values().any(|path| !path.contains("::"))
    }

    /// `text` as a test has it, with each marked path shortened unless its last name is taken.
    pub fn shorten(&mut self, text: &str) -> String {
        let text = template::map_paths(&template::for_test(text), |marked| {
            let (is_trait, path) = (marked.starts_with('+'), marked.trim_start_matches('+'));
            let path = self.spelling.get(path).map_or(path, String::as_str);
            let name = template::last_name(path);
            // Among the crate's own tests an import takes a line in each, and a short path none.
            if !is_trait
                && !self.spelling.is_empty()
                && path.matches("::").count() == 1
                && !path.starts_with("self::")
            {
                return path.to_owned();
            }
            let is_free = (path == name || !PRELUDE.contains(&name))
                && self.helpers.reserved(name).is_none_or(|reserved| reserved == path)
                && self.paths.entry(name.into()).or_insert_with(|| path.into()) == path;
            if is_trait && !is_free {
                self.unnamed.insert(format!("{path} as _"));
            }
            if is_trait {
                ""
            } else if is_free {
                name
            } else {
                path
            }
            .to_owned()
        });
        text.replace("&'_ ", "&")
    }

    pub fn helpers(&self) -> Vec<&HelperItem> {
        self.helpers.needed_by(self.paths.values().map(String::as_str))
    }

    /// What follows `use`, for the tests and for their helpers.
    pub fn trees(&self) -> Vec<String> {
        let of_helpers = self
            .helpers()
            .into_iter()
            .flat_map(|helper| &helper.imports)
            .filter(|(name, _)| !self.paths.contains_key(*name));
        let renamed = |(name, path): (&String, &String)| {
            if template::last_name(path) == name { path.clone() } else { format!("{path} as {name}") }
        };
        let all = BTreeSet::from_iter(
            self.paths.values().chain(&self.unnamed).cloned().chain(of_helpers.map(renamed)),
        );
        let mut modules: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        for (module, name) in all.iter().filter_map(|path| path.rsplit_once("::")) {
            modules.entry(module).or_default().push(name);
        }
        let tree = |(module, names): (&str, Vec<&str>)| match names[..] {
            [name] => format!("{module}::{name}"),
            _ => format!("{module}::{{{}}}", names.join(", ")),
        };
        modules.into_iter().filter(|(module, _)| *module != "self").map(tree).collect()
    }

    /// The source of the helpers.
    pub fn items(&self) -> Vec<String> {
        self.helpers().into_iter().map(|helper| helper.text.clone()).collect()
    }
}

/// A name such as `version_parse_fails_when_text_is_empty`, before it is made unique.
pub(super) fn of_test(api: &Api, goals: &Goals, test: &FoundTest) -> String {
    let subject = &api[test.candidate.last().callable];
    let circumstance =
        test.objective.map(|(objective, _)| goals.edge_of(objective)).and_then(|(function, edge)| {
            if edge.when.is_empty() {
                let relation = if test.calls_directly(api, function.key) { "after" } else { "through" };
                return (subject.key() != Some(function.key))
                    .then(|| format!("{relation} {}", template::last_name(&function.name)));
            }
            // Each piece of code is cut short by itself, so that the words after it survive.
            let limit = if edge.when.matches('`').count() > 2 { MAX_WORDS - 2 } else { MAX_WORDS };
            let words = template::map_paths(&edge.when, |code| spoken(code, limit));
            let words = words.replace(" does not match ", " is not ").replace(" matches ", " is ");
            Some(match words.strip_suffix(" is false") {
                Some(denied) if denied.matches("_ne_").count() == 1 && !edge.when.contains(['&', '|']) => {
                    format!("when {}", denied.replace("_ne_", "_eq_"))
                }
                Some(denied) => format!("unless {denied}"),
                None => format!("when {}", words.strip_suffix(" is true").unwrap_or(&words)),
            })
        });
    let (outcome, is_bare) = (outcome(api, test), circumstance.is_none());
    let circumstance = circumstance.or_else(|| of_input(api, test).filter(|_| test.panic.is_none()));
    let outcome = outcome.or((is_bare && circumstance.is_none()).then(|| "result".into()));
    snake_case(&Vec::from_iter([subject.label()].into_iter().chain(outcome).chain(circumstance)).join(" "))
}

/// Some words for the input of `test`, to tell it from others of its name.
pub(super) fn of_input(api: &Api, test: &FoundTest) -> Option<String> {
    let slots = test.candidate.slots(api);
    let word = |slot: &ValueSlot<'_>| match slot.value {
        Value::Int(number @ 1..10_000) if !slot.ty.is_byte() => Some(number.to_string()),
        Value::Int(..=-1) => Some("negative".to_owned()),
        Value::Int(10_000..) => Some("large".to_owned()),
        Value::Text(text) if !text.is_ascii() => Some("non_ascii".to_owned()),
        Value::Text(text) if text.len() > 12 => None,
        Value::Text(text) if text.contains(char::is_alphanumeric) => Some(snake_case(text)),
        _ => None,
    };
    let step = slots
        .iter()
        .find_map(|slot| if let Value::Object(instance) = slot.value { instance.steps.last() } else { None });
    let mut words = Vec::from_iter(slots.iter().filter_map(word));
    words.dedup();
    let values = Some(words[words.len().saturating_sub(2)..].join("_")).filter(|words| !words.is_empty());
    step.map(|step| format!("after_{}", snake_case(&api[step.callable].name)))
        .or(values.map(|values| format!("with_{values}")))
}

impl FoundTest {
    fn calls_directly(&self, api: &Api, key: gbt_model::FunctionKey) -> bool {
        self.candidate.all_calls().iter().any(|call| api[call.callable].key() == Some(key))
    }
}

/// What the last call of `test` is seen to do, if a word or three can say it.
fn outcome(api: &Api, test: &FoundTest) -> Option<String> {
    let last = test.calls() as u32 - 1;
    let stated = || {
        test.claims
            .iter()
            .flat_map(|claim| &claim.states)
            .map(|index| &test.checks[*index])
            .filter(|check| check.call == last)
    };
    let view = |check: &Check| {
        check.path.iter().find_map(|access| {
            if let Access::View(view) = access { Some(&api.callables[*view as usize]) } else { None }
        })
    };
    let results = Vec::from_iter(stated().filter(|check| check.root == CheckRoot::Result));
    let variant = results
        .iter()
        .filter(|check| !check.path.iter().any(|access| matches!(access, Access::Item(_) | Access::Part(_))))
        .find_map(|check| {
            view(check)
                .filter(|view| matches!(view.kind, CallableKind::Variant | CallableKind::Payload(_)))?
                .owner
                .as_deref()
                .map(snake_case)
        });
    let is_new = |check: &&Check| matches!(check.root, CheckRoot::After(index) if !test.checks.contains(&Check { root: CheckRoot::Before(index), ..(*check).clone() }));
    let part = |check: &Check| match (view(check), check.root) {
        (Some(view), _) if !view.name.starts_with(char::is_numeric) => snake_case(&view.name),
        (_, CheckRoot::After(index @ 1..)) => {
            snake_case(&api[test.candidate.last().callable].parameters[index as usize].name)
        }
        _ => "state".into(),
    };
    let Some(first) = results
        .first()
        .copied()
        .filter(|first| first.seen != Stated::Present || first.path != [Access::Ok] || results.len() > 1)
    else {
        return Some(match (stated().find(is_new), stated().find(|check| check.root != CheckRoot::Result)) {
            _ if let Some(message) = &test.panic => {
                format!("panics_with_{}", spoken(message.trim_start_matches("assertion failed"), MAX_WORDS))
            }
            (Some(changed), _) => format!("changes_{}", part(changed)),
            _ if !results.is_empty() => "succeeds".into(),
            (_, Some(kept)) => format!("keeps_{}", part(kept)),
            _ if test
                .claims
                .iter()
                .any(|claim| matches!(test.checks[claim.head].root, CheckRoot::After(_))) =>
            {
                "writes".into()
            }
            _ => "does_not_panic".into(),
        });
    };
    let shown = results.iter().find(|check| check.seen != Stated::Present).unwrap_or(&first);
    Some(match (first.path.first(), variant, &shown.seen) {
        (Some(Access::Err), Some(variant), _) => format!("fails_with_{variant}"),
        (Some(Access::Err), ..) => "fails".into(),
        (Some(Access::None), ..) => "returns_none".into(),
        (_, Some(variant), _) => format!("returns_{variant}"),
        (.., Stated::Length(0)) if view(shown).is_none() => "returns_nothing".into(),
        (.., Stated::Length(length)) if view(shown).is_none() => {
            format!("returns_{length}_item{}", if *length == 1 { "" } else { "s" })
        }
        _ if let Some(view) = view(shown) => {
            let is_made =
                view.kind == CallableKind::Field && api[test.candidate.last().callable].receiver().is_none();
            return (is_made && results.len() == 1).then(|| format!("sets_{}", part(shown)));
        }
        (.., Stated::Literal(text, _) | Stated::Display(text)) if results.len() < 3 => {
            format!("returns_{}", in_words(text)?)
        }
        _ => return None,
    })
}

/// A short value as a part of a name.
fn in_words(text: &str) -> Option<String> {
    let bare = text.trim_end_matches(".to_string()").trim_matches('"');
    let is_word = bare.len() <= 8 && bare.chars().all(|letter| letter.is_ascii_alphanumeric());
    Some(match text {
        _ if bare.is_empty() || bare == "[]" || bare == "vec![]" => "nothing".into(),
        _ if is_word && bare == text => snake_case(bare),
        _ if text.starts_with("Some(") => "some".into(),
        _ => snake_case(text.strip_prefix("std::cmp::Ordering::")?),
    })
}

/// At most `limit` words for some code.
fn spoken(code: &str, limit: usize) -> String {
    let mut last = ' ';
    // The last name of a path says enough.
    let pieces = Vec::from_iter(code.split("::"));
    let outer = pieces[..pieces.len() - 1]
        .iter()
        .map(|piece| piece.trim_end_matches(|letter: char| letter.is_alphanumeric() || letter == '_'));
    let mut code = format!(" {}{}", String::from_iter(outer), pieces[pieces.len() - 1])
        .replace("write!", "write")
        .replace("writeln!", "write")
        .replace("matches!", "");
    code = LETTERS.iter().fold(code.replace("b'", "'"), |text, (letter, word)| {
        text.replace(&format!("'{letter}'"), &format!(" {word} "))
    });
    // `1_000` is one word.
    code.retain(|next| !(std::mem::replace(&mut last, next).is_ascii_digit() && next == '_'));
    let text = snake_case(
        &OPERATORS.iter().fold(code, |text, (sign, word)| text.replace(sign, &format!(" {word} "))),
    );
    let mut words: Vec<&str> = text.split('_').collect();
    let is_cut = words.len() > limit;
    words.truncate(limit);
    while is_cut && words.len() > 1 && words.last().is_some_and(|word| CONNECTIVES.contains(word)) {
        words.pop();
    }
    words.join("_")
}

/// `name` without the last words, if they would leave it hanging.
pub(super) fn without_connective(name: &str) -> &str {
    match name.rsplit_once('_') {
        Some((start, last))
            if CONNECTIVES.contains(&last) || ["when", "unless", "with", "equals"].contains(&last) =>
        {
            without_connective(start)
        }
        _ => name,
    }
}

/// The sentences above a test: the branch that it alone takes, or the fault that it alone notices.
pub(super) fn purpose(api: &Api, goals: &Goals, quarries: &[Quarry], test: &FoundTest) -> Option<String> {
    // That it runs what it calls needs no saying.
    let is_telling = |(objective, _): &(usize, bool)| {
        let (function, edge) = goals.edge_of(*objective);
        !edge.when.is_empty() || !test.calls_directly(api, function.key)
    };
    let Some((objective, true)) = test.objective.filter(is_telling) else {
        let mutant = &quarries[*test.kills.first()?].mutant;
        let name = mutant.function.split_once("::").map_or(&*mutant.function, |(_, inner)| inner);
        return Some(format!("Catches a fault in `{name}`: `{}`.", mutant.description.replace('`', "'")));
    };
    let (function, edge) = goals.edge_of(objective);
    let name = function.name.split_once("::").map_or(&*function.name, |(_, inner)| inner);
    let brief = |code: &str| match code.char_indices().nth(60) {
        Some((end, _)) => format!("`{}…`", &code[..end]),
        None => format!("`{code}`"),
    };
    Some(match &*edge.when {
        "" => format!("Runs `{name}`."),
        when => format!("In `{name}`, {}.", template::map_paths(when, brief)),
    })
}

/// `name`, `name_2`, `name_3` and so on.
pub(super) fn numbered(name: &str) -> impl Iterator<Item = String> {
    std::iter::once(name.to_owned()).chain((2..).map(move |number| format!("{name}_{number}")))
}

/// The first of [`numbered`] that is not taken, which it then is.
pub(super) fn unique(name: &str, taken: &mut BTreeSet<String>) -> String {
    numbered(name).find(|name| taken.insert(name.clone())).expect("the numbers do not end")
}

/// A name for a variable, from that of its type or parameter.
pub(super) fn of_variable(hint: &str) -> String {
    let name = snake_case(hint);
    let reserved = matches!(&*name, "gen" | "try" | "dyn" | "async" | "await");
    if reserved || syn::parse_str::<syn::Ident>(&name).is_err() { "value".into() } else { name }
}

pub(super) fn snake_case(text: &str) -> String {
    let mut name = String::new();
    let mut last = ' ';
    for next in text.chars() {
        let starts_word =
            !last.is_ascii_alphanumeric() || next.is_ascii_uppercase() && !last.is_ascii_uppercase();
        if next.is_ascii_alphanumeric() {
            name.extend((starts_word && !name.is_empty()).then_some('_'));
            name.push(next.to_ascii_lowercase());
        }
        last = next;
    }
    if name.is_empty() { "value".into() } else { name }
}

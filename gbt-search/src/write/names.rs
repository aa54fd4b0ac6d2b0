//! The names of tests, variables and imports.

use crate::api::template;
use crate::{Api, FoundTest, Goals};
use std::collections::{BTreeMap, BTreeSet};

/// The most words of a condition in a test's name.
const MAX_WORDS: usize = 6;

/// Names that an import would hide, and that tests use.
const PRELUDE: [&str; 12] = [
    "Box",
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

const OPERATORS: [(&str, &str); 16] = [
    ("self.0", "value"),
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

/// The paths that a file uses, by their last names.
#[derive(Default)]
pub(super) struct Imports(BTreeMap<String, String>);

impl Imports {
    /// `text` with each marked path shortened, unless its last name is taken.
    pub fn shorten(&mut self, text: &str) -> String {
        let text = template::map_paths(text, |path| {
            let name = template::last_name(path);
            let free =
                !PRELUDE.contains(&name) && self.0.entry(name.into()).or_insert_with(|| path.into()) == path;
            if free { name } else { path }.to_owned()
        });
        text.replace("&'_ ", "&")
    }

    pub fn declarations(&self) -> String {
        let mut modules: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        for (module, name) in self.0.values().filter_map(|path| path.rsplit_once("::")) {
            modules.entry(module).or_default().push(name);
        }
        let declaration = |(module, names): (&str, Vec<&str>)| match names[..] {
            [name] => format!("use {module}::{name};\n"),
            _ => format!("use {module}::{{{}}};\n", names.join(", ")),
        };
        let lines: String = modules.into_iter().map(declaration).collect();
        if lines.is_empty() { lines } else { format!("\n{lines}") }
    }
}

/// A name such as `version_parse_when_text_is_empty`, before it is made unique.
pub(super) fn of_test(api: &Api, goals: &Goals, test: &FoundTest) -> String {
    let (function, edge) = goals.edge_of(test.objective);
    let subject = &api[test.subject];
    let label = snake_case(&subject.label);
    if edge.when.is_empty() {
        return if subject.key() == Some(function.key) {
            format!("{label}_result")
        } else {
            format!("{label}_through_{}", snake_case(template::last_name(&function.name)))
        };
    }
    // Each piece of code is cut short by itself, so that the words after it survive.
    let limit = if edge.when.matches('`').count() > 2 { MAX_WORDS - 2 } else { MAX_WORDS };
    let words = template::map_paths(&edge.when, |code| spoken(code, limit));
    format!("{label}_when_{}", snake_case(words.strip_suffix(" is true").unwrap_or(&words)))
}

/// At most `limit` words for some code.
fn spoken(code: &str, limit: usize) -> String {
    let mut last = ' ';
    let mut code = format!(" {code}");
    // `1_000` is one word.
    code.retain(|next| !(std::mem::replace(&mut last, next).is_ascii_digit() && next == '_'));
    let text = snake_case(
        &OPERATORS.iter().fold(code, |text, (sign, word)| text.replace(sign, &format!(" {word} "))),
    );
    let mut words: Vec<&str> = text.split('_').collect();
    words.truncate(limit);
    while words.len() > 1 && words.last().is_some_and(|word| CONNECTIVES.contains(word)) {
        words.pop();
    }
    words.join("_")
}

/// The sentence above a test.
pub(super) fn purpose(goals: &Goals, test: &FoundTest) -> String {
    let (function, edge) = goals.edge_of(test.objective);
    let name = function.name.split_once("::").map_or(&*function.name, |(_, inner)| inner);
    let brief = |code: &str| match code.char_indices().nth(60) {
        Some((end, _)) => format!("`{}…`", &code[..end]),
        None => format!("`{code}`"),
    };
    match &*edge.when {
        "" => format!("Runs `{name}`."),
        when => format!("In `{name}`, {}.", template::map_paths(when, brief)),
    }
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

fn snake_case(text: &str) -> String {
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

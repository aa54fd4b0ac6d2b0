//! The one writer of tests, whether the solver or the search found them.

use super::names::numbered;
use proc_macro2::{Delimiter, LexError, TokenStream, TokenTree};
use std::collections::{BTreeMap, BTreeSet};

/// A test, as source text that has no place yet.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Case {
    /// An identifier. It gets a number if it is taken.
    pub name: String,
    /// What it is for. Any text is safe here: each line becomes a comment.
    pub comment: Vec<String>,
    /// The paths that it imports for itself.
    pub imports: Vec<String>,
    /// What stands in place of `#[test] fn`, if anything.
    pub head: Option<String>,
    /// Its statements.
    pub statements: Vec<String>,
}

impl Case {
    /// Its imports and statements, one to a line.
    pub fn body(&self) -> impl Iterator<Item = String> {
        self.imports.iter().map(|path| format!("use {path};")).chain(self.statements.iter().cloned())
    }
}

/// Writes cases as functions, under names that are new in one file.
#[derive(Debug, Default)]
pub struct CaseWriter {
    /// Each function of the file, with the [`essence`] of its bodies: modules can repeat a name.
    functions: BTreeMap<String, BTreeSet<String>>,
    modules: BTreeSet<String>,
    extern_crates: BTreeSet<String>,
}

impl CaseWriter {
    /// The writer for a file that already holds `text`.
    pub fn after(text: &str) -> Result<Self, LexError> {
        let mut writer = Self::default();
        writer.learn(text.parse()?);
        Ok(writer)
    }

    /// Tokens are read, and not items, so that what macros declare is seen too.
    fn learn(&mut self, tokens: TokenStream) {
        let tokens = Vec::from_iter(tokens);
        for (index, token) in tokens.iter().enumerate() {
            match (token, tokens.get(index + 1)) {
                (TokenTree::Group(group), _) => self.learn(group.stream()),
                (TokenTree::Ident(keyword), Some(TokenTree::Ident(name))) => match &*keyword.to_string() {
                    "mod" => _ = self.modules.insert(name.to_string()),
                    "crate" => _ = self.extern_crates.insert(name.to_string()),
                    "fn" => {
                        let body = tokens[index..].iter().find_map(|token| match token {
                            TokenTree::Group(body) if body.delimiter() == Delimiter::Brace => {
                                Some(body.stream())
                            }
                            _ => None,
                        });
                        self.functions.entry(name.to_string()).or_default().extend(body.map(essence));
                    }
                    _ => {}
                },
                _ => {}
            }
        }
    }

    /// Whether the file has `case` already. Writing twice, with no run of the tests between, must not double them.
    pub fn holds(&self, case: &Case) -> bool {
        let Ok(body) = case.statements.join("\n").parse().map(essence) else { return false };
        numbered(&case.name).map_while(|name| self.functions.get(&name)).any(|bodies| bodies.contains(&body))
    }

    /// The name and the text of the function for `case`.
    pub fn function(&mut self, case: &Case) -> (String, String) {
        let name = numbered(&case.name)
            .find(|name| !self.functions.contains_key(name))
            .expect("the numbers do not end");
        let comment = case.comment.iter().flat_map(|text| text.split(['\n', '\r']));
        let comment: String =
            comment.map(|line| format!("/// {line}").trim_end().to_owned() + "\n").collect();
        let body: String = case.body().map(|line| format!("    {line}\n")).collect();
        let text =
            format!("{comment}{} {name}() {{\n{body}}}\n", case.head.as_deref().unwrap_or("#[test]\nfn"));
        self.functions.entry(name.clone()).or_default().extend(body.parse().map(essence));
        (name, text)
    }

    /// A module for tests, called `name` or nearly so, around `functions`.
    pub fn module(&mut self, name: &str, functions: &str) -> String {
        let name = super::names::unique(name, &mut self.modules);
        format!("#[cfg(test)]\nmod {name} {{\n{functions}}}\n")
    }

    /// The declaration that a test in edition 2015 needs to name a crate, unless the file has it.
    pub fn extern_crate(&mut self, name: &str) -> Option<String> {
        self.extern_crates.insert(name.to_owned()).then(|| format!("extern crate {name};\n"))
    }
}

/// A body without what rustfmt changes: its layout, its commas, and the imports that it sorts.
fn essence(body: TokenStream) -> String {
    let (mut text, mut tokens) = (String::new(), body.into_iter());
    while let Some(token) = tokens.next() {
        match token {
            TokenTree::Ident(keyword) if keyword == "use" => {
                tokens.find(|token| gbt_syntax::is_punct(token, ';'));
            }
            TokenTree::Punct(comma) if comma.as_char() == ',' => {}
            TokenTree::Group(group) => {
                text += &format!("{:?}({}) ", group.delimiter(), essence(group.stream()))
            }
            token => text += &format!("{token} "),
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    fn case(name: &str, statement: &str) -> Case {
        Case { name: name.into(), statements: vec![statement.into()], ..Case::default() }
    }

    #[test]
    fn a_name_is_taken_by_a_function_and_not_by_a_comment_or_a_string() {
        let text =
            "// fn a() {}\nconst S: &str = \"fn b() {}\"; fn\nc<T>() {} cases! { fn d() {} fn d_2() {} }";
        let mut writer = CaseWriter::after(text).unwrap();
        let names = ["a", "b", "c", "d", "a"].map(|name| writer.function(&case(name, "f();")).0);
        assert_eq!(names, ["a", "b", "c_2", "d_3", "a_2"]);
    }

    #[test]
    fn a_case_is_known_again_after_rustfmt_and_under_its_number() {
        let text = "fn t() {}\nfn t_2() {\n    use a::b;\n    f(\n        \"x y\",\n        [1],\n    );\n}";
        let writer = CaseWriter::after(text).unwrap();
        assert!(writer.holds(&case("t", "f(\"x y\", [1]);")));
        assert!(!writer.holds(&case("t", "f(\"xy\", [1]);")));
        assert!(!writer.holds(&case("u", "f(\"x y\", [1]);")));
    }

    #[test]
    fn a_comment_stays_a_comment() {
        let hostile = Case { comment: vec!["a\nfn evil() {}\rb */".into()], ..case("t", "f();") };
        let file = syn::parse_file(&CaseWriter::default().function(&hostile).1).unwrap();
        assert_eq!(file.items.len(), 1);
    }
}

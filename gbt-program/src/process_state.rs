//! The code through which one test can leave something behind for the next in its process.

use crate::calls::static_declarations;
use crate::syntax::identifiers;
use crate::{CallGraph, CallNode, NodeCode, Program, mentions};
use gbt_model::FunctionKey;
use gbt_syntax::Role;
use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use std::collections::BTreeSet;

/// What changes the whole process, and what reads that.
const SETTERS: [&str; 3] = ["set_var", "remove_var", "set_current_dir"];
const GETTERS: [&str; 5] = ["var", "var_os", "vars", "vars_os", "current_dir"];

/// The code that uses a static which can change, the environment, or the current folder.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct StateUsers {
    /// The product's functions that name it.
    pub functions: BTreeSet<FunctionKey>,
    /// The test code that names it or leads to test code that does, by last names.
    pub test_code: BTreeSet<String>,
}

fn is_cell(word: &str) -> bool {
    let is_named_so =
        word.starts_with("Atomic") || ["Cell", "Mutex", "RwLock"].iter().any(|end| word.ends_with(end));
    is_named_so && word != "LazyCell"
        || ["Once", "OnceLock", "DashMap", "DashSet", "ArcSwap", "ArcSwapOption"].contains(&word)
}

/// Whether `texts` may have any such code. Most have none, and need not be parsed.
pub(crate) fn may_have_state<'a>(texts: impl Iterator<Item = &'a String> + Clone) -> bool {
    let words = || texts.clone().flat_map(|text| mentions::words(text));
    let declares = |text: &String| mentions::lex(text).is_some_and(|tokens| !statics(tokens).is_empty());
    words().any(|word| SETTERS.contains(&word))
        || texts.clone().any(|text| mentions::words(text).any(|word| word == "static") && declares(text))
}

pub(crate) fn users(programs: &[Program]) -> StateUsers {
    let graph = CallGraph::new(programs, Role::Test);
    let nodes = graph.nodes();
    let named =
        Vec::from_iter(nodes.iter().map(|node| identifiers(&TokenStream::from_iter(node.tokens.clone()))));
    let mut changing = changing_statics(programs, nodes, &named);
    if named.iter().flatten().any(|name| SETTERS.contains(&name.as_str())) {
        changing.extend(SETTERS.into_iter().chain(GETTERS).map(String::from));
    }
    let (mut users, mut found) = (StateUsers::default(), BTreeSet::new());
    // The product's functions are seen to run, so the search goes on only through all other code.
    while let Some(index) =
        (0..nodes.len()).find(|index| !found.contains(index) && !named[*index].is_disjoint(&changing))
    {
        found.insert(index);
        match nodes[index].code {
            NodeCode::Function(function) if function.role == Role::Product => {
                _ = users.functions.insert(function.key)
            }
            code => {
                users
                    .test_code
                    .extend(matches!(code, NodeCode::Function(_)).then(|| nodes[index].name.clone()));
                changing.insert(nodes[index].name.clone());
            }
        }
    }
    users
}

/// The statics that are `mut`, or whose type is a cell or one of the workspace's that holds a cell.
fn changing_statics(
    programs: &[Program],
    nodes: &[CallNode<'_>],
    named: &[BTreeSet<String>],
) -> BTreeSet<String> {
    let mut holders = BTreeSet::new();
    let holds_cell = |holders: &BTreeSet<String>, name: &String| is_cell(name) || holders.contains(name);
    while let Some((node, _)) = nodes.iter().zip(named).find(|(node, names)| {
        matches!(node.code, NodeCode::Type(_) | NodeCode::Other)
            && !holders.contains(&node.name)
            && names.iter().any(|name| holds_cell(&holders, name))
    }) {
        holders.insert(node.name.clone());
    }
    let files = programs.iter().flat_map(|program| &program.files);
    let can_change = |written: &[TokenTree]| {
        let declared = written.iter().take_while(|token| !gbt_syntax::is_punct(token, '=')).cloned();
        identifiers(&TokenStream::from_iter(declared))
            .iter()
            .any(|name| name == "mut" || holds_cell(&holders, name))
    };
    let declared = files.flat_map(|file| statics(file.ast.to_token_stream()));
    declared.filter(|(_, written)| can_change(written)).map(|(name, _)| name).collect()
}

/// The statics at any depth of `tokens`.
fn statics(tokens: TokenStream) -> Vec<(String, Vec<TokenTree>)> {
    let inner = tokens.clone().into_iter().flat_map(|token| match token {
        TokenTree::Group(group) => statics(group.stream()),
        _ => Vec::new(),
    });
    inner.chain(static_declarations(tokens)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use gbt_syntax::Cfg;

    /// The last names of the product's functions and of the test code that use state.
    fn found(text: &str) -> Vec<String> {
        let program = Program::from_text(text, &Cfg::from_lines(["test"]));
        let users = users(std::slice::from_ref(&program));
        let functions =
            program.files[0].functions.iter().filter(|function| users.functions.contains(&function.key));
        functions.map(|function| function.name.replace("demo::", "")).chain(users.test_code).collect()
    }

    #[test]
    fn only_what_can_change_is_state() {
        let user = "fn uses() { S.get(); } fn calls() { uses() } #[test] fn apart() {}";
        for state in [
            "static S: Mutex<u8> = Mutex::new(0);",
            "static mut S: u8 = 0;",
            "struct Own(Inner); struct Inner(AtomicU8); static S: Own = make();",
            "thread_local!(static S: Cell<u8> = Cell::new(0));",
            "lazy_static! { static ref S: RwLock<u8> = make(); }",
        ] {
            assert_eq!(found(&format!("{state} {user}")), ["uses"], "{state}");
        }
        assert_eq!(found(&format!("static S: LazyLock<Regex> = make(); {user}")), [""; 0]);
    }

    #[test]
    fn the_environment_is_state_once_something_sets_it() {
        let reader = "fn port() { std::env::var(\"PORT\"); }";
        assert_eq!(found(reader), [""; 0]);
        let tests = "#[cfg(test)] fn set() { std::env::set_var(\"A\", \"\") } #[test] fn sets() { set() }";
        assert_eq!(found(&format!("{reader} {tests}")), ["port", "set", "sets"]);
    }
}

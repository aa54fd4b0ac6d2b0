//! What lies behind each function and type: the code that it may run, the constants there, and its effects.

use super::Constants;
use gbt_model::FunctionKey;
use gbt_program::syntax::identifiers;
use gbt_program::{CallGraph, CallNode, Def, FnId, ImplDef, Items, NodeCode, Program};
use gbt_syntax::{Function, Role, SourceFile};
use std::collections::{BTreeMap, BTreeSet};
use syn::visit::Visit;

/// The names by which code changes what is behind a shared reference.
const WRITING: [&str; 12] = [
    "lock",
    "write",
    "borrow_mut",
    "set",
    "store",
    "replace_with",
    "fetch_add",
    "fetch_sub",
    "send",
    "try_send",
    "notify_one",
    "get_or_init",
];

/// The names by which code that is not async needs a runtime around it.
const SPAWNING: [&str; 6] = ["spawn", "spawn_blocking", "sleep", "interval", "timeout", "Handle"];

const NEAR_WORDS: usize = 48;

/// The call graph of some crates, with what the search needs of each node.
pub(super) struct Callees<'a> {
    programs: &'a [Program],
    items: &'a Items,
    graph: CallGraph<'a>,
    /// For each node, what lies in it alone.
    own: Vec<Behind>,
    by_key: BTreeMap<FunctionKey, usize>,
}

/// What lies behind one function or type.
#[derive(Default)]
pub(super) struct Behind {
    pub functions: Vec<FunctionKey>,
    pub constants: Constants,
    pub effect: Option<String>,
    pub writes_through: bool,
    pub spawns: bool,
}

impl<'a> Callees<'a> {
    /// `worldly` has the names of the dependencies that can reach outside the process.
    pub fn new(programs: &'a [Program], items: &'a Items, worldly: &BTreeSet<String>) -> Self {
        let graph = CallGraph::new(programs, Role::Test);
        let own = Vec::from_iter(graph.nodes().iter().map(|node| {
            let words = BTreeSet::from_iter(node.tokens.iter().flat_map(identifiers));
            Behind {
                functions: match node.code {
                    NodeCode::Function(function) => vec![function.key],
                    _ => Vec::new(),
                },
                constants: constants_in(node),
                effect: graph.effect_of(node, worldly),
                writes_through: WRITING.iter().any(|word| words.contains(*word)),
                spawns: SPAWNING.iter().any(|word| words.contains(*word)),
            }
        }));
        let keys = own.iter().enumerate().filter_map(|(index, node)| Some((*node.functions.first()?, index)));
        Self { programs, items, by_key: keys.collect(), graph, own }
    }

    /// A function as its file has it.
    pub fn function(&self, id: FnId) -> Option<(&'a Function, &'a SourceFile)> {
        self.programs.iter().find_map(|program| program.function_among(self.items, id))
    }

    pub fn constants(&self) -> Constants {
        self.together(0..self.own.len()).constants
    }

    /// The first texts and letters of each function: its own, and then those of what it names.
    pub fn words_near(&self) -> BTreeMap<FunctionKey, Vec<String>> {
        let words = |node: usize| {
            let own = &self.own[node].constants;
            own.texts.iter().cloned().chain(own.chars.iter().map(char::to_string))
        };
        let near = |node: usize| {
            let (mut seen, named) =
                (BTreeSet::new(), self.graph.named_by(node).iter().flat_map(|callee| words(*callee)));
            words(node).chain(named).filter(|word| seen.insert(word.clone())).take(NEAR_WORDS).collect()
        };
        self.by_key.iter().map(|(key, node)| (*key, near(*node))).collect()
    }

    /// What lies behind the function `key`, if it is given values of the `types` with these names.
    pub fn behind_function(&self, key: FunctionKey, types: &[String]) -> Behind {
        let types = types.iter().flat_map(|name| self.graph.types_named(name));
        self.together(self.graph.run_by(self.by_key.get(&key).copied().into_iter().chain(types)))
    }

    pub fn behind_type(&self, name: &str) -> Behind {
        self.together(self.graph.run_by(self.graph.types_named(name)))
    }

    /// Whether no function of `block` reaches outside the process.
    pub fn is_harmless(&self, block: &ImplDef) -> bool {
        let functions = block.members.iter().filter_map(|member| match member {
            Def::Function(id) => self.by_key.get(&self.function(*id)?.0.key).copied(),
            _ => None,
        });
        self.graph.run_by(functions).into_iter().all(|index| self.own[index].effect.is_none())
    }

    /// The first of `nodes` have their constants in the pool before it fills, and their effect named.
    fn together(&self, nodes: impl IntoIterator<Item = usize>) -> Behind {
        let mut all = Behind::default();
        for node in nodes.into_iter().map(|index| &self.own[index]) {
            all.functions.extend(&node.functions);
            all.constants.add_all(&node.constants);
            all.effect = all.effect.or_else(|| node.effect.clone());
            all.writes_through |= node.writes_through;
            all.spawns |= node.spawns;
        }
        all
    }
}

fn constants_in(node: &CallNode<'_>) -> Constants {
    let mut constants = Constants::default();
    match node.code {
        NodeCode::Const(value) => constants.visit_expr(value),
        NodeCode::Static(variable) => constants.visit_expr(&variable.expr),
        _ => {}
    }
    node.tokens.iter().for_each(|tokens| constants.add_tokens(tokens.clone(), false));
    match node.code {
        NodeCode::Function(function) => {
            constants.visit_block(&function.body);
            constants.add_documentation(&function.attrs);
        }
        NodeCode::Type(attrs) => constants.add_documentation(attrs),
        _ => {}
    }
    constants
}

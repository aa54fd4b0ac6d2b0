//! What lies behind each function and type: the code that it may run, the constants there, and its effects.

use super::Constants;
use gbt_model::FunctionKey;
use gbt_program::{CallGraph, CallNode, NodeCode, Program};
use gbt_syntax::Role;
use std::collections::{BTreeMap, BTreeSet};
use syn::visit::Visit;

/// A crate's call graph, with what the search needs of each node.
pub(super) struct Callees<'a> {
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
}

impl<'a> Callees<'a> {
    /// `worldly` has the names of the dependencies that can reach outside the process.
    pub fn new(program: &'a Program, worldly: &BTreeSet<String>) -> Self {
        let graph = CallGraph::new([program], Role::Product);
        let own = Vec::from_iter(graph.nodes().iter().map(|node| Behind {
            functions: match node.code {
                NodeCode::Function(function) => vec![function.key],
                _ => Vec::new(),
            },
            constants: constants_in(node),
            effect: graph.effect_of(node, worldly),
        }));
        let keys = own.iter().enumerate().filter_map(|(index, node)| Some((*node.functions.first()?, index)));
        Self { by_key: keys.collect(), graph, own }
    }

    pub fn constants(&self) -> Constants {
        self.together(0..self.own.len()).constants
    }

    pub fn behind_function(&self, key: FunctionKey) -> Behind {
        self.together(self.graph.reached_from(self.by_key.get(&key).copied()))
    }

    pub fn behind_type(&self, name: &str) -> Behind {
        self.together(self.graph.reached_from(self.graph.types_named(name)))
    }

    /// The first of `nodes` have their constants in the pool before it fills, and their effect named.
    fn together(&self, nodes: impl IntoIterator<Item = usize>) -> Behind {
        let mut all = Behind::default();
        for node in nodes.into_iter().map(|index| &self.own[index]) {
            all.functions.extend(&node.functions);
            all.constants.add_all(&node.constants);
            all.effect = all.effect.or_else(|| node.effect.clone());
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
